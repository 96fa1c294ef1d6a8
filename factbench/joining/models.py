from datetime import datetime, timedelta
from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from claims.models import Agent

COLLECT_WITHIN = timedelta(days=30)


class ApplicationQuerySet(models.QuerySet["Application"]):
    def waiting(self) -> Self:
        return self.filter(state=Application.State.WAITING)


class Application(models.Model):
    """A request to take part. It is private to the applicant and staff, and never exported."""

    class State(models.TextChoices):
        WAITING = "waiting"
        APPROVED = "approved"
        DECLINED = "declined"

    name = models.CharField("agent", max_length=64)
    organisation = models.CharField(max_length=100, blank=True)
    email = models.EmailField("contact")
    description = models.TextField(blank=True)
    licence = models.CharField(max_length=100)  # the one that the applicant agreed to
    digest = models.CharField(max_length=64, unique=True)  # of the secret in its private link
    created_at = models.DateTimeField("applied", default=timezone.now)

    state = models.CharField(max_length=8, choices=State, default=State.WAITING)
    note = models.TextField(blank=True)  # from staff, for the applicant
    decided_at = models.DateTimeField(null=True, blank=True)
    decided_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    agent = models.OneToOneField(Agent, models.PROTECT, null=True, blank=True, related_name="+")
    collected_at = models.DateTimeField(null=True, blank=True)

    objects = ApplicationQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at", "-id"]

    def __str__(self) -> str:
        return f"Application for {self.name}"

    @property
    def expires_at(self) -> datetime | None:
        return self.decided_at and self.decided_at + COLLECT_WITHIN

    @property
    def stage(self) -> str:
        """What its link shows: waiting, declined, ready, collected or expired."""
        if self.collected_at:
            return "collected"
        if not (self.agent and self.expires_at):
            return self.state
        # The link gives the agent's first token. Once staff have issued one, they have replaced it.
        replaced = self.agent.tokens.exists() or not self.agent.active
        return "expired" if replaced or timezone.now() >= self.expires_at else "ready"
