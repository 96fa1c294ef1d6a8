"""Reading an audited benchmark's stored accuracy boards. Final boards keep them for ever."""

from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np

from benchmarks import closeness_boards, stored_sample
from benchmarks.models import AccuracyBoard, Benchmark, Board, EarlyBoard, StoredScorecard
from claims.errors import InputError
from claims.models import Agent, Organisation
from claims.text import fold
from claims.times import to_datetime
from scoring.scorecard import comparisons
from scoring.scorecard.classes import NO_VERDICT, classify
from scoring.scorecard.comparisons import Difference
from scoring.scorecard.figures import HeadlineFigure
from scoring.services import nullable

# The most boards of each kind. The commonest are kept, and of months the latest.
MOST_TAGS, MOST_LANGUAGES, MOST_PAIRS, MOST_MONTHS = 60, 200, 40, 36
# A slice's gap from the other claims takes a pass over nearly all answers, so only leaders get one.
WITH_A_GAP = 20

# A scorecard's columns, with `position` (from 1) and the `agent` and `organisation` themselves.
Row = dict[str, Any]


class Mistake(NamedTuple):
    """A judged claim that an agent put in another class than the referees. None is unverifiable."""

    claim: UUID
    rating: float | None
    reference: float | None


class JudgedClaim(NamedTuple):
    claim: UUID
    judged_at: datetime  # when the reference that stands was made
    answer_by: datetime
    answered_at: dict[int, datetime]  # by agent: when the answer that counts was made


def published(
    benchmark: Benchmark, *, tag: str = "", language: str = "", month: str = ""
) -> AccuracyBoard | None:
    """The current board of all the claims, or of one slice of them.

    Args:
        benchmark: With no audit, or no scoring yet, there is no board.
        tag: A tag of the claims. It may go with a language.
        language: A language, such as `zh`, which takes in `zh-Hant`.
        month: The month in which the claims were accepted, such as `2030-01`.

    Raises:
        InputError: There are too many such slices for this one to have a board.
    """
    if month and (tag or language):
        raise InputError("A month cannot go with a tag or a language.", field="month")
    boards = AccuracyBoard.objects.filter(board__benchmark=benchmark, board__current=True)
    wanted = boards.filter(tag=fold(tag), language=language.lower(), month=month)
    found = wanted.select_related("board__computed_by", "board__benchmark").first()
    if found is None and tag:
        alike = boards.exclude(tag="")
        alike = alike.exclude(language="") if language else alike.filter(language="")
        most = MOST_PAIRS if language else MOST_TAGS
        if alike.count() >= most:
            kind = "pairs of a tag and a language" if language else "tags"
            raise InputError(f"Only the {most} commonest {kind} have a board.", field="tag")
    return found


def before_fact_checkers(benchmark: Benchmark) -> EarlyBoard | None:
    """The current scorecard on the claims that were fact-checked after acceptance, if any were."""
    boards = EarlyBoard.objects.filter(board__benchmark=benchmark, board__current=True)
    return boards.select_related("board__computed_by", "board__benchmark").first()


def with_figures(agent: Agent | None = None) -> list[AccuracyBoard]:
    """Each benchmark's board on which an answer is judged, newest first.

    Args:
        agent: If given, only the boards on which one of its own answers is judged.
    """
    boards = AccuracyBoard.objects.filter(board__current=True, tag="", language="", month="")
    boards = boards.select_related("board__benchmark").defer("board__timeline")
    found = []
    for board in boards.order_by("-board__benchmark__opens_at", "board__benchmark__slug"):
        columns = board.card.columns
        judged = columns["judged"][columns["agent"] == agent.pk] if agent else columns["judged"]
        if judged.any():
            found.append(board)
    return found


def by_month(board: AccuracyBoard) -> list[AccuracyBoard]:
    """The months' boards that were computed with this one, oldest first."""
    return list(board.board.accuracy.exclude(month="").order_by("month"))


def rows(board: StoredScorecard, start: int = 0, stop: int | None = None) -> list[Row]:
    """Read a board's rows from `start` up to `stop`, counting from 0. The best comes first."""
    stored = board.card.rows(start, stop)
    agents = Agent.objects.in_bulk([row["agent"] for row in stored])
    organisations = Organisation.objects.in_bulk([row["organisation"] for row in stored])
    for position, row in enumerate(stored, start + 1):
        row["position"] = position
        row["agent"] = agents[row["agent"]]
        row["organisation"] = organisations[row["organisation"]]
    return stored


