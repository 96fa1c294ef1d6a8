"""An estimate, the interval about it, and what both kinds of figure do to keep it honest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy  # loads `special` on first use, and so not whenever Django starts

from scoring.arrays import Floats
from scoring.scorecard.confusion import share

CONFIDENCE = 0.95
# A sample with no error of some kind does not prove that there is none. So a variance is taken as
# if each class had this many more claims that were wrong and unforeseen, and as many right.
MADE_UP = 0.5
PLACES = 12  # so that the order of a sum cannot break a tie


class Interval(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    """One figure for each agent. Its value is NaN where the sample says nothing of it."""

    value: Floats
    variance: Floats
    smoothed: Floats  # the value with the made-up claims, at which the variance was taken
    freedom: Floats  # the variance's degrees of freedom
    least: float
    most: Floats
    # How far the value would move if each claim that was passed over went against it, or for it.
    could_lose: Floats
    could_gain: Floats

    def interval(self, confidence: float = CONFIDENCE) -> tuple[Floats, Floats]:
        """Wilson's interval, for the number of claims at which a plain share has this variance.

        Unlike the value plus or minus a margin, it stays in range and holds near 0 and 1.
        """
        span = self.most - self.least
        value = np.nan_to_num(share(self.value - self.least, span)).clip(0, 1)
        spread = (self.smoothed - self.least) * (self.most - self.smoothed)
        size = share(spread, self.variance)
        size = np.where(size > 0, size, np.fmax(self.freedom + 1, 1))
        pull = quantile(self.freedom, confidence) ** 2 / size
        centre = (value + pull / 2) / (1 + pull)
        margin = np.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
        low = self.least + span * (centre - margin) - self.could_lose
        high = self.least + span * (centre + margin) + self.could_gain
        low, high = rounded(np.fmax(low, self.least)), rounded(np.fmin(high, self.most))
        return np.minimum(low, self.value), np.maximum(high, self.value)

    def of(self, agent: int, confidence: float = CONFIDENCE) -> Interval:
        low, high = self.interval(confidence)
        return Interval(float(self.value[agent]), float(low[agent]), float(high[agent]))


class Influence(NamedTuple):
    """How far each sampled claim moves one figure, for each agent. A comparison pairs these."""

    real: Floats  # agents × judged claims
    residual: Floats  # the same, less what the predictor expected
    # Agents × claims passed over × outcomes: the range of the residual, had each been judged.
    lowest: Floats
    highest: Floats
    made_up: Floats  # for each agent, the variance that its made-up claims add
    freedom: Floats


def trust(correction_squared: Floats, noise: Floats) -> Floats:
    """How much of the sample's correction to apply: Thompson's shrinkage, z² / (1 + z²).

    A correction no larger than its own noise is about halved, and a clear one stands. What is
    held back is never more than half a standard error, however wrong the predictor is.
    """
    return np.nan_to_num(share(correction_squared, correction_squared + noise), nan=1.0)


def quantile(freedom: Floats, confidence: float) -> Floats:
    """How many standard errors a two-sided interval reaches, by Student's distribution."""
    distinct, place = np.unique(np.fmax(freedom, 1).round(1), return_inverse=True)
    return scipy.special.stdtrit(distinct, (1 + confidence) / 2)[place].reshape(freedom.shape)


def rounded(values: Floats) -> Floats:
    return values.round(PLACES) + 0.0  # adding 0 turns -0.0 into 0.0
