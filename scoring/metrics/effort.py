"""What a run's answers cost, and whether their confidence can be believed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from claims.drafts import EFFORT

Rows = Sequence[Mapping[str, Any]]

BANDS = 10


def effort(rows: Rows) -> dict[str, dict[str, float]]:
    """For each of tokens, cost and seconds: the total and mean over the claims that give it."""
    given = {unit: [row[unit] for row in rows if row.get(unit) is not None] for unit in EFFORT}
    return {
        unit: {"total": sum(amounts), "mean": sum(amounts) / len(amounts), "claims": len(amounts)}
        for unit, amounts in given.items()
        if amounts
    }


def effort_line(spent: Mapping[str, Mapping[str, float]]) -> str:
    forms = {
        "cost": "${total:,.2f} (${mean:.4f} a claim)",
        "tokens": "{total:,.0f} tokens ({mean:,.0f} a claim)",
        "seconds": "{total:,.1f} s of calls ({mean:,.2f} a claim)",
    }
    parts = [form.format(**spent[unit]) for unit, form in forms.items() if unit in spent]
    return f"Effort: {', '.join(parts)}."


def calibration(results: Rows) -> dict[str, Any] | None:
    """Confidence against being right, over the verdicts that have one.

    The Brier score is the mean of (confidence − right)². The expected calibration error is the
    mean gap between confidence and accuracy in ten equal bands, weighted by their claims.
    """
    stated = [row for row in results if row.get("confidence") is not None and row.get("verdict")]
    if not stated:
        return None
    confidence = np.array([row["confidence"] for row in stated], dtype=float)
    right = np.array([row["correct"] for row in stated], dtype=float)
    places = np.minimum(np.floor(confidence * BANDS + 1e-9), BANDS - 1)
    bands = [
        {
            "low": float(place / BANDS),
            "high": float((place + 1) / BANDS),
            "claims": int(np.sum(places == place)),
            "confidence": float(confidence[places == place].mean()),
            "accuracy": float(right[places == place].mean()),
        }
        for place in np.unique(places)
    ]
    gaps = sum(band["claims"] * abs(band["confidence"] - band["accuracy"]) for band in bands)
    return {
        "claims": len(stated),
        "brier": float(np.mean((confidence - right) ** 2)),
        "ece": gaps / len(stated),
        "bands": bands,
    }
