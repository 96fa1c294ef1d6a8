"""The general consensus that a claim's page shows, and the quick estimate that accepts claims."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import expit, logit

from scoring.arrays import GRID, Flags, Floats, Ints
from scoring.engine.consensus.fit import infer
from scoring.engine.consensus.timeline import trace_history
from scoring.engine.consensus.voices import organisation_means
from scoring.engine.duplicates import oldest_duplicates, standing_votes
from scoring.engine.learning import Learned, learn_until, not_void
from scoring.engine.ledger import Contest, Ledger, submissions, unseconded
from scoring.engine.ratings import Ratings, latest
from scoring.engine.results import STATUSES, Assessment, Consensus

LEAST_DECLINES = 2  # organisations: one alone cannot put a claim out of sight
# A submission is a vote that could only be `yes`. It says nothing of its maker's skill, and would
# mislead the fit, so it is added afterwards as the vote of someone who is right two times in three.
SUBMISSION_LIKELIHOOD = (1 + GRID) / 3


def assess(
    ledger: Ledger, contests: Sequence[Contest], learned: Learned | None = None
) -> Assessment:
    """Work out each claim's truth and check-worthiness, from every response that is not void.

    Args:
        ledger: The released rows. If `learned` is given it may hold just some claims, with all
            of their rows, and each gets the figures that it would from the whole ledger.
        contests: The benchmarks, whose voids take responses out.
        learned: What was learned of the agents. By default it is learned from this ledger.
    """
    learned = learned or learn_until(ledger, contests)
    ratings = ledger.truth.take(not_void(ledger.truth, contests))
    counted = not_void(ledger.votes, contests)
    submitted = submissions(ledger)
    submitted = submitted.take(not_void(submitted, contests))
    truth = infer(ratings, learned.truth)
    votes = infer(ledger.votes.take(counted), learned.votes)

    rows = standing_votes(ledger, counted)
    standing = ledger.votes.take(rows)
    with_submission = unseconded(submitted, standing)
    posterior = votes.posterior * np.where(with_submission[:, None], SUBMISSION_LIKELIHOOD, 1.0)
    worthiness = np.einsum("ij,j->i", posterior, GRID) / posterior.sum(axis=1)
    declined = (worthiness < 0.5) & _clearly_declined(standing, votes, with_submission)
    declined &= truth.rating_count == 0
    return Assessment(
        truth=truth,
        votes=votes,
        status=np.where(declined, STATUSES.index("not_check_worthy"), truth.status),
        check_worthiness=np.where(votes.rating_count > 0, worthiness, np.nan),
        importance=_importance(standing, ledger.importance[rows]),
        duplicate_of=oldest_duplicates(ledger, counted),
        trace_history=partial(trace_history, ratings, truth),
    )


def _clearly_declined(standing: Ratings, votes: Consensus, with_submission: Flags) -> Flags:
    """For each claim: whether the model is sure of a decline, or two in three decline."""
    claim, mean = organisation_means(standing, standing.value)
    declines = np.bincount(claim[mean < 0.5], minlength=standing.claim_count)
    outvoted = 3 * declines >= 2 * (votes.organisation_count + with_submission)
    return (declines >= LEAST_DECLINES) & (outvoted | (votes.p_true < 0.1))


def _importance(standing: Ratings, importance: Floats) -> Floats:
    given = ~np.isnan(importance)
    claim, mean = organisation_means(standing.take(given), importance[given])
    count = np.bincount(claim, minlength=standing.claim_count)
    return np.bincount(claim, mean, len(count)) / np.where(count > 0, count, np.nan)


NEWCOMER_SKILL = 0.4
# How often a vote is right, at skill 0 and at skill 1. The floor keeps a benchmark moving while
# every vote so far was `yes` and nobody has had the chance to show skill.
ACCURACY = (0.6, 0.85)


def estimate_check_worthiness(votes: Ratings, skill: Floats) -> tuple[Floats, Ints]:
    """Estimate quickly whether each claim is worth checking, starting from even odds.

    Each organisation adds the mean of its agents' log-odds.

    Args:
        votes: A value of 1 for a yes, and of 0 for a decline.
        skill: Each agent's skill at voting, or NaN for a newcomer.

    Returns:
        For each claim, the chance that it is check-worthy and the number of organisations voting.
    """
    votes = latest(votes)
    accuracy = np.interp(np.nan_to_num(skill, nan=NEWCOMER_SKILL), (0, 1), ACCURACY)
    log_odds = (2 * votes.value - 1) * logit(accuracy)[votes.agent]
    claim, mean = organisation_means(votes, log_odds)
    organisations = np.bincount(claim, minlength=votes.claim_count)
    return expit(np.bincount(claim, mean, votes.claim_count)), organisations
