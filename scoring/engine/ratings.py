"""Ratings as plain arrays, which every part of the engine reads."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scoring.arrays import GRID, Flags, Floats, Ints
from scoring.engine.sorted_runs import run_starts, stable_order

SECOND = 1_000_000  # times are microseconds since 1970, in UTC
NEVER = 2**62  # later than any time, and safe to add a span to
COLUMNS = ("claim", "agent", "organisation", "value", "made_at", "released_at")


@dataclass(frozen=True)
class Ratings:
    """Each array has one entry for each rating, in any order, revisions included.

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
        """Select ratings by their indices or by a mask."""
        if which.dtype == bool:
            if which.all():
                return self
            which = np.flatnonzero(which)  # once, and not for each column
        return replace(self, **{name: getattr(self, name)[which] for name in COLUMNS})


def grid_cell(value: Floats) -> Ints:
    """The index of the grid point nearest to each value."""
    return np.rint(value * (len(GRID) - 1)).astype(np.int64)


def by_claim(ratings: Ratings) -> Ratings:
    """Sort the ratings by claim. Later sorts are then quicker, as they move no rating far."""
    is_sorted = np.all(ratings.claim[1:] >= ratings.claim[:-1])
    return ratings if is_sorted else ratings.take(stable_order(ratings.claim))


def latest(ratings: Ratings) -> Ratings:
    """Keep one rating for each claim and agent, sorted by claim, then agent.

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
    """Merge each run of ratings, which begins at one of the indices `starts`, into its mean."""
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
