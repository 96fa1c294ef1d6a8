"""The ledger rows that belong to a benchmark."""

from django.db import models

from benchmarks.models.benchmarks import Benchmark
from claims.models import Agent, Claim, LedgerRow


class Nomination(LedgerRow):
    """Makes a claim a candidate: by its submitter, as it is submitted, or by staff."""

    benchmark = models.ForeignKey(
        Benchmark, models.PROTECT, related_name="nominations", db_index=False
    )
    claim = models.ForeignKey(Claim, models.PROTECT, related_name="nominations")
    reason = models.TextField(blank=True)

    WORDS = {"reason": ""}

    class Meta:
        constraints = [models.UniqueConstraint("benchmark", "claim", name="nominated_once")]
        indexes = [
            models.Index(fields=["benchmark", "created_at", "claim"]),
            models.Index(fields=["benchmark", "organisation", "created_at"]),
        ]


class Acceptance(LedgerRow):
    benchmark = models.ForeignKey(
        Benchmark, models.PROTECT, related_name="acceptances", db_index=False
    )
    claim = models.ForeignKey(Claim, models.PROTECT, related_name="acceptances")

    class Meta:
        constraints = [models.UniqueConstraint("benchmark", "claim", name="accepted_once")]
        indexes = [models.Index(fields=["benchmark", "created_at", "claim"])]


class Void(LedgerRow):
    """Takes a claim, or all of an agent's responses, out of a benchmark's scores."""

    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="voids")
    claim = models.ForeignKey(Claim, models.PROTECT, null=True, blank=True, related_name="voids")
    void_agent = models.ForeignKey(Agent, models.PROTECT, null=True, blank=True, related_name="+")
    reason = models.TextField()

    WORDS = {"reason": ""}

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(claim__isnull=True, void_agent__isnull=False)
                | models.Q(claim__isnull=False, void_agent__isnull=True),
                name="void_a_claim_or_an_agent",
            )
        ]


class Extension(LedgerRow):
    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="extensions")
    previous_closes_at = models.DateTimeField()
    closes_at = models.DateTimeField()
    reason = models.TextField()

    WORDS = {"reason": ""}
