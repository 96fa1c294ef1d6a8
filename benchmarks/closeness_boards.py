"""Reads the judged answers of an accuracy board that became final under release 1.1.0.

Such a board ranks by closeness, with the best constant for each skipped claim. Its intervals are
90%, and are about its own claims alone. It keeps those figures, and its comparisons follow them.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from benchmarks import packed
from benchmarks.models import AccuracyBoard
from claims.models import Agent
from scoring.arrays import Floats
from scoring.scorecard.comparisons import Difference

# An agent's sampled answers. The reference is NaN if it is unverifiable, and the residual is that
# of the answer's gain over the best constant.
MARKS = np.dtype([("claim", "V16"), ("rating", "<f8"), ("reference", "<f8"), ("residual", "<f8")])


def marks_of(board: AccuracyBoard, agent: Agent) -> tuple[packed.Records, Floats, Floats]:
    """The ids of the judged claims that the agent answered, its ratings, and the references."""
    marks = _marks(board, agent)
    marks = marks[~np.isnan(marks["reference"])]
    return marks["claim"], marks["rating"], marks["reference"]


def compare(
    board: AccuracyBoard, first: Mapping[str, Any], second: Mapping[str, Any]
) -> Difference:
    """Student's paired interval for a sample drawn without replacement, from two of its rows."""
    about = board.card.about
    lead = first["overall"] - second["overall"]
    ours, theirs = _marks(board, first["agent"]), _marks(board, second["agent"])
    both = np.concatenate([ours, theirs])
    _, firsts, claim = np.unique(both["claim"].view("S16"), return_index=True, return_inverse=True)
    residuals = np.bincount(claim, np.concatenate([ours["residual"], -theirs["residual"]]))

    # An unverifiable claim scores the estimate itself, and one that both skipped differs by 0.
    is_unverifiable = np.isnan(both["reference"][firsts])
    unanswered = about.unverifiable - is_unverifiable.sum()
    residuals = np.where(is_unverifiable, residuals + lead, residuals)
    residuals = np.append(residuals, np.full(unanswered, lead))
    sampled = about.judged + about.unverifiable
    freedom = max(about.judged - 1, 1)
    squares = max(residuals @ residuals - residuals.sum() ** 2 / sampled, 1.0)
    variance = squares * (1 - sampled / about.claims) / freedom / about.judged
    margin = stdtrit(freedom, (1 + board.confidence) / 2) * np.sqrt(variance)
    if variance:
        p_value = 2 * stdtr(freedom, -abs(lead) / np.sqrt(variance))
    else:  # every claim was judged, so any lead is certain
        p_value = 0.0 if lead else 1.0
    return Difference(
        value=round(lead, 12),
        low=round(max(lead - margin, -1), 12),
        high=round(min(lead + margin, 1), 12),
        p_value=p_value,
        claims_variance=0.0,
        sample_variance=variance,
    )


def _marks(board: AccuracyBoard, agent: Agent) -> packed.Records:
    return packed.read_part(board.board, f"marks {agent.pk}", MARKS)
