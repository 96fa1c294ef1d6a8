"""The ledger agrees with itself, with its signatures, and with an earlier export."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from operator import itemgetter
from typing import Any
from uuid import UUID

import dateutil.parser
import numpy as np

from claims import signatures
from claims.declarations import ClaimId
from claims.drafts import (
    CREDIT,
    RESPONSE_FIELDS,
    Judgement,
    Media,
    clean_tags,
    with_plain_truthiness,
)
from claims.errors import InputError
from claims.times import to_microseconds
from factbench.opendata.package import tables
from factbench.opendata.package.columns import flags, texts, times
from factbench.opendata.package.manifest import spell_time
from factbench.opendata.package.reader import MALFORMED, Package, parse, place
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
    if final:
        kept += FINAL
    return sum(history.follow(table, earlier(table)) for table in kept)


class History:
    def __init__(self, package: Package, previous: Package) -> None:
        self.package, self.previous = package, previous
        self.redacted = {row["target"] for row in package.rows(tables.REDACTIONS)}
        self.earlier_claims = {cells[0] for cells in previous.cells(tables.CLAIMS)}
        self.free = {
            table: FREE.get(table, set()) | previous.lacking(table)
            for table in previous.about.tables
        }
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
        free = self.free[table]
        for name in table.names:
            if old[name] != new[name] and name not in free:
                raise InputError(
                    f"{place(table, index)} ({new[table.key[0]]}): {name} has changed "
                    f"from {old[name]!r:.200} to {new[name]!r:.200}."
                )


def check_signatures(package: Package, signed_tables: list[Table]) -> int:
    """Gives their number."""
    keys = {key["id"]: key for key in package.rows(tables.SIGNING_KEYS)}
    sources = cache(package.sources_by_claim)  # read only if a claim is signed
    count = 0
    for table in signed_tables:
        signature, signed, key = map(table.names.index, SIGNING)
        lacking = package.lacking(table)
        for index, cells in enumerate(package.cells(table)):
            if not (cells[signature] or cells[signed] or cells[key]):
                continue
            row = parse(table, index, cells)
            if row["redacted"] and not (row["signature"] or row["signed"]):
                continue
            if table is tables.CLAIMS:
                row["sources"] = sources()[row["id"]]
            if fault := _fault(table, row, keys.get(row["signing_key"]), lacking):
                raise InputError(f"{place(table, index)} ({row['id']}): {fault}.")
            count += 1
    return count


def _fault(table: Table, row: Row, key: Row | None, lacking: set[str]) -> str | None:
    if key is None or key["agent"] != row["agent"]:
        return f"its signing_key is not one of {row['agent']}'s"
    if not signatures.holds(key["public_key"], row["signature"], row["signed"].encode()):
        return "its signature does not hold"
    try:
        sent = _given(json.loads(row["signed"]))
        stored = _as_stored(table, sent) | {"nonce": sent.get("nonce", "")}
        for name, value in stored.items():
            if name not in lacking and _comparable(value) != _comparable(row[name]):
                return f"its {name} is not what the agent signed"
    except MALFORMED:
        return f"what the agent signed is not a row of {table.name}"
    return None


def _comparable(value: Any) -> Any:
    """To Python, true equals 1, and 1e30 differs from the whole number that PostgreSQL returns."""
    if isinstance(value, list):
        return [_comparable(item) for item in value]
    if not isinstance(value, dict):
        return value
    return signatures.signed_bytes({"": json.loads(json.dumps(value), parse_int=float)})


def _given(sent: Row) -> Row:
    return {name: value for name, value in sent.items() if value is not None}


def _id(text: str | None) -> str | None:
    return text and str(UUID(text))


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:  # the API also takes 2030-1-7 9:05
        moment = dateutil.parser.parse(text, yearfirst=True, dayfirst=False)
    return moment.astimezone(UTC) if moment.tzinfo else moment


def _source(sent: Row) -> Row:
    at = sent.get("published_at")
    words = {name: sent.get(name) or "" for name in ("url", "quote", "speaker")}
    return words | {"published_at": spell_time(_moment(at)) if at else None}


def _claim(sent: Row) -> Row:
    day = sent.get("claimed_on")
    return {
        "text": sent["text"].strip(),
        "kind": sent.get("kind", "claim"),
        "language": sent.get("language", ""),
        "claimed_on": _moment(day).date().isoformat() if day else None,
        "replaces": _id(sent.get("replaces")),
        "tags": clean_tags(sent.get("tags", [])),
        "sources": [_source(source) for source in sent.get("sources", [])],
        "media": [Media(**_given(link)).as_json() for link in sent.get("media", [])],
        "reach": _given(sent.get("reach", {})),
        # A correction that states none inherits them.
        **{name: sent.get(name, "") for name in CREDIT if sent.get(name) or "replaces" not in sent},
    }


def _response(sent: Row) -> Row:
    said = {name: value for name, value in sent.items() if name in RESPONSE_FIELDS}
    if "verdict" in said:
        said["verdict"] = str(said["verdict"]).lower()
    recorded = Judgement(UUID(sent["claim"]), **with_plain_truthiness(said)).as_recorded()
    for name, declaration in RESPONSE_FIELDS.items():
        if isinstance(declaration, ClaimId):
            recorded[name] = _id(recorded[name])
    return recorded | {"claim": _id(sent["claim"])}


def _as_stored(table: Table, sent: Row) -> Row:
    """What the server makes of each kind of object that an agent may sign."""
    match table:
        case tables.CLAIMS:
            return _claim(sent)
        case tables.RESPONSES:
            return _response(sent)
        case tables.ANNOTATIONS:
            return {"claim": _id(sent["claim"]), "category": sent["category"], "data": sent["data"]}
        case tables.HIDES:
            return {"target": _id(sent["target"]), "reason": sent["reason"]}
        case tables.REFERENCES:
            truth = {name: value for name, value in _response(sent).items() if name in table.names}
            return truth | {"evidence": sent.get("evidence", [])}
    raise LookupError(table.name)
