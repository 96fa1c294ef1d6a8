"""Checks that each signature in an export holds, and that its row says what was signed."""

import json
from datetime import UTC, datetime
from functools import cache
from typing import Any
from uuid import UUID

import dateutil.parser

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
from factbench.opendata.package import tables
from factbench.opendata.package.manifest import spell_time
from factbench.opendata.package.reader import MALFORMED, Package, parse, place
from factbench.opendata.package.tables import Row, Table

SIGNING_COLUMNS = ("signature", "signed", "signing_key")


def check_signatures(package: Package, signed_tables: list[Table]) -> int:
    """Check every signed row of the given tables, and return how many there were."""
    keys = {key["id"]: key for key in package.rows(tables.SIGNING_KEYS)}
    sources = cache(package.sources_by_claim)  # read only if a claim is signed
    count = 0
    for table in signed_tables:
        signature, signed, key = map(table.names.index, SIGNING_COLUMNS)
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
    """Say what is wrong with a signed row, if anything. `lacking` names columns not exported."""
    if key is None or key["agent"] != row["agent"]:
        return f"its signing_key is not one of {row['agent']}'s"
    if not signatures.holds(key["public_key"], row["signature"], row["signed"].encode()):
        return "its signature does not hold"
    try:
        sent = _without_nulls(json.loads(row["signed"]))
        stored = _as_stored(table, sent) | {"nonce": sent.get("nonce", "")}
        for name, value in stored.items():
            if name not in lacking and _comparable(value) != _comparable(row[name]):
                return f"its {name} is not what the agent signed"
    except MALFORMED:
        return f"what the agent signed is not a row of {table.name}"
    return None


def _comparable(value: Any) -> Any:
    """Put a value in a form in which equal JSON compares equal.

    To Python, true equals 1, and 1e30 differs from the whole number that PostgreSQL returns.
    """
    if isinstance(value, list):
        return [_comparable(item) for item in value]
    if not isinstance(value, dict):
        return value
    return signatures.signed_bytes({"": json.loads(json.dumps(value), parse_int=float)})


def _without_nulls(sent: Row) -> Row:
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
        "media": [Media(**_without_nulls(link)).as_json() for link in sent.get("media", [])],
        "reach": _without_nulls(sent.get("reach", {})),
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
    """Work out the row that the server would store for an object that an agent signed."""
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
