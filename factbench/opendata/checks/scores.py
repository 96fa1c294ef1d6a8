"""Every published score is what the engine makes of the exported ledger."""

from collections.abc import Iterable
from dataclasses import fields
from datetime import datetime

import numpy as np

from claims.errors import InputError
from factbench.opendata.checks.comparison import BOARD_KINDS, Published
from factbench.opendata.package import tables
from factbench.opendata.package.manifest import spell_time
from factbench.opendata.package.reader import Package, place
from factbench.opendata.package.tables import Row, Table
from factbench.opendata.replay import Columns, Replay, read_replay
from scoring.engine.assessment import assess
from scoring.engine.outcome import score_benchmark
from scoring.engine.ratings import Flags
from scoring.engine.results import Board
from scoring.engine.version import MODEL_VERSION
from scoring.instants import to_microseconds

ESTIMATE = ("truthiness", "truthiness_low", "truthiness_high", "p_true")
COUNTS = ("rating_count", "organisation_count")
SKILL = ("skill", "skill_low", "skill_high", "bias")


def check_scores(package: Package) -> tuple[int, list[str]]:
    """The number of rows compared, and advice on each part that needs another model."""
    replay, about = read_replay(package.path), package.about
    boards = _read_boards(package)
    compared, advice = 0, []

    if about.benchmark:
        blank = {name: np.full(len(replay.agents), np.nan) for name in ("rating_count", *SKILL)}
        Published(package, tables.AGENTS, replay).compare({"name": _each(replay.agents)} | blank)
    elif about.model_version != MODEL_VERSION:
        advice.append(_advice("The general consensus", about.model_version, about.release))
    else:
        for table, expected in _general(replay).items():
            compared += Published(package, table, replay).compare(expected)

    published = {
        table: Published(package, table, replay)
        for table in (tables.BOARD_CONSENSUS, tables.POINTS, tables.LEADERBOARDS)
    }
    for number, (slug, contest) in enumerate(replay.contests.items()):
        board = boards[slug]
        if board["model_version"] != MODEL_VERSION:
            advice.append(
                _advice(f"The outcome of {slug}", board["model_version"], board["release"])
            )
            continue
        as_of = to_microseconds(datetime.fromisoformat(board["as_of"]))
        outcome = score_benchmark(replay.until(as_of).ledger, contest)
        for kind, result in enumerate((outcome.truth, outcome.check_worthiness)):
            for table, expected in _board(result).items():
                compared += published[table].compare(expected, benchmark=number, board=kind)
    return compared, advice


def _advice(what: str, model_version: str, release: str | None) -> str:
    needed = f"factbench=={release}" if release else "a release of factbench with that model"
    return (
        f"{what} was not checked: it comes from model {model_version}, and this release has "
        f"model {MODEL_VERSION}. Install {needed} to check it."
    )


def _read_boards(package: Package) -> dict[str, Row]:
    """For each benchmark, what its two boards have in common."""
    boards = {
        (row["benchmark"], row["board"]): (index, row)
        for index, row in enumerate(package.rows(tables.BOARDS))
    }
    common: dict[str, Row] = {}
    for benchmark in package.rows(tables.BENCHMARKS):
        slug, finalised_at = benchmark["slug"], benchmark["finalised_at"]
        for kind in BOARD_KINDS:
            if (slug, kind) not in boards:
                raise InputError(f"{tables.BOARDS.file} has no {kind} board for {slug}.")
            index, board = boards[slug, kind]
            first = common.setdefault(slug, board)
            expected = {
                "final": bool(finalised_at),
                "as_of": finalised_at or spell_time(package.about.as_of),
                "model_version": (first if finalised_at else vars(package.about))["model_version"],
            }
            for name, value in expected.items():
                if board[name] != value:
                    raise InputError(
                        f"{place(tables.BOARDS, index)}: {name} is {board[name]}, not {value}."
                    )
    if package.about.benchmark and list(common) != [package.about.benchmark]:
        raise InputError(f"{tables.BENCHMARKS.file} must hold {package.about.benchmark} alone.")
    return common


def _general(replay: Replay) -> dict[Table, Columns]:
    assessment = assess(replay.ledger, list(replay.contests.values()))
    truth = assessment.truth
    return {
        tables.CONSENSUS: {
            "claim": _each(replay.claims),
            **_columns(truth, COUNTS),
            **_known(truth, ESTIMATE, truth.rating_count > 0),
            **_columns(assessment, ("status", "check_worthiness", "importance", "duplicate_of")),
        },
        tables.AGENTS: {
            "name": _each(replay.agents),
            "rating_count": truth.agent_rating_count,
            **_known(truth, SKILL, truth.agent_rating_count > 0),
        },
    }


def _board(board: Board) -> dict[Table, Columns]:
    rated = np.flatnonzero(board.consensus.rating_count)
    consensus = _columns(board.consensus, (*COUNTS, *ESTIMATE, "status"))
    points = _columns(board.points, (field.name for field in fields(board.points)))
    standings = _columns(board.standings, (field.name for field in fields(board.standings)))
    points["points"] = points.pop("bits")
    standings["position"] = np.arange(1, len(board.standings.agent) + 1)
    standings |= _known(board.standings, ["rank"], board.standings.rank > 0)
    return {
        tables.BOARD_CONSENSUS: {"claim": rated} | {n: c[rated] for n, c in consensus.items()},
        tables.POINTS: {n: points[n] for n in tables.POINTS.names if n in points},
        tables.LEADERBOARDS: {n: standings[n] for n in tables.LEADERBOARDS.names if n in standings},
    }


def _each(items: list[Row] | list[str]) -> np.ndarray:
    return np.arange(len(items))


def _columns(result: object, names: Iterable[str]) -> Columns:
    return {name: getattr(result, name) for name in names}


def _known(result: object, names: Iterable[str], known: Flags) -> Columns:
    return {name: np.where(known, getattr(result, name), np.nan) for name in names}
