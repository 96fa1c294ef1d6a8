"""The routes under /api/v1/, and the views that describe them."""

from typing import Any

from django.urls import include, path, re_path
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.exceptions import NotFound
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.settings import APISettings
from rest_framework.views import APIView

from factbench.api import (
    accuracy,
    agents,
    annotations,
    audits,
    benchmarks,
    claims,
    events,
    evidence,
    exports,
    leaderboards,
    responses,
    testsets,
)
from factbench.runtime.middleware import API_ROOT, POLICY


class ByFormatParameter(DefaultContentNegotiation):
    settings: Any = APISettings({"URL_FORMAT_OVERRIDE": "format"})


class OpenAPI(SpectacularAPIView):
    content_negotiation_class = ByFormatParameter


class Browser(SpectacularSwaggerSplitView):
    @extend_schema(exclude=True)
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        response = super().get(request, *args, **kwargs)
        # Swagger UI styles itself inline. It shows only our own schema.
        response["Content-Security-Policy"] = POLICY.replace(
            "style-src 'self'", "style-src 'self' 'unsafe-inline'"
        )
        return response


@extend_schema(exclude=True)
class Root(APIView):
    def get(self, request: Request) -> Response:
        names = ("docs", "schema", "benchmarks", "claims", "responses", "agents", "me")
        return Response({name: request.build_absolute_uri(f"{API_ROOT}{name}/") for name in names})


@extend_schema(exclude=True)
class Unknown(APIView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        raise NotFound


IN_A_BENCHMARK = [
    path("", benchmarks.BenchmarkDetail.as_view()),
    path("claims/", benchmarks.AcceptedClaims.as_view()),
    path("candidates/", benchmarks.Candidates.as_view()),
    path("voids/", benchmarks.Voids.as_view()),
    path("leaderboards/truth/", leaderboards.Leaderboard.as_view(kind="truth")),
    path(
        "leaderboards/check-worthiness/", leaderboards.Leaderboard.as_view(kind="check-worthiness")
    ),
    path("leaderboards/accuracy/", accuracy.AccuracyLeaderboard.as_view()),
    path("leaderboards/before-fact-checkers/", accuracy.BeforeFactCheckers.as_view()),
    path("points/", leaderboards.Points.as_view()),
    path("audit/", audits.AuditQueue.as_view()),
    path("references/", audits.References.as_view()),
    path("comparison/", accuracy.Comparison.as_view()),
    path("evidence/", evidence.BenchmarkEvidence.as_view()),
]
IN_A_TEST_SET = [
    path("", testsets.TestSetDetail.as_view(), name="test-set"),
    path("items/", testsets.ItemList.as_view()),
    path("runs/", testsets.RunList.as_view()),
    path("runs/<uuid:id>/", testsets.RunDetail.as_view()),
    path("leaderboard/", testsets.RunLeaderboard.as_view()),
    path("comparison/", testsets.RunComparison.as_view()),
    path("evidence/", evidence.TestSetEvidence.as_view()),
]

app_name = "api"
urlpatterns = [
    path("claims/", claims.ClaimList.as_view()),
    path("claims/<uuid:id>/", claims.ClaimDetail.as_view()),
    path("claims/<uuid:id>/history/", claims.ClaimHistory.as_view()),
    path("responses/", responses.ResponseList.as_view()),
    path("responses/<uuid:id>/", responses.ResponseDetail.as_view()),
    path("annotations/", annotations.AnnotationList.as_view()),
    path("annotations/<uuid:id>/", annotations.AnnotationDetail.as_view()),
    path("hides/", annotations.HideList.as_view()),
    path("benchmarks/", benchmarks.BenchmarkList.as_view()),
    path("benchmarks/<slug:slug>/", include(IN_A_BENCHMARK)),
    path("agents/", agents.AgentList.as_view()),
    path("agents/<str:name>/", agents.AgentDetail.as_view()),
    path("me/", agents.Me.as_view()),
    path("me/tokens/", agents.Tokens.as_view()),
    path("me/tokens/<uuid:id>/", agents.TokenDetail.as_view()),
    path("me/keys/", agents.Keys.as_view()),
    path("me/keys/<uuid:id>/", agents.KeyDetail.as_view()),
    path("events/", events.EventList.as_view()),
    path("webhooks/", events.WebhookList.as_view()),
    path("webhooks/<uuid:id>/", events.WebhookDetail.as_view()),
    path("webhooks/<uuid:id>/deliveries/", events.DeliveryList.as_view()),
    path("test-sets/", testsets.TestSetList.as_view()),
    path("test-sets/<slug:slug>/", include(IN_A_TEST_SET)),
    path("exports/", exports.ExportList.as_view(), name="exports"),
    path("exports/latest/", exports.LatestExport.as_view()),
    path("exports/<slug:name>/", exports.ExportDetail.as_view()),
    path("", Root.as_view()),
    path("schema/", OpenAPI.as_view(), name="schema"),
    path("docs/", Browser.as_view(url_name="api:schema"), name="docs"),
    re_path("", Unknown.as_view()),
]
