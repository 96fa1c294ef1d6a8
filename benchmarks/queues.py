"""A benchmark's claims, and the ones that still want an agent's answer."""

from django.db.models import Exists, F, OuterRef

from benchmarks.models import Acceptance, Benchmark, Void
from claims.models import Agent, Claim, Response
from claims.models.claims import ClaimQuerySet


def accepted_claims(benchmark: Benchmark) -> ClaimQuerySet:
    """With `accepted_at`."""
    claims = Claim.objects.public().filter(acceptances__benchmark=benchmark)
    return claims.annotate(accepted_at=F("acceptances__created_at"))


def candidates(benchmark: Benchmark) -> ClaimQuerySet:
    """The claims that await votes, with `nominated_at`."""
    accepted = Acceptance.objects.filter(benchmark=benchmark, claim=OuterRef("pk"))
    claims = Claim.objects.public().filter(~Exists(accepted), nominations__benchmark=benchmark)
    dated = claims.annotate(nominated_at=F("nominations__created_at"))
    return in_play(dated, benchmark)


def in_play(claims: ClaimQuerySet, benchmark: Benchmark) -> ClaimQuerySet:
    void = Void.objects.filter(benchmark=benchmark, claim=OuterRef("pk"))
    return claims.current().filter(~Exists(void), redacted=False)


def to_rate(benchmark: Benchmark, agent: Agent) -> ClaimQuerySet:
    """The agent's work queue: accepted claims that it has given no verdict."""
    return unrated(accepted_claims(benchmark), benchmark, agent)


def to_vote(benchmark: Benchmark, agent: Agent) -> ClaimQuerySet:
    return unvoted(candidates(benchmark), agent)


def unrated(claims: ClaimQuerySet, benchmark: Benchmark, agent: Agent) -> ClaimQuerySet:
    return in_play(claims, benchmark).filter(~answered(agent, "verdict"))


def unvoted(claims: ClaimQuerySet, agent: Agent) -> ClaimQuerySet:
    """Submitting a claim was a vote on it."""
    return claims.filter(~answered(agent, "check_worthy")).exclude(agent=agent)


def answered(agent: Agent, section: str) -> Exists:
    own = Response.objects.visible_to(agent).filter(agent=agent, claim=OuterRef("pk"))
    return Exists(own.exclude(**{section: ""}))
