"""Excel workbooks to rows of cells."""

import warnings
import zipfile
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, BinaryIO

from claims.errors import InputError
from claims.formats.decoding import LONGEST_LINE
from claims.formats.files import LARGEST_FILE
from claims.formats.problems import refuse
from claims.formats.tables import MOST_COLUMNS, SAMPLE_ROWS, Row, filled, header_likeness

MOST_ROWS = 2**20  # Excel's own limit
MOST_COMPRESSION = 100  # real workbooks unpack to 5 to 30 times their size
ALWAYS_UNPACKED = 16 * 2**20


def workbook_rows(file: BinaryIO, expected: Collection[str]) -> Iterator[Row]:
    """The rows of the visible sheet whose header fits best; the first, if several do."""
    import openpyxl  # slow to import, and most files are not workbooks

    try:
        _check_archive(file)
        with warnings.catch_warnings(action="ignore"):  # about styles that it does not keep
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        yield from _rows(max(sheets, key=lambda sheet: _merit(sheet, expected)))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets its parsers' many errors through
        raise InputError(
            f"the workbook is damaged ({type(error).__name__}); save it again as xlsx or CSV"
        ) from None


def _check_archive(file: BinaryIO) -> None:
    with zipfile.ZipFile(file) as archive:
        parts = archive.infolist()
        if not any(part.filename.startswith("xl/") for part in parts):
            raise InputError("this archive is not an xlsx workbook; unpack it, or save it as CSV")
        packed = file.seek(0, 2)
        unpacked = sum(part.file_size for part in parts)
        if unpacked > min(LARGEST_FILE, max(ALWAYS_UNPACKED, MOST_COMPRESSION * packed)):
            raise InputError(
                f"the workbook unpacks to {unpacked:,} bytes, past the limit of "
                f"{MOST_COMPRESSION} times its size or 2 GiB; save it as CSV",
                code="too_large",
            )
        for part in parts:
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
        if number > MOST_ROWS or len(values) > MOST_COLUMNS:
            refuse(
                f"row {number}", f"past the limit of {MOST_ROWS:,} rows or {MOST_COLUMNS:,} columns"
            )
        cells = list(map(_cell, values))
        if any(isinstance(cell, str) and len(cell) > LONGEST_LINE for cell in cells):
            refuse(
                f"row {number}", f"a cell is longer than the limit of {LONGEST_LINE:,} characters"
            )
        if filled(cells):
            yield number, cells


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return value.replace("_x000D_", "\r")  # as Excel stores a carriage return
    return "" if value is None else value
