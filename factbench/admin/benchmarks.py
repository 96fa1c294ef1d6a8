"""Benchmarks, their rules, and what an audit asks of its referees."""

from collections.abc import Iterable
from copy import copy
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils import timezone

from benchmarks.audits import backlog
from benchmarks.models import Benchmark
from benchmarks.queues import accepted_claims, count_claims
from benchmarks.services import rules
from benchmarks.services.answer_scores import live_headlines
from claims.errors import InputError
from claims.models import Agent
from factbench.admin.closing import ConfirmsPastClose
from factbench.admin.pages import ReasonedAction, Screen
from factbench.forms.fields import Span, Tags, refusals_as_invalid, reported
from factbench.forms.unsent import NotSaved
from scoring.engine.audit.draw import expected_margin

FIXED = ("slug", *Benchmark.RULES, *Benchmark.AUDIT_RULES)
DATES = ("opens_at", "closes_at")
RULE_FIELDS = (
    *DATES,
    "close_now",
    *(rule for rule in Benchmark.RULES if rule not in DATES),
    "invited",
)
AUDIT_FIELDS = (
    "referees",
    "referee_overlap",
    *Benchmark.AUDIT_RULES,
    "headline",
    "judge",
    "what_to_expect",
    "judged_so_far",
)
ABOUT_RULES = (
    "Fixed once a claim is accepted. After that you can only extend an open benchmark, and invite "
    "more organisations. Times are in UTC."
)
ABOUT_AUDIT = (
    "Referees judge a random sample of the claims, which gives each agent an accuracy. The rate "
    "and the spans are fixed with the rules, and the headline and the judge at the close."
)
IN_WORDS = {"headline": "headline_title", "tags": "tags_in_words"}  # for read-only fields
SPANS_LEFT_BLANK = {"answer_window": "the escrow", "judging": "7d"}
SIZES = (100, 300, 1_000, 10_000)  # claims
RATES = (0.02, 0.05, 0.1, 0.2, 0.5)


