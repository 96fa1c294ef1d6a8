"""The OpenAPI schema: what `factbench.api.views` adds to each route."""

from http import HTTPStatus
from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, PolymorphicProxySerializer
from rest_framework import serializers

from factbench.api.access import AgentsOnly


class Problem(serializers.Serializer[Any]):
    code = serializers.CharField()
    detail = serializers.CharField()
    attr = serializers.CharField(allow_null=True, help_text="The field, such as `3.verdict`.")


class Error(serializers.Serializer[Any]):
    type = serializers.ChoiceField(["validation_error", "client_error", "server_error"])
    errors = Problem(many=True)  # type: ignore[assignment]


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "factbench.api.access.BearerToken"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class Schema(AutoSchema):
    view: Any

    @property
    def _writes(self) -> bool:
        return self.method == "POST" and hasattr(self.view, "request_class")

    def get_auth(self) -> list[Any]:
        private = self.method != "GET" or AgentsOnly in self.view.permission_classes
        return [{"token": []}] if private else [{"token": []}, {}]

    def get_override_parameters(self) -> list[Any]:
        if not self._writes:
            return [self.view.query_class] if self.view.query_class._declared_fields else []
        return [
            OpenApiParameter("dry_run", bool, description="Check it, store nothing, answer 200."),
            OpenApiParameter(
                "Idempotency-Key",
                location=OpenApiParameter.HEADER,
                description="A repeat gets the first answer and writes nothing.",
            ),
        ]

    def get_request_serializer(self) -> Any:
        if not self._writes:
            return super().get_request_serializer()
        return self._one_or_many(self.view.request_class)

    def get_response_serializers(self) -> Any:
        if not self._writes:
            return super().get_response_serializers()
        answer = self._one_or_many(self.view.response_class or self.view.serializer_class)
        return {200: answer, 201: answer}

    def _one_or_many(self, serializer: type[serializers.Serializer[Any]]) -> Any:
        if not self.view.takes_lists:
            return serializer
        name = f"{serializer.__name__.removesuffix('Serializer')}OrList"
        return PolymorphicProxySerializer(
            name, [serializer, serializer(many=True)], None, many=False
        )

    def _is_list_view(self, serializer: Any = None) -> bool:
        if serializer is not None and getattr(serializer, "many", False) is True:
            return True
        return self.method == "GET" and hasattr(self.view, "list")

    def _get_response_bodies(self, direction: Any = "response") -> dict[str, Any]:
        bodies = super()._get_response_bodies(direction)
        of_a_body = [409, 413, 415] if self.method == "POST" else []
        error = {"application/json": {"schema": self.resolve_serializer(Error, "response").ref}}
        for status in map(HTTPStatus, sorted([400, 401, 403, 404, 429, 503, *of_a_body])):
            bodies.setdefault(str(status.value), {"content": error, "description": status.phrase})
        return bodies
