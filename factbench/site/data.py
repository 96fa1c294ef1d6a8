"""The open data pages and downloads."""

from pathlib import PurePath
from wsgiref.util import FileWrapper
from zipfile import ZipExtFile

from django.conf import settings
from django.http import (
    FileResponse,
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    StreamingHttpResponse,
)
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.cache import get_conditional_response

from claims.errors import Busy
from factbench.opendata.models import Export
from factbench.opendata.package.dataset import VERDICTS
from factbench.opendata.package.manifest import ARCHIVE, licence_url
from factbench.opendata.package.tables import TABLES
from factbench.opendata.retention import open_file
from factbench.opendata.services import holds_redacted_words
from factbench.runtime.paging import paged

LATEST = "latest"
BLOCK = 64 * 1024  # bytes sent at a time
MEDIA_TYPES = {
    ".csv": "text/csv; charset=utf-8",
    ".json": "application/json",
    ".jsonl": "application/jsonl",
    ".md": "text/markdown; charset=utf-8",
    ".parquet": "application/vnd.apache.parquet",
    ".sqlite": "application/vnd.sqlite3",
    ".zip": "application/zip",
}
EXPORTS = Export.objects.select_related("benchmark")


def data(request: HttpRequest) -> HttpResponse:
    latest = Export.objects.latest_nightly()
    licence = latest.licence if latest else settings.FACTBENCH_DATA_LICENCE
    context = {
        "latest": latest,
        "citable": Export.objects.latest_citable(),
        "nightly": paged(request, Export.objects.nightly(), size=10),
        "packages": paged(request, EXPORTS.exclude(benchmark=None), size=10, name="packages"),
        "licence": licence,
        "licence_url": licence_url(licence),
        "archive": ARCHIVE,
        "latest_url": request.build_absolute_uri(reverse("data-export", args=[LATEST])),
    }
    return render(request, "site/data.html", context)


def export(request: HttpRequest, name: str) -> HttpResponse:
    if name == LATEST:
        return redirect("data-export", _latest().name)
    export = get_object_or_404(EXPORTS, name=name)
    if export.retired:
        return _gone(request, export)
    holds = {table.file: table.description for table in (*TABLES, VERDICTS)}
    context = {
        "export": export,
        "citable": export if export.is_citable else Export.objects.latest_citable(),
        "files": [file | {"holds": holds.get(file["name"], "")} for file in export.files],
        "licence_url": licence_url(export.licence),
    }
    return render(request, "site/data_export.html", context)


def download(request: HttpRequest, name: str, file: str) -> HttpResponseBase:
    export = _latest() if name == LATEST else get_object_or_404(EXPORTS, name=name)
    if export.retired:
        return _gone(request, export)
    # Only a name that the export lists ever reaches the disk.
    if (listed := export.file(file)) is None:
        raise Http404
    if name != export.name:
        return redirect("data-file", export.name, file)
    if export.folder.exists() and holds_redacted_words(export):
        return _not_yet("This export is being reissued after a redaction.")
    # Caches must ask each time, since a reissue keeps the address.
    headers = {"ETag": f'"{listed["sha256"]}"', "Cache-Control": "no-cache"}
    if answer := get_conditional_response(request, etag=headers["ETag"]):
        return answer
    headers["Content-Disposition"] = f'attachment; filename="{file}"'
    headers["Content-Type"] = MEDIA_TYPES[PurePath(file).suffix]
    if request.method == "HEAD" and export.folder.exists():
        return StreamingHttpResponse([], headers=headers | {"Content-Length": listed["bytes"]})
    try:
        content = open_file(export, file)
    except FileNotFoundError as error:
        raise Http404 from error
    except Busy:
        return _not_yet("A file of an older export is being prepared for someone else.")
    if isinstance(content, ZipExtFile):  # FileResponse would unpack it twice, to learn its size
        blocks = FileWrapper(content, BLOCK)
        return StreamingHttpResponse(blocks, headers=headers | {"Content-Length": listed["bytes"]})
    response = FileResponse(content, as_attachment=True, filename=file, headers=headers)
    response.block_size = BLOCK
    response["Content-Type"] = headers["Content-Type"]
    return response


def _gone(request: HttpRequest, export: Export) -> HttpResponse:
    """Answer for a retired export, whose address must never give another's bytes."""
    return render(request, "site/data_retired.html", {"export": export}, status=410)


def _not_yet(reason: str) -> HttpResponse:
    return HttpResponse(
        f"{reason} Try again shortly.",
        content_type="text/plain; charset=utf-8",
        status=503,
        headers={"Retry-After": "60"},
    )


def _latest() -> Export:
    if (export := Export.objects.latest_nightly()) is None:
        raise Http404
    return export
