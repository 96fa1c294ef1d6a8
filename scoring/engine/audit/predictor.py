"""What the referees would say of each claim, learned from those that they have judged.

    reference = consensus + features · coefficients + noise

The features are the consensus, its gap from the mean rating, and each busy agent's departure from
that mean. So it starts at the consensus, and the references teach it whom to trust and which errors
are shared. It is a Bayesian ridge regression, averaged over priors by their marginal likelihood,
and a judged claim is predicted as if its own reference were unknown (Rasmussen and Williams,
"Gaussian processes for machine learning", 2006, sections 2.1 and 5.4). The chance of each
reference is then recalibrated, since errors are seldom Gaussian.
"""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag
from scipy.special import softmax

from scoring.arrays import GRID, Flags, Floats, Ints
from scoring.engine.audit.recalibration import LogOdds, recalibrate
from scoring.engine.ratings import Ratings, grid_cell
from scoring.engine.results import Consensus
from scoring.scorecard.classes import NAMES, NO_VERDICT, UNVERIFIABLE, classify
from scoring.scorecard.sample import Answers, Forecast, References, on_claims

BUSIEST = 200  # agents with a feature of their own; the rest speak through the mean and consensus
# A lighter penalty lets an agent that rated one judged claim explain that claim's error away.
PENALTIES = 4.0 ** np.arange(-1, 4)
SHARED_VARIANCE = 0.5  # prior variance from each of the constant, the consensus and the gap
# Priors for the departures, as (power, variance). A principal component's share of the variance
# goes as its own variance to that power: 1 treats all agents alike, and 3 expects the truth to lie
# along the few ways in which blocs of agents differ, which the unjudged claims show too.
DEPARTURE_PRIORS = ((1, 0.1), (3, 1.0))
CLAIMS_FOR_COMPONENTS = 20_000
PRIOR_NOISE = 0.1  # a squared error that counts as one more reference
NEGLIGIBLE = 1e-9
# With this many references the forecast is half the consensus and half the regression. The
# consensus keeps a handful of references from making matters worse, and then soon fades.
EVEN_WITH_CONSENSUS = 5
PROBIT_TO_LOGIT = 1.7
# Prior deviations, in log odds, of the recalibration's constant, and of its slopes on the
# prediction and on the share of votes above a step, less the mean rating.
RECALIBRATION_PRIOR = np.array([1.4, 1.0, 1.0])
INTERVAL_DEVIATIONS = 1.645  # 90%, as for a consensus with no references


class Prediction(NamedTuple):
    chances: Floats  # claims × GRID
    bounds: Floats  # claims × 2: an interval for the mean reference of claims rated like this one


class Regressions(NamedTuple):
    """The fit under each prior, which is the last axis."""

    coefficients: Floats  # features × priors
    noise: Floats  # its variance
    log_evidence: Floats
    # For each judged claim, from the fit without it.
    left_out_prediction: Floats
    left_out_noise: Floats
    left_out_log_evidence: Floats


def with_forecast(answers: Answers, references: References, consensus: Consensus) -> References:
    """The sample, with what the predictor expects of each claim that counts.

    Args:
        answers: each agent's last answer to each claim, unverifiable ones included.
        references: the sample, in the four classes. If none is judged it comes back as it is.
        consensus: the fit to the agents' ratings alone.
    """
    if not references.judged.any():
        return references
    # The predictor sees only the claims that count, so that no other can change a figure.
    counted = references.counted
    answers, sample = on_claims(answers, references, counted)
    answers = answers.take(answers.verdict != NO_VERDICT)
    ratings = consensus.posterior.copy()
    bounds = np.column_stack([consensus.truthiness_low, consensus.truthiness_high])
    rated = np.flatnonzero(~np.isnan(sample.rating))
    if len(rated):
        given = _as_ratings(answers.take(~np.isnan(answers.rating)), len(sample.counted))
        prediction = predict(given, consensus.truthiness[counted], rated, sample.rating[rated])
        learned = 1 / (1 + (EVEN_WITH_CONSENSUS / len(rated)) ** 2)
        ratings[counted] += learned * (prediction.chances - ratings[counted])
        bounds[counted] += learned * (prediction.bounds - bounds[counted])
    unverifiable = np.zeros(len(counted))
    unverifiable[counted] = _chance_unverifiable(answers, sample)
    classes = (1 - unverifiable[:, None]) * (ratings @ np.eye(len(NAMES))[classify(GRID)])
    classes[:, NAMES.index(UNVERIFIABLE)] = unverifiable
    return replace(references, forecast=Forecast(classes, ratings, bounds))


