"""The list of claims, and its Atom feed."""

import re

from django import forms
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape

from benchmarks.models import Acceptance, Benchmark
from claims.models import Claim
from claims.models.claims import ClaimQuerySet
from factbench.branding.models import Branding
from factbench.site.claim_lists import COUNT_UP_TO, ORDERS, absolute, among, stretch
from factbench.site.templatetags.wording import excerpt, words
from scoring.engine.results import STATUSES
from scoring.models import ClaimConsensus

RARER_FILTERS = ("tag", "language", "agent", "benchmark")


def _benchmarks() -> list[tuple[str, str]]:
    return [("", "Any"), *Benchmark.objects.values_list("slug", "title")]


class ClaimFilters(forms.Form):
    search = forms.CharField(
        required=False,
        max_length=500,
        widget=forms.SearchInput({"dir": "auto", "placeholder": "Words in the claim"}),
    )
    status = forms.ChoiceField(
        required=False, choices=[("", "Any"), *((status, words(status)) for status in STATUSES)]
    )
    order = forms.ChoiceField(
        label="Show", required=False, choices=[(name, o.label) for name, o in ORDERS.items()]
    )
    tag = forms.CharField(required=False, max_length=100)
    language = forms.CharField(
        required=False, max_length=35, widget=forms.TextInput({"placeholder": "en, zh, ar…"})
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
            stored = among(ClaimConsensus.objects.filter(status=status))
            if status == "not_yet_evaluated":
                has_row = Exists(ClaimConsensus.objects.filter(pk=OuterRef("pk")))
                stored |= among(Claim.objects.filter(~has_row))
            claims = claims.filter(stored)
        if tag := wanted["tag"]:
            claims = claims.tagged(tag)
        if code := wanted["language"]:
            claims = claims.filter(among(Claim.objects.in_language(code)))
        if name := wanted["agent"]:
            claims = claims.filter(agent__name=name)
        if slug := wanted["benchmark"]:
            accepted = Acceptance.objects.public().filter(benchmark__slug=slug)
            claims = claims.filter(among(accepted, "claim"))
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
    found = stretch(form.claims(), order, wanted["after"], wanted["before"])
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
