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
_BLOCK = 2000  # claims


def find_lookalikes(ratings: Ratings) -> list[Ints]:
    """Each group's agents, the tightest first. One group may lie within a later one."""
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

    overlap, squares = _compare_pairs(claim, agent, value)
    unrelated = np.add.outer(variance, variance) + 1e-9
    # One unrelated claim is added to each pair, so that a short run of agreement is not zero.
    distance = (squares / unrelated + 1) / (overlap + 1)
    varied = variance > 1e-6
    return np.where((overlap >= LEAST_OVERLAP) & np.outer(varied, varied), distance.round(9), 1)


def _compare_pairs(claim: Ints, agent: Ints, value: Floats) -> Floats:
    """For each pair of agents: the claims that both rated, and the sum of squared differences."""
    size = agent.max() + 1
    sums = np.zeros((2, size, size))  # each pair is counted in one order, and mirrored at the end
    raters = np.bincount(claim)
    is_crowded = raters > size // 10  # from here on, dense matrix products are quicker

    first = np.flatnonzero(~is_crowded[claim])
    following = raters.cumsum()[claim[first]] - first - 1
    for step in range(1, following.max(initial=0) + 1):
        first, following = first[following >= step], following[following >= step]
        pair = agent[first] * size + agent[first + step]
        for total, weight in zip(
            sums, (None, (value[first] - value[first + step]) ** 2), strict=True
        ):
            total += np.bincount(pair, weight, size * size).reshape(size, size)

    crowded = np.flatnonzero(is_crowded)
    table = sparse.csr_array((value + 1, agent, np.append(0, raters.cumsum())), (len(raters), size))
    for start in range(0, len(crowded), _BLOCK):
        values = table[crowded[start : start + _BLOCK]].toarray()  # 0 is no rating
        rated = np.sign(values)
        sums[0] += rated.T @ rated / 2
        sums[1] += (values * values).T @ rated - values.T @ values
    return sums + sums.transpose(0, 2, 1)
