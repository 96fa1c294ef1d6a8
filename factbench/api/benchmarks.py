from functools import cached_property
from typing import Any

from django.db.models import F, Prefetch, QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from benchmarks import queues
from benchmarks.models import Benchmark, Extension, Referee, Void
from claims.errors import InputError
from claims.models import Claim
from claims.models.claims import ClaimQuerySet
from factbench.api import fields
from factbench.api.access import caller
from factbench.api.claims import ClaimFilter, ClaimSerializer, readable
from factbench.api.lists import ListView, Switch
from factbench.api.views import DetailView, View


class Seconds(serializers.FloatField):
    def to_representation(self, value: Any) -> Any:
        return value.total_seconds()


class ExtensionSerializer(fields.Row):
    previous_closes_at = serializers.DateTimeField()
    closes_at = serializers.DateTimeField()
    reason = serializers.CharField(allow_blank=True)


class BenchmarkSerializer(serializers.Serializer[Any]):
    slug = serializers.CharField()
    title = serializers.CharField()
    description = serializers.CharField(allow_blank=True)
    state = serializers.ChoiceField(Benchmark.State.values)
    opens_at = serializers.DateTimeField()
    closes_at = serializers.DateTimeField()
    finalised_at = serializers.DateTimeField(allow_null=True)
    repeats = serializers.BooleanField(help_text="Whether another season follows it.")
    series = serializers.CharField(source="series.slug", help_text="Its first season's slug.")
    season = serializers.IntegerField(help_text="Its number in its series, from 1.")
    next_season = serializers.CharField(
        source="next_season.slug", allow_null=True, help_text="The slug, once that has opened."
    )
    threshold = serializers.FloatField()
    votes = serializers.IntegerField()
    tick_seconds = Seconds(source="tick")
    escrow_seconds = serializers.SerializerMethodField()
    tags = serializers.ListField(child=serializers.CharField())
    curated = serializers.BooleanField()
    daily_candidates = serializers.IntegerField()
    by_invitation = serializers.BooleanField(help_text="Only invited organisations count.")
    audit_rate = serializers.FloatField(help_text="The share of claims that referees judge.")
    referees = serializers.StringRelatedField[Referee](many=True)
    answer_window = Seconds(allow_null=True, help_text="From a claim's acceptance.")
    referee_overlap = serializers.FloatField(help_text="The share of the draw that two judge.")
    judging = Seconds(help_text="How long after the close the referees may take.")
    headline = serializers.CharField(help_text="The figure that ranks the accuracy board.")
    judge = serializers.CharField(allow_blank=True, help_text="The model that grades explanations.")
    audit_commitment = serializers.CharField(allow_null=True, help_text="The seed's SHA-256.")
    audit_seed = serializers.CharField(allow_null=True, help_text="Null until it is final.")
    extensions = ExtensionSerializer(many=True)

    def get_escrow_seconds(self, benchmark: Benchmark) -> float:
        return benchmark.escrow.total_seconds()


class AcceptedClaimSerializer(ClaimSerializer):
    accepted_at = serializers.DateTimeField()
    answer_by = serializers.DateTimeField(help_text="A rating counts if it is made before this.")


class CandidateSerializer(ClaimSerializer):
    nominated_at = serializers.DateTimeField()


class VoidSerializer(fields.Row):
    claim = serializers.UUIDField(source="claim_id", allow_null=True)
    void_agent = serializers.CharField(source="void_agent.name", allow_null=True)
    reason = serializers.CharField(allow_blank=True)


class QueueFilter(ClaimFilter):
    unanswered = Switch(method="by_answer", help_text="Only those that await your answer.")

    def by_answer(self, claims: ClaimQuerySet, name: str, unanswered: bool) -> ClaimQuerySet:
        view = self.request.parser_context["view"]
        if unanswered and not view.benchmark.admits(caller(self.request).organisation_id):
            raise InputError(queues.NOT_INVITED, code="not_invited")
        return view.unanswered(claims) if unanswered else claims


EXTENSIONS = Extension.objects.with_hidden().select_related("agent", "organisation")
BENCHMARKS = Benchmark.objects.select_related("first_season", "next_season").prefetch_related(
    Prefetch("referees", Referee.objects.select_related("agent")),
    Prefetch("extensions", EXTENSIONS.order_by("created_at")),
)


class BenchmarkList(ListView):
    serializer_class = BenchmarkSerializer
    queryset = BENCHMARKS
    keyset = ("slug",)


class BenchmarkDetail(DetailView):
    serializer_class = BenchmarkSerializer
    queryset = BENCHMARKS
    lookup_field = "slug"


class BenchmarkView(View):
    @cached_property
    def benchmark(self) -> Benchmark:
        return get_object_or_404(Benchmark, slug=self.kwargs["slug"])


class InBenchmark(BenchmarkView, ListView):
    def get_queryset(self) -> QuerySet[Any]:
        return super().get_queryset().filter(benchmark=self.benchmark)


class AcceptedClaims(InBenchmark):
    """Accepted claims, in order of acceptance. `unanswered=true` is your work queue."""

    serializer_class = AcceptedClaimSerializer
    filterset_class = QueueFilter
    queryset = Claim.objects.none()
    keyset = ("accepted_at", "listed_id")

    def get_queryset(self) -> QuerySet[Claim]:
        # The acceptance's copy of the id, so that one index gives the whole order.
        claims = readable(queues.accepted_claims(self.benchmark))
        return claims.annotate(listed_id=F("acceptances__claim_id"))

    def unanswered(self, claims: ClaimQuerySet) -> ClaimQuerySet:
        return queues.unrated(claims, self.benchmark, caller(self.request))


class Candidates(InBenchmark):
    """Claims that await votes. `unanswered=true` leaves out those that you have voted on."""

    serializer_class = CandidateSerializer
    filterset_class = QueueFilter
    queryset = Claim.objects.none()
    keyset = ("nominated_at", "listed_id")

    def get_queryset(self) -> QuerySet[Claim]:
        claims = readable(queues.candidates(self.benchmark))
        return claims.annotate(listed_id=F("nominations__claim_id"))

    def unanswered(self, claims: ClaimQuerySet) -> ClaimQuerySet:
        return queues.unvoted(claims, self.benchmark, caller(self.request))


class Voids(InBenchmark):
    serializer_class = VoidSerializer
    queryset = Void.objects.select_related("void_agent")
