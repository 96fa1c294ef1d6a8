"""Filters that several lists share."""

import re
from datetime import UTC, datetime
from typing import Any

import django_filters
from django import forms
from django_filters.fields import IsoDateTimeField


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
