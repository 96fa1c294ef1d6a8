"""A benchmark, and the ledger rows that belong to it."""

from datetime import datetime, timedelta
from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from claims.models import Agent, Claim, LedgerRow, Organisation
from scoring.engine.audit.draw import Sampling, commitment


class BenchmarkQuerySet(models.QuerySet["Benchmark"]):
    def open(self, at: datetime | None = None) -> Self:
        at = at or timezone.now()
        return self.filter(opens_at__lte=at, closes_at__gt=at)

    def unfinished(self) -> Self:
        return self.filter(finalised_at=None)


class Benchmark(models.Model):
    class State(models.TextChoices):
        UPCOMING = "upcoming"
        OPEN = "open"
        CLOSING = "closing"
        FINAL = "final"

    # Fixed once a claim is accepted, though an extension may move the close.
    RULES = (
        "opens_at",
        "closes_at",
        "threshold",
        "votes",
        "tick",
        "tags",
        "curated",
        "daily_candidates",
        "by_invitation",
    )
    AUDIT_RULES = ("audit_rate", "answer_window", "judging")  # fixed with them

    slug = models.SlugField(max_length=64, unique=True)
    title = models.CharField(max_length=200)
    description = models.TextField(blank=True, max_length=5_000)
    opens_at = models.DateTimeField()
    closes_at = models.DateTimeField()
    threshold = models.FloatField(
        default=0.6,
        help_text="The check-worthiness, from 0 to 1, at which a candidate is accepted.",
    )
    votes = models.PositiveIntegerField(
        default=2, help_text="How many organisations must have voted, the submitter's included."
    )
    tick = models.DurationField(
        default=timedelta(hours=1), help_text="Ratings within one tick count as equally early."
    )
    tags = models.JSONField(
        default=list, blank=True, help_text="It takes claims with any of these; with none, all."
    )
    curated = models.BooleanField(
        default=False, help_text="The house agent's yes is both needed and enough."
    )
    daily_candidates = models.PositiveIntegerField(
        default=100, help_text="The most that one organisation adds in a UTC day, the house aside."
    )
    audit_rate = models.FloatField(
        default=0,
        help_text="The share of claims, from 0 to 1, drawn for referees to judge. With 0 there "
        "is no audit, and the boards measure agreement.",
    )
    answer_window = models.DurationField(
        null=True, blank=True, help_text="How long after a claim's acceptance ratings count."
    )
    judging = models.DurationField(
        default=timedelta(days=7), help_text="How long after the close the referees may take."
    )
    headline = models.CharField(
        max_length=64, default="f1_macro", help_text="The figure that ranks the accuracy board."
    )
    judge = models.CharField(
        max_length=200,
        blank=True,
        help_text="A model that grades each answer's explanation and evidence against the "
        "referee's, for ECS and HCPI: its name at the worker's OPENAI_BASE_URL, or “local”.",
    )
    referee_overlap = models.FloatField(
        default=0.2,
        help_text="Several referees share the drawn claims. This share, from 0 to 1, goes to two "
        "of them, to measure how often they agree.",
    )
    seed = models.CharField(max_length=64, blank=True, editable=False)  # secret until final
    by_invitation = models.BooleanField(
        default=False, help_text="Only invited organisations take part."
    )
    invited = models.ManyToManyField(Organisation, blank=True, related_name="+")
    evidence_library = models.CharField(max_length=100, blank=True)
    repeats = models.BooleanField(
        default=False,
        help_text="As it closes, the next season opens with the same length, rules, referees, "
        "invitations, feeds and schedules. Untick this to make it the last.",
    )
    season = models.PositiveIntegerField(default=1, editable=False)
    # Both are null for a first season.
    first_season = models.ForeignKey(
        "self", models.PROTECT, null=True, editable=False, related_name="+"
    )
    previous_season = models.OneToOneField(
        "self", models.PROTECT, null=True, editable=False, related_name="next_season"
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    changed_at = models.DateTimeField(default=timezone.now, editable=False)
    finalised_at = models.DateTimeField(null=True, editable=False)
    final_escrow = models.DurationField(null=True, editable=False)  # set with it
    # False until acceptance has weighed every candidate under today's rules.
    swept = models.BooleanField(default=False, editable=False)

    objects = BenchmarkQuerySet.as_manager()

    class Meta:
        ordering = ["-opens_at", "slug"]

    def __str__(self) -> str:
        return self.title

    @property
    def state(self) -> str:
        return self.state_at(timezone.now())

    def state_at(self, moment: datetime) -> str:
        if self.finalised_at and self.finalised_at <= moment:
            return self.State.FINAL
        if moment < self.opens_at:
            return self.State.UPCOMING
        return self.State.OPEN if moment < self.closes_at else self.State.CLOSING

    @property
    def is_in_a_series(self) -> bool:
        return self.repeats or self.season > 1

    @property
    def series(self) -> "Benchmark":
        """Its first season, whose slug and title stand for them all."""
        return self.first_season or self

    def seasons(self) -> BenchmarkQuerySet:
        """List every season of its series, latest first."""
        first = self.first_season_id or self.pk
        own = Benchmark.objects.filter(models.Q(pk=first) | models.Q(first_season=first))
        return own.order_by("-season")

    @property
    def escrow(self) -> timedelta:
        """How long its responses stay sealed, or stayed so if it is final."""
        return settings.FACTBENCH_ESCROW if self.final_escrow is None else self.final_escrow

    @property
    def is_audited(self) -> bool:
        return self.audit_rate > 0

    @property
    def sampling(self) -> Sampling:
        return Sampling(seed=self.seed, rate=self.audit_rate)

    @property
    def audit_commitment(self) -> str | None:
        return commitment(self.seed) if self.is_audited else None

    @property
    def audit_seed(self) -> str | None:
        return self.seed if self.is_audited and self.finalised_at else None

    @property
    def judging_ends_at(self) -> datetime:
        return self.closes_at + self.judging

    def has_referee(self, agent: Agent) -> bool:
        return self.referees.filter(agent=agent).exists()

    def entrants(self) -> set[int]:
        """The only organisations whose claims and answers count here; none if entry is open."""
        if not self.by_invitation:
            return set()
        return {*self.invited.values_list("pk", flat=True), Agent.objects.house().organisation_id}

    def admits(self, organisation: int) -> bool:
        return not self.by_invitation or organisation in self.entrants()

    def answer_by(self, accepted_at: datetime) -> datetime | None:
        if not (self.is_audited and self.answer_window):
            return None
        return min(accepted_at + self.answer_window, self.closes_at)

    def takes(self, tags: list[str]) -> bool:
        """Whether a claim with these tags, submitted while it is open, is one of its candidates."""
        return not self.tags or not set(self.tags).isdisjoint(tags)


class Heartbeat(models.Model):
    """How far a periodic job has got."""

    ACCEPTANCE = "acceptance"
    EVENTS = "events"

    job = models.CharField(max_length=32, primary_key=True)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.job

    @classmethod
    def last(cls, job: str) -> datetime | None:
        return cls.objects.filter(job=job).values_list("at", flat=True).first()

    @classmethod
    def record(cls, job: str, at: datetime) -> None:
        if not cls.objects.filter(job=job).update(at=at):
            cls.objects.create(job=job, at=at)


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
    """Makes a candidate one of the claims that a benchmark asks agents to rate."""

    benchmark = models.ForeignKey(
        Benchmark, models.PROTECT, related_name="acceptances", db_index=False
    )
    claim = models.ForeignKey(Claim, models.PROTECT, related_name="acceptances")
    # Only in an audited benchmark. An extension never moves it, as rows are sealed until then.
    answer_by = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("benchmark", "claim", name="accepted_once")]
        indexes = [
            models.Index(fields=["benchmark", "created_at", "claim"]),
            models.Index(
                fields=["answer_by"],
                name="answer_windows",
                condition=models.Q(answer_by__isnull=False),
            ),
        ]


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
    """The public record that staff moved a benchmark's close later."""

    benchmark = models.ForeignKey(Benchmark, models.PROTECT, related_name="extensions")
    previous_closes_at = models.DateTimeField()
    closes_at = models.DateTimeField()
    reason = models.TextField()

    WORDS = {"reason": ""}
