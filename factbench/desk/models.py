"""The desk's working papers. They are private to staff, and none is part of the ledger."""

from datetime import datetime, timedelta
from typing import Self

from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.dateparse import parse_datetime

from benchmarks.models import Benchmark
from claims import limits
from claims.drafts import ClaimDraft, Media, Source
from claims.models import Agent, Claim

NAME = 200
PUBLISHERS_RIGHTS = "All rights reserved by its publisher"


class FeedQuerySet(models.QuerySet["Feed"]):
    def failing(self) -> Self:
        return self.filter(active=True).exclude(error="")

    def willing(self) -> Self:
        """Leave out those whose server has asked us to wait."""
        return self.exclude(asked_to_wait_until__gt=timezone.now())


class Feed(models.Model):
    url = models.CharField("address", max_length=limits.URL, unique=True)
    title = models.CharField(
        max_length=NAME, blank=True, help_text="Left blank, it is taken from the feed."
    )
    tags = models.JSONField(default=list, blank=True)
    benchmark = models.ForeignKey(
        Benchmark,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        verbose_name="references for",
        help_text="For a fact-checker's feed: each new fact-check becomes a claim in this audited "
        "benchmark, with the verdict sealed as its reference. Agents can look a published "
        "verdict up.",
    )
    age_limit = models.PositiveIntegerField(
        default=30,
        validators=[MinValueValidator(1), MaxValueValidator(36_500)],
        help_text="In days. Items that were published longer ago are passed over.",
    )
    language = models.CharField(
        max_length=35, blank=True, help_text="Such as en or pt-BR, for items that state none."
    )
    licence = models.CharField(
        max_length=limits.CREDIT,
        blank=True,
        help_text="What the publisher allows, such as CC-BY-4.0, for items that state no licence. "
        "Left blank, its rights are marked as reserved.",
    )
    active = models.BooleanField(default=True, help_text="Only active feeds are polled.")
    polled_at = models.DateTimeField("last polled", null=True, editable=False)
    due_at = models.DateTimeField(default=timezone.now, editable=False)
    asked_to_wait_until = models.DateTimeField(null=True, editable=False)  # by Retry-After
    etag = models.TextField(blank=True, editable=False)
    last_modified = models.TextField(blank=True, editable=False)
    error = models.TextField(blank=True, editable=False)
    failures = models.PositiveIntegerField(default=0, editable=False)  # in a row

    objects = FeedQuerySet.as_manager()

    class Meta:
        ordering = ["title", "id"]

    def __str__(self) -> str:
        return self.title or self.url

    @property
    def takes_since(self) -> datetime:
        return timezone.now() - timedelta(days=self.age_limit)

    @property
    def rights(self) -> str:
        """The licence of an item that states none, which is never the site's own."""
        return self.licence or PUBLISHERS_RIGHTS


class Schedule(models.Model):
    """Submits a prepared list of leads to a benchmark, so many a day."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="+")
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+")
    per_day = models.PositiveIntegerField("claims a day", validators=[MinValueValidator(1)])
    paused = models.BooleanField(default=False)
    due_at = models.DateTimeField("next batch", default=timezone.now)
    entered_by = models.ForeignKey(
        User, models.SET_NULL, null=True, editable=False, related_name="+"
    )

    def __str__(self) -> str:
        return f"Schedule for {self.benchmark}"


class LeadQuerySet(models.QuerySet["Lead"]):
    def waiting(self) -> Self:
        return self.filter(state=Lead.State.WAITING)

    def scheduled(self) -> Self:
        return self.filter(state=Lead.State.SCHEDULED)

    def best_first(self) -> Self:
        """Order by priority. Ties fall to the key, a hash, so a file's order counts for nothing."""
        return self.order_by("-priority", "key")


