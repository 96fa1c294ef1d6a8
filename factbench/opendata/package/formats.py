"""Spells a table's rows as CSV, JSON Lines and SQLite, a column of a batch at a time."""

import errno
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from factbench.opendata.package.columns import FLAG, LIST, OBJECT, Kind, compact_json
from factbench.opendata.package.tables import Table

Values = Sequence[Any]  # one row, in the order of its table's columns

BATCH = 250  # rows; few, because one may hold an article
# JSON allows these bare, but many readers would end a line at them.
LINE_SEPARATORS = re.compile("[\x85\u2028\u2029]")
NEEDS_QUOTES = re.compile('[,"\r\n]')


def in_batches(rows: Iterable[Values]) -> Iterator[list[Values]]:
    rest = iter(rows)
    while batch := list(islice(rest, BATCH)):
        yield batch


def csv_header(table: Table) -> bytes:
    return f"{','.join(table.names)}\r\n".encode()


class Batch:
    def __init__(self, table: Table, rows: list[Values]) -> None:
        self.table, self.size = table, len(rows)
        kinds = (column.kind for column in table.columns)
        self.columns = list(zip(kinds, zip(*rows, strict=True), strict=True))

    @cached_property
    def cells(self) -> list[Sequence[str]]:
        return [_cells(kind, values) for kind, values in self.columns]

    def csv(self) -> bytes:
        lines = map(",".join, zip(*map(_quoted, self.cells), strict=True))
        return ("\r\n".join(lines) + "\r\n").encode()

    def json_lines(self) -> bytes:
        line = "{" + ",".join(f'"{name}":%s' for name in self.table.names) + "}\n"
        columns = (
            _json(*column, cells) for column, cells in zip(self.columns, self.cells, strict=True)
        )
        text = "".join([line % row for row in zip(*columns, strict=True)])
        if not text.isascii():
            text = LINE_SEPARATORS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
        return text.encode()

    def insert(self, database: sqlite3.Connection) -> None:
        # Python's driver is slow to bind None, True and False.
        filled = {}
        columns = zip(self.table.names, self.columns, self.cells, strict=True)
        for name, (kind, values), cells in columns:
            if any(value is not None for value in values):
                filled[f'"{name}"'] = _for_sqlite(kind, values, cells)
        marks = ", ".join("?" * len(filled))
        database.executemany(
            f'INSERT INTO "{self.table.name}" ({", ".join(filled)}) VALUES ({marks})',
            zip(*filled.values(), strict=True),
        )


def batches(table: Table, rows: Iterable[Values]) -> Iterator[Batch]:
    return (Batch(table, some) for some in in_batches(rows))


def write_table(folder: Path, table: Table, contents: Iterable[Batch]) -> None:
    """Write a table to its CSV file and its JSON Lines file."""
    with (folder / table.file).open("wb") as sheet, (folder / table.json_file).open("wb") as lines:
        sheet.write(csv_header(table))
        for batch in contents:
            sheet.write(batch.csv())
            lines.write(batch.json_lines())


@contextmanager
def new_database(path: Path, tables: Iterable[Table]) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path)) as database:
            database.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF")
            for table in tables:
                columns = ", ".join(f'"{c.name}" {c.kind.sqlite_type}' for c in table.columns)
                database.execute(f'CREATE TABLE "{table.name}" ({columns})')
            yield database
            database.commit()
    except sqlite3.OperationalError as error:
        raise OSError(errno.EIO, str(error), str(path)) from error


def _cells(kind: Kind, values: Values) -> Sequence[str]:
    if kind.write is None:
        return [value or "" for value in values]
    if kind in (LIST, OBJECT):
        return list(map(kind.write, values))
    return _each_once(kind.write, values)


def _quoted(cells: Sequence[str]) -> Sequence[str]:
    joined = "".join(cells)
    if not any(mark in joined for mark in ',"\r\n'):
        return cells
    return ['"' + c.replace('"', '""') + '"' if NEEDS_QUOTES.search(c) else c for c in cells]


def _json(kind: Kind, values: Values, cells: Sequence[str]) -> Sequence[str]:
    if kind.write is None:
        return [f'"{cell}"' if cell else "null" for cell in cells]
    if kind.schema_type == "string":
        return _each_once(compact_json, values)
    return [cell or "null" for cell in cells]


def _for_sqlite(kind: Kind, values: Values, cells: Sequence[str]) -> Values:
    if kind is FLAG:
        return _each_once(int, values)
    return cells if kind in (LIST, OBJECT) else values


def _each_once(convert: Callable[[Any], Any], values: Values) -> list[Any]:
    """Convert each distinct value only once, since most columns repeat a few."""
    converted = {value: convert(value) for value in set(values)}
    return [converted[value] for value in values]
