"""JSON Lines and JSON documents to records, wherever in the document they are."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from claims.errors import InputError
from claims.formats.cells import as_list
from claims.formats.files import Text
from claims.formats.problems import Report, quoted, refuse
from claims.formats.tables import (
    SAMPLE_ROWS,
    Record,
    dig,
    header_likeness,
    holds_data,
    plain_name,
    table_records,
)
from claims.formats.verdicts import read_verdict
from claims.limits import UNSTORABLE

# Where the records are in a JSON document: in an array, inside a wrapper, or by column or id.


WRAPPERS = {"data", "records", "rows", "items", "results", "examples", "claims", "ratings"}
WRAPPERS |= {"predictions", "passages", "documents", "corpus"}
# Lists that belong to one claim or passage, and so are never the file's records.
DETAILS = {"evidence", "evidences", "sources", "questions", "references", "citations", "authors"}
# How surely a known name marks a record. These may describe the whole file just as well.
NO_SIGN, WEAK_SIGN, SURE_SIGN = range(3)
SIGNS = dict.fromkeys(("id", "uid", "title", "url", "link", "date", "time", "timestamp"), NO_SIGN)
SIGNS |= dict.fromkeys(("createdat", "published", "seconds", "tokens", "totaltokens"), NO_SIGN)
SIGNS |= dict.fromkeys(("text", "content", "label", "task", "org", "organisation"), WEAK_SIGN)
MOST_WRAPPERS = 3


def unwrap(document: Any, expected: Collection[str], depth: int = 0) -> list[Any]:
    """Find the records in a JSON document, or else its rows, with the header first."""
    if not isinstance(document, dict):
        return as_list(document)
    match document:
        case {"eval": dict(), "samples": list(samples)}:  # Inspect's log
            return samples
        case {"data": dict(), "annotations": list()}:  # one task from Label Studio
            return [document]
        case {"columns": list(header), "data": [list(), *_] as rows}:
            index = document.get("index")
            if isinstance(index, list) and "index" not in header and not _counts_rows(index):
                pairs = zip(index, rows, strict=False)
                if len(index) == len(rows) and all(isinstance(row, list) for row in rows):
                    return [[*header, "index"], *([*row, name] for name, row in pairs)]
            return [header, *rows]
    if depth < MOST_WRAPPERS and (key := _wrapped(document, expected)) is not None:
        return unwrap(document[key], expected, depth + 1)
    values = document.values()
    all_lists = all(isinstance(value, list) for value in values)
    all_objects = all(isinstance(value, dict) for value in values)
    if any(plain_name(key) in expected for key in document):
        return _from_columns(document) if all_lists or all_objects else [document]
    if all_objects:
        return [{"id": key, **item} for key, item in document.items()]
    keys_are_ids = all(any(map(str.isdigit, key)) for key in document)
    if keys_are_ids and all(isinstance(value, str | None) for value in values):
        return [{"id": key, "text": text} for key, text in document.items()]
    return [document]


def _wrapped(document: dict[str, Any], expected: Collection[str]) -> str | None:
    """Find the key that holds the records. Return None if the object is itself a record."""
    own = _sign(document, expected)
    has_fields = not all(isinstance(value, list | dict) for value in document.values())
    named = {key for key in document if plain_name(key) in expected}
    has_id = any(plain_name(key) == "id" for key in document)
    merits = {}
    for key, value in document.items():
        name = plain_name(key)
        first = value[0] if isinstance(value, list) and value else value
        inner = _sign(first, expected) if isinstance(first, dict) else NO_SIGN
        if name in WRAPPERS and isinstance(value, list | dict):
            fits = not own or inner > own
        elif isinstance(value, list) and isinstance(first, dict):
            is_detail = name in DETAILS or name in expected or (has_id and inner < SURE_SIGN)
            is_beside_fields = has_fields or bool(named - {key})
            fits = not own and not (is_detail and is_beside_fields)
        else:
            fits = False
        if fits:
            merits[key] = (bool(value), name in WRAPPERS, inner, isinstance(value, list))
    are_columns = not has_fields and len({(type(x), len(x)) for x in document.values()}) == 1
    if not merits or (named - merits.keys() and are_columns):
        return None
    highest = max(merits.values())
    best = [key for key, merit in merits.items() if merit == highest]
    _, _, best_sign, _ = highest
    if len(best) > 1 and best_sign != NO_SIGN:
        raise InputError(
            f"{' and '.join(map(quoted, best[:5]))} each hold records; "
            "save the ones to read in a file of their own"
        )
    return best[0] if len(best) == 1 else None


def _sign(fields: dict[str, Any], expected: Collection[str]) -> int:
    """Judge from its names how surely an object is a record, from NO_SIGN to SURE_SIGN."""
    names = (plain_name(key) for key, value in fields.items() if not isinstance(value, list | dict))
    return max((SIGNS.get(name, SURE_SIGN) for name in names if name in expected), default=NO_SIGN)


def _from_columns(columns: dict[str, Any]) -> list[Any]:
    """Turn {"claim": […], "label": […]} into records. pandas writes objects in place of lists."""
    (first, cells), *others = columns.items()
    for name, column in others:
        if isinstance(column, list) and len(column) != len(cells):
            raise InputError(
                f"the columns differ in length: {quoted(first)} has {len(cells):,} values "
                f"and {quoted(name)} has {len(column):,}"
            )
    rows: dict[Any, dict[str, Any]] = {}
    for name, column in columns.items():
        for row, value in column.items() if isinstance(column, dict) else enumerate(column):
            rows.setdefault(row, {})[name] = value
    if _counts_rows(rows):
        return list(rows.values())
    return [{"index": row, **fields} for row, fields in rows.items()]


def _counts_rows(index: Iterable[Any]) -> bool:
    """Whether pandas' index is just 0, 1, 2, and so says nothing."""
    return all(str(name) == str(number) for number, name in enumerate(index))


