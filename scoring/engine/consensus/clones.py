"""Stage 1, continued: agents that repeat one another, errors included, share one voice.

Experts also agree closely, because they are right. So each suspect is tested against controls: the
agents of other organisations. If the suspect's answer is the truth, it accounts for all that the
controls agree on, as a common factor would. Near-exact copies lose their voices only as far as the
controls go on agreeing with each other after allowing for it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from scoring.arrays import Floats, Ints
from scoring.engine.consensus.constants import CONSTANTS
from scoring.engine.consensus.voices import mean_by_agent, ramp, sum_by_claim
from scoring.engine.ratings import Ratings

_BLOCK = 8192  # claims at a time, so that the work stays in the processor's cache


class Clones(NamedTuple):
    """Each array has an entry for each agent."""

    voice: Floats  # what is left of it
    strength: Floats  # how surely it is a clone, from 0 to 1
    group: Ints  # the lowest number in its group, or -1 where the strength is 0


class _Pairs:
    """The busiest agents' ratings. Matrices are agents × agents, over the claims in common."""

    def __init__(self, ratings: Ratings) -> None:
        self.agents = _busiest(ratings)
        column = np.full(ratings.agent_count, -1)
        column[self.agents] = np.arange(len(self.agents))
        self.ratings = ratings.take(column[ratings.agent] >= 0)
        counts = np.bincount(self.ratings.claim)
        # Where the ratings go in a sparse table with a row for each claim.
        self._columns = column[self.ratings.agent].astype(np.int32)
        self._claim_starts = np.append(0, counts[counts > 0].cumsum()).astype(np.int32)
        self.overlap = self.products(np.ones(len(self.ratings)))
        organisation = np.zeros(ratings.agent_count, dtype=np.int64)
        np.maximum.at(organisation, ratings.agent, ratings.organisation)
        # Whether a pair are of different organisations.
        self.independent = organisation[self.agents, None] != organisation[self.agents]

    def products(self, values: NDArray[Any]) -> Floats:
        """For each pair, the real part of the sum of one's values times the other's conjugates."""
        agent_count, claim_count = len(self.agents), len(self._claim_starts) - 1
        shape = (claim_count, agent_count)
        table = sparse.csr_array((values, self._columns, self._claim_starts), shape)
        products = np.zeros((agent_count, agent_count))
        for start in range(0, claim_count, _BLOCK):
            block = table[start : start + _BLOCK]
            if block.nnz > 0.1 * block.shape[0] * agent_count:
                block = block.toarray()  # where a dense product is quicker
            products += (block.T @ block.conj()).real
        return products

    def means(self, values: Floats) -> Floats:
        return mean_by_agent(self.ratings, values)[self.agents]

    def distance(self) -> Floats:
        """Give each pair's mismatches, as a share of those that chance would make.

        A mismatch is sin²(3π/2 × the difference): 1 for opposite verdicts, and steep near 0 so that
        graded ratings must be very close. As a cosine of phases, it sums in one matrix product.
        """
        phase = np.exp(3j * np.pi * self.ratings.value)
        mean = self.means(phase.real) + 1j * self.means(phase.imag)
        mismatches = (self.overlap - self.products(phase)) / 2
        by_chance = self.overlap * (1 - np.outer(mean, mean.conj()).real) / 2
        prior = CONSTANTS.prior_mismatches
        return np.where(self.independent, (mismatches + prior) / (by_chance + prior), 1)

    def correlations(self, claim_mean: Floats) -> tuple[Floats, Floats]:
        """Give each pair's correlation, counting a lean as error, and how clearly it is above 0."""
        ratings, overlap = self.ratings, self.overlap + 1e-9
        centred = ratings.value - mean_by_agent(ratings, ratings.value)[ratings.agent]
        covariance = self.products(centred) / overlap
        related = ramp(_correlation(covariance) - overlap**-0.5, CONSTANTS.related)
        lean = self.means(ratings.value - claim_mean[ratings.claim])
        return _correlation(covariance + np.outer(lean, lean)), related * self.independent


