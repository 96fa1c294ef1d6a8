"""Whom the site writes to, and what it has sent. None of it is public or exported."""

from datetime import timedelta
from typing import Self

from django.db import models
from django.utils import timezone

from claims.models import Agent


class RefereeAddress(models.Model):
    agent = models.OneToOneField(Agent, models.CASCADE, related_name="+")
    email = models.EmailField(
        blank=True,
        help_text="Gets a daily note while drawn claims await this referee. Without a row here, "
        "the note goes to the address on its application. Leave it blank to send none.",
    )

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "referee addresses"

    def __str__(self) -> str:
        return self.agent.name


class LetterQuerySet(models.QuerySet["Letter"]):
    def failing(self) -> Self:
        return self.exclude(error="").filter(tried_at__gt=timezone.now() - timedelta(days=1))


class Letter(models.Model):
    """The latest attempt to write to one address on one topic."""

    topic = models.CharField(max_length=64)
    address = models.EmailField()
    tried_at = models.DateTimeField("tried")
    error = models.TextField(blank=True)  # blank if the mail server took it

    objects = LetterQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint("topic", "address", name="one_letter_a_topic")]
        default_permissions = ("view",)
        ordering = ["-tried_at", "id"]

    def __str__(self) -> str:
        return f"Letter {self.pk}"
