"""The pages of test sets: their list, each one's leaderboard and files, a run, and two runs."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from benchmarks.testsets import standings
from benchmarks.testsets.disclosure import SMALLEST_BAND, Report, shown_gold, shown_report
from benchmarks.testsets.models import Package, Run, TestSet
from benchmarks.testsets.standings import Standing, titled_score
from claims.errors import InputError
from claims.models import Agent
from factbench.runtime.paging import paged
from factbench.site.downloads import attachment, board_file
from factbench.site.scorecards import BoardView, Cell, Entry, Gap, Side
from scoring.metrics.catalogue import TITLES
from scoring.reports import evaluation as reports
from scoring.reports.provenance import record_lines
from scoring.scorecard.figures import FIGURES, Figure
from scoring.scorecard.intervals import CONFIDENCE

UNSCORED_SHOWN = 10
LEADERS = 3
WITHHELD = (
    "The gold is hidden, so there is no confusion table, and accuracy by influence needs "
    f"{SMALLEST_BAND} claims in every band."
)


@dataclass(frozen=True)
class Task:
    """A test set by itself, or a development and a test phase."""

    sets: list[TestSet]

    @property
    def title(self) -> str:
        return self.sets[-1].title

    @property
    def phases(self) -> list[tuple[str, TestSet]]:
        return list(zip(("Development", "Test"), self.sets, strict=False))

    @property
    def current(self) -> TestSet:
        return self.sets[-1] if self.sets[-1].has_opened else self.sets[0]

    @property
    def leaders(self) -> list[tuple[Standing, Any]]:
        ranked = [row for row in standings.leaderboard(self.current) if row.rank]
        return [(row, titled_score(row)) for row in ranked[:LEADERS]]


def tasks(test_sets: QuerySet[TestSet]) -> list[Task]:
    """Join test sets into tasks, newest first, with those that have closed last."""
    scored = Count("runs", filter=Q(runs__status=Run.Status.DONE, runs__withdrawn=False))
    found = {one.pk: one for one in test_sets.annotate(run_count=scored).order_by("-created_at")}
    earlier = {one.development_set_id for one in found.values()}
    joined = [
        Task([found[key] for key in (one.development_set_id, one.pk) if key in found])
        for one in found.values()
        if one.pk not in earlier
    ]
    return sorted(joined, key=lambda task: task.sets[-1].state == TestSet.State.CLOSED)


def entries_of(agent: Agent) -> list[tuple[Standing, Any]]:
    """For an agent's page: its first row on each leaderboard."""
    entered = TestSet.objects.visible_to(None).filter(runs__agent=agent).distinct()
    rows = []
    for test_set in entered[:20]:
        board: Iterable[Standing] = standings.leaderboard(test_set)
        if test_set.scores_held:
            sent = standings.runs_of(test_set).filter(withdrawn=False, status=Run.Status.DONE)
            board = (Standing(run, {}, official=False) for run in sent.filter(agent=agent)[:1])
        rows += [row for row in board if row.run.agent_id == agent.pk][:1]
    return [(row, titled_score(row)) for row in rows]


def _visible(request: HttpRequest) -> QuerySet[TestSet]:
    """The test sets that the visitor may see. Staff may see drafts."""
    everything = request.user.has_perm("testsets.view_testset")
    return TestSet.objects.all() if everything else TestSet.objects.visible_to(None)


def _metric(request: HttpRequest, test_set: TestSet) -> str:
    metric = request.GET.get("metric", "")
    return metric if metric in TITLES else test_set.headline


def list_page(request: HttpRequest) -> HttpResponse:
    page = paged(request, tasks(TestSet.objects.visible_to(None)), 12)
    return render(request, "site/test_sets.html", {"page": page})


def leaderboard_page(request: HttpRequest, slug: str) -> HttpResponse:
    test_set = get_object_or_404(_visible(request).select_related("benchmark"), slug=slug)
    family = Q(pk=test_set.pk) | Q(development_set=test_set) | Q(test_phase=test_set)
    metric = _metric(request, test_set)
    board = standings.leaderboard(test_set, metric)
    page = paged(request, board)
    scored = [key for key in TITLES if any(row.report.get(key) is not None for row in board)]
    runs = standings.runs_of(test_set).filter(withdrawn=False).defer("full_report")
    context = {
        "test_set": test_set,
        "task": tasks(_visible(request).filter(family))[0],
        "api": request.build_absolute_uri(reverse("api:test-set", args=[slug])),
        "metric": metric,
        "headline_title": TITLES.get(test_set.headline, test_set.headline),
        "choices": {key: TITLES[key] for key in (test_set.headline, *scored) if key in scored},
        "page": page,
        "view": _board_view(test_set, page, metric),
        "notes": _notes([row.report for row in board], scored),
        "board": board,
        "on_the_web": test_set.items.filter(gold__review_url__regex=r"https?:").count(),
        "unscored": runs.exclude(status=Run.Status.DONE)[:UNSCORED_SHOWN],
        "packages": test_set.packages.defer("data"),
    }
    if test_set.scores_held:
        valid = runs.filter(status=Run.Status.DONE).order_by("organisation__name")
        context["entrants"] = valid.values_list("organisation__name", flat=True).distinct()
    return render(request, "site/test_set.html", context)


