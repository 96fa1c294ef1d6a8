"""Tells clones, who share their errors, from agents who agree because they are right.

If a group's common answer is the truth, it accounts for all that other agents agree on. So
lookalikes are clones when the others go on agreeing with each other after allowing for it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from scoring.engine.model.lookalikes import LEAST_OVERLAP, find_lookalikes
from scoring.engine.ratings import Flags, Floats, Ints, Ratings, grid_cell

SHARED_TO_OWN = 2  # the least ratio of the error that clones share to a member's own
LEAST_SHARED = 0.04  # of their ratings' variance; rounding to the grid alone leaves some


def find_clones(ratings: Ratings, shares: Floats) -> Ints:
    """For each agent, the lowest number in its group of clones, or -1.

    `shares` is each rating's share of its organisation's voice.
    """
    groups = np.full(ratings.agent_count, -1)
    lookalikes = find_lookalikes(ratings)
    if not lookalikes:
        return groups
    rows = np.arange(len(ratings))
    by_agent = sparse.csr_array((rows, (ratings.agent, ratings.claim)))
    by_claim = sparse.csr_array((rows, (ratings.claim, ratings.agent)))

    def are_clones(members: Ints) -> bool:
        own = by_agent[members].data
        claims = np.flatnonzero(np.bincount(ratings.claim[own], shares[own]) > 1.999)
        if len(claims) < LEAST_OVERLAP:
            return False
        return _share_errors(ratings.take(by_claim[claims].data), members, groups)

    for members in lookalikes:
        if are_clones(members):
            groups[members] = members.min()
    # Clones that were found later may have made honest experts look wrong.
    for members in lookalikes:
        is_group = np.array_equal(np.flatnonzero(groups == members.min()), np.sort(members))
        if is_group and not are_clones(members):
            groups[members] = -1
    return groups


@dataclass(frozen=True)
class _Panel:
    """Some voices' answers to each claim."""

    count: Floats
    total: Floats
    squares: Floats

    @property
    def mean(self) -> Floats:
        return self.total / self.count

    def pair_product(self, centre: Floats | float) -> Floats:
        """The mean, over pairs of different voices, of (a - centre)(b - centre)."""
        pairs = (self.total**2 - self.squares) / (self.count * (self.count - 1))
        return pairs - 2 * centre * self.mean + centre**2

    def take(self, which: Flags) -> "_Panel":
        return _Panel(self.count[which], self.total[which], self.squares[which])


def _panel(claim: Ints, voice: Ints, value: Floats, claim_count: int) -> _Panel:
    width = voice.max(initial=0) + 1
    keys, index = np.unique(claim * width + voice, return_inverse=True)
    answer = np.bincount(index, value) / np.bincount(index)
    return _Panel(*(np.bincount(keys // width, answer**power, claim_count) for power in range(3)))


def _share_errors(ratings: Ratings, members: Ints, groups: Ints) -> bool:
    inside = np.isin(ratings.agent, members)
    claims, claim = np.unique(ratings.claim, return_inverse=True)
    group = np.where(inside, -1, groups[ratings.agent])
    voice = np.where(group < 0, ratings.organisation + ratings.agent_count, group)
    suspects, others = (
        _panel(claim[side], voice[side], ratings.value[side], len(claims))
        for side in (inside, ~inside)
    )
    judged = (suspects.count >= 2) & (others.count >= 2)
    if judged.sum() < LEAST_OVERLAP:
        return False
    suspects, others = suspects.take(judged), others.take(judged)

    cell = grid_cell(suspects.mean.round(9))
    expected = np.bincount(cell, others.mean)[cell] / np.bincount(cell)[cell]
    unexplained = others.pair_product(expected)
    agreement = others.pair_product(others.mean.mean()).mean()
    if not _clearly_positive(unexplained, 3) or unexplained.mean() < LEAST_SHARED * agreement:
        return False

    shared = suspects.mean.var() * unexplained.mean() / agreement
    own = np.mean(suspects.squares / suspects.count - suspects.pair_product(0))
    if shared < SHARED_TO_OWN * own:
        return False
    only_verdicts = np.isin(ratings.value[inside], (0, 1)).all()
    return not only_verdicts or _outvoted(suspects, others)


def _outvoted(suspects: _Panel, others: _Panel) -> bool:
    """When most others oppose the suspects' verdict, does one more tend to oppose it too?

    True-or-false experts also share an error, that of rounding a partly true claim. But they
    round to the right side, where the next voice is at least as likely to be as not.
    """
    against = np.where(suspects.mean > 0.5, others.count - others.total, others.total)
    most = 0.7 * (others.count - 1) + 1e-9
    joins = against * (against - 1 > most)
    leaves = (others.count - against) * (against > most)
    return _clearly_positive(joins - leaves, 1.5)


def _clearly_positive(values: Floats, standard_errors: float) -> bool:
    return bool(values.mean() > standard_errors * values.std() / np.sqrt(len(values)) + 1e-9)
