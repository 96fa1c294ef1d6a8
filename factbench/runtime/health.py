"""What a monitor reads: the state of the database, the broker and each queue's worker."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from redis import RedisError

from benchmarks.models import Heartbeat
from factbench.celery import QUEUES
from factbench.runtime.counters import redis

LATE_SECONDS = 60


@require_safe
@never_cache
def healthz(request: HttpRequest, *, passing: tuple[str, ...] = ("ok", "degraded")) -> JsonResponse:
    """Answers 503 unless the status is one of `passing`. A degraded site still takes writes."""
    report = health()
    return JsonResponse(report, status=200 if report["status"] in passing else 503)


def health() -> dict[str, Any]:
    try:
        last, database = dict(Heartbeat.objects.values_list("job", "at")), "ok"
    except DatabaseError:
        last, database = {}, "down"
    workers = {queue: _state(last.get(f"{queue} worker")) for queue in QUEUES}
    accepted, broker = last.get(Heartbeat.ACCEPTANCE), _broker()
    degraded = "down" in (broker, _state(accepted), *workers.values())
    if database == "down":
        status = "down"
    elif degraded:
        status = "degraded"
    else:
        status = "ok"
    return {
        "status": status,
        "database": database,
        "broker": broker,
        "workers": workers,
        "last_sweep_age_seconds": accepted and _age(accepted),
    }


def _age(moment: datetime) -> int:
    return round((timezone.now() - moment).total_seconds())


def _state(heartbeat: datetime | None) -> str:
    return "ok" if heartbeat and _age(heartbeat) < LATE_SECONDS else "down"


def _broker() -> str:
    if not settings.REDIS_URL:
        return "embedded"
    try:
        redis().ping()
    except RedisError:
        return "down"
    return "ok"
