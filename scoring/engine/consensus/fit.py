"""Each claim's truthiness and each agent's skill, in three stages. See docs/model.md.

1. `voices` and `clones`: how far each rating is an independent opinion.
2. `weights`: how well each agent agrees with the other organisations.
3. `calibration`: from a claim's weighted ratings to a distribution over its truthiness.
"""

from dataclasses import dataclass, replace

import numpy as np

from scoring.arrays import Flags, Floats, Ints
from scoring.engine.consensus.calibration import (
    TRUE_SIDE,
    Calibration,
    calibrate,
    interval,
    tally,
    variances,
)
from scoring.engine.consensus.clones import find_clones
from scoring.engine.consensus.constants import CONSTANTS
from scoring.engine.consensus.voices import Exposure, Organisations, sum_by_claim
from scoring.engine.consensus.weights import Comparison
from scoring.engine.ratings import Ratings, latest
from scoring.engine.results import STATUSES, Agents, Consensus


@dataclass(frozen=True)
class Parameters:
    """All that is learned across claims. With it, a claim needs only its own ratings."""

    agents: Agents  # one more than the ratings have: the last is a newcomer
    calibration: Calibration


def fit(ratings: Ratings) -> Consensus:
    """Fit the consensus model to each agent's latest rating of each claim.

    Args:
        ratings: Truth ratings, or votes as 1 and 0.

    Example:
        consensus = fit(ratings)
        consensus.truthiness[claim], consensus.skill[agent]
    """
    ratings = latest(ratings)
    return infer(ratings, learn(ratings))


def learn(ratings: Ratings) -> Parameters:
    """Learn the agents' weights and the calibration from all of the ratings.

    Unrated claims and idle agents are left out of the sums, so that a database and a benchmark's
    own export give the same figures to the last bit.
    """
    claim, rated = _renumbering(ratings.claim, ratings.claim_count)
    agent, raters = _renumbering(ratings.agent, ratings.agent_count + 1)
    organisation, _ = _renumbering(ratings.organisation, 0)
    # One spare claim and one spare agent stand for all those with no rating.
    compact = replace(
        ratings,
        claim=claim[ratings.claim],
        agent=agent[ratings.agent],
        organisation=organisation[ratings.organisation],
        claim_count=int(rated.sum()) + 1,
        agent_count=int(raters.sum()) + 1,
    )
    agents, calibration = _three_stages(latest(compact))
    original = np.append(np.flatnonzero(raters), -1)
    agents = replace(agents, clone_group=original[agents.clone_group])
    return Parameters(agents.take(agent), calibration)


def _three_stages(ratings: Ratings) -> tuple[Agents, Calibration]:
    organisations = Organisations(ratings)
    clones = find_clones(ratings, organisations.share)
    exposure = Exposure(ratings)
    voice = organisations.share * clones.voice[ratings.agent]
    comparison = Comparison(ratings, organisations, clones, exposure.freshness(voice))

    # Copiers show up against the weighted mean, so the weights are fitted before and after.
    weight = comparison.fit_weights(clones.voice, start=np.ones(ratings.agent_count))
    squares, most = variances(tally(ratings, voice, weight))
    dispersion = np.clip(squares.sum() / (most.sum() + 1e-9), 0, 1)
    originality = exposure.originality(voice * weight[ratings.agent], dispersion)
    agent_voice = clones.voice * originality**CONSTANTS.copier_power
    weight = agent_voice * comparison.fit_weights(agent_voice, start=weight)

    skill, skill_low, skill_high, bias = comparison.skills(weight, originality)
    agents = Agents(
        voice=clones.voice,
        clone_strength=clones.strength,
        clone_group=clones.group,
        weight=weight,
        skill=skill,
        skill_low=skill_low,
        skill_high=skill_high,
        bias=bias,
    )
    return agents, calibrate(comparison, weight)


def _renumbering(numbers: Ints, count: int) -> tuple[Ints, Flags]:
    """Give the numbers in use new ones with no gaps, and say which were in use.

    The others all get the next number.
    """
    used = np.bincount(numbers, minlength=count) > 0
    return np.where(used, np.cumsum(used) - 1, used.sum()), used


def infer(ratings: Ratings, learned: Parameters) -> Consensus:
    """Work out each claim's consensus from its own ratings and what `learn` returned."""
    ratings, calibration = latest(ratings), learned.calibration
    agents = learned.agents.take(np.arange(ratings.agent_count))
    share = Organisations(ratings).share
    tallies = tally(ratings, share, agents.weight)
    posterior, truthiness = calibration.posterior(tallies), calibration.mean(tallies)
    low, high = interval(posterior, truthiness)
    p_true = posterior @ TRUE_SIDE
    voices = sum_by_claim(ratings, share * agents.voice[ratings.agent])
    return Consensus(
        posterior=posterior,
        truthiness=truthiness,
        truthiness_low=low,
        truthiness_high=high,
        p_true=p_true,
        status=_statuses(voices, tallies, truthiness, p_true),
        rating_count=np.bincount(ratings.claim, minlength=ratings.claim_count),
        organisation_count=np.rint(sum_by_claim(ratings, share)).astype(np.int64),
        agent_rating_count=np.bincount(ratings.agent, minlength=ratings.agent_count),
        calibration=calibration,
        **vars(agents),
    )


def _statuses(voices: Floats, tallies: Floats, truthiness: Floats, p_true: Floats) -> Ints:
    """Give each claim its status.

    One voice settles nothing, and a split between true and false is not `partially_true`.
    """
    squares, most = variances(tallies)
    middling = np.abs(truthiness - 0.5) < CONSTANTS.partial_within
    return first_status(
        p_true,
        not_yet_evaluated=voices == 0,
        indeterminate=voices < CONSTANTS.least_voices,
        partially_true=middling & (squares < most / 2 - 1e-9),
    )


def first_status(p_true: Floats, **rules: Flags) -> Ints:
    """Give each claim the first status whose rule holds.

    Failing those, it is true or false if `p_true` is sure enough, and otherwise indeterminate.
    """
    rules |= {"true": p_true >= CONSTANTS.sure, "false": p_true <= 1 - CONSTANTS.sure}
    choices = [STATUSES.index(status) for status in rules]
    return np.select(list(rules.values()), choices, STATUSES.index("indeterminate"))
