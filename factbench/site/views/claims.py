from django import forms
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from benchmarks.models import Acceptance
from claims.models import Claim
from claims.models.claims import ClaimQuerySet
from factbench.site.claim_lists import COUNT_UP_TO, ORDERS, among, stretch
from factbench.site.templatetags.wording import words
from scoring.engine.results import STATUSES
from scoring.models import ClaimConsensus

RARER_FILTERS = ("tag", "language", "agent", "benchmark")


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
    benchmark = forms.CharField(label="Accepted in", required=False, max_length=64)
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
            spoken = Q(language__iexact=code) | Q(language__istartswith=f"{code}-")
            claims = claims.filter(among(Claim.objects.filter(spoken)))
        if name := wanted["agent"]:
            claims = claims.filter(agent__name=name)
        if slug := wanted["benchmark"]:
            accepted = Acceptance.objects.public().filter(benchmark__slug=slug)
            claims = claims.filter(among(accepted, "claim"))
        return claims.listed()


@require_safe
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