class BenchmarkForm(ConfirmsPastClose):
    referees = forms.CharField(
        required=False,
        widget=forms.TextInput({"class": "vTextField"}),
        help_text="Agents' names, separated by commas; the house agent if left blank. Their "
        "organisations have no rank. Once a claim is accepted, referees can only be added.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["referees"] = ", ".join(map(str, self.instance.referees.all()))
        else:
            blank = {"opens_at": "as soon as you save", "closes_at": "30 days after it opens"}
            for name, meaning in blank.items():
                self.fields[name].required = False
                self.fields[name].help_text = f"Left blank, {meaning}."

    @refusals_as_invalid()
    def clean_referees(self) -> list[Agent]:
        return rules.agents_named(self.cleaned_data["referees"].replace(",", " ").split())

    def clean_audit_rate(self) -> float:
        return self.cleaned_data["audit_rate"] or 0

    def clean_referee_overlap(self) -> float:
        given = self.cleaned_data["referee_overlap"]
        return self.instance.referee_overlap if given is None else given

    def clean_headline(self) -> str:
        return self.cleaned_data["headline"] or self.instance.headline

    def clean_judging(self) -> timedelta:
        given = self.cleaned_data["judging"]
        return Benchmark().judging if given is None else given

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        given = self.cleaned_data
        if not self.instance.pk:
            given["opens_at"] = given["opens_at"] or timezone.now()
            given["closes_at"] = given["closes_at"] or given["opens_at"] + rules.DEFAULT_LENGTH
        for name in DATES:
            # The form shows whole seconds, and saving it must not round the times down.
            if name in given and name not in self.changed_data:
                given[name] = getattr(self.instance, name) or given[name]
        proposed = copy(self.instance)
        for name in given.keys() - {"referees", "invited", "close_now"}:
            setattr(proposed, name, given[name])
        with reported(self):
            rules.check_benchmark(proposed, given["referees"], given["invited"])


class Extend(ReasonedAction):
    permissions = ["benchmarks.add_extension"]
    title, button = "Extend this benchmark", "Extend"
    intro = "An open benchmark's end can move later, and never back."
    closes_at = forms.DateTimeField(
        label="New end, in UTC",
        widget=forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M"),
    )
    field_order = ["closes_at"]

    def __init__(self, request: HttpRequest, benchmark: Benchmark) -> None:
        super().__init__(request, benchmark, initial={"closes_at": benchmark.closes_at})

    def act(self, **given: Any) -> HttpResponse:
        rules.extend(benchmark=self.item, entered_by=self.user, **given)
        return self.done("Extended.")


@admin.register(Benchmark)
class BenchmarkAdmin(Screen):
    forbidden = ("delete",)
    change_form_template = "admin/staff/benchmark.html"
    form = BenchmarkForm
    row_actions = {"extend": Extend}
    list_display = ["title", "slug", "state", "opens_at", "closes_at", "chosen_by", "audit_rate"]
    search_fields = ["title", "slug"]
    autocomplete_fields = ["invited"]
    fieldsets = [
        (None, {"fields": ["title", "slug", "description", "repeats"]}),
        ("Rules", {"fields": RULE_FIELDS, "description": ABOUT_RULES}),
        ("Audit", {"fields": AUDIT_FIELDS, "description": ABOUT_AUDIT}),
    ]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "tags":
            return Tags(required=False, help_text=f"{db_field.help_text} Separate them by commas.")
        if db_field.name == "tick":
            return Span(help_text=f"{db_field.help_text} Such as 1h or 90m.")
        if blank := SPANS_LEFT_BLANK.get(db_field.name):
            words = f"{db_field.help_text} Such as 12h or 3d; {blank} if left blank."
            return Span(required=False, help_text=words)
        if db_field.name == "headline":
            choices, words = list(live_headlines().items()), db_field.help_text
            return forms.ChoiceField(choices=choices, required=False, help_text=words)
        if db_field.name in ("audit_rate", "referee_overlap"):
            kwargs["required"] = False
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def referees(self, benchmark: Benchmark) -> str:
        return ", ".join(map(str, benchmark.referees.all())) or "None"

    def what_to_expect(self, benchmark: Benchmark) -> str:
        """Forecast the audit from its rate alone, since only referees may see the real draw."""
        rates = sorted({*RATES, benchmark.audit_rate} - {0})
        is_running = benchmark.pk and benchmark.is_audited
        accepted = count_claims(accepted_claims(benchmark)) if is_running else 0
        context = {
            "benchmark": benchmark,
            "so_far": _outlook(accepted, benchmark.audit_rate) if accepted else None,
            "sizes": SIZES,
            "rows": [(rate, [_outlook(size, rate) for size in SIZES]) for rate in rates],
        }
        return render_to_string("admin/staff/audit_forecast.html", context)

    def judged_so_far(self, benchmark: Benchmark) -> str:
        if not (benchmark.pk and benchmark.is_audited):
            return "Nothing"
        context = {"benchmark": benchmark, "backlog": backlog(benchmark), "now": timezone.now()}
        return render_to_string("admin/staff/audit_progress.html", context)

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        """Refuse to filter the list by the seed, which would let staff spell it out."""
        return not lookup.startswith("seed") and super().lookup_allowed(lookup, value, request)

    @admin.display(description="claims chosen by", ordering="curated")
    def chosen_by(self, benchmark: Benchmark) -> str:
        return "Staff" if benchmark.curated else "Votes"

    @admin.display(description="headline")
    def headline_title(self, benchmark: Benchmark) -> str:
        return live_headlines().get(benchmark.headline, benchmark.headline)

    @admin.display(description="tags")
    def tags_in_words(self, benchmark: Benchmark) -> str:
        return ", ".join(benchmark.tags) or "Any"

    def get_fieldsets(self, request: HttpRequest, obj: Benchmark | None = None) -> Any:
        """Show what cannot be edited in words, and give a mere reader no box to tick."""
        if obj is None:
            return self.fieldsets
        if not self.has_change_permission(request, obj):
            rule_fields = [name for name in RULE_FIELDS if name != "close_now"]
            return [
                self.fieldsets[0],
                ("Rules", {"fields": _in_words(rule_fields)}),
                ("Audit", {"fields": _in_words(AUDIT_FIELDS)}),
            ]
        if rules.rules_are_fixed(obj):
            about, _, audit = self.fieldsets
            fixed = {"fields": _in_words(RULE_FIELDS), "description": ABOUT_RULES}
            return [about, ("Rules", fixed), audit]
        return self.fieldsets

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"tick": Benchmark().tick}

    def get_prepopulated_fields(self, request: HttpRequest, obj: Benchmark | None = None) -> Any:
        return {} if obj else {"slug": ["title"]}

    def get_readonly_fields(self, request: HttpRequest, obj: Benchmark | None = None) -> Any:
        fixed = FIXED if obj and rules.rules_are_fixed(obj) else ()
        return (*fixed, *IN_WORDS.values(), "what_to_expect", "judged_so_far")

    def view_on_site(self, benchmark: Benchmark) -> str:
        return f"/benchmarks/{benchmark.slug}/"

    def save_model(self, request: HttpRequest, obj: Benchmark, form: Any, change: bool) -> None:
        given = form.cleaned_data
        try:
            rules.save_benchmark(obj, referees=given["referees"], invited=given["invited"])
        except InputError as error:  # a claim was accepted just after the form was checked
            raise NotSaved(
                f"of its rules. {error.message.removesuffix('.')}", status=409
            ) from error

    def facts(self, request: HttpRequest, item: Benchmark) -> dict[str, Any]:
        return super().facts(request, item) | {
            "“Referees”": sorted(item.referees.values_list("agent", flat=True)),
            "whether the rules are fixed": rules.rules_are_fixed(item),
        }


def _in_words(fields: Iterable[str]) -> list[str]:
    return [IN_WORDS.get(name, name) for name in fields]


def _outlook(claims: int, rate: float) -> dict[str, Any]:
    judged = round(claims * rate)
    return {"claims": claims, "judged": judged, "margin": 100 * expected_margin(judged)}
