"""A live benchmark's published boards as plain rows, by agent or by organisation."""

from collections import Counter
from dataclasses import replace

from benchmarks import accuracy
from benchmarks.downloads import Row, Table
from benchmarks.models import Benchmark, Board, StoredScorecard

ACCURACY, EARLY = "accuracy", "before-fact-checkers"
KINDS = {ACCURACY: "Accuracy", EARLY: "Before the fact-checkers", **dict(Board.Kind.choices)}
BESIDE = 3  # the figures that a paper has room for, beside the headline
_NAMES = {"agent": "Agent", "organisation": "Organisation"}
_POINTS = (
    "points",
    "points_low",
    "points_high",
    "deduction",
    "correction",
    "hotspot_points",
    "skill",
    "median_response_seconds",
    "claims",
    "coverage",
    "provisional",
)


def board_table(benchmark: Benchmark, kind: str) -> Table | None:
    """One of a benchmark's boards for download, or None if no such board is published."""
    if kind in (ACCURACY, EARLY):
        read = accuracy.published if kind == ACCURACY else accuracy.before_fact_checkers
        audited = read(benchmark)
        return _accuracy_table(audited, kind) if audited else None
    board = Board.objects.published().filter(benchmark=benchmark, kind=kind).first()
    return _points_table(board) if board else None


def _accuracy_table(audited: StoredScorecard, kind: str) -> Table:
    rows = accuracy.rows(audited)
    for row in rows:
        row["agent"], row["organisation"] = row["agent"].name, row["organisation"].name
        del row["position"]
    others = [] if audited.is_by_closeness else audited.card.figures
    beside = [figure for figure in others if figure.prominent and figure != audited.headline]
    return Table(
        title=_title(audited.board, kind),
        rows=rows,
        names=_NAMES,
        scores={
            "overall": audited.headline.title,
            **{figure.name: figure.title for figure in others if figure.beside_rank},
            **{figure.name: figure.title for figure in beside[:BESIDE]},
            "judged": "Judged",
            "coverage": "Coverage",
        },
        interval=f"{audited.confidence:.0%}",
        places=3,
    )


def _points_table(board: Board) -> Table:
    rows = [
        {
            "rank": standing.rank,
            "agent": standing.agent.name,
            "organisation": standing.organisation.name,
            **{name: getattr(standing, name) for name in _POINTS},
        }
        for standing in board.standings.select_related("agent", "organisation")
    ]
    return Table(
        title=_title(board, board.kind),
        rows=rows,
        names=_NAMES,
        scores={"points": "Points", "skill": "Skill", "claims": "Claims", "coverage": "Coverage"},
        interval="90%",
        places=2,
    )


def _title(board: Board, kind: str) -> str:
    when = "final" if board.final else f"at {board.as_of:%Y-%m-%d %H:%M} UTC"
    return f"{board.benchmark.title}: {KINDS[kind].lower()}, {when}"


def by_organisation(table: Table) -> Table:
    """Each organisation's best ranked agent. A sum would reward entering copies."""
    ranked = sorted((row for row in table.rows if row["rank"]), key=lambda row: row["rank"])
    entered = Counter(row["organisation"] for row in ranked)
    best: dict[str, Row] = {}
    ranks: dict[int, int] = {}
    for row in ranked:
        if (name := row["organisation"]) not in best:
            rank = ranks.setdefault(row["rank"], len(best) + 1)
            best[name] = {**row, "rank": rank, "agents": entered[name]}
    names = {"organisation": "Organisation", "agent": "Best agent"}
    return replace(table, rows=list(best.values()), names=names)
