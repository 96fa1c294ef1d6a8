"""Which responses the general consensus learns its agents' skills from, and what it learns.

Learning reads the whole ledger, so a big site cannot do it for each new rating. It learns from the
responses released by an instant that depends on the ledger and the date alone, and that seldom
moves. Each claim's consensus then follows from its own ratings and what was learned.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scoring.arrays import Flags
from scoring.engine.consensus.fit import Parameters, learn
from scoring.engine.ledger import Contest, Ledger
from scoring.engine.ratings import NEVER, SECOND, Ratings

ALWAYS_LEARNS_UP_TO = 10_000  # ratings and votes
SIGNIFICANT_BITS = 8  # so it learns again after growing by between 0.4% and 0.8%
DAY = 86_400 * SECOND


class Learned(NamedTuple):
    truth: Parameters
    votes: Parameters


def milestone(responses: int) -> int | None:
    """Say how many of a site's ratings and votes must be learned from, or None if all must."""
    if responses <= ALWAYS_LEARNS_UP_TO:
        return None
    step = 2 ** max(responses.bit_length() - SIGNIFICANT_BITS, 0)
    return responses - responses % step


def last_midnight(moment: int) -> int:
    return moment - moment % DAY


def learning_instant(ledger: Ledger, contests: Sequence[Contest], as_of: int) -> int:
    """Find the instant up to which the general consensus learns.

    It is the last release by the milestone, the last midnight or the last voiding of an agent,
    whichever of those is latest.
    """
    released = np.concatenate([ledger.truth.released_at, ledger.votes.released_at])
    if (count := milestone(len(released))) is None:
        return as_of
    reached = np.partition(released, count - 1)[count - 1]
    limit = max(reached, last_midnight(as_of), *(contest.voided_at for contest in contests))
    return int(released[released <= limit].max())


def learn_until(ledger: Ledger, contests: Sequence[Contest], moment: int = NEVER - 1) -> Learned:
    earlier = contests_until(contests, moment)

    def learn_from(rows: Ratings) -> Parameters:
        return learn(rows.take(not_void(rows, earlier) & (rows.released_at <= moment)))

    return Learned(learn_from(ledger.truth), learn_from(ledger.votes))


def contests_until(contests: Sequence[Contest], moment: int) -> list[Contest]:
    """Leave out of each contest the nominations and acceptances that came after a moment."""
    return [
        replace(
            contest,
            nominated_at=np.where(contest.nominated_at <= moment, contest.nominated_at, NEVER),
            accepted_at=np.where(contest.accepted_at <= moment, contest.accepted_at, NEVER),
        )
        for contest in contests
    ]


def not_void(responses: Ratings, contests: Sequence[Contest]) -> Flags:
    kept = np.ones(len(responses), dtype=bool)
    for contest in contests:
        if contest.void_agents.any():
            candidate = np.minimum(contest.nominated_at, contest.accepted_at) < NEVER
            kept &= ~(contest.void_agents[responses.agent] & candidate[responses.claim])
    return kept
