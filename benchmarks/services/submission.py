"""How claims become candidates: submitted or nominated, and what a correction inherits."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db.models import Q

from benchmarks.models import Benchmark, Nomination, Void
from claims import bulk, limits
from claims.drafts import AnnotationDraft, ClaimDraft
from claims.errors import InputError
from claims.locks import take_turn, writing
from claims.models import Agent, Annotation, Claim, DuplicateRuling, Hide
from claims.models.ledger import stamp
from claims.services.claims import Submission, append_claims, prepare_claims
from claims.services.moderation import hide, rule_on_duplicate
from claims.services.responses import annotate
from claims.times import midnight_before

# The reason on the nomination of a claim that was submitted for one benchmark and no other.
ONLY_HERE = "Submitted for this benchmark only."


def locked(benchmark: Benchmark) -> Benchmark:
    """Inside a transaction: the benchmark as stored, which nobody else changes until it ends."""
    take_turn(f"benchmark {benchmark.pk}")
    return Benchmark.objects.get(pk=benchmark.pk)


def nominate(
    *,
    benchmark: Benchmark,
    claims: Sequence[Claim],
    reason: str = "",
    entered_by: User | None = None,
    at: datetime | None = None,
) -> list[Nomination]:
    """Staff make claims candidates. Those that already are, are passed over."""
    limits.check_text(reason, "reason", limits.EXPLANATION)
    house = Agent.objects.house()
    with writing(at) as now:
        take_turn("claim texts")
        if now >= locked(benchmark).closes_at:
            raise InputError(f"{benchmark.slug} has closed.", field="benchmark")
        ids = dict.fromkeys(claim.id for claim in claims)
        known = set(bulk.among(benchmark.nominations.values_list("claim", flat=True), "claim", ids))
        common = stamp(house, now, entered_by) | {"benchmark": benchmark, "reason": reason}
        nominations = [Nomination(**common, claim_id=id_) for id_ in ids if id_ not in known]
        bulk.insert(nominations)
    return nominations


def nominate_submitted(benchmark: Benchmark, claims: Iterable[Claim], now: datetime) -> None:
    """Nominate, in its submitter's name, each claim that the benchmark takes and has room for."""
    house = Agent.objects.house().organisation_id
    added: dict[tuple[int, datetime], int] = {}
    nominations, entrants = [], benchmark.entrants()
    for claim in claims:
        if not benchmark.takes(claim.tags) or (entrants and claim.organisation_id not in entrants):
            continue
        if claim.organisation_id != house:
            day = midnight_before(claim.created_at)
            key = (claim.organisation_id, day)
            if key not in added:
                added[key] = _added_on(day, benchmark, claim.organisation_id)
            added[key] += 1
            if added[key] > benchmark.daily_candidates:
                continue
        nominations.append(
            Nomination(
                agent_id=claim.agent_id,
                organisation_id=claim.organisation_id,
                created_at=now,
                released_at=now,
                benchmark_id=benchmark.pk,
                claim_id=claim.id,
            )
        )
    bulk.insert(nominations)


def nominate_earlier_claims(benchmark: Benchmark, now: datetime) -> None:
    """For a benchmark whose window began before its rules were saved."""
    claims = (
        Claim.objects.filter(created_at__gte=benchmark.opens_at, created_at__lt=benchmark.closes_at)
        .exclude(nominations__benchmark=benchmark)
        .exclude(nominations__reason=ONLY_HERE)
    )
    needed = ("agent", "organisation", "created_at", "tags")
    nominate_submitted(benchmark, claims.only(*needed).order_by("created_at", "id"), now)


def _added_on(day: datetime, benchmark: Benchmark, organisation: int) -> int:
    return benchmark.nominations.filter(
        organisation=organisation,
        created_at__gte=day,
        claim__created_at__gte=day,
        claim__created_at__lt=day + timedelta(days=1),
    ).count()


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
