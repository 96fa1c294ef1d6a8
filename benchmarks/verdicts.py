"""A claim's one verdict: the referees' once they have given it, and until then the consensus.

Every page and filter asks here, so that none shows a verdict that another contradicts.
"""

from typing import NamedTuple

from django.db.models import Q

from claims.models import Claim
from scoring.engine.results import STATUSES
from scoring.models import ClaimConsensus

UNVERIFIABLE = "unverifiable"  # only referees say so
VERDICT_STATUSES = (*STATUSES, UNVERIFIABLE)
SETTLED = ("true", "false", "partially_true")
RELATIONS = ("consensus", "referees_verdict")  # for `select_related`, before `verdict_on`


class Verdict(NamedTuple):
    status: str  # one of VERDICT_STATUSES
    truthiness: float | None
    low: float | None  # the ends of its 90% interval
    high: float | None
    by_referees: bool


def verdict_on(claim: Claim) -> Verdict:
    if judged := getattr(claim, "referees_verdict", None):
        exact = judged.truthiness
        return Verdict(judged.status, exact, low=exact, high=exact, by_referees=True)
    consensus = ClaimConsensus.of(claim)
    return Verdict(
        consensus.status,
        consensus.truthiness,
        low=consensus.truthiness_low,
        high=consensus.truthiness_high,
        by_referees=False,
    )


def having_verdict(status: str) -> Q:
    """Give a filter for the claims whose verdict has this status."""
    unjudged = Q(referees_verdict=None) & ClaimConsensus.having_status(status)
    return Q(referees_verdict__status=status) | unjudged
