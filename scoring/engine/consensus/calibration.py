"""Stage 3: from a claim's weighted ratings to a distribution over its truthiness.

All that matters of the ratings is their tally: the sums of w, w·r and w·r·(1 − r). Sums can be
added to and taken from, so points and histories use the same calibration as the published figures.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import sparse
from scipy.special import betainc

from scoring.arrays import GRID, Floats, Ints
from scoring.engine.consensus.constants import CONSTANTS
from scoring.engine.consensus.voices import ramp, sum_by_claim
from scoring.engine.consensus.weights import Comparison
from scoring.engine.ratings import Ratings

CELLS = len(GRID)
FLAT = np.full(CELLS, 1 / CELLS)
TRUE_SIDE = np.heaviside(np.arange(CELLS) - CELLS // 2, 0.5)  # the middle cell is half true
_EDGES = np.concatenate([[0.0], (GRID[1:] + GRID[:-1]) / 2, [1.0]])
_MEANS, _WIDTHS = 101, 41  # the Beta distributions that are tabulated


def terms(weight: Floats, value: Floats) -> list[Floats]:
    """Return what each rating adds to its claim's tally: w, w·r and w·r·(1 − r)."""
    weighted = weight * value
    return [weight, weighted, weighted * (1 - value)]


def tally(standing: Ratings, share: Floats, weight: Floats) -> Floats:
    """Sum each claim's ratings into its tally, a column of an array of 3 × claims.

    Args:
        standing: Each agent's latest ratings.
        share: Each rating's share of its organisation's voice.
        weight: Each agent's weight.
    """
    rows = terms(share * weight[standing.agent], standing.value)
    return np.array([sum_by_claim(standing, row) for row in rows])


def variances(tallies: Floats) -> tuple[Floats, Floats]:
    """Each tally's sum of squares about its mean, and the most that ratings in 0 to 1 can have."""
    weight, total, partial = tallies
    most = total * (weight - total) / (weight + 1e-12)
    return most - partial, most


@dataclass(frozen=True)
class Calibration:
    """What a benchmark's claims have in common, which turns any tally into a posterior."""

    average: float  # the benchmark's mean rating
    dispersion: float  # of ratings around their claim's mean: 0 if exact, 1 if true or false
    shared_error: float  # how far true-or-false raters' errors would correlate
    prior: Floats  # GRID
    guessing: float = 0  # the chance that the agents only guess

    def mixture(self, tallies: Floats) -> "Mixture":
        weight, total, _ = tallies
        squares, most = variances(tallies)
        spread = CONSTANTS.prior_spread
        dispersion = ((squares + spread * self.dispersion) / (most + spread)).clip(1e-6, 1)
        # Rounding to a verdict is an error that all raters share, so coarser ones share more.
        shared = self.shared_error * dispersion**2
        floor = CONSTANTS.shared_width * shared
        prior = CONSTANTS.prior_voices * dispersion
        prior_share = self.guessing + (1 - self.guessing) * (prior / (weight + prior)) ** 2
        return Mixture(
            mean=(total + prior * self.average) / (weight + prior),
            width=floor + (1 - floor) * dispersion / (weight + dispersion),
            flat_share=CONSTANTS.outliers * shared * (1 - prior_share),
            prior_share=prior_share,
        )

    def mean(self, tallies: Floats) -> Floats:
        mixture = self.mixture(tallies)
        mean, prior_mean = mixture.mean, self.prior @ GRID
        return mean + mixture.flat_share * (0.5 - mean) + mixture.prior_share * (prior_mean - mean)

    def components(self) -> Floats:
        """The distributions that posteriors are mixed from, each a row over GRID."""
        return np.vstack([_beta_cells(), FLAT, self.prior])

    def posterior(self, tallies: Floats) -> Floats:
        """Give each tally's distribution over GRID, a row each."""
        return self.mixture(tallies).of(self.components())


