"""Submitting claims: the one door for the API, the desk and imports."""

from collections.abc import Sequence
from datetime import datetime

from django.contrib.auth.models import User

from benchmarks.models import Benchmark
from benchmarks.services.nominations import nominate_submitted
from claims.drafts import ClaimDraft, check_all
from claims.locks import writing
from claims.models import Agent
from claims.services.claims import Submission, append_claims


def submit_claims(
    *,
    agent: Agent,
    drafts: Sequence[ClaimDraft],
    entered_by: User | None = None,
    at: datetime | None = None,
) -> list[Submission]:
    """Append claims, all or none, and make them candidates of the open benchmarks that take them.

    A claim that is already there is returned instead, and the submission counts as a `yes` on it.
    """
    check_all(drafts)
    with writing(at) as now:
        submissions = append_claims(agent=agent, drafts=drafts, entered_by=entered_by, now=now)
        new = [claim for claim, created in submissions if created]
        for benchmark in Benchmark.objects.open(now):
            nominate_submitted(benchmark, new, now)
    return submissions
