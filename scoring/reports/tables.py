"""Tables that set runs, or parts of a run, side by side. The terminal and the page share them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from scoring.reports.page import in_words
from scoring.scorecard.figures import DEFAULT_HEADLINE, EFFORT, FIGURES, Figure, headlines

Report = Mapping[str, Any]

CHANGES_SHOWN = 10  # of each kind
LONGEST_CLAIM = 70


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""

    def text(self) -> str:
        rows = [["".join(filter(str.isprintable, cell)) for cell in row] for row in self.rows]
        rows.insert(0, self.header)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join(["", row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
            for row in rows
        ]
        return "\n".join(filter(None, [self.title, *lines, self.note]))


def side_by_side(title: str, reports: Mapping[str, Report]) -> Table:
    """A row for each report, with the prominent figures that any of them has."""
    shown = [
        figure
        for figure in FIGURES.values()
        if figure.prominent or figure.beside_rank
        if any(one.get(figure.name) is not None for one in reports.values())
    ]
    rows = [
        [name, f"{report['claims']:,}", *(_score(report, figure) for figure in shown)]
        for name, report in reports.items()
    ]
    header = ["", "Claims", *(figure.title for figure in shown)]
    return Table(title, header, rows, "95% intervals are in brackets.")


def group_tables(report: Report) -> list[Table]:
    tables = []
    for column, slices in report.get("by", {}).items():
        table = side_by_side(f"By {column}", slices)
        notes = [table.note]
        if report.get(DEFAULT_HEADLINE) is not None:
            notes += _slice_notes(slices, list(report["per_class"]))
        tables.append(table._replace(note=" ".join(notes)))
    return tables


def _slice_notes(slices: Mapping[str, Report], classes: list[str]) -> list[str]:
    notes = []
    if any(not part["classes"] for part in slices.values()):
        notes.append("A slice of one class has no macro F1.")
    if any(0 < len(part["classes"]) < len(classes) for part in slices.values()):
        notes.append("A slice's macro F1 is over the classes that it has.")
    gaps = {value: part["gap"] for value, part in slices.items() if part["gap"]}
    for value, gap in gaps.items():
        if gap["significant"]:
            low, high = gap["interval"]
            notes.append(
                f"Macro F1 on {value} is clearly {'higher' if low > 0 else 'lower'} than on the "
                f"rest: {gap['difference']:+.3f} ({low:+.3f} to {high:+.3f})."
            )
    if gaps and not any(gap["significant"] for gap in gaps.values()):
        notes.append("No slice clearly differs from the rest in macro F1.")
    return notes


def change_tables(pair: Report) -> list[Table]:
    """The claims that the second of two runs mended, and those that it broke."""
    tables = []
    for kind in ("mended", "broke"):
        rows = [
            [
                shorten(change["claim"] or change["id"], LONGEST_CLAIM),
                *(in_words(change[key]) for key in ("gold", "first", "second")),
            ]
            for change in pair[kind][:CHANGES_SHOWN]
        ]
        count = len(pair[kind])
        title = f"Claims that {pair['second']} {kind}: {count:,}"
        note = f"These are the first {len(rows)}; --json lists all." if count > len(rows) else ""
        if rows:
            tables.append(Table(title, ["Claim", "Gold", "Before", "After"], rows, note))
    return tables


def shorten(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 1]}…"


def calibration_table(calibration: Report) -> Table:
    rows = [
        [
            f"{band['low']:.1f} to {band['high']:.1f}",
            f"{band['claims']:,}",
            *(f"{band[name]:.3f}" for name in ("confidence", "accuracy")),
        ]
        for band in calibration["bands"]
    ]
    note = "Expected calibration error {ece:.4f}; Brier score {brier:.4f}.".format(**calibration)
    return Table("Calibration", ["Confidence", "Claims", "Mean", "Accuracy"], rows, note)


def field_tables(reports: Mapping[str, Report], pairs: Sequence[Report]) -> list[Table]:
    """Three or more runs, best first on the first metric that they all have, and each pair."""
    candidates = sorted(FIGURES.values(), key=lambda figure: not figure.prominent)
    shared = [
        figure.name
        for figure in candidates
        if figure.name in headlines() and all(figure.name in pair["metrics"] for pair in pairs)
    ]
    if not shared:
        return [side_by_side("Runs", reports)._replace(note="They have no metric in common.")]
    key = shared[0]
    ranked = dict(sorted(reports.items(), key=lambda run: -run[1][key]))
    rows = []
    for pair in sorted(pairs, key=lambda pair: -abs(pair["metrics"][key]["difference"])):
        test = pair["metrics"][key]
        if test["difference"] < 0:
            higher, lower, sign = pair["second"], pair["first"], -1
        else:
            higher, lower, sign = pair["first"], pair["second"], 1
        low, high = sorted(sign * end for end in test["interval"])
        rows.append(
            [
                f"{higher} over {lower}",
                f"{sign * test['difference']:+.4f}",
                f"{low:+.4f} to {high:+.4f}",
                *(f"{test[name]:.4f}" for name in ("p_value", "p_adjusted")),
                "yes" if test["significant"] else "no",
            ]
        )
    header = ["", "Difference", "95% interval", "p", "Corrected p", "More than chance"]
    note = f"Paired tests, corrected for {len(pairs)} comparisons by Holm's method."
    title = f"Pairs, on {FIGURES[key].title}"
    return [side_by_side("Runs", ranked), Table(title, header, rows, note)]


def _score(report: Report, figure: Figure) -> str:
    value = report.get(figure.name)
    if value is None or figure.group == EFFORT:
        return figure.text(value)
    low, high = report["intervals"][figure.name]
    return f"{figure.text(value)} ({figure.text(low)} to {figure.text(high)})"
