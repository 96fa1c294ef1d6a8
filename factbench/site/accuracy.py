"""An audited benchmark's accuracy board, two agents compared, and one agent's scorecard."""

from dataclasses import dataclass, replace
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from benchmarks import accuracy
from benchmarks.accuracy import Row
from benchmarks.models import AccuracyBoard, Benchmark, DecisionReport, StoredScorecard
from claims.errors import InputError
from claims.models import Agent, Claim
from factbench.runtime.paging import paged
from factbench.site import charts
from factbench.site.claims import summaries
from factbench.site.scorecards import BoardView, Cell, Entry, Gap, Side, cells_of, matrix
from scoring.scorecard.board import PROVISIONAL_BELOW
from scoring.scorecard.classes import PARTIAL
from scoring.scorecard.comparisons import Difference
from scoring.scorecard.figures import FIGURES

LEADERS = 5
ROWS = 20
TAGS_ON_SHOW = 12
MISTAKES = 5
NAMES_OFFERED = 200


def entry_of(board: StoredScorecard, row: Row) -> Entry:
    """Make a board's row into an entry. The headline's cell is `overall`, which ranks the row."""
    headline = board.headline
    ranking = {headline.name + end: row["overall" + end] for end in ("", "_low", "_high")}
    page = reverse("agent", args=[row["agent"].name])
    return Entry(
        subject=row,
        cells=cells_of(row | ranking, [headline] if board.is_by_closeness else board.card.figures),
        rank=row["rank"],
        rank_best=row.get("rank_best"),
        rank_worst=row.get("rank_worst"),
        coverage=row["coverage"],
        link=f"{page}?benchmark={board.board.benchmark.slug}#scorecard",
    )


def board_view(board: StoredScorecard, rows: list[Row]) -> BoardView:
    about = board.card.about
    line = None
    if about.constant_accuracy is not None:
        line = Cell(
            board.headline,
            about.constant_accuracy,
            low=about.constant_accuracy_low or 0,
            high=about.constant_accuracy_high or 0,
        )
    verdict = about.constant_verdict
    if verdict == PARTIAL and about.constant not in (None, 0.5):
        verdict = f"{about.constant:.0%} true"
    return BoardView(
        subject_title="Agent",
        subject_template="site/scorecard/agent_name.html",
        ranked_by=board.headline,
        entries=[entry_of(board, row) for row in rows],
        confidence=board.confidence,
        line=line,
        line_title=f"Always saying {verdict}",
    )


@dataclass(frozen=True)
class AccuracyLead:
    """The first few ranked agents, and how sure the first place is."""

    board: AccuracyBoard
    rows: list[Row]
    difference: Difference | None  # of the first over the second

    @property
    def first(self) -> Row:
        return self.rows[0]

    @property
    def second(self) -> Row | None:
        return self.rows[1] if len(self.rows) > 1 else None

    @property
    def sureness(self) -> str:
        if self.first["provisional"]:
            return "early"
        if not (self.second and self.difference):
            return "alone"
        if self.second["rank"] == self.first["rank"]:
            return "tied"
        return "clear" if self.difference.is_clear else "close"

    @property
    def view(self) -> BoardView:
        return board_view(self.board, self.rows)

    @property
    def score(self) -> Cell:
        return entry_of(self.board, self.first).cells[self.board.headline.name]


def accuracy_lead(board: AccuracyBoard | None) -> AccuracyLead | None:
    rows = accuracy.leaders(board, LEADERS) if board else []
    if not (board and rows):
        return None
    differences = accuracy.compare(board, rows[0], rows[1]) if len(rows) > 1 else {}
    return AccuracyLead(board, rows, differences.get(board.headline.name))


def accuracy_section(request: HttpRequest, benchmark: Benchmark, tag: str) -> dict[str, Any]:
    """What a benchmark's page shows of its accuracy board, or of the slice that was asked for."""
    whole = board = accuracy.published(benchmark)
    language, month = request.GET.get("language", "").lower(), request.GET.get("month", "")
    if tag or language or month:
        try:
            board = accuracy.published(benchmark, tag=tag, language=language, month=month)
        except InputError:
            board = None
    page = paged(request, range(len(board.card) if board else 0), ROWS, "ranks")
    rows = accuracy.rows(board, page[0], page[-1] + 1) if board and page else []
    slices = AccuracyBoard.objects.filter(board=whole.board_id if whole else None)
    slices = slices.order_by("-claims", "id")
    tags = list(slices.filter(language="").exclude(tag="").values_list("tag", flat=True))
    spoken = slices.filter(tag="").exclude(language="").exclude(language__contains="-")
    languages = list(spoken.values_list("language", flat=True))
    months = sorted(slices.exclude(month="").values_list("month", flat=True))
    return {
        "whole": whole,
        "board": board,
        "about": board and board.summary(),
        "lead": accuracy_lead(whole),
        "page": page,
        "view": board_view(board, rows) if board and rows and board.card.about.judged else None,
        "gaps": _gaps_from_the_rest(board, rows) if board else [],
        "tags": tags[:TAGS_ON_SHOW],
        "more_tags": tags[TAGS_ON_SHOW:],
        "language": language,
        "languages": languages if len(languages) > 1 else [],
        "month": month,
        "months": months if len(months) > 1 else [],
        "headline": FIGURES.get(benchmark.headline),
        "referees": benchmark.referees.select_related("agent"),
        "early": _early_section(request, benchmark),
        "has_report": DecisionReport.objects.filter(
            benchmark=benchmark, findings__isnull=False
        ).exists(),
        "provisional_below": PROVISIONAL_BELOW,
    }


