"""An inverted index in memory, which grows without being rebuilt. It holds hashes, not words."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Shelf:
    terms: NDArray[np.uint32]  # sorted
    texts: NDArray[np.int32]  # the number of the text in which each occurs

    @classmethod
    def of(cls, terms: NDArray[np.uint32], texts: NDArray[np.int32]) -> "Shelf":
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
        for terms in texts:
            hashes += map(crc32, map(str.encode, terms))
            lengths.append(len(terms))
        numbers = np.arange(len(lengths), dtype=np.int32) + len(self.lengths)
        all_terms, all_texts = np.array(hashes, np.uint32), numbers.repeat(lengths)
        while self.shelves and len(self.shelves[-1].terms) <= 2 * len(all_terms):
            last = self.shelves.pop()
            all_terms, all_texts = (
                np.append(last.terms, all_terms),
                np.append(last.texts, all_texts),
            )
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
