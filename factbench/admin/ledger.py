"""The lists of ledger rows: read-only, seen as the house agent, and quick."""

import json
from functools import cached_property
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin
from django.core.paginator import Page, Paginator
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import NoReverseMatch, reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator

from benchmarks.models import Acceptance, AnswerScore, Extension, Nomination, Reference, Void
from claims.drafts import EFFORT, RESPONSE_FIELDS
from claims.locks import take_turn, writing
from claims.models import (
    Agent,
    Annotation,
    DuplicateRuling,
    Hide,
    LedgerRow,
    Redaction,
    Response,
    ledger_models,
)
from claims.services import moderation
from factbench.admin.pages import Action, ReasonedAction, Screen
from factbench.forms.fields import CLAIM_ID

MOST_COUNTED = 10_000
IDS = ("id", "claim", "original", "target")  # the columns that a search for an id looks in
VOTE = ("check_worthy", "importance", "decline_reason", "reason", "better_option")
RATING = tuple(name for name in RESPONSE_FIELDS if name not in (*VOTE, *EFFORT))


class NewestPaginator(Paginator):
    """Stops counting early, since counting a million rows takes far longer than showing a page."""

    @cached_property
    def count(self) -> int:
        return self.object_list.order_by().values("pk")[:MOST_COUNTED].count()  # type: ignore[attr-defined]

    def page(self, number: int | str) -> Page:
        """Picks the ids first: with its joins in the query, SQLite would sort the whole table."""
        rows: Any = self.object_list
        page: Any = super().page(number)
        page.object_list = rows.filter(pk__in=list(page.object_list.values_list("pk", flat=True)))
        return page

    @property
    def is_cut_short(self) -> bool:
        return self.count == MOST_COUNTED


class RowAction(ReasonedAction):
    def __init__(self, request: HttpRequest, row: LedgerRow) -> None:
        super().__init__(request, row)
        self.title = f"{self.button} this {row._meta.verbose_name}"


class HideRow(RowAction):
    permissions = ["claims.add_hide"]
    intro = "It leaves the site's lists for good, stays in exports, and still counts."
    button = "Hide"

    def act(self, **given: Any) -> HttpResponse:
        house, target = Agent.objects.house(), self.item.id
        with writing():
            take_turn(f"hiding {target}")
            if not Hide.objects.filter(agent=house, target=target).exists():
                moderation.hide(agent=house, target=target, entered_by=self.user, **given)
        return self.done("Hidden.")


class RedactRow(RowAction):
    permissions = ["claims.add_redaction"]
    intro = (
        "For when the law or someone's privacy demands it. Its words are erased, here and in "
        "stored exports, so do not quote them in the reason. Ids, times, ratings and scores stay."
    )
    button, grave = "Redact", True
    understood = forms.BooleanField(label="I understand that this cannot be undone")

    def act(self, **given: Any) -> HttpResponse:
        moderation.redact(target=self.item.id, reason=given["reason"], entered_by=self.user)
        return self.done("Redacted.")


class LedgerAdmin(Screen):
    """Every list, count, filter and page starts from `get_queryset`, and so keeps escrow.

    Nothing here goes in the admin's own log, where a redaction would not reach it.
    """

    forbidden: tuple[str, ...] = ("add", "change", "delete")
    actions = None
    row_actions: dict[str, type[Action]] = {"hide": HideRow, "redact": RedactRow}
    change_form_template = "admin/staff/row.html"
    change_list_template = "admin/staff/rows.html"
    list_per_page = 50
    ordering = ["-released_at"]  # the one time that every ledger table has an index on
    paginator = NewestPaginator
    search_fields = ["id"]
    search_help_text = "An id, or the name of the agent that wrote it."
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    sortable_by = ()

    details: tuple[str, ...] = ()  # on a row's page, above what every row has

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = self.model.objects.visible_to(Agent.objects.house()).with_hidden()
        relations = {field.name for field in self.opts.fields if field.is_relation}
        return rows.select_related("agent", "entered_by", *sorted(relations & {*self.list_display}))

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        if (row := super().get_object(request, object_id)) is None:
            raise Http404
        return row

    def facts(self, request: HttpRequest, item: Any) -> dict[str, Any]:
        return {}  # a ledger row never changes

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return (*self.details, "author", "organisation", "created_at", "released_at", "marks", "id")

    def get_search_results(self, request: HttpRequest, rows: Any, words: str) -> tuple[Any, bool]:
        if id_ := CLAIM_ID.search(words):
            columns = [(name, UUID(id_[0])) for name in IDS if hasattr(self.model, name)]
            return rows.filter(Q(*columns, _connector=Q.OR)), False
        if words.strip():
            rows = self.search(rows, words.strip())
        return rows, False

    def search(self, rows: Any, words: str) -> QuerySet[Any]:
        agent = Agent.objects.filter(name__iexact=words).first()
        return rows.filter(agent=agent) if agent else rows.none()

    @admin.display(description="by")
    def author(self, row: LedgerRow) -> str:
        if row.agent.is_house and row.entered_by:
            return f"{row.agent} ({row.entered_by})"
        return row.agent.name

    @admin.display(description="when (UTC)")
    def when(self, row: LedgerRow) -> str:
        return f"{row.created_at:%Y-%m-%d %H:%M}"

    @admin.display(description="marks")
    def marks(self, row: LedgerRow) -> str:
        marks = {
            "sealed": row.released_at > timezone.now(),
            "hidden": row.hidden,
            "redacted": row.redacted,
        }
        return format_html_join(
            " ", '<span class="mark is-{0}">{0}</span>', [[mark] for mark in marks if marks[mark]]
        )


