"""Groups of organisations that answer each other's claims and little else."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from scoring.arrays import Flags, Ints
from scoring.engine.ledger import Ledger, joined
from scoring.engine.ratings import Ratings
from scoring.engine.sorted_runs import run_starts

LEAST_CLAIMS = 3  # that one organisation answered of another's, and that a ring passed over
LEAST_ATTENTION = 0.25  # the share of another's claims that makes an organisation its follower
LEAST_INSIDE = 0.8  # the share of a ring's answers that go to its own claims
MOST_OUTSIDE = 0.25  # its coverage of others' claims, as a share of its coverage of its own


def find_rings(ledger: Ledger, boards: list[Ratings], claims: Flags, unranked: Flags) -> list[Ints]:
    """The agents of each ring among a benchmark's candidates and both boards' responses.

    A ring is a set of organisations that each follow the others, directly or through one
    another, and that pass over the rest of the board. The house's claims belong to no ring.
    """
    owner = ledger.submitter_organisation
    # The claims of unranked agents, such as the house, go to an organisation of their own.
    house = max(owner.max(initial=0), *(board.organisation.max(initial=0) for board in boards)) + 1
    count = house + 1
    owner = np.where(unranked[ledger.submitter], house, owner)
    owned = np.bincount(owner[claims], minlength=count)
    if np.count_nonzero(owned[:house]) < 2:
        return []
    # Count how many of each other organisation's claims each organisation answered.
    answers = np.sort(
        np.concatenate([board.organisation * len(owner) + board.claim for board in boards])
    )
    rater, claim = np.divmod(answers[run_starts(answers)], len(owner))
    others = rater != owner[claim]
    pairs, answered = np.unique((rater * count + owner[claim])[others], return_counts=True)
    rater, rated = np.divmod(pairs, count)

    follows = answered >= np.maximum(LEAST_CLAIMS, LEAST_ATTENTION * owned[rated])
    graph = sparse.coo_array((answered[follows], (rater[follows], rated[follows])), (count, count))
    groups, group = connected_components(graph, connection="strong")
    members = np.bincount(group)
    own_claims = np.bincount(group, owned)
    other_claims = owned.sum() - own_claims
    is_inside = group[rater] == group[rated]
    inside = np.bincount(group[rater], np.where(is_inside, answered, 0), groups)
    outside = np.bincount(group[rater], answered, groups) - inside
    # With no claims from the house, most of the organisations together are the benchmark itself.
    is_mainstream = (members > len(np.unique(rater)) / 2) & (owned[house] == 0)
    is_ring = (
        (members > 1)
        & ~is_mainstream
        & (other_claims >= LEAST_CLAIMS)
        & (inside >= LEAST_INSIDE * (inside + outside))
        & (outside * (members - 1) * own_claims <= MOST_OUTSIDE * inside * members * other_claims)
    )
    if not is_ring.any():
        return []
    responses = joined(*boards)
    agent = np.concatenate([responses.agent, ledger.submitter[claims]])
    label = group[np.concatenate([responses.organisation, owner[claims]])]
    agent, label = agent[is_ring[label]], label[is_ring[label]]
    return sorted((np.unique(agent[label == ring]) for ring in np.unique(label)), key=tuple)
