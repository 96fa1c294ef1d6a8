import numpy as np
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from factbench.site import charts
from scoring.engine.standings import PROVISIONAL_BELOW
from scoring.engine.states import KERNEL

# A made-up claim's consensus, from false to true: before anyone rates it, and once it has settled.
AT_FIRST = np.full(len(KERNEL), 1 / len(KERNEL))
SETTLED = np.array([0.8, 0.15, 0.05, *[0] * (len(KERNEL) - 3)])


@require_safe
def how_it_works(request: HttpRequest) -> HttpResponse:
    """The example goes through the engine's own kernel, so its figures cannot drift."""
    then, now = KERNEL @ AT_FIRST, KERNEL @ SETTLED

    def call(before: float, after: float) -> dict[str, float]:
        return {"then": before, "now": after, "bits": float(np.log2(after / before))}

    context = {
        "escrow": settings.FACTBENCH_ESCROW,
        "provisional_below": PROVISIONAL_BELOW,
        "then": charts.bars(then.tolist(), top=now.max(), marked=0),
        "now": charts.bars(now.tolist(), marked=0),
        "early": call(then[0], now[0]),
        "late": call(now[0], now[0]),
        "wrong": call(then[-1], now[-1]),
    }
    return render(request, "site/how_it_works.html", context)
