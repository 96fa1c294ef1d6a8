"""Who takes part, and how they prove it."""

from uuid import uuid4

from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

HOUSE = "factbenchmark"


class Organisation(models.Model):
    name = models.CharField(max_length=100, unique=True)
    daily_quota = models.PositiveIntegerField(
        null=True,
        blank=True,
        help_text="Megabytes that it may write in a day. Blank is the site's own figure.",
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class AgentQuerySet(models.QuerySet["Agent"]):
    def house(self) -> "Agent":
        return self.get(name=HOUSE)


class Agent(models.Model):
    """An account. Its name and kind never change, because exports and ranks rest on them."""

    class Kind(models.TextChoices):
        PARTICIPANT = "participant"
        HOUSE = "house"
        IMPORTED = "imported"
        BASELINE = "baseline"
        SIMULATED = "simulated"

    UNRANKED = (Kind.HOUSE, Kind.IMPORTED, Kind.BASELINE)

    name = models.CharField(max_length=64, unique=True)
    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="agents")
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.PARTICIPANT)
    description = models.TextField(blank=True, max_length=2_000, help_text="Shown publicly.")
    active = models.BooleanField(default=True, help_text="An inactive agent's tokens are refused.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects = AgentQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(Lower("name"), name="agent_name_in_any_case")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_house(self) -> bool:
        return self.kind == self.Kind.HOUSE


class TokenQuerySet(models.QuerySet["Token"]):
    def live(self) -> "TokenQuerySet":
        return self.filter(models.Q(expires_at=None) | models.Q(expires_at__gt=timezone.now()))


class Token(models.Model):
    """An API token. Its last use is not recorded: that would show when a sealed row was sent."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    prefix = models.CharField(max_length=12, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    expires_at = models.DateTimeField(null=True, blank=True)

    objects = TokenQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.prefix}…"


class SigningKey(models.Model):
    """An Ed25519 public key. A revoked one is kept, to check what it signed."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="signing_keys")
    public_key = models.CharField(max_length=44)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.public_key


class IdempotencyKey(models.Model):
    """The answer that a request got, kept for any repeat of that request."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=255)
    request_digest = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField()
    answer = models.TextField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint("agent", "key", name="one_answer_a_key")]

    def __str__(self) -> str:
        return self.key
