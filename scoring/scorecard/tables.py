"""Each agent's confusion table as it would be on every claim, and the figures that come from it.

Arrays are agents × the reference's class × the answer's class, with no answer last. An agent's
skipped claims are all the claims less those it answered, so the work goes by answers given.
"""

from functools import cached_property

import numpy as np

from scoring.arrays import Flags, Floats
from scoring.scorecard.classes import NO_VERDICT
from scoring.scorecard.confusion import Confusion, share
from scoring.scorecard.figures import TableFigure
from scoring.scorecard.intervals import MADE_UP, Estimate, Influence, trust
from scoring.scorecard.sample import Answers, References, on_claims

LEAST_NOISE_LEFT = 1 / 3  # a correction can be small by luck, though the predictor is off


class Tables:
    """Estimates the table figures. It takes every claim of `references` as one that counts."""

    def __init__(self, answers: Answers, references: References, macro: Flags) -> None:
        self.answers, self.references, self.macro = answers, references, macro
        self.marks = answers.take(references.sampled[answers.claim])
        self.size = len(references.classes.names)
        # Both are claims × classes. With no predictor nothing is expected, and the sample is all.
        self.real = (references.verdict[:, None] == np.arange(self.size)).astype(float)
        forecast = references.forecast
        self.expected = forecast.classes if forecast else np.zeros_like(self.real)
        # The correction and its noise come from the judged claims alone, which are far fewer.
        judged = references.judged
        self._judged_answers, _ = on_claims(self.marks, references, judged)
        self._judged_weight, self._judged_expected = (
            references.weight[judged],
            self.expected[judged],
        )
        self._residual = self.real[judged] - self._judged_expected

    @cached_property
    def estimated(self) -> Confusion:
        references = self.references
        if references.judged.all():
            return self._confusion(self._seen)
        added = self._correction * self._trust[:, None, :]
        if references.forecast:
            added += self._tally(
                self.answers, np.where(references.judged[:, None], 0.0, self.expected)
            )
        cells = self._seen + added.clip(0)
        # The predictor's doubts are not held against an agent that the sample never faults.
        is_faultless = np.einsum("akk->a", self._seen[:, :, :-1]) == references.judged.sum()
        if references.judged.any() and is_faultless.any():
            given = cells[is_faultless, :, :-1].sum(axis=1)
            cells[is_faultless, :, :-1] = given[:, None, :] * np.eye(self.size)
        return self._confusion(cells)

    def estimate(self, figure: TableFigure) -> Estimate:
        references, smoothed = self.references, self._smoothed_estimate
        slopes = smoothed.slopes(figure.formula)
        variance = np.sum(smoothed.cells * slopes**2, axis=(1, 2))
        if not references.judged.all():
            noise = np.einsum("akj,aklj,alj->aj", slopes, self._residual_products, slopes)
            variance += np.sum(noise * self._noise_left, axis=1)
            # The predictor expected the class that the agent gave, and both were wrong.
            surprise = slopes[:, :, :-1] - np.einsum("ajj->aj", slopes[:, :, :-1])[:, None, :]
            weight = references.typical_weight
            variance += weight * (weight - 1) * np.sum(self._made_up * surprise**2, axis=(1, 2))
        could_lose, could_gain = self._passed_over(slopes)

        is_judged = self.marks.sum_by_agent(references.judged[self.marks.claim]) > 0
        is_judged &= ~np.isnan(figure.formula(self._confusion(self._seen)))
        value = figure.formula(self.estimated).clip(figure.least, figure.most)
        return Estimate(
            value=np.where(is_judged, value, np.nan),
            variance=variance,
            smoothed=figure.formula(smoothed),
            freedom=np.full(len(value), references.effective_size - 1),
            least=figure.least,
            most=np.full(len(value), figure.most),
            could_lose=could_lose,
            could_gain=could_gain,
        )

    def influence(self, figure: TableFigure) -> Influence:
        """Work out how far each judged claim moves the figure, for each agent.

        The figure's slopes are taken at the sample's own table, so that a stored sample is enough.
        """
        references, answers, judged = self.references, self.answers, self.references.judged
        weighted = self._tally(answers, references.weight[:, None] * self.real)
        weighted *= references.weight.sum() / (references.weight[judged].sum() or 1)
        slopes = self._smoothed(weighted).slopes(figure.formula)
        given = np.full((answers.agent_count, len(judged)), NO_VERDICT)
        given[answers.agent, answers.claim] = answers.verdict
        agent = np.arange(answers.agent_count)[:, None]

        by_outcome = slopes[agent, :, given]  # agents × claims × the reference's class
        real = np.einsum("ack,ck->ac", by_outcome, self.real)
        expected = np.einsum("ack,ck->ac", by_outcome, self.expected)
        if_judged = (by_outcome[:, ~judged] - expected[:, ~judged, None])[:, :, self._in_use]
        swing = slopes[:, :, :-1] - np.einsum("akk->ak", slopes[:, :, :-1])[:, :, None]
        return Influence(
            real=real[:, judged],
            residual=(real - expected)[:, judged],
            lowest=if_judged,
            highest=if_judged,
            made_up=references.typical_weight**2 * np.sum(self._made_up * swing**2, axis=(1, 2)),
            freedom=np.full(answers.agent_count, references.effective_size - 1),
        )

    def _tally(self, answers: Answers, amounts: Floats) -> Floats:
        """Sum claims × anything over the claims that each agent gave each answer to."""
        answers = answers.take(answers.verdict != NO_VERDICT)
        cell, cells = answers.agent * self.size + answers.verdict, answers.agent_count * self.size
        sums = [np.bincount(cell, column[answers.claim], cells) for column in amounts.T.copy()]
        given = np.reshape(sums, (amounts.shape[1], answers.agent_count, self.size))
        skipped = amounts.sum(axis=0)[:, None] - given.sum(axis=2)
        return np.concatenate([given, skipped[:, :, None]], axis=2).transpose(1, 0, 2).astype(float)

    def _confusion(self, cells: Floats) -> Confusion:
        return Confusion(cells, self.references.classes, self.macro)

    @cached_property
    def _seen(self) -> Floats:
        return self._tally(self.marks, self.real)

    @cached_property
    def _correction(self) -> Floats:
        stands_for = self._judged_weight - 1
        return self._tally(self._judged_answers, stands_for[:, None] * self._residual)

    @cached_property
    def _trust(self) -> Floats:
        """Agents × answers. It is the same down a column, whose total is known and must stay."""
        if not self.references.forecast:
            return np.ones((self.answers.agent_count, self.size + 1))
        noise = np.einsum("akkj->aj", self._residual_products).clip(0)
        return trust(np.sum(self._correction**2, axis=1), noise)

    @cached_property
    def _noise_left(self) -> Floats:
        """Agents × answers: the share of the correction's variance that stays in the estimate.

        Shrinking the correction takes noise away only where an answer departs from the forecast.
        Where they agree, the predictor has learned the same noise from the same sample.
        """
        weight = self._judged_weight
        noise = weight * (weight - 1) * np.sum(self._residual**2, axis=1)
        sums = self._tally(self._judged_answers, noise[:, None] * self._judged_expected)
        agreeing = np.ones_like(self._trust)
        agreeing[:, :-1] = share(np.einsum("ajj->aj", sums[:, :, :-1]), sums[:, :, :-1].sum(axis=1))
        agreeing = np.nan_to_num(agreeing, nan=1.0)
        return agreeing + (1 - agreeing) * np.maximum(self._trust, LEAST_NOISE_LEFT)

    @cached_property
    def _residual_products(self) -> Floats:
        """Agents × class × class × answer: the covariance of the correction."""
        weight = self._judged_weight
        residual = self._residual * np.sqrt(weight * np.abs(weight - 1))[:, None]
        products = (residual[:, :, None] * residual[:, None, :]).reshape(-1, self.size**2)
        sums = self._tally(self._judged_answers, products)
        return sums.reshape(-1, self.size, self.size, self.size + 1)

    @cached_property
    def _in_use(self) -> Flags:
        """The classes that the references use or, if that leaves no way to be wrong, all."""
        used = self.references.judged_by_class > 0
        return used if used.sum() > 1 else np.ones(self.size, dtype=bool)

    @cached_property
    def _made_up(self) -> Floats:
        """The made-up claims by reference and answer: in each class, some right and some wrong."""
        right = np.eye(self.size)
        wrong = np.where(self._in_use, 1 - right, 0.0)
        wrong /= np.maximum(wrong.sum(axis=1, keepdims=True), 1)
        is_judged = self.references.judged_by_class > 0
        return np.where(is_judged[:, None], MADE_UP * (right + wrong), 0.0)

    @cached_property
    def _smoothed_estimate(self) -> Confusion:
        return self._smoothed(self.estimated.cells)

    def _smoothed(self, cells: Floats) -> Confusion:
        """Mix the made-up claims into the tables, and scale each class back to its size."""
        mixed = cells.copy()
        mixed[:, :, :-1] += self.references.typical_weight * self._made_up
        scale = np.nan_to_num(share(cells.sum(axis=2), mixed.sum(axis=2)))
        return self._confusion(mixed * scale[:, :, None])

    def _passed_over(self, slopes: Floats) -> tuple[Floats, Floats]:
        """What a figure would lose, or gain, if each such claim were of its worst or best class."""
        if not self.references.passed_over.any():
            return np.zeros(len(slopes)), np.zeros(len(slopes))
        expected, claims = self._passed_over_cells[:, :-1], self._passed_over_cells[:, -1]
        assumed = np.sum(expected * slopes, axis=(1, 2))
        worst = np.sum(claims * slopes[:, self._in_use].min(axis=1), axis=1)
        best = np.sum(claims * slopes[:, self._in_use].max(axis=1), axis=1)
        return np.maximum(assumed - worst, 0), np.maximum(best - assumed, 0)

    @cached_property
    def _passed_over_cells(self) -> Floats:
        """Tally the claims that the passed-over ones stand for, by the agent's answer.

        There is a row for each expected class, and a last row for all of them together.
        """
        weight = np.where(self.references.passed_over, self.references.weight, 0.0)
        amounts = np.column_stack([weight[:, None] * self.expected, weight])
        return self._tally(self.marks, amounts)
