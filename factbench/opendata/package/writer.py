"""Writes tables as CSV, JSON Lines and SQLite in one pass, a batch of rows at a time."""

import csv
import errno
import json
import os
import re
import shutil
import sqlite3
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from factbench.opendata.package.columns import LIST, OBJECT, compact_json
from factbench.opendata.package.manifest import MANIFEST, About, Digest, describe
from factbench.opendata.package.tables import TABLES, Table

Values = Sequence[Any]  # one row, in the order of its table's columns

DATABASE = "factbench.sqlite"
ARCHIVE = "factbench-csv.zip"
COPIES = [*(f"{table.name}.jsonl" for table in TABLES), DATABASE]
BATCH = 250  # rows; few, because one may hold an article
# JSON allows these bare, but many readers would end a line at them.
LINE_SEPARATORS = re.compile("[\x85\u2028\u2029]")


def write_package(
    folder: Path, about: About, rows: Callable[[Table], Iterable[Values]], *, progress: bool = False
) -> dict[str, Digest]:
    """Fill an empty folder. The manifest comes last, so a folder that has one is whole."""
    bar = tqdm(unit=" rows", unit_scale=True, leave=False, disable=None if progress else True)
    try:
        with bar, closing(sqlite3.connect(folder / DATABASE)) as database:
            database.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF")
            for table in about.tables:
                bar.set_description(table.name)
                _write_table(folder, database, table, rows(table), bar.update)
            database.commit()
    except sqlite3.OperationalError as error:
        raise OSError(errno.EIO, str(error), str(folder / DATABASE)) from error
    names = [table.file for table in about.tables]
    names += [name for name in COPIES if (folder / name).exists()]
    digests = {name: _seal(folder / name) for name in names}
    manifest = json.dumps(describe(about, digests), ensure_ascii=False, indent=2) + "\n"
    (folder / MANIFEST).write_bytes(manifest.encode())
    return {MANIFEST: _seal(folder / MANIFEST)} | digests


def write_archive(folder: Path, about: About) -> Digest:
    """The manifest and the CSV files: all that `verify` needs, as one download."""
    with zipfile.ZipFile(folder / ARCHIVE, "w") as archive:
        for name in (MANIFEST, *(table.file for table in about.tables)):
            entry = zipfile.ZipInfo(name, about.as_of.timetuple()[:6])
            entry.compress_type = zipfile.ZIP_DEFLATED
            entry.external_attr = 0o644 << 16
            entry.file_size = (folder / name).stat().st_size  # decides whether it needs ZIP64
            with (folder / name).open("rb") as source, archive.open(entry, "w") as target:
                shutil.copyfileobj(source, target)
    return _seal(folder / ARCHIVE)


def in_batches(rows: Iterable[Values]) -> Iterator[list[Values]]:
    rest = iter(rows)
    while batch := list(islice(rest, BATCH)):
        yield batch


def _write_table(
    folder: Path,
    database: sqlite3.Connection,
    table: Table,
    rows: Iterable[Values],
    count: Callable[[int], object],
) -> None:
    declared = ", ".join(f'"{column.name}" {column.kind.sqlite_type}' for column in table.columns)
    database.execute(f"CREATE TABLE {table.name} ({declared})")
    insert = f"INSERT INTO {table.name} VALUES ({', '.join('?' * len(table.columns))})"
    kinds = [column.kind for column in table.columns]
    for_csv = [kind.write for kind in kinds]
    for_sqlite = [kind.write if kind in (LIST, OBJECT) else None for kind in kinds]
    with (
        (folder / table.file).open("w", encoding="utf-8", newline="") as csv_file,
        (folder / f"{table.name}.jsonl").open("w", encoding="utf-8", newline="") as lines_file,
    ):
        sheet = csv.writer(csv_file)
        sheet.writerow(table.names)
        for batch in in_batches(rows):
            columns = list(zip(*batch, strict=True))
            sheet.writerows(_spelt(columns, for_csv))
            database.executemany(insert, _spelt(columns, for_sqlite))
            lines_file.write(_json_lines(table, batch))
            count(len(batch))


def _spelt(columns: Sequence[Values], spellers: list[Any]) -> Iterator[Values]:
    pairs = zip(spellers, columns, strict=True)
    return zip(*(map(spell, column) if spell else column for spell, column in pairs), strict=True)


def _json_lines(table: Table, batch: list[Values]) -> str:
    text = "".join([compact_json(dict(zip(table.names, row, strict=True))) + "\n" for row in batch])
    if text.isascii():
        return text
    return LINE_SEPARATORS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _seal(path: Path) -> Digest:
    """Make sure that the file is on the disk, and hash it."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
        return Digest.of(file)
