"""Handing a closed season's feeds and schedules to the next, as it opens."""

from django.utils import timezone

from benchmarks.services.seasons import awaiting_next_season, open_next_season
from claims.locks import writing
from factbench.desk.models import Feed, HeldVerdict, Schedule


def open_seasons() -> None:
    for last in awaiting_next_season():
        with writing():
            if not (season := open_next_season(last)):
                continue
            # A poll since the close may have failed for want of a benchmark.
            Feed.objects.filter(benchmark=last).update(
                benchmark=season, error="", failures=0, due_at=timezone.now()
            )
            Schedule.objects.filter(benchmark=last).update(benchmark=season)
            HeldVerdict.objects.filter(benchmark=last, claim=None).update(benchmark=season)
