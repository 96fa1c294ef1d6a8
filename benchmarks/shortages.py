"""The claims of a benchmark that still need votes or ratings. Only released rows are counted."""

from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from benchmarks import queues
from benchmarks.models import Benchmark
from claims.models import Claim, Response
from scoring.engine.points.formula import ORGANISATIONS_TO_SCORE


def short_of_votes(benchmark: Benchmark) -> QuerySet[Claim]:
    """Find the candidates with votes from too few organisations, or all of them if curated."""
    candidates = queues.candidates(benchmark)
    if benchmark.curated:
        return candidates
    votes = Response.objects.public().filter(claim=OuterRef("pk")).exclude(check_worthy="")
    others = votes.exclude(organisation=OuterRef("organisation")).values("claim")
    voters = Subquery(others.annotate(n=Count("organisation", distinct=True)).values("n"))
    counted = candidates.alias(with_submitter=Coalesce(voters, 0) + 1)
    return counted.filter(with_submitter__lt=benchmark.votes)


def short_of_ratings(benchmark: Benchmark) -> QuerySet[Claim]:
    """Find the accepted claims with ratings from too few organisations to score."""
    accepted = queues.in_play(queues.accepted_claims(benchmark), benchmark)
    return accepted.exclude(consensus__organisation_count__gte=ORGANISATIONS_TO_SCORE)


SHORTAGES = {"votes": short_of_votes, "ratings": short_of_ratings}
