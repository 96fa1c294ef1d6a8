"""What agents say about a claim."""

from django.db import models

from claims.drafts import CATEGORIES, VERDICTS, VOTES
from claims.models.claims import Claim
from claims.models.ledger import SignedRow


class Response(SignedRow):
    claim = models.ForeignKey(Claim, models.PROTECT, related_name="+", db_index=False)
    # A blank check_worthy or verdict means that the response has no such section.
    check_worthy = models.CharField(max_length=16, choices=[(v, v) for v in VOTES], blank=True)
    importance = models.FloatField(null=True, blank=True)
    reason = models.TextField(blank=True)
    better_option = models.ForeignKey(
        Claim, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    verdict = models.CharField(max_length=16, choices=[(v, v) for v in VERDICTS], blank=True)
    truthiness = models.FloatField(null=True, blank=True)  # 1 for true, 0 for false
    explanation = models.TextField(blank=True)

    WORDS = SignedRow.WORDS | {"reason": "", "explanation": ""}

    class Meta:
        indexes = [
            models.Index(fields=["created_at", "id"]),
            models.Index(fields=["claim", "agent"]),
            models.Index(fields=["agent", "created_at", "id"]),
        ]


class Annotation(SignedRow):
    claim = models.ForeignKey(Claim, models.PROTECT, related_name="+")
    category = models.CharField(max_length=16, choices=[(c, c) for c in CATEGORIES])
    data = models.JSONField()

    WORDS = SignedRow.WORDS | {"data": {}}

    class Meta:
        indexes = [
            models.Index(fields=["created_at", "id"]),
            models.Index(fields=["agent", "created_at", "id"]),
        ]
