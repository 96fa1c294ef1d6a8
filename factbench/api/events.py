"""The feed of events, and the webhooks that it is sent to."""

from typing import Any

import django_filters
from django import forms
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from claims import limits
from claims.models import Agent
from factbench.api import fields
from factbench.api.access import AgentsOnly, viewer
from factbench.api.lists import ListView
from factbench.api.views import CreateView, DetailView, Own
from factbench.notifications import webhooks
from factbench.notifications.events import as_json
from factbench.notifications.models import Delivery, Event, Webhook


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


class EventList(ListView):
    """What became public, in order. None is skipped or repeated."""

    serializer_class = EventSerializer
    queryset = Event.objects.select_related("benchmark")
    filterset_class = EventFilter
    keyset = ("number",)


class NewWebhookSerializer(fields.Written):
    url = fields.Text(
        max_length=limits.URL,
        validators=[webhooks.check_url],
        help_text="A public http or https address.",
    )
    types = fields.Items(
        child=fields.Choice(Event.Type.values),
        required=False,
        max_length=20,
        help_text="The events to send; all, unless given.",
    )


class WebhookSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    url = serializers.CharField()
    types = serializers.ListField(child=serializers.CharField())
    active = serializers.BooleanField(help_text="False once it has been switched off.")
    failures = serializers.IntegerField()
    failing_since = serializers.DateTimeField(allow_null=True)
    next_attempt_at = serializers.DateTimeField(allow_null=True)
    created_at = serializers.DateTimeField()


class SubscribedSerializer(WebhookSerializer):
    secret = serializers.CharField(required=False, help_text="Signs deliveries. Shown this once.")


class DeliverySerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    event = serializers.IntegerField(source="event_id")
    attempt = serializers.IntegerField()
    created_at = serializers.DateTimeField()
    succeeded = serializers.BooleanField()
    status = serializers.IntegerField(allow_null=True)
    error = serializers.CharField(allow_blank=True)


class WebhookList(Own, ListView, CreateView):
    """Your webhooks. Posting an address again gives it a new secret, and switches it back on."""

    serializer_class = WebhookSerializer
    response_class = SubscribedSerializer
    request_class = NewWebhookSerializer
    queryset = Webhook.objects.all()

    def write(self, agent: Agent, items: list[dict[str, Any]]) -> tuple[int, list[Any]]:
        return 201, [webhooks.subscribe(agent=agent, **items[0])]


class WebhookDetail(Own, DetailView):
    serializer_class = WebhookSerializer
    queryset = Webhook.objects.all()

    def delete(self, request: Request, **_: Any) -> Response:
        webhooks.unsubscribe(self.get_object())
        return Response(status=204)


class DeliveryList(ListView):
    """The attempts of the last 14 days, oldest first."""

    serializer_class = DeliverySerializer
    permission_classes = [AgentsOnly]
    queryset = Delivery.objects.all()

    def get_queryset(self) -> QuerySet[Delivery]:
        webhook = get_object_or_404(Webhook, id=self.kwargs["id"], agent=viewer(self.request))
        return webhook.deliveries.all()
