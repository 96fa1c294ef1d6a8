"""Reads an export's CSV files, from a folder or its archive. Damage is an InputError."""

import csv
import io
import json
import lzma
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
from numpy.typing import NDArray

from claims.errors import InputError
from factbench.opendata.package import manifest
from factbench.opendata.package.manifest import ARCHIVE, COPIES, FORMAT_VERSION, MANIFEST, Digest
from factbench.opendata.package.tables import SOURCES, Row, Table
from scoring.engine.snapshot import Converter

BLOCK = 500  # rows read at a time
LONGEST_CELL = 2**27
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
DAMAGED = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError)


class Package:
    """An export, opened from its folder, its manifest or its ZIP file."""

    def __init__(self, path: Path) -> None:
        self.path = path.parent if path.name == MANIFEST else path
        if not (self.path / MANIFEST).exists() and (self.path / ARCHIVE).exists():
            self.path /= ARCHIVE  # all that a site keeps of an older export
        self.zipped = self.path.is_file()
        if not self.path.exists():
            raise InputError(f"There is no folder {path}.")
        with self.open(MANIFEST) as file:
            try:
                described = json.load(file)
                version = described["format_version"]
                if version == FORMAT_VERSION:
                    self.about = manifest.read_about(described)
                    self.resources = manifest.read_digests(described["resources"])
                    self.copies = manifest.read_digests(described["copies"])
                    self._fields = {
                        resource["path"]: [field["name"] for field in resource["schema"]["fields"]]
                        for resource in described["resources"]
                    }
            except MALFORMED as error:
                cause = f"it lacks {error}" if isinstance(error, KeyError) else error
                raise InputError(f"{MANIFEST} is not a FactBenchmark export's: {cause}") from error
        if version != FORMAT_VERSION:
            raise InputError(f"The export is in format {version!r}. Upgrade factbench to read it.")

    @classmethod
    def unfinished(cls, folder: Path, about: manifest.About) -> Self:
        """Open an export that is being written: it has all its CSV files, and no manifest yet."""
        package = cls.__new__(cls)
        package.path, package.zipped, package.about = folder, False, about
        package._fields = {table.file: table.names for table in about.tables}
        return package

    @cached_property
    def tables(self) -> list[Table]:
        """The tables that it has, each with only the columns that it has."""
        return [
            replace(table, columns=[c for c in table.columns if c.name in self._fields[table.file]])
            for table in self.about.tables
            if table.file in self._fields
        ]

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        try:
            with _member(self.path, name) if self.zipped else (self.path / name).open("rb") as file:
                yield file
        except FileNotFoundError as error:
            raise InputError(f"{name} is missing from {self.path}.") from error
        except DAMAGED as error:
            if not self.zipped or isinstance(error, PermissionError):
                raise
            raise InputError(f"{self.path} is not a folder or a sound ZIP file: {error}") from error

    def check_hashes(self) -> int:
        """Check every file that is there, and return the number of tables and copies of them."""
        names = [table.file for table in self.about.tables if not self._predates(table)]
        names += [name for name in COPIES if not self.zipped and (self.path / name).exists()]
        for name in manifest.DATASET:  # but for the card, which is for its users to edit
            is_there = name in self.copies and (self.zipped or (self.path / name).exists())
            if is_there and name != manifest.CARD:
                self._check_hash(name)
        with ThreadPoolExecutor() as pool:
            return len(list(pool.map(self._check_hash, names)))

    def _check_hash(self, name: str) -> None:
        if (listed := (self.copies | self.resources).get(name)) is None:
            raise InputError(f"{MANIFEST} gives no hash for {name}.")
        with self.open(name) as file:
            found = Digest.of(file)
        if found.sha256 != listed.sha256:
            raise InputError(
                f"{name} has the SHA-256 hash {found.sha256}, but {MANIFEST} gives {listed.sha256}."
            )

    def _predates(self, table: Table) -> bool:
        return table.optional and table.file not in self._fields

    def lacking(self, table: Table) -> set[str]:
        """The columns that came after the release which wrote this export."""
        if self._predates(table):
            return set(table.names)
        with self.open(table.file) as file:
            header = next(csv.reader([file.readline().decode("utf-8-sig", "replace")]), [])
        return set(table.names) - set(header)

    def blocks(self, table: Table) -> Iterator[dict[str, Sequence[str]]]:
        """Cells as written, by column: this release's columns, whichever release wrote them."""
        if self._predates(table):
            return
        with self.open(table.file) as file:
            blocks = csv_blocks(io.TextIOWrapper(file, "utf-8-sig", newline=""), table)
            try:
                for block in blocks:
                    size = len(block[table.key[0]])
                    yield {c.name: block.get(c.name) or [c.default] * size for c in table.columns}
            except UnicodeError as error:
                raise InputError(f"{table.file} is not in UTF-8.") from error

    def cells(self, table: Table) -> Iterator[Sequence[str]]:
        for block in self.blocks(table):
            yield from zip(*block.values(), strict=True)

    def rows(self, table: Table) -> Iterator[Row]:
        for index, cells in enumerate(self.cells(table)):
            yield parse(table, index, cells)

    def values(self, table: Table) -> Iterator[Sequence[Any]]:
        return (list(row.values()) for row in self.rows(table))

    def sources_by_claim(self) -> dict[str, list[Row]]:
        by_claim = defaultdict(list)
        for source in self.rows(SOURCES):
            del source["position"]
            by_claim[source.pop("claim")].append(source)
        return by_claim

    def arrays(self, table: Table, **converters: Converter) -> dict[str, NDArray[Any]]:
        """Read whole columns, each through its converter. This is much faster than `rows`."""
        parts = {name: [convert(())] for name, convert in converters.items()}
        done = 0
        for block in self.blocks(table):
            for name, convert in converters.items():
                try:
                    parts[name].append(convert(block[name]))
                except MALFORMED:
                    # Go back a cell at a time, to name the one at fault.
                    for index, cell in enumerate(block[name], start=done):
                        try:
                            convert([cell])
                        except MALFORMED as error:
                            raise _bad_cell(error, place(table, index), name, cell) from error
                    raise
            done += len(block[table.key[0]])
        return {name: np.concatenate(part) for name, part in parts.items()}


