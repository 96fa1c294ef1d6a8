from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from claims import limits
from claims.models import Agent
from factbench.api import fields
from factbench.api.access import AgentsOnly, viewer
from factbench.api.views import Lists, Shows, Writes
from factbench.notifications import webhooks
from factbench.notifications.models import Delivery, Event, Webhook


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


class WebhookList(Lists, Writes):
    """Your webhooks. Posting an address again gives it a new secret, and switches it back on."""

    serializer_class = WebhookSerializer
    answer_class = SubscribedSerializer
    written_class = NewWebhookSerializer
    permission_classes = [AgentsOnly]

    def get_queryset(self) -> QuerySet[Webhook]:
        return Webhook.objects.filter(agent=viewer(self.request))

    def write(self, agent: Agent, items: list[dict[str, Any]]) -> tuple[int, list[Any]]:
        return 201, [webhooks.subscribe(agent=agent, **items[0])]


class WebhookDetail(Shows):
    serializer_class = WebhookSerializer
    permission_classes = [AgentsOnly]
    lookup_field = "id"

    def get_queryset(self) -> QuerySet[Webhook]:
        return Webhook.objects.filter(agent=viewer(self.request))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, **_: Any) -> Response:
        webhooks.unsubscribe(self.get_object())
        return Response(status=204)


class DeliveryList(Lists):
    """The attempts of the last 14 days, oldest first."""

    serializer_class = DeliverySerializer
    permission_classes = [AgentsOnly]

    def get_queryset(self) -> QuerySet[Delivery]:
        if getattr(self, "swagger_fake_view", False):
            return Delivery.objects.none()
        webhook = get_object_or_404(Webhook, id=self.kwargs["id"], agent=viewer(self.request))
        return webhook.deliveries.all()


urlpatterns = [
    path("webhooks/", WebhookList.as_view(), name="webhooks"),
    path("webhooks/<uuid:id>/", WebhookDetail.as_view(), name="webhook"),
    path("webhooks/<uuid:id>/deliveries/", DeliveryList.as_view(), name="deliveries"),
]
