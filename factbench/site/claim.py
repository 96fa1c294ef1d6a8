"""A claim's page, with its schema.org ClaimReview for search engines and fact-check aggregators."""

import json
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from benchmarks.models import Acceptance, Board, Nomination, Reference, Void
from benchmarks.references import citing_the_referee, latest_references
from benchmarks.verdicts import RELATIONS, verdict_on
from claims.formats.citations import review_urls
from claims.limits import CLAIM_TEXT
from claims.models import HOUSE, Annotation, Claim, Hide, LedgerRow, Redaction, Response
from claims.text import is_web_address
from factbench.branding.models import Branding
from factbench.runtime.paging import PAGE_SIZE, paged
from factbench.site import charts
from factbench.site.claims import absolute, summaries
from factbench.site.earnings import Earnings, responses_to
from factbench.site.templatetags.wording import words
from scoring.models import ClaimConsensus
from scoring.scorecard.classes import class_of


def claim_page(request: HttpRequest, id: UUID) -> HttpResponse:
    def public(model: type[LedgerRow], column: str = "claim") -> Any:
        return model.objects.public().filter(**{column: id}).order_by("created_at", "id")

    claims = Claim.objects.public().with_hidden()
    claim = get_object_or_404(claims.select_related("agent", "replaced_by", *RELATIONS), id=id)
    consensus = ClaimConsensus.of(claim)
    acceptances = public(Acceptance)
    accepted_at = {row.benchmark_id: row.created_at for row in acceptances}
    answer_by = {row.benchmark_id: row.answer_by for row in acceptances if row.answer_by}
    nominations = public(Nomination).select_related("benchmark")
    earnings = Earnings(claim, set(accepted_at), answer_by)
    responses = public(Response).with_hidden()
    counts = responses.aggregate(
        hides=Count("id", filter=Q(hidden=True)), reasons=Count("id", filter=~Q(decline_reason=""))
    )
    notes = public(Annotation).listed().order_by("-category", "created_at", "id")
    references = latest_references(claim) if answer_by else []
    versions = Claim.objects.versions_of([id]).values("id")
    voids = Void.objects.public().filter(claim__in=versions)
    by_staff = Q(target__in=versions, agent__name=HOUSE)
    hides_shown = Hide.objects.public().filter(Q(target=id) | by_staff)
    context = {
        "claim": claim,
        "consensus": consensus,
        "references": references,
        "answer_by": max(answer_by.values(), default=None),
        "posterior": charts.bars(consensus.posterior) if consensus.posterior else None,
        "verdict": verdict_on(claim),
        "bases": earnings.bases.values(),
        "history": charts.history(consensus.history),
        "review": claim_review(request, claim, references),
        "benchmarks": [(row.benchmark, accepted_at.get(row.benchmark_id)) for row in nominations],
        "ratings": _responses(request, earnings, Board.Kind.TRUTH, "ratings"),
        "votes": _responses(request, earnings, Board.Kind.CHECK_WORTHINESS, "votes"),
        "findings": earnings.of_submitter(),
        "hidden_count": counts["hides"],
        "declines": claim.decline_tally() if counts["reasons"] else [],
        "annotations": paged(request, notes.select_related("agent"), 10, "annotations"),
        "related": _related(request, claim, consensus),
        "hide": hides_shown.with_hidden().order_by("created_at", "id").last(),
        "redaction": public(Redaction, "target").with_hidden().first(),
        "voids": voids.with_hidden().select_related("benchmark").order_by("created_at", "id"),
        "escrow": settings.FACTBENCH_ESCROW,
    }
    return render(request, "site/claim.html", context)


def _responses(request: HttpRequest, earnings: Earnings, kind: str, name: str) -> dict[str, Any]:
    listed = responses_to(earnings.claim, kind).listed().order_by("created_at", "id")
    # Ids first, so that the database sorts no explanation but those on this page.
    page = paged(request, listed.values_list("id", flat=True), PAGE_SIZE, name)
    rows = Response.objects.select_related("agent", "organisation").defer("signed").in_bulk(page)
    citing = citing_the_referee(earnings.claim, rows.values()) if kind == Board.Kind.TRUTH else {}
    return {
        "page": page,
        "rows": earnings.of([rows[id_] for id_ in page], kind),
        "citing": citing.items(),
    }


def _related(request: HttpRequest, claim: Claim, consensus: ClaimConsensus) -> dict[str, Any]:
    """The claims that voters say put it better, and the rest of its group of duplicates."""
    votes = Response.objects.public().listed().filter(claim=claim).exclude(better_option=None)
    named = votes.values_list("better_option", flat=True).distinct()
    labels = dict.fromkeys(named, "Better option")
    original = consensus.duplicate_of_id or claim.first_version_id
    group = ClaimConsensus.objects.filter(duplicate_of=original)
    labels |= dict.fromkeys(group.values_list("claim", flat=True), "Duplicate")
    if consensus.duplicate_of_id:
        labels[original] = "Original"
    labels.pop(claim.id, None)
    claims = summaries(Claim.objects.public().listed().filter(id__in=labels))
    page = paged(request, claims.order_by("created_at", "id"), 10, "related")
    return {"page": page, "rows": [(other, labels[other.id]) for other in page]}


# Inside a script element, nothing but these could end the JSON early.
_ESCAPES = {ord(mark): f"\\u{ord(mark):04x}" for mark in "<>&"}


def claim_review(request: HttpRequest, claim: Claim, latest: list[Reference]) -> SafeString | None:
    """Write the claim's ClaimReview as JSON, if it may have one.

    It goes out in the operator's name, so it needs their say-so and a referee's verdict.
    """
    if not settings.FACTBENCH_CLAIM_REVIEW or claim.hidden or claim.redacted:
        return None
    # One with a review's address is another publisher's fact-check.
    references = [
        row
        for row in latest
        if not (row.void or row.hidden or row.redacted or review_urls(row.evidence))
    ]
    verdict = verdict_on(claim)
    if not (references and verdict.by_referees) or verdict.truthiness is None:
        return None
    if class_of(verdict.truthiness) not in {class_of(row.truthiness) for row in references}:
        return None  # the verdict is one that is not ours to publish
    site = Branding.current().name
    urls = [source.get("url") or "" for source in claim.sources]
    speaker = next(filter(None, (source.get("speaker") for source in claim.sources)), None)
    reviewed = {
        "@type": "Claim",
        "inLanguage": claim.language,
        "datePublished": claim.claimed_on.isoformat() if claim.claimed_on else None,
        "author": {"@type": "Person", "name": speaker} if speaker else None,
        "appearance": [
            {"@type": "CreativeWork", "url": url} for url in urls if is_web_address(url)
        ],
    }
    review: dict[str, Any] = {
        "@context": "https://schema.org",
        "@type": "ClaimReview",
        "url": absolute(request, reverse("claim", args=[claim.id])),
        "claimReviewed": claim.text[:CLAIM_TEXT],
        "datePublished": max(reference.released_at for reference in references).date().isoformat(),
        "author": {"@type": "Organization", "name": site, "url": absolute(request, "/")},
        "itemReviewed": {name: value for name, value in reviewed.items() if value},
        "reviewRating": {
            "@type": "Rating",
            "alternateName": words(verdict.status),
            "ratingValue": round(1 + 4 * verdict.truthiness),
            "worstRating": 1,
            "bestRating": 5,
            "ratingExplanation": "A referee's verdict."
            if len(references) == 1
            else "The referees' commonest verdict.",
        },
    }
    return mark_safe(json.dumps(review, ensure_ascii=False).translate(_ESCAPES))
