"""What every ledger row has, and the one place that decides who may see it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, ClassVar, Self, TypeVar
from uuid import uuid4

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, models
from django.utils import timezone

from claims.models.agents import Agent, Organisation, SigningKey

Row = TypeVar("Row", bound="LedgerRow", covariant=True)


class AppendOnly(models.Model):
    """A table that database triggers protect (see `claims.triggers`)."""

    # The columns that a redaction blanks, each with its blank.
    WORDS: ClassVar[dict[str, Any]] = {}

    class Meta:
        abstract = True


class LedgerQuerySet(models.QuerySet[Row]):
    def visible_to(self, viewer: Agent | None, *, at: datetime | None = None) -> Self:
        """Escrow: a row is public once its release time has passed, and until then its author's."""
        released = models.Q(released_at__lte=at or timezone.now())
        if viewer is None:
            return self.filter(released)
        return self.filter(released | models.Q(agent=viewer))

    def public(self, at: datetime | None = None) -> Self:
        return self.visible_to(None, at=at)

    def released_between(self, since: datetime, until: datetime) -> Self:
        """Keep the rows that are public at `until`, and were not at `since`."""
        return self.filter(released_at__gt=since, released_at__lte=until)

    def with_hidden(self) -> Self:
        """Set `hidden` on each row. A hide is sealed as long as its target, so it leaks nothing."""
        return self.annotate(hidden=self._is_hidden())

    def listed(self) -> Self:
        """Leave out the hidden rows."""
        return self.filter(~self._is_hidden())

    def _is_hidden(self) -> models.Exists:
        hides = apps.get_model("claims", "Hide").objects
        return models.Exists(hides.filter(target=models.OuterRef("pk")))


class LedgerRow(AppendOnly):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+", db_index=False)
    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="+", db_index=False)
    # Private to staff: which of them acted as the house agent.
    entered_by = models.ForeignKey(
        User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    created_at = models.DateTimeField()
    released_at = models.DateTimeField(db_index=True)
    redacted = models.BooleanField(default=False)

    hidden = False  # until `with_hidden()` says otherwise

    objects = LedgerQuerySet.as_manager()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self._meta.verbose_name} {self.id}"


class SignedRow(LedgerRow):
    """A row that agents write through the API, and so may sign."""

    nonce = models.CharField(max_length=200, blank=True)
    signature = models.CharField(max_length=88, blank=True)
    signed = models.TextField(blank=True)
    signing_key = models.ForeignKey(
        SigningKey, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )

    WORDS = {"nonce": "", "signature": "", "signed": ""}

    class Meta:
        abstract = True


def ledger_models() -> list[type[LedgerRow]]:
    return [model for model in apps.get_models() if issubclass(model, LedgerRow)]


def any_released(kinds: Sequence[type[LedgerRow]], since: datetime, until: datetime) -> bool:
    """Say whether a row of any of these kinds is `released_between` the two instants.

    An idle site asks this all the time, and building it with the ORM would be most of its work.
    """
    test = "EXISTS (SELECT 1 FROM {} WHERE released_at > %s AND released_at <= %s)"
    tests = " OR ".join(test.format(kind._meta.db_table) for kind in kinds)
    span = [connection.ops.adapt_datetimefield_value(instant) for instant in (since, until)]
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {tests}", span * len(kinds))
        return bool(cursor.fetchone()[0])


def stamp(
    agent: Agent, now: datetime, entered_by: User | None = None, *, sealed: bool = False
) -> dict[str, Any]:
    """Fill in the columns that say who wrote a row, and when it was made and will be released."""
    return {
        "agent": agent,
        "organisation": agent.organisation,
        "entered_by": entered_by,
        "created_at": now,
        "released_at": now + settings.FACTBENCH_ESCROW if sealed else now,
    }
