"""A report in words: as a table for the terminal, and as one page that loads nothing else."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from scoring.metrics.catalogue import AVERITEC, EV2R, GROUPS, RETRIEVAL, TITLES
from scoring.metrics.effort import effort_line
from scoring.metrics.evaluation import Evaluation
from scoring.metrics.hotspot import costliest_mistakes
from scoring.reports.page import in_words, render
from scoring.reports.provenance import record_lines, spread_table
from scoring.reports.tables import (
    Report,
    Table,
    calibration_table,
    change_tables,
    field_tables,
    group_tables,
)
from scoring.scorecard.figures import EFFORT, FIGURES


def scored_groups(report: Report) -> dict[str, list[str]]:
    groups = {
        name: [key for key in keys if report.get(key) is not None] for name, keys in GROUPS.items()
    }
    return {name: keys for name, keys in groups.items() if keys and name != EFFORT}


def summary(report: Report) -> str:
    text = "1 claim" if report["claims"] == 1 else f"{report['claims']:,} claims"
    text += f", matched by {report['matched_by']}."
    if partial := report.get("partial"):
        text += f" This run is partial: the test set has {partial['of']:,}."
    if faults := [f"{report[kind]:,} {kind}" for kind in ("missing", "unreadable") if report[kind]]:
        text += f" Counted as wrong: {' and '.join(faults)}."
    if report["ungraded"]:
        text += f" With no ECS grade, counted as 0: {report['ungraded']:,}."
    if report.get("ev2r_ungraded"):
        text += f" With no Ev2R grade, counted as 0: {report['ev2r_ungraded']:,}."
    if constant := report.get("constant_verdict"):
        text += f" Always saying {in_words(constant)} gets a macro F1 of "
        text += f"{report['constant_accuracy']:.3f}."
    if remark := lookup_remark(report):
        text += f"\n{remark}"
    if report.get("effort"):
        text += f"\n{effort_line(report['effort'])}"
    return text


def lookup_remark(report: Report) -> str:
    """What the run's citations say of its scores, if any of them gives a verdict away."""
    cited = {
        "looked_up": "the claim's own fact-check",
        "cites_publisher": "the fact-check's publisher",
        "cites_later": "evidence dated after the claim",
    }
    shares = [f"{report[key]:.1%} cite {what}" for key, what in cited.items() if report.get(key)]
    if not shares:
        return ""
    text = f"Of its answers, {'; '.join(shares)}."
    if (rest := report.get("without_lookups")) is not None:
        text += f" {TITLES[report['headline']]} without them is {rest:.3f}."
    return f"{text} A system can also look a verdict up without citing it."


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
        # Nobody misses another data set's own metric, or a cost that they never stated.
        if not reason.startswith("it is for") and not reason.endswith("do not state it"):
            titles[reason][short.get(key) or TITLES.get(key, key)] = None
    return [f"{opening} {', '.join(names)}: {reason}." for reason, names in titles.items()]


def finding(comparison: Report, first: str, second: str) -> str:
    """What the comparison says of its leading metric."""
    if not comparison["metrics"]:
        return "The two runs have no metric in common."
    key, row = next(iter(comparison["metrics"].items()))
    chance = f"p = {row['p_value']:.3f}" if row["p_value"] >= 0.001 else "p < 0.001"
    if row["significant"]:
        higher, lower = (first, second) if row["difference"] > 0 else (second, first)
        ahead = higher if FIGURES[key].higher_is_better else lower
        return f"{ahead} is ahead on {TITLES[key]} by more than chance ({chance})."
    return f"The difference in {TITLES[key]} could be chance ({chance})."


def further_tables(report: Report) -> list[Table]:
    calibration = [calibration_table(report["calibration"])] if report["calibration"] else []
    repeats = [spread_table(report["repeats"])] if report.get("repeats") else []
    return repeats + calibration + group_tables(report)


def report_table(report: Report) -> str:
    lines = [summary(report)]
    for group, keys in scored_groups(report).items():
        lines += ["", f"{group:24}{'score':>8}   95% interval"]
        for key in keys:
            low, high = report["intervals"][key]
            lines.append(f"  {TITLES[key]:22}{report[key]:8.4f}   {low:.4f} to {high:.4f}")
    if report["per_class"]:
        width = max(22, *map(len, report["per_class"]))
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
    lines = [f"{'':22}{'first':>10}{'second':>10}  difference   95% interval             p"]
    for key, row in comparison["metrics"].items():
        low, high = row["interval"]
        mark = " *" if row["significant"] else ""
        lines.append(
            f"{TITLES[key]:22}{row['first']:10.4f}{row['second']:10.4f}{row['difference']:+12.4f}"
            f"   {low:+.4f} to {high:+.4f}  {row['p_value']:.4f}{mark}"
        )
    lines += ["", "* More than chance, at the 5% level."]
    lines += skipped_notes(comparison["skipped"], "No comparison of")
    for table in change_tables(comparison):
        lines += ["", table.text()]
    return "\n".join([*lines, "", finding(comparison, first, second)])


def report_text(runs: Mapping[str, Evaluation], pairs: Sequence[Report]) -> str:
    """For the terminal: one or two runs in full, or more side by side."""
    reports = {name: run.report for name, run in runs.items()}
    if len(runs) <= 2:
        sections = [f"{name}\n{report_table(report)}" for name, report in reports.items()]
        sections += [comparison_table(pair, *runs) for pair in pairs]
        return "\n\n".join(sections)
    tables = field_tables(reports, pairs) + [
        table._replace(title=f"{table.title}: {name}")
        for name, report in reports.items()
        for table in group_tables(report)
    ]
    summaries = "\n".join(f"{name}: {summary(report)}" for name, report in reports.items())
    return "\n\n".join([*(table.text() for table in tables), summaries])


def report_page(test_set: str, runs: Mapping[str, Evaluation], pairs: Sequence[Report]) -> str:
    """Write runs as one HTML page, which shows gold labels.

    Args:
        test_set: The name of the test set.
        runs: Each run, by its name.
        pairs: The comparison of each pair of runs.
    """
    reports = {name: run.report for name, run in runs.items()}
    return render(
        "evaluation.html",
        test_set=test_set,
        runs=runs,
        comparison=pairs[0] if len(runs) == 2 else None,
        field=field_tables(reports, pairs) if len(runs) > 2 else [],
        # The functions that the template calls:
        finding=finding,
        notes=notes,
        skipped_notes=skipped_notes,
        summary=summary,
        scored_groups=scored_groups,
        costliest_mistakes=costliest_mistakes,
        further_tables=further_tables,
        change_tables=change_tables,
    )
