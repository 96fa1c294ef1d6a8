"""A benchmark's claims, those that still want an agent's answer, and where the agent stands."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.core.cache import caches
from django.db.models import Count, Exists, F, Min, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from benchmarks.audits import to_judge
from benchmarks.eligibility import answer_is_public, taken_out
from benchmarks.models import Benchmark, Board, Nomination, Standing, Void
from claims.models import HOUSE, Agent, Claim, Hide, Redaction, Response
from claims.models.claims import ClaimQuerySet, any_version
from scoring.models import Publication

REMEMBERED = 86_400  # seconds
NOT_INVITED = "This benchmark is by invitation, and your organisation has none."


def accepted_claims(benchmark: Benchmark) -> ClaimQuerySet:
    """List a benchmark's accepted claims, each with `accepted_at` and `answer_by`.

    A rating counts if it is made before `answer_by`.
    """
    claims = Claim.objects.public().filter(acceptances__benchmark=benchmark)
    return claims.annotate(
        accepted_at=F("acceptances__created_at"),
        answer_by=Coalesce("acceptances__answer_by", Value(benchmark.closes_at)),
    )


def count_claims(claims: ClaimQuerySet) -> int:
    """Count claims as the boards do: a claim and its corrections are one."""
    return claims.values("first_version").distinct().count()


def candidates(benchmark: Benchmark, at: datetime | None = None) -> ClaimQuerySet:
    """The claims that await votes, each in its latest version, with `nominated_at`."""
    claims = Claim.objects.public().filter(nominations__benchmark=benchmark)
    claims = claims.annotate(nominated_at=F("nominations__created_at"))
    corrected = Exists(benchmark.nominations.filter(claim__replaces=OuterRef("pk")))
    waiting = claims.filter(~corrected, ~any_version(benchmark.acceptances.all()))
    if benchmark.is_audited:
        waiting = waiting.filter(~answer_is_public(at))
    return waiting.filter(~taken_out(benchmark))


def in_play(claims: ClaimQuerySet, benchmark: Benchmark) -> ClaimQuerySet:
    """Keep those accepted claims that the benchmark still asks, in the version that it asks."""
    corrected = Exists(benchmark.acceptances.filter(claim__replaces=OuterRef("pk")))
    return claims.filter(~corrected, ~taken_out(benchmark))


def to_rate(benchmark: Benchmark, agent: Agent) -> ClaimQuerySet:
    """The agent's work queue: accepted claims that it has given no verdict."""
    claims = unrated(accepted_claims(benchmark), benchmark, agent)
    return claims if benchmark.admits(agent.organisation_id) else claims.none()


def to_vote(benchmark: Benchmark, agent: Agent) -> ClaimQuerySet:
    # Without this first cut, SQLite would put every claim on the site through the full test.
    accepted = Exists(benchmark.acceptances.filter(claim=OuterRef("claim")))
    not_accepted = benchmark.nominations.filter(~accepted).values("claim")
    claims = unvoted(candidates(benchmark).filter(id__in=not_accepted), agent)
    return claims if benchmark.admits(agent.organisation_id) else claims.none()


def unrated(claims: ClaimQuerySet, benchmark: Benchmark, agent: Agent) -> ClaimQuerySet:
    """Keep those accepted claims that the agent has not rated, and is still in time to rate."""
    if benchmark.is_audited:
        claims = claims.filter(Q(answer_by__gt=timezone.now()))
    return in_play(claims, benchmark).filter(~rated_by(agent))


def unvoted(claims: ClaimQuerySet, agent: Agent) -> ClaimQuerySet:
    """Keep the claims on which the agent has not voted.

    Submitting a claim was a vote on it, and a vote on one version holds for them all.
    """
    votes = Response.objects.visible_to(agent).filter(agent=agent).exclude(check_worthy="")
    return claims.filter(~any_version(votes)).exclude(agent=agent)


def rated_by(agent: Agent) -> Exists:
    """Whether the agent has rated this very version. It is asked again after a correction."""
    own = Response.objects.visible_to(agent).filter(agent=agent, claim=OuterRef("pk"))
    return Exists(own.exclude(verdict=""))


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

    Its progress in a final one is cached until something happens that could change it.
    """
    key = f"progress:{agent.pk}:{agent.organisation_id}"
    # Every row made by the instant of the published scores has been committed.
    complete_until = Publication.objects.values_list("as_of", flat=True).first()
    since, known = caches["local"].get(key, (None, {}))
    if known:
        known = _still_true(known, agent, since)
    found = [known.get(benchmark.pk) or progress(agent, benchmark) for benchmark in benchmarks]
    settled = {
        benchmark.pk: mine
        for benchmark, mine in zip(benchmarks, found, strict=True)
        if benchmark.finalised_at and not mine.sealed and mine.to_judge is None
    }
    caches["local"].set(key, (complete_until, settled if complete_until else {}), REMEMBERED)
    return found


def _still_true(known: dict[int, Progress], agent: Agent, since: datetime) -> dict[int, Progress]:
    """Drop the cached progress in each benchmark one of whose claims has had news `since`."""
    changes: tuple[QuerySet[Any, Any], ...] = (
        Response.objects.filter(agent=agent, created_at__gt=since).values("claim"),
        Hide.objects.filter(created_at__gt=since, agent__name=HOUSE).values("target"),
        Redaction.objects.filter(released_at__gt=since).values("target"),
    )
    benchmarks = Nomination.objects.values_list("benchmark", flat=True)
    first, *rest = (
        benchmarks.filter(claim__in=Claim.objects.versions_of(claims)) for claims in changes
    )
    changed = set(first.union(*rest))
    return {benchmark: mine for benchmark, mine in known.items() if benchmark not in changed}


def progress(agent: Agent, benchmark: Benchmark) -> Progress:
    rated = count_claims(accepted_claims(benchmark).filter(rated_by(agent)))
    own = Response.objects.visible_to(agent).filter(
        agent=agent, claim__nominations__benchmark=benchmark
    )
    sealed = own.filter(released_at__gt=timezone.now()).aggregate(
        count=Count("id"), next=Min("released_at")
    )
    standing = Standing.objects.filter(
        agent=agent, board__benchmark=benchmark, board__current=True, board__kind=Board.Kind.TRUTH
    ).first()
    scored = standing.claims if standing else 0
    why = None if scored else _why_nothing_scored(agent, benchmark, rated, standing)
    return Progress(
        benchmark=benchmark.slug,
        state=benchmark.state,
        answered=rated,
        remaining=to_rate(benchmark, agent).count(),
        candidates_remaining=to_vote(benchmark, agent).count(),
        sealed=sealed["count"],
        next_release_at=sealed["next"],
        scored=scored,
        points=standing.points if standing else None,
        rank=standing.rank if standing else None,
        why_nothing_scored=why,
        to_judge=to_judge(benchmark, agent).count() if benchmark.has_referee(agent) else None,
    )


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
