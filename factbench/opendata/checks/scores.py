"""Checks that every published score is what the engine makes of the exported ledger."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claims.errors import InputError
from claims.times import to_datetime, to_microseconds
from factbench.opendata.package import tables
from factbench.opendata.package.columns import CONVERTERS, FLAG, TIME, numbered
from factbench.opendata.package.manifest import spell_time
from factbench.opendata.package.reader import Package, place
from factbench.opendata.package.tables import SKILL, Row, Table
from factbench.opendata.replay import Files
from scoring.arrays import Flags, Ints
from scoring.engine.assessment import assess
from scoring.engine.audit.truth import Audited
from scoring.engine.learning import learn_until, learning_instant
from scoring.engine.outcome import Outcome, score_benchmark
from scoring.engine.results import MODEL_VERSION, STATUSES, Board
from scoring.engine.snapshot import Columns, Snapshot, read_snapshot
from scoring.engine.sorted_runs import stable_order
from scoring.scorecard.board import RANKS, Scorecard

TOLERANCE = 1e-6
BOARD_KINDS = ("truth", "check-worthiness")


class Published:
    """A table of scores. Its names and ids are held as the engine's numbers for them."""

    def __init__(self, package: Package, table: Table, snapshot: Snapshot) -> None:
        self.table = table
        self.kinds = {column.name: column.kind for column in table.columns}
        claims = snapshot.claim_ids
        self.labels: dict[str, Sequence[str]] = {
            "benchmark": list(snapshot.contests),
            "board": BOARD_KINDS,
            "claim": claims,
            "duplicate_of": claims,
            "agent": snapshot.agents,
            "name": snapshot.agents,
            "status": STATUSES,
        }
        converters = {c.name: CONVERTERS[c.kind] for c in table.columns if c.kind in CONVERTERS}
        for name in self.kinds.keys() & self.labels:
            converters[name] = numbered(self.labels[name], optional=name not in table.key)
        self.columns = package.arrays(table, **dict(sorted(converters.items())))

    def compare(self, expected: Columns, **part: int) -> int:
        """Compare the published rows with recomputed ones, and return how many there were.

        Args:
            expected: The recomputed columns, with their rows in any order.
            **part: Which of the table's rows those are, such as `benchmark=0, board=1`.
        """
        rows = np.arange(len(self.columns[self.table.key[0]]))
        for name, number in part.items():
            rows = rows[self.columns[name][rows] == number]
        keys = [name for name in self.table.key if name not in part]
        found = {name: self.columns[name][rows] for name in expected}
        found_keys, expected_keys = self._keys(found, keys), self._keys(expected, keys)

        def describe(columns: Columns, index: int) -> str:
            numbers = part | {name: columns[name][index] for name in keys}
            return ", ".join(f"{name} {self._show(name, n)}" for name, n in numbers.items())

        match = _positions(found_keys, expected_keys)
        uses = np.bincount(match + 1, minlength=len(expected_keys) + 1)[1:]
        if not uses.all():
            lacking = describe(expected, int(uses.argmin()))
            raise InputError(f"{self.table.file} has no row for {lacking}.")
        if len(rows) > len(uses):
            surplus = np.ones(len(rows), dtype=bool)
            surplus[np.unique(match, return_index=True)[1]] = False
            index = int((surplus | (match < 0)).argmax())
            where = f"{place(self.table, rows[index])} ({describe(found, index)})"
            raise InputError(f"{where}: the ledger gives no such row.")

        differs = np.array([_differs(found[name], expected[name][match]) for name in expected])
        if differs.any():
            index = int(differs.any(axis=0).argmax())
            name = list(expected)[differs[:, index].argmax()]
            raise InputError(
                f"{place(self.table, rows[index])} ({describe(found, index)}): "
                f"{name} is {self._show(name, found[name][index])}, "
                f"but the ledger gives {self._show(name, expected[name][match[index]])}."
            )
        return len(rows)

    def _keys(self, columns: Columns, names: list[str]) -> Ints:
        """Combine the named columns into one number for each row."""
        keys = np.zeros(len(next(iter(columns.values()))), dtype=np.int64)
        for name in names:
            keys = keys * len(self.labels[name]) + columns[name]
        return keys

    def _show(self, name: str, value: Any) -> str:
        if name in self.labels:
            return self.labels[name][value] if value >= 0 else "empty"
        if self.kinds[name] is TIME:
            return spell_time(to_datetime(value))
        if self.kinds[name] is FLAG:
            return "true" if value else "false"
        return "empty" if np.isnan(value) else f"{value:.12g}"


