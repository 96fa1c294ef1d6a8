"""How likely a rating looks in each state that its claim's consensus has passed through."""

import numpy as np

from scoring.arrays import GRID, Flags, Floats, Ints
from scoring.engine.consensus.timeline import Timeline
from scoring.engine.results import Consensus
from scoring.engine.sorted_runs import first_of_run, prefix_sums, run_ends, run_starts

_BELL = np.exp(-0.5 * ((GRID[:, None] - GRID) / 0.15) ** 2)
KERNEL = 0.5 / len(GRID) + 0.5 * _BELL / _BELL.sum(axis=0)  # the rating × the truth


class _GroupTallies:
    """What each rating's own group has added to its claim's tally, in any state."""

    def __init__(self, changes: Floats, order: Ints, starts: Flags) -> None:
        """`order` sorts the rows by claim, group and time; `starts` is where each group begins."""
        self.total = prefix_sums(changes.take(order, axis=0))
        self.start = np.empty_like(order)
        self.start[order] = first_of_run(starts)
        self.keys = self.start[order] * len(self.total) + order
        self.several = np.empty_like(starts)
        self.several[order] = ~(starts & run_ends(starts))

    def before(self, rows: Ints, state: Ints) -> Floats:
        """For each of the rows, sum what its group had added by the given state."""
        start, several = self.start[rows], np.flatnonzero(self.several[rows])
        end = np.where(rows < state, start + 1, start)  # a group of one needs no search
        end[several] = np.searchsorted(self.keys, start[several] * len(self.total) + state[several])
        return self.total.take(end, axis=0) - self.total.take(start, axis=0)


class States:
    """The states that some claims' consensus has passed through.

    A state is an index into the timeline: it holds that claim's ratings before the index.
    """

    def __init__(self, timeline: Timeline, consensus: Consensus, blocs: Ints) -> None:
        self.timeline, self.calibration = timeline, consensus.calibration
        self.weight = consensus.weight
        self.in_prior = KERNEL @ consensus.calibration.prior  # P(rating | prior)
        self.in_component = self.calibration.components() @ KERNEL.T  # P(rating | component)
        changes = timeline.changes(self.weight)
        self.total = prefix_sums(changes)
        self.own = _GroupTallies(changes, timeline.by_voice, timeline.starts_voice)
        self.cloned = consensus.clone_strength[timeline.ratings.agent]
        self.bloc = None
        if self.cloned.any():
            grouping = timeline.grouped_by(blocs[timeline.organisation])
            self.bloc = _GroupTallies(changes, *grouping)

    def _tally(self, rows: Ints, before: Ints) -> Floats:
        start = self.timeline.claim_start[rows]
        return self.total.take(before, axis=0) - self.total.take(start, axis=0)

    def chance(self, rows: Ints, before: Ints) -> Floats:
        """P(each row's rating | its state, less its own organisation and its clones)."""
        own = self.own.before(rows, before)
        if self.bloc is not None:
            own += self.cloned[rows, None] * (self.bloc.before(rows, before) - own)
        others = self._tally(rows, before) - own
        # This is the posterior times the kernel's row, without working the posterior out.
        parts, cell = self.calibration.mixture(others.T).parts(), self.timeline.cell[rows]
        chance = np.zeros(len(rows))
        for row, share in parts:
            chance += share * self.in_component.take(row * len(GRID) + cell)
        return chance

    def _chances(self, tallies: Floats) -> Floats:
        """Give the chance of every possible rating, in a row for each tally."""
        return self.calibration.mixture(tallies.T).of(self.in_component)

    def best_chance(self, rows: Ints, before: Ints, shown: Flags) -> Floats:
        """The highest P(each row's rating) in the prior, or in any state shown up to its own.

        `shown` says, for each rating, whether the state just after it was ever on show.
        """
        number = self.timeline.claim_number
        cell = self.timeline.cell[rows]
        in_prior = self.in_prior[cell]
        reached = np.zeros(len(number), dtype=np.int64)
        np.maximum.at(reached, number[rows], before)
        relevant = np.arange(len(number)) < reached[number]
        seen = np.flatnonzero(shown & relevant)
        if not len(seen):
            return in_prior

        chances = self._chances(self._tally(seen, seen + 1))
        self._look_past_decoys(chances, seen, relevant)
        # Chances are below 1, so adding a count of claims restarts the running maximum.
        lift = np.cumsum(run_starts(number[seen]))
        chances += lift[:, None]
        highest = np.maximum.accumulate(chances, out=chances)
        last = np.searchsorted(seen, before) - 1
        any_seen = (last >= 0) & (number[seen[last]] == number[rows])
        return np.where(any_seen, np.maximum(in_prior, highest[last, cell] - lift[last]), in_prior)

    def _look_past_decoys(self, chances: Floats, seen: Ints, relevant: Flags) -> None:
        """Raise each seen state's chances to those without the ratings that were later revised."""
        timeline, number = self.timeline, self.timeline.claim_number
        revised = np.zeros(len(number), dtype=bool)
        revised[timeline.previous[timeline.previous >= 0]] = True
        doubted = np.bincount(number, revised & relevant)[number] > 0
        again = doubted[seen]
        if not again.any():
            return
        standing = np.flatnonzero(doubted & relevant & ~revised)
        total = prefix_sums(Timeline(timeline.ratings.take(standing)).changes(self.weight))
        end = np.searchsorted(standing, seen[again], side="right")
        start = np.searchsorted(standing, timeline.claim_start[seen[again]])
        without = self._chances(total[end] - total[start])
        chances[again] = np.maximum(chances[again], without)


PRIOR_CLAIMS = 3  # the prior's weight, for when few candidates waited so long


class Waits:
    """Votes are sealed, but a long wait gives them away: good claims are accepted sooner."""

    def __init__(self, consensus: Consensus, submitted_at: Ints, accepted_at: Ints) -> None:
        self.submitted_at, self.accepted_at = submitted_at, accepted_at
        voted = np.flatnonzero(consensus.rating_count)
        waits = (accepted_at - submitted_at)[voted]
        self.waits = np.sort(waits)
        longest_first = voted[np.argsort(-waits, stable=True)]
        self.sums = prefix_sums(consensus.posterior[longest_first])
        self.sums += PRIOR_CLAIMS * consensus.calibration.prior

    def chance(self, claim: Ints, made_at: Ints, cell: Ints) -> Floats:
        """Each vote's mean probability now, over the candidates that waited at least as long.

        It is 0 for a vote made after its claim was accepted.
        """
        as_long = len(self.waits) - np.searchsorted(self.waits, made_at - self.submitted_at[claim])
        chance = np.einsum("ij,ij->i", self.sums[as_long], KERNEL[cell]) / (as_long + PRIOR_CLAIMS)
        return np.where(made_at <= self.accepted_at[claim], chance, 0.0)
