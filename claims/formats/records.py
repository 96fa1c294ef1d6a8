"""Any table that people bring, as records: CSV, TSV, JSON, JSON Lines, xlsx or Parquet."""

from collections.abc import Collection, Iterable, Iterator
from typing import BinaryIO

from claims.errors import InputError
from claims.formats.columns import plain_name
from claims.formats.decoding import Text
from claims.formats.delimited import delimited_rows
from claims.formats.files import GZIP, Source, open_source, peek, suffix
from claims.formats.json_records import JSON_START, json_records
from claims.formats.parquet import parquet_records
from claims.formats.problems import Report, refuse
from claims.formats.tables import Record, table_records
from claims.formats.workbooks import workbook_rows

__all__ = ["Record", "read_records"]

USUAL_COLUMNS = (
    *("id", "claim_id", "claim", "text", "label", "verdict", "explanation", "agent", "value"),
    *("prediction", "predicted_label", "pred_label"),
)
WORKBOOK, PARQUET = b"PK\x03\x04", b"PAR1"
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


def read_records(
    source: Source,
    *,
    name: str = "",
    expect: Iterable[str] = USUAL_COLUMNS,
    report: Report = refuse,
) -> Iterator[Record]:
    """Read a file's records in order. Its content decides the format.

    `name` is an upload's file name. `expect` lists column names that mark the header row, among
    title rows or sheets. A bad record raises InputError, unless `report(where, message)` is given
    to hear of each one. Cells of text files are strings, and an empty cell is "".
    """
    with open_source(source) as file:
        yield from file_records(file, suffix(source, name), expect, report)


def file_records(
    file: BinaryIO, extension: str, expect: Iterable[str], report: Report = refuse
) -> Iterator[Record]:
    """As `read_records`, for a file that is already open."""
    expected = {plain_name(column) for column in expect}
    if is_binary_table(file):
        return binary_records(file, expected, report)
    text = Text(file)
    if is_json(text, extension):
        return json_records(text, expected, report)
    return table_records(delimited_rows(text, expected, report), "line", expected, report)


def is_binary_table(file: BinaryIO) -> bool:
    start = peek(file)
    for signature, kind in UNREADABLE.items():
        if start.startswith(signature):
            raise InputError(f"this file is {kind}")
    return start.startswith((WORKBOOK, PARQUET + b"\x15"))


def binary_records(file: BinaryIO, expected: Collection[str], report: Report) -> Iterator[Record]:
    if peek(file).startswith(PARQUET):
        return parquet_records(file, report)
    return table_records(workbook_rows(file, expected), "row", expected, report)


def is_json(text: Text, extension: str) -> bool:
    start = text.start()
    named = extension in (".json", ".jsonl", ".ndjson") and start.lstrip().startswith(("{", "["))
    return named or bool(JSON_START.match(start))
