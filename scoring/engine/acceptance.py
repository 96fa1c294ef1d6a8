"""The quick estimate of check-worthiness that decides acceptance."""

import numpy as np
from scipy.special import expit, logit

from scoring.engine.consensus.voices import organisation_means
from scoring.engine.ratings import Floats, Ints, Ratings, latest

NEWCOMER_SKILL = 0.4
# How often a vote is right, at skill 0 and at skill 1. The floor keeps a benchmark moving while
# every vote so far was `yes` and nobody has had the chance to show skill.
ACCURACY = (0.6, 0.85)


def estimate_check_worthiness(votes: Ratings, skill: Floats) -> tuple[Floats, Ints]:
    """For each claim: P(check-worthy) from even odds, and how many organisations have voted.

    Each organisation adds the mean of its agents' log-odds. `skill` is NaN for a newcomer.
    """
    votes = latest(votes)
    accuracy = np.interp(np.nan_to_num(skill, nan=NEWCOMER_SKILL), (0, 1), ACCURACY)
    log_odds = (2 * votes.value - 1) * logit(accuracy)[votes.agent]
    claim, mean = organisation_means(votes, log_odds)
    organisations = np.bincount(claim, minlength=votes.claim_count)
    return expit(np.bincount(claim, mean, votes.claim_count)), organisations
