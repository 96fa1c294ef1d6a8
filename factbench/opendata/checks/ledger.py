"""The ledger agrees with itself, and with an earlier export."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

import numpy as np

from claims.errors import InputError
from claims.times import to_microseconds
from factbench.opendata.package import tables
from factbench.opendata.package.columns import flags, texts, times
from factbench.opendata.package.manifest import spell_time
from factbench.opendata.package.reader import Package, parse, place
from factbench.opendata.package.tables import Row, Table
from scoring.engine.ratings import Flags

SIGNING = ("signature", "signed", "signing_key")


def check_ledger(package: Package) -> tuple[int, list[Table]]:
    """Each row is there once, was released, and is rightly marked.

    Gives the number of rows, and the tables that have a signature to check.
    """
    marked = {
        mark: (table, {row["target"] for row in package.rows(table)})
        for mark, table in (("hidden", tables.HIDES), ("redacted", tables.REDACTIONS))
    }
    seen: set[str] = set()
    signed = []
    for table in tables.LEDGER:
        signing = {name: _any_filled for name in SIGNING if name in table.names}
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
            listed = np.fromiter(map(targets.__contains__, ids), bool, len(ids))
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


# Outside the ledger, the columns that may change.
FREE = {
    tables.AGENTS: set(tables.AGENTS.names) - {"name", "kind", "created_at"},
    tables.SIGNING_KEYS: {"revoked_at"},
    tables.BOARDS: {"release"},
}
FINAL = [tables.BOARDS, *tables.OUTCOME]  # where a final benchmark's rows never change

Numbered = Iterator[tuple[int, Sequence[str]]]


def check_history(package: Package, previous: Package) -> int:
    """Gives the number of earlier rows. The package's ledger must have been checked."""
    if previous.about.as_of > package.about.as_of:
        raise InputError(f"{previous.path} is the later export of the two. Swap them.")
    if package.about.benchmark not in (None, previous.about.benchmark):
        raise InputError(
            f"{package.path} holds one benchmark, so it cannot follow {previous.path}."
        )
    try:
        previous.check_hashes()
        final = {row["benchmark"] for row in previous.rows(tables.BOARDS) if row["final"]}
    except InputError as error:
        raise InputError(f"In {previous.path}, {error}") from error
    history = History(package, previous)

    def earlier(table: Table) -> Numbered:
        rows = enumerate(previous.cells(table))
        if table is tables.SOURCES:
            return (row for row in rows if row[1][0] not in history.redacted)
        return (row for row in rows if row[1][0] in final) if table in FINAL else rows

    kept = [*tables.LEDGER, tables.SOURCES, tables.AGENTS, tables.SIGNING_KEYS]
    return sum(history.follow(table, earlier(table)) for table in (*kept, *FINAL * bool(final)))


class History:
    def __init__(self, package: Package, previous: Package) -> None:
        self.package, self.previous = package, previous
        self.redacted = {row["target"] for row in package.rows(tables.REDACTIONS)}
        self.earlier_claims = {cells[0] for cells in previous.cells(tables.CLAIMS)}
        # A benchmark's package says nothing of the rows that it left out.
        whole = package.about.benchmark == previous.about.benchmark
        self.complete_until = spell_time(previous.about.as_of) if whole else ""

    def follow(self, table: Table, earlier: Numbered) -> int:
        """Every export lists rows in one order, so the earlier ones come up in turn."""
        key = itemgetter(*map(table.names.index, table.key))
        waiting, count = next(earlier, None), 0
        intruder = None
        for index, cells in enumerate(self.package.cells(table)):
            if waiting and key(cells) == key(waiting[1]):
                if cells != waiting[1]:
                    self._compare(table, index, parse(table, *waiting), parse(table, index, cells))
                waiting, count = next(earlier, None), count + 1
            elif intruder is None and self._belongs_to_the_past(table, cells):
                intruder = index
        if waiting:
            raise InputError(
                f"{table.file} has dropped {key(waiting[1])}, "
                f"which is in {self.previous.path / place(table, waiting[0])}."
            )
        if intruder is not None:
            raise InputError(
                f"{place(table, intruder)} is backdated: it should have been in "
                f"{self.previous.path}, and is not."
            )
        return count

    def _belongs_to_the_past(self, table: Table, cells: Sequence[str]) -> bool:
        if table is tables.SOURCES:
            return cells[0] in self.earlier_claims
        if table not in tables.LEDGER:
            return False
        return cells[table.names.index("released_at")] <= self.complete_until

    def _compare(self, table: Table, index: int, old: Row, new: Row) -> None:
        if table in tables.LEDGER:
            old = table.redact(old) if old["id"] in self.redacted else old
            old["hidden"] |= new["hidden"]
        for name in table.names:
            if old[name] != new[name] and name not in FREE.get(table, ()):
                raise InputError(
                    f"{place(table, index)} ({new[table.key[0]]}): {name} has changed "
                    f"from {old[name]!r:.200} to {new[name]!r:.200}."
                )
