"""Groups of agents whose ratings are nearly the same, whether copied or simply right."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from scoring.engine.model.pairs import LEAST_OVERLAP, Pairs
from scoring.engine.ratings import Floats, Ints

FARTHEST = 0.3  # as a distance: about one less the correlation
GAP = 1.5  # a group's nearest outsider is this many times further off than its own members


def find_lookalikes(pairs: Pairs) -> list[Ints]:
    """Each group's agents, the tightest first. One group may lie within a later one."""
    agents = pairs.agents
    if len(agents) < 2:
        return []
    merges = linkage(squareform(_distances(pairs), checks=False), "single")
    members = [agents[[index]] for index in range(len(agents))]
    joins_at = np.full(2 * len(agents) - 1, np.inf)
    for left, right, distance, _ in merges:
        members.append(np.concatenate([members[int(left)], members[int(right)]]))
        joins_at[[int(left), int(right)]] = distance
    width = merges[:, 2]
    apart = (width <= FARTHEST) & (joins_at[len(agents) :] >= GAP * width)
    return [members[len(agents) + index] for index in np.flatnonzero(apart)]


def _distances(pairs: Pairs) -> Floats:
    """Each pair's mean squared difference, over what it would be if they were unrelated."""
    unrelated = np.add.outer(pairs.variance, pairs.variance) + 1e-9
    # One unrelated claim is added to each pair, so that a short run of agreement is not zero.
    distance = (pairs.squares / unrelated + 1) / (pairs.overlap + 1)
    varied = pairs.variance > 1e-6
    comparable = (pairs.overlap >= LEAST_OVERLAP) & np.outer(varied, varied)
    return np.where(comparable, distance.round(9), 1)
