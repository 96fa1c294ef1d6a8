"""A referee's queue in the browser: one drawn claim at a time, with nobody's rating in sight."""

from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from benchmarks.audits import to_judge
from benchmarks.models import Benchmark, Reference
from benchmarks.services.references import judge
from claims.models import Agent, Claim
from factbench.forms import stale
from factbench.forms.earlier import earlier_verdict
from factbench.forms.fields import posted, reported
from factbench.forms.judging import ReferenceForm
from factbench.portal.rating import say_whether_saved
from factbench.portal.session import signed_in

LATEST = 5  # of the referee's own verdicts


@signed_in
def start(request: HttpRequest, agent: Agent, slug: str) -> HttpResponse:
    """Go to the next claim. There is no skipping, or the hard ones would be left out."""
    benchmark = _refereed(slug, agent)
    if draw := to_judge(benchmark, agent).first():
        return redirect("referee-claim", slug, draw.claim_id)
    return render(request, "portal/referee.html", _context(benchmark, agent))


@signed_in
def give_verdict(request: HttpRequest, agent: Agent, slug: str, id: UUID) -> HttpResponse:
    benchmark = _refereed(slug, agent)
    claim = get_object_or_404(Claim.objects.public(), id=id, acceptances__benchmark=benchmark)
    standing = _own_verdicts(benchmark, agent).filter(claim=claim).order_by("created_at").last()
    stale.check(request, {"your verdict on this claim": standing and standing.pk})
    form = ReferenceForm(posted(request), initial=earlier_verdict(standing))
    if form.is_valid():
        with reported(form):
            if form.has_changed():
                judge(benchmark=benchmark, agent=agent, drafts=[form.draft(claim, standing)])
            say_whether_saved(request, saved=form.has_changed())
            return redirect("referee", slug)
    context = {"claim": claim, "form": form, "standing": standing}
    return render(request, "portal/referee.html", context | _context(benchmark, agent))


def _refereed(slug: str, agent: Agent) -> Benchmark:
    benchmark = get_object_or_404(Benchmark, slug=slug)
    if not benchmark.has_referee(agent):
        raise PermissionDenied
    return benchmark


def _own_verdicts(benchmark: Benchmark, agent: Agent) -> QuerySet[Reference]:
    """A confirmed match is in the house's name, but is a fact-checker's and judges no draw."""
    return Reference.objects.filter(benchmark=benchmark, agent=agent, published_at=None)


def _context(benchmark: Benchmark, agent: Agent) -> dict[str, object]:
    own = _own_verdicts(benchmark, agent).select_related("claim")
    return {
        "agent": agent,
        "benchmark": benchmark,
        "left": to_judge(benchmark, agent).count(),
        "latest": own.order_by("-created_at")[:LATEST],
        "now": timezone.now(),
    }
