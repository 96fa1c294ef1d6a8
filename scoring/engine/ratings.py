"""Ratings as plain arrays, which every part of the engine reads, and which of them stand."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from scoring.arrays import GRID, Flags, Floats, Ints

SECOND = 1_000_000  # times are microseconds since 1970, in UTC
QUANTUM = 2.0**-30  # see `exact`
NEVER = 2**62  # later than any time, and safe to add a span to
COLUMNS = ("claim", "agent", "organisation", "value", "made_at", "released_at")


@dataclass(frozen=True)
class Ratings:
    """One entry a rating, in any order, revisions included.

    Claims, agents and organisations are numbered from 0. A claim or agent may have no rating.
    Ratings with no times have zeros there.
    """

    claim: Ints
    agent: Ints
    organisation: Ints  # the agent's, when it rated
    value: Floats  # 0 to 1
    made_at: Ints
    released_at: Ints
    claim_count: int
    agent_count: int

    def __len__(self) -> int:
        return len(self.claim)

    def take(self, which: Ints | Flags) -> Self:
        if which.dtype == bool:
            if which.all():
                return self
            which = np.flatnonzero(which)  # once, and not for each column
        return replace(self, **{name: getattr(self, name)[which] for name in COLUMNS})


def grid_cell(value: Floats) -> Ints:
    """The index of the grid point nearest to each value."""
    return np.rint(value * (len(GRID) - 1)).astype(np.int64)


def by_claim(ratings: Ratings) -> Ratings:
    """The same ratings. Each later sort is quicker, as it moves no rating far."""
    is_sorted = np.all(ratings.claim[1:] >= ratings.claim[:-1])
    return ratings if is_sorted else ratings.take(stable_order(ratings.claim))


def latest(ratings: Ratings) -> Ratings:
    """One rating for each claim and agent, sorted by claim, then agent.

    The last one made counts. Several made at that same instant are averaged.
    """
    pair = ratings.claim * ratings.agent_count + ratings.agent
    if np.all(pair[1:] > pair[:-1]):
        return ratings
    order = stable_order(pair)
    pair, made_at = pair[order], ratings.made_at[order]
    starts_pair = run_starts(pair)
    last_made = np.maximum.reduceat(made_at, np.flatnonzero(starts_pair))
    is_last = made_at == last_made[np.cumsum(starts_pair) - 1]
    return averaged(ratings.take(order[is_last]), np.flatnonzero(run_starts(pair[is_last])))


def averaged(ratings: Ratings, starts: Ints) -> Ratings:
    """One rating for each run of an agent's ratings of one claim at one instant."""
    if len(starts) == len(ratings):
        return ratings
    mean = np.add.reduceat(ratings.value, starts) / np.diff(starts, append=len(ratings))
    return replace(
        ratings.take(starts),
        # Rounded, so that the order of the sum cannot move a mean into another grid cell.
        value=np.round(mean, 12),
        organisation=np.maximum.reduceat(ratings.organisation, starts),
        released_at=np.maximum.reduceat(ratings.released_at, starts),
    )


# Runs of equal keys in sorted arrays stand in for loops over groups.


def run_starts(*keys: NDArray[np.integer]) -> Flags:
    """True at the first entry, and wherever any key differs from the entry before."""
    starts = np.zeros(len(keys[0]), dtype=bool)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def run_ends(starts: Flags) -> Flags:
    return np.concatenate([starts[1:], starts[:1]])


def first_of_run(starts: Flags) -> Ints:
    """For each entry, the index at which its run starts."""
    return np.maximum.accumulate(np.arange(len(starts)) * starts)


def stable_order(keys: Ints) -> Ints:
    """A stable argsort, several times quicker than NumPy's if the keys leave room for an index."""
    bits = len(keys).bit_length()
    if keys.max(initial=0) >> (62 - bits):
        return np.argsort(keys, stable=True)
    return np.sort(keys << bits | np.arange(len(keys))) & (2**bits - 1)


def exact(values: Floats) -> Floats:
    """Rounded to multiples of a power of two, whose sums are exact.

    Taking some out of a running total then leaves no trace of them.
    """
    quanta = values * (1 / QUANTUM)
    return np.multiply(np.rint(quanta, out=quanta), QUANTUM, out=quanta)


def prefix_sums(values: Floats) -> Floats:
    """Entry k is the sum of the first k values."""
    sums = np.empty((len(values) + 1, *values.shape[1:]))
    sums[0] = 0
    np.cumsum(values, axis=0, out=sums[1:])
    return sums


def sums_within_runs(values: Floats, starts: Flags) -> Floats:
    """For each entry, the sum of its run up to and including it."""
    sums = prefix_sums(values)
    return sums[1:] - sums.take(first_of_run(starts), axis=0)


def least_to_end_of_run(values: Ints, starts: Flags) -> Ints:
    """For each entry, the least value from there to the end of its run."""
    if np.all(starts[1:] | (values[1:] >= values[:-1])):
        return values
    distinct, rank = np.unique(values, return_inverse=True)
    offset = np.cumsum(starts) * len(distinct)
    return distinct[np.minimum.accumulate((rank + offset)[::-1])[::-1] - offset]
