"""Any file that people bring, as records. Its content decides how it is read."""

import json
import re
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any, BinaryIO

from claims.errors import InputError
from claims.formats.delimited import LONG_CELL, delimited_records
from claims.formats.files import GZIP, LARGEST_FILE, LONGEST_LINE, Text, peek
from claims.formats.json_records import JSON_START, item_records, json_records
from claims.formats.markup import LARGEST_MARKUP, is_feed, is_page
from claims.formats.pages import read_reviews
from claims.formats.problems import Report, refuse
from claims.formats.tables import (
    MOST_COLUMNS,
    SAMPLE_ROWS,
    Record,
    Row,
    filled,
    header_likeness,
    plain_name,
    table_records,
)

UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as xlsx or CSV",
    b"%PDF-": "a PDF; save its text or table as a text file",
    GZIP: "compressed with gzip; unpack it first",
    b"\xfd7zXZ": "compressed with xz; unpack it first",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard; unpack it first",
    b"BZh91AY&SY": "compressed with bzip2; unpack it first",
    b"ARROW1\0": "an Arrow or Feather file; save it as Parquet or CSV",
    b"SQLite format 3": "a SQLite database; export the table as CSV",
}


def file_records(
    file: BinaryIO, extension: str, expect: Iterable[str], report: Report
) -> tuple[str, Iterator[Record]]:
    """What kind of file it is, and its records in order.

    `expect` lists column names that mark the header row, among title rows or sheets.
    `report(where, message)` hears of each bad record. An empty cell of a text file is "".
    """
    expected, start = set(map(plain_name, expect)), peek(file, 8192)
    for signature, kind in UNREADABLE.items():
        if start.startswith(signature):
            raise InputError(f"this file is {kind}")
    if start.startswith(b"PAR1\x15"):
        return "Parquet", _parquet_records(file, report)
    if start.startswith(b"PK\x03\x04"):
        kind = "zip" if extension == ".eval" else "xlsx"
        return kind, _archive_records(file, expected, report)
    if is_feed(start):
        raise InputError("this is a news feed; `factbench discover` makes leads of its items")
    if is_page(start):
        if not (reviews := read_reviews(peek(file, LARGEST_MARKUP + 1))):
            raise InputError("the page has no ClaimReview")
        return "web page", iter(reviews)
    text = Text(file)
    encoding = "" if text.encoding.startswith("utf") else f" in {text.encoding}"
    named = extension in (".json", ".jsonl", ".ndjson") and text.start().lstrip()[:1] in ("{", "[")
    if named or JSON_START.match(text.start()):
        return f"JSON{encoding}", json_records(text, expected, report)
    return f"text{encoding}", delimited_records(text, extension, expected, report)


MOST_ROWS = 2**20  # Excel's own limit
MOST_COMPRESSION = 100  # real workbooks unpack to 5 to 30 times their size
ALWAYS_UNPACKED = 16 * 2**20


def _parquet_records(file: BinaryIO, report: Report) -> Iterator[Record]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(
            "reading Parquet needs the parquet extra: pip install 'factbench[parquet]'"
        ) from None
    try:
        table = pyarrow.parquet.ParquetFile(file)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        if any(group.total_byte_size > LARGEST_FILE for group in groups):
            raise InputError("a row group unpacks past the limit of 2 GiB", code="too_large")
        rows = (row for batch in table.iter_batches(batch_size=1024) for row in batch.to_pylist())
        yield from item_records(rows, report)
    except (InputError, MemoryError):
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"the Parquet file is damaged: {str(error).strip()[:200]!r}") from None


def _archive_records(file: BinaryIO, expected: Collection[str], report: Report) -> Iterator[Record]:
    try:
        with zipfile.ZipFile(file) as archive:
            _check_archive(archive, packed=file.seek(0, 2))
            names = archive.namelist()
            if any(name.startswith("xl/") for name in names):
                yield from table_records(_workbook_rows(file, expected), "row", expected, report)
                return
            samples = [name for name in names if re.fullmatch(r"samples/.+\.json", name)]
            if not samples:
                raise InputError("this archive is not an xlsx workbook; unpack it, or save as CSV")
            items = (json.loads(archive.read(name)) for name in dict.fromkeys(samples))
            yield from item_records(items, report)
    except (InputError, MemoryError):
        raise
    except NotImplementedError:
        raise InputError(
            "the archive's compression is unknown; for an Inspect log, give what "
            "`inspect log dump` prints"
        ) from None
    except Exception as error:  # openpyxl lets its parsers' many errors through
        raise InputError(
            f"the workbook is damaged ({type(error).__name__}); save it again as xlsx or CSV"
        ) from None


def _workbook_rows(file: BinaryIO, expected: Collection[str]) -> Iterator[Row]:
    """The rows of the visible sheet whose header fits best; the first, if several do."""
    import openpyxl  # slow to import, and most files are not workbooks

    with warnings.catch_warnings(action="ignore"):  # about styles that it does not keep
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return _rows(max(sheets, key=lambda sheet: _merit(sheet, expected)))


def _check_archive(archive: zipfile.ZipFile, packed: int) -> None:
    unpacked = sum(part.file_size for part in archive.infolist())
    if unpacked > min(LARGEST_FILE, max(ALWAYS_UNPACKED, MOST_COMPRESSION * packed)):
        raise InputError(
            f"the archive unpacks to {unpacked:,} bytes, past the limit of "
            f"{MOST_COMPRESSION} times its size or 2 GiB; save it as CSV",
            code="too_large",
        )
    for part in archive.infolist():
        if part.filename.endswith((".xml", ".rels")):
            with archive.open(part) as content:
                if b"<!DOCTYPE" in content.read(2**16).replace(b"\0", b""):
                    raise InputError("the workbook declares XML entities, which are refused")


def _merit(sheet: Any, expected: Collection[str]) -> tuple[int, bool]:
    sample = [cells for _, cells in islice(_rows(sheet), SAMPLE_ROWS)]
    return max((header_likeness(cells, expected)[0] for cells in sample), default=0), bool(sample)


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs record the wrong ones
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        where = f"row {number}"
        if number > MOST_ROWS or len(values) > MOST_COLUMNS:
            refuse(where, f"past the limit of {MOST_ROWS:,} rows or {MOST_COLUMNS:,} columns")
        cells = list(map(_cell, values))
        if any(isinstance(cell, str) and len(cell) > LONGEST_LINE for cell in cells):
            refuse(where, LONG_CELL)
        if filled(cells):
            yield number, cells


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return value.replace("_x000D_", "\r")  # as Excel stores a carriage return
    return "" if value is None else value