def _gaps_from_the_rest(board: AccuracyBoard, rows: list[Row]) -> list[tuple[Row, Cell]]:
    """On a slice's board: each row that has a gap from the other claims, with that gap."""
    return [
        (row, Cell(board.headline, row["gap"], row["gap_low"], row["gap_high"]))
        for row in rows
        if row.get("gap") is not None
    ]


def _early_section(request: HttpRequest, benchmark: Benchmark) -> dict[str, Any]:
    """What a benchmark's page shows of "Before the fact-checkers"."""
    if not (board := accuracy.before_fact_checkers(benchmark)):
        return {}
    page = paged(request, range(len(board.card)), ROWS, "early")
    view = board_view(board, accuracy.rows(board, page[0], page[-1] + 1) if page else [])
    # An agent's own page has its scorecard on the random sample, which is another one.
    entries = [replace(entry, link="#early-every-figure") for entry in view.entries]
    return {"board": board, "page": page, "view": replace(view, entries=entries)}


def agent_scorecard(request: HttpRequest, board: AccuracyBoard, agent: Agent) -> dict[str, Any]:
    """An agent's figures, its confusion table, its months, and a page of its mistakes."""
    row = accuracy.row_of(board, agent)
    if not (row and row["judged"]):
        return {}
    view = board_view(board, [row])
    page = paged(request, accuracy.mistakes(board, agent), MISTAKES, "differences")
    claims = summaries(Claim.objects.public().with_hidden()).in_bulk([one.claim for one in page])
    months = {}
    for month in accuracy.by_month(board):
        place = month.card.place_of(agent.pk)
        if place is not None and (figure := month.card.interval(place, "overall")):
            months[month.month] = figure
    return {
        "board": board,
        "benchmark": board.board.benchmark,
        "row": row,
        "view": view,
        "score": view.entries[0].cells.get(board.headline.name),
        "cells": list(view.entries[0].cells.values()),
        "matrix": matrix(board.card.confusion_of(row["position"] - 1)),
        "months": charts.by_month(months, least=board.headline.least),
        "page": page,
        "mistakes": [(claims[one.claim], one) for one in page],
    }


def comparison_page(request: HttpRequest, slug: str) -> HttpResponse:
    benchmark = get_object_or_404(Benchmark, slug=slug)
    if not benchmark.is_audited:
        raise Http404
    board = accuracy.published(benchmark)
    first, second = (request.GET.get(name, "").strip()[:100] for name in ("first", "second"))
    context: dict[str, Any] = {
        "parent": benchmark,
        "parent_url": reverse("benchmark", args=[slug]) + "#accuracy",
        "noun": "agents",
        "chooser": "site/scorecard/agent_chooser.html",
        "first": first,
        "second": second,
        "offered": accuracy.rows(board, stop=NAMES_OFFERED) if board else [],
    }
    if first and second:
        try:
            pair = accuracy.pair_named(board, first, second)
        except InputError as error:
            context["problem"] = error.message
        else:
            assert board
            context |= _compared(board, *pair)
    return render(request, "site/comparison.html", context)


def _compared(board: AccuracyBoard, first: Row, second: Row) -> dict[str, Any]:
    ours, theirs = (entry_of(board, row).cells for row in (first, second))
    gaps = [
        Gap(
            figure=FIGURES[name],
            first=ours[name].value,
            second=theirs[name].value,
            value=difference.value,
            low=difference.low,
            high=difference.high,
            is_clear=difference.is_clear,
        )
        for name, difference in accuracy.compare(board, first, second, every_figure=True).items()
    ]
    sides = [
        Side(
            name=row["agent"].name,
            summary=f"The referees judged {row['judged']:,} of its {row['claims']:,} answers.",
            confusion=board.card.confusion_of(row["position"] - 1),
        )
        for row in (first, second)
    ]
    return {
        "gaps": gaps,
        "sides": sides,
        "confidence": board.confidence,
        "too_few": (first["provisional"] or second["provisional"]) and PROVISIONAL_BELOW,
    }