class Lead(models.Model):
    """Something that may become a claim."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SCHEDULED = "scheduled"
        SUBMITTED = "submitted"
        DISMISSED = "dismissed"

    class Kind(models.TextChoices):
        FEED = "feed", "Feed item"
        PAGE = "page", "From a page"
        SPEECH = "speech", "From a speech or article"
        REVIEW = "review", "ClaimReview"
        FILE = "file", "From a file"
        HAND = "hand", "By hand"

    key = models.CharField(max_length=32, unique=True)  # the same each time the item is seen
    kind = models.CharField(max_length=8, choices=Kind)
    origin = models.CharField(max_length=NAME)  # the feed, page, speech or file, by name
    outlet = models.CharField(max_length=NAME)  # who published it: spikes count these
    feed = models.ForeignKey(Feed, models.SET_NULL, null=True, blank=True, related_name="leads")
    created_at = models.DateTimeField("found", default=timezone.now, db_index=True)

    text = models.TextField()  # the source's own words
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)
    folded = models.TextField()
    sources = models.JSONField(default=list, blank=True)  # as on a claim
    published_at = models.DateTimeField(null=True, blank=True)
    claimed_on = models.DateField(null=True, blank=True)
    language = models.CharField(max_length=35, blank=True)
    tags = models.JSONField(default=list, blank=True)
    media = models.JSONField(default=list, blank=True)
    reach = models.JSONField(default=dict, blank=True)
    credit = models.JSONField(default=dict, blank=True)  # the claim's origin and licence
    review_url = models.TextField(blank=True)  # gives the answer away, so it stays on the desk
    # For a fact-checker's item whose page could not be fetched: when to try again.
    retry_at = models.DateTimeField(null=True, blank=True)

    worthiness = models.FloatField(default=0)
    outlets = models.PositiveIntegerField(default=1)  # how many carry the story just now
    priority = models.FloatField(default=0)
    ranked_by = models.PositiveIntegerField(default=0)  # the `Ranker.edition` that scored it

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    assignee = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    # Whoever was last handed it, so that "next" gives two people different leads.
    held_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    held_until = models.DateTimeField(null=True, blank=True)
    # A colleague who opened it while it was held, so that its holder can be told.
    visited_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    visited_until = models.DateTimeField(null=True, blank=True)
    schedule = models.ForeignKey(
        Schedule, models.CASCADE, null=True, blank=True, related_name="leads"
    )
    claim = models.ForeignKey(Claim, models.PROTECT, null=True, blank=True, related_name="+")
    decided_at = models.DateTimeField(null=True, blank=True, db_index=True)
    decided_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")

    objects = LeadQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["state", "-priority", "key"])]

    def __str__(self) -> str:
        # Without its words: the admin's log keeps this, where a redaction would not reach it.
        return f"Lead {self.pk}"

    @property
    def stage(self) -> str:
        dropped = self.state == self.State.DISMISSED and self.schedule_id
        return "dropped" if dropped else self.state

    @property
    def holder(self) -> User | None:
        """Who has it open just now."""
        if self.state != self.State.WAITING or not self.held_until:
            return None
        return self.held_by if self.held_until > timezone.now() else None

    @property
    def visitor(self) -> User | None:
        """Who else has it open just now."""
        if self.state != self.State.WAITING or not self.visited_until:
            return None
        return self.visited_by if self.visited_until > timezone.now() else None

    @property
    def wording(self) -> str:
        """Its claim's latest wording, or the source's words if it has no claim."""
        return self.latest_claim.text if self.latest_claim else self.text

    @property
    def latest_claim(self) -> Claim | None:
        return self.claim.latest_version() if self.claim else None

    @property
    def source(self) -> Source:
        return self.draft().sources[0] if self.sources else Source()

    def draft(self) -> ClaimDraft:
        """The claim that it makes with no rewording."""
        return ClaimDraft(
            text=self.text,
            language=self.language,
            claimed_on=self.claimed_on,
            tags=self.tags,
            sources=[
                Source(**source | {"published_at": parse_datetime(source["published_at"] or "")})
                for source in self.sources
            ],
            reach=self.reach,
            media=[Media(**link) for link in self.media],
            **self.credit,
        )


class WordingQuerySet(models.QuerySet["Wording"]):
    def unexplained(self) -> Self:
        return self.filter(verdict="")


class Wording(models.Model):
    """A publisher's words for a verdict that are not in our table, and a curator's answer."""

    key = models.CharField(max_length=32, unique=True)
    publisher = models.CharField(max_length=NAME)  # or a file's name
    text = models.TextField("wording")
    verdict = models.CharField(max_length=16, blank=True)  # until it is explained
    truthiness = models.FloatField(null=True, blank=True)

    objects = WordingQuerySet.as_manager()

    class Meta:
        verbose_name = "verdict wording"

    def __str__(self) -> str:
        return f"Wording {self.pk}"


class HeldVerdict(models.Model):
    """A publisher's latest verdict on a claim. It may wait for a schedule, or rest on a wording."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="+")
    claim = models.ForeignKey(Claim, models.PROTECT, null=True, related_name="+")
    lead_key = models.CharField(max_length=32, blank=True, db_index=True)  # until it has a claim
    publisher = models.CharField(max_length=NAME, blank=True)  # blank for a file that names none
    wording = models.ForeignKey(Wording, models.CASCADE, null=True, related_name="verdicts")
    verdict = models.CharField(max_length=16, blank=True)  # if it has no wording
    truthiness = models.FloatField(null=True)
    reviews = models.JSONField(default=list)  # the fact-checks' addresses

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Held verdict {self.pk}"

    @property
    def said(self) -> tuple[object, ...]:
        return (self.wording.key,) if self.wording else (self.verdict, self.truthiness)


class ProposedMatch(models.Model):
    """A fact-check that may be about a claim which a benchmark had accepted before it came out."""

    key = models.CharField(max_length=32, unique=True)  # the same each time a feed repeats it
    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="+")
    claim = models.ForeignKey(Claim, models.PROTECT, related_name="+")
    likeness = models.FloatField()
    confirmed = models.BooleanField(null=True)  # until a curator rules

    text = models.TextField()  # the claim as the fact-checker words it
    claimed_on = models.DateField(null=True)
    publisher = models.CharField(max_length=NAME, blank=True)
    url = models.TextField(blank=True)
    published_at = models.DateTimeField()
    wording = models.TextField()  # the verdict in its own words
    verdict = models.CharField(max_length=16, blank=True)  # if those are in our table
    truthiness = models.FloatField(null=True)

    class Meta:
        default_permissions = ("change",)

    def __str__(self) -> str:
        return f"Proposed match {self.pk}"


class Ranker(models.Model):
    """The one row holds what the ranking has learnt."""

    edition = models.PositiveIntegerField(default=0)
    weights = models.BinaryField()
    decisions = models.PositiveIntegerField(default=0)
    latest_decision_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Ranker, edition {self.edition}"


class Import(models.Model):
    """An uploaded file of claims. Its content is kept only until it is imported."""

    name = models.CharField("file", max_length=NAME)
    content = models.BinaryField()
    uploaded_at = models.DateTimeField("uploaded", default=timezone.now)
    uploaded_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    outcome = models.TextField(blank=True)  # blank until it is imported

    def __str__(self) -> str:
        return self.name
