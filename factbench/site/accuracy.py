"""An audited benchmark's accuracy board, two agents compared, and where one agent erred."""

from dataclasses import dataclass
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from benchmarks import accuracy
from benchmarks.models import AccuracyBoard, Benchmark
from claims.errors import InputError
from claims.models import Agent, Claim
from factbench.desk.models import Feed
from factbench.runtime.paging import paged
from factbench.site import charts
from factbench.site.claims import summaries
from scoring.engine.audit.accuracy import PROVISIONAL_BELOW, Figure, in_words

LEADERS = 5
ROWS = 20
TAGS_ON_SHOW = 12
DIFFERENCES = 5
NAMES_OFFERED = 200


@dataclass(frozen=True)
class AccuracyLead:
    """The first few ranked agents, and how sure the first place is."""

    board: AccuracyBoard
    rows: list[accuracy.Row]
    difference: Figure | None  # of the first over the second

    @property
    def first(self) -> accuracy.Row:
        return self.rows[0]

    @property
    def second(self) -> accuracy.Row | None:
        return self.rows[1] if len(self.rows) > 1 else None

    @property
    def sureness(self) -> str:
        if self.first.provisional:
            return "early"
        if not (self.second and self.difference):
            return "alone"
        if self.second.rank == self.first.rank:
            return "tied"
        return "clear" if accuracy.is_clear(self.difference) else "close"

    @property
    def constant(self) -> str:
        return in_words(self.board.constant or 0)

    @property
    def scale(self) -> charts.Scale:
        return _scale(self.board, self.rows)


def accuracy_lead(board: AccuracyBoard | None) -> AccuracyLead | None:
    rows = accuracy.leaders(board, LEADERS) if board else []
    if not (board and rows):
        return None
    names = [row.agent.name for row in rows[:2]]
    return AccuracyLead(board, rows, accuracy.compare(board, *names) if names[1:] else None)


def accuracy_section(request: HttpRequest, benchmark: Benchmark, tag: str) -> dict[str, Any]:
    whole = board = accuracy.published(benchmark)
    language = request.GET.get("language", "").lower()
    if tag or language:
        try:
            board = accuracy.published(benchmark, tag, language)
        except InputError:
            board = None
    page = paged(request, range(accuracy.row_count(board) if board else 0), ROWS, "ranks")
    rows = accuracy.rows(board, page[0], page[-1] + 1) if board and page else []
    stored = AccuracyBoard.objects.filter(board=whole.board_id if whole else None)
    stored = stored.order_by("-claims", "id")
    filters = list(stored.values_list("tag", "language"))
    tags = [name for name, spoken in filters if name and not spoken]
    languages = [spoken for name, spoken in filters if spoken and not name and "-" not in spoken]
    return {
        "whole": whole,
        "board": board,
        "lead": accuracy_lead(whole),
        "page": page,
        "rows": rows,
        "scale": board and _scale(board, rows),
        "constant": in_words(board.constant or 0) if board else "",
        "tags": tags[:TAGS_ON_SHOW],
        "more_tags": tags[TAGS_ON_SHOW:],
        "language": language,
        "languages": languages if len(languages) > 1 else [],
        "referees": benchmark.referees.select_related("agent"),
        "from_feeds": Feed.objects.filter(benchmark=benchmark).exists(),
        "provisional_below": PROVISIONAL_BELOW,
    }


def agent_accuracy(request: HttpRequest, benchmark: Benchmark, agent: Agent) -> dict[str, Any]:
    """The agent's row, and a page of the claims on which it differed from the referees."""
    board = accuracy.published(benchmark)
    row = accuracy.row_of(board, agent) if board else None
    if not (board and row and row.judged):
        return {}
    page = paged(request, accuracy.differences(board, agent), DIFFERENCES, "differences")
    claims = summaries(Claim.objects.public().with_hidden()).in_bulk([one.claim for one in page])
    return {"row": row, "page": page, "differences": [(claims[one.claim], one) for one in page]}


def comparison_page(request: HttpRequest, slug: str) -> HttpResponse:
    benchmark = get_object_or_404(Benchmark, slug=slug)
    if not benchmark.is_audited:
        raise Http404
    board = accuracy.published(benchmark)
    first, second = (request.GET.get(name, "").strip()[:100] for name in ("first", "second"))
    context: dict[str, Any] = {
        "benchmark": benchmark,
        "first": first,
        "second": second,
        "offered": accuracy.rows(board, stop=NAMES_OFFERED) if board else [],
    }
    if first and second:
        try:
            difference = accuracy.compare(board, first, second)
            context |= {"difference": difference, "clear": accuracy.is_clear(difference)}
        except InputError as error:
            context["problem"] = error.message
    return render(request, "site/comparison.html", context)


def _scale(board: AccuracyBoard, rows: list[accuracy.Row]) -> charts.Scale:
    """From a round figure below every interval and the line to beat, up to 100%."""
    lows = [board.constant_accuracy_low, *(row.overall_low for row in rows)]
    lowest = min((low for low in lows if low is not None), default=0)
    return charts.Scale(min(lowest // 0.1, 9) / 10, 1, step=0.1)
