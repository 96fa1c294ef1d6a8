"""A benchmark's boards of points, and each agent's points on each claim."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from benchmarks import packed
from benchmarks.models import Board, Standing
from claims.models import HOUSE, Agent
from factbench.api.benchmarks import InBenchmark
from factbench.api.lists import KeysetPagination, page_size, read_cursor
from scoring.engine.results import MODEL_VERSION


class StandingSerializer(serializers.Serializer[Any]):
    rank = serializers.IntegerField(allow_null=True)
    agent = serializers.CharField(source="agent.name")
    kind = serializers.CharField(source="agent.kind")
    organisation = serializers.CharField(source="organisation.name")
    points = serializers.FloatField()
    points_low = serializers.FloatField()
    points_high = serializers.FloatField()
    deduction = serializers.FloatField()
    correction = serializers.FloatField(help_text="An audit's. `points` includes it.")
    hotspot_points = serializers.FloatField(allow_null=True)
    claims = serializers.IntegerField()
    coverage = serializers.FloatField()
    skill = serializers.FloatField(allow_null=True)
    median_response_seconds = serializers.FloatField(allow_null=True)
    provisional = serializers.BooleanField()


class BoardPagination(KeysetPagination):
    about: dict[str, Any] = {
        "as_of": {"type": "string", "format": "date-time", "nullable": True},
        "computed_by": {"type": "string"},
        "model_version": {"type": "string"},
        "final": {"type": "boolean"},
    }

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        page = super().get_paginated_response_schema(schema)
        page["properties"] |= self.about
        return page | {"required": list(page["properties"])}


def provenance(board: Board | None) -> dict[str, Any]:
    return {
        "as_of": serializers.DateTimeField().to_representation(board.as_of) if board else None,
        "computed_by": board.computed_by.name if board else HOUSE,
        "model_version": board.model_version if board else MODEL_VERSION,
        "final": bool(board and board.final),
    }


class Leaderboard(InBenchmark):
    """Best first. `as_of` is null until the first board is published."""

    serializer_class = StandingSerializer
    pagination_class = BoardPagination
    queryset = Standing.objects.none()
    keyset = ("position",)
    kind = ""

    @cached_property
    def board(self) -> Board | None:
        boards = Board.objects.published().select_related("computed_by")
        return boards.filter(benchmark=self.benchmark, kind=self.kind).first()

    def get_queryset(self) -> QuerySet[Standing]:
        standings = self.board.standings if self.board else self.queryset
        return standings.select_related("agent", "organisation")

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return Response(provenance(self.board) | super().list(request).data)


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


class PointCursor(NamedTuple):
    """The last row of the page before."""

    board: str
    claim: UUID
    agent: int


class Points(InBenchmark):
    """Each agent's points on each claim: the truth board's, then the check-worthiness board's."""

    serializer_class = PointSerializer
    query_class = PointFilter
    queryset = Board.objects.none()

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        wanted = self.read_query()
        cursor = read_cursor(request, [Board.Kind, UUID, np.int32])
        after = PointCursor(*cursor) if cursor else None
        size = page_size(request) + 1
        rows = list(islice(self._rows(wanted, after, size), size))
        agents = Agent.objects.filter(id__in={row["agent_id"] for row in rows})
        names = dict(agents.values_list("id", "name"))
        return self.page_of(
            [row | {"agent": names[row["agent_id"]]} for row in rows],
            key=lambda row: [row["board"], row["claim"], row["agent_id"]],
        )

    def _rows(
        self, wanted: dict[str, Any], after: PointCursor | None, size: int
    ) -> Iterator[dict[str, Any]]:
        boards = {board.kind: board for board in self.benchmark.boards.filter(current=True)}
        kinds = Board.Kind.values
        if after:
            kinds = kinds[kinds.index(after.board) :]
        for kind in kinds:
            if kind not in boards or wanted.get("board", kind) != kind:
                continue
            start = after if after and after.board == kind else None
            for records in _parts(boards[kind], wanted, start.claim if start else None):
                if start:
                    records = _after(records, start.claim, start.agent)
                for point in packed.unpack(records[:size]):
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
