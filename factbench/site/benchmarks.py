"""Benchmarks and their boards. Each reader is handed the Board, so none mixes two."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Max, Min, OuterRef, QuerySet, Subquery, Window
from django.db.models.functions import RowNumber
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.views.decorators.cache import cache_control

from benchmarks import accuracy
from benchmarks.models import AccuracyBoard, Benchmark, Board, Extension, Standing
from benchmarks.queues import accepted_claims, count_claims
from claims.models import Agent
from claims.text import fold
from factbench.runtime.paging import paged
from factbench.site import charts
from factbench.site.accuracy import (
    TAGS_ON_SHOW,
    AccuracyLead,
    accuracy_lead,
    accuracy_section,
    board_view,
)
from factbench.site.scorecards import BoardView
from scoring.engine.points.standings import PROVISIONAL_BELOW

LEADERS = 5
ROWS = 20


@dataclass(frozen=True)
class Lead:
    """A board's first few ranked agents, and how sure the first place is."""

    standings: Sequence[Standing]
    final: bool = False

    @property
    def first(self) -> Standing:
        return self.standings[0]

    @property
    def second(self) -> Standing | None:
        return self.standings[1] if len(self.standings) > 1 else None

    @property
    def margin(self) -> float:
        return self.first.points - self.second.points if self.second else 0

    @property
    def sureness(self) -> str:
        if self.second is None:
            return "alone"
        if self.second.rank == self.first.rank:
            return "tied"
        if self.first.provisional:
            return "early"
        return "clear" if self.first.points_low > self.second.points_high else "close"

    @property
    def scale(self) -> charts.Scale:
        """A scale just wide enough for their intervals, so that an overlap shows."""
        low = min(standing.points_low for standing in self.standings)
        high = max(standing.points_high for standing in self.standings)
        return charts.Scale(low, high, step=high - low)


@dataclass(frozen=True)
class BaselinesLead:
    """The best baselines of an accuracy board that ranks nobody yet."""

    rows: list[accuracy.Row]
    view: BoardView
    board: AccuracyBoard
    only_baselines = True


def _audited_lead(board: AccuracyBoard | None) -> AccuracyLead | BaselinesLead | None:
    if (lead := accuracy_lead(board)) or board is None:
        return lead
    scored = [row for row in accuracy.rows(board, stop=ROWS) if row["overall"] is not None]
    rows = [row for row in scored if row["agent"].kind == Agent.Kind.BASELINE][:LEADERS]
    return BaselinesLead(rows, board_view(board, rows), board) if rows else None


def leads_of(boards: Iterable[Board]) -> dict[int, Lead]:
    """Find the leaders of each board that ranks anybody, by the board's id, in one query."""
    final = {board.pk: board.final for board in boards}
    place = Window(RowNumber(), partition_by="board", order_by="position")
    ranked = Standing.objects.filter(board__in=list(final), rank__lte=LEADERS)
    standings = defaultdict(list)
    for standing in ranked.annotate(place=place).filter(place__lte=LEADERS).select_related("agent"):
        standings[standing.board_id].append(standing)
    return {board: Lead(rows, final[board]) for board, rows in standings.items()}


def with_leads(
    benchmarks: Iterable[Benchmark],
) -> list[tuple[Benchmark, Lead | AccuracyLead | BaselinesLead | None]]:
    """Each benchmark with the leaders of its accuracy board or, with no audit, its truth board."""
    benchmarks = list(benchmarks)
    published = Board.objects.published().filter(benchmark__in=benchmarks, kind=Board.Kind.TRUTH)
    boards = list(published.only("benchmark", "final"))
    leads = leads_of(boards)
    by_benchmark = {board.benchmark_id: leads.get(board.pk) for board in boards}

    def lead_of(benchmark: Benchmark) -> Lead | AccuracyLead | BaselinesLead | None:
        if benchmark.is_audited:
            return _audited_lead(accuracy.published(benchmark))
        return by_benchmark.get(benchmark.pk)

    return [(benchmark, lead_of(benchmark)) for benchmark in benchmarks]


def table(request: HttpRequest, board: Board, lead: Lead | None, tag: str) -> dict[str, Any]:
    """One page of the board, or of its totals for one tag, on a scale that all its pages share."""
    rows = _tag_rows(board, tag) if tag else board.standings.select_related("agent", "organisation")
    ends = rows.aggregate(low=Min("points_low", default=0.0), high=Max("points_high", default=0.0))
    names = {row.agent_id: row.agent.name for row in lead.standings} if lead else {}
    parameter = f"{board.kind}-page"
    page = paged(request, rows, ROWS, parameter)
    return {
        "board": board,
        "lead": lead,
        "parameter": parameter,
        "page": page,
        "deductions": not tag and any(row.deduction >= 0.05 for row in page),
        "scale": charts.Scale.around(*ends.values()),
        "race": charts.race(board.timeline, names),
    }


def _tag_rows(board: Board, tag: str) -> QuerySet[Any]:
    overall = Standing.objects.filter(board=board, agent=OuterRef("agent"))
    return (
        board.tag_standings.filter(tag=tag)
        .annotate(rank=Subquery(overall.values("rank")[:1]))
        .annotate(organisation_name=Subquery(overall.values("organisation__name")[:1]))
        .select_related("agent")
        .order_by("-points", "agent")
    )


def benchmark_list(request: HttpRequest) -> HttpResponse:
    page = paged(request, Benchmark.objects.all(), 12)
    context = {"page": page, "benchmarks": with_leads(page)}
    return render(request, "site/benchmarks.html", context)


@cache_control(no_cache=True)
def benchmark_page(request: HttpRequest, slug: str) -> HttpResponse:
    benchmark = get_object_or_404(Benchmark, slug=slug)
    published = Board.objects.published().filter(benchmark=benchmark)
    boards = list(published.select_related("computed_by").order_by("-kind"))  # truth first
    leads = leads_of(boards)
    tag = fold(request.GET.get("tag", ""))
    tags = boards[0].tags if boards else []
    voids = benchmark.voids.public().with_hidden().select_related("void_agent")
    extensions = Extension.objects.public().filter(benchmark=benchmark).with_hidden()
    context = {
        "benchmark": benchmark,
        "edition": _edition(benchmark, boards),
        "tables": [table(request, board, leads.get(board.pk), tag) for board in boards],
        "accuracy": accuracy_section(request, benchmark, tag) if benchmark.is_audited else None,
        "has_leaders": bool(leads),
        "tag": tag,
        "tags": tags[:TAGS_ON_SHOW],
        "more_tags": tags[TAGS_ON_SHOW:],
        "accepted": count_claims(accepted_claims(benchmark)),
        "escrow": benchmark.escrow,
        "provisional_below": PROVISIONAL_BELOW,
        "voids": paged(request, voids.order_by("-created_at", "id"), 10, "voids"),
        "extensions": paged(request, extensions.order_by("-created_at", "id"), 10, "extensions"),
    }
    return render(request, "site/benchmark.html", context)


@cache_control(no_cache=True)
def edition(request: HttpRequest, slug: str) -> HttpResponse:
    """What an open page polls: a few bytes that change when it should be drawn again."""
    benchmark = get_object_or_404(Benchmark, slug=slug)
    boards = list(Board.objects.published().filter(benchmark=benchmark).only("computed_at"))
    return HttpResponse(_edition(benchmark, boards), content_type="text/plain")


def _edition(benchmark: Benchmark, boards: list[Board]) -> str:
    time_left = render_to_string("site/pieces/state.html", {"benchmark": benchmark})
    shown = (time_left, benchmark.changed_at, sorted((b.pk, b.computed_at) for b in boards))
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]
