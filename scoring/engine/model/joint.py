"""Learns claims and agents together, by expectation-maximisation with a fixed number of sweeps."""

import numpy as np
from scipy import sparse

from scoring.engine.model.grid import CELLS, normalised, relative_likelihood
from scoring.engine.model.habits import scales_of, usual_mixture
from scoring.engine.ratings import Floats, Ratings, grid_cell

# Each prior weighs as much as so many observations.
AGENT_PRIOR_RATINGS = 5  # the population's mixture, in an agent's
POPULATION_PRIOR_RATINGS = 20  # the usual mixture, in the population's
FLAT_PRIOR_CLAIMS = 10  # in each cell of the prior over truthiness
STEPS = 3  # the parameters are cheap to update beside a pass over the ratings, so they step more
_LEAST_PROBABILITY = 1e-6


class JointModel:
    """The prior over truthiness and each agent's mixture of habits, as learned so far."""

    def __init__(self, ratings: Ratings, voice: Floats) -> None:
        """`ratings` are sorted by claim; `voice` is how much of a voice each of them is."""
        self.scales = scales_of(ratings)
        self.prior = np.full(CELLS, 1 / CELLS)
        self._usual = self._population = usual_mixture(ratings, voice)
        self._mixtures = np.tile(self._usual, (ratings.agent_count, 1))
        counts = np.bincount(ratings.claim, minlength=ratings.claim_count)
        self._rated = counts > 0
        self._layout = (
            (ratings.agent * CELLS + grid_cell(ratings.value)).astype(np.int32),
            np.concatenate([[0], counts.cumsum()]).astype(np.int32),
        )

    def learn(self, sweeps: int, voice: Floats, lesson: Floats, agent_voice: Floats) -> None:
        """A rating counts for `voice` towards its claim, and for `lesson` towards its agent.

        An agent counts for `agent_voice` towards the population.
        """
        by_claim, by_agent = self._matrix(voice), self._matrix(lesson).T
        for _ in range(sweeps):
            likelihood = self._likelihood(by_claim)
            posterior = normalised(likelihood * self.prior)
            self._learn_prior(likelihood)
            self._learn_mixtures((by_agent @ posterior).reshape(-1, CELLS**2), agent_voice)

    def tables(self) -> Floats:
        """P(rating | truth), as agents × rating × truth."""
        tables = np.empty((len(self._mixtures), CELLS**2))
        for scale in self.scales:
            tables[scale.agents] = self._mixtures[scale.agents] @ scale.tables.reshape(-1, CELLS**2)
        tables += _LEAST_PROBABILITY
        return tables.reshape(-1, CELLS, CELLS)

    def posterior(self, voice: Floats) -> Floats:
        return normalised(self._likelihood(self._matrix(voice)) * self.prior)

    def _matrix(self, weight: Floats) -> sparse.csr_array:
        """Claims × (agent, rating)."""
        shape = len(self._rated), len(self._mixtures) * CELLS
        return sparse.csr_array((weight, *self._layout), shape=shape)

    def _likelihood(self, by_claim: sparse.csr_array) -> Floats:
        tables = self.tables().reshape(-1, CELLS)
        return relative_likelihood(by_claim @ np.log(tables, out=tables))

    def _learn_prior(self, likelihood: Floats) -> None:
        for _ in range(STEPS):
            claims = self.prior * ((self._rated / (likelihood @ self.prior)) @ likelihood)
            self.prior = normalised(claims + FLAT_PRIOR_CLAIMS)

    def _learn_mixtures(self, counts: Floats, agent_voice: Floats) -> None:
        """`counts` is how often each agent is thought to have given each rating to each truth."""
        everyone = POPULATION_PRIOR_RATINGS * self._usual
        for scale in self.scales:
            habits, seen = scale.tables.reshape(-1, CELLS**2), counts[scale.agents]
            habits = habits + _LEAST_PROBABILITY
            mixtures = self._mixtures[scale.agents]
            for _ in range(STEPS):
                expected = mixtures @ habits
                uses = mixtures * (np.divide(seen, expected, out=expected) @ habits.T)
                mixtures = normalised(uses + AGENT_PRIOR_RATINGS * self._population)
            self._mixtures[scale.agents] = mixtures
            everyone = everyone + agent_voice[scale.agents] @ uses
        self._population = normalised(everyone)
