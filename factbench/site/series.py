"""A benchmark that repeats: each season's result, and each agent from season to season."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from benchmarks import accuracy
from benchmarks.models import Benchmark, Board, Standing
from claims.models import Agent
from factbench.runtime.paging import paged
from factbench.site import charts
from factbench.site.benchmarks import with_leads

SEASONS = 12
AGENTS = 50
LINES = 5


class Score(NamedTuple):
    """What ranked an agent in one season."""

    value: float
    low: float
    high: float
    rank: int | None


class Column(NamedTuple):
    """One season's scores, best first."""

    season: Benchmark
    measure: str
    scores: dict[Agent, Score]


def series_page(request: HttpRequest, slug: str) -> HttpResponse:
    """Show each season's result, and each agent over time. Any season's slug names the series."""
    benchmark = get_object_or_404(Benchmark, slug=slug)
    if not benchmark.is_in_a_series:
        raise Http404
    page = paged(request, benchmark.seasons(), SEASONS)
    columns = [column for season in reversed(page) if (column := _column(season)).scores]
    # Those who scored in the latest season come first, in its order.
    agents = list(dict.fromkeys(agent for column in reversed(columns) for agent in column.scores))
    agents_page = paged(request, agents, AGENTS, "agents")
    context = {
        "series": benchmark.series,
        "page": page,
        "benchmarks": with_leads(page),
        "columns": columns,
        "agents_page": agents_page,
        "rows": [(agent, [one.scores.get(agent) for one in columns]) for agent in agents_page],
        "chart": _chart(columns),
    }
    return render(request, "site/series.html", context)


def _column(season: Benchmark) -> Column:
    if not season.is_audited:
        boards = Board.objects.published().filter(benchmark=season, kind=Board.Kind.TRUTH)
        points = {
            row.agent: Score(row.points, row.points_low, row.points_high, row.rank)
            for row in Standing.objects.filter(board__in=boards).select_related("agent")
        }
        return Column(season, "Points", points)
    if not (board := accuracy.published(season)):
        return Column(season, "", {})
    scores = {
        row["agent"]: Score(row["overall"], row["overall_low"], row["overall_high"], row["rank"])
        for row in accuracy.rows(board)
        if row["overall"] is not None
    }
    return Column(season, board.headline.title, scores)


def _chart(columns: Sequence[Column]) -> charts.Chart | None:
    """Draw the latest season's leaders, over the seasons that were ranked by the same measure."""
    alike = [column for column in columns if column.measure == columns[-1].measure]
    if len(alike) < 2:
        return None
    leaders = list(alike[-1].scores)[:LINES]
    values: dict[str, dict[int, float]] = defaultdict(dict)
    for agent in leaders:
        for column in alike:
            if score := column.scores.get(agent):
                values[agent.name][column.season.season] = score.value
    return charts.by_season(values)