def leaderboard_file(request: HttpRequest, slug: str, suffix: str) -> HttpResponse:
    """Serve the board as a file. CSV has every run, and the files for a paper only the entries."""
    test_set = get_object_or_404(_visible(request), slug=slug)
    if test_set.scores_held:
        raise Http404
    metric = _metric(request, test_set)
    board = standings.leaderboard(test_set, metric)
    rows = [row for row in board if suffix == "csv" or row.is_entry]
    return board_file(standings.table(test_set, rows, metric), f"{slug}-leaderboard", suffix)


def items_file(request: HttpRequest, slug: str) -> HttpResponse:
    test_set = get_object_or_404(_visible(request), slug=slug)
    if not test_set.has_opened and not request.user.has_perm("testsets.view_testset"):
        raise Http404
    items = (item.asked() | shown_gold(test_set, item) for item in test_set.items.with_words())
    lines = "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in items)
    return attachment(lines, f"{slug}-items.jsonl", "application/jsonl; charset=utf-8")


def package_file(request: HttpRequest, slug: str, version: int) -> HttpResponse:
    """Serve a task's package, even if the task is a draft again, since it may have been cited."""
    package = get_object_or_404(Package, test_set__slug=slug, version=version)
    return attachment(bytes(package.data), str(package), "application/zip")


def run_page(request: HttpRequest, slug: str, id: UUID) -> HttpResponse:
    test_set = get_object_or_404(_visible(request), slug=slug)
    run = get_object_or_404(standings.runs_of(test_set), id=id, withdrawn=False)
    row = next((row for row in standings.leaderboard(test_set) if row.run == run), None)
    context: dict[str, Any] = {"test_set": test_set, "run": run, "row": row}
    context["record"] = record_lines(run.record) if run.record else []
    if row:
        context |= {
            "scores": list(filter(None, (titled_score(row, key) for key in TITLES))),
            "summary": reports.summary(row.report),
        }
    return render(request, "site/test_set_run.html", context)


def comparison_page(request: HttpRequest, slug: str) -> HttpResponse:
    test_set = get_object_or_404(_visible(request), slug=slug)
    context: dict[str, Any] = {
        "parent": test_set,
        "parent_url": test_set.get_absolute_url(),
        "noun": "runs",
        "chooser": "site/scorecard/run_chooser.html",
        "test_set": test_set,
        "board": standings.leaderboard(test_set),
    }
    if not request.GET:
        return render(request, "site/comparison.html", context)
    try:
        first = standings.scored_run(test_set, request.GET.get("first", ""), "first")
        second = standings.scored_run(test_set, request.GET.get("second", ""), "second")
        comparison = standings.comparison(first, second)
    except InputError:
        context["problem"] = "Choose two runs that have been scored on this test set."
        return render(request, "site/comparison.html", context, status=400)
    gaps = [_gap(name, test) for name, test in comparison["metrics"].items()]
    context |= {
        "first": first,
        "second": second,
        "gaps": sorted(gaps, key=lambda gap: gap.figure.name != test_set.headline),
        "sides": [_side(first), _side(second)],
        "confidence": CONFIDENCE,
        "notes": reports.skipped_notes(comparison["skipped"], "Not compared on"),
        "withheld": WITHHELD if test_set.hidden_gold else "",
    }
    if not gaps:
        context["problem"] = "These two runs have no figure in common."
    return render(request, "site/comparison.html", context)


def _board_view(test_set: TestSet, rows: Iterable[Standing], metric: str) -> BoardView:
    """Lay out a test set's runs for the board's template.

    `metric` may no longer be a known figure, as when a plug-in is removed. It still ranks the runs.
    """
    ranked_by = FIGURES.get(metric) or Figure(metric, metric, group="")
    return BoardView(
        subject_title="Run",
        subject_template="site/scorecard/run_name.html",
        ranked_by=ranked_by,
        entries=[_entry(test_set, row, [*FIGURES.values(), ranked_by]) for row in rows],
        confidence=CONFIDENCE,
    )


def _entry(test_set: TestSet, row: Standing, figures: list[Figure]) -> Entry:
    report = row.report
    unanswered = report["missing"] + report["unreadable"]
    is_only_section = test_set.rank_every_run and row.is_entry
    return Entry(
        subject=row,
        cells={
            figure.name: Cell(figure, report[figure.name], *report["intervals"][figure.name])
            for figure in figures
            if report.get(figure.name) is not None
        },
        rank=row.rank,
        coverage=1 - unanswered / report["claims"],
        section="" if is_only_section else standings.SECTIONS[row.section],
        link=reverse("test-set-run", args=[test_set.slug, row.run.id]),
    )


def _gap(name: str, test: Report) -> Gap:
    low, high = test["interval"]
    return Gap(
        figure=FIGURES[name],
        first=test["first"],
        second=test["second"],
        value=test["difference"],
        low=low,
        high=high,
        is_clear=test["significant"],
    )


def _notes(shown: list[Report], scored: list[str]) -> list[str]:
    """How the scores were made, and why a metric that no run has is absent."""
    if not shown:
        return []
    report = max(shown, key=lambda report: bool(report["text_variant"]))
    absent = {key: why for key, why in report["skipped"].items() if key not in scored}
    return reports.notes(report | {"skipped": absent})


def _side(run: Run) -> Side:
    report = shown_report(run) or {}
    return Side(
        name=str(run),
        summary=reports.summary(report),
        confusion=report["confusion"],
        bands=report["by_influence"],
    )
