"""Whether one agent really leads another, and which ranks the sample leaves open."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from scoring.arrays import Flags, Floats, Ints
from scoring.scorecard.confusion import share
from scoring.scorecard.estimates import Estimator
from scoring.scorecard.figures import FIGURES, Figure
from scoring.scorecard.intervals import CONFIDENCE, quantile, rounded
from scoring.scorecard.sample import Answers, References

PAIRED_LEADERS = 50  # further down a board, ranks go by whether two agents' own intervals overlap


class Difference(NamedTuple):
    """The first agent's figure less the second's, with its paired 95% interval."""

    value: float
    low: float
    high: float
    p_value: float
    # The variance from the choice of claims, which no verdict can lower, and from the sample.
    claims_variance: float
    sample_variance: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0


def compare(
    answers: Answers,
    references: References,
    *,
    first: int,
    second: int,
    figure: str,
    lead: float,
    macro: Flags | None = None,
) -> Difference:
    """The paired interval about one agent's lead over another.

    Args:
        answers: they need hold only these two agents' answers to the sampled claims.
        references: the whole, or the sampled claims alone, as `on_claims` gives them.
        first: an agent's number.
        second: another's.
        figure: the name of the figure.
        lead: the first's figure less the second's, as the scorecard has them.
        macro: the scorecard's classes, as in `references.classes_that_count()` on the whole.
    """
    estimator = Estimator(answers.of_agents(np.array([first, second])), references, macro)
    return Pairs(estimator, FIGURES[figure]).between(0, 1, lead)


class Pairs:
    """Paired differences among a few agents, on one figure. Each array is agents × agents."""

    def __init__(self, estimator: Estimator, figure: Figure) -> None:
        references = estimator.references
        real, residual, lowest, highest, made_up, freedom = estimator.influence(figure)
        weight = references.weight[references.judged]
        self.claims = max(float(references.weight.sum()), 1)
        self.span = figure.most - figure.least
        self.claims_variance = _squared_distances(real, weight)
        self.sample_variance = _squared_distances(residual, weight * (weight - 1))
        self.sample_variance += (made_up[:, None] + made_up) / 2
        self.freedom = np.fmax(np.minimum(freedom[:, None], freedom), 1).round(1)
        # How far each lead would fall if every claim that was passed over went against it.
        passed_weight = references.weight[references.passed_over]
        falls = [(highest - own).max(axis=2) @ passed_weight for own in lowest]
        self.could_lose = np.array(falls).clip(0)

    def between(self, first: int, second: int, lead: float) -> Difference:
        """Compare two agents. `lead` is the first's figure less the second's."""
        pair, leads = (first, second), np.full_like(self.freedom, lead)
        low, high = self.intervals(leads)
        sure_lead = max(lead - self.could_lose[pair], -lead - self.could_lose.T[pair], 0)
        errors = np.nan_to_num(share(np.array(sure_lead), self._error(leads)[pair]))
        return Difference(
            value=float(rounded(leads)[pair]),
            low=float(low[pair]),
            high=float(high[pair]),
            p_value=float(2 * stdtr(self.freedom[pair], -errors)),
            claims_variance=float(self.claims_variance[pair] + lead**2 / self.claims),
            sample_variance=float(self.sample_variance[pair]),
        )

    def intervals(self, leads: Floats) -> tuple[Floats, Floats]:
        margin = quantile(self.freedom, CONFIDENCE) * self._error(leads)
        low = np.fmax(leads - self.could_lose - margin, -self.span)
        high = np.fmin(leads + self.could_lose.T + margin, self.span)
        return rounded(low), rounded(high)

    def _error(self, leads: Floats) -> Floats:
        # Taken about no lead, as in McNemar's test, or a handful of wins would look too sure.
        return np.sqrt(self.claims_variance + leads**2 / self.claims + self.sample_variance)


def _squared_distances(rows: Floats, weight: Floats) -> Floats:
    """Σ weight × (one row − another)², for each pair of rows."""
    products = (rows * weight) @ rows.T
    squares = np.diag(products)
    return np.maximum(squares[:, None] + squares - 2 * products, 0)


def open_ranks(
    estimator: Estimator, figure: Figure, ranked: Ints, value: Floats, low: Floats, high: Floats
) -> tuple[Ints, Ints]:
    """The best and worst rank of each of the `ranked` agents, who come best first.

    An agent could have any rank that does not put it past one that it clearly leads or trails.
    """
    value, low, high = value[ranked], low[ranked], high[ranked]
    clearly_ahead = len(ranked) - np.searchsorted(np.sort(low), high, side="right")
    clearly_behind = np.searchsorted(np.sort(high), low, side="left")

    count = min(len(ranked), PAIRED_LEADERS)
    if count > 1:
        leaders = estimator.answers.of_agents(ranked[:count])
        pairs = Pairs(Estimator(leaders, estimator.references, estimator.macro), figure)
        leads = pairs.intervals(value[:count, None] - value[:count])[0] > 0
        counted_already = low[:count, None] > high[:count]
        clearly_ahead[:count] += leads.sum(axis=0) - counted_already.sum(axis=0)
        clearly_behind[:count] += leads.sum(axis=1) - counted_already.sum(axis=1)
    return 1 + clearly_ahead, len(ranked) - clearly_behind


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p-value corrected for the number of comparisons, by Holm's method."""
    order = np.argsort(p_values, stable=True)
    adjusted = np.empty(len(order))
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.maximum.accumulate(scaled).clip(max=1)
    return adjusted.tolist()
