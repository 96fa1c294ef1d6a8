"""Any file that people bring, as records. Its content decides how it is read."""

import csv
import io
import json
import re
import sys
import warnings
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any, BinaryIO

from claims.errors import InputError
from claims.formats.files import GZIP, LARGEST_FILE, LONGEST_LINE, Text, peek
from claims.formats.json_records import JSON_START, item_records, json_records
from claims.formats.markup import LARGEST_MARKUP, is_feed, is_page
from claims.formats.pages import read_reviews
from claims.formats.problems import Report, refuse
from claims.formats.tables import (
    LIAR_ID,
    MOST_COLUMNS,
    SAMPLE_ROWS,
    Record,
    Row,
    dig,
    filled,
    has_code_column,
    header_likeness,
    is_code,
    is_header,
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
    """Work out what kind of file this is, and read its records.

    Args:
        file: The file, open for reading bytes.
        extension: The end of its name, such as ".csv", or "". It only settles doubts.
        expect: Column names that mark the header row, among title rows or sheets.
        report: Called as `report(where, message)` for each bad record.

    Returns:
        The kind, such as "xlsx" or "JSON", and the records in order. An empty cell of a text file
        is "".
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
    is_named_json = extension in (".json", ".jsonl", ".ndjson")
    opens_a_bracket = text.start().lstrip().startswith(("{", "["))
    if (is_named_json and opens_a_bracket) or JSON_START.match(text.start()):
        return f"JSON{encoding}", json_records(text, expected, report)
    return f"text{encoding}", delimited_records(text, extension, expected, report)


# CSV and TSV: working out the separator, and whether quotation marks quote.

SEPARATORS = "\t,;|，"
FENCE = re.compile(r"```\w*")
DECLARED = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
# In prose a space follows a comma, unless it is inside a number or a quotation.
CELL_BREAK = re.compile(r"""\0(?![\s"”’'\u2e80-\uffff]|(?<=\d\0)\d)|[a-z]{3}\.\0""")
R_TABLE = re.compile(r'(?:"[\w.]+"[\t ,;]?)+\r?\n"\d+"([\t ,;])')
LIAR_ROW = re.compile(rf"\s*(?:\d+\t)?{LIAR_ID.pattern}\t")
LIAR_WIDTH = 14
LONG_CELL = f"a cell is longer than the limit of {LONGEST_LINE:,} characters"
OPEN_CELL = (
    'a quotation mark opens a cell and does not close it; inside a quoted cell, write " as ""'
)
SWALLOWED = (
    "a quotation mark opens a cell that takes in the next {:,} lines, which look like rows of "
    'their own; inside a quoted cell, write " as ""'
)

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


def delimited_records(
    text: Text, extension: str, expected: Collection[str], report: Report
) -> Iterator[Record]:
    start = text.start()
    declared = DECLARED.match(start)
    separator = declared[1] if declared else find_separator(start, expected)
    if LIAR_ROW.match(start):
        rows = _liar_rows(text)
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
    like_a_table = [row for row in rows if len(row) > 1 and CELL_BREAK.search("\0".join(row))]
    return separator == "，" or len(like_a_table) <= len(rows) / 2


def _first_rows(start: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(start.replace("\0", ""), newline=""), delimiter=separator)
    return list(islice(filter(filled, reader), SAMPLE_ROWS)) or [[]]


def without_fences(rows: Iterable[Row]) -> Iterator[Row]:
    """Leave out the lines of backticks that come with text copied from a chat."""
    for number, cells in rows:
        is_fence = len(cells) == 1 and FENCE.fullmatch(cells[0].strip())
        if not is_fence:
            yield number, cells


def find_separator(start: str, expected: Collection[str]) -> str | None:
    """Find the separator that best reveals a header, or else gives rows of even width.

    Returns None if the file has only one column.
    """

    def merit(separator: str) -> tuple[tuple[int, bool], float, int]:
        rows = _first_rows(start, separator)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        count, width = max(((count, width) for width, count in widths.items()), default=(0, 1))
        return max(header_likeness(cells, expected) for cells in rows), count / len(rows), width

    best = max(SEPARATORS, key=merit)
    (names, beside_others), evenness, _ = merit(best)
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
    """Split lines into rows, taking quotation marks as ordinary text."""
    for number, line in enumerate(lines, 1):
        yield number, line.rstrip("\r\n").split(separator)


def _liar_rows(text: Text) -> Iterator[Row]:
    """LIAR's quotation marks are text, unless a program has saved the file again.

    LIAR-PLUS was saved so, with its rows numbered, after stray marks had made one cell of several
    rows. Those rows are parted again, and have no justification.
    """
    is_resaved = any('""' in line for line in text.lines()) and _count_rows(text, "\t")
    rows = _csv_rows(text.lines(), "\t", refuse) if is_resaved else split_rows(text.lines(), "\t")
    for number, cells in rows:
        line = re.sub(rf"^\d+\t(?={LIAR_ID.pattern}\t)", "", "\t".join(cells))
        parts = re.split(rf"\r?\n(?={LIAR_ID.pattern}\t)", line)
        for offset, part in enumerate(parts):
            row = part.split("\t")
            yield number + offset, row[:LIAR_WIDTH] if len(parts) > 1 else row


def _quoted_rows(lines: Iterable[str], separator: str, report: Report) -> Iterator[Row]:
    for number, cells in _csv_rows(lines, separator, report):
        if "\n" in (row := separator.join(cells)) and _has_swallowed(row, separator, len(cells)):
            report(f"line {number}", SWALLOWED.format(row.count("\n")))
        else:
            yield number, cells


def _has_swallowed(row: str, separator: str, width: int) -> bool:
    """Whether each line of a row is like a whole row, with an id first or a verdict last."""
    lines = [line.split(separator) for line in row.split("\n")]
    is_full = all(len(cells) >= max(2, width - 1) for cells in lines)
    return is_full and any(all(is_code(cells[end]) for cells in lines) for end in (0, -1))


def _csv_rows(lines: Iterable[str], separator: str, report: Report) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    while True:
        number = reader.line_num + 1
        try:
            yield number, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            report(f"line {number}", LONG_CELL if "field limit" in str(error) else OPEN_CELL)


def _count_rows(text: Text, separator: str) -> int:
    """Return the number of rows by CSV's quoting rules, or 0 if the text breaks them."""
    try:
        return sum(1 for _ in csv.reader(text.lines(), delimiter=separator, strict=True))
    except csv.Error:
        return 0


def _is_quoted(text: Text, separator: str = "\t") -> bool:
    """Whether CSV's quoting rules fit. Many tab-separated files are written without them."""
    count = _count_rows(text, separator)
    if count == 0:
        return False
    if count == sum(1 for _ in text.lines()):
        return True
    # Two stray marks would swallow the whole rows between them.
    widths = {line.count(separator) for line in text.lines() if line.strip()}
    return len(widths) > 1 or widths == {0}


def single_column(text: Text) -> Iterator[Row]:
    if _is_quoted(text, "\0"):
        return _quoted_rows(text.lines(), "\0", lambda where, message: None)
    return split_rows(text.lines(), "\0")


# Tables that are not text: Parquet, and two kinds of zip archive, xlsx and Inspect's logs.

MOST_ROWS = 2**20  # Excel's own limit
COSTS = re.compile(r"(?i)cost|price")
# In a cell's format, "_€" is only padding, and "[$" only opens a locale.
CURRENCY = re.compile(r"(?<![_\[])[$€£]")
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
        label_names = _label_names(table.schema_arrow.metadata or {})
        for record in item_records(rows, report):
            for column, names in label_names.items():
                record.fields[column] = _label(record.fields.get(column), names)
            yield Record(record.where, record.fields, label_names)
    except (InputError, MemoryError):
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"the Parquet file is damaged: {str(error).strip()[:200]!r}") from None


def _label_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """Read the names that Hugging Face keeps in a file's metadata for its numbered labels."""
    features = dig(metadata.get(b"huggingface", b"").decode(), "info.features")
    found = {}
    for column, feature in features.items() if isinstance(features, dict) else ():
        # A list of labels has its names one level down.
        if names := dig(feature, "names") or dig(feature, "feature.names"):
            found[column] = list(map(str, names))
    return found


def _label(code: Any, names: list[str]) -> Any:
    if isinstance(code, list):
        return [_label(item, names) for item in code]
    if not isinstance(code, int):
        return code
    return names[code] if 0 <= code < len(names) else None  # -1 is no label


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
        yield from item_records(_inspect_samples(file, samples), report)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets its parsers' many errors through
        raise InputError(
            f"the log or workbook is damaged ({type(error).__name__}); save it again"
        ) from None


def _inspect_samples(file: BinaryIO, names: Iterable[str]) -> Iterator[Any]:
    if sys.version_info >= (3, 14):
        from zipfile import ZipFile
    else:
        from backports.zstd.zipfile import ZipFile  # Inspect packs its logs with Zstandard

    with ZipFile(file) as archive:
        for name in dict.fromkeys(names):
            yield json.loads(archive.read(name)) | {"events": []}  # they are most of its bulk


def _workbook_rows(file: BinaryIO, expected: Collection[str]) -> Iterator[Row]:
    """Read the visible sheet whose header fits best. The first wins a tie."""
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
    of_costs: set[int] = set()
    for number, values in enumerate(sheet.iter_rows(), 1):
        where = f"row {number}"
        if number > MOST_ROWS or len(values) > MOST_COLUMNS:
            refuse(where, f"past the limit of {MOST_ROWS:,} rows or {MOST_COLUMNS:,} columns")
        cells = [_cell(one, is_a_cost=place in of_costs) for place, one in enumerate(values)]
        if number <= SAMPLE_ROWS:  # the header is among these
            of_costs |= {place for place, cell in enumerate(cells) if COSTS.search(str(cell))}
        if any(isinstance(cell, str) and len(cell) > LONGEST_LINE for cell in cells):
            refuse(where, LONG_CELL)
        if filled(cells):
            yield number, cells


def _cell(cell: Any, *, is_a_cost: bool) -> Any:
    value = cell.value
    if is_a_cost and type(value) in (int, float) and (sign := CURRENCY.search(cell.number_format)):
        return f"{sign[0]}{value}"
    if isinstance(value, str):
        return value.replace("_x000D_", "\r")  # as Excel stores a carriage return
    return "" if value is None else value
