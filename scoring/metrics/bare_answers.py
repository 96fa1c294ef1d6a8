"""Predictions with no column names: one verdict, or one ranking, for each claim in order."""

import json
import re
from collections.abc import Iterable
from typing import Any, BinaryIO

from claims.formats.columns import find_column
from claims.formats.decoding import Text
from claims.formats.json_records import checked_record
from claims.formats.problems import refuse
from claims.formats.records import Record, is_binary_table
from scoring.metrics.labels import known_label

BARE_ARRAY = re.compile(r"\s*\[\s*(?:\[|-?\d|true|false|null)")


def bare_answers(file: BinaryIO, header: Iterable[str]) -> list[Record]:
    """Nothing if the file is of another kind, such as one whose first row has a `header` name."""
    if is_binary_table(file):
        return []
    text = Text(file)
    start = text.start()
    if BARE_ARRAY.match(start):
        return _from_array(text.whole(), header)
    lines = [line.strip() for line in start.splitlines()[:50] if line.strip()]
    is_table = any(re.search("[\t,;|]", line) for line in lines)
    if is_table or not lines or (not known_label(lines[0], ()) and not lines[0].isdecimal()):
        return []
    return [
        Record(f"line {number}", {"prediction": line})
        for number, line in enumerate(text.lines(), 1)
        if line.strip()
    ]


def _from_array(content: str, header: Iterable[str]) -> list[Record]:
    try:
        items: list[Any] = json.loads(content)
    except (ValueError, RecursionError):
        return []  # read_records says what is wrong
    field = "prediction"
    if isinstance(items[0], list):  # TrendFact's retrieval file: arrays of texts
        if find_column((cell for cell in items[0] if isinstance(cell, str)), *header):
            return []
        field = "retrieved"
    records = (
        checked_record(f"record {number}", {field: item}, refuse)
        for number, item in enumerate(items, 1)
    )
    return [record for record in records if record]