def _chance_unverifiable(answers: Answers, sample: References) -> Floats:
    """Predict, for each claim, the chance that the referees would call it unverifiable.

    It uses the regression of `predict`, with 1 for an unverifiable answer and 0 for any other.
    """
    judged = np.flatnonzero(sample.judged)
    found = np.isnan(sample.rating[judged]).astype(float)
    if not found.any():
        return np.zeros(len(sample.counted))
    said = replace(answers, rating=np.isnan(answers.rating).astype(float))
    ratings = _as_ratings(said, len(sample.counted))
    return predict(ratings, _mean_ratings(ratings), judged, found).chances[:, -1]


def _as_ratings(answers: Answers, claim_count: int) -> Ratings:
    no_time = np.zeros_like(answers.claim)
    return Ratings(
        claim=answers.claim,
        agent=answers.agent,
        organisation=answers.agent,
        value=answers.rating,
        made_at=no_time,
        released_at=no_time,
        claim_count=claim_count,
        agent_count=answers.agent_count,
    )


def predict(ratings: Ratings, consensus: Floats, judged: Ints, reference: Floats) -> Prediction:
    """Predict the chance of each reference on each claim, never from the claim's own.

    Args:
        ratings: One rating for each claim and agent that has any.
        consensus: Each claim's truthiness by the ratings alone.
        judged: The claims that have a reference.
        reference: The reference of each of those.
    """
    mean = _mean_ratings(ratings)
    gap = _standardised(mean - consensus)
    shared = np.column_stack([np.ones(len(mean)), _standardised(consensus), gap])
    departures = _departures(ratings, mean)
    features = sparse.hstack([sparse.csr_array(shared), departures], format="csr")
    centre = np.concatenate([np.zeros(shared.shape[1]), departures.mean(axis=0)])

    sample = features[judged].toarray() - centre
    target = reference - consensus[judged]
    shared_prior = np.sqrt(SHARED_VARIANCE) * np.eye(shared.shape[1])
    parts = [_regress(sample, target, block_diag(shared_prior, p)) for p in _priors(departures)]
    fits = Regressions(*(np.concatenate(columns, axis=-1) for columns in zip(*parts, strict=True)))

    weights = softmax(fits.log_evidence)
    coefficients = fits.coefficients @ weights
    prediction = consensus + features @ coefficients - centre @ coefficients
    noise = np.full(len(mean), fits.noise @ weights)
    weights = softmax(fits.left_out_log_evidence, axis=1)
    prediction[judged] = consensus[judged] + np.sum(weights * fits.left_out_prediction, axis=1)
    noise[judged] = np.sum(weights * fits.left_out_noise, axis=1)
    return _chances(ratings, prediction, noise, judged=judged, cell=grid_cell(reference))


def _mean_ratings(ratings: Ratings) -> Floats:
    """Give each claim's mean rating, or the mean of all ratings if nobody rated it."""
    count = np.bincount(ratings.claim, minlength=ratings.claim_count)
    total = np.bincount(ratings.claim, ratings.value, ratings.claim_count)
    usual = ratings.value.mean() if len(ratings) else 0.5
    return np.where(count > 0, total / np.maximum(count, 1), usual)


def _standardised(values: Floats) -> Floats:
    return (values - values.mean()) / np.sqrt(values.var() + NEGLIGIBLE)


def _departures(ratings: Ratings, mean: Floats) -> sparse.csr_array:
    """Tabulate each busy agent's gap from each claim's mean, with 0 where it gave no rating."""
    count = np.bincount(ratings.agent, minlength=ratings.agent_count)
    busiest = np.argsort(-count, stable=True)[: min(BUSIEST, np.count_nonzero(count))]
    column = np.full(len(count), -1)
    column[busiest] = np.arange(len(busiest))
    busy = ratings.take(column[ratings.agent] >= 0)
    return sparse.csr_array(
        (busy.value - mean[busy.claim], (busy.claim, column[busy.agent])),
        shape=(len(mean), max(len(busiest), 1)),
    )


