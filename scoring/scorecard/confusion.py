"""Confusion tables, as the formula of a figure reads them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scoring.arrays import Flags, Floats
from scoring.scorecard.classes import Classes

NUDGE = 1e-7  # of a table's claims: small beside any cell, and large beside rounding


def share(part: Floats, whole: Floats) -> Floats:
    """The quotient, or NaN where the whole is 0."""
    return part / np.where(whole > 0, whole, np.nan)


@dataclass(frozen=True)
class Confusion:
    """One table for each agent. Each property has a class on its last axis."""

    cells: Floats  # agents × the reference's class × the answer's, with no answer last
    classes: Classes
    macro: Flags  # the classes that macro figures average over
    nudge: float = 0.0  # see `slopes`

    def count(self, masks: Flags) -> Floats:
        """The claims in each of several sets of cells. `masks` has the shape of several tables."""
        weights = masks.reshape(len(masks), -1).T.astype(float)
        counts = self.cells.reshape(len(self.cells), len(weights)) @ weights
        return counts[:, None, :] + self.nudge * weights if self.nudge else counts

    @cached_property
    def right(self) -> Floats:
        return self.count(self._reference_is & self._answer_is)

    @cached_property
    def real(self) -> Floats:
        return self.count(self._reference_is)

    @cached_property
    def called(self) -> Floats:
        return self.count(self._answer_is)

    # A class that is never called, or never occurs, scores 0, as it does in scikit-learn.

    @property
    def precision(self) -> Floats:
        return self.right / np.where(self.called > 0, self.called, 1)

    @property
    def recall(self) -> Floats:
        return self.right / np.where(self.real > 0, self.real, 1)

    @cached_property
    def f1(self) -> Floats:
        either = self.real + self.called
        return 2 * self.right / np.where(either > 0, either, 1)

    def mean_over_classes(self, values: Floats, among: Flags | bool = True) -> Floats:
        chosen = self.macro & among
        return values @ chosen.astype(float) / (chosen.sum() or np.nan)

    def share_called(self, *, reference: str, answer: str) -> Floats:
        """Of the claims of one kind, the share that were called another."""
        rows = self._reference_is[self.classes.of_kind(reference)].any(axis=0)
        columns = self._answer_is[self.classes.of_kind(answer)].any(axis=0)
        counts = self.count(np.array([rows & columns, rows]))
        shares = share(counts[..., 0], counts[..., 1])
        return shares if columns.any() else np.full_like(shares, np.nan)

    def slopes(self, formula: Callable[["Confusion"], Floats]) -> Floats:
        """How much one more claim in each cell would move a figure, in the shape of `cells`.

        The formula is run on a copy of each table for each cell, with that cell nudged, so that a
        new figure needs no derivative of its own.
        """
        change = formula(self._nudged) - formula(self)[:, None]
        return change.reshape(self.cells.shape) / self._nudged.nudge

    @cached_property
    def _nudged(self) -> "Confusion":
        return replace(self, nudge=NUDGE * float(np.round(self.cells[:1].sum()) or 1))

    @property
    def _reference_is(self) -> Flags:
        size = len(self.classes.names)
        return np.broadcast_to(np.eye(size, dtype=bool)[:, :, None], (size, size, size + 1))

    @property
    def _answer_is(self) -> Flags:
        size = len(self.classes.names)
        return np.broadcast_to(np.eye(size, size + 1, dtype=bool)[:, None], (size, size, size + 1))
