"""Uploading, previewing and importing a file of claims."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from benchmarks.models import Benchmark
from claims.formats.advice import without_options
from claims.formats.claim_files import CLAIM_COLUMNS, ClaimFile, read_claims
from claims.formats.markup import one_line
from claims.formats.problems import summarise
from claims.models import Agent
from factbench.admin.pages import Screen, page_of, show, staff_member
from factbench.desk.importing import Options, Outcome, as_published, import_claims
from factbench.desk.models import NAME, Import
from factbench.forms import stale
from factbench.forms.fields import Form, Upload, posted, reported
from factbench.forms.reading import columns_field, labels_field, offer_choices

SAMPLE = 50
MOST_PROBLEMS = 1_000


class UploadForm(Form):
    file = Upload(help_text="A published data set, ClaimReview, or any table or list of claims.")


class OptionsForm(Form):
    benchmark = forms.ModelChoiceField(
        Benchmark.objects.none(), label="Nominate them for", required=False, empty_label="—"
    )
    references = forms.BooleanField(
        label="Keep the file's verdicts as that benchmark's references",
        required=False,
        help_text="It must be audited. Each stays sealed while its claim can be answered.",
    )
    per_day = forms.IntegerField(
        label="Claims a day", required=False, help_text="Left blank, they all go out now."
    )
    origin = forms.CharField(
        required=False, help_text="The data set or publisher to credit, in place of the file's."
    )
    licence = forms.CharField(
        required=False,
        help_text="Such as CC-BY-NC-4.0, in place of the file's. Claims with none get the site's.",
    )
    column = columns_field(CLAIM_COLUMNS, "claim=headline", bare="claim")
    labels = labels_field()
    ratings_as = forms.CharField(
        label="Keep the file's verdicts as ratings by",
        required=False,
        help_text="The name of an imported agent, new or not. They become public after escrow.",
    )

    file = Upload(label="Replace the file", required=False, help_text="With a mended one, say.")

    def __init__(self, data: Any, files: Any, *, may_add_agents: bool) -> None:
        super().__init__(data, files)
        self.offer("benchmark", Benchmark.objects.filter(closes_at__gt=timezone.now()))
        if not may_add_agents:
            del self.fields["ratings_as"]

    def options(self) -> Options:
        names = self.fields.keys() & {"benchmark", "per_day", "ratings_as", "references"}
        return Options(Agent.objects.house(), **{name: self.cleaned_data[name] for name in names})

    def read(self, held: Import) -> ClaimFile:
        given = self.cleaned_data
        columns, labels = given["column"], given["labels"]
        file = read_claims(
            bytes(held.content), name=held.name, columns=columns, labels=labels, preview=True
        )
        return file.credited(given["origin"], given["licence"])


def _store(held: Import, file: UploadedFile) -> Import:
    held.name, held.content = one_line(file.name or "")[-NAME:], file.read()
    held.uploaded_at = timezone.now()
    held.save()
    return held


def _facts(held: Import) -> stale.Facts:
    return {"the file": held.uploaded_at, "whether it has been imported": bool(held.outcome)}


def preview(request: HttpRequest, held: Import) -> HttpResponse:
    user = staff_member(request, "desk.add_import", "claims.add_claim")
    context: dict[str, Any] = {"title": f"Import {held.name}", "held": held}
    stale.check(request, _facts(held))
    if held.outcome:
        return show(request, "desk/import/preview", **context)
    form = OptionsForm(
        posted(request) or {}, request.FILES, may_add_agents=user.has_perm("claims.add_agent")
    )
    valid = form.is_valid()
    if mended := form.cleaned_data.get("file"):
        context["title"] = f"Import {_store(held, mended).name}"
        stale.note(request, _facts(held))
    if valid:
        with reported(form):
            file = context["file"] = form.read(held)
            public, _ = as_published(file, form.options())
            context |= {"unusual": file.unusual(), "dropped": public.dropped().most_common()}
            problems = [without_options(str(one)) for one in file.problems[:MOST_PROBLEMS]]
            offer_choices(form, "\n".join(map(str, file.problems[:SAMPLE])))
            context |= {"sample": public.claims[:SAMPLE], "problems": problems}
            dry_run = "import" not in request.POST or bool(mended)  # no file goes in unseen
            outcome = import_claims(
                file, held.name, form.options(), dry_run=dry_run, entered_by=user
            )
            if not dry_run and not outcome.refused:
                Import.objects.filter(pk=held.pk).update(content=b"", outcome=_record(outcome))
                messages.success(request, "Imported.")
                return redirect(page_of(held))
            context["outcome"] = outcome
    return show(request, "desk/import/preview", form=form, **context)


def _record(outcome: Outcome) -> str:
    unknown = outcome.unknown_verdicts
    unrated = [f"Left unrated: {summarise(unknown)}"] if unknown else []
    return "\n".join([str(outcome), *outcome.notes, *unrated])


@admin.register(Import)
class ImportAdmin(Screen):
    list_display = ["name", "result", "uploaded_by", "uploaded_at"]
    list_select_related = ["uploaded_by"]
    ordering = ["-uploaded_at"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return Import.objects.defer("content")

    def add_view(self, request: HttpRequest, *_: Any, **__: Any) -> HttpResponse:
        user = staff_member(request, "desk.add_import")
        form = UploadForm(posted(request), request.FILES or None)
        if not form.is_valid():
            return show(request, "desk/import/upload", title="Import claims", form=form)
        return redirect(page_of(_store(Import(uploaded_by=user), form.cleaned_data["file"])))

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        return preview(request, self.found(request, object_id, "desk.view_import"))

    def result(self, held: Import) -> str:
        return held.outcome.partition("\n")[0] or "Not imported yet"
