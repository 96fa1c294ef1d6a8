"""Stage 2: each agent's weight and skill, from its agreement with the other organisations."""

from dataclasses import replace

import numpy as np

from scoring.arrays import Floats
from scoring.engine.consensus.clones import Clones, clone_blocs
from scoring.engine.consensus.constants import CONSTANTS
from scoring.engine.consensus.voices import Organisations, sum_by_agent, sum_by_claim
from scoring.engine.ratings import Ratings

Z_90 = 1.645


def _weight_of(agreement: Floats) -> Floats:
    return 1 / (1 + (CONSTANTS.half_weight / agreement) ** CONSTANTS.power)


class Comparison:
    """Compares each agent's ratings with the weighted mean of the other organisations'."""

    def __init__(
        self, ratings: Ratings, organisations: Organisations, clones: Clones, freshness: Floats
    ) -> None:
        self.ratings, self.organisations = ratings, organisations
        self._cloned = clones.strength[ratings.agent]
        self._blocs = None
        if clones.strength.any():
            bloc = clone_blocs(ratings, clones.group)[ratings.organisation]
            self._blocs = Organisations(replace(ratings, organisation=bloc))
        # A claim says little about who is better if nobody else rated it, or if nobody took a side.
        share = organisations.share
        decided = sum_by_claim(ratings, share * (2 * ratings.value - 1) ** 2)
        decided /= decided + CONSTANTS.undecided * sum_by_claim(ratings, share) + 1e-12
        self.information = freshness * decided[ratings.claim] * self.others(share).clip(0, 1)
        # An agent's effective number of ratings. All the sums below are weighted by information.
        self.count = sum_by_agent(ratings, self.information) + 1e-12
        own_mean = sum_by_agent(ratings, self.information * ratings.value) / self.count
        self._centred = self.information * (ratings.value - own_mean[ratings.agent])
        self._own_squares = self._squares(ratings.value)

    def others(self, values: Floats) -> Floats:
        """For each rating, its claim's sum of `values`, without its organisation or its clones."""
        others = self.organisations.others(values)
        if self._blocs is not None:
            others += self._cloned * (self._blocs.others(values) - others)
        return others

    def fit_weights(self, voice: Floats, start: Floats) -> Floats:
        """Refit the weights, from `start`, until each agent has the one its agreement earns.

        `voice` is each agent's. It counts in the others' mean, but is not in the result.
        """
        ratings, weight = self.ratings, start
        voices = voice * sum_by_agent(ratings, self.organisations.share)
        for _ in range(CONSTANTS.most_iterations):
            previous = weight
            weight = _weight_of(self._agreement(self.others_mean(voice * weight)))
            # The weighted mean weight is 1, so adding agents with none changes nothing.
            weight /= (voices @ weight**2 + 1e-12) / (voices @ weight + 1e-12)
            if np.abs(weight - previous).max(initial=0) < CONSTANTS.tolerance:
                break
        return weight

    def others_mean(self, weight: Floats) -> Floats:
        """For each rating, give the other organisations' mean, by each agent's `weight`."""
        ratings, others = self.ratings, self.others
        weights = weight[ratings.agent] * self.organisations.share
        average = (weights @ ratings.value + 0.5) / (weights.sum() + 1)
        lead = others(weights * (ratings.value - average))
        return average + lead / (others(weights) + CONSTANTS.prior_voices)

    def _agreement(self, others: Floats) -> Floats:
        """Each agent's squared correlation with `others`. No agent is trusted in reverse."""
        spread = (self._own_squares + CONSTANTS.ridge) * (self._squares(others) + CONSTANTS.ridge)
        correlation = sum_by_agent(self.ratings, self._centred * others) / np.sqrt(spread)
        floor = CONSTANTS.least_agreement + CONSTANTS.newcomer / (self.count + 1)
        return np.maximum(correlation, 0) ** 2 + floor

    def guessing(self, others: Floats, weight: Floats) -> float:
        """Estimate the chance that the agents only guess.

        It is 1 if they earn no more weight than guessing would, and falls quickly if they do.
        """
        shares = weight * sum_by_agent(self.ratings, self.organisations.share)
        earned = (shares @ _weight_of(self._agreement(others)) + 1e-9) / (shares.sum() + 1e-9)
        return float(_weight_of(np.array(CONSTANTS.least_agreement)) / earned) ** 2

    def skills(self, weight: Floats, originality: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Each agent's skill, the two ends of its interval, and its bias.

        Skill is the correlation with the truth, shrunk towards the population's.
        """
        ratings, share = self.ratings, self.organisations.share
        weights = weight[ratings.agent] * share
        claim_total = sum_by_claim(ratings, weights)[ratings.claim]
        mean = sum_by_claim(ratings, weights * ratings.value)[ratings.claim] / claim_total
        other_total = self.others(weights) + 1e-6 * claim_total
        others = mean + self.others(weights * (ratings.value - mean)) / other_total

        # Two voices have only the truth in common, so their covariance is its variance.
        products = sum_by_agent(ratings, self._centred * others)
        mean_squares = self._squares(mean)
        voice = sum_by_agent(ratings, share) / np.bincount(
            ratings.agent, minlength=len(weight)
        ).clip(1)
        reliability = ((voice * weight) @ products + 1) / ((voice * weight) @ mean_squares + 1)
        spread = self._own_squares * mean_squares * max(reliability, CONSTANTS.least_reliability)
        correlation = np.clip(products / np.sqrt(spread + 1e-6), -1, 1)

        trust = mean_squares**2 / (mean_squares**2 + CONSTANTS.skill_prior**2)
        population = ((voice * trust) @ correlation + 0.5) / (voice @ trust + 1)
        skill = np.clip(population + trust * (correlation - population), 0, 1) * originality
        centre = np.arctanh(np.minimum(skill, 1 - 1e-9))  # Fisher's interval
        margin = Z_90 / np.sqrt(self.count + 2)
        lean = sum_by_agent(ratings, self.information * (ratings.value - others))
        low, high = np.tanh(centre - margin).clip(0), np.tanh(centre + margin)
        return skill, low, high, lean / (self.count + CONSTANTS.prior_bias)

    def _squares(self, values: Floats) -> Floats:
        """For each agent, the sum of squares about its own mean."""
        weighted = self.information * values
        total = sum_by_agent(self.ratings, weighted)
        return (sum_by_agent(self.ratings, weighted * values) - total**2 / self.count).clip(0)
