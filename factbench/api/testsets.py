from functools import cached_property
from typing import Any

import django_filters
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from benchmarks.testsets import runs, standings
from benchmarks.testsets.disclosure import shown_gold, shown_report
from benchmarks.testsets.models import Item, Run, TestSet
from factbench.api.access import caller, viewer
from factbench.api.lists import ListView, read_cursor
from factbench.api.run_uploads import RecordSerializer, RunChangeSerializer, TakesRuns
from factbench.api.views import DetailView, View, validated
from scoring.metrics.catalogue import METRICS


class TestSetSerializer(serializers.Serializer[Any]):
    slug = serializers.CharField()
    title = serializers.CharField()
    description = serializers.CharField(allow_blank=True)
    licence = serializers.CharField(allow_blank=True)
    state = serializers.ChoiceField(TestSet.State.values)
    opens_at = serializers.DateTimeField(allow_null=True)
    closes_at = serializers.DateTimeField(allow_null=True)
    scores_held = serializers.BooleanField(help_text="While true, no run has a `report`.")
    by_invitation = serializers.BooleanField(source="needs_invitation")
    development_set = serializers.SerializerMethodField()
    headline = serializers.CharField(help_text="The metric that ranks its runs.")
    rank_every_run = serializers.BooleanField(help_text="Otherwise, only official runs.")
    hidden_gold = serializers.BooleanField()
    revealed_at = serializers.DateTimeField(allow_null=True)
    daily_runs = serializers.SerializerMethodField()
    judge = serializers.SerializerMethodField()
    bertscore = serializers.BooleanField()
    averitec = serializers.BooleanField()
    ev2r = serializers.BooleanField()
    benchmark = serializers.CharField(source="benchmark.slug", allow_null=True)
    item_count = serializers.IntegerField()
    labels = serializers.ListField(child=serializers.CharField())
    created_at = serializers.DateTimeField()

    def get_daily_runs(self, test_set: TestSet) -> int | None:
        return test_set.daily_runs if test_set.hidden_gold else None

    def get_development_set(self, test_set: TestSet) -> str | None:
        earlier = test_set.development_set
        return earlier.slug if earlier and not earlier.draft else None

    def get_judge(self, test_set: TestSet) -> str | None:
        return test_set.judge or None


class ItemSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(source="key")
    claim = serializers.CharField(allow_blank=True, help_text="Blank once redacted.")
    claimed_on = serializers.DateField(allow_null=True)
    reach = serializers.DictField(child=serializers.FloatField())
    # Only where the item has them; `shown_context` fills them.
    speaker = serializers.CharField(required=False)
    place = serializers.CharField(required=False)
    language = serializers.CharField(required=False)
    tags = serializers.ListField(child=serializers.CharField(), required=False)
    sources = serializers.ListField(child=serializers.DictField(), required=False)
    media = serializers.ListField(child=serializers.DictField(), required=False)
    # Only where the gold is public; `shown_gold` fills them.
    label = serializers.CharField(required=False)  # type: ignore[assignment]
    explanation = serializers.CharField(required=False, allow_blank=True)
    evidence = serializers.ListField(child=serializers.DictField(), required=False)
    questions = serializers.ListField(child=serializers.DictField(), required=False)

    def to_representation(self, instance: Item) -> dict[str, Any]:
        return instance.asked() | shown_gold(instance.test_set, instance)


class RunSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    test_set = serializers.CharField(source="test_set.slug")
    number = serializers.IntegerField(help_text="From 1 in its test set.")
    name = serializers.CharField()
    description = serializers.CharField(allow_blank=True)
    paper_url = serializers.CharField(allow_blank=True)
    code_url = serializers.CharField(allow_blank=True)
    record = RecordSerializer(allow_null=True)
    agent = serializers.CharField(source="agent.name")
    organisation = serializers.CharField(source="organisation.name")
    status = serializers.ChoiceField(Run.Status.values)
    reason = serializers.CharField(allow_blank=True, help_text="Why it failed.")
    checks = serializers.DictField(allow_null=True, help_text="Counts of what its file holds.")
    chosen = serializers.BooleanField(
        help_text="As its organisation's official run, which it is unless withdrawn."
    )
    withdrawn = serializers.BooleanField()
    late = serializers.BooleanField(help_text="Sent after the close, or the reveal of the gold.")
    created_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)
    report = serializers.SerializerMethodField(help_text="As `factbench evaluate --json` prints.")

    def get_report(self, run: Run) -> dict[str, Any] | None:
        return shown_report(run)


