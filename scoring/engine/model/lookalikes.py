"""Groups of agents whose ratings are nearly the same, whether copied or simply right."""

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from scoring.engine.ratings import Floats, Ints, Ratings

MOST_AGENTS = 500  # the busiest are compared, which bounds the number of pairs
LEAST_OVERLAP = 20  # claims that both of a pair have rated
FARTHEST = 0.3  # as a distance: about one less the correlation
GAP = 1.5  # a group's nearest outsider is this many times further off than its own members


def find_lookalikes(ratings: Ratings) -> list[Ints]:
    """Each group's agents, the tightest group first. One group may lie within a later one."""
    agents = _busiest(ratings)
    if len(agents) < 2:
        return []
    merges = linkage(squareform(_distances(ratings, agents), checks=False), "single")
    members = [agents[[index]] for index in range(len(agents))]
    joins_at = np.full(2 * len(agents) - 1, np.inf)
    for left, right, distance, _ in merges:
        members.append(np.concatenate([members[int(left)], members[int(right)]]))
        joins_at[[int(left), int(right)]] = distance
    width = merges[:, 2]
    apart = (width <= FARTHEST) & (joins_at[len(agents) :] >= GAP * width)
    return [members[len(agents) + index] for index in np.flatnonzero(apart)]


def _busiest(ratings: Ratings) -> Ints:
    count = np.bincount(ratings.agent, minlength=ratings.agent_count)
    agents = np.flatnonzero(count >= LEAST_OVERLAP)
    if len(agents) <= MOST_AGENTS:
        return agents
    # Ties are broken by the ratings themselves, never by how the agents are numbered.
    total = np.bincount(ratings.agent, np.rint(ratings.value * 1e6))
    activity = count[agents] + total[agents] / (1e6 * count[agents] + 1)
    return agents[activity > np.sort(activity)[-MOST_AGENTS - 1]]


def _distances(ratings: Ratings, agents: Ints) -> Floats:
    """Each pair's mean squared difference, over what it would be if they were unrelated."""
    column = np.full(ratings.agent_count, -1)
    column[agents] = np.arange(len(agents))
    compared = column[ratings.agent] >= 0
    claim, agent = ratings.claim[compared], column[ratings.agent[compared]]
    value = ratings.value[compared]
    count = np.bincount(agent)
    variance = np.bincount(agent, value**2) / count - (np.bincount(agent, value) / count) ** 2

    values = sparse.csr_array((value, (claim, agent)), (ratings.claim_count, len(agents)))
    overlap, squares, products = _pair_sums(values)
    unrelated = np.add.outer(variance, variance) + 1e-9
    # One unrelated claim is added to each pair, so that a short run of agreement is not zero.
    distance = ((squares + squares.T - 2 * products) / unrelated + 1) / (overlap + 1)
    varied = variance > 1e-6
    return np.where((overlap >= LEAST_OVERLAP) & np.outer(varied, varied), distance.round(9), 1)


def _pair_sums(values: sparse.csr_array) -> Floats:
    """For agents a and b, over the claims that both rated: Σ 1, Σ a² and Σ ab."""
    raters, agent_count = np.diff(values.indptr), values.shape[1]
    crowded = raters > max(agent_count // 12, 1)  # from here on, dense products are quicker
    blocks = [np.flatnonzero(~crowded & (raters > 1))]
    blocks += np.array_split(np.flatnonzero(crowded), crowded.sum() // 2000 + 1)
    sums = np.zeros((3, agent_count, agent_count))
    for index, claims in enumerate(blocks):
        value = values[claims]
        rated = value.copy()
        rated.data[:] = 1
        if index:
            value, rated = value.toarray(), rated.toarray()
        for total, (left, right) in zip(
            sums, ((rated, rated), (value * value, rated), (value, value)), strict=True
        ):
            product = left.T @ right
            total += product if index else product.toarray()
    return sums
