"""A leaderboard: each agent's capped total, its interval and its rank."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from scoring.arrays import Flags, Floats, Ints
from scoring.engine.consensus.weights import Z_90
from scoring.engine.points.formula import Award
from scoring.engine.ratings import NEVER, SECOND
from scoring.engine.results import Points, Standings
from scoring.engine.sorted_runs import run_starts

PROVISIONAL_BELOW = 30  # scored claims
RESAMPLES = 400
BATCHES = 500  # more claims than this are dealt into batches, which are resampled whole
AGENTS_AT_A_TIME = 256
TIE_DECIMALS = 8


def rank_agents(
    award: Award, *, opens_at: Ints, skill: Floats, unranked: Flags, hotspot_weights: Floats | None
) -> Standings:
    """Total each agent's points, and put the agents in order.

    Args:
        award: The points of every rating.
        opens_at: When each claim opened, or NEVER for one that is not on this board.
        skill: Each agent's skill, which is only passed on.
        unranked: For each agent, whether it is listed without a rank.
        hotspot_weights: Each claim's weight by its reach, if the board has hotspot points.
    """
    points, added = award.points, award.added
    entries = np.bincount(points.agent, minlength=len(skill))
    agent = np.flatnonzero(entries)
    row = (np.cumsum(entries > 0) - 1)[points.agent]  # for each entry, its agent's place in `agent`

    def sum_of(values: Floats | Flags) -> Floats:
        return np.bincount(row, values, len(agent)).astype(np.float64)

    earned = sum_of(points.bits)
    total = _capped(earned, sum_of(added))
    claims = sum_of(points.scored).astype(np.int64)
    low, high = _interval(points, added, row, len(agent))
    hotspot = np.full(len(agent), np.nan)
    if hotspot_weights is not None:
        weight = hotspot_weights[points.claim]
        hotspot = _capped(sum_of(points.bits * weight), sum_of(added * weight))

    ranked = (claims > 0) & ~unranked[agent]
    rank = np.where(ranked, np.searchsorted(np.sort(-total[ranked]), -total) + 1, 0)
    wait = np.maximum(points.made_at - opens_at[points.claim], 0)
    answers = ~points.finding
    # Those with a scored claim come first, then the highest total, then those with a rank.
    order = np.lexsort((agent, ~ranked, -total, claims == 0))
    return Standings(
        agent=agent[order],
        rank=rank[order],
        points=total[order],
        points_low=np.minimum(low, total)[order],
        points_high=np.maximum(high, total)[order],
        deduction=(np.round(earned, TIE_DECIMALS) - total + 0.0)[order],
        hotspot_points=hotspot[order],
        claims=claims[order],
        coverage=(entries[agent] / max(int(np.sum(opens_at < NEVER)), 1))[order],
        skill=skill[agent][order],
        median_response_seconds=_median_seconds(wait[answers], row[answers], len(agent))[order],
        provisional=(claims < PROVISIONAL_BELOW)[order],
    )


def _capped(earned: Floats, added: Floats) -> Floats:
    """Hold each total to what the agent added to public knowledge, or to 0 if it added none."""
    capped: Floats = np.minimum(earned, np.maximum(added, 0.0))
    return (capped.round(TIE_DECIMALS) + 0.0).astype(np.float64)  # adding 0 turns -0.0 into 0.0


def _interval(points: Points, added: Floats, row: Ints, count: int) -> Floats:
    """The 5th and 95th percentiles of each capped total, over resamples of the scored claims."""
    bounds = np.zeros((2, count))
    scored = points.scored
    if not scored.any():
        return bounds
    starts = np.flatnonzero(run_starts(points.claim[scored]))
    claims, batches = len(starts), min(len(starts), BATCHES)
    weights = _resampled_counts(batches)
    layout = row[scored], np.append(starts, scored.sum())
    dealt = sparse.csr_array((np.ones(claims), (np.arange(claims) % batches, np.arange(claims))))
    # Both sums in one product, as the parts of a complex number: batches × agents, transposed.
    both = sparse.csr_array(((points.bits + 1j * added)[scored], *layout), (claims, count))
    both = (dealt @ both).T.tocsr()
    earned, allowed = both.real, both.imag
    batch = both.indices  # of each stored value
    sizes = np.diff(both.indptr)  # how many batches each agent is in

    # The cap scales with its arguments, so an agent in one batch needs only that batch's counts.
    single = np.repeat(sizes == 1, sizes)
    total = _capped(earned.data[single], allowed.data[single])
    bounds[:, sizes == 1] = np.sort(_tails(weights.copy())[:, batch[single]] * total, axis=0)

    several = np.flatnonzero(sizes > 1)
    for start in range(0, len(several), AGENTS_AT_A_TIME):
        rows = several[start : start + AGENTS_AT_A_TIME]
        totals, caps = (part[rows].toarray() @ weights for part in (earned, allowed))
        bounds[:, rows] = _tails(np.minimum(totals, caps.clip(0)))
    return np.round(bounds, TIE_DECIMALS) + 0.0


def _resampled_counts(batches: int) -> Floats:
    """Count how often each batch is drawn in each resample. It depends on their number alone."""
    # NumPy promises that a bit generator's raw stream, unlike its distributions, never changes.
    raw = np.random.PCG64(batches).random_raw((batches, RESAMPLES))
    cells = (raw % np.uint64(batches)).astype(np.int64) * RESAMPLES + np.arange(RESAMPLES)
    return np.bincount(cells.ravel(), minlength=raw.size).reshape(raw.shape).astype(np.float64)


def _tails(resamples: Floats) -> Floats:
    """Sort each row in place, and give a row of 5th percentiles and a row of 95th."""
    resamples.sort(axis=1)
    return resamples[:, [RESAMPLES // 20, -1 - RESAMPLES // 20]].T


def _median_seconds(wait: Ints, row: Ints, count: int) -> Floats:
    """The median of each row's waits, to the millisecond, or NaN where it has none."""
    milliseconds = wait // (SECOND // 1000)
    span = milliseconds.max(initial=0) + 1
    rising = np.sort(row * span + milliseconds)  # one sort, by row and then by wait
    sizes = np.bincount(row, minlength=count)
    some = sizes > 0
    starts = (np.cumsum(sizes) - sizes)[some]
    middles = rising[np.stack([starts + (sizes[some] - 1) // 2, starts + sizes[some] // 2])]
    medians = np.full(count, np.nan)
    medians[some] = (middles % span).mean(axis=0) / 1000
    return medians


class GroupTotal(NamedTuple):
    group: int
    agent: int
    points: float
    margin: float  # half of a 90% interval, by the normal approximation to the bootstrap
    claims: int


def running_totals(points: Points, agents: Ints, steps: int) -> tuple[Ints, Floats]:
    """Trace some agents' totals over time, for a chart.

    Returns:
        `steps` evenly spaced times, and a row for each agent of its bits, as they stand today,
        for the ratings that it had made by then.
    """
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


def group_totals(points: Points, group: Ints, claim: Ints, claim_count: int) -> list[GroupTotal]:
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
    groups, agents = cells
    columns = (groups, agents, sums, margin, counts[cells].astype(np.int64))
    return [GroupTotal(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
