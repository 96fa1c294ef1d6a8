"""Opening an audited claim's answer window, drawing it, and recording the referees' verdicts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User

from benchmarks.audits import to_judge
from benchmarks.models import Benchmark, Draw, Reference, WaitingReference
from benchmarks.services.submission import locked
from claims import bulk, limits
from claims.drafts import UNSIGNED, Judgement, Signing, check_all
from claims.errors import InputError
from claims.locks import writing
from claims.models import Agent, Annotation, Claim, Embargo, Response
from claims.models.ledger import stamp
from claims.services.responses import in_turn


@dataclass(frozen=True)
class ReferenceDraft:
    claim: UUID
    verdict: str | None = None
    truthiness: float | None = None
    explanation: str = ""
    evidence: Sequence[dict[str, Any]] = ()  # such as {"url": …, "quote": …}
    signing: Signing = UNSIGNED

    @property
    def judgement(self) -> Judgement:
        return Judgement(
            self.claim,
            verdict=self.verdict,
            truthiness=self.truthiness,
            explanation=self.explanation,
        )

    def check(self) -> None:
        if self.verdict is None and self.truthiness is None:
            raise InputError("A reference needs a verdict or a truthiness.", field="verdict")
        self.judgement.check()
        if not all(isinstance(piece, dict) for piece in self.evidence):
            raise InputError("This must be a list of JSON objects.", field="evidence")
        limits.check_data({"": list(self.evidence)}, "evidence")


def judge(
    *,
    benchmark: Benchmark,
    agent: Agent,
    drafts: Sequence[ReferenceDraft],
    at: datetime | None = None,
) -> list[Reference]:
    """Append a referee's verdicts, all or none.

    The claims that this leaves ahead of them in the referee's queue are marked as passed over.

    Args:
        benchmark: An audited benchmark whose judging has not ended.
        agent: One of its referees.
        drafts: Verdicts on claims that it has accepted, whether or not they were drawn.
        at: When they were made, if not now.
    """
    check_all(drafts)
    with writing(at) as now:
        _check_may_judge(locked(benchmark), agent, now)
        claims = [draft.claim for draft in drafts]
        accepted = benchmark.acceptances.values_list("claim", flat=True)
        asked = set(bulk.among(accepted, "claim", claims))
        for index, draft in enumerate(drafts):
            if draft.claim not in asked:
                message = f"{benchmark.slug} has not accepted a claim {draft.claim}."
                raise InputError(message, field="claim", index=index, code="does_not_exist")
        return _take_from_queue(benchmark, agent, [(draft, None) for draft in drafts], now)


def supply_references(
    *, benchmark: Benchmark, drafts: Sequence[ReferenceDraft], entered_by: User | None = None
) -> None:
    """Record the house agent's verdicts from a file or a feed.

    Args:
        benchmark: An audited benchmark of which the house agent is a referee.
        drafts: The verdicts. One on a claim that is not yet accepted waits until it is.
        entered_by: The member of staff who supplied them.
    """
    check_all(drafts)
    house = Agent.objects.house()
    with writing() as now:
        _check_may_judge(locked(benchmark), house, now)
        accepted = _accepted_versions(benchmark, drafts)
        ready = [
            replace(draft, claim=accepted[draft.claim])
            for draft in drafts
            if draft.claim in accepted
        ]
        _take_from_queue(benchmark, house, [(draft, entered_by) for draft in ready], now)
        waiting = [_columns(draft) for draft in drafts if draft.claim not in accepted]
        common = {"benchmark": benchmark, "entered_by": entered_by}
        bulk.insert([WaitingReference(**common, **columns) for columns in waiting])


def record_fact_check(
    *, benchmark: Benchmark, draft: ReferenceDraft, published_at: datetime, entered_by: User
) -> Reference:
    """Append a verdict that a fact-checker published after the benchmark accepted its claim.

    The house records it, whether or not it is a referee. It stays out of the random sample.
    """
    draft.check()
    with writing() as now:
        current = locked(benchmark)
        if current.finalised_at or now >= current.judging_ends_at:
            raise InputError(f"The judging of {benchmark.slug} has ended.")
        reference = Reference(
            **stamp(Agent.objects.house(), now, entered_by, sealed=True),
            **_columns(draft),
            benchmark=benchmark,
            drawn=False,
            published_at=published_at,
        )
        Embargo.hold([reference], now)
        bulk.insert([reference])
        return reference


def start_audit(benchmark: Benchmark, claims: Sequence[UUID], now: datetime) -> None:
    """Embargo newly accepted claims, draw the sample, and record the verdicts that waited.

    Call this in the transaction that accepts them.
    """
    answer_by, house = benchmark.answer_by(now), Agent.objects.house()
    assert answer_by
    for batch in bulk.batches(claims):
        _embargo(batch, since=now, until=answer_by)
        lots = {claim: benchmark.sampling.draw(claim) for claim in batch}
        bulk.insert(
            [
                Draw(benchmark=benchmark, claim_id=claim, lot=lot, answer_by=answer_by)
                for claim, lot in lots.items()
                if lot is not None
            ]
        )
        accepted = dict(Claim.objects.filter(id__in=batch).values_list("first_version", "id"))
        versions = Claim.objects.versions_of(batch)
        waiting = WaitingReference.objects.filter(benchmark=benchmark, claim__in=versions)
        authored = [
            (_draft(row, accepted[row.claim.first_version_id]), row.entered_by)
            for row in waiting.select_related("claim", "entered_by").order_by("id")
        ]
        _append(benchmark, house, authored, now)
        waiting.delete()


def _embargo(claims: Sequence[UUID], *, since: datetime, until: datetime) -> None:
    """Seal what will be said of the claims in their window, and the answers given before it."""
    bulk.insert([Embargo(claim_id=claim, since=since, until=until) for claim in claims])
    versions = Claim.objects.versions_of(claims)
    for answers in (
        Response.objects.exclude(verdict=""),
        Annotation.objects.filter(category="veracity"),
        Reference.objects.all(),
    ):
        Embargo.prolong(answers.filter(claim__in=versions), since=since, until=until)


def _check_may_judge(benchmark: Benchmark, agent: Agent, now: datetime) -> None:
    if not benchmark.is_audited:
        problem = f"{benchmark.slug} has no audit, so it takes no references."
    elif not benchmark.has_referee(agent):
        problem = f"{agent} is not a referee of {benchmark.slug}."
    elif benchmark.finalised_at or now >= benchmark.judging_ends_at:
        problem = f"The judging of {benchmark.slug} has ended."
    else:
        return
    raise InputError(problem, field="benchmark")


def _accepted_versions(benchmark: Benchmark, drafts: Iterable[ReferenceDraft]) -> dict[UUID, UUID]:
    """Map each draft's claim to the latest of its versions that the benchmark has accepted."""
    accepted: dict[UUID, UUID] = {}
    for claims in bulk.batches(draft.claim for draft in drafts):
        rows = benchmark.acceptances.filter(claim__first_version__versions__in=claims)
        accepted.update(
            rows.order_by("created_at").values_list("claim__first_version__versions", "claim")
        )
    return accepted


