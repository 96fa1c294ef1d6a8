"""The list of claims, a claim's page, and submitting one as the house agent."""

import json
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse

from benchmarks.models import Benchmark
from benchmarks.shortages import SHORTAGES
from benchmarks.verdicts import RELATIONS, VERDICT_STATUSES, having_verdict, verdict_on
from claims.models import Agent, Annotation, Claim, DuplicateRuling, Hide, Redaction, Response
from factbench.admin.claim_actions import ACTIONS, Respond, Submit
from factbench.admin.ledger import LedgerAdmin
from factbench.admin.pages import show
from factbench.forms import stale
from scoring.models import ClaimConsensus


class StatusFilter(admin.SimpleListFilter):
    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(status, status.replace("_", " ").capitalize()) for status in VERDICT_STATUSES]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Claim]) -> QuerySet[Claim]:
        status = self.value()
        return queryset.filter(having_verdict(status)) if status else queryset


class ShortageFilter(admin.SimpleListFilter):
    title = "what it is short of"
    parameter_name = "short_of"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [
            (f"{what}.{benchmark.slug}", f"{what.capitalize()} in {benchmark}")
            for benchmark in Benchmark.objects.open()
            for what in SHORTAGES
        ]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Claim]) -> QuerySet[Claim]:
        what, _, slug = (self.value() or "").partition(".")
        if what in SHORTAGES and (benchmark := Benchmark.objects.filter(slug=slug).first()):
            return queryset.filter(id__in=SHORTAGES[what](benchmark).values("id"))
        return queryset


class BenchmarkFilter(admin.SimpleListFilter):
    """Filters by benchmark. Django's own filter is ignored while there is only one."""

    title = parameter_name = "benchmark"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return list(Benchmark.objects.values_list("slug", "title"))

    def queryset(self, request: HttpRequest, queryset: QuerySet[Claim]) -> QuerySet[Claim]:
        slug = self.value()
        return queryset.filter(nominations__benchmark__slug=slug) if slug else queryset


LATEST = 25  # responses and annotations on a claim's page


@admin.register(Claim)
class ClaimAdmin(LedgerAdmin):
    list_display = ["words", "status", "ratings", "author", "when", "marks"]
    list_filter = [ShortageFilter, StatusFilter, BenchmarkFilter, "agent"]
    ordering = ["-created_at"]
    search_help_text = "Words of the claim, in any order, or its id."
    forbidden = ("change", "delete")
    add_action = Submit
    row_actions = ACTIONS

    def get_queryset(self, request: HttpRequest) -> QuerySet[Claim]:
        return super().get_queryset(request).select_related(*RELATIONS)

    def search(self, rows: Any, words: str) -> QuerySet[Claim]:
        return rows.search(words)

    @admin.display(description="claim")
    def words(self, claim: Claim) -> str:
        return f"{claim}…" if len(claim.text) > len(str(claim)) else str(claim)

    def status(self, claim: Claim) -> str:
        verdict = verdict_on(claim)
        return verdict.status.replace("_", " ") + (" (referees)" if verdict.by_referees else "")

    def ratings(self, claim: Claim) -> int:
        return ClaimConsensus.of(claim).rating_count

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        claim, house = self.found(request, object_id, "claims.view_claim"), Agent.objects.house()

        def latest(model: Any, about: Q, *joined: str) -> list[Any]:
            rows = model.objects.visible_to(house).with_hidden().filter(about)
            rows = rows.select_related("agent", "entered_by", *joined)
            rows = list(rows.order_by("-created_at", "id")[:LATEST])
            for row in rows:
                row.author, row.marks = self.author(row), self.marks(row)
            return rows

        annotations = latest(Annotation, Q(claim=claim))
        for annotation in annotations:
            annotation.json = json.dumps(annotation.data, ensure_ascii=False)
        respond = None
        if request.user.has_perms(Respond.permissions):
            respond = Respond(request, claim)
            stale.note(request, respond.facts())
        versions = Claim.objects.versions_of([claim.pk])
        in_a_pair = Q(claim__in=versions) | Q(original__in=versions)
        hides = latest(Hide, Q(target=claim.id) | Q(target__in=versions.values("id"), agent=house))
        return show(
            request,
            "staff/claim",
            title="Claim",
            opts=self.opts,
            claim=claim,
            author=self.author(claim),
            marks=self.marks(claim),
            status=self.status(claim),
            consensus=ClaimConsensus.of(claim),
            places=_places(claim.id),
            responses=latest(Response, Q(claim=claim)),
            annotations=annotations,
            rulings=latest(DuplicateRuling, in_a_pair, "claim", "original"),
            notices={
                "Hidden": hides,
                "Redacted": latest(Redaction, Q(target=claim.id)),
            },
            hidden_by_staff=any(hide.agent == house for hide in hides),
            form=respond,
        )


def _places(claim: UUID) -> list[tuple[Benchmark, str]]:
    """Each benchmark that the claim is in, and what it is there."""
    versions = Claim.objects.versions_of([claim])
    stages = {  # a later one takes the place of an earlier
        "candidate": Benchmark.objects.filter(nominations__claim__in=versions),
        "accepted": Benchmark.objects.filter(acceptances__claim__in=versions),
        "void": Benchmark.objects.filter(voids__claim__in=versions),
    }
    places = {benchmark: stage for stage, benchmarks in stages.items() for benchmark in benchmarks}
    return list(places.items())
