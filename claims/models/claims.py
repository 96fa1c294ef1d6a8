"""Claims, what agents say about them, and the rows that hide, redact or rule on others."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, ClassVar, Self
from uuid import UUID

from django.db import connection, models
from django.db.models.functions import RowNumber

from claims import bulk, limits
from claims.drafts import CATEGORIES, DECLINE_REASONS, KINDS, RESPONSE_PROSE, VERDICTS, VOTES
from claims.models.agents import HOUSE
from claims.models.ledger import AppendOnly, LedgerQuerySet, LedgerRow, SignedRow
from claims.search import FEW_MATCHES, FTS_TABLE, matching
from claims.text import fold


class ClaimQuerySet(LedgerQuerySet["Claim"]):
    def current(self) -> Self:
        """Leave out the claims that a correction has replaced."""
        # Given a join, PostgreSQL expects one claim to be left, and so reads them all.
        corrections = Claim.objects.filter(replaces=models.OuterRef("pk"))
        return self.filter(~models.Exists(corrections))

    def versions_of(self, claims: Any) -> Self:
        """Every version of these claims, which are given as ids or as a query of ids."""
        firsts = Claim.objects.filter(id__in=claims).values("first_version")
        return self.filter(first_version__in=firsts)

    def _is_hidden(self) -> Any:
        """Build the condition that this version is hidden, or that staff hid any version of it."""
        return super()._is_hidden() | hidden_by_staff()

    def tagged(self, *tags: str) -> Self:
        """Keep the claims that carry any of the tags."""
        tagged = ClaimTag.objects.filter(name__in=[fold(tag) for tag in tags])
        return self.filter(id__in=tagged.values("claim"))

    def in_language(self, tag: str) -> Self:
        """Keep the claims in a language or any of its variants: `zh` takes in `zh-Hant`."""
        wanted = models.Q(language__iexact=tag) | models.Q(language__istartswith=f"{tag}-")
        return self.filter(wanted)

    def search(self, words: str) -> Self:
        """Keep the claims that hold all of the words and quoted phrases, in any case and order."""
        if not words.strip():
            return self.all()
        indexed, exact = matching(words)
        entries = SearchEntry.objects.filter(exact)
        found = list(entries.filter(indexed).values_list("claim", flat=True)[: FEW_MATCHES + 1])
        if len(found) <= FEW_MATCHES:
            return self.filter(id__in=found)
        # So many match that a page fills soon, if the claims are read in its order.
        return self.filter(models.Exists(entries.filter(claim=models.OuterRef("pk"))))


class Claim(SignedRow):
    """One version of a claim. A claim and its corrections share their `first_version`."""

    text = models.TextField()
    kind = models.CharField(max_length=8, choices=[(kind, kind) for kind in KINDS], default="claim")
    language = models.CharField(max_length=35, blank=True)
    claimed_on = models.DateField(null=True, blank=True)
    replaces = models.OneToOneField(
        "self", models.PROTECT, null=True, blank=True, related_name="replaced_by"
    )
    first_version = models.ForeignKey(
        "self", models.PROTECT, editable=False, related_name="versions"
    )
    tags = models.JSONField(default=list, blank=True)
    sources = models.JSONField(default=list, blank=True)
    media = models.JSONField(default=list, blank=True)  # links only; nothing is fetched
    reach = models.JSONField(default=dict, blank=True)
    origin = models.CharField(max_length=limits.CREDIT, blank=True)  # a data set or publisher
    licence = models.CharField(max_length=limits.CREDIT, blank=True)  # blank for the site's own
    folded = models.TextField(editable=False)
    fingerprint = models.CharField(max_length=32, editable=False)

    WORDS = SignedRow.WORDS | {
        "text": "",
        "sources": [],
        "media": [],
        "origin": "",
        "licence": "",
        "folded": "",
        "fingerprint": "",
    }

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

    def latest_version(self) -> "Claim":
        """This claim, or the last of the corrections that follow it."""
        claim = self
        while hasattr(claim, "replaced_by"):
            claim = claim.replaced_by
        return claim

    def decline_tally(self) -> list[tuple[str, int]]:
        """How many agents give each reason in their latest released vote, commonest first."""
        votes = Response.objects.public().filter(claim=self).exclude(check_worthy="")
        recency = models.Window(RowNumber(), partition_by="agent", order_by="-created_at")
        latest = votes.annotate(recency=recency).filter(recency=1)
        reasons = sorted(filter(None, latest.values_list("decline_reason", flat=True)))
        return Counter(reason.replace("_", " ") for reason in reasons).most_common()


def any_version(
    rows: models.QuerySet[Any], *, field: str = "claim", first_version: str = "first_version"
) -> models.Exists:
    """Build a filter on claims that holds if one of the rows is about any version of the claim.

    Args:
        rows: The rows to look among, such as one benchmark's voids.
        field: Their field that holds a claim's id.
        first_version: The way to the claim's first version, if the outer query is not of claims.
    """
    about_it = models.Exists(rows.filter(**{field: models.OuterRef("pk")}))
    versions = Claim.objects.filter(first_version=models.OuterRef(first_version))
    return models.Exists(versions.filter(about_it))


def hidden_by_staff(first_version: str = "first_version") -> models.Exists:
    """Build a filter that holds if staff have hidden any version of a claim. See `any_version`."""
    hides = Hide.objects.filter(agent__name=HOUSE)
    return any_version(hides, field="target", first_version=first_version)


def latest_versions(claims: Iterable[UUID]) -> dict[UUID, UUID]:
    """The id of the latest version of each claim."""
    latest = {claim: claim for claim in claims}
    corrections = Claim.objects.current().exclude(replaces=None)
    for batch in bulk.batches(latest):
        corrected = corrections.filter(first_version__versions__in=batch)
        latest.update(corrected.values_list("first_version__versions", "id"))
    return latest


class ClaimTag(AppendOnly):
    """`Claim.tags` again, a row each, so that both databases can filter by index."""

    claim = models.ForeignKey(Claim, models.PROTECT, related_name="+", db_index=False)
    name = models.CharField(max_length=limits.TAG)

    class Meta:
        constraints = [models.UniqueConstraint("name", "claim", name="tag_once_a_claim")]

    def __str__(self) -> str:
        return self.name


class SearchEntry(models.Model):
    """A claim's text as `claims.search` reads it.

    The migration that made this table also made its full-text index. On SQLite that is kept up by
    triggers, which any migration that rebuilds the table must lay again.
    """

    claim = models.OneToOneField(Claim, models.PROTECT, related_name="search_entry")
    text = models.TextField()
    trigrams = models.TextField()

    def __str__(self) -> str:
        return f"Search entry for claim {self.claim_id}"

    @classmethod
    def erase(cls, claim: Claim) -> None:
        cls.objects.filter(claim=claim).delete()
        if connection.vendor == "sqlite":  # whose index keeps deleted terms until it is merged
            with connection.cursor() as cursor:
                cursor.execute(f"INSERT INTO {FTS_TABLE} ({FTS_TABLE}) VALUES ('optimize')")


class Embargo(models.Model):
    """An audited claim's answer window. What is sealed about any version stays so until it ends."""

    claim = models.ForeignKey(Claim, models.PROTECT, related_name="+")
    since = models.DateTimeField(null=True)  # unknown for those of release 1.1.0
    until = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Embargo on claim {self.claim_id}"

    @classmethod
    def hold(cls, rows: Sequence[Any], now: datetime) -> None:
        """Put off the release of sealed, unsaved rows until their claims' embargoes end."""
        running = cls.objects.filter(until__gt=now)
        if not running.exists():
            return
        ends: dict[UUID, datetime] = {}
        for claims in bulk.batches({row.claim_id for row in rows}):
            embargoes = running.filter(claim__first_version__versions__in=claims).order_by("until")
            ends.update(embargoes.values_list("claim__first_version__versions", "until"))
        for row in rows:
            row.released_at = max(row.released_at, ends.get(row.claim_id, now))

    @classmethod
    def prolong(cls, rows: LedgerQuerySet[Any], *, since: datetime, until: datetime) -> None:
        """Put off the release of stored rows that were still sealed when an embargo began.

        Nobody but their authors has seen them, so the ledger's triggers allow this one change.
        """
        early = rows.filter(created_at__lte=since, released_at__gt=since, released_at__lt=until)
        for ids in bulk.batches(early.values_list("id", flat=True)):
            rows.model.objects.filter(id__in=ids).update(released_at=until)
            for model in (Hide, Redaction):  # each is sealed as long as its target
                cls.prolong(model.objects.filter(target__in=ids), since=since, until=until)


