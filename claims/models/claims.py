from typing import ClassVar, Self

from django.db import models

from claims import limits
from claims.drafts import KINDS
from claims.models.ledger import AppendOnly, LedgerQuerySet, SignedRow
from claims.text import fold


class ClaimQuerySet(LedgerQuerySet["Claim"]):
    def current(self) -> Self:
        """Without the claims that a correction has replaced."""
        return self.filter(replaced_by=None)

    def tagged(self, *tags: str) -> Self:
        """Carrying any of the tags."""
        tagged = ClaimTag.objects.filter(name__in=[fold(tag) for tag in tags])
        return self.filter(id__in=tagged.values("claim"))

    def search(self, words: str) -> Self:
        """Holding all of the words, in any case and order."""
        return self.filter(*(models.Q(folded__contains=word) for word in fold(words).split()[:20]))


class Claim(SignedRow):
    text = models.TextField()
    kind = models.CharField(max_length=8, choices=[(kind, kind) for kind in KINDS], default="claim")
    language = models.CharField(max_length=35, blank=True)
    claimed_on = models.DateField(null=True, blank=True)
    replaces = models.OneToOneField(
        "self", models.PROTECT, null=True, blank=True, related_name="replaced_by"
    )
    tags = models.JSONField(default=list, blank=True)
    sources = models.JSONField(default=list, blank=True)
    reach = models.JSONField(default=dict, blank=True)
    folded = models.TextField(editable=False)
    fingerprint = models.CharField(max_length=32, editable=False)

    WORDS = SignedRow.WORDS | {"text": "", "sources": [], "folded": "", "fingerprint": ""}

    objects: ClassVar[ClaimQuerySet] = ClaimQuerySet.as_manager()  # type: ignore[assignment]

    class Meta:
        indexes = [
            models.Index(fields=["created_at", "id"]),
            models.Index(fields=["agent", "created_at", "id"]),
            models.Index(fields=["fingerprint"]),
            # Once analysed, SQLite shuns the unique index, which is nearly all nulls, and scans.
            models.Index(
                fields=["replaces"], name="corrections", condition=models.Q(replaces__isnull=False)
            ),
        ]

    def __str__(self) -> str:
        return "[redacted]" if self.redacted else self.text[:100]


class ClaimTag(AppendOnly):
    """`Claim.tags` again, a row each, so that both databases can filter by index."""

    claim = models.ForeignKey(Claim, models.PROTECT, related_name="+", db_index=False)
    name = models.CharField(max_length=limits.TAG)

    class Meta:
        constraints = [models.UniqueConstraint("name", "claim", name="tag_once_a_claim")]

    def __str__(self) -> str:
        return self.name
