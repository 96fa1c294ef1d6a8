"""Hiding and redacting rows, and ruling on duplicates."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import connection, transaction

from claims import limits
from claims.drafts import UNSIGNED, Signing
from claims.errors import InputError
from claims.locks import take_turn, writing
from claims.models import Agent, Claim, DuplicateRuling, Hide, RedactedText, Redaction, SearchEntry
from claims.models.ledger import LedgerRow, ledger_models, stamp


def find_row(target: UUID, viewer: Agent) -> LedgerRow:
    """Find a ledger row of any kind. Another's sealed row is refused just as an unknown id is."""
    for model in ledger_models():
        if row := model.objects.visible_to(viewer).filter(id=target).first():
            return row
    raise InputError("There is no row with this id.", field="target", code="does_not_exist")


def hide(
    *,
    agent: Agent,
    target: UUID,
    reason: str,
    signing: Signing = UNSIGNED,
    entered_by: User | None = None,
    at: datetime | None = None,
) -> Hide:
    """Take a row off the site's lists. It still counts, and its escrow is no shorter.

    Args:
        agent: The row's author, or the house agent, which may hide any row that it can see.
        target: The row's id.
        reason: Why, for the public record.
        signing: The agent's signature, if it signed the request.
        entered_by: The member of staff who acts as the agent, if any.
        at: When it was hidden, if not now.
    """
    limits.check_text(reason, "reason", limits.EXPLANATION, required=True)
    row = find_row(target, agent)
    if row.agent_id != agent.id and not agent.is_house:
        raise InputError("An agent may hide only its own rows.", field="target", code="not_author")
    with writing(at) as now:
        about = _about(row, agent, now, entered_by)
        return Hide.objects.create(**about, **vars(signing), reason=reason)


def redact(*, target: UUID, reason: str, entered_by: User | None = None) -> Redaction:
    """Blank a row's words for good. Its id, times, ratings and scores stay.

    Args:
        target: The row's id.
        reason: Why, for the public record.
        entered_by: The member of staff who did it.
    """
    limits.check_text(reason, "reason", limits.EXPLANATION, required=True)
    house = Agent.objects.house()
    with writing() as now:
        take_turn("redactions")
        row = find_row(target, house)
        if not row.WORDS:
            raise InputError("That row has no words to redact.", field="target")
        if row.redacted:
            raise InputError("That row is already redacted.", field="target")
        redaction = Redaction.objects.create(**_about(row, house, now, entered_by), reason=reason)
        if isinstance(row, Claim):
            RedactedText.remember(row.fingerprint)
            SearchEntry.erase(row)
        type(row).objects.filter(id=target).update(redacted=True, **row.WORDS)
        transaction.on_commit(overwrite_old_pages, robust=True)
    return redaction


def overwrite_old_pages() -> None:
    """Until a checkpoint, SQLite's main file and its write-ahead log keep the old pages."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def rule_on_duplicate(
    *,
    claims: tuple[Claim, Claim],
    duplicate: bool,
    entered_by: User | None = None,
    at: datetime | None = None,
) -> DuplicateRuling:
    """Confirm or reject that two claims say the same. The older one is the original.

    The ruling names their first versions, and holds for every correction of either.
    """
    firsts = (claim.first_version for claim in claims)
    original, claim = sorted(firsts, key=lambda claim: (claim.created_at, claim.id))
    if original.id == claim.id:
        message = "A claim cannot be its own duplicate, nor that of its correction."
        raise InputError(message, field="original")
    with writing(at) as now:
        by_house = stamp(Agent.objects.house(), now, entered_by)
        return DuplicateRuling.objects.create(
            **by_house, claim=claim, original=original, duplicate=duplicate
        )


def _about(row: LedgerRow, agent: Agent, now: datetime, entered_by: User | None) -> dict[str, Any]:
    """Fill in the columns of a hide or redaction, which is sealed for as long as its target."""
    return stamp(agent, now, entered_by) | {
        "target": row.id,
        "target_type": row._meta.model_name,
        "released_at": max(now, row.released_at),
    }
