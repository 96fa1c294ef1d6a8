"""A team's pages: sending a run to a test set, and looking after its runs."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from benchmarks.testsets import runs
from benchmarks.testsets.models import Run, TestSet
from benchmarks.testsets.standings import own_runs, titled_score
from claims.errors import InputError
from claims.formats.predictions import PREDICTION_COLUMNS
from claims.models import Agent
from factbench.forms import stale
from factbench.forms.fields import Form, Prose, posted, reported
from factbench.forms.reading import columns_field, labels_field
from factbench.portal.session import signed_in
from factbench.runtime import quota
from factbench.runtime.paging import paged

ACTIONS: dict[str, tuple[dict[str, Any], str]] = {
    "choose": ({"official": True}, "It is now your official run."),
    "release": ({"official": False}, "Your latest run is official again."),
    "withdraw": ({"withdrawn": True}, "It is withdrawn, and off the leaderboard."),
    "restore": ({"withdrawn": False}, "It is back on the leaderboard."),
}


class SystemForm(Form):
    name = forms.CharField(
        label="System name", required=False, max_length=runs.ABOUT["name"], help_text="Public."
    )
    description = Prose(required=False, help_text="How it works, in Markdown.")
    paper_url = forms.CharField(label="Link to the paper", required=False, widget=forms.URLInput)
    code_url = forms.CharField(label="Link to the code", required=False, widget=forms.URLInput)


class RunForm(SystemForm):
    predictions = forms.FileField(
        label="Answers", help_text="JSON, JSON Lines, CSV or a workbook, up to 200 MiB."
    )
    partial = forms.BooleanField(
        label="It answers under half of the claims, on purpose", required=False
    )

    columns = columns_field(PREDICTION_COLUMNS, "verdict=my_answer")
    labels = labels_field()

    field_order = ["predictions", "partial", "columns", "labels"]

    def folds(self) -> dict[str, list[str]]:
        return {
            "How to read the file": ["columns", "labels"],
            "Describe your system": ["description", "paper_url", "code_url"],
        }

    def clean_predictions(self) -> runs.Upload:
        if (file := self.cleaned_data["predictions"]).size > runs.LARGEST_UPLOAD:
            raise forms.ValidationError("A run's upload is at most 200 MiB.")
        return runs.pack_upload(file, file.name)


@signed_in
def test_sets(request: HttpRequest, agent: Agent) -> HttpResponse:
    official = {row.run.test_set_id: row.run for row in own_runs(agent) if row.official}
    rows = [(one, official.get(one.pk)) for one in TestSet.objects.visible_to(agent)]
    return render(request, "portal/test_sets.html", {"agent": agent, "rows": rows})


@signed_in
def send(request: HttpRequest, agent: Agent, slug: str) -> HttpResponse:
    test_set = get_object_or_404(TestSet.objects.visible_to(agent), slug=slug)
    own = own_runs(agent, test_set=test_set)
    initial = _about(own[0].run) if own else {}
    form = RunForm(posted(request), request.FILES or None, initial=initial)
    try:
        runs.check_entry(test_set, agent)
        refusal = ""
    except InputError as error:
        refusal = error.message
    if not refusal and form.is_valid():
        with reported(form):
            run = _submit(test_set, agent, dict(form.cleaned_data))
            messages.success(request, "Your run is in.")
            return redirect("rate-run", slug, run.id)
    page = paged(request, own)
    context = {
        "agent": agent,
        "test_set": test_set,
        "form": form,
        "refusal": refusal,
        "quota": runs.quota(test_set, agent),
        "page": page,
        "rows": [(row, titled_score(row)) for row in page],
    }
    return render(request, "portal/send_run.html", context)


def _submit(test_set: TestSet, agent: Agent, given: dict[str, Any]) -> Run:
    choices = {name: given.pop(name) for name in ("columns", "labels")}
    upload = replace(given.pop("predictions"), choices=choices)
    checks = runs.check_upload(test_set, upload, partial=given["partial"])
    size = sum(map(len, upload.parts))
    quota.check(agent.organisation, size)
    run = runs.submit_run(test_set=test_set, agent=agent, upload=upload, checks=checks, **given)
    quota.charge(agent.organisation, size)
    return run


@signed_in
def run_page(request: HttpRequest, agent: Agent, slug: str, id: UUID) -> HttpResponse:
    test_set = get_object_or_404(TestSet.objects.visible_to(agent), slug=slug)
    run = get_object_or_404(test_set.runs, id=id, organisation=agent.organisation)
    row = next(row for row in own_runs(agent, test_set=test_set) if row.run == run)
    choices = test_set.runs.filter(organisation=agent.organisation, chosen=True)
    facts = {
        "the system's description": _about(run),
        "your team's choice of official run": sorted(choices.values_list("number", flat=True)),
        "whether this run is withdrawn": run.withdrawn,
    }
    stale.check(request, facts)
    if (action := request.POST.get("action")) in ACTIONS:
        change, message = ACTIONS[action]
        try:
            runs.change_run(run, agent=agent, **change)
            messages.success(request, message)
        except InputError as error:
            messages.error(request, error.message)
        return redirect(request.path)
    form = SystemForm(posted(request), initial=_about(run))
    if form.is_valid():
        with reported(form):
            runs.change_run(run, agent=agent, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect(request.path)
    context = {
        "agent": agent,
        "test_set": test_set,
        "run": row.run,
        "row": row,
        "score": titled_score(row),
        "form": form,
        "may_choose": runs.may_be_official(run) and test_set.state != TestSet.State.CLOSED,
        "may_withdraw": run.late or test_set.state != TestSet.State.CLOSED,
    }
    return render(request, "portal/run.html", context)


def _about(run: Run) -> dict[str, str]:
    return {field: getattr(run, field) for field in runs.ABOUT}
