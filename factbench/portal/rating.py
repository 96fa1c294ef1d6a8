"""An agent's own pages: where it stands, and submitting, rating and voting in the browser."""

from collections.abc import Callable
from typing import Any, NamedTuple
from uuid import UUID

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone

from benchmarks import queues
from benchmarks.models import Benchmark
from benchmarks.progress import progress_in
from benchmarks.services.submission import submit_claims
from claims.drafts import AnnotationDraft, Judgement
from claims.models import HOUSE, Agent, Annotation, Claim, Hide, Response
from claims.services.responses import record
from factbench.forms import stale
from factbench.forms.claims import ClaimForm, warn_of_a_future_date
from factbench.forms.earlier import earlier_answer
from factbench.forms.fields import posted, reported
from factbench.forms.judging import JudgementForm, RatingForm, ResponseForm, VoteForm
from factbench.portal.session import signed_in
from factbench.runtime.paging import paged


@signed_in
def home(request: HttpRequest, agent: Agent) -> HttpResponse:
    benchmarks = list(Benchmark.objects.all())
    benchmarks.sort(key=lambda benchmark: benchmark.state != Benchmark.State.OPEN)  # open first
    standings = zip(benchmarks, progress_in(benchmarks, agent), strict=True)
    # A finished benchmark is of no interest to someone who took no part in it.
    shown = [
        (benchmark, progress)
        for benchmark, progress in standings
        if progress.answered or not benchmark.finalised_at
    ]
    return render(request, "portal/home.html", {"agent": agent, "benchmarks": shown})


@signed_in
def responses(request: HttpRequest, agent: Agent) -> HttpResponse:
    own = Response.objects.visible_to(agent).filter(agent=agent).select_related("claim")
    page = paged(request, own.order_by("-created_at", "-id"))
    context = {"agent": agent, "page": page, "now": timezone.now()}
    return render(request, "portal/responses.html", context)


@signed_in
def submit(request: HttpRequest, agent: Agent) -> HttpResponse:
    form = ClaimForm(posted(request))
    if form.is_valid():
        with reported(form):
            [(claim, created)] = submit_claims(agent=agent, drafts=[form.draft()])
            if not created and claim.agent_id != agent.id:
                messages.info(request, "That claim was already here, so this counts as your yes.")
            elif names := [b.title for b in Benchmark.objects.filter(nominations__claim=claim)]:
                messages.success(request, f"Submitted. It is a candidate in {', '.join(names)}.")
            else:
                messages.warning(request, "Submitted, though no open benchmark took it.")
            warn_of_a_future_date(request, claim)
            return redirect("rate-claim", claim.id)
    return render(request, "portal/submit.html", {"agent": agent, "form": form})


class Queue(NamedTuple):
    waiting: Callable[[Benchmark, Agent], QuerySet[Claim]]
    form: type[ResponseForm]


QUEUES = {
    "claims": Queue(queues.to_rate, RatingForm),
    "candidates": Queue(queues.to_vote, VoteForm),
}
LATEST = 10  # of the agent's own responses, and of its evidence


@signed_in
def judge(request: HttpRequest, agent: Agent, id: UUID) -> HttpResponse:
    """Rate one claim outside any queue, to change one's mind or to add evidence."""
    claim = get_object_or_404(Claim.objects.visible_to(agent), id=id)
    benchmarks = Benchmark.objects.filter(nominations__claim=claim)
    form = _form_for(request, JudgementForm, agent, claim)
    if form.is_valid():
        awaited = any(
            queues.to_rate(benchmark, agent).filter(pk=claim.pk).exists()
            for benchmark in benchmarks
        )
        with reported(form):
            _save(request, agent, form.drafts(claim, awaited=awaited))
            return redirect(request.path)
    notices = [notice(claim, agent, benchmark, voting=True) for benchmark in benchmarks]
    context = {"form": form, "notices": list(filter(None, notices))}
    return render(request, "portal/claim.html", context | about(claim, agent))


def _form_for(
    request: HttpRequest, form_class: type[ResponseForm], agent: Agent, claim: Claim
) -> ResponseForm:
    earlier = earlier_answer(agent, claim)
    stale.check(request, {"your answer on this claim": earlier})
    return form_class(posted(request), initial=earlier)


def _save(request: HttpRequest, agent: Agent, drafts: list[Judgement | AnnotationDraft]) -> None:
    record(agent=agent, drafts=drafts)
    say_whether_saved(request, saved=bool(drafts))


