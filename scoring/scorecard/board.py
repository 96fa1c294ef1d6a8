"""A scorecard as named columns, which is how it is shown, exported and stored."""

import io
import json
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from scoring.arrays import Floats
from scoring.scorecard.figures import FIGURES, Figure
from scoring.scorecard.intervals import Interval

FORMAT = 1  # raise it only if a stored name changes its meaning; a new name needs no new format
PROVISIONAL_BELOW = 30  # judged claims
NO_ANSWER = "no_answer"
RANKS = ("rank", "rank_best", "rank_worst")


@dataclass(frozen=True, kw_only=True)
class About:
    """What is published about a scorecard's sample, and the line to beat."""

    headline: str
    claims: int  # that count, judged or not
    judged: int  # those found unverifiable included
    unverifiable: int = 0
    passed_over: int = 0
    classes: list[str] = field(default_factory=list)  # of the confusion table
    classes_counted: list[str] = field(default_factory=list)  # in the macro figures
    classes_left_out: list[str] = field(default_factory=list)  # in use, but too rarely judged
    judged_twice: int = 0
    agreement: float | None = None  # how often two referees give one claim the same class
    # The one answer that does best on every claim, as a class and as a rating, and its headline.
    constant_verdict: str | None = None
    constant: float | None = None
    constant_accuracy: float | None = None
    constant_accuracy_low: float | None = None
    constant_accuracy_high: float | None = None


@dataclass(frozen=True)
class Scorecard:
    """A row for each agent with an answer, best first.

    The columns are `agent`, the three RANKS (0 for none), `overall` and each figure with its `_low`
    and `_high` (NaN if withheld), `claims`, `judged`, `coverage` and `provisional`.
    """

    about: About
    columns: dict[str, NDArray[Any]]
    confusion: Floats  # rows × the reference's class × the answer's, with no answer last

    def __len__(self) -> int:
        return len(self.columns["agent"])

    @property
    def figures(self) -> list[Figure]:
        """List the figures that this board has a column for, in the order of reports."""
        return [figure for name, figure in FIGURES.items() if name in self.columns]

    def place_of(self, agent: int) -> int | None:
        found = np.flatnonzero(self.columns["agent"] == agent)
        return int(found[0]) if len(found) else None

    def interval(self, place: int, name: str) -> Interval | None:
        if name not in self.columns or np.isnan(self.columns[name][place]):
            return None
        return Interval(*(float(self.columns[name + end][place]) for end in ("", "_low", "_high")))

    def rows(self, start: int = 0, stop: int | None = None) -> list[dict[str, Any]]:
        """Plain values by name, with None for a rank or a figure that there is not."""
        columns = []
        for name, column in self.columns.items():
            part = column[start:stop]
            lacking = part == 0 if name in RANKS else np.isnan(part)
            columns.append(np.where(lacking, None, part).tolist())  # type: ignore[call-overload]
        return [dict(zip(self.columns, row, strict=True)) for row in zip(*columns, strict=True)]

    def confusion_of(self, place: int) -> dict[str, dict[str, float]]:
        """Claims by the reference's class, then the answer's, less any row or column not in use."""
        names, cells = [*self.about.classes, NO_ANSWER], self.confusion[place]
        used = {*self.about.classes_counted, *self.about.classes_left_out}
        rows = [n for n, name in enumerate(self.about.classes) if name in used]
        shown = rows + [n for n in range(len(names)) if n not in rows and cells[rows, n].any()]
        return {names[row]: {names[n]: float(cells[row, n]) for n in shown} for row in rows}

    def per_class(self, place: int) -> dict[str, dict[str, float]]:
        """Precision, recall, F1 and support, for each class that the references use."""
        figures = {}
        for name, row in self.confusion_of(place).items():
            index = self.about.classes.index(name)
            right, real = row[name], sum(row.values())
            called = float(self.confusion[place, :, index].sum())
            figures[name] = {
                "precision": right / called if called else 0.0,
                "recall": right / real,
                "f1": 2 * right / (real + called),
                "support": round(real),
            }
        return figures

    def to_bytes(self) -> bytes:
        """NumPy's .npz. The rows are one array, whose fields have the columns' names."""
        about = json.dumps({"format": FORMAT, **asdict(self.about)}).encode()
        fields = np.dtype([(name, column.dtype) for name, column in self.columns.items()])
        rows = np.rec.fromarrays(list(self.columns.values()), dtype=fields)
        stored = io.BytesIO()
        np.savez(stored, about=np.frombuffer(about, np.uint8), rows=rows, confusion=self.confusion)
        return stored.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        arrays = np.load(io.BytesIO(stored), max_header_size=len(stored))
        about, rows = json.loads(arrays["about"].tobytes()), arrays["rows"]
        if about.pop("format") > FORMAT:
            raise ValueError("This scorecard was stored by a later release.")
        columns = {name: rows[name] for name in rows.dtype.names}
        return cls(About(**about), columns, arrays["confusion"])
