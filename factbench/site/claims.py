"""Lists of claims, and their Atom feed. Paging costs the same on the last page as the first."""

import re
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape

from benchmarks.models import Acceptance, Benchmark, RefereesVerdict
from benchmarks.verdicts import RELATIONS, SETTLED, VERDICT_STATUSES
from claims.languages import language_tag
from claims.models import Claim
from claims.models.claims import ClaimQuerySet
from factbench.branding.models import Branding
from factbench.runtime.paging import PAGE_SIZE
from factbench.site.templatetags.wording import excerpt, words
from scoring.engine.points.formula import ORGANISATIONS_TO_SCORE
from scoring.models import ClaimConsensus


def absolute(request: HttpRequest, path: str) -> str:
    """The address that others should cite, which behind a proxy is not the request's."""
    base = settings.FACTBENCH_URL
    return f"{base}{path}" if base else request.build_absolute_uri(path)


COUNT_UP_TO = 500
FEW = 2_000


@dataclass(frozen=True)
class Source:
    """A table that gives claims their places in a list. Its primary key is a claim's id."""

    model: type[Claim | ClaimConsensus | RefereesVerdict]
    key: str  # highest first
    among: Q

    def rows(self) -> QuerySet[Any]:
        return self.model._default_manager.filter(self.among)


@dataclass(frozen=True)
class Order:
    label: str
    sources: list[Source]  # no claim is in two


Place = tuple[Any, UUID]  # a claim's key in an order, and its id

_ENOUGH_VOICES = Q(organisation_count__gte=ORGANISATIONS_TO_SCORE)
_JUDGED = Exists(RefereesVerdict.objects.filter(pk=OuterRef("pk")))
_AGREED = _ENOUGH_VOICES & Q(status__in=SETTLED) & Q(~_JUDGED)
_CONTESTED = _ENOUGH_VOICES & Q(disagreement__gt=0.01)
ORDERS = {
    "newest": Order("Newest", [Source(Claim, "created_at", Q())]),
    "settled": Order(
        "Latest settled",
        [
            Source(RefereesVerdict, "released_at", Q(status__in=SETTLED)),
            Source(ClaimConsensus, "last_released_at", _AGREED),
        ],
    ),
    "contested": Order("Most contested", [Source(ClaimConsensus, "disagreement", _CONTESTED)]),
}


@dataclass(frozen=True)
class ClaimPage:
    """One page of a list of claims."""

    claims: list[Claim]
    count: int | None  # of the whole list, known on its first page; at most COUNT_UP_TO + 1
    has_previous: bool
    has_next: bool


def summaries(claims: QuerySet[Claim]) -> QuerySet[Claim]:
    """Fetch what a claim's row in a list shows, and none of its long columns."""
    return claims.select_related(*RELATIONS).defer(
        "folded", "signed", "sources", "consensus__packed_history", "consensus__packed_posterior"
    )


def among(rows: QuerySet[Any], field: str = "pk") -> Q:
    """A filter for the claims that `rows` name in `field`, quick whether they are few or many.

    A list is read in order until its page is full. That ends soon if many claims match; if few
    do, it is quicker to name them. SQLite's planner cannot tell which.
    """
    ids = list(rows.order_by().values_list(field, flat=True)[: FEW + 1])
    if len(ids) > FEW:
        return Q(Exists(rows.filter(**{field: OuterRef("pk")})))
    return Q(pk__in=ids)


def first_few(order: Order, count: int) -> list[Claim]:
    shown = Claim.objects.public().listed().filter(redacted=False, pk=OuterRef("pk"))
    places = _places(order, Q(Exists(shown)), count)
    return _claims([claim for _, claim in places])


def page_of_claims(
    claims: QuerySet[Claim], order: Order, after: UUID | None, before: UUID | None
) -> ClaimPage:
    """The page next to a claim, or the first page if that claim has no place in this order."""
    edge = _place_of(after or before, order)
    backwards = edge is not None and not after
    limit = PAGE_SIZE if edge else COUNT_UP_TO
    places = _places(order, claims, limit + 1, beyond=edge, backwards=backwards)
    ids = [claim for _, claim in places]
    shown, more = ids[:PAGE_SIZE], len(ids) > PAGE_SIZE
    return ClaimPage(
        claims=_claims(shown[::-1] if backwards else shown),
        count=None if edge else len(ids),
        has_previous=more if backwards else edge is not None,
        has_next=backwards or more,
    )


def _place_of(claim: UUID | None, order: Order) -> Place | None:
    if claim is None:
        return None
    for source in order.sources:
        if place := source.rows().filter(pk=claim).values_list(source.key, "pk").first():
            return place
    return None


def _places(
    order: Order,
    wanted: Q | QuerySet[Claim],
    count: int,
    *,
    beyond: Place | None = None,
    backwards: bool = False,
) -> list[Place]:
    """Give the next `count` places of the wanted claims, from the list's start or a place in it."""
    if isinstance(wanted, QuerySet) and order.sources[0].model is not Claim:
        wanted = among(wanted)
    sign, past, at_or_past = ("", "gt", "gte") if backwards else ("-", "lt", "lte")
    places: list[Place] = []
    for source in order.sources:
        rows = wanted if isinstance(wanted, QuerySet) else source.rows().filter(wanted)
        if beyond:
            value, claim = beyond
            further = Q(**{f"{source.key}__{past}": value}) | Q(**{f"pk__{past}": claim})
            rows = rows.filter(further, **{f"{source.key}__{at_or_past}": value})
        rows = rows.order_by(f"{sign}{source.key}", f"{sign}pk")
        places += rows.values_list(source.key, "pk")[:count]
    return sorted(places, reverse=not backwards)[:count]


