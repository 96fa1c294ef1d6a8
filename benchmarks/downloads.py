"""Any leaderboard as a CSV file, a LaTeX table or an SVG figure. No Django."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from claims.formats.cells import escape_cell

FIGURE_ROWS = 30
MOST_STEPS = 5  # between the least and the greatest value on a figure's axis
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)

Row = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Table:
    """Each row has `rank`, the `names` and the `scores`. CSV takes its other keys too.

    The first score is the one that ranks, and has its interval in `KEY_low` and `KEY_high`.
    """

    title: str
    rows: Sequence[Row]
    names: Mapping[str, str]  # key and heading
    scores: Mapping[str, str]
    interval: str  # its level, as in "95%"
    places: int

    @property
    def score(self) -> str:
        return next(iter(self.scores))

    def ends(self, row: Row) -> tuple[float, float]:
        return row[f"{self.score}_low"], row[f"{self.score}_high"]


def as_csv(table: Table) -> str:
    text = io.StringIO()
    keys = ["rank", *table.names, *(key for row in table.rows for key in row), *table.scores]
    writer = csv.DictWriter(text, list(dict.fromkeys(keys)))
    writer.writeheader()
    for row in table.rows:
        writer.writerow({key: _csv_cell(value) for key, value in row.items()})
    return "\ufeff" + text.getvalue()  # Excel needs the mark to read UTF-8


def as_latex(table: Table) -> str:
    def number(value: float | None) -> str:
        places = 0 if isinstance(value, int) else table.places
        return "--" if value is None else f"${value:z.{places}f}$"

    def cells(row: Row) -> list[str]:
        first, *others = (number(row[key]) for key in table.scores)
        ends = "--" if row[table.score] is None else " to ".join(map(number, table.ends(row)))
        names = (latex_text(row[key]) for key in table.names)
        return [str(row["rank"] or "--"), *names, first, ends, *others]

    first, *others = table.scores.values()
    headings = ["Rank", *table.names.values(), first, f"{table.interval} interval", *others]
    alignment = "r" + "l" * len(table.names) + "r" * (len(table.scores) + 1)
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table*}",
        r"\centering\small",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        " & ".join(map(latex_text, headings)) + r" \\",
        r"\midrule",
        *(" & ".join(cells(row)) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        rf"\caption{{{latex_text(table.title)}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def as_figure(table: Table) -> str:
    """The leading rows' scores and intervals. Rows with no rank are grey."""
    scored = [row for row in table.rows if row[table.score] is not None]
    rows = scored[:FIGURE_ROWS]
    values = [value for row in rows for value in (row[table.score], *table.ends(row))]
    ticks, tick_places = _axis(min([0, *values]), max([0, *values]))
    low, high = ticks[0], ticks[-1]
    left, width = 330, 330  # of the plot, in pixels
    top, row_height = 44, 24
    bottom = top + row_height * len(rows)

    def x(value: float) -> float:
        return round(left + width * (value - low) / (high - low), 1)

    def text(across: float, down: float, words: str, anchor: str = "start") -> str:
        return f'<text x="{across}" y="{down}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [f'<g font-weight="bold" font-size="14">{text(12, 24, _line(table.title, 85))}</g>']
    for tick in ticks:
        parts.append(f'<path d="M{x(tick)} {top}V{bottom}" stroke="#ddd"/>')
        parts.append(text(x(tick), bottom + 16, f"{tick:z.{tick_places}f}", "middle"))
    for place, row in enumerate(rows):
        y = top + row_height * place + row_height // 2
        colour = "#3538a8" if row["rank"] else "#888"
        start, end = map(x, table.ends(row))
        name = " · ".join(dict.fromkeys(row[key] for key in table.names))
        parts += [
            text(28, y + 4, str(row["rank"] or "–"), "end"),
            text(38, y + 4, _line(name, 44)),
            f'<path d="M{start} {y}H{end}" stroke="{colour}" stroke-width="8" opacity=".35"/>',
            f'<circle cx="{x(row[table.score])}" cy="{y}" r="4" fill="{colour}"/>',
            text(728, y + 4, f"{row[table.score]:z.{table.places}f}", "end"),
        ]
    caption = f"{table.scores[table.score]}, with its {table.interval} interval"
    if len(scored) > len(rows):
        caption += f" (the first {len(rows)} of {len(scored):,})"
    parts.append(text(left + width / 2, bottom + 36, caption, "middle"))
    size = f'width="740" height="{bottom + 48}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 740 {bottom + 48}" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="12">\n<rect {size} fill="#fff"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def _axis(low: float, high: float) -> tuple[list[float], int]:
    """Give round ticks that span the range, and the decimal places that show them exactly."""
    high = high if high > low else low + 1
    least_step = (high - low) / MOST_STEPS
    power = 10.0 ** math.floor(math.log10(least_step))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= least_step)
    numbers = range(math.floor(low / step), math.ceil(high / step) + 1)
    return [number * step for number in numbers], max(0, -math.floor(math.log10(step)))


# By suffix: the writer, and its media type.
FORMATS = {
    "csv": (as_csv, "text/csv"),
    "tex": (as_latex, "application/x-tex"),
    "svg": (as_figure, "image/svg+xml"),
}


def _csv_cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return escape_cell(value) if isinstance(value, str) else value


def latex_text(text: str) -> str:
    return _line(text, 200).translate(_LATEX)


def _line(text: str, length: int) -> str:
    """Fit text on one line, without the control characters that XML and LaTeX refuse."""
    text = re.sub(r"[\s\x00-\x1f\x7f\ufffe\uffff]+", " ", text)
    return text if len(text) <= length else text[: length - 1] + "…"
