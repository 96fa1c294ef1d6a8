"""Which claims repeat an older one, by staff's ruling or by the voters' word."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from scoring.arrays import Flags, Ints
from scoring.engine.corrections import first_versions
from scoring.engine.ledger import Ledger
from scoring.engine.sorted_runs import run_ends, run_starts

# Two, so that no one rival can cancel a finder's points; a share, so that two in a crowd cannot.
LEAST_ORGANISATIONS = 2
LEAST_SHARE = 0.25


def duplicate_links(ledger: Ledger, counted: Flags) -> tuple[Ints, Ints]:
    """Pairs of a claim and an older one that it repeats, given which of the votes count.

    Each is given as its first version.
    """
    count, first = len(ledger.submitter), first_versions(ledger.replaces)
    rulings = ledger.rulings.reshape(-1, 3)[::-1]
    ruled = first[np.sort(rulings[:, :2], axis=1)]
    pairs, newest = np.unique(ruled[:, 1] * count + ruled[:, 0], return_index=True)
    confirmed = rulings[newest, 2] == 1
    voted = np.setdiff1d(_voted_pairs(ledger, counted, first), pairs)
    claim, older = np.divmod(np.union1d(pairs[confirmed], voted), max(count, 1))
    return claim[older < claim], older[older < claim]


def oldest_duplicates(ledger: Ledger, counted: Flags) -> Ints:
    """For each claim, the oldest in its group of duplicates; -1 for that one, and for no group."""
    count, first = len(ledger.submitter), first_versions(ledger.replaces)
    claim, older = duplicate_links(ledger, counted)
    graph = sparse.coo_array((np.ones(len(claim)), (claim, older)), shape=(count, count))
    _, group = connected_components(graph, directed=False)
    oldest = np.unique(group, return_index=True)[1][group[first]]
    return np.where(oldest == first, -1, oldest)


def standing_votes(ledger: Ledger, counted: Flags) -> Ints:
    """The index of each agent's latest counted vote on each claim."""
    votes, rows = ledger.votes, np.flatnonzero(counted)
    pair = votes.claim[rows] * votes.agent_count + votes.agent[rows]
    # The last two keys only settle ties, so that the order of the rows cannot.
    order = np.lexsort(
        (ledger.importance[rows], ledger.better_option[rows], votes.made_at[rows], pair)
    )
    return rows[order][run_ends(run_starts(pair[order]))]


def _voted_pairs(ledger: Ledger, counted: Flags, first: Ints) -> Ints:
    if not np.any(ledger.better_option >= 0):
        return np.zeros(0, dtype=np.int64)
    votes, count = replace(ledger.votes, claim=first[ledger.votes.claim]), len(first)
    ledger = replace(ledger, votes=votes)
    questioned = np.zeros(count, dtype=bool)
    questioned[votes.claim[ledger.better_option >= 0]] = True
    rows = standing_votes(ledger, counted & questioned[votes.claim])
    claim, organisation = votes.claim[rows], votes.organisation[rows]
    named = ledger.better_option[rows]
    voters = np.bincount(np.unique([claim, organisation], axis=1)[0], minlength=count)
    naming = np.unique(
        np.array([claim * count + first[named], organisation])[:, named >= 0], axis=1
    )
    pairs, support = np.unique(naming[0], return_counts=True)
    needed = np.maximum(LEAST_ORGANISATIONS, LEAST_SHARE * voters[pairs // max(count, 1)])
    return pairs[support >= needed]
