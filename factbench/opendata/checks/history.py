"""Checks that an export keeps every row of an earlier one, unchanged, and backdates none."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

from claims.errors import InputError
from factbench.opendata.package import tables
from factbench.opendata.package.manifest import spell_time
from factbench.opendata.package.reader import Package, parse, place
from factbench.opendata.package.tables import Row, Table

# Outside the ledger, the columns that may change.
MAY_CHANGE = {
    tables.AGENTS: set(tables.AGENTS.names) - {"name", "kind", "created_at"},
    tables.SIGNING_KEYS: {"revoked_at"},
    tables.BOARDS: {"release"},
}
FIXED_ONCE_FINAL = [tables.BOARDS, *tables.OUTCOME]

NumberedRows = Iterator[tuple[int, Sequence[str]]]


def check_history(package: Package, previous: Package) -> int:
    """Check that `package` carries on from `previous`, and count the earlier rows that it kept.

    Run `check_ledger` on the package first.
    """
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

    def rows_to_keep(table: Table) -> NumberedRows:
        for index, cells in enumerate(previous.cells(table)):
            owner = cells[0]  # a source's claim, or a result's benchmark
            if table is tables.SOURCES and owner in history.redacted:
                continue
            if table in FIXED_ONCE_FINAL and owner not in final:
                continue
            yield index, cells

    kept = [*tables.LEDGER, tables.SOURCES, tables.AGENTS, tables.SIGNING_KEYS]
    if final:
        kept += FIXED_ONCE_FINAL
    return sum(history.follow(table, rows_to_keep(table)) for table in kept)


class History:
    """Compares an export with an earlier one, a table at a time."""

    def __init__(self, package: Package, previous: Package) -> None:
        self.package, self.previous = package, previous
        self.redacted = {row["target"] for row in package.rows(tables.REDACTIONS)}
        self.earlier_claims = {cells[0] for cells in previous.cells(tables.CLAIMS)}
        self.may_change = {
            table: MAY_CHANGE.get(table, set()) | previous.lacking(table)
            for table in previous.about.tables
        }
        # A benchmark's package says nothing of the rows that it left out.
        whole = package.about.benchmark == previous.about.benchmark
        self.complete_until = spell_time(previous.about.as_of) if whole else ""

    def follow(self, table: Table, earlier: NumberedRows) -> int:
        """Find each of the earlier rows in the later table, and return how many there were.

        Every export lists rows in the same order, so the earlier ones come up in turn.
        """
        key = itemgetter(*map(table.names.index, table.key))
        waiting, count = next(earlier, None), 0
        backdated = None
        for index, cells in enumerate(self.package.cells(table)):
            if waiting and key(cells) == key(waiting[1]):
                if cells != waiting[1]:
                    self._compare(table, index, parse(table, *waiting), parse(table, index, cells))
                waiting, count = next(earlier, None), count + 1
            elif backdated is None and self._belongs_to_the_past(table, cells):
                backdated = index
        if waiting:
            raise InputError(
                f"{table.file} has dropped {key(waiting[1])}, "
                f"which is in {self.previous.path / place(table, waiting[0])}."
            )
        if backdated is not None:
            raise InputError(
                f"{place(table, backdated)} is backdated: it should have been in "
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
        may_change = self.may_change[table]
        for name in table.names:
            if old[name] != new[name] and name not in may_change:
                raise InputError(
                    f"{place(table, index)} ({new[table.key[0]]}): {name} has changed "
                    f"from {old[name]!r:.200} to {new[name]!r:.200}."
                )