def _take_from_queue(
    benchmark: Benchmark,
    agent: Agent,
    authored: Sequence[tuple[ReferenceDraft, User | None]],
    now: datetime,
) -> list[Reference]:
    """Append verdicts on accepted claims, and mark the ones ahead of them as passed over."""
    queue = to_judge(benchmark, agent, now)
    claims = [draft.claim for draft, _ in authored]
    lots = dict(bulk.among(queue.values_list("claim", "lot"), "claim", claims))
    references = _append(benchmark, agent, authored, now)
    if from_queue := [reference for reference in references if reference.claim_id in lots]:
        furthest = max(from_queue, key=lambda reference: lots[reference.claim_id])
        skipped = queue.filter(lot__lt=lots[furthest.claim_id], passed_over_for=None)
        skipped.update(passed_over_for=furthest)
    return references


def _append(
    benchmark: Benchmark,
    agent: Agent,
    authored: Sequence[tuple[ReferenceDraft, User | None]],
    now: datetime,
) -> list[Reference]:
    times = in_turn((draft.claim for draft, _ in authored), now)
    drawn: set[UUID] = set()
    for claims in bulk.batches(draft.claim for draft, _ in authored):
        draws = Draw.objects.filter(benchmark=benchmark, claim__first_version__versions__in=claims)
        drawn.update(draws.values_list("claim__first_version__versions", flat=True))
    references = [
        Reference(
            **stamp(agent, time, entered_by, sealed=True),
            **vars(draft.signing),
            **_columns(draft),
            benchmark=benchmark,
            drawn=draft.claim in drawn,
        )
        for (draft, entered_by), time in zip(authored, times, strict=True)
    ]
    Embargo.hold(references, now)
    bulk.insert(references)
    return references


def _columns(draft: ReferenceDraft) -> dict[str, Any]:
    verdict, truthiness = draft.judgement.rating()
    return {
        "claim_id": draft.claim,
        "verdict": verdict,
        "truthiness": truthiness,
        "explanation": draft.explanation,
        "evidence": list(draft.evidence),
    }


def _draft(row: WaitingReference, claim: UUID) -> ReferenceDraft:
    truthiness = row.truthiness if row.verdict == "partial" else None
    return ReferenceDraft(
        claim,
        verdict=row.verdict,
        truthiness=truthiness,
        explanation=row.explanation,
        evidence=row.evidence,
    )
