"""The references that a claim's page shows, and the answers that cite their source."""

import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from benchmarks.models import Reference, Void
from claims.formats.citations import REVIEW
from claims.models import Annotation, Claim, Response
from claims.text import is_web_address


def latest_references(claim: Claim) -> list[Reference]:
    """Each referee's latest released verdict in each benchmark that accepted this version.

    It may have been given on another version. Each is marked if it is `hidden` or `void`.
    """
    versions = Claim.objects.versions_of([claim.pk])
    voids = Void.objects.filter(benchmark=OuterRef("benchmark"))
    void = Exists(voids.filter(Q(claim__in=versions) | Q(void_agent=OuterRef("agent"))))
    public: QuerySet[Any] = Reference.objects.public().filter(claim__in=versions).with_hidden()
    rows = public.filter(benchmark__in=claim.acceptances.values("benchmark")).annotate(void=void)
    later = rows.filter(
        benchmark=OuterRef("benchmark"),
        agent=OuterRef("agent"),
        created_at__gt=OuterRef("created_at"),
    )
    latest = rows.filter(~Exists(later)).select_related("agent", "benchmark")
    return list(latest.order_by("created_at", "id"))


def review_addresses(reference: Reference) -> list[str]:
    """Where the verdict was first published, if it came from a fact-check."""
    urls = (piece.get("url") for piece in reference.evidence if piece.get("type") == REVIEW)
    return [url for url in urls if isinstance(url, str) and is_web_address(url)]


def citing_the_referee(claim: Claim, answers: Iterable[Response]) -> set[UUID]:
    """The answers whose explanation, or whose agent's evidence, names such a fact-check's site."""
    sites = {
        (urlsplit(url).hostname or "").removeprefix("www.")
        for reference in Reference.objects.public().filter(claim=claim)
        for url in review_addresses(reference)
    }
    if not sites:
        return set()
    names = "|".join(map(re.escape, sites))
    cites = re.compile(rf"(?<![\w-])(?:{names})(?!\.?[\w-])", re.IGNORECASE).search
    answers = list(answers)
    evidence = Annotation.objects.public().filter(
        claim=claim, category="veracity", agent__in={answer.agent_id for answer in answers}
    )
    agents = {
        agent
        for agent, data in evidence.values_list("agent", "data").iterator()
        if cites(json.dumps(data, ensure_ascii=False))
    }
    return {one.id for one in answers if one.agent_id in agents or cites(one.explanation)}
