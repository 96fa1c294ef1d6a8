"""Each signature holds, is by the row's agent, and covers what the row says."""

import json
from datetime import UTC, datetime
from functools import cache
from typing import Any
from uuid import UUID

import dateutil.parser

from claims import signatures
from claims.drafts import CREDIT, EFFORT, Judgement, Media, clean_tags
from claims.errors import InputError
from factbench.opendata.checks.ledger import SIGNING
from factbench.opendata.package import tables
from factbench.opendata.package.manifest import spell_time
from factbench.opendata.package.reader import MALFORMED, Package, parse, place
from factbench.opendata.package.tables import Row, Table


def check_signatures(package: Package, signed_tables: list[Table]) -> int:
    """Gives their number."""
    keys = {key["id"]: key for key in package.rows(tables.SIGNING_KEYS)}
    sources = cache(package.sources_by_claim)  # read only if a claim is signed
    count = 0
    for table in signed_tables:
        signature, signed, key = map(table.names.index, SIGNING)
        for index, cells in enumerate(package.cells(table)):
            if not (cells[signature] or cells[signed] or cells[key]):
                continue
            row = parse(table, index, cells)
            if row["redacted"] and not (row["signature"] or row["signed"]):
                continue
            if table is tables.CLAIMS:
                row["sources"] = sources()[row["id"]]
            if fault := _fault(table, row, keys.get(row["signing_key"])):
                raise InputError(f"{place(table, index)} ({row['id']}): {fault}.")
            count += 1
    return count


def _fault(table: Table, row: Row, key: Row | None) -> str | None:
    if key is None or key["agent"] != row["agent"]:
        return f"its signing_key is not one of {row['agent']}'s"
    if not signatures.holds(key["public_key"], row["signature"], row["signed"].encode()):
        return "its signature does not hold"
    try:
        sent = _given(json.loads(row["signed"]))
        stored = _as_stored(table, sent) | {"nonce": sent.get("nonce", "")}
        for name, value in stored.items():
            if _comparable(value) != _comparable(row[name]):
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
    said = str(sent["verdict"]).lower() if "verdict" in sent else None
    judgement = Judgement(UUID(sent["claim"]), verdict=said, truthiness=sent.get("truthiness"))
    verdict, truthiness = judgement.rating()
    return {
        "claim": str(judgement.claim),
        "check_worthy": sent.get("check_worthy"),
        "importance": sent.get("importance"),
        "reason": sent.get("reason", ""),
        "better_option": _id(sent.get("better_option")),
        "verdict": verdict,
        "truthiness": truthiness,
        "explanation": sent.get("explanation", ""),
        **{name: sent.get(name) for name in EFFORT},
    }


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
