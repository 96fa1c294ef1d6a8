"""The inbox's filters."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import Max
from django.http import HttpRequest
from django.utils.text import Truncator

from factbench.desk.models import Lead

RECENT_ORIGINS = 12


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [*Lead.State.choices, ("all", "All")]

    def value(self) -> str:
        return super().value() or Lead.State.WAITING

    def choices(self, changelist: Any) -> Iterator[Any]:
        _, *without_djangos_all = super().choices(changelist)
        yield from without_djangos_all

    def queryset(self, request: HttpRequest, leads: Any) -> Any:
        return leads if self.value() == "all" else leads.filter(state=self.value())


class SpikeFilter(admin.SimpleListFilter):
    title = parameter_name = "spike"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "In several outlets")]

    def queryset(self, request: HttpRequest, leads: Any) -> Any:
        return leads.filter(outlets__gt=1) if self.value() else leads


class AssigneeFilter(admin.SimpleListFilter):
    title = parameter_name = "assignee"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        others = User.objects.filter(pk__in=Lead.objects.waiting().values("assignee"))
        names = (
            others.exclude(username=request.user.get_username())
            .order_by("username")
            .values_list("username")
        )
        return [("me", "Me"), ("nobody", "Nobody"), *((f"@{name}", name) for (name,) in names)]

    def queryset(self, request: HttpRequest, leads: Any) -> Any:
        if not (who := self.value()):
            return leads
        if who.startswith("@"):
            return leads.filter(assignee__username=who[1:])
        return leads.filter(assignee=request.user if who == "me" else None)


class OriginFilter(admin.SimpleListFilter):
    title = parameter_name = "origin"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        origins = Lead.objects.waiting().values("origin").annotate(latest=Max("id"))
        recent = origins.order_by("-latest").values_list("origin", flat=True)[:RECENT_ORIGINS]
        names = {*recent, self.value() or ""} - {""}
        return [(name, Truncator(name).chars(40)) for name in sorted(names, key=str.casefold)]

    def queryset(self, request: HttpRequest, leads: Any) -> Any:
        return leads.filter(origin=self.value()) if self.value() else leads
