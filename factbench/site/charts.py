"""The geometry of the site's pictures, in percentages, so that each fits any width.

The SVG itself is in templates/site/charts/, where users' text is escaped like any other.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from scoring.models import HistoryPoint
from scoring.scorecard.intervals import Interval

MONTH_LABELS = 4  # as many as a phone has room for

Chart = dict[str, Any]


class Tick(NamedTuple):
    at: float
    label: str


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    step: float

    @classmethod
    def around(cls, *values: float) -> "Scale":
        """A scale that holds zero and the values, with ticks at round numbers."""
        low, high = min([0, *values]), max([0, *values])
        high = max(high, low + 0.1)
        rough = (high - low) / 4
        unit = 10 ** math.floor(math.log10(rough))
        return cls(low, high, next(unit * n for n in (1, 2, 5, 10) if unit * n >= rough * 0.8))

    def across(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def down(self, value: float) -> float:
        return round(100 - self.across(value), 2)

    @property
    def columns(self) -> list[Tick]:
        first, last = math.ceil(self.low / self.step), math.floor(self.high / self.step)
        values = (n * self.step for n in range(first, last + 1))
        return [Tick(self.across(value), f"{value:,g}".replace("-", "−")) for value in values]

    @property
    def rows(self) -> list[Tick]:
        return [Tick(round(100 - at, 2), label) for at, label in self.columns]


def bars(chances: Sequence[float], *, top: float = 0, marked: int | None = None) -> Chart:
    """Draw a bar for the probability of each tenth from false to true.

    Args:
        chances: The probabilities.
        top: The probability at the top of the picture. By default it is the greatest.
        marked: The index of a bar to pick out. By default all that are tall enough get a label.
    """
    top = top or max(chances)
    width = 100 / len(chances)
    return {
        "width": round(width - 1.2, 2),
        "bars": [
            {
                "value": cell / (len(chances) - 1),
                "chance": chance,
                "x": round(cell * width + 0.6, 2),
                "middle": round((cell + 0.5) * width, 2),
                "y": round(100 - max(100 * chance / top, 0.8), 2),
                "height": round(max(100 * chance / top, 0.8), 2),
                "labelled": chance >= 0.05 if marked is None else cell == marked,
                "faint": marked not in (None, cell),
            }
            for cell, chance in enumerate(chances)
        ],
    }


def race(timeline: dict[str, Any], names: dict[int, str]) -> Chart | None:
    """The leaders' running totals, from a board's stored timeline."""
    times = [datetime.fromisoformat(at) for at in timeline.get("at", [])]
    leaders = [leader for leader in timeline.get("leaders", []) if leader["agent"] in names]
    if len(times) < 2 or not leaders:
        return None
    scale = Scale.around(*(total for leader in leaders for total in leader["points"]))
    xs = [100 * step / (len(times) - 1) for step in range(len(times))]
    return {
        "rows": scale.rows,
        "columns": _time_ticks([times[0], times[0] + (times[-1] - times[0]) / 2, times[-1]]),
        "lines": [
            {
                "number": number,
                "name": names[leader["agent"]],
                "path": _path(zip(xs, map(scale.down, leader["points"]), strict=True)),
                "end": scale.down(leader["points"][-1]),
            }
            for number, leader in enumerate(leaders, start=1)
        ],
    }


def by_season(values: Mapping[str, Mapping[int, float]]) -> Chart | None:
    """A line for each agent's name, through its score in each season. All end in the latest."""
    seasons = {season for scores in values.values() for season in scores}
    first, last = min(seasons), max(seasons)
    if first == last:
        return None
    scale = Scale.around(*(value for scores in values.values() for value in scores.values()))
    middle = "" if (first + last) % 2 else f"Season {(first + last) // 2}"
    return {
        "rows": scale.rows,
        "columns": [Tick(0, f"Season {first}"), Tick(50, middle), Tick(100, f"Season {last}")],
        "lines": [
            {
                "number": number,
                "name": name,
                "path": _path(
                    (100 * (season - first) / (last - first), scale.down(value))
                    for season, value in scores.items()
                ),
                "end": scale.down(scores[last]),
            }
            for number, (name, scores) in enumerate(values.items(), start=1)
        ],
    }


def history(points: Sequence[HistoryPoint]) -> Chart | None:
    """A claim's consensus, which holds from one release to the next, in its 90% band."""
    if not points:
        return None
    # Releases come in bursts, which a clock's scale would squeeze into one line.
    xs = [100 * step / len(points) for step in range(len(points) + 1)]
    scale = Scale(0, 1, 0.5)

    def steps(field: str) -> list[tuple[float, float]]:
        heights = (scale.down(getattr(point, field)) for point in points)
        return [(x, y) for ends, y in zip(pairwise(xs), heights, strict=True) for x in ends]

    consensus = steps("truthiness")
    return {
        "rows": [Tick(0, "True"), Tick(50, "0.5"), Tick(100, "False")],
        "columns": _time_ticks([points[0].at, points[len(points) // 2].at, points[-1].at]),
        "band": _path(steps("truthiness_high") + steps("truthiness_low")[::-1]),
        "lines": [{"number": 1, "path": _path(consensus), "end": consensus[-1][1]}],
    }


def by_month(figures: Mapping[str, Interval], *, least: float) -> Chart | None:
    """Chart a figure and its interval by month, such as `2030-01`, on a scale from `least` to 1."""
    if not figures:
        return None
    scale = Scale(least, 1, step=0.25 if least == 0 else 1)
    every = math.ceil(len(figures) / MONTH_LABELS)
    return {
        "rows": scale.rows,
        "points": [
            {
                "label": f"{date.fromisoformat(month + '-01'):%b %Y}",
                "labelled": (len(figures) - 1 - place) % every == 0,
                "figure": figure,
                "x": round(100 * (place + 0.5) / len(figures), 2),
                "y": scale.down(figure.value),
                "low": scale.down(figure.low),
                "high": scale.down(figure.high),
            }
            for place, (month, figure) in enumerate(figures.items())
        ],
    }


def agreement(counts: Sequence[Sequence[int]]) -> Chart | None:
    """A dot for each pair of rating (up) and consensus (across), with the count as its area."""
    cells = [
        (rating, consensus, count)
        for rating, row in enumerate(counts)
        for consensus, count in enumerate(row)
        if count
    ]
    if not cells:
        return None
    most = max(count for _, _, count in cells)
    total = sum(count for _, _, count in cells)
    close = sum(count for rating, consensus, count in cells if abs(rating - consensus) <= 2)
    return {
        "total": total,
        "close": close / total,
        "dots": [
            {
                "x": 5 + 9 * consensus,
                "y": 95 - 9 * rating,
                "radius": round(max(4.4 * math.sqrt(count / most), 0.6), 2),
                "far": abs(rating - consensus) > 2,
                "count": count,
                "rating": rating / 10,
                "consensus": consensus / 10,
            }
            for rating, consensus, count in cells
        ],
    }


def _path(points: Iterable[tuple[float, float]]) -> str:
    return " ".join(f"{x:.2f},{y:.2f}" for x, y in points)


def _time_ticks(times: Sequence[datetime]) -> list[Tick]:
    """Labels for the left, the middle and the right."""
    span = times[-1] - times[0]
    if span > timedelta(days=300):
        layout = "{0:%b %Y}"
    elif span > timedelta(days=3):
        layout = "{0.day} {0:%b}"
    elif span > timedelta(minutes=10) or not span:
        layout = "{0.day} {0:%b %H:%M}"
    else:
        layout = "{0:%H:%M:%S}"
    return [Tick(50 * place, layout.format(time)) for place, time in enumerate(times)]
