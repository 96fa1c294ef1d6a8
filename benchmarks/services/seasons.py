"""Opening the next season of a benchmark that repeats."""

from datetime import datetime, timedelta
from itertools import chain, count

from django.db.models import QuerySet
from django.utils import timezone

from benchmarks.models import Benchmark
from benchmarks.services.rules import save_benchmark
from benchmarks.services.submission import locked
from claims.locks import take_turn, writing

# Every other field that staff can edit carries over, so a new rule needs no line here.
OWN_TO_A_SEASON = ("id", "slug", "title", "opens_at", "closes_at")


def awaiting_next_season() -> QuerySet[Benchmark]:
    """Find the benchmarks that repeat and have closed, and whose next season has not opened."""
    return Benchmark.objects.filter(repeats=True, closes_at__lte=timezone.now(), next_season=None)


def open_next_season(benchmark: Benchmark) -> Benchmark | None:
    """Open a season with the same rules, referees and invitations, and a new seed.

    It runs from the last one's close for as long as that one was planned to. If the site was down
    for over half of that time, it runs from now.

    Returns:
        The new season, or None if the benchmark no longer awaits one.
    """
    with writing() as now:
        take_turn("claim texts")  # before the benchmark, as every writer does
        last = locked(benchmark)
        if not awaiting_next_season().filter(pk=last.pk).exists():
            return None
        length = _planned_length(last)
        opens_at = last.closes_at if now - last.closes_at < length / 2 else now
        void = last.voids.exclude(void_agent=None).values("void_agent")
        return save_benchmark(
            _season_after(last, opens_at=opens_at, closes_at=opens_at + length),
            referees=[referee.agent for referee in last.referees.exclude(agent__in=void)],
            invited=list(last.invited.all()),
        )


def _planned_length(benchmark: Benchmark) -> timedelta:
    extension = benchmark.extensions.order_by("created_at").first()
    closes_at = extension.previous_closes_at if extension else benchmark.closes_at
    return closes_at - benchmark.opens_at


def _season_after(last: Benchmark, *, opens_at: datetime, closes_at: datetime) -> Benchmark:
    carried = {
        field.name: getattr(last, field.name)
        for field in Benchmark._meta.fields
        if field.editable and field.name not in OWN_TO_A_SEASON
    }
    first, number = last.series, last.season + 1
    return Benchmark(
        **carried,
        slug=_free_slug(f"{first.slug[:52]}-{number}"),
        title=f"{first.title[:180]}, season {number}",
        opens_at=opens_at,
        closes_at=closes_at,
        season=number,
        first_season=first,
        previous_season=last,
    )


def _free_slug(wanted: str) -> str:
    slugs = chain([wanted], (f"{wanted}-{number}" for number in count(2)))
    return next(slug for slug in slugs if not Benchmark.objects.filter(slug=slug).exists())
