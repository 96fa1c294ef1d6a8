"""Where the records are in a JSON document: in an array, inside a wrapper, or by column or id."""

from collections.abc import Collection, Iterable
from typing import Any

from claims.errors import InputError
from claims.formats.columns import plain_name
from claims.formats.problems import quoted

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
    """The document's records; or its rows, with the header first."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    match document:
        case {"columns": list(header), "data": [list(), *_] as rows}:
            index = document.get("index")
            if isinstance(index, list) and "index" not in header and not _counts_rows(index):
                pairs = zip(index, rows, strict=False)
                if len(index) == len(rows) and all(isinstance(row, list) for row in rows):
                    return [[*header, "index"], *([*row, name] for name, row in pairs)]
            return [header, *rows]
    if depth < MOST_WRAPPERS and (key := _wrapped(document, expected)) is not None:
        return unwrap(document[key], expected, depth + 1)
    is_named = any(plain_name(key) in expected for key in document)
    values = document.values()
    if is_named and any(all(isinstance(value, kind) for value in values) for kind in (list, dict)):
        return _from_columns(document)
    if not is_named and all(isinstance(value, dict) for value in values):
        return [{"id": key, **item} for key, item in document.items()]
    if not is_named and _is_texts_by_id(document):
        return [{"id": key, "text": text} for key, text in document.items()]
    return [document]


def _wrapped(document: dict[str, Any], expected: Collection[str]) -> str | None:
    """The key that holds the records, unless the object is itself one."""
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
            fits = not own and not (is_detail and (has_fields or len(named) > (key in named)))
        else:
            fits = False
        if fits:
            merits[key] = (bool(value), name in WRAPPERS, inner, isinstance(value, list))
    if not merits or (named - merits.keys() and not has_fields and _are_columns(document)):
        return None
    highest = max(merits.values())
    best = [key for key, merit in merits.items() if merit == highest]
    if len(best) > 1 and merits[best[0]][2]:
        raise InputError(
            f"{' and '.join(map(quoted, best[:5]))} each hold records; "
            "save the ones to read in a file of their own"
        )
    return best[0] if len(best) == 1 else None


def _sign(fields: dict[str, Any], expected: Collection[str]) -> int:
    names = (plain_name(key) for key, value in fields.items() if not isinstance(value, list | dict))
    return max((SIGNS.get(name, SURE_SIGN) for name in names if name in expected), default=NO_SIGN)


def _are_columns(document: dict[str, Any]) -> bool:
    return len({(type(value), len(value)) for value in document.values()}) == 1


def _from_columns(columns: dict[str, Any]) -> list[Any]:
    """{"claim": […], "label": […]}, or the same with objects keyed by row, as pandas writes."""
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


def _is_texts_by_id(document: dict[str, Any]) -> bool:
    return all(
        any(map(str.isdigit, key)) and isinstance(text, str | None)
        for key, text in document.items()
    )
