"""The general consensus: what a claim's page shows, fitted on the whole released ledger."""

from collections.abc import Sequence

import numpy as np

from scoring.engine.duplicates import oldest_duplicates, standing_votes
from scoring.engine.history import trace_history
from scoring.engine.ledger import Contest, Ledger
from scoring.engine.ratings import NEVER, Flags, Floats, Ints, Ratings
from scoring.engine.results import STATUSES, Assessment, Consensus
from scoring.engine.selection import fit_alone, submissions, with_submissions

LEAST_DECLINES = 2  # organisations: one alone cannot put a claim out of sight


def assess(ledger: Ledger, contests: Sequence[Contest]) -> Assessment:
    """Fit truth and check-worthiness on every response that no benchmark has voided."""
    ratings = ledger.truth.take(_not_void(ledger.truth, contests))
    counted = _not_void(ledger.votes, contests)
    submitted = submissions(ledger)
    submitted = submitted.take(_not_void(submitted, contests))
    truth = fit_alone(ratings)
    votes = fit_alone(with_submissions(ledger.votes.take(counted), submitted, ledger.submitted_at))

    rows = standing_votes(ledger, counted)
    standing = ledger.votes.take(rows)
    voted = np.bincount(standing.claim, minlength=standing.claim_count) > 0
    declined = _clearly_declined(standing, votes) & (truth.rating_count == 0)
    return Assessment(
        truth=truth,
        votes=votes,
        status=np.where(declined, STATUSES.index("not_check_worthy"), truth.status),
        check_worthiness=np.where(voted, votes.truthiness, np.nan),
        importance=_importance(standing, ledger.importance[rows]),
        duplicate_of=oldest_duplicates(ledger, counted),
        history=trace_history(ratings, truth),
    )


def _not_void(responses: Ratings, contests: Sequence[Contest]) -> Flags:
    kept = np.ones(len(responses), dtype=bool)
    for contest in contests:
        if contest.void_agents.any():
            candidate = np.minimum(contest.nominated_at, contest.accepted_at) < NEVER
            kept &= ~(contest.void_agents[responses.agent] & candidate[responses.claim])
    return kept


def _clearly_declined(standing: Ratings, votes: Consensus) -> Flags:
    """The estimate is against, and either it is sure or two organisations in three decline."""
    claim, mean = _organisation_means(standing, standing.value)
    declines = np.bincount(claim[mean < 0.5], minlength=standing.claim_count)
    clear = (votes.p_true < 0.1) | (3 * declines >= 2 * votes.organisation_count)
    return (declines >= LEAST_DECLINES) & (votes.truthiness < 0.5) & clear


def _importance(standing: Ratings, importance: Floats) -> Floats:
    given = ~np.isnan(importance)
    claim, mean = _organisation_means(standing.take(given), importance[given])
    count = np.bincount(claim, minlength=standing.claim_count)
    return np.bincount(claim, mean, len(count)) / np.where(count > 0, count, np.nan)


def _organisation_means(responses: Ratings, values: Floats) -> tuple[Ints, Floats]:
    """The claim and the mean value, for each organisation that answered each claim."""
    count = responses.organisation.max(initial=0) + 1
    voices, voice = np.unique(responses.claim * count + responses.organisation, return_inverse=True)
    return voices // count, np.bincount(voice, values) / np.bincount(voice)
