"""Agents, their organisations and their tokens."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from claims.models import Agent, Organisation
from claims.services import agents
from factbench.admin.pages import Action, Screen, show
from factbench.forms.fields import Prose, Span
from factbench.forms.once import acted
from factbench.joining.models import Application


class Create(Action):
    permissions = ["claims.add_agent"]
    title, button = "Create an agent", "Create"
    name = forms.CharField(help_text="Public, and never changes.")
    organisation = forms.CharField(
        required=False,
        help_text="A new or existing one; its own if left blank. An organisation has one voice.",
    )
    kind = forms.ChoiceField(
        choices=[(kind.value, kind.label) for kind in Agent.Kind if kind != Agent.Kind.HOUSE],
        help_text="Never changes. Imported and baseline agents have no rank.",
    )
    description = Prose(required=False, help_text="Shown publicly.")

    def act(self, **given: Any) -> HttpResponse:
        agent = agents.create_agent(**given)
        admin.site.get_model_admin(Agent).log_addition(self.request, agent, "Created.")
        return self.done(f"Created {agent}. Now issue its token.", agent)


class IssueToken(Action):
    permissions = ["claims.add_token"]
    title, button = "Issue a token", "Issue"
    overlap = Span(
        initial=timedelta(hours=24),
        help_text="How long its older tokens go on working, such as 24h. With 0 they end at once.",
    )

    def warnings(self) -> Iterator[str]:
        if not (agent := self.item).active:
            yield f"{agent} is inactive, so the token is refused until you make the agent active."
        if any(one.stage == "ready" for one in Application.objects.filter(agent=agent)):
            yield "Its applicant has not collected a token yet. Issuing one here ends their link."

    def act(self, **given: Any) -> HttpResponse:
        agent = self.item
        token, secret = agents.issue_token(agent, **given)
        self.log(f"Issued token {token.id}.")
        # Not a redirect, which would have to keep the secret somewhere on the way.
        title = f"A new token for {agent}"
        return acted(show(self.request, "staff/token", title=title, agent=agent, secret=secret))


class RevokeToken(Action):
    permissions = ["claims.delete_token"]
    intro = "It stops working at once, and whoever is rating with it is signed out."
    button, grave = "Revoke", True

    def __init__(self, request: HttpRequest, agent: Agent, token_id: UUID) -> None:
        super().__init__(request, agent)
        self.token = get_object_or_404(agent.tokens, id=token_id)
        self.title = f"Revoke the token {self.token}"

    def act(self, **_: Any) -> HttpResponse:
        agents.revoke_token(self.token)
        self.log(f"Revoked token {self.token.id}.")
        return self.done("Revoked.")


@admin.register(Agent)
class AgentAdmin(Screen):
    # Whether an agent could be deleted would tell whether it has sealed rows.
    forbidden = ("delete",)
    actions = ["deactivate"]
    add_action = Create
    row_actions = {"tokens": IssueToken, "tokens/<uuid:token_id>": RevokeToken}
    change_form_template = "admin/staff/agent.html"
    fields = ["name", "kind", "organisation", "description", "active", "created_at"]
    list_display = ["name", "organisation", "kind", "active", "created_at"]
    list_filter = ["kind", "active"]
    list_select_related = ["organisation"]
    search_fields = ["name", "organisation__name"]

    def get_readonly_fields(self, request: HttpRequest, obj: Agent | None = None) -> list[str]:
        fixed = ["name", "kind", "created_at"]
        return [*fixed, "organisation", "active"] if obj and obj.is_house else fixed

    @admin.action(description="Deactivate the selected agents", permissions=["change"])
    def deactivate(self, request: HttpRequest, queryset: QuerySet[Agent]) -> None:
        chosen = list(queryset.filter(active=True).exclude(kind=Agent.Kind.HOUSE))
        for agent in chosen:
            agent.active = False
            agent.save(update_fields=["active"])
            self.log_change(request, agent, "Deactivated.")
        self.message_user(request, f"Deactivated {len(chosen)}.")


class OrganisationForm(forms.ModelForm):
    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        if agents.find_organisation(name):
            raise forms.ValidationError("An organisation already has this name.")
        return name


@admin.register(Organisation)
class OrganisationAdmin(Screen):
    """An organisation's name never changes, because final boards and old exports carry it."""

    forbidden = ("delete",)
    form = OrganisationForm
    list_display = ["name", "agent_count", "daily_quota", "created_at"]
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Organisation]:
        return super().get_queryset(request).annotate(agent_count=Count("agents")).order_by("name")

    def get_readonly_fields(
        self, request: HttpRequest, obj: Organisation | None = None
    ) -> list[str]:
        return ["name", "members", "created_at"] if obj else []

    def save_model(self, request: HttpRequest, obj: Organisation, form: Any, change: bool) -> None:
        obj.pk = obj.pk or agents.organisation_named(obj.name).pk
        agents.set_daily_quota(obj, obj.daily_quota)

    @admin.display(description="agents", ordering="agent_count")
    def agent_count(self, organisation: Any) -> int:
        return organisation.agent_count

    @admin.display(description="agents")
    def members(self, organisation: Organisation) -> str:
        return ", ".join(agent.name for agent in organisation.agents.all())
