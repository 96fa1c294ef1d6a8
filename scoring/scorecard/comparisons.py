"""Whether one agent really leads another, and which ranks the sample leaves open."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from scoring.arrays import Flags, Floats, Ints
from scoring.scorecard.confusion import share
from scoring.scorecard.estimates import Estimator
from scoring.scorecard.figures import FIGURES, Figure
from scoring.scorecard.intervals import CONFIDENCE, Influence, quantile, rounded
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
    """Paired differences among a few agents, on one figure."""

    def __init__(self, estimator: Estimator, figure: Figure) -> None:
        references = estimator.references
        self.influence: Influence = estimator.influence(figure)
        self.weight = references.weight[references.judged]
        self.passed_weight = references.weight[references.passed_over]
        self.claims = max(float(references.weight.sum()), 1)
        self.span = figure.most - figure.least

    def between(self, first: int, second: int, lead: float) -> Difference:
        columns = self.against_all(first, np.full(len(self.influence.real), lead))
        return Difference(*(float(column[second]) for column in columns))

    def against_all(self, first: int, leads: Floats) -> tuple[Floats, ...]:
        """The fields of `Difference`, for one agent against each, given its lead over each."""
        real, residual, lowest, highest, made_up, freedom = self.influence
        # Taken about no lead, as in McNemar's test, or a handful of wins would look too sure.
        claims_variance = (real[first] - real) ** 2 @ self.weight + leads**2 / self.claims
        sample_variance = (residual[first] - residual) ** 2 @ (self.weight * (self.weight - 1))
        sample_variance += (made_up[first] + made_up) / 2
        error = np.sqrt(claims_variance + sample_variance)
        could_lose = -((lowest[first] - highest).min(axis=2) @ self.passed_weight).clip(max=0)
        could_gain = ((highest[first] - lowest).max(axis=2) @ self.passed_weight).clip(min=0)

        freedom = np.fmax(np.minimum(freedom[first], freedom), 1).round(1)
        margin = quantile(freedom, CONFIDENCE) * error
        low = np.fmax(leads - could_lose - margin, -self.span)
        high = np.fmin(leads + could_gain + margin, self.span)
        sure_lead = np.maximum(leads - could_lose, -leads - could_gain).clip(0)
        p_value = 2 * stdtr(freedom, -np.nan_to_num(share(sure_lead, error)))
        return (
            rounded(leads),
            rounded(low),
            rounded(high),
            p_value,
            claims_variance,
            sample_variance,
        )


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
        leads = np.array(
            [pairs.against_all(n, value[n] - value[:count])[1] > 0 for n in range(count)]
        )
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
