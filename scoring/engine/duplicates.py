"""Which claims repeat an older one, by staff's ruling or by the voters' word."""

from dataclasses import replace

import numpy as np

from scoring.arrays import Flags, Ints
from scoring.engine.corrections import earliest, first_versions
from scoring.engine.ledger import Ledger
from scoring.engine.ratings import NEVER
from scoring.engine.sorted_runs import run_ends, run_starts

# Two, so that no one rival can cancel a finder's points; a share, so that two in a crowd cannot.
LEAST_ORGANISATIONS = 2
LEAST_SHARE = 0.25


def duplicate_links(ledger: Ledger, counted: Flags) -> tuple[Ints, Ints]:
    """Pair each duplicate with an older claim that it repeats, both as their first versions.

    Staff's newest ruling on a pair decides. Where there is none, the votes that are `counted` do.
    """
    count, first = len(ledger.submitter), first_versions(ledger.replaces)
    one, other, is_duplicate = ledger.rulings.reshape(-1, 3)[::-1].T  # newest first
    # A pair is held as one number: claim × count + older claim.
    pairs = first[np.maximum(one, other)] * count + first[np.minimum(one, other)]
    ruled, newest = np.unique(pairs, return_index=True)
    confirmed = ruled[is_duplicate[newest] == 1]
    voted = np.setdiff1d(_voted_pairs(ledger, counted, first), ruled)
    claim, older = np.divmod(np.union1d(confirmed, voted), max(count, 1))
    return claim[older < claim], older[older < claim]


def oldest_duplicates(ledger: Ledger, counted: Flags) -> Ints:
    """For each claim, the oldest in its group of duplicates; -1 for that one, and for no group."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and the models load this module

    count, first = len(ledger.submitter), first_versions(ledger.replaces)
    claim, older = duplicate_links(ledger, counted)
    graph = coo_array((np.ones(len(claim)), (claim, older)), shape=(count, count))
    _, group = csgraph.connected_components(graph, directed=False)
    _, oldest_in_group = np.unique(group, return_index=True)
    oldest = oldest_in_group[group[first]]
    return np.where(oldest == first, -1, oldest)


def earliest_in_ruled_group(ledger: Ledger, times: Ints) -> Ints:
    """For each claim that staff have ruled a duplicate, its group's earliest time; else NEVER."""
    oldest = oldest_duplicates(ledger, counted=np.zeros(len(ledger.votes), dtype=bool))
    group = np.where(oldest >= 0, oldest, first_versions(ledger.replaces))
    return np.where(np.isin(group, oldest), earliest(times, group), NEVER)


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
    """Find the pairs in which enough organisations name one claim as the other's better option."""
    if not np.any(ledger.better_option >= 0):
        return np.zeros(0, dtype=np.int64)
    votes, count = replace(ledger.votes, claim=first[ledger.votes.claim]), len(first)
    ledger = replace(ledger, votes=votes)
    questioned = np.zeros(count, dtype=bool)
    questioned[votes.claim[ledger.better_option >= 0]] = True
    rows = standing_votes(ledger, counted & questioned[votes.claim])
    claim, organisation = votes.claim[rows], votes.organisation[rows]
    named = ledger.better_option[rows]
    # An organisation counts once for each claim that it voted on, and for each pair that it named.
    voted_on, _ = np.unique([claim, organisation], axis=1)
    voters = np.bincount(voted_on, minlength=count)
    pair, names_one = claim * count + first[named], named >= 0
    named_pairs, _ = np.unique([pair[names_one], organisation[names_one]], axis=1)
    pairs, support = np.unique(named_pairs, return_counts=True)
    needed = np.maximum(LEAST_ORGANISATIONS, LEAST_SHARE * voters[pairs // max(count, 1)])
    return pairs[support >= needed]
