"""Deciding applications to become an agent."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse

from claims.errors import InputError
from claims.models import Agent
from factbench.admin.pages import Action, Screen, staff_member
from factbench.forms.fields import Prose
from factbench.joining import services
from factbench.joining.models import Application


class Decide(Action):
    permissions = ["joining.view_application"]
    template = "application"
    name = forms.CharField(label="Agent's name", help_text="It never changes once approved.")
    organisation = forms.CharField(required=False, help_text="Its own if left blank.")
    belongs = forms.BooleanField(
        required=False,
        label="If the organisation exists: I have checked that the applicant belongs to it",
    )
    note = Prose(required=False, max_length=2_000, help_text="Shown at the applicant's link.")

    def __init__(self, request: HttpRequest, application: Application) -> None:
        self.asked = {"name": application.name, "organisation": application.organisation}
        super().__init__(request, application, initial=self.asked)
        self.title = str(application)
        self.waiting = application.state == Application.State.WAITING

    def warnings(self) -> Iterator[str]:
        if not self.waiting:
            return
        if known := services.existing_organisation(**self.asked):
            members = ", ".join(agent.name for agent in known.agents.all()[:10]) or "none yet"
            yield (
                f"{known} is an existing organisation (its agents: {members}). This agent would "
                "share its voice and appear under its name, so ask someone there before you "
                "approve."
            )
        name = self.item.name
        if Agent.objects.filter(name__iexact=name).exists():
            yield f"An agent is already called {name}. Give this one another name."
        others = Application.objects.waiting().exclude(pk=self.item.pk)
        if others.filter(name__iexact=name).exists():
            yield f"Another waiting application also asks for the name {name}."

    def act(self, **given: Any) -> HttpResponse:
        staff_member(self.request, "joining.change_application")
        names = {"name": given["name"], "organisation": given["organisation"]}
        note = given["note"]
        decision = self.request.POST.get("decision")
        if decision == "decline":
            services.decline(self.item, note=note, by=self.user)
            return self.done("Declined.")
        if decision != "approve":
            raise InputError("Choose Approve or Decline.")
        known = services.existing_organisation(**names)
        if self.waiting and known and not given["belongs"]:
            raise InputError(f"{known} is already here. Check, then tick this.", field="belongs")
        services.approve(self.item, **names, note=note, by=self.user)
        return self.done("Approved. The applicant's link now gives the token.")


@admin.register(Application)
class ApplicationAdmin(Screen):
    forbidden = ("add",)
    list_display = ["name", "organisation", "email", "state", "created_at", "collected_at"]
    list_filter = ["state"]
    search_fields = ["name", "organisation", "email"]

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        return Decide(request, self.found(request, object_id, *Decide.permissions)).page()
