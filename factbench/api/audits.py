"""An audited benchmark: the referees' queue, and their references."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import exceptions, serializers
from rest_framework.request import Request

from benchmarks.audits import to_judge
from benchmarks.models import Benchmark, Draw, Reference
from benchmarks.services.references import ReferenceDraft, judge
from claims import limits
from claims.drafts import KINDS, VERDICTS
from claims.models import Agent
from factbench.api import fields
from factbench.api.access import AgentsOnly, caller
from factbench.api.benchmarks import InBenchmark
from factbench.api.claims import MediaSerializer, SourceSerializer
from factbench.api.lists import ByClaimAndAgent
from factbench.api.responses import RatingSerializer
from factbench.api.views import CreateView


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
    drawn = serializers.BooleanField(help_text="If not, it stays out of the accuracy board.")
    published_at = serializers.DateTimeField(
        allow_null=True, help_text="Only for a fact-check that came out after the acceptance."
    )


class AuditQueue(InBenchmark):
    """For referees alone: the drawn claims that you have not judged, in the draw's order."""

    serializer_class = DrawnClaimSerializer
    permission_classes = [AgentsOnly]
    keyset = ("lot", "claim_id")
    queryset = Draw.objects.none()

    def get_queryset(self) -> QuerySet[Draw]:
        referee = _referee(self.benchmark, caller(self.request))
        return to_judge(self.benchmark, referee).select_related("claim")


class References(InBenchmark, CreateView):
    """Released references and your own sealed ones. Only a referee may post."""

    serializer_class = ReferenceSerializer
    request_class = NewReferenceSerializer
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


def _referee(benchmark: Benchmark, agent: Agent) -> Agent:
    if not benchmark.has_referee(agent):
        raise exceptions.PermissionDenied(f"You are not a referee of {benchmark.slug}.")
    return agent
