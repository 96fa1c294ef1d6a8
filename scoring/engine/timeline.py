"""The consensus on a claim after each of its ratings, from the model's additive form."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scoring.engine.ratings import Flags, Floats, Ints, Ratings, grid_cell
from scoring.engine.runs import first_of_run, run_ends, run_starts, sums_within_runs

BLOCK = 8192  # ratings at a time: memory stays flat, and the work stays in the processor's cache
# Sums of multiples of a power of two are exact. Taking an organisation out of a running total
# then leaves no trace of it, and equal ratings earn equal points.
QUANTUM = 2.0**-26
LEAST_LOG_LIKELIHOOD = -40.0


def blocks(ratings: Ratings) -> Iterator[Ratings]:
    """The ratings in pieces of whole claims, each sorted by claim, time made and agent.

    No ratings give one empty piece.
    """
    by_claim = np.argsort(ratings.claim)
    claim = ratings.claim[by_claim]
    cuts = np.unique(np.searchsorted(claim, claim[BLOCK::BLOCK]))
    for rows in np.split(by_claim, cuts[cuts > 0]):
        yield _in_order(ratings.take(rows))


def _in_order(ratings: Ratings) -> Ratings:
    """As in the consensus, an agent's ratings of one claim at one instant are averaged."""
    ratings = ratings.take(np.lexsort((ratings.agent, ratings.made_at, ratings.claim)))
    starts = np.flatnonzero(run_starts(ratings.claim, ratings.made_at, ratings.agent))
    if len(starts) == len(ratings):
        return ratings
    mean = np.add.reduceat(ratings.value, starts) / np.diff(starts, append=len(ratings))
    return replace(
        ratings.take(starts),
        value=np.round(mean, 12),
        organisation=np.maximum.reduceat(ratings.organisation, starts),
        released_at=np.maximum.reduceat(ratings.released_at, starts),
    )


class Timeline:
    """Ratings sorted by claim, each claim's in the order in which they take effect."""

    def __init__(self, ratings: Ratings) -> None:
        self.ratings = ratings
        self.cell = grid_cell(ratings.value)
        self.starts_claim = run_starts(ratings.claim)
        self.claim_start = first_of_run(self.starts_claim)
        self.claim_end = np.searchsorted(ratings.claim, ratings.claim, side="right")

        # A pair is one agent's ratings of one claim.
        self.by_pair = np.argsort(ratings.claim * ratings.agent_count + ratings.agent, stable=True)
        self.starts_pair = run_starts(ratings.claim, ratings.agent[self.by_pair])
        self.previous = np.empty_like(self.by_pair)  # the rating that each one revises, or -1
        self.previous[self.by_pair] = np.where(self.starts_pair, -1, np.roll(self.by_pair, 1))

        # An agent that changes organisation takes its earlier ratings of the claim along.
        latest = self.by_pair[run_ends(self.starts_pair)][np.cumsum(self.starts_pair) - 1]
        self.organisation = np.empty_like(self.by_pair)
        self.organisation[self.by_pair] = ratings.organisation[latest]
        self.by_voice, self.starts_voice = self.grouped_by(self.organisation)

    def grouped_by(self, group: Ints) -> tuple[Ints, Flags]:
        """The rows in order of claim, group and time, and where each claim's groups start."""
        order = np.argsort(self.claim_start * (group.max(initial=0) + 1) + group, stable=True)
        return order, run_starts(self.claim_start, group[order])

    def changes(self, log_likelihood: Floats) -> Floats:
        """What each rating adds to its claim's log posterior.

        That is its change to the mean log-likelihood of its organisation's standing ratings.
        """
        cells = log_likelihood.shape[1]
        own = log_likelihood.reshape(-1, cells).take(self.ratings.agent * cells + self.cell, axis=0)
        changes = _exact(np.maximum(own, LEAST_LOG_LIKELIHOOD))
        shared = ~(self.starts_voice & run_ends(self.starts_voice))
        rows, starts = self.by_voice[shared], self.starts_voice[shared]
        revises = self.previous[rows] >= 0
        steps = changes[rows] - changes[self.previous[rows]] * revises[:, None]
        agents = sums_within_runs(np.where(revises, 0.0, 1.0), starts)
        mean = _exact(sums_within_runs(steps, starts) / agents[:, None])
        changes[rows] = mean - np.roll(mean, 1, axis=0) * ~starts[:, None]
        return changes

    def count_before(self, times: Ints, instants: Ints, *, inclusive: bool = False) -> Ints:
        """For each rating, the index just past its claim's last time before its instant.

        The times must rise within each claim.
        """
        # Complex numbers sort by their real part, then their imaginary part.
        return np.searchsorted(
            self.claim_start + 1j * times,
            self.claim_start + 1j * instants,
            side="right" if inclusive else "left",
        )


def posterior_of(log_posterior: Floats) -> Floats:
    """Rows × GRID in, normalised rows out; worked by columns, which is several times faster."""
    columns = log_posterior.T.copy()
    columns -= columns.max(axis=0)
    np.exp(columns, out=columns)
    columns /= columns.sum(axis=0)
    return columns.T


def _exact(values: Floats) -> Floats:
    return np.rint(values / QUANTUM) * QUANTUM
