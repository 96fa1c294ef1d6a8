"""Stage 1: how much of a voice each rating has.

An organisation has one voice on a claim, and an agent that repeats what was public has less.
"""

import numpy as np
from scipy.special import ndtr

from scoring.arrays import Floats, Ints
from scoring.engine.consensus.constants import CONSTANTS, Ramp
from scoring.engine.ratings import Ratings
from scoring.engine.sorted_runs import exact, prefix_sums, run_ends, run_starts, stable_order

_HONEST_HIT = 3**-0.5  # the mean of exp(−z²), for a standard normal z


def ramp(values: Floats, ends: Ramp) -> Floats:
    """0 at the first end and 1 at the second, in a straight line: a threshold without the jump."""
    return np.clip((values - ends[0]) / (ends[1] - ends[0]), 0, 1)


def sum_by_agent(ratings: Ratings, values: Floats) -> Floats:
    return np.bincount(ratings.agent, values, ratings.agent_count).astype(float, copy=False)


def sum_by_claim(ratings: Ratings, values: Floats) -> Floats:
    return np.bincount(ratings.claim, values, ratings.claim_count).astype(float, copy=False)


def mean_by_agent(ratings: Ratings, values: Floats) -> Floats:
    """Each agent's mean of `values`, or 1 if it has no rating."""
    count = np.bincount(ratings.agent, minlength=ratings.agent_count)
    return np.divide(sum_by_agent(ratings, values), count, out=np.ones(len(count)), where=count > 0)


def organisation_means(ratings: Ratings, values: Floats) -> tuple[Ints, Floats]:
    """The claim and the mean value, for each organisation that answered each claim."""
    count = ratings.organisation.max(initial=0) + 1
    voices, voice = np.unique(ratings.claim * count + ratings.organisation, return_inverse=True)
    return voices // count, np.bincount(voice, values) / np.bincount(voice)


class Organisations:
    """Divides each organisation's voice on a claim among those of its agents who rated it."""

    def __init__(self, ratings: Ratings) -> None:
        self._ratings = ratings
        key = ratings.claim * (ratings.organisation.max(initial=0) + 1) + ratings.organisation
        order = stable_order(key)
        starts = run_starts(key[order])
        shared = ~(starts & run_ends(starts))
        # The ratings that share their voice with another, and which voice that is.
        self._shared, self._voice = order[shared], np.cumsum(starts[shared]) - 1
        self.share: Floats = np.ones(len(key))  # for each rating
        self.share[self._shared] = 1 / np.bincount(self._voice)[self._voice]

    def others(self, values: Floats) -> Floats:
        """For each rating, the sum of `values` over other organisations' ratings of its claim."""
        total = sum_by_claim(self._ratings, values)
        others = total[self._ratings.claim]
        others -= values
        own = np.bincount(self._voice, values[self._shared])[self._voice]
        others[self._shared] = total[self._ratings.claim[self._shared]] - own
        return others


class Exposure:
    """Which of its claim's ratings were public when each rating was made."""

    def __init__(self, ratings: Ratings) -> None:
        self._ratings = ratings
        public_at = np.maximum(ratings.released_at, ratings.made_at + 1)
        first_public = np.full(ratings.claim_count, np.iinfo(np.int64).max)
        np.minimum.at(first_public, ratings.claim, public_at)
        self._late: Ints = np.flatnonzero(ratings.made_at >= first_public[ratings.claim])
        # What late rating i could see is `_order[_start[i] : _end[i]]`. With none, all are empty.
        self._order = self._start = self._end = self._late
        if len(self._late):
            # Every release and every late rating, by claim and time. In a tie the release is first.
            claim = np.append(ratings.claim, ratings.claim[self._late])
            by_time = np.argsort(np.append(2 * public_at - 1, 2 * ratings.made_at[self._late]))
            events = by_time[stable_order(claim[by_time])]
            is_release = events < len(ratings)
            self._order, self._end = events[is_release], is_release.cumsum()[~is_release]
            self._late = self._late[events[~is_release] - len(ratings)]
            counts = np.bincount(ratings.claim)
            self._start = (counts.cumsum() - counts)[ratings.claim[self._late]]

    def freshness(self, voice: Floats) -> Floats:
        """For each rating, 1 / (1 + the voices that were public)."""
        freshness = np.ones(len(voice))
        freshness[self._late] = 1 / (1 + self._public_sum(voice))
        return freshness

    def originality(self, weight: Floats, dispersion: float) -> Floats:
        """Estimate how far each agent's ratings are its own work, from 0 to 1.

        The public mean has an error, so even a perfect agent departs from it by that much: in
        value, and now and then in side. One that departs less is following it.

        Args:
            weight: Each rating's weight.
            dispersion: How widely ratings scatter, as in `Calibration.dispersion`.
        """
        ratings, late = self._ratings, self._ratings.take(self._late)
        total = self._public_sum(weight) + 1e-12
        public = np.clip(self._public_sum(weight * ratings.value) / total, 0, 1)
        variance = public * (1 - public)
        error = np.sqrt(dispersion * variance / np.maximum(total, 1) + 1e-6)

        # Each score is 1 for an exact copy, and at most 0 on average for honest work.
        hit = (np.exp(-(((late.value - public) / error) ** 2)) - _HONEST_HIT) / (1 - _HONEST_HIT)
        lead = (public - 0.5) / error
        clear = ramp(np.abs(lead), CONSTANTS.clear_lead)
        other_side = ramp(np.sign(lead) * (late.value - 0.5), (0, -0.01))
        expected = clear * ndtr(-np.abs(lead))

        def mean_score(scores: Floats, chances: Floats) -> Floats:
            prior = CONSTANTS.prior_original_ratings
            return sum_by_agent(late, scores) / (sum_by_agent(late, chances) + prior)

        in_value = mean_score(4 * variance * hit, 4 * variance)
        in_side = mean_score(expected - 2 * clear * other_side, expected)
        late_count = np.bincount(late.agent, minlength=ratings.agent_count)
        count = np.bincount(ratings.agent, minlength=ratings.agent_count)
        return 1 - np.maximum(in_value, in_side).clip(0) * late_count / count.clip(1)

    def _public_sum(self, values: Floats) -> Floats:
        """For each late rating, sum `values` over the ratings that were public by then."""
        sums = prefix_sums(exact(values)[self._order])
        return sums[self._end] - sums[self._start]
