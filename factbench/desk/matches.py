"""Fact-checks of claims that a benchmark accepted earlier. Likeness proposes, and a curator rules.

A claim is more like its negation than like its paraphrase, so not even equal words confirm one.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import F, QuerySet
from django.utils import timezone

from benchmarks.models import Acceptance, Benchmark, Nomination, Void
from benchmarks.services.references import ReferenceDraft, record_fact_check
from benchmarks.services.submission import FACT_CHECKED
from claims import bulk, limits
from claims.errors import InputError
from claims.formats.citations import REVIEW
from claims.formats.claim_files import CLAIM_REVIEW, ClaimFile
from claims.formats.found import FoundClaim
from claims.formats.verdicts import Verdict
from claims.locks import writing
from claims.models import Claim
from claims.models.claims import any_version, hidden_by_staff
from claims.services.claims import days_agree
from claims.text import fingerprint, fold, is_web_address
from factbench.desk.discovery import key_of
from factbench.desk.models import NAME, HeldVerdict, Lead, ProposedMatch, Wording
from factbench.desk.similar import DUPLICATE_LIKENESS, Match, similar_to_each

AT_ONCE = 25  # fact-checks, each of which is compared with many claims
VERSION = "claim__first_version"


class Asked(NamedTuple):
    """A claim as one benchmark put it to the agents."""

    claim: UUID  # the version that it accepted last
    since: datetime


def propose(reviews: Sequence[FoundClaim]) -> list[FoundClaim]:
    """Put each fact-check before a curator, beside any earlier accepted claim that is like it.

    Returns:
        The fact-checks that may still become claims. One with such a claim's very words may not,
        since its verdict would then enter that claim's random sample with no curator's word.
    """
    if not (reviews and (asked := _unchecked_claims())):
        return list(reviews)
    now = timezone.now()
    earliest = min(one.since for by_benchmark in asked.values() for one in by_benchmark.values())
    later = [one for one in reviews if one.verdict and (one.reviewed_at or earliest) > earliest]
    proposals, held_back = [], set()
    for some in bulk.batches(later, AT_ONCE):
        for review, matches in zip(some, similar_to_each([r.text for r in some]), strict=True):
            published_at = min(review.reviewed_at or now, now)
            for match in matches:
                for benchmark, one in asked.get(match.claim.first_version_id, {}).items():
                    if one.since < published_at:
                        proposals.append(_proposal(review, match, benchmark, one, published_at))
                        if _is_word_for_word(review, match):
                            held_back.add(id(review))
    ProposedMatch.objects.bulk_create(proposals, ignore_conflicts=True, batch_size=AT_ONCE)
    return [review for review in reviews if id(review) not in held_back]


def promising(items: Sequence[Lead]) -> list[Lead]:
    """Those of a feed's items whose headline is like a claim that awaits a fact-check."""
    if not (items and (asked := _unchecked_claims())):
        return []
    return [
        item
        for some in bulk.batches(items, AT_ONCE)
        for item, matches in zip(some, similar_to_each([one.text for one in some]), strict=True)
        if any(match.claim.first_version_id in asked for match in matches)
    ]


def waiting() -> QuerySet[ProposedMatch]:
    """List the proposed matches that a benchmark could still take, the most alike first."""
    rows = ProposedMatch.objects.filter(confirmed=None, benchmark__in=_judging())
    return rows.filter(~hidden_by_staff(VERSION), claim__redacted=False).order_by("-likeness", "id")


def meaning_of(match: ProposedMatch) -> Verdict | None:
    """The verdict on our scale, if our table or a curator has explained the publisher's words."""
    if match.verdict:
        return Verdict(match.verdict, match.truthiness)
    key = key_of(match.publisher, fold(match.wording))
    explained = Wording.objects.filter(key=key).exclude(verdict="").first()
    return Verdict(explained.verdict, explained.truthiness) if explained else None


