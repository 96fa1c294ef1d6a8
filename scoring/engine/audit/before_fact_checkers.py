"""The scorecard on claims that a fact-checker published on after the benchmark accepted them.

The fact-checkers chose these claims, so they stand for no others and have no weights or predictor.
"""

from dataclasses import replace

import numpy as np

from scoring.engine.audit.sample import answers_in_time, counted_claims
from scoring.engine.ledger import Contest, Ledger
from scoring.engine.ratings import NEVER, SECOND, latest
from scoring.scorecard.board import Scorecard
from scoring.scorecard.card import scorecard
from scoring.scorecard.figures import DEFAULT_HEADLINE, FIGURES, MeanFigure
from scoring.scorecard.sample import References

HOUR = 3_600 * SECOND


def before_fact_checkers(ledger: Ledger, contest: Contest) -> Scorecard | None:
    """Score each agent's last answer before publication, or give None if there is no such claim.

    The claim's first fact-check ends the time for answers, and its latest gives the verdict.

    Args:
        ledger: With each claim's versions made one, as `merged_versions` gives it.
        contest: The same.
    """
    if not (contest.audit and contest.audit.fact_checks):
        return None
    verdicts, published = contest.audit.fact_checks
    published_at = np.full(verdicts.claim_count, NEVER)
    np.minimum.at(published_at, verdicts.claim, published)
    counted, answer_by = counted_claims(contest)
    counted &= (contest.accepted_at < published_at) & (published_at < NEVER)
    if not counted.any():
        return None

    until = np.minimum(answer_by, published_at)
    _, answers, answered_at = answers_in_time(ledger, contest, counted=counted, until=until)
    hours_ahead = (published_at[answers.claim] - answered_at) / HOUR
    answers = replace(answers, scores={**answers.scores, "hours_ahead": hours_ahead})
    standing = latest(verdicts)
    references = References.of(counted=counted, claim=standing.claim, rating=standing.value)
    headline = FIGURES[contest.audit.headline]
    if isinstance(headline, MeanFigure) and not headline.applies_to(answers):
        headline = FIGURES[DEFAULT_HEADLINE]  # a feed has no evidence or explanation to score by
    return scorecard(answers, references, headline=headline.name, unranked=contest.unranked)
