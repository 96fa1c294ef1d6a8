"""JSON Lines and JSON documents to records."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from claims.formats.decoding import Text, unstorable
from claims.formats.json_shapes import unwrap
from claims.formats.problems import Report, quoted, refuse
from claims.formats.tables import SAMPLE_ROWS, Record, header_likeness, holds_data, table_records

DEEPEST = 64
TOO_DEEP = f"the JSON is nested deeper than the limit of {DEEPEST} levels"
NOTE_MARKS = ("#", "//", "```")  # comment lines, and the fences around text copied from a chat
SPACE = re.compile(rf"(?:\s++|(?:{'|'.join(NOTE_MARKS)})[^\r\n]*+)*+")
JSON_START = re.compile(SPACE.pattern + r'(?:\{\s*["}]|\[\s*[\[{"\]])')
DECODER = json.JSONDecoder(strict=False)  # people type real line breaks inside strings


def json_records(text: Text, expected: Collection[str], report: Report) -> Iterator[Record]:
    if _is_json_lines(text.start(2**20)):
        yield from _line_records(text, report)
        return
    documents = list(_documents(text.whole()))
    items = unwrap(documents[0], expected) if len(documents) == 1 else documents
    if items and all(isinstance(item, list) for item in items):
        named = any(header_likeness(item, expected)[0] for item in items[:SAMPLE_ROWS])
        if not named and holds_data(items[0]):
            refuse("record 1", "the first of the arrays must name the columns")
        rows = (
            (number, ["" if cell is None else cell for cell in item])
            for number, item in enumerate(items, 1)
            if checked_record(f"record {number}", {"a cell": item}, report)
        )
        yield from table_records(rows, "record", expected, report)
        return
    for number, item in enumerate(items, 1):
        if record := checked_record(f"record {number}", item, report):
            yield record


def checked_record(where: str, item: Any, report: Report) -> Record | None:
    fields = {"text": item} if isinstance(item, str) else item
    if not isinstance(fields, dict):
        report(where, f"expected an object with named fields, not {type(item).__name__}")
        return None
    for name, value in fields.items():
        if fault := json_fault(name) or json_fault(value):
            report(where, f"{quoted(name)} holds {fault}")
            return None
    return Record(where, fields)


def json_fault(value: Any, depth: int = 1) -> str:
    """What in the value cannot be stored, if anything."""
    if isinstance(value, str):
        return "" if value.isascii() and "\0" not in value else unstorable(value)
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        if depth >= DEEPEST:
            return f"JSON nested deeper than the limit of {DEEPEST} levels"
        for item in value:
            if fault := json_fault(item, depth + 1):
                return fault
    return ""


def _is_json_lines(start: str) -> bool:
    """Whether an object starts the file, and another starts the next line."""
    return bool(re.match(SPACE.pattern + r"\{[^\r\n]*+(?<!\[)[\r\n]\s*\{", start))


def _line_records(text: Text, report: Report) -> Iterator[Record]:
    for number, line in enumerate(text.lines(), 1):
        line = line.strip().lstrip("\ufeff").removesuffix(",")
        if not line or line.startswith(NOTE_MARKS):
            continue
        where = f"line {number}"
        try:
            item = DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            report(where, _explain(error))
            continue
        plain = "\\u" not in line and line.count("[") + line.count("{") < DEEPEST
        if plain and isinstance(item, dict):
            yield Record(where, item)
        elif record := checked_record(where, item, report):
            yield record


def _documents(content: str) -> Iterator[Any]:
    at = 0
    while (space := SPACE.match(content, at)) and (at := space.end()) < len(content):
        try:
            document, at = DECODER.raw_decode(content, at)
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", content.count("\n", 0, at) + 1)
            refuse(f"line {line}", _explain(error))
        yield document


def _explain(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON at column {error.colno} ({error.msg.removesuffix(' at')})"
    return TOO_DEEP if isinstance(error, RecursionError) else "a number has too many digits"
