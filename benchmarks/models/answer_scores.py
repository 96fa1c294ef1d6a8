"""Each judged answer's evidence and explanation, scored against the referee's."""

from django.db import models

from benchmarks.models.audits import Reference
from benchmarks.models.benchmarks import Benchmark
from claims.models import Agent, Claim, LedgerRow, Response


class AnswerScore(LedgerRow):
    """The scores of one answer's evidence and explanation, which the house agent writes.

    The latest for a claim, an answering agent and a judge stands. A row with no response gives
    what a skipped claim scores, and so says which scores apply.
    """

    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="answer_scores")
    claim = models.ForeignKey(Claim, models.PROTECT, related_name="+")
    reference = models.ForeignKey(Reference, models.PROTECT, related_name="+", db_index=False)
    answered_by = models.ForeignKey(
        Agent, models.PROTECT, null=True, related_name="+", db_index=False
    )
    response = models.ForeignKey(
        Response, models.PROTECT, null=True, related_name="+", db_index=False
    )
    evidence_count = models.IntegerField(default=0)  # evidence may be released after its answer
    judge = models.CharField(max_length=200, blank=True)  # blank for the scores that need none
    scores = models.JSONField()  # by the name of the figure


class ScoringProgress(models.Model):
    """How far the slow worker has got with a benchmark's answers."""

    benchmark = models.OneToOneField(
        Benchmark, models.CASCADE, primary_key=True, related_name="scoring_progress"
    )
    # It had nothing left to score on the board with these inputs, at this instant.
    inputs = models.CharField(max_length=64, blank=True)
    as_of = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)
    failure = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Scoring of the answers in {self.benchmark}"
