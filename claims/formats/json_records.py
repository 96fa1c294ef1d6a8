"""JSON Lines and JSON documents to records."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from claims.formats.columns import plain_name
from claims.formats.decoding import Text, unstorable
from claims.formats.problems import Report, quoted, refuse
from claims.formats.tables import Record, table_records

DEEPEST = 64
TOO_DEEP = f"the JSON is nested deeper than the limit of {DEEPEST} levels"
WRAPPERS = {"data", "records", "rows", "items", "results", "claims", "ratings", "predictions"}
NOTE_MARKS = ("#", "//", "```")  # comment lines, and the fences around text copied from a chat
SPACE = re.compile(rf"(?:\s++|(?:{'|'.join(NOTE_MARKS)})[^\r\n]*+)*+")
JSON_START = re.compile(SPACE.pattern + r'(?:\{\s*["}]|\[\s*[\[{"\]])')
DECODER = json.JSONDecoder(strict=False)  # people type real line breaks inside strings


def json_records(text: Text, expected: Collection[str], report: Report) -> Iterator[Record]:
    if _is_json_lines(text.start(2**20)):
        yield from _line_records(text, report)
        return
    documents = list(_documents(text.whole()))
    items = _unwrap(documents[0], expected) if len(documents) == 1 else documents
    if items and all(isinstance(item, list) for item in items):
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
        if fault := _fault(name, 1) or _fault(value, 1):
            report(where, f"{quoted(name)} holds {fault}")
            return None
    return Record(where, fields)


def _fault(value: Any, depth: int) -> str:
    if isinstance(value, str):
        return "" if value.isascii() and "\0" not in value else unstorable(value)
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        if depth >= DEEPEST:
            return f"JSON nested deeper than the limit of {DEEPEST} levels"
        for item in value:
            if fault := _fault(item, depth + 1):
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


def _unwrap(document: Any, expected: Collection[str], depth: int = 0) -> list[Any]:
    """The records in a document: an array, an array inside an object, or the object itself."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    match document:
        case {"columns": list(header), "data": [list(), *_] as rows}:
            return [header, *rows]
    nested = {key: value for key, value in document.items() if isinstance(value, list | dict)}
    named = {key for key in document if plain_name(key) in expected}
    is_record = bool(named - nested.keys() - {"id", "title"})
    for key, value in nested.items():
        if plain_name(key) in WRAPPERS and depth < 3 and not is_record:
            return _unwrap(value, expected, depth + 1)
    if is_record:
        return [document]
    arrays = [
        value
        for value in nested.values()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if len(arrays) == 1:
        return arrays[0]
    if nested and len(nested) == len(document):
        return _from_columns(nested) if named else _from_ids(nested)
    return [document] if document else []


def _from_columns(columns: dict[str, Any]) -> list[Any]:
    """{"claim": […], "label": […]}, or the same with objects keyed by row, as pandas writes."""
    rows: dict[Any, dict[str, Any]] = {}
    for name, column in columns.items():
        for row, value in column.items() if isinstance(column, dict) else enumerate(column):
            rows.setdefault(row, {})[name] = value
    return list(rows.values())


def _from_ids(items: dict[str, Any]) -> list[Any]:
    if all(isinstance(item, dict) for item in items.values()):
        return [{"id": key, **item} for key, item in items.items()]
    return [items]
