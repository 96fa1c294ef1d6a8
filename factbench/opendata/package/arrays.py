"""Columns of CSV cells as NumPy arrays, for `Package.arrays`. A bad cell raises."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claims.formats.cells import escape_cell
from factbench.opendata.package.columns import FLAG
from factbench.opendata.package.reader import Converter
from scoring.engine.ratings import Flags, Floats, Ints

TIME_WIDTH = len("2030-01-07T09:00:00.000000Z")


def texts(cells: Sequence[str]) -> NDArray[Any]:
    return np.array(cells, dtype=object)


def flags(cells: Sequence[str]) -> Flags:
    spellings = {cell: FLAG.read(cell) for cell in set(cells)}
    return np.fromiter(map(spellings.__getitem__, cells), bool, len(cells))


def numbers(cells: Sequence[str]) -> Floats:
    """NaN where the cell is empty."""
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
    """In the engine's microseconds."""
    bare = [
        cell[:-1]
        for cell in cells
        if len(cell) == TIME_WIDTH and cell[-1] == "Z" and cell[20:26].isdigit()
    ]
    if len(bare) != len(cells):
        raise ValueError("not a time in UTC")
    return np.array(bare, dtype="datetime64[us]").astype(np.int64)


def numbered(names: Iterable[str], *, optional: bool = False) -> Converter:
    """Each cell's position among the names; -1 for an empty one, if that is allowed."""
    # Most are ids, which begin with a letter or digit and so need no escape.
    cells = [name if name[:1].isalnum() else escape_cell(name) for name in names]
    positions = dict(zip(cells, range(len(cells)), strict=True))
    if optional:
        positions[""] = -1
    return lambda cells: np.fromiter(map(positions.__getitem__, cells), np.int64, len(cells))
