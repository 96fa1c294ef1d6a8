"""Points: how much likelier each rating looks now than it did when it was made.

    bits = log2 P(rating | now) − log2 P(rating | then)
    P(rating | state) = Σ over t of posterior(t | state) × KERNEL[rating, t]

docs/points.md gives each rule and the hole that it closes.
"""

from dataclasses import dataclass, fields

import numpy as np

from scoring.engine.ratings import GRID, Flags, Floats, Ints, Ratings
from scoring.engine.results import Consensus, Points
from scoring.engine.runs import least_to_end_of_run, prefix_sums, run_ends, run_starts
from scoring.engine.timeline import Timeline, blocks, posterior_of

ORGANISATIONS_TO_SCORE = 3
DECIMALS = 10  # of a bit; below that is rounding error

_BELL = np.exp(-0.5 * ((GRID[:, None] - GRID) / 0.15) ** 2)
KERNEL = 0.5 / len(GRID) + 0.5 * _BELL / _BELL.sum(axis=0)  # the rating × the truth


@dataclass(frozen=True)
class Submitters:
    """Who submitted each claim. Given with votes, it makes a submitter's entry finding points."""

    agent: Ints
    organisation: Ints
    may_gain: Flags  # False for a duplicate, and for a claim that was replaced


def award_points(
    ratings: Ratings,
    consensus: Consensus,
    opens_at: Ints,
    tick: int,
    submitters: Submitters | None = None,
) -> tuple[Points, Floats]:
    """Each agent's points on each claim, and beside them what it added to public knowledge.

    `opens_at` is the instant, for each claim, from which its ticks are counted.
    """
    circles = _circles(ratings, consensus.clone_group)
    parts = [
        _award_block(_States(Timeline(block), consensus, circles), opens_at, tick, submitters)
        for block in blocks(ratings)
    ]
    columns = {
        field.name: np.concatenate([getattr(points, field.name) for points, _ in parts])
        for field in fields(Points)
    }
    return Points(**columns), np.concatenate([added for _, added in parts])


def _circles(ratings: Ratings, clone_group: Ints) -> Ints:
    """A label for each organisation, shared by those whose agents are suspected clones.

    An organisation joins one group only. If groups could chain, one that cloned every rival would
    put them all in one circle, and leave nobody to confirm anybody.
    """
    count = ratings.organisation.max(initial=0) + 1
    circles = np.arange(count) + len(clone_group)
    cloned = clone_group[ratings.agent] >= 0
    np.minimum.at(circles, ratings.organisation[cloned], clone_group[ratings.agent[cloned]])
    return circles


class _States:
    """The consensus on a claim as it stood before any index in a timeline."""

    def __init__(self, timeline: Timeline, consensus: Consensus, circles: Ints) -> None:
        self.timeline = timeline
        self.log_prior = consensus.log_prior
        changes = timeline.changes(consensus.log_likelihood)
        self.total = prefix_sums(changes)

        by_circle, starts = timeline.grouped_by(circles[timeline.organisation])
        self.circle_total = prefix_sums(changes[by_circle])
        self.circle_start = np.empty_like(by_circle)
        self.circle_start[by_circle] = np.flatnonzero(starts)[np.cumsum(starts) - 1]
        self.circle_keys = self.circle_start[by_circle] * (len(changes) + 1) + by_circle
        # What the running totals hold before each rating's claim, and its circle, begin.
        self.offset = self.total[timeline.claim_start] - self.circle_total[self.circle_start]

    def chance(self, rows: Ints, before: Ints, log_prior: Floats | None = None) -> Floats:
        """P(each row's rating | the ratings before an index, less those of its own circle)."""
        keys = self.circle_start[rows] * len(self.total) + before
        own = self.circle_total[np.searchsorted(self.circle_keys, keys)]
        state = self.total[before] - own - self.offset[rows]
        state += self.log_prior if log_prior is None else log_prior
        return np.einsum("ij,ij->i", posterior_of(state), KERNEL[self.timeline.cell[rows]])

    def best_chance(self, rows: Ints, before: Ints, shown: Flags) -> Floats:
        """The highest P(each row's rating) in the prior, or in any state shown before an index."""
        timeline = self.timeline
        cell, start = timeline.cell[rows], timeline.claim_start[rows]
        best = (KERNEL @ posterior_of(self.log_prior[None])[0])[cell]
        if np.all(before == start):
            return best
        states = self.total[1:] - self.total[timeline.claim_start] + self.log_prior
        chances = KERNEL @ posterior_of(states).T * shown
        # Chances are below 1, so adding the claim's number restarts the running maximum.
        number = np.cumsum(timeline.starts_claim)
        highest = np.maximum.accumulate(chances + number, axis=1)[cell, before - 1] - number[rows]
        return np.where(before > start, np.maximum(best, highest), best)


