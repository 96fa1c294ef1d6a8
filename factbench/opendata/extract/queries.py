"""Streams a query as a table's values, without building a million UUIDs and datetimes."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from django.db.models import QuerySet

from factbench.opendata.package.columns import DATE, ID, TIME, WORD, Kind
from factbench.opendata.package.tables import Table
from factbench.opendata.package.writer import BATCH, Values, in_batches
from scoring.snapshot import Hex, Instant


def select(table: Table, query: QuerySet[Any], **sources: Any) -> Iterator[Values]:
    """A column comes from the field of its name, unless `sources` says otherwise."""
    fields = []
    for column in table.columns:
        source = sources.get(column.name, column.name)
        fields.append({ID: Hex, TIME: Instant}.get(column.kind, lambda plain: plain)(source))
    tidiers = [_TIDIERS.get(column.kind, list) for column in table.columns]
    for batch in in_batches(query.values_list(*fields).iterator(4 * BATCH)):
        columns = zip(tidiers, zip(*batch, strict=True), strict=True)
        yield from zip(*(tidy(column) for tidy, column in columns), strict=True)


def spell_ids(column: Values) -> Values:
    return [h and f"{h[:8]}-{h[8:12]}-{h[12:16]}-{h[16:20]}-{h[20:]}" for h in column]


def spell_times(column: Values) -> Values:
    spelt = np.datetime_as_string(np.array(column, "datetime64[us]"), timezone="UTC")
    return [None if text == "NaT" else text for text in spelt.tolist()]


_TIDIERS: dict[Kind, Callable[[Values], Values]] = {
    ID: spell_ids,
    TIME: spell_times,
    DATE: lambda column: [day and day.isoformat() for day in column],
    WORD: lambda column: [word or None for word in column],
}