def checked_sooner(proposed: Sequence[ProposedMatch]) -> list[Claim | None]:
    """For each match, a claim like ours that came with a verdict before ours was accepted.

    If the two say the same, agents could look the verdict up, however late this fact-check is.
    """
    alike = similar_to_each([one.claim.text for one in proposed], least=DUPLICATE_LIKENESS)
    candidates = Claim.objects.filter(id__in={match.claim.pk for some in alike for match in some})
    checked = {
        claim
        for rows in _signs_of_a_verdict()
        for claim in candidates.filter(any_version(rows)).values_list("id", flat=True)
    }
    asked = _unchecked_claims() if checked else {}

    def sooner(one: ProposedMatch, matches: list[Match]) -> Claim | None:
        ours = asked.get(one.claim.first_version_id, {}).get(one.benchmark_id)
        claims = (match.claim for match in matches if match.claim.pk in checked)
        return next((claim for claim in claims if ours and claim.created_at < ours.since), None)

    return [sooner(*pair) for pair in zip(proposed, alike, strict=True)]


def decide(match: ProposedMatch, verdict: Verdict | None, *, entered_by: User) -> None:
    """Make the fact-check a reference with this verdict. With none, the two claims differ."""
    with writing():
        undecided = ProposedMatch.objects.filter(pk=match.pk, confirmed=None)
        if not undecided.update(confirmed=verdict is not None):
            raise InputError("Someone has ruled on that match already.", code="decided")
        if verdict:
            draft = ReferenceDraft(
                match.claim_id,
                verdict.verdict,
                verdict.truthiness if verdict.verdict == "partial" else None,
                evidence=[{"url": match.url, "type": REVIEW}] if match.url else [],
            )
            record_fact_check(
                benchmark=match.benchmark,
                draft=draft,
                published_at=match.published_at,
                entered_by=entered_by,
            )


def forget_redacted() -> None:
    """Delete the matches of redacted claims, since a fact-check repeats its claim's words."""
    matches = ProposedMatch.objects.filter(claim__first_version__versions__redacted=True)
    if matches.exists():  # even deleting no rows would wait for SQLite's write lock
        matches.delete()


def _judging() -> QuerySet[Benchmark]:
    audited = Benchmark.objects.unfinished().filter(audit_rate__gt=0)
    return audited.alias(ends_at=F("closes_at") + F("judging")).filter(ends_at__gt=timezone.now())


def _signs_of_a_verdict() -> list[QuerySet[Any]]:
    """The rows that show that their claim came with a published verdict."""
    return [
        HeldVerdict.objects.all(),
        Lead.objects.filter(kind=Lead.Kind.REVIEW),
        Nomination.objects.filter(reason=FACT_CHECKED),
    ]


def _unchecked_claims() -> dict[UUID, dict[int, Asked]]:
    """By first version and benchmark: the accepted claims that did not come with a verdict."""
    acceptances = Acceptance.objects.filter(benchmark__in=_judging())
    for came_checked in _signs_of_a_verdict():
        acceptances = acceptances.filter(~any_version(came_checked, first_version=VERSION))
    void = set(Void.objects.values_list(VERSION, "benchmark"))
    asked = defaultdict[UUID, dict[int, Asked]](dict)
    rows = acceptances.order_by("created_at").values_list(
        VERSION, "benchmark", "claim", "created_at"
    )
    for first_version, benchmark, claim, accepted_at in rows:
        if (first_version, benchmark) not in void:
            earlier = asked[first_version].get(benchmark)
            asked[first_version][benchmark] = Asked(
                claim, earlier.since if earlier else accepted_at
            )
    return asked


def _is_word_for_word(review: FoundClaim, match: Match) -> bool:
    same_text = fingerprint(review.text) == fingerprint(match.claim.text)
    return same_text and days_agree(review.claimed_on, match.claim.claimed_on)


def _proposal(
    review: FoundClaim, match: Match, benchmark: int, asked: Asked, published_at: datetime
) -> ProposedMatch:
    """Build a match for a curator. Its key holds the verdict, so a new one is asked afresh."""
    verdict = ClaimFile(CLAIM_REVIEW, [review], []).verdict_of(review)
    has_address = is_web_address(review.review_url) and len(review.review_url) <= limits.URL
    said = review.review_url or review.publisher, fold(review.text), fold(review.verdict)
    return ProposedMatch(
        key=key_of(benchmark, match.claim.first_version_id, *said),
        benchmark_id=benchmark,
        claim_id=asked.claim,
        text=review.text,
        claimed_on=review.claimed_on,
        publisher=review.publisher[:NAME],
        url=review.review_url if has_address else "",
        published_at=published_at,
        wording=review.verdict,
        verdict=verdict.verdict if verdict else "",
        truthiness=verdict.truthiness if verdict else None,
        likeness=match.likeness,
    )
