from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from benchmarks.models import Board, Standing
from claims.models import HOUSE
from factbench.api.benchmarks import InBenchmark
from factbench.api.lists import KeysetPagination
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
    queryset = Standing.objects.select_related("agent", "organisation")
    keyset = ("position",)
    kind = ""

    @cached_property
    def board(self) -> Board | None:
        boards = Board.objects.published().select_related("computed_by")
        return boards.filter(benchmark=self.benchmark, kind=self.kind).first()

    def get_queryset(self) -> QuerySet[Standing]:
        return self.queryset.filter(board=self.board)

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return Response(provenance(self.board) | super().list(request).data)
