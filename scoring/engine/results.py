"""What the engine returns. Arrays are indexed by the numbers that the input used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from scoring.arrays import Flags, Floats, Ints

if TYPE_CHECKING:  # it loads SciPy, and Django's models import this module
    from scoring.engine.consensus.calibration import Calibration

# Stored with every published result. It changes whenever the same ledger would score otherwise.
MODEL_VERSION = "3.0"

STATUSES = (
    "not_yet_evaluated",
    "not_check_worthy",
    "true",
    "false",
    "partially_true",
    "indeterminate",
)


Arrays = TypeVar("Arrays", "History", "Points")


def concatenated(parts: Sequence[Arrays]) -> Arrays:
    """Join several results of one kind into one, array by array."""
    names = vars(parts[0])
    joined = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
    return type(parts[0])(**joined)


@dataclass(frozen=True)
class Agents:
    """What was learned of each agent. One with no rating has the population's figures.

    The database stores the arrays in this order.
    """

    voice: Floats  # 1, or its part of the one that its clones share
    clone_strength: Floats  # how surely it is a clone, from 0 to 1
    clone_group: Ints  # the lowest agent number in its group of suspected clones, or -1
    weight: Floats  # of its ratings in a claim's tally
    skill: Floats
    skill_low: Floats
    skill_high: Floats
    bias: Floats  # above 0 for an agent that leans towards true

    def take(self, which: Ints) -> "Agents":
        return Agents(*(getattr(self, field.name)[which] for field in fields(Agents)))


@dataclass(frozen=True)
class Consensus(Agents):
    """The fitted model: each agent's figures, and each claim's."""

    # For each claim. One with no rating has the prior's figures.
    posterior: Floats  # claims × GRID
    truthiness: Floats
    truthiness_low: Floats
    truthiness_high: Floats
    p_true: Floats
    status: Ints  # an index into STATUSES
    rating_count: Ints  # agents with a rating
    organisation_count: Ints
    agent_rating_count: Ints  # for each agent: the claims that it rated
    calibration: "Calibration"  # gives the posterior of any tally


@dataclass(frozen=True)
class History:
    """The consensus after each release, with today's skills; sorted by claim, then time."""

    claim: Ints
    at: Ints
    rating_count: Ints
    truthiness: Floats
    truthiness_low: Floats
    truthiness_high: Floats


@dataclass(frozen=True)
class Assessment:
    """The general consensus, fitted on everything."""

    truth: Consensus
    votes: Consensus
    status: Ints  # for each claim: the truth status, or `not_check_worthy`
    check_worthiness: Floats  # for each claim; NaN until a vote besides the submission is released
    importance: Floats  # for each claim; NaN where nobody gave one
    duplicate_of: Ints  # for each claim: the oldest in its group of duplicates, or -1
    trace_history: Callable[[], History]

    @cached_property
    def history(self) -> History:
        """The consensus after each release. It is worked out on demand: `verify` needs none."""
        return self.trace_history()


@dataclass(frozen=True)
class Points:
    """One entry for each claim that an agent rated; sorted by claim, then agent."""

    claim: Ints
    agent: Ints
    rating: Floats  # the agent's latest
    made_at: Ints  # of its first rating
    then: Floats  # P(latest rating | the state when it was made)
    now: Floats  # P(latest rating | now)
    bits: Floats  # log2(now / then), unless revised or capped; 0 where not scored
    scored: Flags  # False until enough organisations have rated the claim
    revised: Flags  # the bits sum over several ratings
    finding: Flags  # a submitter's finding points

    def take(self, which: Ints) -> "Points":
        return Points(**{name: column[which] for name, column in vars(self).items()})


@dataclass(frozen=True)
class Standings:
    """One entry for each agent with an entry in Points, best first."""

    agent: Ints
    rank: Ints  # 0 for no rank
    points: Floats  # after the deduction
    points_low: Floats
    points_high: Floats
    deduction: Floats  # 0 or more
    hotspot_points: Floats  # NaN on the check-worthiness board
    claims: Ints
    coverage: Floats
    skill: Floats
    median_response_seconds: Floats
    provisional: Flags


@dataclass(frozen=True)
class Board:
    consensus: Consensus  # fitted on this benchmark's claims alone
    points: Points
    standings: Standings
