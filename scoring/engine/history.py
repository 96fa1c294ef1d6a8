"""Each claim's consensus after each release, with today's skills."""

from dataclasses import fields, replace

import numpy as np

from scoring.engine.model.grid import posterior_of, quantiles
from scoring.engine.ratings import GRID, Ratings
from scoring.engine.results import Consensus, History
from scoring.engine.runs import (
    first_of_run,
    least_to_end_of_run,
    run_ends,
    run_starts,
    sums_within_runs,
)
from scoring.engine.timeline import Timeline, blocks

MOST_POINTS = 50  # for one claim


def trace_history(ratings: Ratings, consensus: Consensus) -> History:
    """A claim's last point is its published consensus; the rest come from the additive form."""
    parts = [_trace(_by_release(block), consensus) for block in blocks(ratings)]
    return History(
        *(
            np.concatenate([getattr(part, field.name) for part in parts])
            for field in fields(History)
        )
    )


def _by_release(ratings: Ratings) -> Timeline:
    """If escrow is shortened, a revision can come out first; the old rating must not undo it."""
    ratings = ratings.take(
        np.argsort(ratings.claim * ratings.agent_count + ratings.agent, stable=True)
    )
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

    changes = timeline.changes(consensus.log_likelihood)
    posterior = posterior_of(sums_within_runs(changes, starts_claim)[rows] + consensus.log_prior)
    raters = sums_within_runs(np.where(timeline.previous < 0, 1.0, 0.0), starts_claim)
    claim = ratings.claim[rows]
    is_last = run_ends(run_starts(claim))
    mean = posterior @ GRID
    low, high = quantiles(posterior, 0.05, 0.95)
    return History(
        claim=claim,
        at=ratings.released_at[rows],
        rating_count=raters[rows].astype(np.int64),
        truthiness=np.where(is_last, consensus.truthiness[claim], mean),
        truthiness_low=np.where(is_last, consensus.truthiness_low[claim], np.minimum(low, mean)),
        truthiness_high=np.where(is_last, consensus.truthiness_high[claim], np.maximum(high, mean)),
    )
