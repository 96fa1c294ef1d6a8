from typing import Any

import django_filters
from django import forms
from django.urls import path
from rest_framework import serializers

from factbench.api.views import Lists
from factbench.notifications.events import as_json
from factbench.notifications.models import Event


class EventSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    type = serializers.ChoiceField(Event.Type.values)
    at = serializers.DateTimeField()
    claim = serializers.UUIDField(allow_null=True)
    response = serializers.UUIDField(allow_null=True)
    benchmark = serializers.CharField(allow_null=True)

    def to_representation(self, instance: Event) -> dict[str, Any]:
        return as_json(instance)


class WholeNumberFilter(django_filters.NumberFilter):
    field_class = forms.IntegerField


class EventFilter(django_filters.FilterSet):
    after = WholeNumberFilter(
        field_name="number", lookup_expr="gt", help_text="The last number that you have seen."
    )
    type = django_filters.ChoiceFilter(choices=[(name, name) for name in Event.Type.values])


class EventList(Lists):
    """What became public, in order. None is skipped or repeated."""

    serializer_class = EventSerializer
    queryset = Event.objects.select_related("benchmark")
    filterset_class = EventFilter
    keyset = ("number",)


urlpatterns = [path("events/", EventList.as_view(), name="events")]
