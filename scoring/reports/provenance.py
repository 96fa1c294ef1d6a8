"""What made a run, in words, and how much its scores vary when it is repeated."""

import json
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

from scoring.metrics.catalogue import METRICS, TITLES
from scoring.metrics.evaluation import Evaluation
from scoring.reports.tables import Table

Json = dict[str, Any]


def record_lines(record: Mapping[str, Any]) -> list[str]:
    """Describe a run's record, a sentence for each part that it has."""
    code = [f"{file} ({digest})" for file, digest in record.get("code", {}).items()]
    params = [
        f"{key}={json.dumps(value, ensure_ascii=False)}"
        for key, value in record.get("params", {}).items()
    ]
    inherited = [
        f"{count:,} from version {version}"
        for version, count in record.get("inherited", {}).items()
    ]
    parts = {
        "System": f"{record['system']}, version {record['version']}",
        "Answers kept from other versions": ", ".join(inherited),
        "Model": record.get("model"),
        "Endpoint": record.get("endpoint"),
        "Params": ", ".join(params),
        "Code": ", ".join(code),
        "Environment variables": ", ".join(record.get("settings", ())),
        "Evidence library": record.get("library"),
        "Gold's hash": record.get("gold"),
        "FactBenchmark release": record.get("release"),
        "Spent": _spent(record["spent"]) if record.get("spent") else "",
    }
    return [f"{title}: {text}." for title, text in parts.items() if text]


def _spent(spent: Mapping[str, float]) -> str:
    amounts = [f"{spent['calls']:,.0f} {'call' if spent['calls'] == 1 else 'calls'}"]
    if "tokens" in spent:
        amounts.append(f"{spent['tokens']:,.0f} tokens")
    if "cost" in spent:
        amounts.append(f"${spent['cost']:,.4f}")
    text = ", ".join(amounts)
    if spent.get("unpriced_calls") and len(amounts) > 1:
        text += (
            f", and whatever was billed for the {spent['unpriced_calls']:,.0f} that gave no amount"
        )
    return text


def spread(runs: Sequence[Evaluation]) -> Json:
    """Measure how two or more runs of one system on the same claims differ.

    `unsteady_claims` lists the ids of the claims that did not get the same verdict every time.
    """
    scores: dict[str, list[Any]] = {key: [run.report.get(key) for run in runs] for key in METRICS}
    by_claim = zip(*(run.claims for run in runs), strict=True)
    return {
        "runs": len(runs),
        "metrics": {
            key: {
                "values": values,
                "mean": fmean(values),
                "sd": stdev(values),
                "low": min(values),
                "high": max(values),
            }
            for key, values in scores.items()
            if None not in values
        },
        "unsteady_claims": [
            results[0]["id"]
            for results in by_claim
            if len({result.get("verdict") for result in results}) > 1
        ],
    }


def spread_table(repeats: Mapping[str, Any]) -> Table:
    """Lay out what `spread` measured."""
    return Table(
        title=f"Spread over {repeats['runs']} runs",
        header=["", "Mean", "SD", "Lowest", "Highest"],
        rows=[
            [TITLES[key], *(f"{row[name]:.4f}" for name in ("mean", "sd", "low", "high"))]
            for key, row in repeats["metrics"].items()
        ],
        note=f"Claims whose verdict changed between runs: {len(repeats['unsteady_claims']):,}. "
        "The other figures are the first run's.",
    )
