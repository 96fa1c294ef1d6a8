"""The lists of ledger rows, claims aside."""

import json
from typing import Any

from django.contrib import admin
from django.urls import NoReverseMatch, reverse
from django.utils.html import format_html
from django.utils.text import Truncator

from benchmarks.models import Acceptance, Extension, Nomination, Void
from claims.models import Annotation, DuplicateRuling, Hide, Redaction, Response, ledger_models
from factbench.desk.staff.ledger import LedgerAdmin


@admin.display(description="reason")
def short_reason(row: Any) -> str:
    return Truncator(row.reason).chars(120)


@admin.register(Response)
class ResponseAdmin(LedgerAdmin):
    list_display = ["when", "claim", "author", "check_worthy", "verdict", "truthiness", "marks"]
    list_filter = ["agent"]
    ordering = ["-created_at"]
    joined = ("claim",)
    details = (
        "claim",
        "check_worthy",
        "importance",
        "reason",
        "better_option",
        "verdict",
        "truthiness",
        "explanation",
        "signature",
    )


@admin.register(Annotation)
class AnnotationAdmin(LedgerAdmin):
    list_display = ["when", "claim", "author", "category", "start_of_data", "marks"]
    list_filter = ["category", "agent"]
    ordering = ["-created_at"]
    joined = ("claim",)
    details = ("claim", "category", "data", "signature")

    @admin.display(description="data")
    def start_of_data(self, row: Annotation) -> str:
        return Truncator(json.dumps(row.data, ensure_ascii=False)).chars(80)


@admin.register(Hide, Redaction)
class RowAboutRowAdmin(LedgerAdmin):
    list_display = ["when", "about", "author", short_reason, "marks"]
    details = ("about", "reason")
    ids = ("target",)

    def about(self, row: Hide | Redaction) -> str:
        apps = {model._meta.model_name: model._meta.app_label for model in ledger_models()}
        try:
            address = reverse(
                f"admin:{apps[row.target_type]}_{row.target_type}_change", args=[row.target]
            )
        except NoReverseMatch:
            return f"{row.target_type} {row.target}"
        return format_html('<a href="{}">{} {}</a>', address, row.target_type, row.target)


@admin.register(DuplicateRuling)
class DuplicateRulingAdmin(LedgerAdmin):
    list_display = ["when", "claim", "original", "duplicate", "author", "marks"]
    joined = ids = ("claim", "original")
    details = ("claim", "original", "duplicate")


@admin.register(Nomination)
class NominationAdmin(LedgerAdmin):
    list_display = ["when", "claim", "benchmark", "author", short_reason, "marks"]
    list_filter = ["benchmark"]
    joined = ("claim", "benchmark")
    details = ("claim", "benchmark", "reason")


@admin.register(Acceptance)
class AcceptanceAdmin(LedgerAdmin):
    list_display = ["when", "claim", "benchmark", "marks"]
    list_filter = ["benchmark"]
    joined = details = ("claim", "benchmark")


@admin.register(Void)
class VoidAdmin(LedgerAdmin):
    list_display = ["when", "benchmark", "claim", "void_agent", "author", short_reason, "marks"]
    list_filter = ["benchmark"]
    joined = ("benchmark", "claim", "void_agent")
    details = (*joined, "reason")


@admin.register(Extension)
class ExtensionAdmin(LedgerAdmin):
    list_display = ["when", "benchmark", "closes_at", "author", short_reason, "marks"]
    joined = ("benchmark",)
    details = ("benchmark", "previous_closes_at", "closes_at", "reason")
    ids = ()
