"""The filters beside the list of claims."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from benchmarks.models import Benchmark
from claims.models import Claim
from factbench.desk.staff.attention import SHORTAGES
from scoring.engine.results import STATUSES
from scoring.models import ClaimConsensus


class StatusFilter(admin.SimpleListFilter):
    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(status, status.replace("_", " ").capitalize()) for status in STATUSES]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Claim]) -> QuerySet[Claim]:
        status = self.value()
        return queryset.filter(ClaimConsensus.having_status(status)) if status else queryset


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
    """Django's own filter on a relation is ignored while there is only one benchmark."""

    title = parameter_name = "benchmark"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return list(Benchmark.objects.values_list("slug", "title"))

    def queryset(self, request: HttpRequest, queryset: QuerySet[Claim]) -> QuerySet[Claim]:
        slug = self.value()
        return queryset.filter(nominations__benchmark__slug=slug) if slug else queryset