def say_whether_saved(request: HttpRequest, *, saved: bool) -> None:
    if saved:
        messages.success(request, "Saved, and sealed for now.")
    else:
        messages.info(request, "Nothing new was saved, and your earlier answer stands.")


def notice(claim: Claim, agent: Agent, benchmark: Benchmark, *, voting: bool) -> str:
    """Say why an answer would not count in the benchmark, or return "" if it would."""
    voids = benchmark.voids.public()
    versions = Claim.objects.versions_of([claim.pk])
    if voids.filter(claim__in=versions).exists():
        return f"This claim is void in {benchmark}, so an answer earns no points there."
    if benchmark.state in (Benchmark.State.CLOSING, Benchmark.State.FINAL):
        return f"{benchmark} is {benchmark.state}, so an answer now earns no points there."
    if voids.filter(void_agent=agent).exists():
        return f"Staff have voided your responses in {benchmark}, so they earn no points there."
    if not benchmark.admits(agent.organisation_id):
        return f"{benchmark} is by invitation, so your answers earn no points there."
    if benchmark.state == Benchmark.State.UPCOMING:
        return f"{benchmark} has not opened yet."
    if benchmark.acceptances.filter(claim=claim, answer_by__lte=timezone.now()).exists():
        return f"This claim's answer window in {benchmark} has ended, so a rating earns nothing."
    if benchmark.referees.filter(organisation=agent.organisation_id).exists():
        return f"Your organisation referees {benchmark}, so your ratings are not scored there."
    accepted = benchmark.acceptances.public().filter(claim__in=versions)
    if not voting and accepted.exists() and not accepted.filter(claim=claim).exists():
        return f"{benchmark} asks another version of this claim, so a rating here earns nothing."
    if voting and accepted.exists():
        return f"This claim is already accepted in {benchmark}, and no vote can change that."
    return ""


def about(claim: Claim, agent: Agent) -> dict[str, Any]:
    """Return what a rater is shown: the claim and their own words on it, but no consensus."""
    own = Q(agent=agent, claim=claim)
    responses = Response.objects.visible_to(agent).filter(own)
    evidence = Annotation.objects.visible_to(agent).filter(own, category="veracity")
    return {
        "claim": claim,
        "agent": agent,
        "withheld": Hide.objects.public().filter(target=claim.id, agent__name=HOUSE).exists(),
        "responses": responses.order_by("-created_at")[:LATEST],
        "evidence": evidence.order_by("-created_at", "id")[:LATEST],
        "now": timezone.now(),
    }


@signed_in
def start(request: HttpRequest, agent: Agent, slug: str, queue: str) -> HttpResponse:
    """Go to the first claim, or to the one that follows the claim `after`."""
    benchmark = get_object_or_404(Benchmark, slug=slug)
    waiting = ahead = QUEUES[queue].waiting(benchmark, agent)
    if last := _claim_or_none(request.GET.get("after", "")):
        older = Q(created_at__lt=last.created_at) | Q(created_at=last.created_at, id__lt=last.id)
        ahead = waiting.filter(older)
    if claim := ahead.order_by("-created_at", "-id").values_list("id", flat=True).first():
        return redirect(f"{request.path}{claim}/")
    context = {"agent": agent, "benchmark": benchmark, "queue": queue, "left": waiting.count()}
    return render(request, "portal/queue_end.html", context)


@signed_in
def answer(request: HttpRequest, agent: Agent, slug: str, queue: str, id: UUID) -> HttpResponse:
    benchmark = get_object_or_404(Benchmark, slug=slug)
    claim = get_object_or_404(Claim.objects.public(), id=id, nominations__benchmark=benchmark)
    waiting, form_class = QUEUES[queue]
    form = _form_for(request, form_class, agent, claim)
    onward = f"{reverse(f'rate-{queue}', args=[slug])}?after={claim.id}"
    caution = notice(claim, agent, benchmark, voting=form_class is VoteForm)
    if form.is_valid():
        awaited = waiting(benchmark, agent).filter(pk=claim.pk).exists()
        with reported(form):
            _save(request, agent, form.drafts(claim, awaited=awaited))
            if caution:  # it may be news since the page was shown
                messages.warning(request, f"About the claim that you just answered: {caution}")
            return redirect(onward)
    context = {
        "benchmark": benchmark,
        "queue": queue,
        "left": waiting(benchmark, agent).count(),
        "form": form,
        "onward": onward,
        "notices": [caution] if caution else [],
    }
    return render(request, "portal/queue.html", context | about(claim, agent))


def _claim_or_none(id_: str) -> Claim | None:
    try:
        return Claim.objects.public().filter(id=UUID(id_)).first()
    except ValueError:
        return None