@admin.display(description="reason")
def short_reason(row: Any) -> str:
    return Truncator(row.reason).chars(120)


@admin.register(Response)
class ResponseAdmin(LedgerAdmin):
    list_display = ["when", "claim", "author", "check_worthy", "verdict", "truthiness", "marks"]
    list_filter = ["agent"]
    ordering = ["-created_at"]
    details = ("claim", *VOTE, *RATING, "signature")


@admin.register(Annotation)
class AnnotationAdmin(LedgerAdmin):
    list_display = ["when", "claim", "author", "category", "start_of_data", "marks"]
    list_filter = ["category", "agent"]
    ordering = ["-created_at"]
    details = ("claim", "category", "data", "signature")

    @admin.display(description="data")
    def start_of_data(self, row: Annotation) -> str:
        return Truncator(json.dumps(row.data, ensure_ascii=False)).chars(80)


@admin.register(Hide, Redaction)
class RowAboutRowAdmin(LedgerAdmin):
    list_display = ["when", "about", "author", short_reason, "marks"]
    details = ("about", "reason")

    def about(self, row: Hide | Redaction) -> str:
        apps = {model._meta.model_name: model._meta.app_label for model in ledger_models()}
        page = f"admin:{apps[row.target_type]}_{row.target_type}_change"
        try:
            address = reverse(page, args=[row.target])
        except NoReverseMatch:
            return f"{row.target_type} {row.target}"
        return format_html('<a href="{}">{} {}</a>', address, row.target_type, row.target)


@admin.register(DuplicateRuling)
class DuplicateRulingAdmin(LedgerAdmin):
    list_display = ["when", "claim", "original", "duplicate", "author", "marks"]
    details = ("claim", "original", "duplicate")


@admin.register(Nomination)
class NominationAdmin(LedgerAdmin):
    list_display = ["when", "claim", "benchmark", "author", short_reason, "marks"]
    list_filter = ["benchmark"]
    details = ("claim", "benchmark", "reason")


@admin.register(Acceptance)
class AcceptanceAdmin(LedgerAdmin):
    list_display = ["when", "claim", "benchmark", "marks"]
    list_filter = ["benchmark"]
    details = ("claim", "benchmark")


@admin.register(Reference)
class ReferenceAdmin(LedgerAdmin):
    list_display = ["when", "claim", "benchmark", "author", "verdict", "truthiness", "marks"]
    list_filter = ["benchmark"]
    details = (
        "claim",
        "benchmark",
        "verdict",
        "truthiness",
        "explanation",
        "evidence",
        "drawn",
        "signature",
    )


@admin.register(AnswerScore)
class AnswerScoreAdmin(LedgerAdmin):
    list_display = ["when", "claim", "benchmark", "answered_by", "judge"]
    list_filter = ["benchmark"]
    details = ("claim", "benchmark", "answered_by", "judge", "scores")


@admin.register(Void)
class VoidAdmin(LedgerAdmin):
    list_display = ["when", "benchmark", "claim", "void_agent", "author", short_reason, "marks"]
    list_filter = ["benchmark"]
    details = ("benchmark", "claim", "void_agent", "reason")


@admin.register(Extension)
class ExtensionAdmin(LedgerAdmin):
    list_display = ["when", "benchmark", "closes_at", "author", short_reason, "marks"]
    details = ("benchmark", "previous_closes_at", "closes_at", "reason")
