"""Compares a table of published scores with their recomputation, and names the first difference."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claims.errors import InputError
from factbench.opendata.package import arrays
from factbench.opendata.package.columns import FLAG, INTEGER, NUMBER, TIME, Kind
from factbench.opendata.package.manifest import spell_time
from factbench.opendata.package.reader import Converter, Package, place
from factbench.opendata.package.tables import Table
from factbench.opendata.replay import Columns, Replay
from scoring.engine.ratings import Ints
from scoring.engine.results import STATUSES
from scoring.instants import to_datetime

TOLERANCE = 1e-6
BOARD_KINDS = ("truth", "check-worthiness")
_READERS: dict[Kind, Converter] = {
    NUMBER: arrays.numbers,
    INTEGER: arrays.numbers,
    FLAG: arrays.flags,
    TIME: arrays.times,
}


class Published:
    """A table of scores. Its names and ids are held as the engine's numbers for them."""

    def __init__(self, package: Package, table: Table, replay: Replay) -> None:
        self.table = table
        self.kinds = {column.name: column.kind for column in table.columns}
        claims = replay.claim_ids
        self.labels: dict[str, Sequence[str]] = {
            "benchmark": list(replay.contests),
            "board": BOARD_KINDS,
            "claim": claims,
            "duplicate_of": claims,
            "agent": replay.agents,
            "name": replay.agents,
            "status": STATUSES,
        }
        converters = {name: _READERS[kind] for name, kind in self.kinds.items() if kind in _READERS}
        for name in self.kinds.keys() & self.labels:
            converters[name] = arrays.numbered(self.labels[name], optional=name not in table.key)
        self.columns = package.arrays(table, **dict(sorted(converters.items())))

    def compare(self, expected: Columns, **part: int) -> int:
        """The rows of one board, or all, against their recomputed columns. Gives their number."""
        rows = np.arange(len(self.columns[self.table.key[0]]))
        for name, number in part.items():
            rows = rows[self.columns[name][rows] == number]
        keys = [name for name in self.table.key if name not in part]
        found = {name: self.columns[name][rows] for name in expected}
        found_keys, expected_keys = self._keys(found, keys), self._keys(expected, keys)

        def describe(columns: Columns, index: int) -> str:
            numbers = part | {name: columns[name][index] for name in keys}
            return ", ".join(f"{name} {self._show(name, n)}" for name, n in numbers.items())

        if (missing := ~np.isin(expected_keys, found_keys)).any():
            lacking = describe(expected, int(missing.argmax()))
            raise InputError(f"{self.table.file} has no row for {lacking}.")
        surplus = np.ones(len(rows), dtype=bool)
        surplus[np.unique(found_keys, return_index=True)[1]] = False
        if (surplus := surplus | ~np.isin(found_keys, expected_keys)).any():
            index = int(surplus.argmax())
            where = f"{place(self.table, rows[index])} ({describe(found, index)})"
            raise InputError(f"{where}: the ledger gives no such row.")

        order = np.argsort(expected_keys)
        match = order[np.searchsorted(expected_keys, found_keys, sorter=order)]
        differs = np.array([_differs(found[name], expected[name][match]) for name in expected])
        if differs.any():
            index = int(differs.any(axis=0).argmax())
            name = list(expected)[differs[:, index].argmax()]
            raise InputError(
                f"{place(self.table, rows[index])} ({describe(found, index)}): "
                f"{name} is {self._show(name, found[name][index])}, "
                f"but the ledger gives {self._show(name, expected[name][match[index]])}."
            )
        return len(rows)

    def _keys(self, columns: Columns, names: list[str]) -> Ints:
        keys = columns[names[0]]
        for name in names[1:]:
            keys = keys * len(self.labels[name]) + columns[name]
        return keys

    def _show(self, name: str, value: Any) -> str:
        if name in self.labels:
            return self.labels[name][value] if value >= 0 else "empty"
        if self.kinds[name] is TIME:
            return spell_time(to_datetime(value))
        if self.kinds[name] is FLAG:
            return "true" if value else "false"
        return "empty" if np.isnan(value) else f"{value:.12g}"


def _differs(found: NDArray[Any], expected: NDArray[Any]) -> NDArray[np.bool_]:
    if found.dtype.kind == "f":
        return ~np.isclose(found, expected, rtol=0, atol=TOLERANCE, equal_nan=True)
    return found != expected
