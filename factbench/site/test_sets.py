"""The pages of test sets: their list, each one's leaderboard and files, a run, and two runs."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any
from uuid import UUID

from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from benchmarks.testsets import standings
from benchmarks.testsets.disclosure import SMALLEST_BAND, Report, shown_gold, shown_report
from benchmarks.testsets.models import Run, TestSet
from benchmarks.testsets.standings import Standing, titled_score
from claims.errors import InputError
from claims.models import Agent
from factbench.runtime.paging import paged
from factbench.site.downloads import attachment, board_file
from scoring.metrics.catalogue import GROUPS, TITLES
from scoring.metrics.effort import effort_line
from scoring.reports import evaluation as reports
from scoring.reports.provenance import record_lines

UNSCORED_SHOWN = 10
LEADERS = 3
SHADES = 4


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
    """Newest first, with those that have closed last."""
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
    """Staff can look at a draft's pages."""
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
    groups = {name: [key for key in keys if key in scored] for name, keys in GROUPS.items()}
    runs = standings.runs_of(test_set).filter(withdrawn=False).defer("full_report")
    sections = [
        (standings.SECTIONS[section], [(row, titled_score(row, metric)) for row in rows])
        for section, rows in groupby(page, lambda row: row.section)
    ]
    context = {
        "test_set": test_set,
        "task": tasks(_visible(request).filter(family))[0],
        "api": request.build_absolute_uri(reverse("api:test-set", args=[slug])),
        "metric": metric,
        "metric_title": TITLES.get(metric, metric),
        "headline_title": TITLES.get(test_set.headline, test_set.headline),
        "floor": -2 if metric == "hcpi" else 0,
        "choices": [(key, TITLES[key]) for key in sorted(scored, key=test_set.headline.__ne__)],
        "page": page,
        "sections": sections,
        "tables": [_table(name, keys, list(page)) for name, keys in groups.items() if keys],
        "notes": _notes([row.report for row in board], scored),
        "board": board,
        "unscored": runs.exclude(status=Run.Status.DONE)[:UNSCORED_SHOWN],
        "packages": test_set.packages.defer("data"),
    }
    if test_set.scores_held:
        valid = runs.filter(status=Run.Status.DONE).order_by("organisation__name")
        context["entrants"] = valid.values_list("organisation__name", flat=True).distinct()
    return render(request, "site/test_set.html", context)


def leaderboard_file(request: HttpRequest, slug: str, suffix: str) -> HttpResponse:
    """A spreadsheet gets every run, and a paper those that compete."""
    test_set = get_object_or_404(_visible(request), slug=slug)
    if test_set.scores_held:
        raise Http404
    metric = _metric(request, test_set)
    board = standings.leaderboard(test_set, metric)
    rows = [row for row in board if suffix == "csv" or not row.section]
    return board_file(standings.table(test_set, rows, metric), f"{slug}-leaderboard", suffix)


def items_file(request: HttpRequest, slug: str) -> HttpResponse:
    test_set = get_object_or_404(_visible(request), slug=slug)
    if not test_set.has_opened and not request.user.has_perm("testsets.view_testset"):
        raise Http404
    items = (item.asked() | shown_gold(test_set, item) for item in test_set.items.with_words())
    lines = "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in items)
    return attachment(lines, f"{slug}-items.jsonl", "application/jsonl; charset=utf-8")


def package_file(request: HttpRequest, slug: str, version: int) -> HttpResponse:
    test_set = get_object_or_404(_visible(request), slug=slug)
    package = get_object_or_404(test_set.packages, version=version)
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
            "effort": (effort := row.report.get("effort")) and effort_line(effort),
        }
    return render(request, "site/test_set_run.html", context)


def comparison_page(request: HttpRequest, slug: str) -> HttpResponse:
    test_set = get_object_or_404(_visible(request), slug=slug)
    context: dict[str, Any] = {"test_set": test_set, "board": standings.leaderboard(test_set)}
    try:
        first, second = (
            standings.scored_run(test_set, request.GET.get(name, ""), name)
            for name in ("first", "second")
        )
        comparison = standings.comparison(first, second)
    except InputError:
        status = 400 if request.GET else 200
        return render(request, "site/test_set_comparison.html", context, status=status)
    # The finding is about the first metric.
    metrics = sorted(comparison["metrics"].items(), key=lambda pair: pair[0] != test_set.headline)
    comparison = comparison | {"metrics": dict(metrics)}
    tests = [{"title": TITLES[key], **row} for key, row in comparison["metrics"].items()]
    widest = max((abs(end) for test in tests for end in test["interval"]), default=0) or 1
    sides = [_side("A", first), _side("B", second)]
    context |= {
        "first": first,
        "second": second,
        "finding": reports.finding(comparison, "A", "B"),
        "tests": tests,
        "scale": {"low": -widest, "high": widest},
        "notes": reports.skipped_notes(comparison["skipped"], "Not compared on"),
        "sides": sides,
        "has_matrix": any(side["matrix"] for side in sides),
        "has_bands": any(side["bands"] for side in sides),
        "smallest_band": SMALLEST_BAND,
    }
    return render(request, "site/test_set_comparison.html", context)


def _table(name: str, keys: list[str], rows: list[Standing]) -> dict[str, Any]:
    return {
        "name": name,
        "titles": [TITLES[key] for key in keys],
        "rows": [(row.run, [titled_score(row, key) for key in keys]) for row in rows],
    }


def _notes(shown: list[Report], scored: list[str]) -> list[str]:
    """How the scores were made, and why a metric that no run has is absent."""
    if not shown:
        return []
    report = max(shown, key=lambda report: bool(report["text_variant"]))
    absent = {key: why for key, why in report["skipped"].items() if key not in scored}
    return reports.notes(report | {"skipped": absent})


def _side(letter: str, run: Run) -> dict[str, Any]:
    report = shown_report(run) or {}
    confusion = report["confusion"]
    return {
        "letter": letter,
        "run": run,
        "summary": reports.summary(report),
        "verdicts": list(next(iter(confusion.values()), ())),
        "matrix": [(gold, _shaded(gold, counts)) for gold, counts in confusion.items()],
        "bands": report["by_influence"],
    }


def _shaded(gold: str, counts: dict[str, int]) -> list[dict[str, Any]]:
    total = sum(counts.values())
    return [
        {"count": count, "right": called == gold, "shade": -(-SHADES * count // total)}
        for called, count in counts.items()
    ]
