"""Chances that mean what they say: the predictor's, corrected by how its forecasts turned out.

    log odds = offset + features · coefficients

This is Platt scaling as a Bayesian logistic regression, by Laplace's approximation. With few
judged claims the prior keeps it near the offset. A judged claim is forecast by one Newton step
away from its own outcome (Rad and Maleki, "A scalable estimate of the out-of-sample prediction
error via approximate leave-one-out cross-validation", 2020).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from scoring.arrays import Flags, Floats, Ints

MOST_STEPS = 50
LONGEST_STEP = 2.0  # in log odds, so that Newton's method cannot overshoot
SETTLED = 1e-9


class LogOdds(NamedTuple):
    mean: Floats
    variance: Floats

    def chance(self) -> Floats:
        """Give the chance, averaged over the doubt in the log odds (MacKay's approximation)."""
        return expit(self.mean / np.sqrt(1 + np.pi * self.variance / 8))

    def chance_at(self, deviations: float) -> Floats:
        return expit(self.mean + deviations * np.sqrt(self.variance))


def recalibrate(*, offset: Floats, features: Floats, judged: Ints, outcome: Flags) -> LogOdds:
    """Each claim's log odds of an outcome, learned from the judged claims but never its own.

    Args:
        offset: for each claim, the log odds before any correction.
        features: claims × features, each scaled so that its coefficient's prior is standard normal.
        judged: the claims whose outcome is known.
        outcome: for each of those, whether it came about.
    """
    sample, prior = features[judged], np.eye(features.shape[1])
    coefficients = np.zeros(features.shape[1])
    for _ in range(MOST_STEPS):
        chance = expit(offset[judged] + sample @ coefficients)
        curvature = chance * (1 - chance)
        covariance = np.linalg.inv(prior + sample.T @ (sample * curvature[:, None]))
        step = covariance @ (sample.T @ (outcome - chance) - coefficients)
        length = np.abs(sample @ step).max()
        if length < SETTLED:
            break
        coefficients += step * min(1, LONGEST_STEP / length)

    mean = offset + features @ coefficients
    variance = np.einsum("cf,cf->c", features @ covariance, features)
    variance[judged] /= 1 - curvature * variance[judged]
    mean[judged] -= variance[judged] * (outcome - chance)
    return LogOdds(mean, variance)
