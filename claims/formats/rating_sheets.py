"""A table of ratings or references held as columns of text, and what its cells mean."""

import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from claims.errors import InputError
from claims.formats.cells import (
    Read,
    as_list,
    list_cell,
    read_id,
    read_number,
    read_required,
    read_text,
    scalar_text,
)
from claims.formats.columns import Table
from claims.formats.problems import Problems, Report, quoted
from claims.formats.tables import Record
from claims.formats.verdicts import Meanings, is_six_step, read_verdict

ROUNDED_ID = re.compile(r"\d(?:\.\d+|,\d+)?(?:E\+1[1-9]|e\+1[5-9])")
TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--")


class Sheet:
    """Every column of a table's records. A cell that repeats is stored and parsed once."""

    def __init__(self, table: Table, records: Iterable[Record], problems: Problems) -> None:
        self.table, self.problems = table, problems
        self.places: list[str] = []
        self.columns: dict[str, list[str]] = {}
        known = 0
        for record in records:
            if len(table.present) > known:  # JSON may bring a key late
                known = len(table.present)
                for column in (*table.present, *table.columns.values()):
                    self.columns.setdefault(column, [""] * len(self.places))
            self.places.append(record.where)
            for column, cells in self.columns.items():
                cell = record.fields.get(column, "")
                text = cell.strip() if type(cell) is str else self._as_text(column, cell)
                cells.append(sys.intern(text))

    def __len__(self) -> int:
        return len(self.places)

    def cells(self, field: str) -> list[str]:
        """Return the cells of a field's column, or blanks if the table has none."""
        return self.columns.get(self.table.columns.get(field, "")) or [""] * len(self)

    def parse(
        self, column: str, parse: Callable[[str], Read], report: Report | None = None
    ) -> list[Read | None]:
        """Return each cell's meaning. A bad cell gives None, and is reported with its line."""
        report = report or self.problems.report
        cells = self.columns[column]
        meanings: dict[str, Read] = {}
        faults = {}
        for cell in set(cells):
            try:
                meanings[cell] = parse(cell)
            except InputError as error:
                faults[cell] = f"{column} {error}"
        if faults:
            for place, cell in zip(self.places, cells, strict=True):
                if cell in faults:
                    report(place, faults[cell])
        return list(map(meanings.get, cells))

    def _as_text(self, column: str, cell: Any) -> str:
        try:
            return read_text(cell)
        except InputError as error:
            if column not in self.table.columns.values():
                return list_cell(list(filter(None, map(scalar_text, as_list(cell)))))
            self.problems.report(self.places[-1], str(error))
            return "0"  # so that it is not reported again as empty


class Scale:
    """Reads values, which are numbers or verdict words, as truthiness.

    Args:
        ends: The numbers that mean wholly false and wholly true.
        labels: What the user says that the file's labels mean.
        cells: All of one source's values, which show whether it uses PolitiFact's six steps.
    """

    def __init__(
        self, ends: tuple[float, float], labels: Mapping[str, str] | None, cells: Iterable[str]
    ) -> None:
        self.ends = ends
        self.meanings = Meanings(labels)
        self.six_step = is_six_step(set(cells))

    def read(self, cell: str) -> float:
        """Return a truthiness from 0 to 1, or NaN for "unverifiable"."""
        cell = self.meanings.of(read_required(cell))
        if verdict := read_verdict(cell, six_step=self.six_step):
            return np.nan if verdict.truthiness is None else verdict.truthiness
        low, high = (0, 1) if cell.endswith(("%", "％")) else self.ends
        # On a scale that stays under 1,000, a comma cannot be there to mark thousands.
        decimal_comma = True if max(abs(low), abs(high)) < 1000 else None
        try:
            number = read_number(cell, decimal_comma=decimal_comma)
        except InputError as error:
            advice = "not a number or a verdict word; --label LABEL=VERDICT says what it means"
            raise InputError(str(error).replace("not a number", advice)) from None
        value = round((number - low) / (high - low), 12)
        if not 0 <= value <= 1:
            raise InputError(
                f"{quoted(cell)} is outside {low:g} to {high:g}; --scale LOW HIGH sets the range"
            )
        return value


def read_name(cell: str) -> str:
    """Read the name of a claim or an agent."""
    if ROUNDED_ID.fullmatch(cell):  # different ids would become one
        raise InputError(f"{quoted(cell)} is an id that has lost digits; save the column as text")
    # A no-break space, or an accent stored apart from its letter, makes no new name.
    return unicodedata.normalize("NFC", read_id(read_required(cell)).replace("\xa0", " "))


def untypeset(name: str) -> str:
    """Undo the curled quotation marks and long dashes that word processors put in."""
    return name if name.isascii() else name.translate(TYPOGRAPHY)
