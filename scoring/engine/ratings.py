"""Ratings as plain arrays: what every part of the engine reads."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

GRID = np.linspace(0.0, 1.0, 11)
SECOND = 1_000_000  # times are microseconds since 1970, in UTC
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
