"""Every metric of a run, for many resamples at once, and whether two runs really differ."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from claims.errors import InputError
from claims.formats.verdicts import NOT_ENOUGH_INFO, REFUTED, SUPPORTED
from scoring.metrics.catalogue import JUDGED, MEANS, METRICS
from scoring.metrics.hotspot import Floats

ClaimResult = Mapping[str, Any]

RESAMPLES = 2000
_CELLS_AT_ONCE = 1_000_000
NO_ANSWER = "no_answer"
_FIRST = {SUPPORTED: 0, REFUTED: 1, NOT_ENOUGH_INFO: 2}


class Scores:
    """Per-claim results as arrays. A sample is a row that says how often each claim is drawn."""

    def __init__(self, results: Sequence[ClaimResult], also: Iterable[str] = ()) -> None:
        """`also` names results to average that the catalogue lacks."""

        def column(key: str) -> Floats:
            return np.array([result.get(key) for result in results], dtype=np.float64)

        self.size = len(results)
        self.classes = sorted({result["gold"] for result in results})
        self.gold = self._indicators(result["gold"] for result in results)
        self.called = self._indicators(result.get("verdict") for result in results)
        self.correct, self.credit = column("correct"), column("credit")
        self.weight, self.effort = column("weight"), column("effort_share")
        self.means = {key: values for key in (*MEANS, *also) if _any(values := column(key))}

    def whole(self) -> dict[str, float]:
        """Each metric that has inputs, over all the claims."""
        return {key: float(row[0]) for key, row in self.over([np.ones((1, self.size))]).items()}

    def over(self, batches: Iterable[Floats]) -> dict[str, Floats]:
        """Each metric for each sample; NaN where a sample holds none of its inputs."""
        with np.errstate(invalid="ignore", divide="ignore"):
            parts = [self._measure(samples) for samples in batches]
        return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}

    def per_class(self, samples: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Precision, recall, F1 and support, each samples × classes."""
        support, called = samples @ self.gold, samples @ self.called
        right = samples @ (self.gold * self.called)
        f1 = 2 * right / np.maximum(support + called, 1)
        return right / np.maximum(called, 1), right / np.maximum(support, 1), f1, support

    def _measure(self, samples: Floats) -> dict[str, Floats]:
        metrics = {key: _mean(samples, values) for key, values in self.means.items()}
        if _any(self.correct):
            metrics |= self._verdicts(samples)
        if _any(self.credit * self.weight):
            metrics["hcpi"] = _mean(samples * self.weight, self.credit)
        if _any(self.correct * self.effort * self.weight):
            influence, effort = _shares(samples * self.weight), _shares(samples * self.effort)
            alignment = 1 - np.abs(effort - influence).sum(axis=1) / 2
            metrics["hcpi_effort"] = (influence @ self.correct) * alignment
        return metrics

    def _verdicts(self, samples: Floats) -> dict[str, Floats]:
        precision, recall, f1, support = self.per_class(samples)
        present = _shares((support > 0).astype(np.float64))
        metrics = {
            "accuracy": _mean(samples, self.correct),
            "precision_macro": (precision * present).sum(axis=1),
            "recall_macro": (recall * present).sum(axis=1),
            "f1_macro": (f1 * present).sum(axis=1),
        }
        if SUPPORTED in self.classes:
            place = self.classes.index(SUPPORTED)
            metrics["f1_true"] = np.where(support[:, place] > 0, f1[:, place], np.nan)
        return metrics

    def _indicators(self, labels: Iterable[str | None]) -> Floats:
        return np.array([[label == name for name in self.classes] for label in labels], dtype=float)


def resamples(size: int) -> Iterator[Floats]:
    """Bootstrap samples, in batches. They depend on the size alone, so two runs are paired."""
    random = np.random.default_rng(size)
    for count in _batch_sizes(size):
        draws = random.integers(size, size=(count, size)) + size * np.arange(count)[:, None]
        yield np.bincount(draws.ravel(), minlength=count * size).reshape(count, size).astype(float)


def coin_tosses(size: int) -> Iterator[Floats]:
    """Rows of zeros and ones, in batches, for a permutation test."""
    random = np.random.default_rng(size)
    for count in _batch_sizes(size):
        yield random.integers(2, size=(count, size)).astype(float)


def interval(values: Floats) -> list[float]:
    """The central 95% of a metric's resampled values."""
    return [float(end) for end in np.nanpercentile(values, [2.5, 97.5])]


