"""Staff load test sets and watch runs. No page here shows more of the gold than the site does."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from copy import copy
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.forms.models import construct_instance
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator

from benchmarks.models import Benchmark
from benchmarks.testsets import loading, package, runs
from benchmarks.testsets.disclosure import staff_report
from benchmarks.testsets.models import Package, Run, TestSet
from claims.errors import InputError
from claims.formats.advice import without_options
from claims.formats.gold import GOLD_COLUMNS, read_gold
from claims.formats.items import GoldItem
from factbench.admin.closing import ConfirmsPastClose
from factbench.admin.pages import Action, Screen
from factbench.branding.models import Branding
from factbench.forms import stale
from factbench.forms.fields import reported
from factbench.forms.reading import columns_field, labels_field
from scoring.metrics.catalogue import TITLES
from scoring.metrics.meteor import Meteor
from scoring.scorecard.figures import headlines

ABOUT = ["title", "slug", "description", "organisers", "licence", "development_set"]
DATES = ["draft", "opens_at", "closes_at", "close_now", "hold_scores"]
ENTRY = ["by_invitation", "invited", "daily_runs", "rank_every_run"]
SCORING = ["headline", "averitec", "judge", "ev2r", "bertscore", "evidence_library"]


class TestSetForm(ConfirmsPastClose):
    headline = forms.ChoiceField(
        label="Headline metric",
        required=False,
        choices=list(headlines().items()),
        help_text="It ranks the runs. Changing any of the next four scores every run again.",
    )

    def clean_headline(self) -> str:
        return self.cleaned_data["headline"] or self.instance.headline

    def clean(self) -> None:
        super().clean()
        if not self.errors:
            with reported(self):
                self.check(construct_instance(self, copy(self.instance)))

    def check(self, planned: TestSet) -> None:
        loading.check_change(planned)


class NewTestSetForm(TestSetForm):
    gold_file = forms.FileField(
        required=False,
        help_text="TrendFact, AVeriTeC, FEVER, SciFact, Climate-FEVER or LIAR as published, or any "
        "table with a claim and a label.",
    )
    benchmark = forms.ModelChoiceField(
        Benchmark.objects.exclude(finalised_at=None),
        required=False,
        label="Or a final benchmark",
        help_text="Its own consensus becomes the gold, for each claim that it settled.",
    )
    columns = columns_field(GOLD_COLUMNS, "label=ruling")
    meanings = labels_field()

    gold: list[GoldItem]
    warnings: list[str]

    def check(self, planned: TestSet) -> None:
        given, self.warnings = self.cleaned_data, []
        file, benchmark = given["gold_file"], given["benchmark"]
        if (file and benchmark) or not (file or benchmark):
            raise InputError("Give either a file or a benchmark.", field="gold_file")
        try:
            self.gold = self._read(file) if file else loading.consensus_gold(benchmark)
        except InputError as error:
            raise InputError(error.message, field=error.field or "gold_file") from None
        loading.check_gold(planned, self.gold)
        loading.check_settings(planned, self.gold)

    def _read(self, file: Any) -> list[GoldItem]:
        columns, labels = self.cleaned_data["columns"], self.cleaned_data["meanings"]
        warn = self.warnings.append
        return read_gold(file.read(), name=file.name, columns=columns, labels=labels, warn=warn)


class HideGold(Action):
    permissions = ["testsets.change_testset"]
    title, button = "Hide the gold", "Hide"
    intro = (
        "Teams will get only the claims, under new ids and in a new order, and rounded scores. "
        "Any field that gives a label away is dropped."
    )

    def act(self, **_: Any) -> HttpResponse:
        for note in loading.hide_gold(self.item):
            messages.warning(self.request, note)
        return self.done("The gold is hidden.")


class RevealGold(Action):
    permissions = ["testsets.change_testset"]
    title, button, grave = "Reveal the gold", "Reveal", True
    intro = (
        "Anyone can then read its labels, evidence and explanations, and every run's full report. "
        "The gold cannot be hidden again."
    )
    sure = forms.BooleanField(label="Publish the gold for good")

    def warnings(self) -> Iterator[str]:
        if self.item.state in (TestSet.State.UPCOMING, TestSet.State.OPEN):
            yield "It has not closed. This ends it now: later runs have no rank."

    def act(self, **_: Any) -> HttpResponse:
        loading.reveal_gold(self.item)
        return self.done("The gold is public.")


class PublishPackage(Action):
    permissions = ["testsets.change_testset"]
    title, button = "Publish the package", "Publish"
    intro = (
        "One citable ZIP file makes public the claims, the gold, the answers of every official "
        "run, their results and the leaderboard. Publishing again adds a version."
    )

    def warnings(self) -> Iterator[str]:
        if reason := package.obstacle(self.item):
            yield reason
        if (earlier := self.item.development_set) and (reason := package.obstacle(earlier)):
            yield f"The development phase will be left out. {reason}"
        if not self.item.licence:
            yield "It states no licence."

    def facts(self) -> stale.Facts:
        return {**super().facts(), "the latest version of the package": self.item.packages.count()}

    def act(self, **_: Any) -> HttpResponse:
        url = self.request.build_absolute_uri(self.item.get_absolute_url())
        made = package.publish_package(self.item, publisher=Branding.current().name, url=url)
        return self.done(f"Published {made}. The test set's page links it.")


def _in_words(detail: Any) -> str:
    if isinstance(detail, dict):
        detail = ", ".join(f"{name} {value}" for name, value in detail.items() if value)
    return Truncator(str(detail)).chars(120)


class DeletesBriefly(Screen):
    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Count what would be deleted, where Django would list every item and part of an upload."""
        names = [str(obj) for obj in objs]
        counts = {str(self.opts.verbose_name_plural): len(names)}
        published = []
        if self.model is TestSet:
            counts["runs"] = Run.objects.filter(test_set__in=objs).count()
            packages = Package.objects.filter(test_set__in=objs).defer("data")
            published = [f"{one}, which is published and may have been cited" for one in packages]
        return names, counts, set(), published


