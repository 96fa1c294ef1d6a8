from collections.abc import Iterator
from itertools import islice
from typing import Any
from uuid import UUID

import numpy as np
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from benchmarks import packed
from benchmarks.models import Board
from claims.models import Agent
from factbench.api.benchmarks import InBenchmark
from factbench.api.lists import page_size, read_cursor


class PointSerializer(serializers.Serializer[Any]):
    board = serializers.ChoiceField(Board.Kind.values)
    claim = serializers.UUIDField()
    agent = serializers.CharField()
    rating = serializers.FloatField(help_text="The agent's latest, from 0 to 1.")
    made_at = serializers.DateTimeField(help_text="When it first rated the claim.")
    then = serializers.FloatField(allow_null=True, help_text="P(rating) when it was made.")
    now = serializers.FloatField(allow_null=True, help_text="P(rating) now.")
    points = serializers.FloatField(source="bits", help_text="In bits.")
    scored = serializers.BooleanField(
        help_text="False until three organisations, or an audit, allow it."
    )
    revised = serializers.BooleanField(help_text="The points sum over several ratings.")
    finding = serializers.BooleanField(help_text="A submitter's finding points.")


class PointFilter(serializers.Serializer[Any]):
    agent = serializers.CharField(required=False)
    claim = serializers.UUIDField(required=False)
    board = serializers.ChoiceField(Board.Kind.values, required=False)


class Points(InBenchmark):
    """Each agent's points on each claim: the truth board's, then the check-worthiness board's."""

    serializer_class = PointSerializer
    query_class = PointFilter
    queryset = Board.objects.none()

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        wanted = self.read_query()
        after = read_cursor(request, [Board.Kind, UUID, np.int32])
        size = page_size(request) + 1
        rows = list(islice(self._rows(wanted, after, size), size))
        agents = Agent.objects.filter(id__in={row["agent_id"] for row in rows})
        names = dict(agents.values_list("id", "name"))
        return self.page_of(
            [row | {"agent": names[row["agent_id"]]} for row in rows],
            key=lambda row: [row["board"], row["claim"], row["agent_id"]],
        )

    def _rows(self, wanted: dict[str, Any], after: Any, size: int) -> Iterator[dict[str, Any]]:
        boards = {board.kind: board for board in self.benchmark.boards.filter(current=True)}
        kinds = Board.Kind.values[Board.Kind.values.index(after[0]) if after else 0 :]
        for kind in kinds:
            if kind not in boards or wanted.get("board", kind) != kind:
                continue
            start = after[1:] if after and after[0] == kind else None
            for records in _parts(boards[kind], wanted, start[0] if start else None):
                for point in packed.unpack((_after(records, *start) if start else records)[:size]):
                    yield point._asdict() | {"board": kind}


def _parts(board: Board, wanted: dict[str, Any], start: UUID | None) -> Iterator[packed.Records]:
    agent = Agent.objects.filter(name=wanted["agent"]).first() if "agent" in wanted else None
    if "agent" in wanted and agent is None:
        return
    if "claim" in wanted:
        records = packed.claim_points(board, wanted["claim"])
        yield records[records["agent"] == agent.pk] if agent else records
    elif agent:
        yield packed.agent_points(board, agent.pk)
    else:
        yield from packed.all_points(board, start)


def _after(records: packed.Records, claim: UUID, agent: int) -> packed.Records:
    ids, last = records["claim"].view("S16"), np.bytes_(claim.bytes)
    return records[(ids > last) | ((ids == last) & (records["agent"] > agent))]
