"""A board's points, summed over time and over groups of claims."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from scoring.engine.ratings import Floats, Ints
from scoring.engine.results import Points

Z_90 = 1.6449


@dataclass(frozen=True)
class GroupTotals:
    group: Ints
    agent: Ints
    points: Floats
    margin: Floats  # half of a 90% interval, by the normal approximation to the bootstrap
    claims: Ints


def running_totals(points: Points, agents: Ints, steps: int) -> tuple[Ints, Floats]:
    """Evenly spaced times, and each agent's bits (as they stand today) for ratings made by then."""
    made_at = points.made_at[points.scored]
    if not len(made_at):
        return np.zeros(0, np.int64), np.zeros((len(agents), 0))
    start = made_at.min() - 1
    times = start + np.ceil(np.linspace(0, made_at.max() - start, steps)).astype(np.int64)
    totals = np.zeros((len(agents), steps))
    for row, agent in enumerate(agents):
        own = points.scored & (points.agent == agent)
        step = np.searchsorted(times, points.made_at[own])
        totals[row] = np.bincount(step, points.bits[own], steps).cumsum()
    return times, totals


def group_totals(points: Points, group: Ints, claim: Ints, claim_count: int) -> GroupTotals:
    """Each agent's bits in each group; `claim[i]` belongs to `group[i]`."""
    scored = points.scored
    entries = (points.claim[scored], points.agent[scored])
    shape = (claim_count, points.agent.max(initial=0) + 1)
    members = sparse.csr_array(
        (np.ones(len(group)), (group, claim)), shape=(group.max(initial=0) + 1, claim_count)
    )

    def total(values: Floats) -> Floats:
        return (members @ sparse.csr_array((values, entries), shape=shape)).toarray()

    bits = points.bits[scored]
    counts = total(np.ones(len(bits)))
    cells = np.nonzero(counts)
    sums, squares = total(bits)[cells], total(bits**2)[cells]
    margin = Z_90 * np.sqrt(np.maximum(squares - sums**2 / counts[cells], 0))
    return GroupTotals(cells[0], cells[1], sums, margin, counts[cells].astype(np.int64))
