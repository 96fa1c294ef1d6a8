"""A report in words: as a table for the terminal, and as one page that loads nothing else."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from scoring.metrics.catalogue import AVERITEC, EV2R, GROUPS, RETRIEVAL, TITLES
from scoring.metrics.effort import effort_line
from scoring.metrics.evaluation import Evaluation
from scoring.metrics.provenance import record_lines, spread_table
from scoring.metrics.statistics import costliest_mistakes
from scoring.metrics.tables import Report, Table, calibration_table, group_tables


def scored_groups(report: Report) -> dict[str, list[str]]:
    groups = {
        name: [key for key in keys if report.get(key) is not None] for name, keys in GROUPS.items()
    }
    return {name: keys for name, keys in groups.items() if keys}


def summary(report: Report) -> str:
    text = f"{report['claims']:,} claim{'s' * (report['claims'] != 1)}"
    text += f", matched by {report['matched_by']}."
    if partial := report.get("partial"):
        text += f" This run is partial: the test set has {partial['of']:,}."
    if faults := [f"{report[kind]:,} {kind}" for kind in ("missing", "unreadable") if report[kind]]:
        text += f" Counted as wrong: {' and '.join(faults)}."
    if report["ungraded"]:
        text += f" With no ECS grade, counted as 0: {report['ungraded']:,}."
    if report.get("effort"):
        text += f"\n{effort_line(report['effort'])}"
    return text


def notes(report: Report) -> list[str]:
    """How the scores were made, and why any is absent."""
    methods = {"text_variant": "BLEU and ROUGE variant", "bertscore_model": "BERTScore model"}
    methods["judge"] = "Judge"
    lines = [f"{title}: {report[key]}." for key, title in methods.items() if report[key]]
    made_by = record_lines(report["record"]) if report.get("record") else []
    return made_by + lines + skipped_notes(report["skipped"], "No")


def skipped_notes(skipped: Mapping[str, str], opening: str) -> list[str]:
    short = dict.fromkeys(RETRIEVAL, "R@k") | dict.fromkeys(AVERITEC, "AVeriTeC score")
    short |= dict.fromkeys(EV2R, "Ev2R") | {f"rouge_{order}": "ROUGE" for order in "12l"}
    titles: dict[str, dict[str, None]] = defaultdict(dict)
    for key, reason in skipped.items():
        if not reason.startswith("it is for"):  # another data set's own metric
            titles[reason][short.get(key) or TITLES.get(key, key)] = None
    return [f"{opening} {', '.join(names)}: {reason}." for reason, names in titles.items()]


def finding(comparison: Report, first: str, second: str) -> str:
    """What the comparison says of its leading metric."""
    if not comparison["metrics"]:
        return "The two runs have no metric in common."
    key, row = next(iter(comparison["metrics"].items()))
    chance = f"p = {row['p_value']:.3f}" if row["p_value"] >= 0.001 else "p < 0.001"
    if row["significant"]:
        ahead = first if row["difference"] > 0 else second
        return f"{ahead} is ahead on {TITLES[key]} by more than chance ({chance})."
    return f"The difference in {TITLES[key]} could be chance ({chance})."


def further_tables(report: Report) -> list[Table]:
    calibration = [calibration_table(report["calibration"])] if report["calibration"] else []
    repeats = [spread_table(report["repeats"])] if report.get("repeats") else []
    return repeats + calibration + group_tables(report)


def report_table(report: Report) -> str:
    lines = [summary(report)]
    for group, keys in scored_groups(report).items():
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
    for table in further_tables(report):
        lines += ["", table.text()]
    return "\n".join([*lines, "", *notes(report)]).rstrip()


def comparison_table(comparison: Report, first: str, second: str) -> str:
    lines = [f"{'':18}{'first':>8}{'second':>8}  difference   95% interval             p"]
    for key, row in comparison["metrics"].items():
        low, high = row["interval"]
        lines.append(
            f"{TITLES[key]:18}{row['first']:8.4f}{row['second']:8.4f}{row['difference']:+12.4f}   "
            f"{low:+.4f} to {high:+.4f}  {row['p_value']:.4f}{' *' * row['significant']}"
        )
    lines += ["", "* More than chance, at the 5% level."]
    lines += skipped_notes(comparison["skipped"], "No comparison of")
    return "\n".join([*lines, finding(comparison, first, second)])


def report_page(
    test_set: str,
    runs: Mapping[str, Evaluation],
    comparison: Report | None = None,
    field: Sequence[Table] = (),
) -> str:
    """One run by name, two with their `comparison`, or a `field`. The page shows gold labels."""
    templates = Environment(
        loader=PackageLoader("scoring.metrics"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["score"] = lambda value: f"{value:.3f}".replace("-", "−")
    templates.filters["signed"] = lambda value: f"{value:+.3f}".replace("-", "−")
    templates.filters["percent"] = lambda share: f"{min(1, max(0, share)):.0%}"
    templates.filters["extent"] = lambda share: f"{min(1, max(0, share)):.1%}"
    templates.filters["words"] = lambda name: (name or "no answer").replace("_", " ")
    wording = (finding, notes, skipped_notes, summary)
    parts = (scored_groups, costliest_mistakes, further_tables)
    templates.globals |= {helper.__name__: helper for helper in (*wording, *parts)}
    templates.globals["TITLES"] = TITLES
    page = templates.get_template("report.html")
    return page.render(test_set=test_set, runs=runs, comparison=comparison, field=field)
