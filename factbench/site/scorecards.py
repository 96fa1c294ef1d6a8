"""Scorecards as pages show them. Benchmarks and test sets share these, and their templates.

The templates are in templates/site/scorecard/. Every figure comes from `scoring.scorecard.figures`.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from factbench.site.charts import Scale
from scoring.scorecard.figures import FIGURES, Figure

BESIDE = 3  # figures beside the one that ranks
SHADES = 4


class Cell(NamedTuple):
    figure: Figure
    value: float
    low: float
    high: float

    @property
    def text(self) -> str:
        return self.figure.text(self.value)

    @property
    def range(self) -> str:
        return f"{self.figure.text(self.low)} to {self.figure.text(self.high)}"


def cells_of(row: Mapping[str, Any], figures: Iterable[Figure]) -> dict[str, Cell]:
    """The figures that a row has, from its keys `X`, `X_low` and `X_high`."""
    cells = {}
    for figure in figures:
        name = figure.name
        if row.get(name) is not None:
            cells[name] = Cell(figure, row[name], low=row[f"{name}_low"], high=row[f"{name}_high"])
    return cells


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One row of a board: an agent, or a run."""

    subject: Any  # what the board's `subject_template` is given
    cells: dict[str, Cell]
    rank: int | None = None
    rank_best: int | None = None
    rank_worst: int | None = None
    coverage: float | None = None
    section: str = ""
    link: str = ""  # to the whole of its scorecard


@dataclass(frozen=True, kw_only=True)
class BoardView:
    """A page of a board."""

    subject_title: str
    subject_template: str
    ranked_by: Figure
    entries: Sequence[Entry]
    confidence: float
    line: Cell | None = None  # what never reading a claim would score
    line_title: str = ""

    @property
    def line_value(self) -> float | None:
        return self.line.value if self.line else None

    @property
    def figures(self) -> list[Figure]:
        names = {name for entry in self.entries for name in entry.cells}
        return [figure for name, figure in FIGURES.items() if name in names]

    @property
    def beside(self) -> list[Figure]:
        others = [figure for figure in self.figures if figure != self.ranked_by]
        always = [figure for figure in others if figure.beside_rank]
        return [*always, *(figure for figure in others if figure.prominent)][:BESIDE]

    @property
    def sections(self) -> list[tuple[str, list[tuple[Entry, Cell | None, list[Cell | None]]]]]:
        """Each heading with its entries, their ranking figure and the figures beside it."""
        beside, ranking = self.beside, self.ranked_by.name
        return [
            (heading, [(one, one.cells.get(ranking), _pick(one, beside)) for one in entries])
            for heading, entries in groupby(self.entries, lambda entry: entry.section)
        ]

    @property
    def groups(self) -> list[dict[str, Any]]:
        """A table for each group of figures, such as those of evidence."""
        groups = []
        for title, grouped in groupby(self.figures, lambda figure: figure.group):
            figures = list(grouped)
            rows = [(entry, _pick(entry, figures)) for entry in self.entries]
            rows = [(entry, cells) for entry, cells in rows if any(cells)]
            groups.append({"title": title, "figures": figures, "rows": rows})
        return groups

    @property
    def scale(self) -> Scale:
        """A scale from the tenth below every interval, up to the figure's best."""
        cells = [self.line, *(entry.cells.get(self.ranked_by.name) for entry in self.entries)]
        lowest = min((cell.low for cell in cells if cell), default=self.ranked_by.least)
        highest = max((cell.high for cell in cells if cell), default=1)
        top = self.ranked_by.most if math.isfinite(self.ranked_by.most) else highest
        return Scale(min(math.floor(10 * lowest) / 10, top - 0.1), top, step=0.1)


def _pick(entry: Entry, figures: Iterable[Figure]) -> list[Cell | None]:
    return [entry.cells.get(figure.name) for figure in figures]


class Gap(NamedTuple):
    """One figure of two agents or runs, and the first less the second."""

    figure: Figure
    first: float
    second: float
    value: float
    low: float
    high: float
    is_clear: bool

    @property
    def texts(self) -> dict[str, str]:
        numbers = ("first", "second", "value", "low", "high")
        return {name: self.figure.text(getattr(self, name)) for name in numbers}

    @property
    def favours_first(self) -> bool:
        return self.value > 0 if self.figure.higher_is_better else self.value <= 0

    @property
    def reach(self) -> Scale:
        """The scale to draw it on. Figures from 0 to 1 share one, and an amount has its own."""
        end = max(abs(self.low), abs(self.high), 0.5 if math.isfinite(self.figure.most) else 1e-9)
        return Scale(-end, end, step=end)


@dataclass(frozen=True, kw_only=True)
class Side:
    """One of two agents or runs that are compared."""

    name: str
    summary: str = ""
    confusion: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    bands: Sequence[Mapping[str, Any]] = ()  # accuracy by influence

    @property
    def matrix(self) -> dict[str, Any] | None:
        return matrix(self.confusion)


def matrix(confusion: Mapping[str, Mapping[str, float]]) -> dict[str, Any] | None:
    """A confusion table for its template, with each cell shaded by its share of its row."""
    if not confusion:
        return None
    rows = []
    for reference, counts in confusion.items():
        total = sum(counts.values()) or 1
        cells = [
            {
                "count": count,
                "right": called == reference,
                "shade": min(math.ceil(SHADES * round(count) / total), SHADES),
            }
            for called, count in counts.items()
        ]
        rows.append((reference, cells))
    return {"verdicts": list(next(iter(confusion.values()))), "rows": rows}
