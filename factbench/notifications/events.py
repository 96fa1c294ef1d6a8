"""Numbers what has become public, so that a reader who follows the numbers misses nothing."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from benchmarks.models import Acceptance, Bulletin, Heartbeat
from claims import bulk
from claims.locks import exclusive, watermark
from claims.models import Claim, LedgerRow, Response
from claims.models.ledger import any_released
from claims.times import EPOCH, iso
from factbench.notifications.models import Event

AT_ONCE = 10_000  # rows of a kind, roughly, so that catching up holds no lock for long
# Each kind of row, its event, and which of its columns fill the event's.
SOURCES: list[tuple[type[LedgerRow], str, dict[str, str]]] = [
    (Claim, Event.Type.CLAIM_SUBMITTED, {"claim": "id"}),
    (Acceptance, Event.Type.CLAIM_ACCEPTED, {"claim": "claim", "benchmark_id": "benchmark"}),
    (Response, Event.Type.RESPONSE_RELEASED, {"claim": "claim", "response": "id"}),
]


def publish_events() -> None:
    with exclusive("events"):
        since = Heartbeat.last(Heartbeat.EVENTS) or EPOCH
        kinds = [model for model, _, _ in SOURCES]
        if not (Bulletin.objects.exists() or any_released(kinds, since, timezone.now())):
            return
        complete_to = max(watermark(), since)
        while True:
            until = min(_cut(model, since, complete_to) for model, _, _ in SOURCES)
            _publish(since, until)
            if until == complete_to:
                return
            since = until


def _released(model: type[LedgerRow], since: datetime, until: datetime) -> QuerySet[Any]:
    return model.objects.released_between(since, until).order_by("released_at")


def _cut(model: type[LedgerRow], since: datetime, until: datetime) -> datetime:
    times = _released(model, since, until).values_list("released_at", flat=True)
    return next(iter(times[AT_ONCE : AT_ONCE + 1]), until)


def _publish(since: datetime, until: datetime) -> None:
    events = []
    for model, type_, columns in SOURCES:
        rows = _released(model, since, until).order_by("released_at", columns["claim"], "id")
        events += [
            Event(type=type_, at=at, **dict(zip(columns, values, strict=True)))
            for at, *values in rows.values_list("released_at", *columns.values())
        ]
    bulletins = list(Bulletin.objects.filter(at__lte=until).order_by("id"))
    for bulletin in bulletins:
        type_ = Event.Type.BENCHMARK_FINAL if bulletin.final else Event.Type.LEADERBOARD_PUBLISHED
        events.append(Event(type=type_, at=bulletin.at, benchmark_id=bulletin.benchmark_id))
    events.sort(key=lambda event: event.at)
    for number, event in enumerate(events, start=Event.last_number() + 1):
        event.number = number
    with transaction.atomic():
        bulk.insert(events)
        for batch in bulk.batches(bulletin.pk for bulletin in bulletins):
            Bulletin.objects.filter(pk__in=batch).delete()
        Heartbeat.record(Heartbeat.EVENTS, until)


def as_json(event: Event) -> dict[str, Any]:
    """An event as the feed and webhooks give it."""
    return {
        "number": event.number,
        "type": event.type,
        "at": iso(event.at),
        "claim": event.claim and str(event.claim),
        "response": event.response and str(event.response),
        "benchmark": event.benchmark.slug if event.benchmark else None,
    }
