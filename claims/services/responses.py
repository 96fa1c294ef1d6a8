"""Responding to claims and annotating them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User

from claims import bulk
from claims.drafts import RESPONSE_FIELDS, AnnotationDraft, Judgement, check_all
from claims.errors import InputError
from claims.locks import INSTANT, writing
from claims.models import Agent, Annotation, Claim, Embargo, Response
from claims.models.ledger import stamp

# For each field, its column and what that holds when the field is left out.
_BLANK_COLUMNS = {
    field.name: (field.attname, field.get_default())
    for field in Response._meta.fields
    if field.name in RESPONSE_FIELDS
}


def respond(
    *,
    agent: Agent,
    judgements: Sequence[Judgement],
    entered_by: User | None = None,
    at: datetime | None = None,
) -> list[Response]:
    """Append an agent's judgements to the ledger, all or none. They are sealed until released.

    Args:
        agent: Their author.
        judgements: Its votes and verdicts. Of two on one claim, the later one stands.
        entered_by: The member of staff who acts as the agent, if any.
        at: When they were made, if not now.

    Example:
        respond(agent=agent, judgements=[Judgement(claim.id, verdict="false")])
    """
    check_all(judgements)
    _require_claims(judgements, "claim", "better_option")
    with writing(at) as now:
        times = list(in_turn((judgement.claim for judgement in judgements), now))
        stamps = {time: stamp(agent, time, entered_by, sealed=True) for time in set(times)}
        responses = [
            Response(
                **stamps[time],
                **vars(judgement.signing),
                **_columns(judgement),
                claim_id=judgement.claim,
            )
            for judgement, time in zip(judgements, times, strict=True)
        ]
        Embargo.hold(responses, now)
        bulk.insert(responses)
    return responses


def in_turn(claims: Iterable[UUID], now: datetime) -> Iterator[datetime]:
    """Yield a time for each row of a batch, so that of two rows on a claim the second is later."""
    earlier: Counter[UUID] = Counter()
    for claim in claims:
        yield now + earlier[claim] * INSTANT
        earlier[claim] += 1


def annotate(
    *,
    agent: Agent,
    drafts: Sequence[AnnotationDraft],
    entered_by: User | None = None,
    sealed: bool = False,
    at: datetime | None = None,
) -> list[Annotation]:
    """Append annotations to the ledger, all or none.

    Args:
        agent: Their author.
        drafts: The annotations.
        entered_by: The member of staff who acts as the agent, if any.
        sealed: Whether to seal all of them. Those on veracity are always sealed.
        at: When they were made, if not now.
    """
    check_all(drafts)
    _require_claims(drafts, "claim")
    with writing(at) as now:
        times = in_turn((draft.claim for draft in drafts), now)  # evidence comes best first
        annotations = [
            Annotation(
                **stamp(agent, time, entered_by, sealed=sealed or draft.category == "veracity"),
                **vars(draft.signing),
                claim_id=draft.claim,
                category=draft.category,
                data=draft.data,
            )
            for draft, time in zip(drafts, times, strict=True)
        ]
        Embargo.hold([row for row in annotations if sealed or row.category == "veracity"], now)
        bulk.insert(annotations)
    return annotations


def _require_claims(drafts: Sequence[object], *fields: str) -> None:
    named = {getattr(draft, field) for draft in drafts for field in fields} - {None}
    known = {None, *bulk.existing(Claim, named)}
    for index, draft in enumerate(drafts):
        for field in fields:
            if (claim := getattr(draft, field)) not in known:
                message = f"There is no claim {claim}."
                raise InputError(message, field=field, index=index, code="does_not_exist")


def record(
    *, agent: Agent, drafts: Sequence[Judgement | AnnotationDraft], entered_by: User | None = None
) -> None:
    """Append what a person entered in one form, all or none."""
    check_all(drafts)
    with writing():
        for draft in drafts:
            if isinstance(draft, Judgement):
                respond(agent=agent, judgements=[draft], entered_by=entered_by)
            else:
                annotate(agent=agent, drafts=[draft], entered_by=entered_by)


def _columns(judgement: Judgement) -> dict[str, Any]:
    """The judgement as the columns of its row."""
    columns = {}
    for name, value in judgement.as_recorded().items():
        column, blank = _BLANK_COLUMNS[name]
        columns[column] = blank if value is None else value
    return columns
