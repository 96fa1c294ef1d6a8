"""The baseline models that the slow worker asks, and how each is faring."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, Sum
from django.http import HttpRequest
from django.utils.html import format_html

from claims.services.agents import check_agent_name
from factbench.admin.pages import Screen
from factbench.baselines import services
from factbench.baselines.models import Baseline
from factbench.client import ClientError
from factbench.client.limits import read_budget
from factbench.forms.fields import refusals_as_invalid

SETTINGS = ["model", "provider", "daily_budget", "params", "active"]


class BaselineForm(forms.ModelForm):
    def clean_daily_budget(self) -> str:
        try:
            read_budget(self.cleaned_data["daily_budget"])
        except ClientError as error:
            raise forms.ValidationError(str(error)) from None
        return self.cleaned_data["daily_budget"]

    def clean_params(self) -> dict[str, Any]:
        if not isinstance(params := self.cleaned_data["params"] or {}, dict):
            raise forms.ValidationError('This must be a JSON object, such as {"seed": 1}.')
        return params

    class Meta:
        widgets = {"params": forms.TextInput({"class": "vTextField"})}


class NewBaselineForm(BaselineForm):
    name = forms.CharField(max_length=64, help_text="Of its agent, as the boards show it.")

    @refusals_as_invalid()
    def clean_name(self) -> str:
        check_agent_name(self.cleaned_data["name"])
        return self.cleaned_data["name"]


@admin.register(Baseline)
class BaselineAdmin(Screen):
    forbidden = ("delete",)  # its answers stay in the ledger, so it is only switched off
    form = BaselineForm
    list_display = ["__str__", "model", "health", "used_today", "daily_budget"]
    list_select_related = ["agent"]

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form = BaselineForm if obj else NewBaselineForm
        return super().get_form(request, obj, change, **kwargs | {"form": form})

    def get_fields(self, request: HttpRequest, obj: Baseline | None = None) -> Any:
        return ["agent", *SETTINGS, "health", "used_today"] if obj else ["name", *SETTINGS]

    def get_readonly_fields(self, request: HttpRequest, obj: Baseline | None = None) -> list[str]:
        """Once a model has answered, its agent's record must stay that model's."""
        has_answered = obj and obj.calls.filter(answered=True).exists()
        return ["agent", "health", "used_today", *(["model"] if has_answered else [])]

    def save_model(self, request: HttpRequest, obj: Baseline, form: Any, change: bool) -> None:
        if change:
            services.save_baseline(obj)
        else:
            services.add_baseline(obj, name=form.cleaned_data["name"])

    def health(self, baseline: Baseline) -> str:
        if not (baseline.active and baseline.agent.active):
            return "Switched off"
        if baseline.error:
            return format_html('<span class="mark is-void">Failing</span> {}', baseline.error)
        if not services.budget_of(baseline).covers_another(0):
            return "Today's budget is spent"
        return "Working" if baseline.calls.filter(answered=True).exists() else "No answer yet"

    def used_today(self, baseline: Baseline) -> str:
        used = baseline.calls_today().aggregate(
            calls=Count("id"), tokens=Sum("tokens"), cost=Sum("cost")
        )
        return ", ".join(
            f"{unit}={round(amount, 4):,}" for unit, amount in used.items() if amount is not None
        )
