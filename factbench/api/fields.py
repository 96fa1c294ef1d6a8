"""Serializers and fields that refuse what they do not understand, rather than coerce it."""

import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import IO, Any
from uuid import UUID

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from rest_framework import serializers
from rest_framework.exceptions import ParseError
from rest_framework.parsers import BaseParser

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}
FRACTION: dict[str, Any] = OPTIONAL | {"min_value": 0, "max_value": 1}


class BoundedJSONParser(BaseParser):
    """NaN and infinity get through, so that the field which holds one can refuse it by name."""

    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        body = stream.read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        if len(body) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise RequestDataTooBig
        try:
            return json.loads(body.decode("utf-8-sig"))
        except RecursionError as error:
            raise ParseError("The JSON is nested too deeply.") from error
        except ValueError as error:
            raise ParseError(f"The body is not JSON in UTF-8: {error}") from error


class Written(serializers.Serializer[Any]):
    """An object that an agent sends. An unknown field is an error, and null means absent."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            if unknown := [name for name in data if name not in self.fields]:
                message = f"Unknown field. The fields are: {', '.join(self.fields)}."
                problems = {printable(name): [message] for name in unknown[:20]}
                raise serializers.ValidationError(problems, code="unknown_field")
            data = {name: value for name, value in data.items() if value is not None}
        return super().to_internal_value(data)


def printable(text: str) -> str:
    """A caller's own words, safe to quote back in an error."""
    return text[:100].encode(errors="backslashreplace").decode() or '""'


class Text(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        optional = not options.get("required", True)
        super().__init__(
            trim_whitespace=False, allow_blank=optional, allow_null=optional, **options
        )

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return data


class Number(serializers.FloatField):
    default_error_messages = {"invalid": "A finite JSON number is required."}

    def to_internal_value(self, data: Any) -> float:
        if isinstance(data, bool) or not isinstance(data, int | float):
            self.fail("invalid")
        if not math.isfinite(super().to_internal_value(data)):
            self.fail("invalid")
        return data


class Id(serializers.UUIDField):
    def to_internal_value(self, data: Any) -> UUID:
        if not isinstance(data, str):
            self.fail("invalid")
        return super().to_internal_value(data)


class Choice(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str) or data not in self.choices:
            message = f"This must be one of: {', '.join(self.choices)}."
            raise serializers.ValidationError(message, code="invalid_choice")
        return data


class Items(serializers.ListField):
    def to_internal_value(self, data: Any) -> list[Any]:
        # Before any item is looked at, so that a huge list is refused quickly.
        if isinstance(data, list) and self.max_length and len(data) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        return super().to_internal_value(data)


class Moment(serializers.DateTimeField):
    """A time in ISO 8601, or a date, which stands for its first instant in UTC."""

    def to_internal_value(self, value: Any) -> datetime:
        if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
            value += "T00:00:00Z"
        return super().to_internal_value(value).astimezone(UTC)


class Signable(Written):
    nonce = Text(required=False, max_length=200)
    signature = Text(
        required=False, help_text="Ed25519, in base64, over the rest as RFC 8785 JSON."
    )


class Row(serializers.Serializer[Any]):
    """The fields that the API gives for every ledger row."""

    id = serializers.UUIDField()
    agent = serializers.CharField(source="agent.name")
    organisation = serializers.CharField(source="organisation.name")
    created_at = serializers.DateTimeField()
    released_at = serializers.DateTimeField()
    hidden = serializers.BooleanField()
    redacted = serializers.BooleanField()


class Signed(Row):
    nonce = serializers.CharField(allow_blank=True)
    signature = serializers.CharField(allow_blank=True)
