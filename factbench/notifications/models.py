from uuid import uuid4

from django.db import models
from django.utils import timezone

from benchmarks.models import Benchmark
from claims.models import Agent


class Event(models.Model):
    """Something that became public. One publisher numbers them, with no gaps."""

    class Type(models.TextChoices):
        CLAIM_SUBMITTED = "claim.submitted"
        CLAIM_ACCEPTED = "claim.accepted"
        RESPONSE_RELEASED = "response.released"
        LEADERBOARD_PUBLISHED = "leaderboard.published"
        BENCHMARK_FINAL = "benchmark.final"

    number = models.BigIntegerField(primary_key=True)
    type = models.CharField(max_length=24, choices=Type)
    at = models.DateTimeField()
    claim = models.UUIDField(null=True)
    response = models.UUIDField(null=True)
    benchmark = models.ForeignKey(
        Benchmark, models.PROTECT, null=True, related_name="+", db_index=False
    )

    class Meta:
        indexes = [models.Index(fields=["type", "number"])]

    def __str__(self) -> str:
        return f"Event {self.number}: {self.type}"

    @classmethod
    def last_number(cls) -> int:
        return cls.objects.aggregate(last=models.Max("number", default=0))["last"]


class Webhook(models.Model):
    """An address that receives events in order. It moves past one only when it has been taken."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="webhooks")
    url = models.TextField()
    secret = models.CharField(max_length=64, editable=False)  # signing needs it in the clear
    types = models.JSONField()
    delivered_to = models.BigIntegerField()  # an event's number
    active = models.BooleanField(default=True)
    failures = models.IntegerField(default=0)  # in a row
    failing_since = models.DateTimeField(null=True)
    next_attempt_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"webhook {self.id}"


class Delivery(models.Model):
    """One attempt to deliver an event."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    event = models.ForeignKey(Event, models.PROTECT, related_name="+", db_index=False)
    attempt = models.IntegerField()
    created_at = models.DateTimeField(db_index=True)
    status = models.IntegerField(null=True)  # null where there was no reply
    error = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["webhook", "created_at", "id"])]
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return f"Attempt {self.attempt} at event {self.event_id}"

    @property
    def succeeded(self) -> bool:
        return not self.error