def _priors(departures: sparse.csr_array) -> list[Floats]:
    """For each of DEPARTURE_PRIORS, a square root of the coefficients' covariance."""
    some = departures[:: 1 + departures.shape[0] // CLAIMS_FOR_COMPONENTS].toarray()
    some -= some.mean(axis=0)
    variances, components = np.linalg.eigh(some.T @ some / len(some))
    variances = variances.clip(0)
    return [
        components * np.sqrt(variance * variances ** (power - 1) / np.sum(variances**power))
        if variances.max() > NEGLIGIBLE
        else np.zeros_like(components)
        for power, variance in DEPARTURE_PRIORS
    ]


def _regress(features: Floats, target: Floats, prior: Floats) -> Regressions:
    """Ridge regression for each of PENALTIES, with the noise integrated out."""
    scaled = features @ prior
    eigenvalues, rotation = np.linalg.eigh(scaled.T @ scaled)
    rotated = scaled @ rotation
    inverse = 1 / (eigenvalues.clip(0)[:, None] + PENALTIES)
    coefficients = inverse * (target @ rotated)[:, None]
    residual = target[:, None] - rotated @ coefficients
    squares = target @ residual + PRIOR_NOISE
    simplicity = np.log(inverse * PENALTIES).sum(axis=0)

    slack = 1 - rotated**2 @ inverse  # one less the leverage
    others_squares = squares - residual**2 / slack
    count = len(target)
    return Regressions(
        coefficients=prior @ rotation @ coefficients,
        noise=squares / (count + 1),
        log_evidence=(simplicity - (count + 1) * np.log(squares)) / 2,
        left_out_prediction=target[:, None] - residual / slack,
        left_out_noise=others_squares / count,
        left_out_log_evidence=(simplicity - np.log(slack) - count * np.log(others_squares)) / 2,
    )


def _chances(
    ratings: Ratings, prediction: Floats, noise: Floats, *, judged: Ints, cell: Ints
) -> Prediction:
    """A bell about each prediction, rounded to the nearest value that referees use, or 0 or 1.

    The chance of being above each step between two such values is recalibrated on its own.
    """
    uses = np.bincount(cell, minlength=len(GRID))
    uses[[0, -1]] += len(cell)  # 0 and 1 are always in use
    # A value that only its own reference uses is unknown to a judged claim.
    own_steps = _steps(uses - np.eye(len(GRID))[cell] > 0)

    values, mean = np.flatnonzero(uses), _mean_ratings(ratings)
    odds = []
    for below, above in pairwise(values):
        # The share above the step tells a panel that says "partial" from one that is split.
        height = (ratings.value - GRID[below]) / (GRID[above] - GRID[below])
        votes = _mean_ratings(replace(ratings, value=height.clip(0, 1)))
        columns = map(_standardised, (prediction, votes - mean))
        features = np.column_stack([np.ones(len(votes)), *columns]) * RECALIBRATION_PRIOR
        step = np.full(len(votes), (GRID[below] + GRID[above]) / 2)
        step[judged] = own_steps[:, below]
        offset = PROBIT_TO_LOGIT * (prediction - step) / np.sqrt(noise)
        odds.append(
            recalibrate(offset=offset, features=features, judged=judged, outcome=cell > below)
        )
    above_steps = LogOdds(*np.stack(odds, axis=-1))
    at_least = np.minimum.accumulate(above_steps.chance(), axis=1)
    chances = np.zeros((len(prediction), len(GRID)))
    chances[:, values] = -np.diff(at_least, prepend=1.0, append=0.0, axis=1)
    ends = (above_steps.chance_at(side * INTERVAL_DEVIATIONS) for side in (-1, 1))
    return Prediction(chances, np.column_stack([end @ np.diff(GRID[values]) for end in ends]))


def _steps(in_use: Flags) -> Floats:
    """For each row and each gap in GRID: halfway between the nearest values in use either side."""
    below = np.maximum.accumulate(np.where(in_use, GRID, 0.0), axis=1)[:, :-1]
    above = np.minimum.accumulate(np.where(in_use, GRID, 1.0)[:, ::-1], axis=1)[:, -2::-1]
    return (below + above) / 2
