"""CSV and TSV to records, working out the separator and whether quotation marks quote."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from claims.formats.files import LONGEST_LINE, Text
from claims.formats.problems import Report
from claims.formats.tables import (
    LIAR_ID,
    SAMPLE_ROWS,
    Record,
    Row,
    filled,
    has_code_column,
    header_likeness,
    is_header,
    table_records,
)

SEPARATORS = "\t,;|，"
FENCE = re.compile(r"```\w*")
DECLARED = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
# In prose a space follows a comma, unless it is inside a number or a quotation.
CELL_BREAK = re.compile(r"""\0(?![\s"”’'\u2e80-\uffff]|(?<=\d\0)\d)|[a-z]{3}\.\0""")
R_TABLE = re.compile(r'(?:"[\w.]+"[\t ,;]?)+\r?\n"\d+"([\t ,;])')
LONG_CELL = f"a cell is longer than the limit of {LONGEST_LINE:,} characters"
OPEN_CELL = (
    'a quotation mark opens a cell and does not close it; inside a quoted cell, write " as ""'
)

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


def delimited_records(
    text: Text, extension: str, expected: Collection[str], report: Report
) -> Iterator[Record]:
    start = text.start()
    declared = DECLARED.match(start)
    separator = declared[1] if declared else find_separator(start, expected)
    # LIAR's quotation marks are text, unless a spreadsheet has saved it again.
    if re.match(rf"\s*{LIAR_ID.pattern}\t", start) and not any('""' in x for x in text.lines()):
        rows = split_rows(text.lines(), "\t")
    elif r_separator := _r_separator(start):
        quoted = _quoted_rows(text.lines(), r_separator, report)
        rows = ((number, cells if number > 1 else ["", *cells]) for number, cells in quoted)
    elif not declared and _is_list(start, separator, expected):
        quotes = extension in (".csv", ".tsv")
        lines = without_fences(single_column(text) if quotes else split_rows(text.lines(), "\0"))
        return (Record(f"line {n}", {"line": cells[0]}) for n, cells in lines if filled(cells))
    elif separator is None:
        rows = single_column(text)
    elif separator == "\t" and not _is_quoted(text):
        rows = split_rows(text.lines(), separator)
    else:
        rows = _quoted_rows(text.lines(), separator, report)
    rows = islice(rows, 1, None) if declared else rows
    rows = without_fences(rows) if FENCE.match(start.lstrip()) else rows
    return table_records(rows, "line", expected, report)


def _is_list(start: str, separator: str | None, expected: Collection[str]) -> bool:
    """Whether the file has no header, and any separators in its lines are punctuation."""
    rows = _first_rows(start, separator or "\0")
    if any(header_likeness(cells, expected)[0] for cells in rows):
        return False
    if separator is None or "line" in expected:  # the user has said so
        return True
    if separator in "\t|" or is_header(rows):
        return False
    if len(rows) > 1 and min(map(len, rows)) > 1 and has_code_column(rows):
        return False
    cuts = (len(cells) > 1 and CELL_BREAK.search("\0".join(cells)) for cells in rows)
    return separator == "，" or sum(map(bool, cuts)) <= len(rows) / 2


def _first_rows(start: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(start.replace("\0", ""), newline=""), delimiter=separator)
    return list(islice(filter(filled, reader), SAMPLE_ROWS)) or [[]]


def without_fences(rows: Iterable[Row]) -> Iterator[Row]:
    """Without the lines of backticks that come with text copied from a chat."""
    return (row for row in rows if not (len(row[1]) == 1 and FENCE.fullmatch(row[1][0].strip())))


def find_separator(start: str, expected: Collection[str]) -> str | None:
    """The separator that best reveals a header, or else gives even rows. None for one column."""

    def merit(separator: str) -> tuple[tuple[int, bool], float, int]:
        rows = _first_rows(start, separator)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        width, count = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
        return max(header_likeness(cells, expected) for cells in rows), count / len(rows), width

    merits = {separator: merit(separator) for separator in SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    (names, beside_others), evenness, _ = merits[best]
    if names and not beside_others:
        padded = re.search(rf"(?m)\A[^\r\n]*[{best}]\s*$|^[{best}]", start)
        return best if padded else None
    return best if names or evenness >= 0.5 else None


def _r_separator(start: str) -> str | None:
    """R's `write.table` starts each row with its quoted number, and leaves that column unnamed."""
    found = R_TABLE.match(start)
    if not found:
        return None
    rows = csv.reader(io.StringIO(start, newline=""), delimiter=found[1])
    header, first = next(rows), next(rows, [])
    return found[1] if len(first) == len(header) + 1 else None


def split_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Rows in which quotation marks are only text."""
    for number, line in enumerate(lines, 1):
        yield number, line.rstrip("\r\n").split(separator)


def _quoted_rows(lines: Iterable[str], separator: str, report: Report) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    while True:
        number = reader.line_num + 1
        try:
            yield number, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            report(f"line {number}", LONG_CELL if "field limit" in str(error) else OPEN_CELL)


def _is_quoted(text: Text, separator: str = "\t") -> bool:
    """Whether CSV's quoting rules fit. Many tab-separated files are written without them."""
    reader = csv.reader(text.lines(), delimiter=separator, strict=True)
    try:
        count = sum(1 for _ in reader)
    except csv.Error:
        return False
    if count == reader.line_num:
        return True
    # Two stray marks would swallow the whole rows between them.
    widths = {line.count(separator) for line in text.lines() if line.strip()}
    return len(widths) > 1 or widths == {0}


def single_column(text: Text) -> Iterator[Row]:
    if _is_quoted(text, "\0"):
        return _quoted_rows(text.lines(), "\0", lambda where, message: None)
    return split_rows(text.lines(), "\0")
