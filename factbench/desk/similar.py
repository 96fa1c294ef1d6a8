"""The claims that look like a text. Likeness only suggests: a person rules on duplicates."""

import math
import threading
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID
from zlib import crc32

import numpy as np
from django.db.models import Q
from django.db.models.functions import Left
from numpy.typing import NDArray

from claims.limits import CLAIM_TEXT
from claims.models import Claim, DuplicateRuling
from claims.models.claims import ClaimQuerySet
from factbench.desk.wording import differences, terms

# An inverted index in memory, which grows without being rebuilt. It holds hashes, not words.


class Shelf(NamedTuple):
    terms: NDArray[np.uint32]  # sorted
    texts: NDArray[np.int32]  # the number of the text in which each occurs

    @classmethod
    def of(cls, terms: NDArray[np.uint32], texts: NDArray[np.int32]) -> "Shelf":
        # A term goes in the high half of one integer and its text in the low, for one quick sort.
        pairs = np.sort(terms.astype(np.uint64) << np.uint64(32) | texts.astype(np.uint64))
        return cls((pairs >> np.uint64(32)).astype(np.uint32), pairs.astype(np.int32))

    def spans(self, hashes: NDArray[np.uint32]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        return self.terms.searchsorted(hashes), self.terms.searchsorted(hashes, "right")


class TermIndex:
    """Texts are numbered as they are added. Each shelf is under half the size of the one before."""

    def __init__(self) -> None:
        self.shelves: list[Shelf] = []
        self.lengths = np.zeros(0)

    def add(self, texts: Iterable[Collection[str]]) -> None:
        hashes: list[int] = []
        lengths = []
        for text in texts:
            hashes += map(crc32, map(str.encode, text))
            lengths.append(len(text))
        numbers = np.arange(len(lengths), dtype=np.int32) + len(self.lengths)
        all_terms, all_texts = np.array(hashes, np.uint32), numbers.repeat(lengths)
        while self.shelves and len(self.shelves[-1].terms) <= 2 * len(all_terms):
            last = self.shelves.pop()
            all_terms = np.append(last.terms, all_terms)
            all_texts = np.append(last.texts, all_texts)
        self.shelves.append(Shelf.of(all_terms, all_texts))
        self.lengths = np.append(self.lengths, np.sqrt(np.maximum(lengths, 1)))

    def rarity(self, terms: Collection[str]) -> dict[str, float]:
        """Inverse document frequency, as if among a hundred texts more, which steadies it."""
        hashes, counts = _hashes(terms), np.ones(len(terms))
        for shelf in self.shelves:
            starts, ends = shelf.spans(hashes)
            counts += ends - starts
        return dict(zip(terms, np.log((len(self.lengths) + 100) / counts).tolist(), strict=True))

    def nearest(self, terms: Collection[str], most: int) -> list[int]:
        """The numbers of the texts that share the most rare terms for their length."""
        rarity, scores = self.rarity(sorted(terms)), np.zeros(len(self.lengths))
        for shelf in self.shelves:
            spans = shelf.spans(_hashes(rarity))
            for weight, start, end in zip(rarity.values(), *spans, strict=True):
                scores[shelf.texts[start:end]] += weight**2
        found = np.flatnonzero(scores)
        scores = scores[found] / self.lengths[found]
        if len(found) > most:
            best = scores >= np.partition(scores, -most)[-most]
            found, scores = found[best], scores[best]
        return found[np.argsort(-scores, kind="stable")[:most]].tolist()


def _hashes(terms: Collection[str]) -> NDArray[np.uint32]:
    return np.array([crc32(term.encode()) for term in terms], np.uint32)


LEAST_LIKENESS = 0.3
CANDIDATES = 30
SHOWN = 5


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
        """Index the new claims. Claims are only ever added, so a count shows if any is missing."""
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
            created_at, id_, _ = rows[-1]
            if self.last is None or (created_at, id_) > self.last:
                self.last = created_at, id_


CATALOGUE = Catalogue()


def similar_claims(text: str) -> list[Match]:
    return similar_to_each([text])[0]


def similar_to_each(texts: Sequence[str], *, least: float = LEAST_LIKENESS) -> list[list[Match]]:
    """Find the claims most like each text, best first, in a fixed number of queries.

    Hidden, replaced and redacted claims are left out, as is any less alike than `least`.
    """
    asked = [terms(text[:CLAIM_TEXT]) for text in texts]
    with CATALOGUE.lock:
        CATALOGUE.catch_up()
        index = CATALOGUE.index
        nearest = [[CATALOGUE.ids[n] for n in index.nearest(one, CANDIDATES)] for one in asked]
        shown = Claim.objects.public().listed().current().filter(redacted=False)
        wanted = shown.filter(id__in=set().union(*nearest))
        claims = {c.id: c for c in wanted.only("text", "claimed_on", "created_at", "first_version")}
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
        alike = [id_ for id_ in likeness if likeness[id_] >= least]
        best = [claims[id_] for id_ in sorted(alike, key=lambda id_: (-likeness[id_], id_))[:SHOWN]]
        results.append([Match(one, likeness[one.id], differences(text, one.text)) for one in best])
    return results


DUPLICATE_LIKENESS = 0.5


class Pair(NamedTuple):
    claim: Claim
    match: Match


def unruled_pairs(claims: Sequence[Claim]) -> list[Pair]:
    """Pair the claims with likely duplicates on which staff have not ruled, most alike first."""
    versions = Claim.objects.versions_of([claim.pk for claim in claims])
    rulings = DuplicateRuling.objects.public().filter(
        Q(claim__in=versions) | Q(original__in=versions)
    )
    ruled = rulings.values_list("claim__first_version", "original__first_version")
    settled = set(map(frozenset, ruled))
    found = similar_to_each([claim.text for claim in claims], least=DUPLICATE_LIKENESS)
    pairs = []
    for claim, matches in zip(claims, found, strict=True):
        for match in matches:
            both = frozenset([claim.first_version_id, match.claim.first_version_id])
            if len(both) == 2 and both not in settled:
                settled.add(both)
                pairs.append(Pair(claim, match))
    return sorted(pairs, key=lambda pair: -pair.match.likeness)
