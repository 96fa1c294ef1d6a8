"""The escrow that a benchmark ran under, which the site's setting may no longer be."""

from collections import Counter
from datetime import timedelta

from django.conf import settings

from benchmarks.models import Benchmark
from claims.models import Response

ENOUGH = 1_000  # responses


def escrow_kept(benchmark: Benchmark) -> timedelta:
    """Give the commonest time for which its responses were sealed, or else the setting."""
    made = Response.objects.filter(
        claim__nominations__benchmark=benchmark,
        created_at__range=(benchmark.opens_at, benchmark.closes_at),
    )
    # An answer window may have kept a response sealed for longer.
    windows = benchmark.acceptances.exclude(answer_by=None).values("answer_by")
    times = made.exclude(released_at__in=windows).values_list("created_at", "released_at")
    spans = Counter(released - created for created, released in times.order_by()[:ENOUGH])
    return spans.most_common(1)[0][0] if spans else settings.FACTBENCH_ESCROW
