"""Opening an audited claim's answer window, drawing it, and recording the referees' verdicts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User

from benchmarks.models import Acceptance, Benchmark, Draw, Reference, WaitingReference
from benchmarks.services.submission import locked
from claims import bulk, limits
from claims.drafts import UNSIGNED, Judgement, Signing, check_all
from claims.errors import InputError
from claims.locks import writing
from claims.models import Agent, Embargo
from claims.models.ledger import stamp
from claims.services.responses import in_turn
from scoring.engine.audit.draw import lot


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
    """Append a referee's verdicts on accepted claims, drawn or not; all or none."""
    check_all(drafts)
    with writing(at) as now:
        _check_may_judge(locked(benchmark), agent, now)
        accepted = _accepted(benchmark, drafts)
        for index, draft in enumerate(drafts):
            if draft.claim not in accepted:
                message = f"{benchmark.slug} has not accepted a claim {draft.claim}."
                raise InputError(message, field="claim", index=index, code="does_not_exist")
        return _append(benchmark, agent, [(draft, None) for draft in drafts], now)


def supply_references(
    *, benchmark: Benchmark, drafts: Sequence[ReferenceDraft], entered_by: User | None = None
) -> None:
    """The house agent's verdicts from a file or a feed. Each waits until its claim is accepted."""
    check_all(drafts)
    house = Agent.objects.house()
    with writing() as now:
        _check_may_judge(locked(benchmark), house, now)
        accepted = _accepted(benchmark, drafts)
        _append(benchmark, house, [(d, entered_by) for d in drafts if d.claim in accepted], now)
        waiting = [_columns(draft) for draft in drafts if draft.claim not in accepted]
        common = {"benchmark": benchmark, "entered_by": entered_by}
        bulk.insert([WaitingReference(**common, **columns) for columns in waiting])


def start_audit(benchmark: Benchmark, acceptances: Sequence[Acceptance], now: datetime) -> None:
    """In the transaction that accepts claims: embargo them, draw, and record waiting verdicts."""
    ends = {row.claim_id: row.answer_by for row in acceptances if row.answer_by}
    bulk.insert([Embargo(claim_id=claim, until=end) for claim, end in ends.items()])
    draws = [
        Draw(benchmark=benchmark, claim_id=claim, lot=drew, answer_by=end)
        for claim, end in ends.items()
        if (drew := lot(benchmark.seed, claim)) < benchmark.audit_rate
    ]
    bulk.insert(draws)
    house = Agent.objects.house()
    for claims in bulk.batches(row.claim_id for row in acceptances):
        waiting = WaitingReference.objects.filter(benchmark=benchmark, claim__in=claims)
        rows = waiting.select_related("entered_by").order_by("id")
        _append(benchmark, house, [(_draft(row), row.entered_by) for row in rows], now)
        waiting.delete()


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


def _accepted(benchmark: Benchmark, drafts: Iterable[ReferenceDraft]) -> set[UUID]:
    accepted = benchmark.acceptances.values_list("claim", flat=True)
    return set(bulk.among(accepted, "claim", [draft.claim for draft in drafts]))


def _append(
    benchmark: Benchmark,
    agent: Agent,
    authored: Sequence[tuple[ReferenceDraft, User | None]],
    now: datetime,
) -> list[Reference]:
    times = in_turn((draft.claim for draft, _ in authored), now)
    references = [
        Reference(
            **stamp(agent, time, entered_by, sealed=True),
            **vars(draft.signing),
            **_columns(draft),
            benchmark=benchmark,
            drawn=lot(benchmark.seed, draft.claim) < benchmark.audit_rate,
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


def _draft(row: WaitingReference) -> ReferenceDraft:
    truthiness = row.truthiness if row.verdict == "partial" else None
    return ReferenceDraft(row.claim_id, row.verdict, truthiness, row.explanation, row.evidence)
