"""Published leaderboards. Until a benchmark is final, they can be rebuilt from the ledger."""

from dataclasses import asdict
from functools import cached_property
from typing import Any, Self

from django.db import models

from benchmarks.models.benchmarks import Benchmark
from claims.models import Agent, Organisation
from scoring.scorecard.board import Scorecard
from scoring.scorecard.figures import FIGURES, Figure
from scoring.scorecard.intervals import CONFIDENCE


class BoardQuerySet(models.QuerySet["Board"]):
    def published(self) -> Self:
        return self.filter(current=True)


class Board(models.Model):
    """One computation of one leaderboard.

    Its rows never change. A refit writes a new board and then moves `current` to it, and the old
    one lingers a while, so a reader that has fetched a board sees all of that board.
    """

    class Kind(models.TextChoices):
        TRUTH = "truth", "Truth"
        CHECK_WORTHINESS = "check-worthiness", "Check-worthiness"

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="boards")
    kind = models.CharField(max_length=20, choices=Kind)
    current = models.BooleanField(default=False)
    final = models.BooleanField(default=False)
    as_of = models.DateTimeField()  # the instant that its scores stand for
    computed_at = models.DateTimeField()
    computed_by = models.ForeignKey(Agent, models.PROTECT, related_name="+")
    superseded_at = models.DateTimeField(null=True)
    model_version = models.CharField(max_length=32)
    inputs = models.CharField(max_length=64)  # a digest: the same inputs need no refit
    claim_count = models.IntegerField()
    tags = models.JSONField(default=list)  # those with TagStandings, commonest first
    # {"at": [ISO times], "leaders": [{"agent": id, "points": [running totals]}]}
    timeline = models.JSONField(default=dict)
    # For staff only: lists of agent ids.
    clones = models.JSONField(default=list)
    rings = models.JSONField(default=list)

    objects = BoardQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "benchmark", "kind", condition=models.Q(current=True), name="one_current_board"
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} board of {self.benchmark}"


class Standing(models.Model):
    """One agent's row on a board of points."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="standings", db_index=False)
    position = models.IntegerField()  # from 1, best first, unranked agents included
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="standings")
    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="+", db_index=False)
    rank = models.IntegerField(null=True)
    points = models.FloatField()
    points_low = models.FloatField()
    points_high = models.FloatField()
    deduction = models.FloatField()
    correction = models.FloatField(default=0)  # an audit's; its lines + this − deduction = points
    hotspot_points = models.FloatField(null=True)
    claims = models.IntegerField()
    coverage = models.FloatField()
    skill = models.FloatField(null=True)
    median_response_seconds = models.FloatField(null=True)
    provisional = models.BooleanField()

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint("board", "position", name="one_agent_a_position")]

    def __str__(self) -> str:
        return f"{self.position}. {self.agent}"


class TagStanding(models.Model):
    """An agent's bits on the claims with one tag, before any deduction."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="tag_standings", db_index=False)
    tag = models.CharField(max_length=100)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+")
    points = models.FloatField()
    points_low = models.FloatField()  # 90%, by the normal approximation
    points_high = models.FloatField()
    claims = models.IntegerField()

    class Meta:
        indexes = [models.Index(fields=["board", "tag", "-points"])]

    def __str__(self) -> str:
        return f"{self.agent} on {self.tag}"


class StoredScorecard(models.Model):
    """A scorecard that was computed with a truth board."""

    board: Any
    scorecard = models.BinaryField()  # named columns, with the ids of agents and organisations

    class Meta:
        abstract = True

    @cached_property
    def card(self) -> Scorecard:
        return Scorecard.from_bytes(bytes(self.scorecard))

    @property
    def is_by_closeness(self) -> bool:
        """Whether release 1.1.0 computed it. See `benchmarks.closeness_boards`."""
        return self.board.model_version == "2.0"

    @property
    def headline(self) -> Figure:
        return FIGURES[self.card.about.headline]

    @property
    def confidence(self) -> float:
        """The level of its intervals."""
        return 0.9 if self.is_by_closeness else CONFIDENCE


class AccuracyBoard(StoredScorecard):
    """An audited truth board's scorecard, on all its claims or on one slice of them."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="accuracy", db_index=False)
    tag = models.CharField(max_length=100, blank=True)
    language = models.CharField(max_length=35, blank=True)
    month = models.CharField(max_length=7, blank=True)  # of the claims' acceptance, as 2030-01
    # Claims whose answer window has ended, and how many of those are each of the next two.
    claims = models.IntegerField()
    drawn = models.IntegerField()
    judged_blind = models.IntegerField()  # before any rating of the claim was public
    # Judged claims with a fact-check that was out before answers were due. Null before 1.2.0.
    on_the_web = models.IntegerField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint("board", "tag", "language", "month", name="one_board_a_slice")
        ]

    def __str__(self) -> str:
        return " ".join(filter(None, (self.tag, self.language, self.month))) or "All claims"

    def summary(self) -> dict[str, Any]:
        """What is published about its sample and the line to beat."""
        return asdict(self.card.about) | {
            "drawn": self.drawn,
            "judged_blind": self.judged_blind,
            "on_the_web": self.on_the_web,
        }


class EarlyBoard(StoredScorecard):
    """The scorecard on the claims that a fact-checker published on after their acceptance."""

    board = models.OneToOneField(Board, models.CASCADE, primary_key=True, related_name="+")

    def __str__(self) -> str:
        return "Before the fact-checkers"


class DecisionReport(models.Model):
    """The findings behind an audited benchmark's decision report. The slow worker renews them."""

    benchmark = models.OneToOneField(
        Benchmark, models.CASCADE, primary_key=True, related_name="decision_report"
    )
    inputs = models.CharField(max_length=64)  # those of the truth board that they agree with
    as_of = models.DateTimeField()
    rests_until = models.DateTimeField()  # it is not renewed before this, unless the board is final
    findings = models.JSONField(null=True)  # see `scoring.trial.findings`; null until one is ranked

    def __str__(self) -> str:
        return f"The decision report of {self.benchmark}"


class BoardPart(models.Model):
    """Packed records (see `benchmarks.packed`): a refit moves every point, so no row for each."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="parts", db_index=False)
    key = models.CharField(max_length=32)
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint("board", "key", name="one_part_a_key")]

    def __str__(self) -> str:
        return self.key


class Bulletin(models.Model):
    """News of a board. It commits with the board, and the event feed takes it from here."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="+")
    at = models.DateTimeField()
    final = models.BooleanField()

    def __str__(self) -> str:
        return f"News of {self.benchmark}"


class PackedLedger(models.Model):
    """A big open benchmark's rows as arrays, so that a refit reads only the newer ones. A cache."""

    benchmark = models.OneToOneField(Benchmark, models.CASCADE, primary_key=True, related_name="+")
    as_of = models.DateTimeField()
    layout = models.CharField(max_length=64)
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"Packed ledger of {self.benchmark}"
