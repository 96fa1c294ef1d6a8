"""An audited benchmark: the referees' queue, their references, and the accuracy board."""

from typing import Any

import numpy as np
from django.db.models import QuerySet
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from benchmarks import accuracy
from benchmarks.audits import to_judge
from benchmarks.models import AccuracyBoard, Benchmark, Draw, Reference
from benchmarks.services.references import ReferenceDraft, judge
from claims import limits
from claims.drafts import KINDS, VERDICTS
from claims.models import Agent
from factbench.api import fields
from factbench.api.access import AgentsOnly, caller
from factbench.api.benchmarks import BenchmarkView, InBenchmark
from factbench.api.claims import MediaSerializer, SourceSerializer
from factbench.api.leaderboards import BoardPagination, provenance
from factbench.api.lists import ByClaimAndAgent, page_size, read_cursor
from factbench.api.responses import RatingSerializer
from factbench.api.views import Writes


class DrawnClaimSerializer(serializers.Serializer[Any]):
    """A claim with nothing of what agents made of it."""

    id = serializers.UUIDField(source="claim_id")
    text = serializers.CharField(source="claim.text", allow_blank=True)
    kind = serializers.ChoiceField(KINDS, source="claim.kind")
    language = serializers.CharField(source="claim.language", allow_blank=True)
    claimed_on = serializers.DateField(source="claim.claimed_on", allow_null=True)
    tags = serializers.ListField(source="claim.tags", child=serializers.CharField())
    sources = SourceSerializer(source="claim.sources", many=True)
    media = MediaSerializer(source="claim.media", many=True)
    answer_by = serializers.DateTimeField(help_text="When its answer window ends.")


class NewReferenceSerializer(RatingSerializer):
    explanation = fields.Text(required=False, max_length=limits.EXPLANATION)
    evidence = fields.Items(
        child=serializers.DictField(),
        required=False,
        max_length=limits.SOURCES,
        help_text="JSON objects, such as one with a `url` and a `quote`.",
    )


class ReferenceSerializer(fields.Signed):
    claim = serializers.UUIDField(source="claim_id")
    verdict = serializers.ChoiceField(VERDICTS)
    truthiness = serializers.FloatField(allow_null=True, help_text="1 for true, 0 for false.")
    explanation = serializers.CharField(allow_blank=True)
    evidence = serializers.ListField(child=serializers.DictField())
    drawn = serializers.BooleanField(help_text="If not, it moves no board.")


class AccuracyRowSerializer(serializers.Serializer[Any]):
    rank = serializers.IntegerField(allow_null=True)
    agent = serializers.CharField(source="agent.name")
    kind = serializers.CharField(source="agent.kind")
    organisation = serializers.CharField(source="organisation.name")
    overall = serializers.FloatField(allow_null=True, help_text="Skips count as the best constant.")
    overall_low = serializers.FloatField(allow_null=True)
    overall_high = serializers.FloatField(allow_null=True)
    accuracy = serializers.FloatField(allow_null=True, help_text="On the claims that it answered.")
    accuracy_low = serializers.FloatField(allow_null=True)
    accuracy_high = serializers.FloatField(allow_null=True)
    claims = serializers.IntegerField()
    judged = serializers.IntegerField()
    coverage = serializers.FloatField()
    provisional = serializers.BooleanField()


class AccuracyFilter(serializers.Serializer[Any]):
    tag = serializers.CharField(required=False, allow_blank=True)
    language = serializers.CharField(required=False, allow_blank=True)


class Pair(serializers.Serializer[Any]):
    first = serializers.CharField(help_text="An agent's name.")
    second = serializers.CharField()


class PairedDifferenceSerializer(Pair):
    difference = serializers.FloatField(help_text="The first's `overall` less the second's.")
    difference_low = serializers.FloatField()
    difference_high = serializers.FloatField()
    clear = serializers.BooleanField(help_text="The 90% interval leaves out 0.")


COUNTS = ("claims", "drawn", "judged", "unverifiable", "judged_blind")
CONSTANT = ("constant", "constant_accuracy", "constant_accuracy_low", "constant_accuracy_high")


class AccuracyPagination(BoardPagination):
    about = {
        **BoardPagination.about,
        **{name: {"type": "integer"} for name in COUNTS},
        **{name: {"type": "number", "nullable": True} for name in CONSTANT},
    }


class AuditQueue(InBenchmark):
    """For referees alone: the drawn claims that you have not judged, in the draw's order."""

    serializer_class = DrawnClaimSerializer
    permission_classes = [AgentsOnly]
    keyset = ("lot", "claim_id")
    queryset = Draw.objects.none()

    def get_queryset(self) -> QuerySet[Draw]:
        referee = _referee(self.benchmark, caller(self.request))
        return to_judge(self.benchmark, referee).select_related("claim")


class References(InBenchmark, Writes):
    """Released references and your own sealed ones. Only a referee may post."""

    serializer_class = ReferenceSerializer
    written_class = NewReferenceSerializer
    filterset_class = ByClaimAndAgent
    takes_lists = True
    queryset = Reference.objects.all()

    def write(self, agent: Agent, items: list[dict[str, Any]]) -> tuple[int, list[Any]]:
        drafts = [ReferenceDraft(**item) for item in items]
        return 201, judge(benchmark=self.benchmark, agent=agent, drafts=drafts)

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if request.method == "POST":
            _referee(self.benchmark, caller(request))


class AccuracyLeaderboard(InBenchmark):
    """Best first. `constant` is the best answer to give to every claim: the line to beat."""

    serializer_class = AccuracyRowSerializer
    pagination_class = AccuracyPagination
    query_class = AccuracyFilter
    queryset = AccuracyBoard.objects.none()

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        filters = {name: request.query_params.get(name, "") for name in ("tag", "language")}
        board = accuracy.published(_audited(self.benchmark), **filters)
        [start] = map(int, read_cursor(request, [np.uint32]) or [0])
        rows = accuracy.rows(board, start, start + page_size(request) + 1) if board else []
        whole = board or accuracy.published(self.benchmark)
        return Response(
            provenance(whole.board if whole else None)
            | {name: getattr(board, name, 0) for name in COUNTS}
            | {name: getattr(board, name, None) for name in CONSTANT}
            | self.page_of(rows, lambda row: [row.position]).data
        )


class Comparison(BenchmarkView):
    """The paired difference between two agents' `overall`, with its 90% interval."""

    serializer_class = PairedDifferenceSerializer
    query_class = Pair

    def get(self, request: Request, **_: Any) -> Response:
        board, pair = accuracy.published(_audited(self.benchmark)), self.read_query()
        lead = accuracy.compare(board, **pair)
        figures = zip(("difference", "difference_low", "difference_high"), lead, strict=True)
        return Response(pair | dict(figures) | {"clear": accuracy.is_clear(lead)})


def _audited(benchmark: Benchmark) -> Benchmark:
    if not benchmark.is_audited:
        raise exceptions.NotFound(f"{benchmark.slug} has no audit, so it measures no accuracy.")
    return benchmark


def _referee(benchmark: Benchmark, agent: Agent) -> Agent:
    if not benchmark.has_referee(agent):
        raise exceptions.PermissionDenied(f"You are not a referee of {benchmark.slug}.")
    return agent
