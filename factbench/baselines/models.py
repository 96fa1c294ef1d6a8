"""The models that an operator has answer every open benchmark, and what each call used."""

from typing import Self

from django.core.validators import RegexValidator
from django.db import models
from django.utils import timezone

from claims.models import Agent, Claim
from claims.times import midnight_before


class BaselineQuerySet(models.QuerySet["Baseline"]):
    def active(self) -> Self:
        return self.filter(active=True, agent__active=True)

    def failing(self) -> Self:
        return self.active().exclude(error="")


class Baseline(models.Model):
    """A model that the site asks. It holds only the names of its endpoint's and key's variables."""

    agent = models.OneToOneField(Agent, models.PROTECT, editable=False, related_name="+")
    model = models.CharField(max_length=200, help_text="Its name at the endpoint.")
    provider = models.CharField(
        max_length=40,
        default="OPENAI",
        validators=[RegexValidator(r"^[A-Z][A-Z0-9_]*\Z", "Use capitals, digits and underscores.")],
        help_text="With OPENAI, the worker calls its OPENAI_BASE_URL with its OPENAI_API_KEY. Any "
        "other name stands for its own pair of environment variables.",
    )
    daily_budget = models.CharField(
        max_length=100,
        default="calls=100",
        help_text="For each UTC day, such as calls=100, tokens=200000 or cost=0.50 in US dollars. "
        "Separate several with commas.",
    )
    params = models.JSONField(
        "request fields",
        default=dict,
        blank=True,
        help_text='More fields for each request, as JSON, such as {"max_tokens": 2000}.',
    )
    active = models.BooleanField(default=True, help_text="Only active models are asked.")
    error = models.TextField(blank=True, editable=False)  # of its latest call
    rests_until = models.DateTimeField(null=True, editable=False)

    objects = BaselineQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        verbose_name = "baseline model"

    def __str__(self) -> str:
        return self.agent.name

    def calls_today(self) -> models.QuerySet["Call"]:
        return self.calls.filter(made_at__gte=midnight_before(timezone.now())).order_by("id")


class Call(models.Model):
    """One request to a model. It is stored first, so one that a restart cuts short still counts."""

    baseline = models.ForeignKey(Baseline, models.CASCADE, related_name="calls", db_index=False)
    claim = models.ForeignKey(Claim, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)
    answered = models.BooleanField(default=False)
    tokens = models.BigIntegerField(null=True)
    cost = models.FloatField(null=True)  # US dollars

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["baseline", "made_at"])]

    def __str__(self) -> str:
        return f"Call {self.pk}"
