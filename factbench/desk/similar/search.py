"""The claims that look like a text. Likeness only suggests: a person rules on duplicates."""

import math
import threading
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q
from django.db.models.functions import Left

from claims.limits import CLAIM_TEXT
from claims.models import Claim
from claims.models.claims import ClaimQuerySet
from factbench.desk.similar.index import TermIndex
from factbench.desk.wording.terms import terms
from factbench.desk.wording.warnings import differences

LEAST_LIKENESS = 0.3
CANDIDATES = 30


class Match(NamedTuple):
    claim: Claim
    likeness: float  # the cosine of the two texts' terms, weighted by rarity
    differences: list[str]


class Catalogue:
    """This process's index of the claims. It only proposes: each match is read afresh."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.forget()

    def forget(self) -> None:
        self.index = TermIndex()
        self.ids: list[UUID] = []
        self.last: tuple[datetime, UUID] | None = None

    def catch_up(self) -> None:
        """Claims are only ever added, so the count says whether any is missing."""
        claims = Claim.objects.order_by("created_at", "id")
        if self.last:
            at, id_ = self.last
            self._add(claims.filter(Q(created_at__gt=at) | Q(id__gt=id_), created_at__gte=at))
            if claims.count() == len(self.ids) and claims.filter(id=id_).exists():
                return
            # One committed late, or the database was restored from a backup.
            stored, known = set(claims.values_list("id", flat=True)), set(self.ids)
            if known <= stored and len(stored - known) < 900:
                self._add(claims.filter(id__in=stored - known))
                return
            self.forget()
        self._add(claims)

    def _add(self, claims: ClaimQuerySet) -> None:
        rows = list(claims.values_list("created_at", "id", Left("text", CLAIM_TEXT)))
        if rows:
            self.index.add(terms(text) for _, _, text in rows)
            self.ids += [id_ for _, id_, _ in rows]
            self.last = max(self.last or rows[-1][:2], rows[-1][:2])


CATALOGUE = Catalogue()


def similar_claims(text: str, *, most: int = 5) -> list[Match]:
    return similar_to_each([text], most=most)[0]


def similar_to_each(
    texts: Sequence[str], *, most: int = 5, least: float = LEAST_LIKENESS
) -> list[list[Match]]:
    """Best first, without hidden, replaced or redacted claims, in a fixed number of queries."""
    asked = [terms(text[:CLAIM_TEXT]) for text in texts]
    with CATALOGUE.lock:
        CATALOGUE.catch_up()
        index = CATALOGUE.index
        nearest = [[CATALOGUE.ids[n] for n in index.nearest(one, CANDIDATES)] for one in asked]
        shown = Claim.objects.public().listed().current().filter(redacted=False)
        wanted = shown.filter(id__in=set().union(*nearest))
        claims = {c.id: c for c in wanted.only("text", "claimed_on", "created_at", "replaces")}
        held = {id_: terms(claim.text[:CLAIM_TEXT]) for id_, claim in claims.items()}
        rarity = index.rarity(set().union(*asked, *held.values()))

    def weight(some: set[str]) -> float:
        return math.fsum(rarity[term] ** 2 for term in some)

    results = []
    for text, own, ids in zip(texts, asked, nearest, strict=True):
        likeness = {
            id_: weight(own & held[id_]) / math.sqrt(weight(own) * weight(held[id_]) or 1)
            for id_ in ids
            if id_ in claims
        }
        best = sorted(likeness, key=lambda id_: (-likeness[id_], id_))[:most]
        results.append(
            [
                Match(claims[id_], likeness[id_], differences(text, claims[id_].text))
                for id_ in best
                if likeness[id_] >= least
            ]
        )
    return results
