"""Spikes: the same story from several outlets."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import sparse

from claims.limits import CLAIM_TEXT
from factbench.desk.wording.terms import terms

SAME_STORY = 0.4  # the cosine of two texts' terms, weighted by rarity
FEWEST_TERMS = 3  # "Thank you" is no story
BLOCK = 500


@lru_cache(maxsize=1)  # most sweeps see the same leads as the one before
def count_outlets(items: tuple[tuple[str, str], ...]) -> list[int]:
    """For each (text, outlet), how many outlets carry a text like it, its own included."""
    if not items:
        return []
    vectors = _unit_vectors([text for text, _ in items])
    outlets = np.unique([outlet for _, outlet in items], return_inverse=True)[1]
    carried_by = sparse.csr_array((np.ones(len(items)), (np.arange(len(items)), outlets)))
    counts = []
    for start in range(0, len(items), BLOCK):
        alike = vectors[start : start + BLOCK] @ vectors.T >= SAME_STORY
        counts += (alike @ carried_by > 0).sum(axis=1).clip(1).tolist()
    return counts


def _unit_vectors(texts: Sequence[str]) -> sparse.csr_array:
    vocabulary: dict[str, int] = {}
    cells = [
        (row, vocabulary.setdefault(term, len(vocabulary)))
        for row, text in enumerate(texts)
        if len(found := terms(text[:CLAIM_TEXT])) >= FEWEST_TERMS
        for term in found
    ]
    rows, columns = np.array(cells, int).reshape(-1, 2).T
    # As if among a hundred texts more: in a small inbox, a story's own words would look common.
    rarity = np.log((len(texts) + 100) / np.bincount(columns))[columns]
    length = np.sqrt(np.bincount(rows, rarity**2))[rows]
    return sparse.csr_array((rarity / length, (rows, columns)), (len(texts), len(vocabulary) + 1))
