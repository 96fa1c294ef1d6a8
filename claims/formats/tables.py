"""Rows of cells to records: finding the header under any title rows, and naming the cells."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from claims.formats.cells import as_list, list_cell, read_id
from claims.formats.problems import Report, quoted, refuse
from claims.formats.verdicts import read_verdict


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """Strip a name of its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_column(columns: Iterable[str], *names: str) -> str | None:
    """Find the first of `names` among the columns, and return it as the file spells it."""
    written = {plain_name(column): column for column in reversed(list(columns))}
    return next((written[plain] for plain in map(plain_name, names) if plain in written), None)


_cached_column = lru_cache(maxsize=1024)(find_column)


def lookup(fields: Mapping[str, Any], *names: str, default: Any = None) -> Any:
    """Return the value under the first of `names` that is there, however it is spelled."""
    column = _cached_column(tuple(fields), *names)
    return default if column is None else fields[column]


def dig(value: Any, path: str) -> Any:
    """Follow a dotted path such as `choices.0.text`, into JSON that a cell holds too."""
    while path and value is not None:
        if isinstance(value, str) and value.startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        if isinstance(value, dict):
            if path in value:
                return value[path]
            keys = (key for key in value if path.startswith(f"{key}."))  # a key may hold dots
            key = max(keys, key=len, default=path)
            value, path = value.get(key), path[len(key) + 1 :]
        else:
            key, _, path = path.partition(".")
            is_item = isinstance(value, list) and re.fullmatch(r"-?\d{1,9}", key)
            value = value[int(key)] if is_item and -len(value) <= int(key) < len(value) else None
    return value


