"""The kinds of value that a table holds, and how each is spelt in a CSV cell.

Values are as the API gives them: times and ids are strings, and what is absent is None.
"""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from claims.formats.cells import escape_cell, unescape_cell


@dataclass(frozen=True, eq=False)
class Kind:
    schema_type: str  # in Table Schema
    sqlite_type: str
    write: Callable[[Any], str] | None  # None where the csv module's own spelling is right
    read: Callable[[str], Any]


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    description: str
    refers_to: str = ""  # the table whose key it holds


def compact_json(value: Any) -> str:
    return _ENCODER.encode(value)


def _number(cell: str) -> float | None:
    if cell and not math.isfinite(float(cell)):
        raise ValueError(cell)
    return float(cell) if cell else None


def _json_of(wanted: type) -> Callable[[str], Any]:
    def read(cell: str) -> Any:
        if not isinstance(value := json.loads(cell), wanted):
            raise ValueError(cell)
        return value

    return read


def _escaped(text: str | None) -> str:
    return escape_cell(text) if text else ""


_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False)
_TRUTH = {"true": True, "false": False}

TEXT = Kind("string", "TEXT", _escaped, unescape_cell)
NAME = Kind("string", "TEXT", _escaped, lambda cell: unescape_cell(cell) or None)
WORD = Kind("string", "TEXT", None, lambda cell: cell or None)  # from a fixed list
ID = Kind("string", "TEXT", None, lambda cell: cell or None)
TIME = Kind("datetime", "TEXT", None, lambda cell: cell or None)
DATE = Kind("date", "TEXT", None, lambda cell: cell or None)
NUMBER = Kind("number", "REAL", None, _number)
INTEGER = Kind("integer", "INTEGER", None, lambda cell: int(cell) if cell else None)
FLAG = Kind("boolean", "INTEGER", ("false", "true").__getitem__, lambda cell: _TRUTH[cell.lower()])
LIST = Kind("array", "TEXT", compact_json, _json_of(list))
OBJECT = Kind("object", "TEXT", compact_json, _json_of(dict))
