"""A benchmark's claims, and those that still want an agent's answer."""

from datetime import datetime

from django.db.models import Exists, F, OuterRef, Q, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from benchmarks.eligibility import answer_is_public, taken_out
from benchmarks.models import Benchmark
from claims.models import Agent, Claim, Response
from claims.models.claims import ClaimQuerySet, any_version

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
    claims = unvoted(candidates(benchmark).filter(id__in=not_accepted), benchmark, agent)
    return claims if benchmark.admits(agent.organisation_id) else claims.none()


def unrated(claims: ClaimQuerySet, benchmark: Benchmark, agent: Agent) -> ClaimQuerySet:
    """Keep those accepted claims that the agent has not rated, and is still in time to rate."""
    if benchmark.finalised_at:
        return claims.none()
    if benchmark.is_audited:
        claims = claims.filter(Q(answer_by__gt=timezone.now()))
    return in_play(claims, benchmark).filter(~rated_by(agent))


def unvoted(claims: ClaimQuerySet, benchmark: Benchmark, agent: Agent) -> ClaimQuerySet:
    """Keep the claims on which the agent has not voted.

    Submitting a claim was a vote on it, and a vote on one version holds for them all.
    """
    if benchmark.finalised_at:
        return claims.none()
    votes = Response.objects.visible_to(agent).filter(agent=agent).exclude(check_worthy="")
    return claims.filter(~any_version(votes)).exclude(agent=agent)


def rated_by(agent: Agent) -> Exists:
    """Whether the agent has rated this very version. It is asked again after a correction."""
    own = Response.objects.visible_to(agent).filter(agent=agent, claim=OuterRef("pk"))
    return Exists(own.exclude(verdict=""))