DEEPEST = 64
TOO_DEEP = f"the JSON is nested deeper than the limit of {DEEPEST} levels"
NOTE_MARKS = ("#", "//", "```")  # comment lines, and the fences around text copied from a chat
SPACE = re.compile(rf"(?:\s++|(?:{'|'.join(NOTE_MARKS)})[^\r\n]*+)*+")
JSON_START = re.compile(
    SPACE.pattern + r'(?:\{\s*["}]|\[\s*(?:[\[{"\]]|(?:[\d.]+|true|false|null)\s*(?:,|\]\s*$)))'
)
# An object starts the file, and another starts the next line.
JSON_LINES = re.compile(SPACE.pattern + r"\{[^\r\n]*+(?<!\[)[\r\n]\s*\{")
DECODER = json.JSONDecoder(strict=False)  # people type real line breaks inside strings


def json_records(text: Text, expected: Collection[str], report: Report) -> Iterator[Record]:
    if JSON_LINES.match(text.start(2**20)):
        return _line_records(text, report)
    documents = list(_documents(text.whole()))
    items = unwrap(documents[0], expected) if len(documents) == 1 else documents
    if items and all(isinstance(item, list) for item in items):
        named = any(header_likeness(item, expected)[0] for item in items[:SAMPLE_ROWS])
        if all(len(item) == 1 and dig(item, "0.label") for item in items):  # a classifier's output
            return item_records([item[0] for item in items], report)
        has_verdicts = "prediction" in expected and all(x and read_verdict(x[-1]) for x in items)
        if not named and "retrieved" in expected and not has_verdicts:  # rankings of passages
            return item_records([{"retrieved": item} for item in items], report)
        if not named and not has_verdicts and holds_data(items[0]):
            refuse("record 1", "the first of the arrays must name the columns")
        rows = (
            (number, ["" if cell is None else cell for cell in item])
            for number, item in enumerate(items, 1)
            if _checked_record(f"record {number}", {"a cell": item}, report)
        )
        return table_records(rows, "record", expected, report)
    return item_records(items, report, answers="prediction" in expected)


def item_records(items: Iterable[Any], report: Report, answers: bool = False) -> Iterator[Record]:
    """Yield a record for each item. Among `answers`, a bare number or boolean is a prediction."""
    for number, item in enumerate(items, 1):
        if answers and not isinstance(item, str | list | dict):
            item = {"prediction": item}
        if record := _checked_record(f"record {number}", item, report):
            yield record


def _checked_record(where: str, item: Any, report: Report) -> Record | None:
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
    """Name what in the value cannot be stored, or return "" if all of it can."""
    if isinstance(value, str):
        if "\0" in value:
            return "a NUL character"
        return "" if value.isascii() or not UNSTORABLE.search(value) else "a lone surrogate"
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        if depth >= DEEPEST:
            return f"JSON nested deeper than the limit of {DEEPEST} levels"
        for item in value:
            if fault := json_fault(item, depth + 1):
                return fault
    return ""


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
        elif record := _checked_record(where, item, report):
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
