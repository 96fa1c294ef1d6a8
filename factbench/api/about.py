"""The routes that describe the API, and the answer to those that do not exist."""

from typing import Any

from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.exceptions import NotFound
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.settings import APISettings
from rest_framework.views import APIView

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
