"""A claim's page."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from benchmarks.models import Acceptance, Board, Nomination, Void
from benchmarks.references import citing_the_referee, latest_references
from benchmarks.verdicts import RELATIONS, verdict_on
from claims.models import HOUSE, Annotation, Claim, Hide, LedgerRow, Redaction, Response
from factbench.runtime.paging import PAGE_SIZE, paged
from factbench.site import charts
from factbench.site.claim_review import claim_review
from factbench.site.claims import summaries
from factbench.site.earnings import Earnings, responses_to
from scoring.models import ClaimConsensus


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
