from typing import Any

import django_filters
from rest_framework import serializers

from claims import limits
from claims.models import Agent, Hide
from claims.services.moderation import hide
from factbench.api import fields
from factbench.api.views import Lists, Writes


class NewHideSerializer(fields.Signable):
    target = fields.Id(help_text="The id of a row of yours.")
    reason = fields.Text(max_length=limits.EXPLANATION)


class HideSerializer(fields.Signed):
    target = serializers.UUIDField()
    target_type = serializers.CharField()
    reason = serializers.CharField(allow_blank=True)


class HideFilter(django_filters.FilterSet):
    target = django_filters.UUIDFilter()
    agent = django_filters.CharFilter(field_name="agent__name")


class HideList(Lists, Writes):
    """A hidden row leaves the site's lists, and still counts. A hide is sealed with its target."""

    serializer_class = HideSerializer
    written_class = NewHideSerializer
    filterset_class = HideFilter
    queryset = Hide.objects.all()

    def write(self, agent: Agent, items: list[dict[str, Any]]) -> tuple[int, list[Any]]:
        return 201, [hide(agent=agent, **items[0])]
