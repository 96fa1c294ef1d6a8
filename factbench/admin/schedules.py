"""The schedules that send an imported file's claims to a benchmark a few each day."""

from datetime import datetime
from typing import Any

from django.contrib import admin, messages
from django.db.models import Count, Q
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from factbench.admin.pages import Screen
from factbench.desk import schedules
from factbench.desk.models import Lead, Schedule


@admin.register(Schedule)
class ScheduleAdmin(Screen):
    forbidden = ("add", "delete")  # an import makes one
    list_display = ["benchmark", "agent", "per_day", "to_go", "dropped", "next_batch"]
    list_select_related = ["benchmark", "agent"]
    fields = ["benchmark", "agent", "per_day", "due_at", "paused"]
    readonly_fields = ["benchmark", "agent"]
    ordering = ["due_at"]
    actions = ["stop"]

    def get_queryset(self, request: HttpRequest) -> Any:
        held = Count("leads", filter=Q(leads__state=Lead.State.SCHEDULED))
        dismissed = Count("leads", filter=Q(leads__state=Lead.State.DISMISSED))
        return Schedule.objects.annotate(held=held, dismissed=dismissed)

    def save_model(self, request: HttpRequest, schedule: Schedule, form: Any, change: bool) -> None:
        # The server may be sending a batch just now, and moving the next one's time.
        schedule.save(update_fields=form.changed_data)

    @admin.display(description="still to go", ordering="held")
    def to_go(self, schedule: Any) -> str:
        return _link_to_leads(schedule, Lead.State.SCHEDULED, schedule.held)

    @admin.display(description="dropped")
    def dropped(self, schedule: Any) -> str:
        return _link_to_leads(schedule, Lead.State.DISMISSED, schedule.dismissed)

    @admin.display(ordering="due_at")
    def next_batch(self, schedule: Any) -> datetime | str:
        if not schedule.held:
            return "None left"
        return "Paused" if schedule.paused else schedule.due_at

    @admin.action(description="Stop, and move the rest to the inbox", permissions=["change"])
    def stop(self, request: HttpRequest, chosen: Any) -> None:
        moved = sum(map(schedules.return_to_inbox, chosen))
        messages.success(request, f"Moved {moved:,} to the inbox.")


def _link_to_leads(schedule: Schedule, state: str, count: int) -> str:
    query = {"state": state, "schedule__id__exact": schedule.pk}
    address = reverse("admin:desk_lead_changelist", query=query)
    return format_html('<a href="{}">{}</a>', address, f"{count:,}")
