"""A claim's schema.org ClaimReview, for search engines and fact-check aggregators."""

import json
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from benchmarks.models import Reference
from benchmarks.verdicts import verdict_on
from claims.formats.citations import review_urls
from claims.limits import CLAIM_TEXT
from claims.models import Claim
from claims.text import is_web_address
from factbench.branding.models import Branding
from factbench.site.claims import absolute
from factbench.site.templatetags.wording import words
from scoring.scorecard.classes import class_of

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
