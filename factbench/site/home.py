"""The site's own pages: the front page, the method, the terms and the logo."""

import numpy as np
from django.conf import settings
from django.db.models import Count, Q, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.cache import cache_control

from benchmarks.models import Benchmark
from benchmarks.testsets.models import TestSet
from claims.models import Claim
from factbench.branding.models import Branding
from factbench.site import charts
from factbench.site.benchmarks import with_leads
from factbench.site.claims import ORDERS, first_few
from factbench.site.testsets import tasks
from scoring.engine.consensus.constants import CONSTANTS
from scoring.engine.points.standings import PROVISIONAL_BELOW
from scoring.engine.points.states import KERNEL
from scoring.models import AgentSkill

BENCHMARKS = 5
CLAIMS = 5
TASKS = 4


def home(request: HttpRequest) -> HttpResponse:
    # Between benchmarks, the next one to open stands in.
    unfinished = Benchmark.objects.unfinished()
    under_way = unfinished.filter(opens_at__lte=timezone.now())
    running = list(under_way[:BENCHMARKS] or unfinished.order_by("opens_at")[:1])
    final = Benchmark.objects.exclude(finalised_at=None).order_by("-closes_at")[:BENCHMARKS]
    cards = with_leads([*running, *final])
    benchmarks, finished = cards[: len(running)], cards[len(running) :]
    benchmarks.sort(key=_prominence, reverse=True)
    # The latest result is shown always, and first while nothing under way has leaders.
    with_winners = [(benchmark, lead) for benchmark, lead in finished if lead]
    results = with_winners[:1] if with_winners else finished[:1]
    has_leaders = any(lead for _, lead in benchmarks)
    result_first = not benchmarks or (not has_leaders and any(lead for _, lead in results))
    totals = AgentSkill.objects.aggregate(
        ratings=Sum("rating_count", default=0), agents=Count("pk", filter=Q(rating_count__gt=0))
    )
    shown = tasks(TestSet.objects.visible_to(None))[:TASKS]
    context = {
        "featured": results if result_first else benchmarks[:1],
        "under_way": benchmarks if result_first else benchmarks[1:],
        "results": [] if result_first else results,
        "tasks": shown,
        "tasks_only": bool(shown) and not cards,
        "totals": totals | {"claims": Claim.objects.public().count()},
        "settled": first_few(ORDERS["settled"], CLAIMS),
        "contested": first_few(ORDERS["contested"], CLAIMS),
    }
    return render(request, "site/home.html", context)


def _prominence(card: tuple[Benchmark, object]) -> tuple[bool, bool]:
    """Those with leaders to show come first, and of those the audited ones."""
    benchmark, lead = card
    return lead is not None, benchmark.is_audited


# A made-up claim's consensus, from false to true: before anyone rates it, and once it has settled.
AT_FIRST = np.full(len(KERNEL), 1 / len(KERNEL))
SETTLED = np.array([0.8, 0.15, 0.05, 0, 0, 0, 0, 0, 0, 0, 0])


def how_it_works(request: HttpRequest) -> HttpResponse:
    """Explain the scores. The example uses the engine's own kernel, so its figures cannot drift."""
    then, now = KERNEL @ AT_FIRST, KERNEL @ SETTLED

    def call(before: float, after: float) -> dict[str, float]:
        return {"then": before, "now": after, "bits": float(np.log2(after / before))}

    context = {
        "escrow": settings.FACTBENCH_ESCROW,
        "provisional_below": PROVISIONAL_BELOW,
        "sure": CONSTANTS.sure,
        "then": charts.bars(then.tolist(), top=now.max(), marked=0),
        "now": charts.bars(now.tolist(), marked=0),
        "early": call(then[0], now[0]),
        "late": call(now[0], now[0]),
        "wrong": call(then[-1], now[-1]),
    }
    return render(request, "site/how_it_works.html", context)


@cache_control(max_age=86_400)  # pages name it with the time of its last change
def logo(request: HttpRequest) -> HttpResponse:
    branding = get_object_or_404(Branding.objects.exclude(logo_type=""))
    # An SVG file can hold scripts.
    policy = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox"}
    return HttpResponse(bytes(branding.logo), branding.logo_type, headers=policy)


def terms(request: HttpRequest) -> HttpResponse:
    if not Branding.current().terms:
        raise Http404
    return render(request, "site/terms.html")
