"""Reads the released ledger into the engine's arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from django.db import connection, models
from django.db.models.expressions import RawSQL
from numpy.typing import NDArray

from claims.bulk import raw_batches
from claims.models import Agent, Claim, DuplicateRuling, Organisation, Response
from scoring.engine.ledger import REACH_COLUMNS, Ledger
from scoring.engine.ratings import Ints, Ratings


class Hex(models.Func):
    """A UUID as 32 hex digits. Building a million UUID objects would take longer than the fit."""

    template = "%(expressions)s"
    output_field = models.TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **_: Any) -> Any:
        return self.as_sql(
            compiler, connection, template="encode(uuid_send(%(expressions)s), 'hex')"
        )


class Instant(models.Func):
    """A time in a form that NumPy reads in bulk: microseconds, or SQLite's ISO text."""

    template = "CAST(%(expressions)s AS TEXT)"
    output_field = models.TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **_: Any) -> Any:
        template = "round(date_part('epoch', %(expressions)s) * 1e6)::bigint"
        return self.as_sql(compiler, connection, template=template)


def instants(column: Sequence[Any]) -> Ints:
    return np.array(column, dtype="datetime64[us]").astype(np.int64)


@dataclass(frozen=True)
class Snapshot:
    """The ledger at an instant, and the ids that its numbers stand for."""

    ledger: Ledger
    as_of: datetime
    claim_ids: list[str]  # in hex
    claim_numbers: dict[str | None, int]
    agent_ids: Ints
    agent_kinds: list[str]
    organisation_ids: Ints

    def claims_numbered(self, column: Sequence[str | None]) -> Ints:
        return _numbered(column, self.claim_numbers)


def columns(query: models.QuerySet[Any, Any], width: int) -> list[list[Any]]:
    table: list[list[Any]] = [[] for _ in range(width)]
    for rows in raw_batches(query):
        for column, values in zip(table, zip(*rows, strict=True), strict=True):
            column += values
    return table


def read_snapshot(as_of: datetime) -> Snapshot:
    claims = Claim.objects.public(as_of).order_by("created_at", "id")
    fields = (Hex("id"), "agent", "organisation", Instant("created_at"), Hex("replaces"))
    ids, submitters, organisations, submitted, replaces = columns(claims.values_list(*fields), 5)
    numbers: dict[str | None, int] = {None: -1} | {id_: n for n, id_ in enumerate(ids)}
    # Sorted here, not by the database, whose collation an export's reader would not share.
    agents = sorted(Agent.objects.values_list("name", "id", "kind"))
    agent_ids = np.array([id_ for _, id_, _ in agents], dtype=np.int64)
    organisation_ids = np.array(
        [id_ for _, id_ in sorted(Organisation.objects.values_list("name", "id"))]
    )
    agent_number, organisation_number = _inverse(agent_ids), _inverse(organisation_ids)

    def read(query: models.QuerySet[Response], *extra: Any) -> tuple[Ratings, list[NDArray[Any]]]:
        claim, agent, organisation, made, released, value, *rest = _read_responses(
            query, extra, numbers
        )
        ratings = Ratings(
            claim=claim,
            agent=agent_number[agent],
            organisation=organisation_number[organisation],
            value=value,
            made_at=made,
            released_at=released,
            claim_count=len(ids),
            agent_count=len(agents),
        )
        return ratings, rest

    responses = Response.objects.public(as_of)
    if connection.vendor == "sqlite":
        # Nearly all are wanted, so read straight through, not hopping by the index of releases.
        responses = responses.order_by(RawSQL("rowid", []))
    truth, _ = read(responses.exclude(truthiness=None), "truthiness")
    is_yes = models.Case(models.When(check_worthy="decline", then=0.0), default=1.0)
    votes, (importance, better_option) = read(
        responses.exclude(check_worthy=""), is_yes, "importance", Hex("better_option")
    )
    rulings = DuplicateRuling.objects.public(as_of).order_by("created_at", "id")
    ledger = Ledger(
        truth=truth,
        votes=votes,
        importance=importance,
        better_option=better_option,
        submitter=agent_number[np.array(submitters, dtype=np.int64)],
        submitter_organisation=organisation_number[np.array(organisations, dtype=np.int64)],
        submitted_at=instants(submitted),
        replaces=_numbered(replaces, numbers),
        reach=_read_reach(claims, numbers),
        rulings=np.array(
            [
                (numbers[claim.hex], numbers[original.hex], duplicate)
                for claim, original, duplicate in rulings.values_list(
                    "claim", "original", "duplicate"
                )
            ],
            dtype=np.int64,
        ).reshape(-1, 3),
    )
    kinds = [kind for _, _, kind in agents]
    return Snapshot(ledger, as_of, ids, numbers, agent_ids, kinds, organisation_ids)


def _read_responses(
    query: models.QuerySet[Response], extra: Sequence[Any], numbers: dict[str | None, int]
) -> list[NDArray[Any]]:
    """Claim, agent id, organisation id and both times, then each extra claim id or number."""
    fields: list[Any] = [
        Hex("claim"),
        "agent",
        "organisation",
        Instant("created_at"),
        Instant("released_at"),
        *extra,
    ]

    def convert(position: int, column: Sequence[Any]) -> NDArray[Any]:
        if isinstance(fields[position], Hex):
            return _numbered(column, numbers)
        if isinstance(fields[position], Instant):
            return instants(column)
        return np.array(column, dtype=np.int64 if position < 3 else np.float64)

    parts = [[convert(position, ())] for position in range(len(fields))]
    for rows in raw_batches(query.values_list(*fields)):
        for position, column in enumerate(zip(*rows, strict=True)):
            parts[position].append(convert(position, column))
    return [np.concatenate(part) for part in parts]


def _read_reach(claims: models.QuerySet[Claim], numbers: dict[str | None, int]) -> NDArray[Any]:
    reach = np.full((len(numbers) - 1, len(REACH_COLUMNS)), np.nan)
    for claim, counts in claims.exclude(reach={}).order_by().values_list(Hex("id"), "reach"):
        reach[numbers[claim]] = [counts.get(name, np.nan) for name in REACH_COLUMNS]
    return reach


def _numbered(column: Sequence[str | None], numbers: dict[str | None, int]) -> Ints:
    return np.fromiter(map(numbers.__getitem__, column), np.int64, len(column))


def _inverse(ids: Ints) -> Ints:
    inverse = np.full(ids.max(initial=0) + 1, -1)
    inverse[ids] = np.arange(len(ids))
    return inverse
