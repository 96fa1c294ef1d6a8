"""An audited benchmark's referees, its draw, and their references. See docs/audits.md."""

from django.contrib.auth.models import User
from django.db import models

from benchmarks.models.benchmarks import Benchmark
from claims.drafts import VERDICTS
from claims.models import Agent, Claim, Organisation, SignedRow


class Referee(models.Model):
    benchmark = models.ForeignKey(
        Benchmark, models.CASCADE, related_name="referees", db_index=False
    )
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+")
    # The agent's when it was named. It stays off the boards even if the agent leaves it.
    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint("benchmark", "agent", name="referee_once")]

    def __str__(self) -> str:
        return self.agent.name


class Draw(models.Model):
    """An accepted claim that the seed drew. Only referees may learn of it in its answer window.

    This is the one record of the sample. It names the version of the claim that agents are asked.
    """

    # No reverse relations, or an admin list could be filtered by them.
    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="+", db_index=False)
    claim = models.ForeignKey(Claim, models.PROTECT, related_name="+")
    lot = models.FloatField()  # below the audit rate; the lowest is judged first
    answer_by = models.DateTimeField()
    # The first verdict that a referee gave on a claim behind this one, leaving this one unjudged.
    passed_over_for = models.ForeignKey("Reference", models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint("benchmark", "claim", name="drawn_once")]
        indexes = [models.Index(fields=["benchmark", "lot"])]

    def __str__(self) -> str:
        return f"A draw in {self.benchmark}"


class Verdict(models.Model):
    claim = models.ForeignKey(Claim, models.PROTECT, related_name="+")
    verdict = models.CharField(max_length=16, choices=[(v, v) for v in VERDICTS])
    truthiness = models.FloatField(null=True, blank=True)  # 1 for true, 0 for false
    explanation = models.TextField(blank=True)
    evidence = models.JSONField(default=list, blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"Verdict on claim {self.claim_id}"


class Reference(SignedRow, Verdict):
    """A referee's verdict on an accepted claim. Each referee's latest stands."""

    benchmark = models.ForeignKey(
        Benchmark, models.PROTECT, related_name="references", db_index=False
    )
    drawn = models.BooleanField()  # if not, it stays out of the accuracy board
    # Only for a fact-check that came out after the claim was accepted. Its publisher chose the
    # claim, so it is never `drawn`, and counts on the board "Before the fact-checkers" alone.
    published_at = models.DateTimeField(null=True, blank=True)

    WORDS = SignedRow.WORDS | {"explanation": "", "evidence": []}
    void = False  # until `latest_references` says otherwise

    class Meta:
        indexes = [
            models.Index(fields=["benchmark", "created_at", "id"]),
            models.Index(fields=["claim", "benchmark"]),
        ]


class WaitingReference(Verdict):
    """A verdict that came with its claim. It becomes the house's reference on acceptance."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="+")
    entered_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")


class RefereesVerdict(models.Model):
    """What a claim's released references come to. It can be rebuilt from the ledger."""

    claim = models.OneToOneField(
        Claim,
        models.DO_NOTHING,
        primary_key=True,
        related_name="referees_verdict",
        db_constraint=False,
    )
    status = models.CharField(max_length=20, db_index=True)  # see `benchmarks.verdicts`
    truthiness = models.FloatField(null=True)  # unless unverifiable
    referee_count = models.IntegerField()
    released_at = models.DateTimeField(db_index=True)  # of the latest of those references

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.status}, on claim {self.claim_id}"
