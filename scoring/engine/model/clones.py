"""Groups of agents that repeat one another, errors included, and so have one voice."""

import numpy as np
from scipy import sparse

from scoring.engine.model.lookalikes import find_lookalikes
from scoring.engine.model.majority import relevance
from scoring.engine.model.pairs import LEAST_OVERLAP, Pairs
from scoring.engine.model.witnesses import share_errors
from scoring.engine.ratings import Floats, Ints, Ratings


def find_clones(ratings: Ratings, shares: Floats, pairs: Pairs) -> Ints:
    """For each agent, the lowest number in its group of clones, or -1.

    `shares` is each rating's share of its organisation's voice.
    """
    groups = np.full(ratings.agent_count, -1)
    lookalikes = find_lookalikes(pairs)
    if not lookalikes:
        return groups
    is_outsider = relevance(ratings, shares, pairs) < 0.5
    rows = np.arange(len(ratings))
    by_agent = sparse.csr_array((rows, (ratings.agent, ratings.claim)))
    by_claim = sparse.csr_array((rows, (ratings.claim, ratings.agent)))

    def are_clones(members: Ints) -> bool:
        own = by_agent[members].data
        claims = np.flatnonzero(np.bincount(ratings.claim[own], shares[own]) > 1.999)
        if len(claims) < LEAST_OVERLAP:
            return False
        return share_errors(ratings.take(by_claim[claims].data), members, groups, is_outsider)

    for members in lookalikes:
        if are_clones(members):
            groups[members] = members.min()
    # Clones that were found later may have made honest experts look wrong.
    for members in lookalikes:
        is_group = np.array_equal(np.flatnonzero(groups == members.min()), np.sort(members))
        if is_group and not are_clones(members):
            groups[members] = -1
    return groups