@dataclass(frozen=True)
class Mixture:
    """Posteriors, each a Beta distribution with a little of a flat one and of the prior."""

    mean: Floats  # the Beta's
    width: Floats  # its variance over mean × (1 − mean), which is 1 / (a + b + 1)
    flat_share: Floats
    prior_share: Floats

    def parts(self) -> list[tuple[Ints | int, Floats]]:
        """List the rows of `Calibration.components` to mix, each with its share.

        The Beta is interpolated between the four tabulated ones around its mean and width.
        """
        mean_position = self.mean * (_MEANS - 1)
        width_position = np.sqrt(self.width) * (_WIDTHS - 1)
        mean_index = np.minimum(mean_position.astype(np.int64), _MEANS - 2)
        width_index = np.minimum(width_position.astype(np.int64), _WIDTHS - 2)
        row = mean_index * _WIDTHS + width_index
        flat_row = _MEANS * _WIDTHS
        prior_row = flat_row + 1

        beta_share = 1 - self.flat_share - self.prior_share
        higher = beta_share * (mean_position - mean_index)
        lower = beta_share - higher
        wider = width_position - width_index
        narrower = 1 - wider
        return [
            (row, lower * narrower),
            (row + 1, lower * wider),
            (row + _WIDTHS, higher * narrower),
            (row + (_WIDTHS + 1), higher * wider),
            (flat_row, self.flat_share),
            (prior_row, self.prior_share),
        ]

    def of(self, components: Floats) -> Floats:
        """Each mixture of these rows, which are `components` or a linear function of them."""
        parts = self.parts()
        count, each = len(self.mean), len(parts)
        rows, shares = np.empty((count, each), np.int32), np.empty((count, each))
        for column, (row, share) in enumerate(parts):
            rows[:, column], shares[:, column] = row, share
        starts = np.arange(0, rows.size + 1, each, dtype=np.int32)
        mixing = sparse.csr_array((shares.ravel(), rows.ravel(), starts), (count, len(components)))
        return mixing @ components


def calibrate(comparison: Comparison, weight: Floats) -> Calibration:
    """Learn what a benchmark's claims have in common. Each claim counts about once."""
    ratings, organisations = comparison.ratings, comparison.organisations
    weights = weight[ratings.agent] * organisations.share
    tallies = tally(ratings, organisations.share, weight)
    size = tallies[0] + CONSTANTS.prior_voices
    importance = weights * comparison.information / size[ratings.claim]
    claims, rated, _ = tallies @ (1 / size)
    flat = CONSTANTS.prior_claims
    others = comparison.others_mean(weight)
    calibration = Calibration(
        average=(rated + flat / 2) / (claims + flat),
        dispersion=_dispersion(comparison, weights, importance / size[ratings.claim]),
        shared_error=_shared_error(ratings.value, others, importance),
        prior=FLAT,
    )
    seen = (tallies[0] / size) @ calibration.posterior(tallies)
    prior = (seen + flat * FLAT) / (claims + flat)
    return replace(calibration, prior=prior, guessing=comparison.guessing(others, weight))


def _dispersion(comparison: Comparison, weights: Floats, importance: Floats) -> float:
    """Estimate Σ (r − s)² / Σ (r(1 − s) + s(1 − r)), over pairs of ratings r, s of one claim."""
    value = comparison.ratings.value
    weight, total = comparison.others(weights), comparison.others(weights * value)
    most = importance @ (value * weight + total - 2 * value * total)
    partial = 2 * importance @ (weight * value * (1 - value))
    return float(np.clip(1 - partial / (most + CONSTANTS.prior_dispersion), 0, 1))


def _shared_error(value: Floats, others: Floats, importance: Floats) -> float:
    """Estimate how far raters share their errors, from 0 to 1.

    Once the others' side is known, their margin predicts a rating only if errors are shared.
    """
    side = ramp(others, CONSTANTS.true_side)
    # Weighted least squares, with the slope on `others` drawn towards 1.
    features = others, side, 1 - side
    weighted = (feature * importance for feature in features)
    sums = np.array([[each @ column for column in (*features, value)] for each in weighted])
    prior = np.diag([CONSTANTS.prior_slope, 1e-6, 1e-6])
    slope = np.linalg.solve(sums[:, :3] + prior, sums[:, 3] + prior[0])[0]
    return float(np.clip(slope, 0, 1))


def interval(posterior: Floats, mean: Floats) -> tuple[Floats, Floats]:
    """Give each posterior's central 90%, widened if need be to hold its mean."""
    below = posterior @ np.triu(np.ones((CELLS, CELLS)), 1)  # the mass in the cells before each
    mass = posterior + 1e-12

    def quantile(level: float) -> Floats:
        share_of_cell = np.clip((level - below) / mass, 0, 1)
        return share_of_cell @ np.diff(_EDGES)

    return np.minimum(quantile(0.05), mean), np.maximum(quantile(0.95), mean).clip(max=1)


@cache
def _beta_cells() -> Floats:
    """Beta distributions' mass in each cell, with a row for each mean and square root of width.

    Interpolating in this table is a hundred times quicker than `betainc`.
    """
    mean = np.linspace(1e-6, 1 - 1e-6, _MEANS)[:, None, None]
    size = np.linspace(1e-3, 1 - 1e-6, _WIDTHS)[:, None] ** -2 - 1
    return np.diff(betainc(mean * size, (1 - mean) * size, _EDGES)).reshape(-1, CELLS)