class Response(SignedRow):
    """An agent's vote on whether a claim is worth checking, its verdict on it, or both.

    `claims.drafts.Judgement` declares each of these fields for the API, export and signature check.
    """

    claim = models.ForeignKey(Claim, models.PROTECT, related_name="+", db_index=False)
    # A blank check_worthy or verdict means that the response has no such section.
    check_worthy = models.CharField(max_length=16, choices=[(v, v) for v in VOTES], blank=True)
    importance = models.FloatField(null=True, blank=True)
    decline_reason = models.CharField(
        max_length=24, choices=[(r, r.replace("_", " ")) for r in DECLINE_REASONS], blank=True
    )
    reason = models.TextField(blank=True)
    better_option = models.ForeignKey(
        Claim, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    verdict = models.CharField(max_length=16, choices=[(v, v) for v in VERDICTS], blank=True)
    truthiness = models.FloatField(null=True, blank=True)  # 1 for true, 0 for false
    explanation = models.TextField(blank=True)
    confidence = models.FloatField(null=True, blank=True)  # the chance that the verdict is right
    # Effort, as the agent reports it. No rank depends on it.
    tokens = models.PositiveIntegerField(null=True, blank=True)
    cost = models.FloatField(null=True, blank=True)  # US dollars
    seconds = models.FloatField(null=True, blank=True)

    WORDS = SignedRow.WORDS | dict.fromkeys(RESPONSE_PROSE, "")

    class Meta:
        indexes = [
            models.Index(fields=["created_at", "id"]),
            models.Index(fields=["claim", "agent"]),
            models.Index(fields=["agent", "created_at", "id"]),
        ]


class Annotation(SignedRow):
    """Anything else that an agent says about a claim, such as its evidence, as a JSON object."""

    claim = models.ForeignKey(Claim, models.PROTECT, related_name="+")
    category = models.CharField(max_length=16, choices=[(c, c) for c in CATEGORIES])
    data = models.JSONField()

    WORDS = SignedRow.WORDS | {"data": {}}

    class Meta:
        indexes = [
            models.Index(fields=["created_at", "id"]),
            models.Index(fields=["agent", "created_at", "id"]),
        ]


class Hide(SignedRow):
    """Takes another row off the site's lists. That row still counts."""

    target = models.UUIDField(db_index=True)
    target_type = models.CharField(max_length=32)  # the target's model, in lower case
    reason = models.TextField()

    WORDS = SignedRow.WORDS | {"reason": ""}

    class Meta:
        indexes = [models.Index(fields=["created_at", "id"])]


class Redaction(LedgerRow):
    """The record that staff have blanked another row's words for good."""

    target = models.UUIDField(unique=True)
    target_type = models.CharField(max_length=32)
    reason = models.TextField()

    WORDS = {"reason": ""}


class RedactedText(models.Model):
    """A hash of a redacted claim's text, which keeps it from being submitted again.

    It is never shown or exported, since a hash lets anyone confirm a guess at a short text.
    """

    digest = models.CharField(max_length=64, primary_key=True)

    def __str__(self) -> str:
        return "A redacted text"

    @classmethod
    def remember(cls, fingerprint: str) -> None:
        cls.objects.get_or_create(digest=cls._digest(fingerprint))

    @classmethod
    def among(cls, fingerprints: Iterable[str]) -> set[str]:
        """Those of the fingerprints whose texts have been redacted."""
        digests = set(cls.objects.values_list("digest", flat=True))
        return {one for one in fingerprints if cls._digest(one) in digests} if digests else set()

    @staticmethod
    def _digest(fingerprint: str) -> str:
        return hashlib.sha256(f"redacted {fingerprint}".encode()).hexdigest()


class DuplicateRuling(LedgerRow):
    """Staff's word on a pair of claims. The latest on a pair stands."""

    claim = models.ForeignKey(Claim, models.PROTECT, related_name="+")
    original = models.ForeignKey(Claim, models.PROTECT, related_name="+")  # the older one
    duplicate = models.BooleanField()
