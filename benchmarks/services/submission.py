"""Submitting claims to the benchmarks that take them, and what a correction inherits."""

from collections.abc import Sequence
from datetime import datetime

from django.contrib.auth.models import User
from django.db.models import Q

from benchmarks.models import Benchmark, Nomination, Void
from benchmarks.services.nominations import ONLY_HERE, nominate, nominate_submitted
from claims.drafts import AnnotationDraft, ClaimDraft
from claims.locks import writing
from claims.models import Agent, Annotation, Claim, DuplicateRuling, Hide
from claims.models.ledger import stamp
from claims.services.claims import Submission, append_claims, prepare_claims
from claims.services.moderation import hide, rule_on_duplicate
from claims.services.responses import annotate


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
    return submit_prepared(agent=agent, claims=prepare_claims(drafts), entered_by=entered_by, at=at)


def submit_prepared(
    *,
    agent: Agent,
    claims: Sequence[Claim],
    only_for: Benchmark | None = None,
    as_corrected: bool = False,
    entered_by: User | None = None,
    at: datetime | None = None,
) -> list[Submission]:
    """The same, for a caller that has prepared its claims before opening a transaction.

    With `only_for`, the claims are nominated in that benchmark and enter no other. With
    `as_corrected`, the text of a claim that has been replaced stands for its correction.
    """
    with writing(at) as now:
        submissions = append_claims(
            agent=agent, claims=claims, entered_by=entered_by, now=now, as_corrected=as_corrected
        )
        new = [claim for claim, created in submissions if created]
        if only_for:
            known = [claim for claim, created in submissions if not created]
            for some, reason in ((new, ONLY_HERE), (known, "")):
                nominate(
                    benchmark=only_for, claims=some, reason=reason, entered_by=entered_by, at=now
                )
            return submissions
        free = [claim for claim in new if not (claim.replaces_id and _is_reserved(claim))]
        for benchmark in Benchmark.objects.open(now):
            nominate_submitted(benchmark, free, now)
        for claim in new:
            if claim.replaces_id:
                inherit_decisions(claim, entered_by, now)
    return submissions


def _is_reserved(correction: Claim) -> bool:
    return Nomination.objects.filter(claim=correction.replaces_id, reason=ONLY_HERE).exists()


def inherit_decisions(claim: Claim, entered_by: User | None, now: datetime) -> None:
    """Inside `writing()`, for a claim that has just been appended and replaces another.

    It starts with no ratings and no votes. What staff decided still holds, so that neither mending
    a typo nor changing a comma on purpose gets round a void, a hide or a ruling.
    """
    house, old = Agent.objects.house(), claim.replaces_id
    assert old
    by_house = claim.agent_id == house.pk
    voids = Void.objects.filter(claim=old, benchmark__closes_at__gt=now)
    voided = {void.benchmark_id: void for void in voids}
    for earlier in Nomination.objects.filter(claim=old, benchmark__closes_at__gt=now):
        benchmark, reserved = earlier.benchmark, earlier.reason == ONLY_HERE
        if by_house or reserved or benchmark.pk in voided:
            reason = ONLY_HERE if reserved else f"Corrects claim {old}."
            nominate(
                benchmark=benchmark, claims=[claim], reason=reason, entered_by=entered_by, at=now
            )
        if benchmark.pk in voided:
            reason = f"Corrects claim {old}, which is void."
            Void.objects.create(
                **stamp(house, now, entered_by), benchmark=benchmark, claim=claim, reason=reason
            )
    if Hide.objects.filter(target=old, agent=house).exists():
        reason = f"Corrects claim {old}, which is hidden."
        hide(agent=house, target=claim.id, reason=reason, entered_by=entered_by, at=now)
    for other, duplicate in _standing_rulings(claim).items():
        # Another agent may have changed the meaning, so staff do not vouch that it differs.
        if duplicate or by_house:
            rule_on_duplicate(
                claims=(claim, other), duplicate=duplicate, entered_by=entered_by, at=now
            )
    if by_house:
        _copy_notes(claim, house, entered_by, now)


def _standing_rulings(correction: Claim) -> dict[Claim, bool]:
    old = correction.replaces_id
    rulings = DuplicateRuling.objects.filter(Q(claim=old) | Q(original=old))
    return {
        ruling.original if ruling.claim_id == old else ruling.claim: ruling.duplicate
        for ruling in rulings.select_related("claim", "original").order_by("created_at", "id")
    }


def _copy_notes(correction: Claim, house: Agent, entered_by: User | None, now: datetime) -> None:
    """The curators' notes on check-worthiness. One that is still sealed is copied sealed."""
    notes = Annotation.objects.listed().filter(
        claim=correction.replaces_id, agent=house, category="check_worthiness", redacted=False
    )
    for note in notes.order_by("created_at", "id"):
        draft = AnnotationDraft(correction.id, note.category, note.data)
        sealed = note.released_at > now
        annotate(agent=house, drafts=[draft], entered_by=entered_by, sealed=sealed, at=now)
