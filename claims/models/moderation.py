"""Rows about other rows."""

from django.db import models

from claims.models.claims import Claim
from claims.models.ledger import LedgerRow, SignedRow


class Hide(SignedRow):
    target = models.UUIDField(db_index=True)
    target_type = models.CharField(max_length=32)  # the target's model, in lower case
    reason = models.TextField()

    WORDS = SignedRow.WORDS | {"reason": ""}

    class Meta:
        indexes = [models.Index(fields=["created_at", "id"])]


class Redaction(LedgerRow):
    target = models.UUIDField(unique=True)
    target_type = models.CharField(max_length=32)
    reason = models.TextField()

    WORDS = {"reason": ""}


class DuplicateRuling(LedgerRow):
    """Staff's word on a pair of claims. The latest on a pair stands."""

    claim = models.ForeignKey(Claim, models.PROTECT, related_name="+")
    original = models.ForeignKey(Claim, models.PROTECT, related_name="+")  # the older one
    duplicate = models.BooleanField()