def _batch_sizes(size: int) -> list[int]:
    step = max(1, _CELLS_AT_ONCE // size)
    return [min(step, RESAMPLES - done) for done in range(0, RESAMPLES, step)]


def _any(values: Floats) -> bool:
    return not np.isnan(values).all()


def _mean(samples: Floats, values: Floats) -> Floats:
    return (samples @ np.nan_to_num(values)) / (samples @ np.isfinite(values).astype(float))


def _shares(rows: Floats) -> Floats:
    return rows / rows.sum(axis=1, keepdims=True)


def per_class(scores: Scores) -> dict[str, dict[str, float]]:
    figures = np.vstack(scores.per_class(np.ones((1, scores.size)))).T.tolist()
    rows = sorted(zip(scores.classes, figures, strict=True), key=lambda row: _order(row[0]))
    return {
        name: {"precision": precision, "recall": recall, "f1": f1, "support": int(support)}
        for name, (precision, recall, f1, support) in rows
    }


def confusion(results: Sequence[ClaimResult]) -> dict[str, dict[str, int]]:
    """Counts by gold class, then by the verdict given."""
    counts = Counter((result["gold"], result["verdict"] or NO_ANSWER) for result in results)
    rows = sorted({gold for gold, _ in counts}, key=_order)
    columns = rows + sorted({called for _, called in counts} - set(rows), key=_order)
    return {gold: {called: counts[gold, called] for called in columns} for gold in rows}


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


def _order(name: str) -> tuple[int, bool, str]:
    return _FIRST.get(name, len(_FIRST)), name == NO_ANSWER, name


SIGNIFICANCE = 0.05


def compare(first: Sequence[ClaimResult], second: Sequence[ClaimResult]) -> dict[str, Any]:
    """Compare two runs' per-claim results, fresh or read back from JSON.

    Each metric that both have gets `first`, `second`, `difference` (first − second), a paired
    bootstrap `interval`, a paired permutation test's `p_value`, and `significant`.
    """
    if not first or _claims(first) != _claims(second):
        raise InputError("The two runs were not scored on the same test set.")
    size, ours, theirs = len(first), Scores(first), Scores(second)
    our_scores, their_scores = ours.whole(), theirs.whole()
    our_draws, their_draws = ours.over(resamples(size)), theirs.over(resamples(size))
    # If the systems were alike, trading their answers to any claim would change nothing.
    pooled = Scores([*first, *second])
    kept = pooled.over(np.hstack([tosses, 1 - tosses]) for tosses in coin_tosses(size))
    traded = pooled.over(np.hstack([1 - tosses, tosses]) for tosses in coin_tosses(size))

    metrics, skipped = {}, {}
    for key in METRICS:
        if key not in our_scores or key not in their_scores:
            if key in our_scores or key in their_scores:
                skipped[key] = "only one run has it"
        elif key in JUDGED and first[0].get("judge") != second[0].get("judge"):
            skipped[key] = "the runs had different judges"
        else:
            difference = our_scores[key] - their_scores[key]
            as_large = ~(np.abs(kept[key] - traded[key]) < abs(difference) - 1e-12)
            p_value = float((1 + as_large.sum()) / (1 + len(as_large)))
            metrics[key] = {
                "first": our_scores[key],
                "second": their_scores[key],
                "difference": difference,
                "interval": interval(our_draws[key] - their_draws[key]),
                "p_value": p_value,
                "significant": p_value < SIGNIFICANCE,
            }
    return {"claims": size, "metrics": metrics, "skipped": skipped}


def compare_all(runs: Mapping[str, Sequence[ClaimResult]]) -> list[dict[str, Any]]:
    """`compare` for every pair of runs, which are named by `first` and `second`.

    Each metric gains `p_adjusted`, by Holm's method over the pairs, and that decides `significant`.
    """
    pairs: list[dict[str, Any]] = [
        {"first": first, "second": second} | compare(runs[first], runs[second])
        for first, second in combinations(runs, 2)
    ]
    for key in METRICS:
        tests = [pair["metrics"][key] for pair in pairs if key in pair["metrics"]]
        adjusted = 0.0
        for done, test in enumerate(sorted(tests, key=lambda test: test["p_value"])):
            adjusted = min(1.0, max(adjusted, (len(tests) - done) * test["p_value"]))
            test.update(p_adjusted=adjusted, significant=adjusted < SIGNIFICANCE)
    return pairs


def _claims(results: Sequence[ClaimResult]) -> list[tuple[Any, ...]]:
    return [(result.get("id"), result.get("claim"), result["gold"]) for result in results]
