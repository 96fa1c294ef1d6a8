"""Whether runs on one test set really differ, and on which claims."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from claims.errors import InputError
from scoring.metrics.catalogue import VERDICTS
from scoring.metrics.runs import ClaimResult, Json, has_verdicts, scorecard_inputs
from scoring.scorecard import comparisons
from scoring.scorecard.estimates import Estimator
from scoring.scorecard.figures import FIGURES
from scoring.scorecard.intervals import CONFIDENCE

Results = Sequence[ClaimResult]


def compare(first: Results, second: Results) -> Json:
    """Test whether two runs on one test set really differ.

    Args:
        first: One run's results, which are its `Evaluation.claims`, fresh or read back from JSON.
        second: The other's.

    Returns:
        Under `metrics`, each one that both runs have, with `first`, `second`, `difference`
        (first − second), a paired `interval`, its `p_value`, and `significant`. `mended` lists
        the claims that only the second got right, and `broke` those that only the first did.

    Example:
        result = compare(evaluate(gold, old).claims, evaluate(gold, new).claims)
        print(result["metrics"]["accuracy"]["significant"])
    """
    if not first or _claims(first) != _claims(second):
        raise InputError("The two runs were not scored on the same test set.")
    estimator = Estimator(*scorecard_inputs([first, second]))
    with_verdicts = np.array([has_verdicts(first), has_verdicts(second)])
    metrics, skipped = {}, {}
    for figure in estimator.figures():
        values = estimator.estimate(figure).value
        has_it = ~np.isnan(values) & (with_verdicts | (figure.name not in VERDICTS))
        if not has_it.all():
            if has_it.any():
                skipped[figure.name] = "only one run has it"
        elif figure.graded and first[0].get("judge") != second[0].get("judge"):
            skipped[figure.name] = "the runs had different judges"
        else:
            lead = comparisons.Pairs(estimator, figure).between(0, 1, values[0] - values[1])
            metrics[figure.name] = {
                "first": float(values[0]),
                "second": float(values[1]),
                "difference": lead.value,
                "interval": [lead.low, lead.high],
                "p_value": lead.p_value,
                "significant": lead.is_clear,
            }
    return {
        "claims": len(first),
        "metrics": metrics,
        "skipped": skipped,
        "mended": _changed(first, second, was_right=False, is_right=True),
        "broke": _changed(first, second, was_right=True, is_right=False),
    }


def compare_all(runs: Mapping[str, Results]) -> list[Json]:
    """`compare` for every pair of runs, which are named by `first` and `second`.

    Each metric gains `p_adjusted`, by Holm's method over the pairs, and that decides `significant`.
    """
    pairs: list[Json] = [
        {"first": first, "second": second} | compare(runs[first], runs[second])
        for first, second in combinations(runs, 2)
    ]
    for name in FIGURES:
        tests = [pair["metrics"][name] for pair in pairs if name in pair["metrics"]]
        adjusted = comparisons.holm([test["p_value"] for test in tests])
        for test, p_value in zip(tests, adjusted, strict=True):
            test.update(p_adjusted=p_value, significant=p_value < 1 - CONFIDENCE)
    return pairs


def _changed(first: Results, second: Results, *, was_right: bool, is_right: bool) -> list[Json]:
    return [
        {key: before.get(key) for key in ("index", "id", "claim", "gold")}
        | {"first": before["verdict"], "second": after["verdict"]}
        for before, after in zip(first, second, strict=True)
        if before.get("correct") == was_right and after.get("correct") == is_right
    ]


def _claims(results: Results) -> list[tuple[Any, ...]]:
    return [(result.get("id"), result.get("claim"), result["gold"]) for result in results]
