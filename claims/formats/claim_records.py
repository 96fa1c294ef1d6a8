"""A claim file's records. Unlike other tables it may have no header: LIAR, or a plain list."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO

from claims.errors import InputError
from claims.formats.decoding import Text
from claims.formats.delimited import delimited_rows, single_column, split_rows, without_fences
from claims.formats.files import peek
from claims.formats.json_records import json_records
from claims.formats.layouts import LIAR, LIAR_COLUMNS, LIST, Layout
from claims.formats.problems import Problems, Report
from claims.formats.records import WORKBOOK, binary_records, is_binary_table, is_json
from claims.formats.tables import (
    SAMPLE_ROWS,
    Record,
    Row,
    filled,
    find_header,
    header_likeness,
    table_records,
)
from claims.formats.verdicts import read_verdict
from claims.formats.workbooks import workbook_rows

LIAR_ID = re.compile(r"\d+\.json")


def claim_records(
    file: BinaryIO, extension: str, expected: Collection[str], problems: Problems
) -> tuple[Layout | None, Iterator[Record]]:
    """The records, and their layout if the file has no column names to tell it by."""
    text, unit = None, "row"
    if peek(file).startswith(WORKBOOK):
        rows = workbook_rows(file, expected)
    elif is_binary_table(file):
        return None, binary_records(file, expected, problems.report)
    else:
        text, unit = Text(file), "line"
        if is_json(text, extension):
            return None, json_records(text, expected, problems.report)
        if re.match(rf"\s*{LIAR_ID.pattern}\t", text.start()) and not _doubles_quotes(text):
            return LIAR, _liar(split_rows(text.lines(), "\t"), unit, problems.report)
        rows = delimited_rows(text, expected, problems.report)

    sample = list(islice((row for row in rows if filled(row[1])), SAMPLE_ROWS))
    cells = [row[1] for row in sample]
    rows = chain(sample, rows)
    if not sample:
        return LIST, iter(())
    at = find_header(cells, expected)
    if LIAR_ID.fullmatch(str(cells[at][0])) and len(cells[at]) > 2:
        return LIAR, _liar(islice(rows, at, None), unit, problems.report)
    if header_likeness(cells[at], expected)[0] or _is_header(cells[at]):
        return None, table_records(rows, unit, expected, problems.report)
    if _has_columns(cells, in_text=text is not None):
        raise InputError(
            f"{unit} {sample[0][0]}: the table needs a header row, with claim above the claims"
        )
    if text is not None:  # what looked like separators and quoting was punctuation
        problems.clear()
        rows = (
            single_column(text) if extension in (".csv", ".tsv") else split_rows(text.lines(), "\0")
        )
    return LIST, (
        Record(f"{unit} {number}", {"text": cell})
        for number, row in (rows if text is None else without_fences(rows))
        for cell in row
        if str(cell).strip()
    )


def _doubles_quotes(text: Text) -> bool:
    """LIAR's quotation marks are text, unless a spreadsheet has saved it again."""
    return any('""' in line for line in text.lines())


def _liar(rows: Iterator[Row], unit: str, report: Report) -> Iterator[Record]:
    for number, cells in rows:
        if not filled(cells):
            continue
        if len(cells) < 3 or not LIAR_ID.fullmatch(str(cells[0]).strip()):
            report(f"{unit} {number}", "is not a LIAR row, which starts: id, label, statement")
        else:
            yield Record(f"{unit} {number}", dict(zip(LIAR_COLUMNS, cells, strict=False)))


def _is_header(cells: Sequence[Any]) -> bool:
    """Whether a row reads as the names of columns, and not as a sentence with commas in it."""
    name = re.compile(r"(?:[^\W\d][\w-]{0,29}(?: [\w-]{1,20})?)?")
    names = [str(cell).strip() for cell in cells if str(cell).strip()]
    chinese_clause = any(len(cell) > 4 and max(cell) > "\u2e80" for cell in names)
    one_word = any(" " not in cell for cell in names)
    return len(names) > 1 and all(map(name.fullmatch, names)) and one_word and not chinese_clause


def _has_columns(rows: list[Sequence[Any]], *, in_text: bool) -> bool:
    if not in_text:
        return any(filled(cells) > 1 for cells in rows)
    # In text, a column of single words or numbers shows that the separators are no punctuation.
    even = len(rows) > 1 and len(set(map(len, rows))) == 1 and len(rows[0]) > 1
    columns = list(zip(*rows, strict=False))
    return even and any(all(map(_is_code, cells if cells[0] else cells[1:])) for cells in columns)


def _is_code(cell: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z]{0,3}\d+|0\.\d+", cell) or read_verdict(cell))
