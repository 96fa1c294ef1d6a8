"""Each claim's truthiness and each agent's skill, inferred together. See docs/model.md."""

import numpy as np

from scoring.engine.latest import latest
from scoring.engine.model.clones import find_clones
from scoring.engine.model.echoes import Exposure
from scoring.engine.model.grid import TRUE_SIDE, quantiles
from scoring.engine.model.joint import JointModel
from scoring.engine.model.poll import Poll, poll_weights, take_poll
from scoring.engine.model.shared_error import shared_error
from scoring.engine.model.skill import profiles_of, skill_interval
from scoring.engine.model.status import statuses
from scoring.engine.model.voices import clone_shares, mean_by_agent, organisation_shares
from scoring.engine.ratings import GRID, Floats, Ratings
from scoring.engine.results import Consensus

SWEEPS = 8  # before copying is judged, and as many after
POLL_SHARE = 0.6
DOUBT = 0.002  # the chance that a claim's ratings are beside the point, however many there are


def fit(ratings: Ratings) -> Consensus:
    """Fit the model to each agent's latest rating of each claim. Works on votes too."""
    ratings = latest(ratings)
    shares = organisation_shares(ratings)
    clone_group = find_clones(ratings, shares)
    independence = clone_shares(ratings, shares, clone_group)
    voice = shares * independence

    exposure = Exposure(ratings)
    lesson, agent_voice = exposure.freshness(voice), mean_by_agent(ratings, voice)
    model = JointModel(ratings, voice)
    model.learn(SWEEPS, voice * lesson, lesson, agent_voice)
    originality = exposure.originality(poll_weights(ratings, voice, profiles_of(model).reliability))
    own_voice, lesson = voice * originality, lesson * originality
    model.learn(SWEEPS, own_voice, lesson, agent_voice)

    profiles = profiles_of(model)
    weight = poll_weights(ratings, own_voice, profiles.reliability)
    poll = take_poll(ratings, weight)
    rating_count = np.bincount(ratings.claim, minlength=ratings.claim_count)
    joint = model.posterior(own_voice)
    posterior = (1 - POLL_SHARE) * joint + POLL_SHARE * poll.posterior()
    posterior += DOUBT * (model.prior - posterior)
    posterior[rating_count == 0] = model.prior
    truthiness = posterior @ GRID
    low, high = quantiles(posterior, 0.05, 0.95)
    p_true = _p_true(ratings, model, own_voice, weight, poll, joint, posterior)

    skill = profiles.skill * mean_by_agent(ratings, originality)
    skill_low, skill_high = skill_interval(skill, np.bincount(ratings.agent, lesson, len(skill)))
    discount = mean_by_agent(ratings, independence * originality)
    voices = np.bincount(ratings.claim, voice, ratings.claim_count)
    organisations = np.bincount(ratings.claim, shares, ratings.claim_count)
    return Consensus(
        posterior=posterior,
        truthiness=truthiness,
        truthiness_low=np.minimum(low, truthiness),
        truthiness_high=np.maximum(high, truthiness),
        p_true=p_true,
        status=statuses(ratings, weight, voices, truthiness, p_true),
        rating_count=rating_count,
        organisation_count=np.rint(organisations).astype(np.int64),
        skill=skill,
        skill_low=skill_low,
        skill_high=skill_high,
        bias=profiles.bias,
        agent_rating_count=np.bincount(ratings.agent, minlength=ratings.agent_count),
        clone_group=clone_group,
        log_prior=np.log(model.prior),
        log_likelihood=np.log(model.tables()) * discount[:, None, None],
    )


def _p_true(
    ratings: Ratings,
    model: JointModel,
    voice: Floats,
    weight: Floats,
    poll: Poll,
    joint: Floats,
    posterior: Floats,
) -> Floats:
    """The posterior's mass above a half, so far as graded raters decide the claim.

    A poll of true-or-false raters is itself a probability, and replaces the joint model's to the
    extent that they share their errors.
    """
    is_verdict = np.isin(ratings.agent, model.scales[0].agents)
    verdicts = ratings.take(is_verdict)
    if_independent = (joint + DOUBT * (model.prior - joint)) @ TRUE_SIDE
    shared = shared_error(verdicts, voice[is_verdict], weight[is_verdict], if_independent)
    from_verdicts = if_independent + shared * (poll.mean - if_independent)
    total = np.bincount(ratings.claim, weight, ratings.claim_count)
    verdict_share = np.bincount(verdicts.claim, weight[is_verdict], len(total)) / (total + 1e-300)
    return verdict_share * from_verdicts + (1 - verdict_share) * (posterior @ TRUE_SIDE)
