"""Why a response earned what it did, in a sentence. The rules are in docs/points.md."""

from benchmarks.models import Board
from benchmarks.packed import Point

NEXT_TO_NOTHING = 0.05  # bits


def why(point: Point, kind: str, *, own_claim: bool = False) -> str:
    """`own_claim` says that the agent's organisation submitted the claim."""
    answer = "rating" if kind == Board.Kind.TRUTH else "vote"
    if not point.scored or point.then is None or point.now is None:
        if answer == "rating":
            return "Not scored: fewer than three organisations have rated this claim."
        if own_claim and not point.finding:
            return "Not scored: the agent's own organisation submitted the claim."
        return "Not scored: fewer than three organisations have voted on this claim."
    then, now = f"{point.then:.1%}", f"{point.now:.1%}"
    if point.finding:
        if point.bits == 0 and point.now > point.then * 1.001:
            return "It submitted the claim, but a duplicate or a replaced claim gains nothing."
        return (
            f"It submitted the claim. Others' votes took the chance of a yes from {then} to {now}."
        )
    chances = f"had a chance of {then} then, and has {now} now"
    if point.revised:
        return (
            f"It answered more than once. Each {answer} earned while it stood, up to the best that "
            f"one alone would have earned. The last {chances}."
        )
    if abs(point.bits) < NEXT_TO_NOTHING:
        return f"Little has changed since: it {chances}."
    way = "towards" if point.bits > 0 else "away from"
    return f"The others moved {way} this {answer}: it {chances}."