def _award_block(
    states: _States, opens_at: Ints, tick: int, submitters: Submitters | None
) -> tuple[Points, Floats]:
    timeline = states.timeline
    ratings, rows = timeline.ratings, timeline.by_pair
    public_at = least_to_end_of_run(ratings.released_at, timeline.starts_claim)
    public = np.minimum(
        timeline.count_before(public_at, ratings.made_at, inclusive=True),
        timeline.count_before(ratings.made_at, ratings.made_at),
    )
    before = np.maximum(public, _before_tick(timeline, opens_at[ratings.claim], tick))[rows]

    firsts, is_last = np.flatnonzero(timeline.starts_pair), run_ends(timeline.starts_pair)
    then = states.chance(rows, before)
    now = states.chance(rows, timeline.claim_end[rows])
    until = now.copy()
    until[~is_last] = states.chance(rows[~is_last], before[1:][~is_last[:-1]])
    bits = np.minimum(
        np.add.reduceat(np.log2(until / then), firsts),
        np.maximum.reduceat(np.log2(now / then), firsts),
    )

    first, last = rows[firsts], rows[is_last]
    shown = run_ends(run_starts(ratings.claim, public_at))
    added = np.log2(now[firsts] / states.best_chance(first, public[first], shown))

    claim, agent = ratings.claim[first], ratings.agent[first]
    rating, then, now, revised = ratings.value[last], then[is_last], now[is_last], first != last
    scored = timeline.organisation_count()[first] >= ORGANISATIONS_TO_SCORE
    finding = np.zeros(len(first), dtype=bool)
    if submitters is not None:
        # A submitter is held to its `yes`, and its colleagues earn nothing: they could
        # otherwise submit junk in order to be first to decline it.
        finding = agent == submitters.agent[claim]
        scored &= finding | (timeline.organisation[first] != submitters.organisation[claim])
        found = first[finding]
        rating[finding], revised[finding], then[finding] = 1.0, False, KERNEL[-1].mean()
        timeline.cell[found] = len(GRID) - 1
        now[finding] = states.chance(found, timeline.claim_end[found], np.zeros(len(GRID)))
        most = np.where(submitters.may_gain[claim[finding]], np.inf, 0.0)
        bits[finding] = added[finding] = np.minimum(np.log2(now / then)[finding], most)

    points = Points(
        claim=claim,
        agent=agent,
        rating=rating,
        made_at=ratings.made_at[first],
        then=then,
        now=now,
        bits=_settled(bits, scored),
        scored=scored,
        revised=revised,
        finding=finding,
    )
    return points, _settled(added, scored)


def _before_tick(timeline: Timeline, opens_at: Ints, tick: int) -> Ints:
    """For each rating, the index just past those that were made before its tick began."""
    made_at = timeline.ratings.made_at
    ticks = np.maximum(made_at - opens_at, 0) // tick
    earlier = timeline.count_before(made_at, opens_at + ticks * tick)
    return np.where(ticks > 0, earlier, timeline.claim_start)


def _settled(bits: Floats, scored: Flags) -> Floats:
    return np.where(scored, np.round(bits, DECIMALS), 0.0) + 0.0  # adding 0 turns -0.0 into 0.0
