"""The consensus on a claim after each of its ratings, as running tallies."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scoring.arrays import Flags, Floats, Ints
from scoring.engine.consensus.calibration import interval, terms
from scoring.engine.ratings import Ratings, averaged, by_claim, grid_cell
from scoring.engine.results import Consensus, History, concatenated
from scoring.engine.sorted_runs import (
    exact,
    first_of_run,
    least_to_end_of_run,
    run_ends,
    run_starts,
    stable_order,
    sums_within_runs,
)

BLOCK = 32768  # ratings at a time: memory stays flat, and the work stays in the processor's cache
MOST_POINTS = 50  # in one claim's history


def blocks(ratings: Ratings) -> Iterator[Ratings]:
    """The ratings in pieces of whole claims, each sorted by claim, time made and agent.

    No ratings give one empty piece.
    """
    ratings = by_claim(ratings)
    cuts = np.unique(np.searchsorted(ratings.claim, ratings.claim[BLOCK::BLOCK]))
    for rows in np.split(np.arange(len(ratings)), cuts[cuts > 0]):
        yield _in_order(ratings.take(rows))


def _in_order(ratings: Ratings) -> Ratings:
    """Sort by claim, time and agent, and average an agent's ratings of a claim at one instant."""
    if np.all(run_starts(ratings.claim)[1:] | (np.diff(ratings.made_at) > 0)):
        return ratings
    _, instant = np.unique(ratings.made_at, return_inverse=True)
    moment = np.cumsum(run_starts(ratings.claim)) * len(ratings) + instant
    ratings = ratings.take(np.argsort(moment * ratings.agent_count + ratings.agent))
    starts = np.flatnonzero(run_starts(ratings.claim, ratings.made_at, ratings.agent))
    return averaged(ratings, starts)


class Timeline:
    """Ratings sorted by claim, each claim's in the order in which they take effect."""

    def __init__(self, ratings: Ratings) -> None:
        self.ratings = ratings
        self.cell = grid_cell(ratings.value)
        self.starts_claim = run_starts(ratings.claim)
        self.claim_start = first_of_run(self.starts_claim)
        self.claim_number = np.cumsum(self.starts_claim) - 1
        self.claim_end = (np.flatnonzero(run_ends(self.starts_claim)) + 1)[self.claim_number]

        # A pair is one agent's ratings of one claim.
        self.by_pair, self.starts_pair = self.grouped_by(ratings.agent)
        self.previous = np.empty_like(self.by_pair)  # the rating that each one revises, or -1
        self.previous[self.by_pair] = np.where(self.starts_pair, -1, np.roll(self.by_pair, 1))

        # An agent that changes organisation takes its earlier ratings of the claim along.
        latest = self.by_pair[run_ends(self.starts_pair)][np.cumsum(self.starts_pair) - 1]
        self.organisation = np.empty_like(self.by_pair)
        self.organisation[self.by_pair] = ratings.organisation[latest]
        self.by_voice, self.starts_voice = self.grouped_by(self.organisation)

    def grouped_by(self, group: Ints) -> tuple[Ints, Flags]:
        """The rows in order of claim, group and time, and where each claim's groups start."""
        order = stable_order(self.claim_number * (group.max(initial=0) + 1) + group)
        return order, run_starts(self.claim_start, group[order])

    def changes(self, weight: Floats) -> Floats:
        """What each rating adds to its claim's tally, given each agent's weight.

        That is its change to the mean of its organisation's standing ratings' terms.
        """
        changes = exact(np.stack(terms(weight[self.ratings.agent], self.ratings.value), axis=-1))
        shared = ~(self.starts_voice & run_ends(self.starts_voice))
        rows, starts = self.by_voice[shared], self.starts_voice[shared]
        revises = self.previous[rows] >= 0
        steps = changes.take(rows, axis=0)
        steps[revises] -= changes[self.previous[rows[revises]]]
        agents = sums_within_runs(np.where(revises, 0.0, 1.0), starts)
        mean = exact(sums_within_runs(steps, starts) / agents[:, None])
        later = np.flatnonzero(~starts)
        mean[later] -= mean[later - 1]
        changes[rows] = mean
        return changes


def trace_history(ratings: Ratings, consensus: Consensus) -> History:
    """Each claim's consensus after each release, with today's weights."""
    parts = [_trace(_by_release(block), consensus) for block in blocks(ratings)]
    return concatenated(parts)


def _by_release(ratings: Ratings) -> Timeline:
    """Order each claim's ratings by their release.

    If escrow is shortened a revision can come out first, and the old rating must not undo it.
    """
    pair = ratings.claim * ratings.agent_count + ratings.agent
    ratings = ratings.take(np.argsort(pair, stable=True))
    at = least_to_end_of_run(ratings.released_at, run_starts(ratings.claim, ratings.agent))
    return Timeline(replace(ratings, released_at=at).take(np.lexsort((at, ratings.claim))))


def _trace(timeline: Timeline, consensus: Consensus) -> History:
    ratings, starts_claim = timeline.ratings, timeline.starts_claim
    rows = np.flatnonzero(run_ends(run_starts(ratings.claim, ratings.released_at)))

    # Spread evenly over the releases, with the first and the last.
    starts = run_starts(ratings.claim[rows])
    first = first_of_run(starts)
    steps = np.maximum(np.bincount(first)[first] - 1, 1)
    slot = (np.arange(len(rows)) - first) * (MOST_POINTS - 1) // steps
    rows = rows[run_starts(first, slot)]

    tallies = sums_within_runs(timeline.changes(consensus.weight), starts_claim)[rows].T
    mean = consensus.calibration.mean(tallies)
    low, high = interval(consensus.calibration.posterior(tallies), mean)
    raters = sums_within_runs(np.where(timeline.previous < 0, 1.0, 0.0), starts_claim)
    return History(
        claim=ratings.claim[rows],
        at=ratings.released_at[rows],
        rating_count=raters[rows].astype(np.int64),
        truthiness=mean,
        truthiness_low=low,
        truthiness_high=high,
    )