def paths(name: str, value: Any) -> list[str]:
    """List the dotted paths to the values in a cell, through the first item of each list."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return paths(f"{name}.0", value[0])
    if isinstance(value, dict) and value:
        return [path for key, inner in value.items() for path in paths(f"{name}.{key}", inner)]
    return [name]


Row = tuple[int, Sequence[Any]]  # its number in the file, and its cells

SAMPLE_ROWS = 50
MOST_COLUMNS = 2_000
LIAR_ID = re.compile(r"\d+\.json")
LIAR_COLUMNS = ["id", "label", "statement", "subjects", "speaker", "job", "state", "party"]
LIAR_COLUMNS += [f"{word}_counts" for word in ("barely_true", "false", "half_true", "mostly_true")]
LIAR_COLUMNS += ["pants_on_fire_counts", "venue", "justification"]  # the last is LIAR-PLUS's
COLUMN_NAME = re.compile(r"[^\W\d][\w.:-]{0,29}(?: [\w-]{1,20})?")
CODE = re.compile(r"[A-Za-z]{0,3}[_-]?\d+|-?\d+[.,]\d+%?|\d+[-/.]\d+[-/.]\d+.*|https?://\S+")
NAME_LIKE_A_CODE = re.compile(r"Q\d+|(?i:no\.?)")  # a survey's question, or a column of numbers
RULE = re.compile(r"[-:+| ]*")  # the line under a header in Markdown, or from a database's shell


@dataclass(slots=True)
class Record:
    where: str  # "line 12", "row 12" in a workbook, or "record 3"
    fields: dict[str, Any]  # keys as written
    label_names: Mapping[str, Sequence[str]] | None = None  # by column, where the file had codes

    def short_cells(self) -> dict[str, str]:
        """The cells that could name a group or a row, as text."""
        cells = {}
        for name, cell in self.fields.items():
            items = as_list(cell)
            if len(items) <= 20 and not any(isinstance(item, list | dict) for item in items):
                cells[name] = list_cell(list(map(read_id, items)))
        return {name: text for name, text in cells.items() if len(text) <= 200}


def filled(cells: Sequence[Any]) -> int:
    return sum(1 for cell in cells if str(cell).strip())


def header_likeness(cells: Sequence[Any], expected: Collection[str]) -> tuple[int, bool]:
    """Count a row's expected names. To settle ties, also say whether it is more than a title."""
    names = {plain_name(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200}
    count = len(names.intersection(expected))
    return count, count > 0 and filled(cells) > 1


def holds_data(cells: Sequence[Any]) -> bool:
    """Whether a row has a number or a sentence, as names of columns seldom do."""
    texts = (str(cell).strip() for cell in cells)
    return any(text.replace(".", "", 1).isdecimal() or text.count(" ") > 2 for text in texts)


def find_header(rows: Sequence[Sequence[Any]], expected: Collection[str]) -> int:
    """Return the index of the row with the most expected names, or else of the first full one."""

    def merit(index: int) -> tuple[int, bool]:
        cells = rows[index]
        likeness = header_likeness(cells, expected)
        # A cell of data may happen to be a column's name, such as "tweet" under "medium".
        by_chance = likeness[0] == 1 and holds_data(cells)
        if by_chance and any(filled(above) >= filled(cells) for above in rows[:index]):
            return 0, False
        return likeness

    best = max(range(len(rows)), key=merit)
    if merit(best)[0]:
        return best
    widest = max(map(filled, rows))
    return next(index for index, cells in enumerate(rows) if filled(cells) > widest / 2)


def is_code(cell: Any) -> bool:
    """Whether a cell is a number, id, date, address or verdict, and so no name or prose."""
    text = str(cell).strip()
    return bool(CODE.fullmatch(text[:200]) or read_verdict(text))


def has_code_column(rows: Sequence[Sequence[Any]]) -> bool:
    return any(all(map(is_code, column)) for column in zip(*rows, strict=False))


def is_header(rows: Sequence[Sequence[Any]]) -> bool:
    """Whether the first row names the columns, though we know none of its names."""
    names = [text for cell in rows[0] if (text := str(cell).strip())]
    has_data = any(is_code(name) and not NAME_LIKE_A_CODE.fullmatch(name) for name in names)
    if len(names) < 2 or has_data:
        return False
    if has_code_column(rows[1:]):
        return True
    is_clause = (name.endswith(".") or (len(name) > 4 and max(name) > "\u2e80") for name in names)
    are_names = all(map(COLUMN_NAME.fullmatch, names)) and any(" " not in name for name in names)
    return are_names and not any(is_clause)


def table_records(
    rows: Iterable[Row], unit: str, expected: Collection[str], report: Report
) -> Iterator[Record]:
    """Turn rows into records, named by the header.

    A table with no header has `column 1`, `column 2` and so on, or `line` if it has one column.

    Args:
        rows: Each row's number and cells.
        unit: What a message calls a row: "line", "row" or "record".
        expected: The plain names that mark the header.
        report: Called as `report(where, message)` for each bad row.
    """
    rows = iter(rows)
    sample = list(islice((row for row in rows if filled(row[1])), SAMPLE_ROWS))
    if not sample:
        return
    top = [cells for _, cells in sample]
    at = find_header(top, expected)
    header, body = top[at], sample[at + 1 :]
    if LIAR_ID.fullmatch(str(header[0])) and len(header) > 2:
        header, body = LIAR_COLUMNS[: max(14, *map(len, top))], sample[at:]
    elif not header_likeness(header, expected)[0] and not is_header(top[at:]):
        has_several_columns = max(map(filled, top)) > 1
        header = [""] * len(header) if has_several_columns else ["line"]
        body = sample
    names = _column_names(header, expected, f"{unit} {sample[at][0]}")
    width = len(names)
    if body:
        _, first_cells = body[0]
        line = "".join(map(str, first_cells))
        if "--" in line and RULE.fullmatch(line):
            del body[0]
    # Spare empty cells are padding only if every row has them. Otherwise a comma split a cell.
    padded = max(width, min((len(cells) for _, cells in body), default=0))
    for number, cells in chain(body, rows):
        if not (cells and str(cells[0]).strip()) and not filled(cells):
            continue
        if cells == header or (str(cells[0])[:1] == "\ufeff" and cells[1:] == header[1:]):
            continue  # files joined end to end repeat it, each with its byte order mark
        if len(cells) != width:
            if filled(cells[width:]) or (unit == "line" and len(cells) > padded):
                report(
                    f"{unit} {number}",
                    f"has {len(cells)} cells but the header has {width}; "
                    "a cell that holds the separator needs quotation marks around it",
                )
                continue
            cells = [*cells, *[""] * (width - len(cells))]
        yield Record(f"{unit} {number}", dict(zip(names, cells, strict=False)))


def _column_names(header: Sequence[Any], expected: Collection[str], where: str) -> list[str]:
    if len(header) > MOST_COLUMNS:
        refuse(where, f"has more than the limit of {MOST_COLUMNS:,} columns")
    names: list[str] = []
    seen: set[str] = set()
    for number, cell in enumerate(header, 1):
        name = str(cell).strip()
        plain = plain_name(name)
        if plain in seen and plain in expected:
            refuse(where, f"two columns are named {quoted(name)}; rename or remove one")
        seen.add(plain)
        names.append(name if name and name not in names else f"column {number}")
    return names
