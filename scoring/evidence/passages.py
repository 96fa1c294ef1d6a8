"""Passages, and the files that hold them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import chain, islice
from typing import Any

from claims.errors import InputError
from claims.formats.columns import lookup
from claims.formats.dates import find_day_first, read_date
from claims.formats.files import Source
from claims.formats.records import Record, read_records
from claims.formats.values import read_filled, read_id, read_text
from scoring.metrics.evidence_fields import PASSAGE_IDS, PASSAGE_TEXTS
from scoring.metrics.fields import Columns, file_name, header_names, naming

PASSAGE_COLUMNS = {
    "id": PASSAGE_IDS,
    "text": (*PASSAGE_TEXTS, "body"),
    "title": ("title", "article", "headline"),
    "url": ("url", "link"),
    "published_on": ("published_on", "publish_date", "published_at", "published", "date"),
}
_SAMPLE = 1000  # records that settle the columns and the order of day and month


@dataclass(frozen=True, kw_only=True)
class Passage:
    text: str
    id: str = ""  # the library numbers a passage that has none
    title: str = ""
    url: str = ""
    published_on: date | None = None


def read_passages(
    source: Source, *, name: str = "", columns: Mapping[str, str] | None = None
) -> Iterator[Passage]:
    """Stream a table of passages, or the evidence inside a test set such as Climate-FEVER.

    A row with no text is kept, so that rows keep their numbers. An unclear date is left out.
    """
    chosen = columns or {}
    with naming(file_name(source, name, "the passages")):
        expect = header_names(PASSAGE_COLUMNS, chosen)
        records = chain.from_iterable(map(_inner, read_records(source, name=name, expect=expect)))
        sample = list(islice(records, _SAMPLE))
        found = Columns(sample, PASSAGE_COLUMNS, chosen)
        if not found.names["text"]:
            raise InputError(f"it has no column of text; name one of {found.listed()} as text")
        day_first = find_day_first(found.read(record, "published_on", str) for record in sample)
        for record in chain(sample, records):
            # JSON records may bring an optional field only after the sample.
            optional = {
                field: record.fields.get(column) if column else lookup(record.fields, *usual)
                for field, usual in PASSAGE_COLUMNS.items()
                for column in [found.names[field]]
            }
            with naming(record.where):
                yield Passage(
                    text=found.read(record, "text", _joined),
                    id=read_id(optional["id"]),
                    title=read_filled(optional["title"]),
                    url=read_filled(optional["url"]),
                    published_on=_day(optional["published_on"], day_first),
                )


def _inner(record: Record) -> list[Record]:
    nested = lookup(record.fields, "evidences", "evidence")
    is_nested = isinstance(nested, list) and all(isinstance(item, dict) for item in nested)
    if is_nested and "claim" in record.fields:
        return [Record(record.where, item) for item in nested]
    return [record]


def _joined(text: Any) -> str:
    """SciFact's abstracts are lists of sentences."""
    return " ".join(map(read_text, text)) if isinstance(text, list) else read_filled(text)


def _day(value: Any, day_first: bool | None) -> date | None:
    try:
        return read_date(value, day_first=day_first) if value else None
    except InputError:
        return None
