"""Filters that several lists share."""

from typing import Any

import django_filters
from django import forms


class Switch(django_filters.BooleanFilter):
    """True or false, and nothing else: django-filter would ignore a misspelling."""

    class field_class(forms.TypedChoiceField):
        def __init__(self, **options: Any) -> None:
            choices = [(text, text) for text in ("true", "false", "True", "False", "1", "0")]
            super().__init__(
                choices=choices, coerce=lambda text: text in ("true", "True", "1"), **options
            )


class ByClaimAndAgent(django_filters.FilterSet):
    claim = django_filters.UUIDFilter(field_name="claim_id")
    agent = django_filters.CharFilter(field_name="agent__name")
