"""Agents' webhooks: how each is faring, and pausing one. Its secret is never shown."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html_join

from factbench.admin.pages import Screen
from factbench.notifications import webhooks
from factbench.notifications.models import Webhook

LATEST = 10  # deliveries on a webhook's page


@admin.register(Webhook)
class WebhookAdmin(Screen):
    # An agent registers its own, and is the only one to see the secret.
    forbidden = ("add", "edit", "delete")
    actions = ["pause", "resume"]
    fields = readonly_fields = ("agent", "url", "events", "health", "created_at", "attempts")
    list_display = ["url", "agent", "health", "created_at"]
    list_filter = ["active"]
    list_select_related = ["agent"]
    ordering = ["-failures", "-created_at"]
    search_fields = ["url", "agent__name"]

    def events(self, webhook: Webhook) -> str:
        return ", ".join(webhook.types)

    def health(self, webhook: Webhook) -> str:
        since = webhook.failing_since
        failing = f"failing since {since:%Y-%m-%d %H:%M} UTC" if since else ""
        if not (webhook.active and webhook.agent.active):
            return f"Stopped, {failing}" if failing else "Stopped"
        return f"Retrying, {failing}" if failing else "Working"

    @admin.display(description="latest deliveries")
    def attempts(self, webhook: Webhook) -> str:
        rows = [
            (f"{one.created_at:%Y-%m-%d %H:%M:%S}", one.event_id, one.error or "Delivered.")
            for one in webhook.deliveries.order_by("-created_at")[:LATEST]
        ]
        return format_html_join("", "<div>{} · event {} · {}</div>", rows) or "None yet."

    @admin.action(description="Pause the selected webhooks", permissions=["change"])
    def pause(self, request: HttpRequest, chosen: QuerySet[Webhook]) -> None:
        self.message_user(request, f"Paused {webhooks.set_active(chosen, active=False)}.")

    @admin.action(description="Resume the selected webhooks", permissions=["change"])
    def resume(self, request: HttpRequest, chosen: QuerySet[Webhook]) -> None:
        self.message_user(request, f"Resumed {webhooks.set_active(chosen, active=True)}.")
