"""Test sets and the runs scored against them. Others see them only through `disclosure`."""

from datetime import datetime
from typing import Any, Self
from uuid import uuid4

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from benchmarks.models import Benchmark
from claims.formats.items import GoldItem
from claims.models import Agent, Claim, Organisation
from claims.text import fingerprint


class TestSetQuerySet(models.QuerySet["TestSet"]):
    def visible_to(self, agent: Agent | None) -> Self:
        """Leave out the drafts, except for the house agent, so that organisers can try a run."""
        return self if agent and agent.is_house else self.filter(draft=False)


class TestSet(models.Model):
    __test__ = False  # for pytest, which goes by the name

    class State(models.TextChoices):
        DRAFT = "draft"
        UPCOMING = "upcoming"
        OPEN = "open"
        CLOSED = "closed"

    slug = models.SlugField(max_length=64, unique=True)
    title = models.CharField(max_length=200)
    description = models.TextField(
        blank=True, max_length=5_000, help_text="In Markdown. Say who labelled it."
    )
    organisers = models.TextField(
        blank=True, max_length=2_000, help_text="One name a line, for the citation."
    )
    licence = models.CharField(
        max_length=100, blank=True, help_text="Of its claims and gold, as in CC-BY-NC-4.0."
    )
    development_set = models.OneToOneField(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="test_phase",
        help_text="The two are then shown as the development and test phases of one task.",
    )

    draft = models.BooleanField(default=False, help_text="Only staff see a draft.")
    # Whether it was public before it last changed, even if it is a draft again.
    was_public = models.BooleanField(default=False, editable=False)
    opens_at = models.DateTimeField(
        null=True, blank=True, help_text="In UTC. Until then its claims are not served."
    )
    closes_at = models.DateTimeField(
        null=True, blank=True, help_text="In UTC. Later runs are scored, and have no rank."
    )
    hold_scores = models.BooleanField(
        "hold scores back",
        null=True,
        blank=True,
        choices=[
            (None, "If the gold is hidden and there is a close"),
            (True, "Yes"),
            (False, "No"),
        ],
        help_text="Until the close, a team learns only that its run was valid. Live scores can be "
        "probed for hidden gold.",
    )
    by_invitation = models.BooleanField(
        default=False,
        help_text="Only the invited may send runs. Inviting anyone has the same effect.",
    )
    invited = models.ManyToManyField(Organisation, blank=True, related_name="+")
    rank_every_run = models.BooleanField(
        default=False, help_text="Otherwise only each organisation's official run has a rank."
    )

    hidden_gold = models.BooleanField(
        default=False,
        help_text="Publish only the claims and rounded scores. Once public, gold stays public.",
    )
    revealed_at = models.DateTimeField(null=True, editable=False)
    daily_runs = models.PositiveIntegerField(
        default=5,
        validators=[MinValueValidator(1), MaxValueValidator(1_000)],
        help_text="With hidden gold, the most that one organisation sends in a UTC day.",
    )
    headline = models.CharField("headline metric", max_length=100, default="f1_macro")
    averitec = models.BooleanField(
        "AVeriTeC score", default=False, help_text="Needs the averitec extra and NLTK's data."
    )
    judge = models.CharField(
        max_length=200,
        blank=True,
        help_text="Grades explanations, for ECS and HCPI: a model at the worker's OPENAI_BASE_URL, "
        "or “local” (needs the ml extra).",
    )
    ev2r = models.BooleanField("Ev2R", default=False, help_text="The judge also checks evidence.")
    bertscore = models.BooleanField("BERTScore", default=False, help_text="Needs the ml extra.")
    evidence_library = models.CharField(
        max_length=100,
        blank=True,
        help_text="A folder under FACTBENCH_HOME/libraries, which agents can then search.",
    )

    benchmark = models.ForeignKey(
        Benchmark, models.PROTECT, null=True, blank=True, related_name="test_sets"
    )
    item_count = models.IntegerField("items", editable=False)
    labels = models.JSONField(editable=False)  # in alphabetical order, which tells nothing
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects = TestSetQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at", "slug"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("test-set", args=[self.slug])

    @property
    def ends_at(self) -> datetime | None:
        """The close, or the reveal of the gold if that came first."""
        return min(filter(None, (self.closes_at, self.revealed_at)), default=None)

    @property
    def state(self) -> str:
        now = timezone.now()
        if self.draft:
            return self.State.DRAFT
        if self.ends_at and self.ends_at <= now:
            return self.State.CLOSED
        return self.State.UPCOMING if self.opens_at and now < self.opens_at else self.State.OPEN

    @property
    def may_hide_gold(self) -> bool:
        """Whether its gold is not hidden, and yet nobody but staff has been able to see it."""
        return self.draft and not (self.hidden_gold or self.was_public or self.benchmark_id)

    @property
    def has_opened(self) -> bool:
        return self.state in (self.State.OPEN, self.State.CLOSED)

    @property
    def holds_scores(self) -> bool:
        """Whether its rule is to hold scores back until the close."""
        if self.hold_scores is None:
            return self.hidden_gold and self.closes_at is not None
        return self.hold_scores

    @property
    def scores_held(self) -> bool:
        return self.holds_scores and self.state != self.State.CLOSED

    @property
    def needs_invitation(self) -> bool:
        return self.by_invitation or self.invited.exists()

    def admits(self, agent: Agent) -> bool:
        if agent.kind in Agent.UNRANKED or not self.needs_invitation:
            return True
        return self.invited.filter(pk=agent.organisation_id).exists()

    def gold(self) -> list[GoldItem]:
        """List its items in the gold file's order, on which random resamples of them depend."""
        items = self.items.with_words().order_by("file_position", "position")
        return [item.as_gold() for item in items]


