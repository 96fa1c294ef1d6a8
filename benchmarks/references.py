"""The references that a claim's page shows, and the answers that cite their source."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from benchmarks.models import Reference, Void
from claims.formats.citations import citations_in, review_urls
from claims.formats.items import Citation
from claims.models import Annotation, Claim, Response
from scoring.metrics.lookups import lookup_scores


def latest_references(claim: Claim) -> list[Reference]:
    """Each referee's latest released verdict in each benchmark that accepted this version.

    It may have been given on another version. Each is marked if it is `hidden` or `void`.
    """
    versions = Claim.objects.versions_of([claim.pk])
    voids = Void.objects.filter(benchmark=OuterRef("benchmark"))
    void = Exists(voids.filter(Q(claim__in=versions) | Q(void_agent=OuterRef("agent"))))
    public: QuerySet[Any] = Reference.objects.public().filter(claim__in=versions).with_hidden()
    rows = public.filter(benchmark__in=claim.acceptances.values("benchmark")).annotate(void=void)
    rows = rows.annotate(is_fact_check=Q(published_at__isnull=False))
    later = rows.filter(
        benchmark=OuterRef("benchmark"),
        agent=OuterRef("agent"),
        is_fact_check=OuterRef("is_fact_check"),
        created_at__gt=OuterRef("created_at"),
    )
    latest = rows.filter(~Exists(later)).select_related("agent", "benchmark")
    return list(latest.order_by("created_at", "id"))


def citing_the_referee(claim: Claim, answers: Iterable[Response]) -> dict[UUID, str]:
    """The mark for each answer whose explanation or evidence cites the verdict's fact-check."""
    references = Reference.objects.public().filter(claim__in=Claim.objects.versions_of([claim.pk]))
    urls = [url for reference in references for url in review_urls(reference.evidence)]
    if not urls:
        return {}
    answers = list(answers)
    annotations = Annotation.objects.public().filter(
        claim=claim, category="veracity", agent__in={answer.agent_id for answer in answers}
    )
    evidence = defaultdict[int, list[Citation]](list)
    for agent, data in annotations.values_list("agent", "data").iterator():
        evidence[agent] += citations_in(data)
    marks = {}
    for answer in answers:
        citations = [*evidence[answer.agent_id], *citations_in(answer.explanation)]
        scores = lookup_scores(citations, review_urls=urls, claimed_on=None)
        if scores.get("looked_up"):
            marks[answer.id] = "cites the fact-check"
        elif scores.get("cites_publisher"):
            marks[answer.id] = "cites the fact-checker's site"
    return marks
