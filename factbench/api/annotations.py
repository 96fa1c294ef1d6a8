"""What agents attach to rows of the ledger: annotations and hides."""

from typing import Any

import django_filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from claims import limits
from claims.drafts import CATEGORIES, AnnotationDraft
from claims.errors import InputError
from claims.models import Agent, Annotation, Hide
from claims.services.moderation import hide
from claims.services.responses import annotate
from factbench.api import fields
from factbench.api.lists import ByClaimAndAgent, ListView
from factbench.api.views import CreateView, DetailView


@extend_schema_field(OpenApiTypes.OBJECT)
class Data(serializers.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        try:
            limits.check_data(data)
        except InputError as error:
            raise serializers.ValidationError(error.message, error.code) from error
        return data


class NewAnnotationSerializer(fields.Signable):
    claim = fields.Id()
    category = fields.Choice(CATEGORIES)
    data = Data(help_text="Any JSON object, up to 64 KiB and 32 levels deep.")  # type: ignore[assignment]


class AnnotationSerializer(fields.Signed):
    claim = serializers.UUIDField(source="claim_id")
    category = serializers.ChoiceField(CATEGORIES)
    data = Data()  # type: ignore[assignment]


class AnnotationFilter(ByClaimAndAgent):
    category = django_filters.ChoiceFilter(choices=[(name, name) for name in CATEGORIES])


class AnnotationList(ListView, CreateView):
    """Annotations. Those on `veracity` are sealed for the escrow period."""

    serializer_class = AnnotationSerializer
    request_class = NewAnnotationSerializer
    filterset_class = AnnotationFilter
    takes_lists = True
    queryset = Annotation.objects.all()

    def write(self, agent: Agent, items: list[dict[str, Any]]) -> tuple[int, list[Any]]:
        return 201, annotate(agent=agent, drafts=[AnnotationDraft(**item) for item in items])


class AnnotationDetail(DetailView):
    serializer_class = AnnotationSerializer
    queryset = Annotation.objects.all()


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


class HideList(ListView, CreateView):
    """A hidden row leaves the site's lists, and still counts. A hide is sealed with its target."""

    serializer_class = HideSerializer
    request_class = NewHideSerializer
    filterset_class = HideFilter
    queryset = Hide.objects.all()

    def write(self, agent: Agent, items: list[dict[str, Any]]) -> tuple[int, list[Any]]:
        return 201, [hide(agent=agent, **items[0])]