def _positions(keys: Ints, among: Ints) -> Ints:
    """Find each key's index `among` the others, or -1. Searching in order is much quicker."""
    order, rising = stable_order(among), stable_order(keys)
    places = np.empty_like(keys)
    places[rising] = np.searchsorted(among[order], keys[rising])
    positions = np.append(order, -1)[places]
    return np.where(np.append(among, -1)[positions] == keys, positions, -1)


def _differs(found: NDArray[Any], expected: NDArray[Any]) -> NDArray[np.bool_]:
    if found.dtype.kind == "f":
        return ~np.isclose(found, expected, rtol=0, atol=TOLERANCE, equal_nan=True)
    return found != expected


ESTIMATE = ("truthiness", "truthiness_low", "truthiness_high", "p_true")
COUNTS = ("rating_count", "organisation_count")


def check_scores(package: Package) -> tuple[int, list[str]]:
    """Recompute every score, and compare it with the published one.

    A part that an earlier model computed is verified if this model agrees with it, since a new
    model leaves most scores as they were.

    Returns:
        The number of rows compared, and advice on each part that needs another model.
    """
    snapshot, about = read_snapshot(Files(package)), package.about
    package.arrays(tables.SOURCES, claim=snapshot.claims_numbered)  # refuses a source of no claim
    boards = _read_boards(package)
    published = {table: Published(package, table, snapshot) for table in tables.OUTCOME}
    parts = []
    if about.benchmark:
        blank = {name: np.full(len(snapshot.agents), np.nan) for name in ("rating_count", *SKILL)}
        agents = {"name": np.arange(len(snapshot.agents))} | blank
        Published(package, tables.AGENTS, snapshot).compare(agents)
    else:
        check = partial(_check_general, package, snapshot)
        parts.append(("The general consensus", about.model_version, about.release, check))
    for slug, board in boards.items():
        check = partial(_check_outcome, published, snapshot, slug, board)
        parts.append((f"The outcome of {slug}", board["model_version"], board["release"], check))

    compared, advice = 0, []
    for what, model_version, release, check in parts:
        try:
            compared += check()
        except InputError:
            if model_version == MODEL_VERSION:
                raise
            advice.append(_advice(what, model_version, release))
    return compared, advice


def _check_general(package: Package, snapshot: Snapshot) -> int:
    general = _general(snapshot, to_microseconds(package.about.as_of))
    return sum(Published(package, table, snapshot).compare(rows) for table, rows in general.items())


def _check_outcome(
    published: dict[Table, Published], snapshot: Snapshot, slug: str, board: Row
) -> int:
    number = list(snapshot.contests).index(slug)
    as_of = to_microseconds(datetime.fromisoformat(board["as_of"]))
    outcome = score_benchmark(snapshot.until(as_of).ledger, snapshot.contests[slug])
    compared = 0
    boards = {
        "truth": _board(outcome.truth, outcome.audit),
        "check-worthiness": _board(outcome.check_worthiness, None),
    }
    for kind, recomputed in boards.items():
        for table, expected in recomputed.items():
            compared += published[table].compare(
                expected, benchmark=number, board=BOARD_KINDS.index(kind)
            )
    for table, expected in _audit(outcome, published).items():
        compared += published[table].compare(expected, benchmark=number)
    return compared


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
                "model_version": first["model_version"]
                if finalised_at
                else package.about.model_version,
            }
            for name, value in expected.items():
                if board[name] != value:
                    raise InputError(
                        f"{place(tables.BOARDS, index)}: {name} is {board[name]}, not {value}."
                    )
    if package.about.benchmark and list(common) != [package.about.benchmark]:
        raise InputError(f"{tables.BENCHMARKS.file} must hold {package.about.benchmark} alone.")
    return common


