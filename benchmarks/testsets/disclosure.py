"""The one place that decides what of a test set's gold, and of scores against it, is shown.

With gold hidden, only what is listed here gets out, so a new key of a report stays in.
"""

from typing import Any

from benchmarks.testsets.models import Item, Run, TestSet
from scoring.metrics.catalogue import METRICS
from scoring.scorecard.figures import CALIBRATION, FIGURES, HeadlineFigure

Report = dict[str, Any]

# At full precision, a score weighted by public reach spells out dozens of verdicts.
PLACES = 3
SMALLEST_BAND = 50  # claims
# These follow from the upload and from what the test set has as a whole.
_HARMLESS = (
    "claims",
    "missing",
    "unreadable",
    "matched_by",
    "judge",
    "text_variant",
    "bertscore_model",
)


def shown_gold(test_set: TestSet, item: Item) -> dict[str, Any]:
    if test_set.hidden_gold:
        return {}
    shown = {name: item.gold[name] for name in ("label", "explanation", "evidence")}
    return shown | {
        name: item.gold[name] for name in ("questions", "review_url") if item.gold.get(name)
    }


def shown_report(run: Run) -> Report | None:
    return None if run.withdrawn or run.test_set.scores_held else staff_report(run)


def staff_report(run: Run) -> Report | None:
    """Get a run's report as staff see it: with held-back scores, but nothing of hidden gold."""
    report = run.full_report
    if report is None or not run.test_set.hidden_gold:
        return report
    return {
        **{key: None if _is_secret(key) else _rounded(report.get(key)) for key in METRICS},
        "intervals": {
            key: _rounded(ends) for key, ends in report["intervals"].items() if not _is_secret(key)
        },
        **{key: report[key] for key in _HARMLESS},
        "skipped": {key: why for key, why in report["skipped"].items() if not _is_secret(key)},
        "headline": report.get("headline"),
        "effort": report.get("effort", {}),
        "calibration": None,
        "by": {},
        "ungraded": None,
        "ev2r_ungraded": None,
        "constant_verdict": None,
        "constant_accuracy": None,
        "per_class": {},
        "confusion": {},
        "by_influence": _large_bands(report["by_influence"]),
    }


def shown_comparison(test_set: TestSet, comparison: Report) -> Report:
    if not test_set.hidden_gold:
        return comparison
    tests = comparison["metrics"].items()
    metrics = {key: _rounded_test(row) for key, row in tests if not _is_secret(key)}
    return {"claims": comparison["claims"], "metrics": metrics, "skipped": comparison["skipped"]}


def _is_secret(metric: str) -> bool:
    """Whether a run could use a metric to find out hidden gold.

    It could choose its confidences to spell out its right answers, or its citations so that
    `without_lookups` is about just a few claims.
    """
    figure = FIGURES.get(metric)
    return bool(figure and (figure.group == CALIBRATION or isinstance(figure, HeadlineFigure)))


def _rounded_test(row: Report) -> Report:
    """Round a comparison. It subtracts the rounded scores, so as not to leak their digits."""
    first, second = _rounded(row["first"]), _rounded(row["second"])
    return {
        "first": first,
        "second": second,
        "difference": _rounded(first - second),
        "interval": _rounded(row["interval"]),
        "p_value": max(_rounded(row["p_value"]), 10**-PLACES),
        "significant": row["significant"],
    }


def _large_bands(bands: list[Report]) -> list[Report]:
    """Show the bands only if all are large: one left out could be worked out from the rest."""
    if any(band["claims"] < SMALLEST_BAND for band in bands):
        return []
    from_reach = ("claims", "weight_low", "weight_high", "influence_share", "effort_share")
    return [
        {key: band[key] for key in from_reach} | {"accuracy": round(band["accuracy"], 2)}
        for band in bands
    ]


def _rounded(value: Any) -> Any:
    if isinstance(value, list):
        return [_rounded(end) for end in value]
    return None if value is None else round(value, PLACES) + 0.0  # no negative zero