def leaders(board: AccuracyBoard, count: int) -> list[Row]:
    """The first few ranked agents."""
    ranked = np.flatnonzero(board.card.columns["rank"])[:count].tolist()
    if not ranked:
        return []
    return [row for row in rows(board, stop=ranked[-1] + 1) if row["rank"]]


def row_of(board: AccuracyBoard, agent: Agent) -> Row | None:
    place = board.card.place_of(agent.pk)
    return None if place is None else rows(board, place, place + 1)[0]


def pair_named(board: AccuracyBoard | None, first: str, second: str) -> tuple[Row, Row]:
    """The rows of two agents that can be compared, or an InputError that names the field."""
    if first == second:
        raise InputError("Name two different agents.", field="second")

    def scored_row(name: str, field: str) -> Row:
        agent = Agent.objects.filter(name=name).first()
        row = row_of(board, agent) if board and agent else None
        if row is None or row["overall"] is None:
            raise InputError(f"No agent called {name} has a scorecard here yet.", field=field)
        return row

    return scored_row(first, "first"), scored_row(second, "second")


def compare(
    board: AccuracyBoard, first: Row, second: Row, *, every_figure: bool = False
) -> dict[str, Difference]:
    """The first agent's figures less the second's, by name, with the headline's first.

    Args:
        board: The board of all the claims.
        first: One of its rows.
        second: Another.
        every_figure: Whether to compare all the figures that both have, or the headline alone.
    """
    headline = board.card.about.headline
    if board.is_by_closeness:
        return {headline: closeness_boards.compare(board, first, second)}
    figures = board.card.figures if every_figure else []
    names = [figure.name for figure in figures if not isinstance(figure, HeadlineFigure)]
    sample = stored_sample.read(board.board, [first["agent"].pk, second["agent"].pk])
    return {
        name: comparisons.compare(
            sample.answers,
            sample.references,
            first=0,
            second=1,
            figure=name,
            lead=first[name] - second[name],
            macro=np.isin(board.card.about.classes, board.card.about.classes_counted),
        )
        for name in dict.fromkeys([headline, *names])
        if first[name] is not None and second[name] is not None
    }


def mistakes(board: AccuracyBoard, agent: Agent) -> list[Mistake]:
    """The judged claims that the agent got wrong, widest gap first."""
    if board.is_by_closeness:
        claims, ratings, references = closeness_boards.marks_of(board, agent)
    else:
        sample = stored_sample.read(board.board, [agent.pk])
        answers = sample.answers
        answers = answers.take(
            (answers.verdict != NO_VERDICT) & sample.references.judged[answers.claim]
        )
        claims, ratings = sample.claims["claim"][answers.claim], answers.rating
        references = sample.references.rating[answers.claim]
    wrong = np.flatnonzero(classify(ratings) != classify(references))
    wrong = wrong[np.argsort(-np.abs(ratings - references)[wrong], stable=True)]
    ids = [UUID(bytes=claim) for claim in claims[wrong].tolist()]
    return list(map(Mistake, ids, nullable(ratings[wrong]), nullable(references[wrong])))


def judged_claims(board: Board) -> list[JudgedClaim]:
    """The claims that a truth board took as judged, each with the answers that it counted."""
    agents = board.accuracy.get(tag="", language="", month="").card.columns["agent"].tolist()
    sample = stored_sample.read(board, agents)
    claims = [
        JudgedClaim(UUID(bytes=claim), to_datetime(judged_at), to_datetime(answer_by), {})
        for claim, judged_at, answer_by in sample.claims[
            ["claim", "judged_at", "answer_by"]
        ].tolist()
    ]
    answers = sample.answers
    for index in np.flatnonzero(answers.verdict != NO_VERDICT):
        answered_at = to_datetime(sample.answered_at[index])
        claims[answers.claim[index]].answered_at[agents[answers.agent[index]]] = answered_at
    return [claims[index] for index in np.flatnonzero(sample.references.judged)]
