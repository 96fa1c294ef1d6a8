"""The kinds of value that a table holds, and how each is spelt in a CSV cell.

Values are as the API gives them: times and ids are strings, and what is absent is None.
"""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claims.formats.cells import escape_cell, unescape_cell
from scoring.arrays import Flags, Floats, Ints
from scoring.engine.snapshot import Converter


@dataclass(frozen=True, eq=False)
class Kind:
    schema_type: str  # in Table Schema
    sqlite_type: str
    write: Callable[[Any], str] | None  # None for text that no format needs to escape
    read: Callable[[str], Any]


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    description: str
    refers_to: str = ""  # the table whose key it holds
    default: str | None = None  # its cell in an export from before it was added


def _number(cell: str) -> float | None:
    if cell and not math.isfinite(float(cell)):
        raise ValueError(cell)
    return float(cell) if cell else None


def _spell_number(number: float | None) -> str:
    return "" if number is None else repr(float(number) + 0.0)  # adding 0 turns -0.0 into 0.0


def _spell_integer(number: int | None) -> str:
    return "" if number is None else str(number)


def _spell_flag(flag: bool) -> str:
    return "true" if flag else "false"


def _flag(cell: str) -> bool:
    return _TRUTH[cell.lower()]


def _word(cell: str) -> str | None:
    return cell or None


def _integer(cell: str) -> int | None:
    return int(cell) if cell else None


def _json_of(wanted: type) -> Callable[[str], Any]:
    def read(cell: str) -> Any:
        if not isinstance(value := json.loads(cell), wanted):
            raise ValueError(cell)
        return value

    return read


def _escaped(text: str | None) -> str:
    return escape_cell(text) if text else ""


compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode
_TRUTH = {"true": True, "false": False}

TEXT = Kind("string", "TEXT", write=_escaped, read=unescape_cell)
NAME = Kind("string", "TEXT", write=_escaped, read=lambda cell: unescape_cell(cell) or None)
WORD = Kind("string", "TEXT", write=None, read=_word)  # from a fixed list
ID = Kind("string", "TEXT", write=None, read=_word)
TIME = Kind("datetime", "TEXT", write=None, read=_word)
DATE = Kind("date", "TEXT", write=None, read=_word)
NUMBER = Kind("number", "REAL", write=_spell_number, read=_number)
INTEGER = Kind("integer", "INTEGER", write=_spell_integer, read=_integer)
FLAG = Kind("boolean", "INTEGER", write=_spell_flag, read=_flag)
LIST = Kind("array", "TEXT", write=compact_json, read=_json_of(list))
OBJECT = Kind("object", "TEXT", write=compact_json, read=_json_of(dict))


# Columns of CSV cells as NumPy arrays, for `Package.arrays`. A bad cell raises.


TIME_WIDTH = len("2030-01-07T09:00:00.000000Z")


def texts(cells: Sequence[str]) -> NDArray[Any]:
    return np.array(cells, dtype=object)


def flags(cells: Sequence[str]) -> Flags:
    spellings = {cell: FLAG.read(cell) for cell in set(cells)}
    return np.array([spellings[cell] for cell in cells], bool)


def numbers(cells: Sequence[str]) -> Floats:
    """Read finite numbers, with NaN for an empty cell."""
    empty = cells.count("")
    if empty == len(cells):
        return np.full(empty, np.nan)
    filled = [cell or "nan" for cell in cells] if empty else cells
    values = np.fromiter(map(float, filled), np.float64, len(cells))
    if np.count_nonzero(~np.isfinite(values)) != empty:
        raise ValueError("not finite")
    return values


def fractions(cells: Sequence[str]) -> Floats:
    values = numbers(cells)
    if ((values < 0) | (values > 1)).any():
        raise ValueError("not from 0 to 1")
    return values


def times(cells: Sequence[str]) -> Ints:
    """Read times as the engine's microseconds, all at once, from a table of their bytes."""
    text = np.frombuffer("\n".join([*cells, ""]).encode(), np.uint8)
    rows = text.reshape(len(cells), TIME_WIDTH + 1)
    ends_in_z = (rows[:, -2:] == list(b"Z\n")).all()
    microseconds = rows[:, -8:-2]
    if not ends_in_z or ((microseconds < ord("0")) | (microseconds > ord("9"))).any():
        raise ValueError("not a time in UTC")
    bare = rows[:, :-2].copy().view(f"S{TIME_WIDTH - 1}").ravel()
    return bare.astype("datetime64[us]").astype(np.int64)


CONVERTERS: dict[Kind, Converter] = {NUMBER: numbers, INTEGER: numbers, FLAG: flags, TIME: times}


def numbered(names: Iterable[str], *, optional: bool = False) -> Converter:
    """Make a converter from cells to positions among the names. An `optional` blank is -1."""
    # Most are ids, which begin with a letter or digit and so need no escape.
    cells = [name if name[:1].isalnum() else escape_cell(name) for name in names]
    positions = dict(zip(cells, range(len(cells)), strict=True))
    if optional:
        positions[""] = -1
    return lambda cells: np.array([positions[cell] for cell in cells], np.int64)
