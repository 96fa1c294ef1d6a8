"""The figures that are a weighted mean of each answer's own score, such as closeness or ROUGE."""

import numpy as np

from scoring.arrays import Floats
from scoring.scorecard.confusion import share
from scoring.scorecard.figures import MeanFigure
from scoring.scorecard.intervals import MADE_UP, Estimate, Influence, trust
from scoring.scorecard.sample import Answers, References


class Means:
    """One figure: a total of scores over a total of their weights. Every claim given counts."""

    def __init__(self, answers: Answers, references: References, figure: MeanFigure) -> None:
        self.figure, self.references, self.answers = figure, references, answers
        is_judged, weight = references.judged, references.weight
        if not figure.needs_reference:
            is_judged, weight = np.ones_like(is_judged), np.ones_like(weight)
        self.passed_over = answers.take((~is_judged & references.sampled)[answers.claim])
        self.marks = answers.take(is_judged[answers.claim])
        self.weight = weight[self.marks.claim]
        self.real = _weighted(*figure.scores(self.marks, references))
        self.expected = self._expected(self.marks)

        scored = np.where(self.real[1] > 0, self.weight, 0.0)
        self.scored = self.marks.sum_by_agent(scored)
        self.typical_weight = share(self.marks.sum_by_agent(scored * self.weight), self.scored)
        self.freedom = self.scored / self.typical_weight - 1
        self.most = np.full(answers.agent_count, figure.most)
        if np.isinf(figure.most):  # an amount has no ceiling, so twice the largest seen stands in
            self.most[:] = 0
            np.maximum.at(self.most, self.marks.agent, 2 * self.real[0])

    def estimate(self) -> Estimate:
        marks, weight, figure = self.marks, self.weight, self.figure
        known = _totals(marks, self.real)
        if self._has_predictor:
            known += _totals(self.answers, self._expected(self.answers))
            known -= _totals(marks, self.expected)
        correction = _totals(marks, (weight - 1) * (self.real - self.expected))
        total = np.maximum(known[1] + correction[1], _totals(marks, self.real)[1])
        uncorrected = share(known[0], known[1])
        move = share(correction[0] - uncorrected * correction[1], total)

        real, residual = self._influence(uncorrected + move, total)
        noise = marks.sum_by_agent(weight * (weight - 1) * residual**2)
        value = uncorrected + move * (trust(move**2, noise) if self._has_predictor else 1)
        if self._has_predictor:  # whose doubts are not held against a faultless agent
            perfect = marks.sum_by_agent(self.real[0] == figure.most)
            value[perfect == np.sum(~np.isnan(self.references.rating))] = figure.most
        value = np.where(self.scored > 0, value.clip(figure.least, self.most), np.nan)
        lowest, highest = self._if_judged(value, total)
        passed_over_weight = self.references.weight[self.passed_over.claim]
        middle, count = (figure.least + self.most) / 2, self.freedom + 1
        return Estimate(
            value=value,
            variance=marks.sum_by_agent(weight * real**2) + noise + self._made_up(value, total),
            smoothed=(count * value + 2 * MADE_UP * middle) / (count + 2 * MADE_UP),
            freedom=self.freedom,
            least=figure.least,
            most=self.most,
            could_lose=self.passed_over.sum_by_agent(-passed_over_weight * lowest).clip(0),
            could_gain=self.passed_over.sum_by_agent(passed_over_weight * highest).clip(0),
        )

    def influence(self) -> Influence:
        """Taken about the sample's own mean, so that a stored sample is enough."""
        references, judged = self.references, self.references.judged
        totals = _totals(self.marks, references.weight[self.marks.claim] * self.real)
        value, total = share(totals[0], totals[1]), totals[1]
        real, residual, lowest, highest = np.zeros((4, self.answers.agent_count, len(judged)))
        marks = self.marks.agent, self.marks.claim
        passed_over = self.passed_over.agent, self.passed_over.claim
        real[marks], residual[marks] = self._influence(value, total)
        lowest[passed_over], highest[passed_over] = self._if_judged(value, total)
        return Influence(
            real=real[:, judged],
            residual=residual[:, judged],
            lowest=lowest[:, ~judged, None],
            highest=highest[:, ~judged, None],
            made_up=self._made_up(value, total),
            freedom=self.freedom,
        )

    @property
    def _has_predictor(self) -> bool:
        return bool(self.figure.expected and self.references.forecast)

    def _expected(self, answers: Answers) -> Floats:
        if self.figure.expected and self.references.forecast:
            return _weighted(*self.figure.expected(answers, self.references))
        return np.zeros((2, len(answers)))

    def _influence(self, value: Floats, total: Floats) -> tuple[Floats, Floats]:
        """Return how far each judged answer moves its agent's mean.

        The first array is the whole effect, and the second the part that the predictor did not
        expect.
        """
        value, total = value[self.marks.agent], total[self.marks.agent]
        real = share(self.real[0] - value * self.real[1], total)
        expected = share(self.expected[0] - value * self.expected[1], total)
        return real, real - expected

    def _if_judged(self, value: Floats, total: Floats) -> tuple[Floats, Floats]:
        """Give each passed-over answer's residual, at the lowest score and at the highest."""
        agent, expected = self.passed_over.agent, self._expected(self.passed_over)
        assumed = share(expected[0] - value[agent] * expected[1], total[agent])
        step = self._step(total)[agent]
        lowest, highest = self.figure.least - value[agent], (self.most - value)[agent]
        return step * lowest - assumed, step * highest - assumed

    def _made_up(self, value: Floats, total: Floats) -> Floats:
        """The variance from made-up claims at each end of the range."""
        distances = (self.most - value) ** 2 + (value - self.figure.least) ** 2
        return MADE_UP * distances * (self.typical_weight * self._step(total)) ** 2

    def _step(self, total: Floats) -> Floats:
        """The share of the mean that one usual claim holds."""
        usual = share(self.marks.sum_by_agent(self.weight * self.real[1]), self.scored)
        return share(usual, total)


def _weighted(score: Floats, weight: Floats) -> Floats:
    """Two rows: each score times its weight, and the weight. Both are 0 where it does not apply."""
    product = score * weight
    return np.where(np.isnan(product), 0.0, [product, weight])


def _totals(answers: Answers, rows: Floats) -> Floats:
    return np.array([answers.sum_by_agent(row) for row in rows])
