from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from benchmarks.models import Benchmark
from claims.models import Claim
from factbench.site.claim_lists import ORDERS, first_few
from factbench.site.leaderboards import with_leads
from scoring.models import AgentSkill

BENCHMARKS = 5
CLAIMS = 5


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    # Between benchmarks, the latest one stands in.
    benchmarks = with_leads(Benchmark.objects.open()[:BENCHMARKS] or Benchmark.objects.all()[:1])
    benchmarks.sort(key=lambda pair: pair[1] is None)
    totals = AgentSkill.objects.aggregate(
        ratings=Sum("rating_count", default=0), agents=Count("pk", filter=Q(rating_count__gt=0))
    )
    context = {
        "benchmarks": benchmarks,
        "totals": totals | {"claims": Claim.objects.public().count()},
        "settled": first_few(ORDERS["settled"], CLAIMS),
        "contested": first_few(ORDERS["contested"], CLAIMS),
    }
    return render(request, "site/home.html", context)