class OwnRunSerializer(RunSerializer):
    official = serializers.BooleanField()

    def to_representation(self, instance: standings.Standing) -> dict[str, Any]:
        return {"official": instance.official} | RunSerializer(instance.run).data


class RankedRunSerializer(OwnRunSerializer):
    rank = serializers.IntegerField(allow_null=True)

    def to_representation(self, instance: standings.Standing) -> dict[str, Any]:
        return {"rank": instance.rank} | super().to_representation(instance)


class ComparisonSerializer(serializers.Serializer[Any]):
    first = RunSerializer()
    second = RunSerializer()
    claims = serializers.IntegerField()
    metrics = serializers.DictField(child=serializers.DictField())
    skipped = serializers.DictField(child=serializers.CharField())


class RankedBy(serializers.Serializer[Any]):
    metric = serializers.ChoiceField(METRICS, required=False, help_text="Else the headline.")


class RunPair(serializers.Serializer[Any]):
    first = serializers.CharField(help_text="A run's id.")
    second = serializers.CharField(help_text="A run's id.")


class RunFilter(django_filters.FilterSet):
    agent = django_filters.CharFilter(field_name="agent__name")
    status = django_filters.ChoiceFilter(choices=Run.Status.choices)


def visible_sets(request: Request) -> QuerySet[TestSet]:
    return TestSet.objects.visible_to(viewer(request)).select_related(
        "benchmark", "development_set"
    )


class TestSetList(ListView):
    serializer_class = TestSetSerializer

    def get_queryset(self) -> QuerySet[TestSet]:
        return visible_sets(self.request)


class TestSetDetail(DetailView):
    serializer_class = TestSetSerializer
    lookup_field = "slug"

    def get_queryset(self) -> QuerySet[TestSet]:
        return visible_sets(self.request)


class InTestSet(View):
    queryset = Run.objects.none()

    @cached_property
    def test_set(self) -> TestSet:
        return get_object_or_404(visible_sets(self.request), slug=self.kwargs["slug"])

    def get_queryset(self) -> QuerySet[Any]:
        return standings.runs_of(self.test_set)


class ItemList(InTestSet, ListView):
    """The claims to answer, with their gold unless it is hidden."""

    serializer_class = ItemSerializer
    keyset = ("position",)

    def get_queryset(self) -> QuerySet[Item]:
        runs.check_opened(self.test_set, viewer(self.request))
        return self.test_set.items.with_words()


class RunList(InTestSet, ListView, TakesRuns):
    """A run is one system's answers. It is queued, and has a `report` once it is `done`."""

    serializer_class = RunSerializer
    filterset_class = RunFilter


class RunDetail(InTestSet, DetailView):
    serializer_class = RunSerializer

    @extend_schema(request=RunChangeSerializer)
    def patch(self, request: Request, **_: Any) -> Response:
        """Describe, choose or withdraw one of your organisation's runs."""
        run, sent = self.get_object(), validated(RunChangeSerializer(data=request.data))
        run = runs.change_run(run, agent=caller(request), **sent)
        return Response(self.get_serializer(run).data)


class RunLeaderboard(InTestSet, ListView):
    """Official runs, best first; then the others, then late ones. Empty while scores are held."""

    serializer_class = RankedRunSerializer
    query_class = RankedBy

    def get(self, request: Request, **_: Any) -> Response:
        board = standings.leaderboard(self.test_set, request.query_params.get("metric", ""))
        [after] = read_cursor(request, [int]) or [0]
        rest = [row for row in board if row.position > after]
        return self.page_of(rest, lambda row: [row.position])


class RunComparison(InTestSet):
    """Whether two scored runs differ by more than chance."""

    serializer_class = ComparisonSerializer
    query_class = RunPair

    def get(self, request: Request, **_: Any) -> Response:
        pair = {
            name: standings.scored_run(self.test_set, request.query_params.get(name, ""), name)
            for name in ("first", "second")
        }
        return Response(self.get_serializer(pair | standings.comparison(**pair)).data)
