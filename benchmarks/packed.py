"""A board's points and consensus as packed arrays: their stored layout, and how to read them.

Points are stored twice, by agent and by the first byte of the claim's id, so that an agent's page
and a claim's page each read one small part. The layouts are a stored format: final boards keep
them for ever.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from benchmarks.models import Board, BoardPart
from claims.times import to_datetime
from scoring.services import nullable

Records = NDArray[Any]

POINTS = np.dtype(
    [
        ("claim", "V16"),
        ("agent", "<i4"),
        ("rating", "<f4"),
        ("made_at", "<i8"),
        ("then", "<f4"),
        ("now", "<f4"),
        ("bits", "<f8"),
        ("scored", "?"),
        ("revised", "?"),
        ("finding", "?"),
    ]
)
CONSENSUS = np.dtype(
    [
        ("claim", "V16"),
        ("rating_count", "<i4"),
        ("organisation_count", "<i4"),
        ("truthiness", "<f8"),
        ("truthiness_low", "<f8"),
        ("truthiness_high", "<f8"),
        ("p_true", "<f8"),
        ("status", "u1"),  # an index into scoring.engine.results.STATUSES
    ]
)
CONSENSUS_KEY = "consensus"


class Point(NamedTuple):
    """What one rating earned. The fields are those of `scoring.engine.results.Points`."""

    claim: UUID
    agent_id: int
    rating: float
    made_at: datetime
    then: float | None
    now: float | None
    bits: float
    scored: bool
    revised: bool
    finding: bool


def agent_key(agent_id: int) -> str:
    return f"agent {agent_id}"


def claims_key(first_byte: int) -> str:
    return f"claims {first_byte:03}"


def unpack(records: Records) -> list[Point]:
    return [
        Point(UUID(bytes=claim), agent, rating, to_datetime(at), *rest)
        for claim, agent, rating, at, *rest in zip(*point_columns(records).values(), strict=True)
    ]


def point_columns(records: Records) -> dict[str, list[Any]]:
    """Turn records into a list for each field, rounding single precision to its seven places."""
    columns = {}
    for name in POINTS.names or ():
        if POINTS[name] == np.float32:
            columns[name] = nullable(records[name].astype(float).round(7))
        else:
            columns[name] = records[name].tolist()
    return columns


def agent_points(board: Board, agent_id: int) -> Records:
    """Read one agent's points, in order of claim id."""
    return read_part(board, agent_key(agent_id), POINTS)


def claim_points(board: Board, claim_id: UUID) -> Records:
    """Read every agent's points on one claim, in order of agent id."""
    records = read_part(board, claims_key(claim_id.bytes[0]), POINTS)
    return records[records["claim"] == np.void(claim_id.bytes)]


def all_points(board: Board, start: UUID | None = None) -> Iterator[Records]:
    """Yield a board's points a part at a time, in order of claim id and then agent id.

    Given the id of a claim to `start` at, it begins with the part that holds that claim.
    """
    keys = (claims_key(start.bytes[0] if start else 0), claims_key(255))
    parts = BoardPart.objects.filter(board=board, key__range=keys).order_by("key")
    for key in parts.values_list("key", flat=True):
        yield read_part(board, key, POINTS)


def board_consensus(board: Board) -> Records:
    """The benchmark's own consensus on each of its rated claims, oldest claim first."""
    return read_part(board, CONSENSUS_KEY, CONSENSUS)


def read_part(board: Board, key: str, layout: np.dtype[Any]) -> Records:
    data = BoardPart.objects.filter(board=board, key=key).values_list("data", flat=True).first()
    return np.frombuffer(data or b"", layout)