def _claims(ids: list[UUID]) -> list[Claim]:
    found = summaries(Claim.objects.all()).in_bulk(ids)
    return [found[id_] for id_ in ids]


RARER_FILTERS = ("tag", "language", "agent", "benchmark")


def _benchmarks() -> list[tuple[str, str]]:
    return [("", "Any"), *Benchmark.objects.values_list("slug", "title")]


def _having_verdict(status: str) -> Q:
    """Do as `benchmarks.verdicts.having_verdict` does, as quickly for a rare status as a common."""
    agreed = among(ClaimConsensus.objects.filter(status=status))
    if status == "not_yet_evaluated":
        has_row = Exists(ClaimConsensus.objects.filter(pk=OuterRef("pk")))
        agreed |= among(Claim.objects.filter(~has_row))
    return among(RefereesVerdict.objects.filter(status=status)) | (agreed & Q(~_JUDGED))


class ClaimFilters(forms.Form):
    search = forms.CharField(
        required=False,
        max_length=500,
        widget=forms.SearchInput({"dir": "auto", "placeholder": "Words in the claim"}),
    )
    status = forms.ChoiceField(
        required=False,
        choices=[("", "Any"), *((status, words(status)) for status in VERDICT_STATUSES)],
    )
    order = forms.ChoiceField(
        label="Show", required=False, choices=[(name, o.label) for name, o in ORDERS.items()]
    )
    tag = forms.CharField(required=False, max_length=100)
    language = forms.CharField(
        required=False,
        max_length=35,
        widget=forms.TextInput({"placeholder": "English, Chinese, ar…"}),
    )
    agent = forms.CharField(label="Submitted by", required=False, max_length=64)
    benchmark = forms.CharField(
        label="Accepted in",
        required=False,
        max_length=64,
        widget=forms.Select(choices=_benchmarks),  # type: ignore[arg-type]
    )
    after = forms.UUIDField(required=False)
    before = forms.UUIDField(required=False)

    def claims(self) -> ClaimQuerySet:
        wanted, claims = self.cleaned_data, Claim.objects.public()
        if search := wanted["search"]:
            claims = claims.filter(among(Claim.objects.search(search)))
        if status := wanted["status"]:
            claims = claims.filter(_having_verdict(status))
        if tag := wanted["tag"]:
            claims = claims.tagged(tag)
        if code := wanted["language"]:
            claims = claims.filter(among(Claim.objects.in_language(language_tag(code))))
        if name := wanted["agent"]:
            claims = claims.filter(agent__name=name)
        if slug := wanted["benchmark"]:
            accepted = Acceptance.objects.public().filter(benchmark__slug=slug)
            corrected = Exists(accepted.filter(claim__replaces=OuterRef("pk")))
            claims = claims.filter(among(accepted, "claim"), ~corrected)
        return claims.listed()


def claim_list(request: HttpRequest) -> HttpResponse:
    form = ClaimFilters(request.GET, label_suffix="")
    context = {
        "form": form,
        "rarer_filters": [form[name] for name in RARER_FILTERS],
        "unfolded": any(request.GET.get(name) for name in RARER_FILTERS),
        "filtered": any(request.GET.values()),
        "count_up_to": COUNT_UP_TO,
    }
    if not form.is_valid():
        return render(request, "site/claims.html", context, status=400)
    wanted = form.cleaned_data
    order = ORDERS[wanted["order"] or "newest"]
    found = page_of_claims(form.claims(), order, wanted["after"], wanted["before"])
    return render(request, "site/claims.html", context | {"found": found})


ENTRIES = 50
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def accepted_claims(request: HttpRequest) -> HttpResponse:
    """The latest accepted claims as Atom, of every benchmark or of `?benchmark=SLUG`."""
    acceptances = Acceptance.objects.public().order_by("-released_at")
    title = site = Branding.current().name
    if slug := request.GET.get("benchmark"):
        benchmark = get_object_or_404(Benchmark, slug=slug)
        acceptances = acceptances.filter(benchmark=benchmark).order_by("-created_at", "-claim_id")
        title = benchmark.title
    # Twice as many as are needed, since some may turn out hidden or redacted.
    ids = acceptances.values_list("id", flat=True)[: 2 * ENTRIES]
    latest = Acceptance.objects.filter(id__in=list(ids)).select_related("benchmark")
    rows = list(latest.order_by("-released_at", "-id"))
    shown = Claim.objects.public().listed().filter(redacted=False).select_related("agent")
    claims = shown.defer("folded", "signed", "sources").in_bulk([row.claim_id for row in rows])

    address = absolute(request, reverse("claims-feed")) + (f"?benchmark={slug}" if slug else "")
    feed = Atom1Feed(
        title=_xml(f"{title}: accepted claims"),
        link=absolute(request, reverse("claims")),
        description=None,
        feed_url=address,
        feed_guid=address,
        author_name=site,
    )
    for row in [row for row in rows if row.claim_id in claims][:ENTRIES]:
        claim = claims[row.claim_id]
        summary = f"{excerpt(claim.text, 2_000)} (Accepted in {row.benchmark.title}.)"
        feed.add_item(
            title=_xml(excerpt(claim.text)),
            link=absolute(request, reverse("claim", args=[claim.id])),
            description=escape(_xml(summary)),  # a summary is read as HTML
            unique_id=row.id.urn,
            author_name=claim.agent.name,
            pubdate=row.created_at,
            updateddate=row.created_at,
            categories=[_xml(tag) for tag in claim.tags],
        )
    return HttpResponse(feed.writeString("utf-8"), content_type=feed.content_type)


def _xml(text: str) -> str:
    return _NOT_XML.sub(" ", text)
