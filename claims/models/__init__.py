from claims.models.agents import HOUSE, Agent, IdempotencyKey, Organisation, SigningKey, Token
from claims.models.claims import Claim, ClaimTag
from claims.models.ledger import AppendOnly, LedgerQuerySet, LedgerRow, SignedRow, ledger_models
from claims.models.moderation import DuplicateRuling, Hide, Redaction
from claims.models.responses import Annotation, Response

__all__ = [
    "HOUSE",
    "Agent",
    "Annotation",
    "AppendOnly",
    "Claim",
    "ClaimTag",
    "DuplicateRuling",
    "Hide",
    "IdempotencyKey",
    "LedgerQuerySet",
    "LedgerRow",
    "Organisation",
    "Redaction",
    "Response",
    "SignedRow",
    "SigningKey",
    "Token",
    "ledger_models",
]
