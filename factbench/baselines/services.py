"""Adding a baseline model, and having it answer what waits, within its daily budget."""

import time
from collections.abc import Iterator
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Max
from django.utils import timezone

from benchmarks import queues
from benchmarks.libraries import library_of
from benchmarks.models import Benchmark
from claims.drafts import AnnotationDraft, Judgement
from claims.errors import InputError
from claims.formats.evidence import Passage
from claims.models import Agent, Claim
from claims.services.agents import create_agent
from claims.services.responses import record
from factbench import client
from factbench.baselines.llm import ORGANISATION, ChatBaseline
from factbench.baselines.models import Baseline, Call
from factbench.client.answers import Json, read_rating, read_usage, response_fields
from factbench.client.limits import Budget
from factbench.runtime import environment
from scoring.metrics.chat import ChatClient

# In seconds. A model's turn is short, so that one with a long queue holds up no other.
TURN = 20
TIMEOUT = 180
PATIENCE = 30
REST = timedelta(minutes=15)  # after an outage; and after a claim's first failure, then fourfold
PASSAGES = 5


def add_baseline(baseline: Baseline, *, name: str) -> None:
    """Store a new baseline, with an agent of that name to answer as."""
    with transaction.atomic():
        baseline.agent = create_agent(
            name=name, organisation=ORGANISATION, kind=Agent.Kind.BASELINE
        )
        save_baseline(baseline)


def save_baseline(baseline: Baseline) -> None:
    """Store changes to a baseline, which is then tried again at once."""
    baseline.error, baseline.rests_until = "", None
    baseline.save()
    Agent.objects.filter(pk=baseline.agent_id).update(
        description=f"A baseline: asks {baseline.model}, which sees a benchmark's evidence "
        "library if it has one, and looks nothing else up."
    )


def budget_of(baseline: Baseline) -> Budget:
    """Give today's budget, charged with the calls so far."""
    budget = Budget(baseline.daily_budget)
    for call in baseline.calls_today():
        _charge(budget, call)
    return budget


def take_turn(baseline: Baseline) -> None:
    """Have a model answer for a while, and note how it fared. Only one process may do this."""
    budget = budget_of(baseline)
    if not budget.covers_another(0) or not (waiting := list(_waiting(baseline))):
        return
    stored = Baseline.objects.filter(pk=baseline.pk)
    ends_at = time.monotonic() + TURN
    try:
        with _connect(baseline) as chat:
            for benchmark, claim in waiting:
                if unit := budget.unreported_unit():
                    raise InputError(f"The endpoint reports no {unit}. Budget its calls instead.")
                if not budget.covers_another(0) or time.monotonic() >= ends_at:
                    return
                passages = _passages(benchmark, claim)
                stored.update(error=_ask(baseline, chat, claim, passages, budget))
    except (InputError, client.StopRun) as error:
        stored.update(error=str(error), rests_until=timezone.now() + REST)


def _waiting(baseline: Baseline) -> Iterator[tuple[Benchmark, Claim]]:
    """Yield each claim to ask about, newest first, since early answers earn most."""
    now = timezone.now()
    failures = baseline.calls.filter(answered=False).values_list("claim")
    passed_over = {
        claim
        for claim, count, last in failures.annotate(Count("id"), Max("made_at"))
        if now - last < REST * 4 ** min(count - 1, 8)
    }
    # A claim of two benchmarks has one answer, so those with a library come first.
    for benchmark in Benchmark.objects.open(now).order_by("-evidence_library", "closes_at"):
        claims = queues.to_rate(benchmark, baseline.agent).exclude(id__in=passed_over)
        for claim in claims.order_by("-acceptances__created_at", "id")[:100]:
            passed_over.add(claim.id)
            yield benchmark, claim


def _connect(baseline: Baseline) -> ChatClient:
    if not (url := environment.variable(f"{baseline.provider}_BASE_URL")):
        raise InputError(f"The worker has no {baseline.provider}_BASE_URL.")
    return ChatClient(
        url,
        baseline.model,
        api_key=environment.variable(f"{baseline.provider}_API_KEY"),
        params=baseline.params,
        timeout=TIMEOUT,
        patience=PATIENCE,
    )


def _passages(benchmark: Benchmark, claim: Claim) -> list[Passage]:
    """Search as the API would for any agent: only what was published before the claim's day."""
    if (library := library_of(benchmark)) is None:
        return []
    hits = library.search(claim.text, top=PASSAGES, before=claim.claimed_on)
    return [hit.passage for hit in hits]


def _ask(
    baseline: Baseline, chat: ChatClient, claim: Claim, passages: list[Passage], budget: Budget
) -> str:
    """Ask about one claim and append the answer. Give the reason if there is none.

    Raises:
        StopRun: No claim would get an answer just now.
    """
    call = Call.objects.create(baseline=baseline, claim=claim)
    started, problem = time.monotonic(), ""
    try:
        answer = ChatBaseline(chat, outage_stops=True)(_as_asked(claim), passages)
        call.tokens, call.cost = answer.tokens, answer.cost
        _append(baseline.agent, claim, read_rating(answer), time.monotonic() - started)
        call.answered = True
    except client.StopRun as outage:
        if not (used := read_usage(outage)):
            call.delete()  # it was free, and says nothing of the claim
        Call.objects.filter(pk=call.pk).update(**used)
        raise
    except client.NoAnswer as failure:
        call.tokens, call.cost = failure.tokens, failure.cost
        # The endpoint's own reason may quote the claim, where a redaction would not reach it.
        problem = str(failure).partition(" It says:")[0]
    except (InputError, client.ClientError) as refusal:
        problem = f"Its answer was refused. {refusal}"
    call.save()
    _charge(budget, call)
    if problem and time.monotonic() - started >= TIMEOUT:
        # Else an endpoint that hangs would use up its budget, and hold up the other models.
        raise client.StopRun(problem)
    return problem


def _as_asked(claim: Claim) -> client.Claim:
    return client.Claim(
        id=str(claim.id),
        text=claim.text,
        claimed_on=claim.claimed_on,
        sources=claim.sources,
        media=claim.media,
    )


def _append(agent: Agent, claim: Claim, answer: Json, seconds: float) -> None:
    evidence = [AnnotationDraft(claim.id, "veracity", data) for data in answer.get("evidence", ())]
    judgement = Judgement(claim.id, **response_fields(answer), seconds=round(seconds, 3))
    record(agent=agent, drafts=[*evidence, judgement])


def _charge(budget: Budget, call: Call) -> None:
    used = {"tokens": call.tokens, "cost": call.cost, "verdict": call.answered or None}
    budget.count_call()
    budget.charge({name: value for name, value in used.items() if value is not None})
