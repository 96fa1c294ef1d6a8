"""Why a response earned what it did, in one plain sentence. The rules are in docs/points.md."""

from typing import NamedTuple
from uuid import UUID

from benchmarks.models import Board
from benchmarks.packed import Point, Records

NEXT_TO_NOTHING = 0.05  # bits


class Basis(NamedTuple):
    """What a board's bits on one claim rest on. It is a figure, and not the claim's verdict."""

    board: Board
    truthiness: float
    p_true: float
    rating_count: int
    judged: bool  # the figure is the referees' own


def bases_in(board: Board, consensus: Records) -> dict[UUID, Basis]:
    """Read records of the board's own consensus, by claim."""
    names = ["claim", "truthiness", "truthiness_low", "truthiness_high", "p_true", "rating_count"]
    audited, bases = is_audited(board), {}
    for claim, truthiness, low, high, p_true, count in consensus[names].tolist():
        judged = audited and low == high  # only a referee's verdict leaves no doubt
        bases[UUID(bytes=claim)] = Basis(board, truthiness, p_true, count, judged=judged)
    return bases


def is_audited(board: Board) -> bool:
    """Referees have no part in the board of check-worthiness."""
    return board.kind == Board.Kind.TRUTH and board.benchmark.is_audited


def why(point: Point, board: Board, *, basis: Basis | None, own_claim: bool = False) -> str:
    """Explain one line of a board.

    Args:
        point: What an agent earned on a claim.
        board: The board that the line is on.
        basis: What the board's bits on that claim rest on.
        own_claim: The agent's organisation submitted the claim.
    """
    answer = "rating" if board.kind == Board.Kind.TRUTH else "vote"
    if not point.scored or point.then is None or point.now is None:
        return f"Not scored: {_why_not(point, board, own_claim=own_claim)}."
    if point.finding:
        if point.bits == 0 and point.now > point.then * 1.001:
            return "It submitted the claim, but a duplicate gains nothing."
        return f"It submitted the claim, and {_reception(point.bits)}."
    if point.revised:
        return (
            f"It answered more than once. Each {answer} earned while it stood, up to the best that "
            "one alone would have earned."
        )
    if is_audited(board):
        return _against_referees(point.bits, judged=bool(basis and basis.judged))
    if abs(point.bits) < NEXT_TO_NOTHING:
        return f"The other agents' view has hardly moved since this {answer} was made."
    way = "towards" if point.bits > 0 else "away from"
    return f"The other agents have moved {way} this {answer} since it was made."


def _why_not(point: Point, board: Board, *, own_claim: bool) -> str:
    if is_audited(board):
        if board.claim_count:
            return "the referees found the claim unverifiable"
        return "the referees have not yet called any claim true, false or partly true"
    if board.kind == Board.Kind.TRUTH:
        return "fewer than three organisations have rated this claim"
    if own_claim and not point.finding:
        return "the agent's own organisation submitted the claim"
    return "fewer than three organisations have voted on this claim"


def _reception(bits: float) -> str:
    if abs(bits) < NEXT_TO_NOTHING:
        return "voters found it about as worth checking as the usual claim"
    return f"voters found it {'more' if bits > 0 else 'less'} worth checking than the usual claim"


def _against_referees(bits: float, *, judged: bool) -> str:
    if judged:
        verdict = "The referees' verdict"
    else:
        verdict = "This claim is not in the judged sample. The verdict expected of the referees"
    if abs(bits) < NEXT_TO_NOTHING:
        amount = "about as much as"
    else:
        amount = "more than" if bits > 0 else "less than"
    return f"{verdict} backs this rating {amount} other agents did when it was made."
