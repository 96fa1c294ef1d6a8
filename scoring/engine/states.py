"""How likely a rating looks in each state that its claim's consensus has passed through."""

import numpy as np

from scoring.engine.ratings import GRID, Flags, Floats, Ints
from scoring.engine.runs import first_of_run, prefix_sums, run_ends
from scoring.engine.timeline import Timeline, posterior_of

_BELL = np.exp(-0.5 * ((GRID[:, None] - GRID) / 0.15) ** 2)
KERNEL = 0.5 / len(GRID) + 0.5 * _BELL / _BELL.sum(axis=0)  # the rating × the truth


class States:
    """A state is an index into the timeline: it holds that claim's ratings before the index."""

    def __init__(
        self, timeline: Timeline, log_prior: Floats, log_likelihood: Floats, circles: Ints
    ) -> None:
        self.timeline = timeline
        self.log_prior, self.log_likelihood = log_prior, log_likelihood
        changes = timeline.changes(log_likelihood)
        self.total = prefix_sums(changes)

        by_circle, starts = timeline.grouped_by(circles[timeline.organisation])
        self.circle_total = prefix_sums(changes.take(by_circle, axis=0))
        self.circle_start = np.empty_like(by_circle)
        self.circle_start[by_circle] = first_of_run(starts)
        self.circle_keys = self.circle_start[by_circle] * len(self.total) + by_circle
        # What the running totals hold before each rating's claim, and its circle, begin.
        self.offset = self.total.take(timeline.claim_start, axis=0)
        self.offset -= self.circle_total.take(self.circle_start, axis=0)

    def chance(self, rows: Ints, before: Ints) -> Floats:
        """P(each row's rating | its state, less the ratings of its own circle)."""
        own = np.searchsorted(self.circle_keys, self.circle_start[rows] * len(self.total) + before)
        state = self.total.take(before, axis=0)
        state -= self.circle_total.take(own, axis=0)
        state -= self.offset.take(rows, axis=0)
        state += self.log_prior
        kernel = KERNEL.take(self.timeline.cell[rows], axis=0)
        return np.einsum("ij,ij->i", posterior_of(state), kernel)

    def best_chance(self, rows: Ints, before: Ints, shown: Flags) -> Floats:
        """The highest P(each row's rating) in the prior, or in any state shown up to its own.

        `shown` says, for each rating, whether the state just after it was ever on show. Each state
        is also taken without the ratings that were later revised, which may have been decoys.
        """
        timeline = self.timeline
        cell, start = timeline.cell[rows], timeline.claim_start[rows]
        best = (KERNEL @ posterior_of(self.log_prior[None])[0])[cell]
        if np.all(before == start):
            return best
        chances = self._all_chances(self.total)
        if not timeline.starts_pair.all():
            chances = np.maximum(chances, self._all_chances(self._standing_total()))
        # Chances are below 1, so adding the claim's number restarts the running maximum.
        number = np.cumsum(timeline.starts_claim)
        highest = np.maximum.accumulate(chances * shown + number, axis=1)
        seen = highest[cell, before - 1] - number[rows]
        return np.where(before > start, np.maximum(best, seen), best)

    def _all_chances(self, total: Floats) -> Floats:
        """Every possible rating × the state just after each rating."""
        states = total[1:] - total.take(self.timeline.claim_start, axis=0) + self.log_prior
        return KERNEL @ posterior_of(states).T

    def _standing_total(self) -> Floats:
        timeline = self.timeline
        standing = np.sort(timeline.by_pair[run_ends(timeline.starts_pair)])
        changes = np.zeros_like(self.total[1:])
        changes[standing] = Timeline(timeline.ratings.take(standing)).changes(self.log_likelihood)
        return prefix_sums(changes)
