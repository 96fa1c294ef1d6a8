"""How much each claim matters, from its reach (TrendFact, Zhang et al., arXiv:2410.15135)."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from claims.formats.verdicts import NOT_ENOUGH_INFO, REFUTED, SUPPORTED
from scoring.arrays import Floats

ClaimResult = Mapping[str, Any]

COUNT_SHARES = np.array([0.05, 0.2, 0.15, 0.6])  # views, discussions, engagements, posts
WIDEST_RATIO = 10.0
PENALTIES = {(SUPPORTED, REFUTED): -2.0, (NOT_ENOUGH_INFO, REFUTED): -1.0}  # (gold, called)


def hotspot_credit(gold: str | None, called: str | None, ecs: float) -> float:
    """What one answer earns in HCPI: its explanation's grade if it is right, else any penalty."""
    return ecs if called == gold else PENALTIES.get((gold or "", called or ""), 0.0)


def hotspot_weights(counts: ArrayLike, influence: ArrayLike) -> Floats:
    """Weigh each claim by influence × popularity, the heaviest at most ten times the lightest.

    Args:
        counts: For each claim, its views, discussions, engagements and posts. NaN is missing.
        influence: Each claim's influence score. NaN is missing.

    Returns:
        A weight for each claim. They are finite and positive, and only their ratios matter.

    Example:
        weights = hotspot_weights([[9000, 40, 700, 12], [150, 2, 8, 1]], influence=[4, 2])
    """
    scores = _filled_influence(np.asarray(influence, dtype=np.float64).reshape(-1))
    if not len(scores):
        return scores
    table = np.asarray(counts, dtype=np.float64).reshape(len(scores), len(COUNT_SHARES))
    popularity = np.column_stack([_popularity(column) for column in table.T]) @ COUNT_SHARES
    # In logarithms, so that no influence is too large or too small to compare.
    logs = np.log(scores) + np.log(popularity)
    lightest, spread = logs.min(), np.ptp(logs)
    if spread > np.log(WIDEST_RATIO):
        logs = lightest + (logs - lightest) * np.log(WIDEST_RATIO) / spread
    # Only ratios matter: move absurd scales to where sums of weights stay finite.
    return np.exp(logs - lightest if abs(lightest) > 100 else logs)


def _filled_influence(influence: Floats) -> Floats:
    """Fill in a missing score with the lower quartile, and a zero with the lowest positive one."""
    known = np.isfinite(influence)
    positive = influence[known & (influence > 0)]
    if not len(positive):
        return np.ones_like(influence)
    floored = np.where(influence > 0, influence, positive.min())
    return np.where(known, floored, np.percentile(floored[known], 25))


def _popularity(counts: Floats) -> Floats:
    """One count, on a log scale, squashed to between 0.2 and 0.8."""
    known = np.isfinite(counts) & (counts >= 0)
    filled = np.where(known, counts, np.percentile(counts[known], 25) if known.any() else 0.0)
    positive = filled[filled > 0]
    floor = max(1.0, 0.1 * positive.min()) if len(positive) else 1.0
    logs = np.log1p(np.maximum(filled, floor))
    low, high = np.percentile(logs, [10, 90])
    scaled = (logs - low) / (high - low + 1e-8)
    return 0.5 + 0.3 * np.tanh(scaled / 2)  # 0.2 + 0.6 × the logistic curve, without overflow


def by_influence(results: Sequence[ClaimResult]) -> Iterator[dict[str, Any]]:
    """Accuracy and effort in up to five bands of weight, lightest first. Ties share a band."""
    weights = np.array([result["weight"] for result in results])
    places = np.searchsorted(np.quantile(weights, [0.2, 0.4, 0.6, 0.8]), weights)
    for place in np.unique(places):
        members = [results[index] for index in np.flatnonzero(places == place).tolist()]
        held = weights[places == place]
        efforts = [member["effort_share"] for member in members if "effort_share" in member]
        yield {
            "claims": len(members),
            "weight_low": float(held.min()),
            "weight_high": float(held.max()),
            "accuracy": sum(member["correct"] for member in members) / len(members),
            "influence_share": float(held.sum() / weights.sum()),
            "effort_share": sum(efforts) if efforts else None,
        }


def costliest_mistakes(results: Sequence[ClaimResult], count: int = 10) -> list[ClaimResult]:
    """Wrong verdicts by the credit they lose: weight × (1 + HCPI's penalty)."""
    mistakes = [result for result in results if result.get("correct") is False]
    mistakes.sort(key=lambda result: -result.get("weight", 1) * (1 - result.get("credit", 0)))
    return mistakes[:count]