def _general(snapshot: Snapshot, as_of: int) -> dict[Table, Columns]:
    ledger, contests = snapshot.ledger, list(snapshot.contests.values())
    learned = learn_until(ledger, contests, learning_instant(ledger, contests, as_of))
    assessment = assess(ledger, contests, learned)
    truth = assessment.truth
    return {
        tables.CONSENSUS: {
            "claim": np.arange(len(snapshot.claim_ids)),
            **_columns(truth, COUNTS),
            **_known(truth, ESTIMATE, truth.rating_count > 0),
            **_columns(assessment, ("status", "check_worthiness", "importance", "duplicate_of")),
        },
        tables.AGENTS: {
            "name": np.arange(len(snapshot.agents)),
            "rating_count": truth.agent_rating_count,
            **_known(truth, SKILL, truth.agent_rating_count > 0),
        },
    }


def _board(board: Board, audited: Audited | None) -> dict[Table, Columns]:
    rated = np.flatnonzero(board.consensus.rating_count)
    consensus = _columns(board.consensus, (*COUNTS, *ESTIMATE, "status"))
    points = vars(board.points) | {"points": board.points.bits}
    correction = audited.correction.by_agent if audited else np.zeros(len(board.consensus.skill))
    standings = _ranked(board.standings) | {"correction": correction[board.standings.agent]}
    consensus = {name: column[rated] for name, column in consensus.items()}
    return {
        tables.BOARD_CONSENSUS: {"claim": rated} | consensus,
        tables.POINTS: _those_in(tables.POINTS, points),
        tables.LEADERBOARDS: _those_in(tables.LEADERBOARDS, standings),
    }


def _those_in(table: Table, columns: Columns) -> Columns:
    return {name: columns[name] for name in table.names if name in columns}


def _audit(outcome: Outcome, published: dict[Table, Published]) -> dict[Table, Columns]:
    audits: Columns = {"claims": np.arange(0)}
    if outcome.audit and outcome.sample_record:
        counts = outcome.sample_record.counts(outcome.audit.sample.references.counted)
        summary = asdict(outcome.audit.card.about) | counts
        names = sorted(published[tables.AUDITS].columns.keys() & summary.keys())
        audits = {name: np.array([summary[name]], dtype=float) for name in names}
    return {
        tables.AUDITS: audits,
        tables.ACCURACY: _scorecard(outcome.audit.card if outcome.audit else None),
        tables.BEFORE_FACT_CHECKERS: _scorecard(outcome.before_fact_checkers),
    }


def _scorecard(card: Scorecard | None) -> Columns:
    if card is None:
        return {"agent": np.arange(0)}
    rows = card.columns | {"position": np.arange(1, len(card) + 1)}
    rows |= {name: np.where(rows[name] > 0, rows[name], np.nan) for name in RANKS}
    names = [name for name in tables.ACCURACY.names if name not in ("benchmark", "organisation")]
    return {name: rows.get(name, np.full(len(card), np.nan)) for name in names}


def _ranked(standings: Any) -> Columns:
    rank = _known(standings, ["rank"], standings.rank > 0)
    return vars(standings) | rank | {"position": np.arange(1, len(standings.agent) + 1)}


def _columns(result: object, names: Iterable[str]) -> Columns:
    return {name: getattr(result, name) for name in names}


def _known(result: object, names: Iterable[str], known: Flags) -> Columns:
    return {name: np.where(known, getattr(result, name), np.nan) for name in names}