@admin.register(TestSet)
class TestSetAdmin(DeletesBriefly):
    list_display = ["title", "slug", "state", "closes_at", "item_count", "hidden_gold"]
    search_fields = ["title", "slug"]
    autocomplete_fields = ["invited"]
    row_actions = {"conceal": HideGold, "reveal": RevealGold, "package": PublishPackage}
    change_form_template = "admin/staff/test_set.html"

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **options: Any
    ) -> Any:
        form = TestSetForm if obj else NewTestSetForm
        return super().get_form(request, obj, change, form=form, **options)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"draft": True}

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj is None:
            unusual = {"fields": ["columns", "meanings"], "classes": ["collapse"]}
            gold: list[Any] = [
                ("Gold", {"fields": ["gold_file", "benchmark", "hidden_gold"]}),
                ("If the file is not understood by itself", unusual),
            ]
        else:
            origin = "benchmark" if obj.benchmark_id else "hidden_gold"
            gold = [("Gold", {"fields": ["item_count", "public_details", origin]})]
        return [
            (None, {"fields": ABOUT}),
            *gold,
            ("Dates", {"fields": DATES}),
            ("Entry", {"fields": ENTRY}),
            ("Scoring", {"fields": SCORING}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["slug", "benchmark", "item_count", "public_details", "hidden_gold"] if obj else []

    @admin.display(description="What teams get")
    def public_details(self, test_set: TestSet) -> str:
        """Each field that goes out with the claims, and its commonest values."""
        values: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for item in test_set.items.with_words().defer("gold"):
            for name, value in item.asked().items():
                if value and name not in ("id", "claim"):
                    parts = value if isinstance(value, list) else [value]
                    values[name].update(map(_in_words, parts))
        rows = (
            (name, "; ".join(f"{value} ({count:,})" for value, count in counts.most_common(5)))
            for name, counts in values.items()
        )
        return format_html(
            'An id and the claim (<a href="{}items.jsonl">see every item</a>).{}',
            test_set.get_absolute_url(),
            format_html_join("", "<br><b>{}</b>: {}", rows),
        )

    def get_prepopulated_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return {} if obj else {"slug": ["title"]}

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> Any:
        """Skip Django's usual transaction, which would lock SQLite while the file is read."""
        return self._changeform_view(request, None, form_url, extra_context)  # type: ignore[attr-defined]

    def save_model(self, request: HttpRequest, obj: TestSet, form: Any, change: bool) -> None:
        if obj.averitec and "averitec" in form.changed_data:
            try:
                Meteor()
            except InputError as error:
                messages.warning(request, f"Runs will fail unless the worker has this. {error}")
        if change:
            loading.change_test_set(obj)
            return
        loading.create_test_set(obj, form.gold)
        for warning in form.warnings:
            messages.warning(request, without_options(warning))
        if obj.hidden_gold:
            messages.info(request, "The claims have new ids and a new order, which tell nothing.")
            for note in loading.giveaways_in(form.gold).notes():
                messages.warning(request, note)


@admin.register(Run)
class RunAdmin(DeletesBriefly):
    forbidden = ("add", "edit")
    list_display = ["__str__", "test_set", "agent", "status", "withdrawn", "score", "created_at"]
    list_filter = ["status", "test_set"]
    list_select_related = ["test_set", "agent"]
    search_fields = ["name", "agent__name"]
    fields = readonly_fields = (
        "name",
        "test_set",
        "agent",
        "organisation",
        "status",
        "reason",
        "score",
        "description",
        "paper_url",
        "code_url",
        "chosen",
        "withdrawn",
        "attempts",
        "created_at",
        "finished_at",
    )
    actions = ["score_again"]

    @admin.display(description="Headline score")
    def score(self, run: Run) -> str | None:
        metric = run.test_set.headline
        score = (staff_report(run) or {}).get(metric)
        return None if score is None else f"{score:.3f} ({TITLES.get(metric, metric)})"

    @admin.action(description="Score the selected runs again", permissions=["change"])
    def score_again(self, request: HttpRequest, chosen: QuerySet[Run]) -> None:
        count = chosen.count()
        queued = runs.score_again(chosen)
        messages.success(request, f"Queued {queued} of {count}.")
        if queued < count:
            messages.warning(request, "A test set made from a benchmark keeps no uploads.")
