"""What an audited benchmark's referees have judged and still have to, and who cites them."""

import json
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from uuid import UUID

from django.db.models import Count, Exists, F, Min, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import GreaterThan
from django.utils import timezone

from benchmarks.models import Benchmark, Draw, Reference, Void
from claims.models import Agent, Annotation, Claim, Response
from claims.text import is_web_address


class Backlog(NamedTuple):
    """Of the claims whose answer window has ended, so it tells nothing that agents could use."""

    drawn: int
    unjudged: int  # with no released reference
    since: datetime | None  # when the oldest of those stopped taking answers


def to_judge(benchmark: Benchmark, referee: Agent) -> QuerySet[Draw]:
    """A referee's queue, in the draw's order. Only a referee may be shown it."""
    if benchmark.finalised_at or timezone.now() >= benchmark.judging_ends_at:
        return Draw.objects.none()
    own = Reference.objects.filter(benchmark=benchmark, agent=referee, claim=OuterRef("claim"))
    return _draws().filter(~Exists(own), benchmark=benchmark).order_by("lot", "claim_id")


def backlog(benchmark: Benchmark) -> Backlog:
    now = timezone.now()
    due = _draws().filter(benchmark=benchmark, answer_by__lte=now)
    unjudged = due.filter(~_judged(now)).aggregate(count=Count("id"), since=Min("answer_by"))
    return Backlog(due.count(), unjudged["count"], unjudged["since"])


def awaits_referees(now: datetime) -> Q:
    """A filter on benchmarks. A verdict given in time is waited for, even past the deadline."""
    unjudged = _draws().filter(~_judged(now), benchmark=OuterRef("pk"))
    sealed = Reference.objects.filter(benchmark=OuterRef("pk"), drawn=True, released_at__gt=now)
    in_time = GreaterThan(F("closes_at") + F("judging"), now)
    return Q(Exists(unjudged)) & (Q(in_time) | Q(Exists(sealed)))


def latest_references(claim: Claim) -> list[Reference]:
    """Each referee's latest released verdict in each benchmark, marked if `hidden` or `void`."""
    voids = Void.objects.filter(benchmark=OuterRef("benchmark"))
    void = Exists(voids.filter(Q(claim=claim) | Q(void_agent=OuterRef("agent"))))
    public: QuerySet[Any] = Reference.objects.public().filter(claim=claim).with_hidden()
    rows = public.annotate(void=void)
    later = rows.filter(
        benchmark=OuterRef("benchmark"),
        agent=OuterRef("agent"),
        created_at__gt=OuterRef("created_at"),
    )
    latest = rows.filter(~Exists(later)).select_related("agent", "benchmark")
    return list(latest.order_by("created_at", "id"))


def latest_verdict() -> Subquery:
    """For a query of claims: the truthiness that a referee last gave in public, unless void."""
    voids = Void.objects.filter(benchmark=OuterRef("benchmark"))
    void = Exists(voids.filter(Q(claim=OuterRef("claim")) | Q(void_agent=OuterRef("agent"))))
    references = Reference.objects.public().filter(~void, claim=OuterRef("pk"))
    return Subquery(references.order_by("-created_at", "id").values("truthiness")[:1])


def _draws() -> QuerySet[Draw]:
    void = Void.objects.filter(benchmark=OuterRef("benchmark"), claim=OuterRef("claim"))
    return Draw.objects.filter(~Exists(void))


def _judged(now: datetime) -> Exists:
    void = Void.objects.filter(benchmark=OuterRef("benchmark"), void_agent=OuterRef("agent"))
    references = Reference.objects.public(now).filter(~Exists(void))
    return Exists(references.filter(benchmark=OuterRef("benchmark"), claim=OuterRef("claim")))


REVIEW = "review"  # the type of the evidence that gives a verdict's own address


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
