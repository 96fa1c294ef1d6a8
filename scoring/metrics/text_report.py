"""Reports for the terminal."""

from scoring.metrics import wording
from scoring.metrics.wording import TITLES, Report


def report_table(report: Report) -> str:
    lines = [wording.summary(report)]
    for group, keys in wording.scored_groups(report).items():
        lines += ["", f"{group:20}{'score':>8}   95% interval"]
        for key in keys:
            low, high = report["intervals"][key]
            lines.append(f"  {TITLES[key]:18}{report[key]:8.4f}   {low:.4f} to {high:.4f}")
    if report["per_class"]:
        width = max(18, *map(len, report["per_class"]))
        lines += ["", f"{'Classes':{width + 2}}{'F1':>8}  precision  recall  claims"]
        lines += [
            f"  {name:{width}}{row['f1']:8.4f}{row['precision']:11.4f}{row['recall']:8.4f}"
            f"{row['support']:8,}"
            for name, row in report["per_class"].items()
        ]
    return "\n".join([*lines, "", *wording.notes(report)]).rstrip()


def comparison_table(comparison: Report, first: str, second: str) -> str:
    lines = [f"{'':18}{'first':>8}{'second':>8}  difference   95% interval             p"]
    for key, row in comparison["metrics"].items():
        low, high = row["interval"]
        lines.append(
            f"{TITLES[key]:18}{row['first']:8.4f}{row['second']:8.4f}{row['difference']:+12.4f}   "
            f"{low:+.4f} to {high:+.4f}  {row['p_value']:.4f}{' *' * row['significant']}"
        )
    lines += ["", "* More than chance, at the 5% level."]
    lines += wording.skipped_notes(comparison["skipped"], "No comparison of")
    return "\n".join([*lines, wording.finding(comparison, first, second)])