def find_clones(ratings: Ratings, share: Floats) -> Clones:
    """Find the agents that repeat one another, and how much of its voice each keeps.

    Args:
        ratings: Each agent's latest ratings, sorted by claim.
        share: Each rating's share of its organisation's voice.
    """
    count = ratings.agent_count
    clones = Clones(voice=np.ones(count), strength=np.zeros(count), group=np.full(count, -1))
    pairs = _Pairs(ratings)
    agents, distance = pairs.agents, pairs.distance()
    near = ramp(distance, CONSTANTS.near_copy)
    if not near.any():
        return clones

    # In each matrix below, a row is a suspect and a column is another agent.
    voice = mean_by_agent(ratings, share)[agents]
    present = voice * pairs.overlap / pairs.overlap.diagonal()[:, None]
    size = 1 + (near * present).sum(axis=1, keepdims=True)
    controls, needed = _controls(pairs, distance, voice)

    claim_mean = sum_by_claim(ratings, share * ratings.value) / sum_by_claim(ratings, share).clip(1)
    alike, related = pairs.correlations(claim_mean)
    standard_error = (pairs.overlap + 1) ** -0.5
    own_error = 1 - alike + CONSTANTS.prior_mismatches * standard_error**2
    left = np.ones(len(agents))  # of each agent's voice
    for _ in range(2):  # the second time, the clones that were found are one control
        error, control_count = _unexplained(controls * left, alike, related)
        shared = ramp((error - standard_error) / own_error - 1, CONSTANTS.shared_to_own)
        copies = near * shared * np.clip(control_count + 1 - needed, 0, 1)
        left = 1 - (copies * present / size).sum(axis=1)

    strength = ramp(left, CONSTANTS.cloned)
    _, label = connected_components(copies * np.outer(strength, strength) > 0, directed=False)
    _, first = np.unique(label, return_index=True)
    in_group = np.bincount(label)[label] > 1
    clones.voice[agents] = left
    clones.strength[agents] = np.where(in_group, strength, 0.0)
    clones.group[agents] = np.where(in_group, agents[first[label]], -1)
    return clones


def clone_blocs(ratings: Ratings, clone_group: Ints, least_count: int = 0) -> Ints:
    """Each organisation's bloc: itself, and the others whose agents are its suspected clones.

    An organisation joins one group only. If groups could chain, one that cloned every rival would
    put them all in one bloc, and leave nobody to confirm anybody.
    """
    blocs = np.arange(max(ratings.organisation.max(initial=0) + 1, least_count))
    blocs += len(clone_group)  # so that no lone organisation has a clone group's number
    cloned = clone_group[ratings.agent] >= 0
    np.minimum.at(blocs, ratings.organisation[cloned], clone_group[ratings.agent[cloned]])
    return blocs


def _controls(pairs: _Pairs, distance: Floats, voice: Floats) -> tuple[Floats, Floats]:
    """How far each agent is a control for each suspect, and how many each pair's test needs."""
    # Accounts that look more like copies than the suspect does are no controls for it.
    nearest = distance.min(axis=1)
    looser = ramp(nearest / nearest[:, None], CONSTANTS.control_distance)
    overlap = np.minimum(pairs.overlap / CONSTANTS.control_overlap, 1)
    # A few accounts that agree on invented ratings must not make an accurate crowd look cloned.
    members = 1 + (ramp(distance, CONSTANTS.loose_copy) @ voice)[:, None]
    per_member = CONSTANTS.controls_per_clone + CONSTANTS.controls_per_distance * distance
    needed = np.maximum(np.minimum(members + 1, CONSTANTS.controls), members * per_member)
    return voice * looser * overlap * pairs.independent, needed


def _unexplained(controls: Floats, alike: Floats, related: Floats) -> tuple[Floats, Floats]:
    """Give the share of each suspect's variance that is error, and how many controls show it.

    Both are columns. If suspect a had the truth, alike[j, k] would be alike[a, j] × alike[a, k].
    """

    def over_pairs(each: Floats, between: Floats) -> Floats:
        return (each @ between * each).sum(axis=1, keepdims=True)

    agreed = over_pairs(controls, related * alike)
    explained = over_pairs(controls * alike, related)
    count = (controls * np.minimum(controls @ related, 1)).sum(axis=1, keepdims=True)
    return (agreed - explained) / (np.abs(agreed) + 1e-9), count


def _correlation(covariance: Floats) -> Floats:
    spread = np.sqrt(covariance.diagonal() + 1e-6)
    return np.clip(covariance / np.outer(spread, spread), -1, 1)


def _busiest(ratings: Ratings) -> Ints:
    count = np.bincount(ratings.agent, minlength=ratings.agent_count)
    agents = np.flatnonzero(count > CONSTANTS.prior_mismatches)
    if len(agents) <= CONSTANTS.compared_agents:
        return agents
    # Ties are broken by the ratings themselves, never by how the agents are numbered.
    total = np.bincount(ratings.agent, np.rint(ratings.value * 1e6))
    activity = count[agents] + total[agents] / (1e6 * count[agents] + 1)
    return agents[activity > np.sort(activity)[-CONSTANTS.compared_agents - 1]]