class ItemQuerySet(models.QuerySet["Item"]):
    def with_words(self) -> Self:
        return self.select_related("ledger_claim").order_by("position")

    def public_fingerprints(self) -> set[str]:
        """Give the fingerprints of the claims whose gold anyone can read."""
        public = self.filter(test_set__hidden_gold=False, test_set__draft=False)
        return set(map(fingerprint, public.values_list("text", flat=True)))


class Item(models.Model):
    """One claim of a test set, with its gold answer."""

    test_set = models.ForeignKey(TestSet, models.CASCADE, related_name="items", db_index=False)
    position = models.IntegerField()  # as agents get them
    file_position = models.IntegerField(default=0)  # secret while the gold is
    key = models.TextField()  # its id, to agents
    text = models.TextField(blank=True)
    # The ledger's words are never copied, so a redaction reaches them here.
    ledger_claim = models.ForeignKey(
        Claim, models.PROTECT, null=True, related_name="+", db_index=False
    )
    claimed_on = models.DateField(null=True)
    reach = models.JSONField()
    context = models.JSONField(default=dict)  # speaker, place, language, tags, sources, media
    gold = models.JSONField()  # the rest of a GoldItem, with its whole context if some is withheld

    objects = ItemQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint("test_set", "position", name="one_item_a_position")]

    def __str__(self) -> str:
        return f"Item {self.position}"

    @property
    def claim(self) -> str:
        return self.ledger_claim.text if self.ledger_claim else self.text

    def shown_context(self) -> dict[str, Any]:
        if not (claim := self.ledger_claim):
            return self.context
        names = "language", "tags", "sources", "media"
        return {name: value for name in names if (value := getattr(claim, name))}

    def asked(self) -> dict[str, Any]:
        """What agents get, as JSON."""
        day = self.claimed_on and self.claimed_on.isoformat()
        fields = {"id": self.key, "claim": self.claim, "claimed_on": day, "reach": self.reach}
        return fields | self.shown_context()

    def as_gold(self) -> GoldItem:
        day = self.claimed_on.isoformat() if self.claimed_on else ""
        asked = {"id": self.key, "claim": self.claim, "claimed_on": day, "reach": self.reach}
        return GoldItem.from_json({"context": self.shown_context()} | self.gold | asked)


class Run(models.Model):
    """One system's answers to a test set, and how they scored."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    test_set = models.ForeignKey(TestSet, models.CASCADE, related_name="runs", db_index=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+")
    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="+", db_index=False)
    number = models.IntegerField(default=0)  # from 1 in its test set, to tell namesakes apart
    name = models.CharField(max_length=100)
    description = models.TextField(blank=True)
    paper_url = models.TextField(blank=True)
    code_url = models.TextField(blank=True)
    record = models.JSONField(null=True)  # what made its answers, by its team's own account
    partial = models.BooleanField(default=False)
    chosen = models.BooleanField(default=False)  # as its organisation's official run
    withdrawn = models.BooleanField(default=False)
    checks = models.JSONField(null=True)  # what the file holds; none of it depends on the gold
    suffix = models.CharField(max_length=10, blank=True)  # of the uploaded file's name
    choices = models.JSONField(default=dict, blank=True)  # the team's, of columns and labels
    status = models.CharField(max_length=8, choices=Status, default=Status.QUEUED, db_index=True)
    reason = models.TextField(blank=True)
    attempts = models.IntegerField(default=0)
    full_report = models.JSONField(null=True)
    created_at = models.DateTimeField()
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at", "id"]
        indexes = [models.Index(fields=["test_set", "created_at", "id"])]

    def __str__(self) -> str:
        return f"{self.name} #{self.number}"

    @property
    def late(self) -> bool:
        ends_at = self.test_set.ends_at
        return ends_at is not None and self.created_at >= ends_at

    @property
    def is_valid(self) -> bool:
        """Whether its file passed the checks. If such a run fails, its team is not at fault."""
        return self.checks is not None


class UploadPart(models.Model):
    """A piece of a run's file, compressed. The worker may share nothing but the database."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="upload", db_index=False)
    number = models.IntegerField()
    data = models.BinaryField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint("run", "number", name="one_part_a_number")]

    def __str__(self) -> str:
        return f"Part {self.number} of run {self.run_id}"


class ClaimResults(models.Model):
    """A run's result on each claim, as compressed JSON. It holds gold, and is never served."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    data = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Results of run {self.run_id}"


class Package(models.Model):
    """A finished task as one ZIP file. It may be cited, so a change is a new version."""

    test_set = models.ForeignKey(TestSet, models.PROTECT, related_name="packages", db_index=False)
    version = models.IntegerField()
    sha256 = models.CharField(max_length=64)
    citation = models.TextField()  # BibTeX
    data = models.BinaryField()
    created_at = models.DateTimeField()

    class Meta:
        default_permissions = ()
        ordering = ["-version"]
        constraints = [models.UniqueConstraint("test_set", "version", name="one_package_a_version")]

    def __str__(self) -> str:
        return f"{self.test_set.slug}-v{self.version}.zip"

    def get_absolute_url(self) -> str:
        return reverse("test-set-package", args=[self.test_set.slug, self.version])
