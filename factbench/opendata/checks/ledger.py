"""Checks that an export's ledger agrees with itself."""

from collections.abc import Sequence

import numpy as np

from claims.errors import InputError
from claims.times import to_microseconds
from factbench.opendata.checks.signatures import SIGNING_COLUMNS
from factbench.opendata.package import tables
from factbench.opendata.package.columns import flags, texts, times
from factbench.opendata.package.reader import Package, place
from factbench.opendata.package.tables import Table
from scoring.arrays import Flags


def check_ledger(package: Package) -> tuple[int, list[Table]]:
    """Check that each row is there once, was released, and is rightly marked hidden or redacted.

    Returns the number of rows, and the tables that have a signature to check.
    """
    marked = {
        mark: (table, {row["target"] for row in package.rows(table)})
        for mark, table in (("hidden", tables.HIDES), ("redacted", tables.REDACTIONS))
    }
    seen: set[str] = set()
    signed = []
    for table in tables.LEDGER:
        signing = {name: _any_filled for name in SIGNING_COLUMNS if name in table.names}
        marks = dict.fromkeys(marked, flags)
        rows = package.arrays(
            table, id=texts, created_at=times, released_at=times, **marks, **signing
        )
        if any(rows[name].any() for name in signing):
            signed.append(table)
        ids = rows["id"].tolist()
        for index, id_ in enumerate(ids):
            if id_ in seen:
                raise InputError(f"{place(table, index)}: the id {id_} is used twice.")
            seen.add(id_)
        _refuse(table, rows["released_at"] < rows["created_at"], "is released before it was made")
        if table is not tables.REDACTIONS:
            sealed = rows["released_at"] > to_microseconds(package.about.as_of)
            _refuse(table, sealed, "is released after the instant that the export stands for")
        for mark, (listing, targets) in marked.items():
            listed = np.fromiter((id_ in targets for id_ in ids), bool, len(ids))
            _refuse(table, rows[mark] & ~listed, f"is {mark}, but {listing.file} does not list it")
            _refuse(table, listed & ~rows[mark], f"is not {mark}, but {listing.file} lists it")
    for listing, targets in marked.values():
        if missing := targets - seen:
            raise InputError(f"{listing.file} names {min(map(str, missing))}, which is missing.")
    return len(seen), signed


def _any_filled(cells: Sequence[str]) -> Flags:
    return np.array([any(cells)])


def _refuse(table: Table, faulty: Flags, fault: str) -> None:
    if faulty.any():
        raise InputError(f"{place(table, int(faulty.argmax()))}: this row {fault}.")
