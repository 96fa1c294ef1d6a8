"""A stored accuracy board: its packed layouts, and how to read them. Final boards keep them."""

from typing import NamedTuple
from uuid import UUID

import numpy as np

from benchmarks import packed
from benchmarks.models import AccuracyBoard, Benchmark, Board
from claims.errors import InputError
from claims.models import Agent, Organisation
from claims.text import fold
from scoring.engine.audit import accuracy
from scoring.engine.audit.accuracy import Figure, Marks, SampleSize

FILTERS = 120  # the most boards for tags and languages; the commonest are kept
FIGURES = ("overall", "overall_low", "overall_high", "accuracy", "accuracy_low", "accuracy_high")
STANDINGS = np.dtype(
    [
        ("agent", "<i4"),
        ("organisation", "<i4"),
        ("rank", "<i4"),  # 0 for no rank
        *((name, "<f8") for name in FIGURES),
        ("claims", "<i4"),
        ("judged", "<i4"),
        ("coverage", "<f8"),
        ("provisional", "?"),
    ]
)
MARKS = np.dtype([("claim", "V16"), ("rating", "<f8"), ("reference", "<f8"), ("residual", "<f8")])


class Row(NamedTuple):
    position: int  # from 1, best first, unranked agents included
    agent: Agent
    organisation: Organisation
    rank: int | None
    # None until the referees have judged a claim that the agent answered.
    overall: float | None
    overall_low: float | None
    overall_high: float | None
    accuracy: float | None
    accuracy_low: float | None
    accuracy_high: float | None
    claims: int
    judged: int
    coverage: float
    provisional: bool


class Difference(NamedTuple):
    claim: UUID
    rating: float
    reference: float


def marks_key(agent_id: int) -> str:
    return f"marks {agent_id}"


def published(benchmark: Benchmark, tag: str = "", language: str = "") -> AccuracyBoard | None:
    """None where there is no audit, no scoring yet, or no such claim that counts."""
    boards = AccuracyBoard.objects.filter(board__benchmark=benchmark, board__current=True)
    wanted = boards.filter(tag=fold(tag), language=language.lower())
    found = wanted.select_related("board__computed_by").first()
    if found is None and (tag or language) and boards.count() > FILTERS:
        message = f"Only the {FILTERS} commonest tags and languages have a board of their own."
        raise InputError(message, field="tag" if tag else "language")
    return found


def rows(board: AccuracyBoard, start: int = 0, stop: int | None = None) -> list[Row]:
    records = _standings(board)[start:stop]
    agents = Agent.objects.in_bulk(records["agent"].tolist())
    organisations = Organisation.objects.in_bulk(records["organisation"].tolist())
    return [
        Row._make(
            [position, agents[agent], organisations[organisation], rank or None]
            + [None if np.isnan(figure) else figure for figure in figures]
        )
        for position, (agent, organisation, rank, *figures) in enumerate(
            records.tolist(), start + 1
        )
    ]


def leaders(board: AccuracyBoard, count: int) -> list[Row]:
    ranked = np.flatnonzero(_standings(board)["rank"])[:count].tolist()
    return [row for row in rows(board, stop=ranked[-1] + 1) if row.rank] if ranked else []


def row_count(board: AccuracyBoard) -> int:
    return len(_standings(board))


def row_of(board: AccuracyBoard, agent: Agent) -> Row | None:
    found = np.flatnonzero(_standings(board)["agent"] == agent.pk).tolist()
    return rows(board, found[0], found[0] + 1)[0] if found else None


def compare(board: AccuracyBoard | None, first: str, second: str) -> Figure:
    """The first agent's `overall` less the second's, on the board of all the claims."""
    if first == second:
        raise InputError("Name two different agents.", field="second")
    overall, marks = [], []
    for field, name in (("first", first), ("second", second)):
        agent = Agent.objects.filter(name=name).first()
        row = row_of(board, agent) if board and agent else None
        if not (board and row and row.overall is not None):
            raise InputError(f"No agent called {name} has an accuracy here yet.", field=field)
        overall.append(row.overall)
        marks.append(_marks(board.board, row.agent))
        size = SampleSize(board.claims, board.judged, board.unverifiable)
    return accuracy.compare(overall[0] - overall[1], marks[0], marks[1], size)


def is_clear(difference: Figure) -> bool:
    return not difference.low <= 0 <= difference.high


def differences(board: AccuracyBoard, agent: Agent) -> list[Difference]:
    """The judged claims on which the agent and the referees differ, widest gap first."""
    records = packed.read_part(board.board, marks_key(agent.pk), MARKS)
    gap = np.nan_to_num(np.abs(records["rating"] - records["reference"])).round(9)
    widest = np.argsort(-gap, stable=True)[: np.count_nonzero(gap)]
    return [Difference(UUID(bytes=claim), *rest) for claim, *rest, _ in records[widest].tolist()]


def _standings(board: AccuracyBoard) -> packed.Records:
    return np.frombuffer(board.packed_standings, STANDINGS)


def _marks(board: Board, agent: Agent) -> Marks:
    records = packed.read_part(board, marks_key(agent.pk), MARKS)
    return Marks(
        agent=np.full(len(records), agent.pk),
        claim=records["claim"].view("S16"),
        rating=records["rating"],
        reference=records["reference"],
        residual=records["residual"],
    )
