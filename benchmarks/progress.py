"""Where an agent stands in each benchmark, and why nothing of its has scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.core.cache import caches
from django.db.models import Count, F, Min, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from benchmarks.audits import to_judge
from benchmarks.models import Benchmark, Board, Nomination, Standing, Void
from benchmarks.queues import NOT_INVITED, to_rate, to_vote
from claims.models import Agent, Claim, Response
from scoring.models import Publication

REMEMBERED = 86_400  # seconds


@dataclass(frozen=True)
class Progress:
    benchmark: str
    state: str
    answered: int
    remaining: int
    candidates_remaining: int
    sealed: int
    next_release_at: datetime | None
    scored: int
    points: float | None
    rank: int | None
    why_nothing_scored: str | None
    to_judge: int | None  # for a referee


def progress_in(benchmarks: Sequence[Benchmark], agent: Agent) -> list[Progress]:
    """Work out where an agent stands in each of the benchmarks.

    Its progress in a final one is cached until it answers one of that benchmark's claims.
    """
    key = f"progress:{agent.pk}:{agent.organisation_id}"
    # Every row made by the instant of the published scores has been committed.
    complete_until = Publication.objects.values_list("as_of", flat=True).first()
    since, known = caches["local"].get(key, (None, {}))
    if known:
        known = _still_true(known, agent, since)
    known |= _work_out([benchmark for benchmark in benchmarks if benchmark.pk not in known], agent)
    found = [known[benchmark.pk] for benchmark in benchmarks]
    settled = {
        benchmark.pk: mine
        for benchmark, mine in zip(benchmarks, found, strict=True)
        if benchmark.finalised_at and not mine.sealed and mine.to_judge is None
    }
    caches["local"].set(key, (complete_until, settled if complete_until else {}), REMEMBERED)
    return found


def _still_true(known: dict[int, Progress], agent: Agent, since: datetime) -> dict[int, Progress]:
    """Drop the cached progress in each benchmark whose claims the agent has answered `since`."""
    answered = Response.objects.filter(agent=agent, created_at__gt=since).values("claim")
    nominations = Nomination.objects.filter(claim__in=Claim.objects.versions_of(answered))
    changed = set(nominations.values_list("benchmark", flat=True))
    return {benchmark: mine for benchmark, mine in known.items() if benchmark not in changed}


def _work_out(benchmarks: Sequence[Benchmark], agent: Agent) -> dict[int, Progress]:
    """Each count is made for all the benchmarks at once, since a site may have many."""
    own = Response.objects.filter(agent=agent)
    accepted_by, nominated_in = "claim__acceptances__benchmark", "claim__nominations__benchmark"
    rated = own.exclude(verdict="").filter(claim__acceptances__benchmark__in=benchmarks)
    answered = dict(
        rated.values_list(accepted_by).annotate(Count("claim__first_version", distinct=True))
    )
    sealed = own.filter(
        released_at__gt=timezone.now(), claim__nominations__benchmark__in=benchmarks
    )
    releases = sealed.values_list(nominated_in).annotate(Count("id"), Min("released_at"))
    waiting = {benchmark: (count, next_at) for benchmark, count, next_at in releases}
    on_boards = Standing.objects.filter(
        agent=agent,
        board__benchmark__in=benchmarks,
        board__current=True,
        board__kind=Board.Kind.TRUTH,
    )
    standings = {row.benchmark: row for row in on_boards.annotate(benchmark=F("board__benchmark"))}
    refereed = Benchmark.objects.filter(referees__agent=agent).values_list("pk", flat=True)

    found = {}
    for benchmark in benchmarks:
        count, standing = answered.get(benchmark.pk, 0), standings.get(benchmark.pk)
        sealed_count, next_release_at = waiting.get(benchmark.pk, (0, None))
        scored = standing.claims if standing else 0
        is_final = benchmark.finalised_at is not None  # its queues are empty, and slow to build
        why = None if scored else _why_nothing_scored(agent, benchmark, count, standing)
        found[benchmark.pk] = Progress(
            benchmark=benchmark.slug,
            state=benchmark.state,
            answered=count,
            remaining=0 if is_final else to_rate(benchmark, agent).count(),
            candidates_remaining=0 if is_final else to_vote(benchmark, agent).count(),
            sealed=sealed_count,
            next_release_at=next_release_at,
            scored=scored,
            points=standing.points if standing else None,
            rank=standing.rank if standing else None,
            why_nothing_scored=why,
            to_judge=to_judge(benchmark, agent).count() if benchmark.pk in refereed else None,
        )
    return found


def _why_nothing_scored(
    agent: Agent, benchmark: Benchmark, answered: int, standing: Standing | None
) -> str:
    ratings = Response.objects.visible_to(agent).filter(
        agent=agent, claim__acceptances__benchmark=benchmark, truthiness__isnull=False
    )
    deadline = Coalesce("claim__acceptances__answer_by", Value(benchmark.closes_at))
    in_time = ratings.alias(deadline=deadline).filter(created_at__lt=F("deadline"))
    if Void.objects.filter(benchmark=benchmark, void_agent=agent).exists():
        return "Staff voided your responses in this benchmark; its voids give the reason."
    if benchmark.referees.filter(organisation=agent.organisation_id).exists():
        return "Your organisation referees this benchmark, so its ratings are not scored here."
    if not benchmark.admits(agent.organisation_id):
        return NOT_INVITED
    if benchmark.state == Benchmark.State.UPCOMING:
        return "The benchmark has not opened."
    if not answered:
        return "You have given no verdict on an accepted claim."
    if not ratings.exists():
        return "Your only verdicts are unverifiable, which earns nothing."
    if not in_time.exists():
        end = "their claims' answer windows" if benchmark.is_audited else "the close"
        return f"Your ratings were made after {end}."
    if not in_time.public().exists():
        return "Your ratings are still sealed. They are scored once they are released."
    if standing is None and benchmark.is_audited:
        return (
            "Your released ratings await the next scoring run or the end of their answer windows, "
            "or are on claims that are void or whose reference was already public."
        )
    if benchmark.is_audited:
        return "Scores need the referees' verdicts, and none that bears on yours is released yet."
    if standing is None:
        return "Your released ratings await the next scoring run, or are on void claims."
    return "A claim scores once three organisations have released ratings of it, and none has yet."
