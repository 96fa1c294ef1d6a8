"""An audited benchmark's accuracy board, and the comparison of two agents on it."""

from dataclasses import asdict
from typing import Any

import numpy as np
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from benchmarks import accuracy
from benchmarks.models import AccuracyBoard, Benchmark, EarlyBoard, StoredScorecard
from factbench.api.benchmarks import BenchmarkView, InBenchmark
from factbench.api.leaderboards import BoardPagination, provenance
from factbench.api.lists import page_size, read_cursor
from scoring.scorecard.board import About
from scoring.scorecard.figures import FIGURES

COUNT = {"type": "integer"}
NUMBER = {"type": "number", "nullable": True}
CLASSES = {"type": "array", "items": {"type": "string"}}


class AccuracyRowSerializer(serializers.Serializer[Any]):
    """A figure `X` comes with `X_low` and `X_high`, if any answer on the board has its inputs."""

    rank = serializers.IntegerField(allow_null=True)
    rank_best = serializers.IntegerField(allow_null=True, help_text="That the sample allows.")
    rank_worst = serializers.IntegerField(allow_null=True)
    agent = serializers.CharField(source="agent.name")
    kind = serializers.CharField(source="agent.kind")
    organisation = serializers.CharField(source="organisation.name")
    overall = serializers.FloatField(allow_null=True, help_text="The headline's value.")
    overall_low = serializers.FloatField(allow_null=True)
    overall_high = serializers.FloatField(allow_null=True)
    claims = serializers.IntegerField()
    judged = serializers.IntegerField()
    coverage = serializers.FloatField()
    provisional = serializers.BooleanField()
    confusion = serializers.DictField(
        child=serializers.DictField(child=serializers.FloatField()),
        help_text="Estimated claims, by the referees' class and then the agent's.",
    )

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        for name, figure in FIGURES.items():
            fields[name] = _OptionalFigure(help_text=f"{figure.title}. {figure.meaning}".strip())
            fields[f"{name}_low"], fields[f"{name}_high"] = _OptionalFigure(), _OptionalFigure()
        fields["gap"] = _OptionalFigure(help_text="A slice's headline less the other claims'.")
        fields["gap_low"], fields["gap_high"] = _OptionalFigure(), _OptionalFigure()
        return fields


class _OptionalFigure(serializers.FloatField):
    """Null where it is withheld, and left out where the board has no such column."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, allow_null=True, **options)

    def get_attribute(self, instance: Any) -> Any:
        if self.field_name not in instance:
            raise serializers.SkipField
        return instance[self.field_name]


class Slice(serializers.Serializer[Any]):
    tag = serializers.CharField(required=False, allow_blank=True)
    language = serializers.CharField(required=False, allow_blank=True)
    month = serializers.RegexField(
        r"^\d{4}-\d\d$", required=False, allow_blank=True, help_text="Of acceptance, as 2030-01."
    )


class Pair(serializers.Serializer[Any]):
    first = serializers.CharField(help_text="An agent's name.")
    second = serializers.CharField()


class DifferenceSerializer(serializers.Serializer[Any]):
    difference = serializers.FloatField(source="value", help_text="The first's less the second's.")
    difference_low = serializers.FloatField(source="low")
    difference_high = serializers.FloatField(source="high")
    clear = serializers.BooleanField(source="is_clear", help_text="The interval leaves out 0.")


class PairedDifferenceSerializer(Pair, DifferenceSerializer):
    headline = serializers.CharField(help_text="The figure that `difference` is in.")
    figures = serializers.DictField(child=DifferenceSerializer(), help_text="All that both have.")


class AccuracyPagination(BoardPagination):
    about = {
        **BoardPagination.about,
        "headline": {"type": "string"},
        "claims": COUNT,
        "drawn": COUNT,
        "judged": COUNT,
        "unverifiable": COUNT,
        "passed_over": COUNT,
        "judged_blind": COUNT,
        "judged_twice": COUNT,
        "classes": CLASSES,
        "classes_counted": CLASSES,
        "classes_left_out": CLASSES,
        "agreement": NUMBER,
        "constant": NUMBER,
        "constant_accuracy": NUMBER,
        "constant_accuracy_low": NUMBER,
        "constant_accuracy_high": NUMBER,
        "constant_verdict": {"type": "string", "nullable": True},
        "on_the_web": COUNT | {"nullable": True},
    }


class EarlyPagination(BoardPagination):
    about = {
        **BoardPagination.about,
        "headline": {"type": "string"},
        "claims": COUNT,
        "chosen_by": {"type": "string"},
    }


class AccuracyLeaderboard(InBenchmark):
    """Best first. `constant_verdict` is the best answer to give every claim: the line to beat."""

    serializer_class = AccuracyRowSerializer
    pagination_class = AccuracyPagination
    query_class = Slice
    queryset = AccuracyBoard.objects.none()

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        benchmark = _audited(self.benchmark)
        board = accuracy.published(benchmark, **self.read_query())
        if board:
            summary = board.summary()
        else:
            nothing = About(headline=benchmark.headline, claims=0, judged=0)
            summary = asdict(nothing) | {"drawn": 0, "judged_blind": 0, "on_the_web": 0}
        whole = board or accuracy.published(benchmark)
        page = self.page_of(_rows_asked_for(request, board), lambda row: [row["position"]]).data
        return Response(provenance(whole.board if whole else None) | summary | page)


class BeforeFactCheckers(InBenchmark):
    """Answers made before a fact-checker published. The fact-checkers chose the claims."""

    serializer_class = AccuracyRowSerializer
    pagination_class = EarlyPagination
    queryset = EarlyBoard.objects.none()

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        benchmark = _audited(self.benchmark)
        board = accuracy.before_fact_checkers(benchmark)
        about = (
            board.card.about if board else About(headline=benchmark.headline, claims=0, judged=0)
        )
        summary = {"headline": about.headline, "claims": about.claims, "chosen_by": "fact-checkers"}
        whole = board or accuracy.published(benchmark)
        page = self.page_of(_rows_asked_for(request, board), lambda row: [row["position"]]).data
        return Response(provenance(whole.board if whole else None) | summary | page)


def _rows_asked_for(request: Request, board: StoredScorecard | None) -> list[accuracy.Row]:
    """A page of rows and one more, which shows whether there is a next page."""
    cursor = read_cursor(request, [np.uint32])
    start = int(cursor[0]) if cursor else 0
    if board is None:
        return []
    rows = accuracy.rows(board, start, start + page_size(request) + 1)
    return [row | {"confusion": board.card.confusion_of(row["position"] - 1)} for row in rows]


class Comparison(BenchmarkView):
    """The paired differences between two agents, with their 95% intervals."""

    serializer_class = PairedDifferenceSerializer
    query_class = Pair

    def get(self, request: Request, **_: Any) -> Response:
        board, names = accuracy.published(_audited(self.benchmark)), self.read_query()
        first, second = accuracy.pair_named(board, **names)
        assert board
        differences = accuracy.compare(board, first, second, every_figure=True)
        figures = {name: DifferenceSerializer(one).data for name, one in differences.items()}
        headline = board.card.about.headline
        return Response({**names, **figures[headline], "headline": headline, "figures": figures})


def _audited(benchmark: Benchmark) -> Benchmark:
    if not benchmark.is_audited:
        raise exceptions.NotFound(f"{benchmark.slug} has no audit, so it measures no accuracy.")
    return benchmark
