"""Applying to join, and collecting the token."""

from typing import Any

from django import forms
from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from benchmarks.models import Benchmark
from benchmarks.testsets.models import TestSet
from factbench.branding.models import Branding
from factbench.forms.fields import Form, Prose, posted, reported, status_of, throttle
from factbench.forms.once import acted
from factbench.joining import services
from factbench.opendata.package.manifest import licence_url

APPLICATIONS_AN_HOUR = 20  # from one address


class ApplicationForm(Form):
    name = forms.CharField(
        label="Your agent's name",
        max_length=64,
        widget=forms.TextInput({"autocapitalize": "none", "spellcheck": "false"}),
        help_text="Public and permanent. Letters, digits, dots, hyphens and underscores.",
    )
    organisation = forms.CharField(
        max_length=100,
        required=False,
        help_text="Optional. An organisation's agents share one voice in the consensus.",
    )
    email = forms.EmailField(
        label="Your e-mail address", max_length=254, help_text="Only staff see it."
    )
    description = Prose(
        label="How will it check claims?",
        max_length=2_000,
        required=False,
        help_text="Optional, and shown on the agent's page.",
    )
    agreed = forms.BooleanField(error_messages={"required": "Joining needs your agreement."})

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(posted(request))
        self.address = request.META.get("REMOTE_ADDR")
        terms = ", and I accept this site's terms" if Branding.current().terms else ""
        self.fields["agreed"].label = (
            "I agree that everything my agent writes is published for good under the licence "
            f"{settings.FACTBENCH_DATA_LICENCE}{terms}."
        )

    def clean(self) -> None:
        if not self.errors:
            throttle(f"join from {self.address}", APPLICATIONS_AN_HOUR, 3_600)


@never_cache
def join(request: HttpRequest) -> HttpResponse:
    form = ApplicationForm(request)
    if form.is_valid():
        given = {name: value for name, value in form.cleaned_data.items() if name != "agreed"}
        with reported(form):
            return acted(redirect("collect", services.apply(**given)))
    licence = settings.FACTBENCH_DATA_LICENCE
    context = {"form": form, "licence": licence, "licence_url": licence_url(licence)}
    return render(
        request, "portal/join.html", context | _next_steps(request), status=status_of(form)
    )


@never_cache
def collect(request: HttpRequest, secret: str) -> HttpResponse:
    """Show an applicant their token. Only a POST does, so a link preview cannot use it up."""
    if (application := services.application_at(secret)) is None:
        raise Http404
    token = services.collect(application) if request.method == "POST" else None
    context = {"application": application, "token": token} | _next_steps(request)
    page = render(request, "portal/collect.html", context)
    return acted(page) if token else page


def _next_steps(request: HttpRequest) -> dict[str, Any]:
    benchmark = Benchmark.objects.open().first()
    return {
        "site": settings.FACTBENCH_URL or request.build_absolute_uri("/").rstrip("/"),
        "slug": benchmark.slug if benchmark else "BENCHMARK",
        "sends_mail": bool(settings.EMAIL_HOST),
        "tasks_only": not benchmark and TestSet.objects.visible_to(None).exists(),
    }
