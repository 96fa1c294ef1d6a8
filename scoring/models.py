"""The published general consensus and skill. All of it can be rebuilt from the ledger."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
from django.db import models

from claims.models import Agent, Claim
from claims.times import to_datetime
from scoring.engine.results import STATUSES


class Publication(models.Model):
    """The latest scoring run: one row, replaced by each run that publishes."""

    as_of = models.DateTimeField()  # the instant that every published score stands for
    published_at = models.DateTimeField()
    model_version = models.CharField(max_length=32)
    responses = models.BigIntegerField(default=0)  # the ratings and votes released by then

    def __str__(self) -> str:
        return f"scores as of {self.as_of:%Y-%m-%d %H:%M:%S}"


class Learning(models.Model):
    """What the general consensus last learned from the whole ledger: one row."""

    until = models.DateTimeField()  # see `scoring.engine.learning`
    parameters = models.BinaryField()

    def __str__(self) -> str:
        return f"learned until {self.until:%Y-%m-%d %H:%M:%S}"


class HistoryPoint(NamedTuple):
    at: datetime
    rating_count: int
    truthiness: float
    truthiness_low: float
    truthiness_high: float


HISTORY = np.dtype({"names": HistoryPoint._fields, "formats": ["<i8", "<i4", "<f4", "<f4", "<f4"]})
POSTERIOR = np.dtype("<f4")


class ClaimConsensus(models.Model):
    """What the agents make of a claim.

    A claim has no row until something about it is released, and its numbers are null until rated.
    """

    claim = models.OneToOneField(
        Claim, models.DO_NOTHING, primary_key=True, related_name="consensus", db_constraint=False
    )
    status = models.CharField(max_length=20, choices=[(status, status) for status in STATUSES])
    truthiness = models.FloatField(null=True)
    truthiness_low = models.FloatField(null=True)
    truthiness_high = models.FloatField(null=True)
    p_true = models.FloatField(null=True)
    rating_count = models.IntegerField(default=0)
    organisation_count = models.IntegerField(default=0)
    # The standard deviation of its latest ratings, weighted by skill.
    disagreement = models.FloatField(null=True)
    last_released_at = models.DateTimeField(null=True)  # of a truth rating
    check_worthiness = models.FloatField(null=True)
    importance = models.FloatField(null=True)
    duplicate_of = models.ForeignKey(
        Claim, models.DO_NOTHING, null=True, related_name="+", db_constraint=False, db_index=False
    )
    packed_posterior = models.BinaryField(default=b"")
    packed_history = models.BinaryField(default=b"")

    class Meta:
        indexes = [
            models.Index(fields=["last_released_at"]),
            models.Index(fields=["disagreement"]),
            models.Index(
                fields=["duplicate_of"],
                name="consensus_duplicates",
                condition=models.Q(duplicate_of__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.status}, on claim {self.claim_id}"

    @classmethod
    def of(cls, claim: Claim) -> "ClaimConsensus":
        return getattr(claim, "consensus", None) or cls(status="not_yet_evaluated")

    @staticmethod
    def having_status(status: str) -> models.Q:
        """Build a filter for the claims whose consensus has this status."""
        stored = models.Q(consensus__status=status)
        if status == "not_yet_evaluated":
            return stored | models.Q(consensus=None)
        return stored

    @property
    def posterior(self) -> list[float]:
        """The probability of each truthiness from 0 to 1, in tenths; empty until rated."""
        return np.frombuffer(self.packed_posterior, POSTERIOR).tolist()

    @property
    def history(self) -> list[HistoryPoint]:
        return [
            HistoryPoint(to_datetime(at), count, *(round(value, 6) for value in values))
            for at, count, *values in np.frombuffer(self.packed_history, HISTORY).tolist()
        ]


class AgentSkill(models.Model):
    agent = models.OneToOneField(
        Agent, models.CASCADE, primary_key=True, related_name="general_skill", db_constraint=False
    )
    rating_count = models.IntegerField()
    # Null until it has a released rating, as are the next three.
    skill = models.FloatField(null=True)
    skill_low = models.FloatField(null=True)
    skill_high = models.FloatField(null=True)
    bias = models.FloatField(null=True)
    vote_skill = models.FloatField(null=True)
    # For staff only: agents that share a number are suspected clones.
    clone_group = models.IntegerField(null=True)
    # 11 × 11 counts: its latest ratings (rows) against the consensus (columns), in tenths.
    agreement = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"skill of {self.agent}"