def csv_blocks(text: IO[str], table: Table) -> Iterator[dict[str, Any]]:
    """Read a table's CSV a block of rows at a time, each as its cells by column."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    reader = csv.reader(text, strict=True)
    try:
        header = next(reader, [])
        for column in table.columns:
            is_missing = column.name not in header and column.default is None
            if is_missing or header.count(column.name) > 1:
                raise InputError(f"{table.file} must have one column called {column.name}.")
        rows = _whole_rows(reader, len(header))
        while block := list(islice(rows, BLOCK)):
            yield dict(zip(header, zip(*block, strict=True), strict=True))
    except csv.Error as error:
        raise InputError(f"{table.file}, line {reader.line_num}: {error}.") from error


def _whole_rows(rows: Iterable[list[str]], width: int) -> Iterator[list[str]]:
    for cells in rows:
        if len(cells) == width:
            yield cells
        elif any(cells):
            raise csv.Error(f"there are {len(cells)} cells, not {width}")


def _member(path: Path, name: str) -> IO[bytes]:
    """A file of the archive. Zipping an export's folder again puts them all inside it."""
    try:
        with zipfile.ZipFile(path) as archive:  # an open member keeps the file open
            names = archive.namelist()
            inside = [n.removesuffix(MANIFEST) for n in names if n.endswith(f"/{MANIFEST}")]
            folder = inside[0] if len(inside) == 1 and MANIFEST not in names else ""
            if folder + name not in names:
                raise FileNotFoundError(name)
            return archive.open(folder + name)
    except (ValueError, OverflowError) as error:
        raise zipfile.BadZipFile(error) from error


def parse(table: Table, index: int, cells: Sequence[str]) -> Row:
    row = {}
    for column, cell in zip(table.columns, cells, strict=True):
        try:
            row[column.name] = column.kind.read(cell)
        except MALFORMED as error:
            raise _bad_cell(error, place(table, index), column.name, cell) from error
    return row


def place(table: Table, index: int) -> str:
    """Name a row by its number in a spreadsheet, where the header is row 1."""
    return f"{table.file}, row {index + 2}"


def _bad_cell(error: Exception, where: str, column: str, cell: str) -> InputError:
    fault = "is unknown" if isinstance(error, KeyError) else "is not a valid value"
    return InputError(f"{where}: {column} {cell[:80]!r} {fault}.")
