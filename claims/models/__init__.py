from claims.models.agents import HOUSE, Agent, IdempotencyKey, Organisation, SigningKey, Token
from claims.models.claims import (
    Annotation,
    Claim,
    ClaimTag,
    DuplicateRuling,
    Embargo,
    Hide,
    RedactedText,
    Redaction,
    Response,
    SearchEntry,
)
from claims.models.ledger import AppendOnly, LedgerQuerySet, LedgerRow, SignedRow, ledger_models
