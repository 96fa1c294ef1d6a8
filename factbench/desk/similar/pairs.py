"""Pairs of claims that look alike, and await staff's ruling."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Q

from claims.models import Claim, DuplicateRuling
from factbench.desk.similar.search import Match, similar_to_each

LEAST_LIKENESS = 0.5


class Pair(NamedTuple):
    claim: Claim
    match: Match


def unruled_pairs(claims: Sequence[Claim]) -> list[Pair]:
    """Each pair once, the most alike first."""
    rulings = DuplicateRuling.objects.public().filter(Q(claim__in=claims) | Q(original__in=claims))
    settled = set(map(frozenset, rulings.values_list("claim", "original")))
    found = similar_to_each([claim.text for claim in claims], least=LEAST_LIKENESS)
    pairs = []
    for claim, matches in zip(claims, found, strict=True):
        for match in matches:
            both = frozenset([claim.id, match.claim.id])
            if len(both) == 2 and both not in settled:
                settled.add(both)
                pairs.append(Pair(claim, match))
    return sorted(pairs, key=lambda pair: -pair.match.likeness)
