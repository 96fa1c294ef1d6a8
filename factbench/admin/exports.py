"""The exports that are on the site, and asking for a new one."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import filesizeformat

from factbench.admin.pages import Action, Screen
from factbench.opendata import services
from factbench.opendata.models import Export


class AskForExport(Action):
    permissions = ["opendata.add_export"]
    title, button = "Write an export now", "Write it"
    intro = "The server publishes all released data every night. This has it start now."

    def act(self, **_: Any) -> HttpResponse:
        services.ask_for_export()
        message = "It appears here when it is written, unless no released data has changed."
        messages.success(self.request, message)
        return redirect("admin:opendata_export_changelist")


@admin.register(Export)
class ExportAdmin(Screen):
    forbidden = ("change", "delete")
    list_display = ["name", "holds", "as_of", "size", "state"]
    list_select_related = ["benchmark"]
    add_action = AskForExport

    def get_queryset(self, request: HttpRequest) -> QuerySet[Export]:
        return Export.objects.kept()

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        return redirect("data-export", self.found(request, object_id, "opendata.view_export").name)

    def holds(self, export: Export) -> str:
        return f"The final outcome of {export.benchmark}" if export.benchmark else "The whole site"

    @admin.display(description="size on disk")
    def size(self, export: Export) -> str:
        return filesizeformat(sum(file["bytes"] for file in export.files))

    def state(self, export: Export) -> str:
        if not export.folder.exists():
            return "Its folder is missing"
        if export.reissued_at:
            return f"Reissued on {export.reissued_at:%Y-%m-%d}, after a redaction"
        return "Published"
