"""What lists share: filters, and keyset paging, in which any page costs what the first does."""

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, ClassVar

import django_filters
from django import forms
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import QuerySet
from django.db.models.lookups import GreaterThan
from django_filters.fields import IsoDateTimeField
from rest_framework import generics
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.encoders import JSONEncoder
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from claims.errors import InputError
from claims.limits import UNSTORABLE
from factbench.api.views import View

PAGE_SIZE = 100
LARGEST_PAGE = 1_000
PAGE_BYTES = 5_000_000  # a page ends with the row that passes this
READ_AT_ONCE = 250  # rows, so that a page which ends early has not read many more
_ENCODER = JSONEncoder(ensure_ascii=False)


class Switch(django_filters.BooleanFilter):
    """True or false, and nothing else: django-filter would ignore a misspelling."""

    class field_class(forms.TypedChoiceField):
        def __init__(self, **options: Any) -> None:
            choices = [(text, text) for text in ("true", "false", "True", "False", "1", "0")]
            super().__init__(
                choices=choices, coerce=lambda text: text in ("true", "True", "1"), **options
            )


class MomentFilter(django_filters.IsoDateTimeFilter):
    class field_class(IsoDateTimeField):
        def to_python(self, value: Any) -> datetime | None:
            # An offset's plus sign arrives as a space unless the caller escaped it.
            moment = super().to_python(re.sub(r"(:[\d.]+) (\d\d:?\d\d)$", r"\1+\2", value or ""))
            try:
                return moment and moment.astimezone(UTC)
            except OverflowError as error:
                raise forms.ValidationError("This time is out of range.", "invalid") from error


class ByClaimAndAgent(django_filters.FilterSet):
    claim = django_filters.UUIDFilter(field_name="claim_id")
    agent = django_filters.CharFilter(field_name="agent__name")


class RowValue(models.Func):
    template = "(%(expressions)s)"
    output_field = models.Field()


class KeysetPagination(BasePagination):
    """Describes `ListView.page_of` to the OpenAPI schema."""

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        return {
            "type": "object",
            "required": ["next", "results"],
            "properties": {"next": {"type": "string", "nullable": True}, "results": schema},
        }

    def get_schema_operation_parameters(self, view: APIView) -> list[dict[str, Any]]:
        size = {"type": "integer", "minimum": 1, "maximum": LARGEST_PAGE, "default": PAGE_SIZE}
        cursor = {"description": "From `next`.", "schema": {"type": "string"}}
        return [
            {"name": "cursor", "in": "query", **cursor},
            {"name": "page_size", "in": "query", "schema": size},
        ]


class ListView(View, generics.ListAPIView[Any]):
    pagination_class = KeysetPagination
    keyset: ClassVar[Sequence[str]] = ("created_at", "id")  # the order; together they are unique

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        rows = self._after_cursor(self.filter_queryset(self.get_queryset()))
        return self.page_of(rows, lambda row: [getattr(row, name) for name in self.keyset])

    def page_of(self, rows: Iterable[Any], key: Callable[[Any], Sequence[Any]]) -> Response:
        """Answer with as many rows as were asked for, or fewer if they are large.

        Args:
            rows: The rows from the cursor on, in order.
            key: Gives the values of a row that the next page's cursor holds.
        """
        represent = self.get_serializer().to_representation
        most = page_size(self.request)
        results: list[Any] = []
        size, last = 0, None
        for row in rows:
            if len(results) == most or size >= PAGE_BYTES:
                url = self.request.build_absolute_uri()
                following = replace_query_param(url, "cursor", _write_cursor(key(last)))
                return Response({"next": following, "results": results})
            last = row
            results.append(represent(row))
            size += len(_ENCODER.encode(results[-1]).encode())
        return Response({"next": None, "results": results})

    def _after_cursor(self, rows: QuerySet[Any]) -> Iterator[Any]:
        fields = [rows.query.resolve_ref(name).output_field for name in self.keyset]
        after = read_cursor(self.request, [partial(_value_of, field) for field in fields])
        count = min(page_size(self.request), READ_AT_ONCE) + 1
        while True:
            later = rows.order_by(*self.keyset)
            if after:
                values = [models.Value(*pair) for pair in zip(after, fields, strict=True)]
                later = later.filter(GreaterThan(RowValue(*self.keyset), RowValue(*values)))
            batch = list(later[:count])
            yield from batch
            if len(batch) < count:
                return
            after = [getattr(batch[-1], name) for name in self.keyset]


def page_size(request: Request) -> int:
    text = request.query_params.get("page_size", str(PAGE_SIZE))
    if not (text.isdecimal() and len(text) < 9 and 1 <= int(text) <= LARGEST_PAGE):
        raise InputError("This must be a whole number from 1 to 1,000.", field="page_size")
    return int(text)


def _write_cursor(values: Sequence[Any]) -> str:
    texts = [str(value) for value in values]
    return base64.urlsafe_b64encode(json.dumps(texts).encode()).decode()


def read_cursor(request: Request, converters: Sequence[Callable[[str], Any]]) -> list[Any] | None:
    """Read the values in the request's cursor, if it has one, each through its converter."""
    if not (cursor := request.query_params.get("cursor")):
        return None
    try:
        texts = json.loads(base64.urlsafe_b64decode(cursor))
        if any(UNSTORABLE.search(text) for text in texts):
            raise ValueError(cursor)
        return [convert(text) for convert, text in zip(converters, texts, strict=True)]
    except (ValueError, TypeError, OverflowError, RecursionError, ValidationError) as error:
        raise InputError("This is not a cursor from this list's `next`.", field="cursor") from error


def _value_of(field: "models.Field[Any, Any]", text: str) -> Any:
    value = field.to_python(text)
    if isinstance(field, models.DateTimeField) and value.utcoffset() != timedelta(0):
        raise ValueError(text)
    field.run_validators(value)
    return value
