"""Boards and decision reports as files, and a live benchmark's boards by organisation."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header

from benchmarks.decisions import example_texts
from benchmarks.downloads import FORMATS, Table
from benchmarks.models import Benchmark, DecisionReport
from benchmarks.tables import KINDS, board_table, by_organisation
from factbench.runtime.paging import paged
from factbench.site import charts
from scoring.reports.decision import decision_page


def benchmark_file(request: HttpRequest, slug: str, kind: str, suffix: str) -> HttpResponse:
    table = _published(get_object_or_404(Benchmark, slug=slug), kind)
    if request.GET.get("by") == "organisation":
        return board_file(by_organisation(table), f"{slug}-{kind}-by-organisation", suffix)
    return board_file(table, f"{slug}-{kind}", suffix)


def organisations_page(request: HttpRequest, slug: str, kind: str) -> HttpResponse:
    benchmark = get_object_or_404(Benchmark, slug=slug)
    table = by_organisation(_published(benchmark, kind))
    ends = [end for row in table.rows for end in table.ends(row)]
    page = paged(request, table.rows)
    context = {
        "benchmark": benchmark,
        "kind": kind,
        "heading": KINDS[kind],
        "score_title": table.scores[table.score],
        "places": table.places,
        "interval": table.interval,
        "page": page,
        "rows": [(row, row[table.score], *table.ends(row)) for row in page],
        "scale": charts.Scale.around(*ends),
    }
    return render(request, "site/organisations.html", context)


def decision_report(request: HttpRequest, slug: str) -> HttpResponse:
    """One file that loads nothing else, so that it can be sent to whoever decides."""
    reports = DecisionReport.objects.filter(findings__isnull=False).select_related("benchmark")
    report = get_object_or_404(reports, benchmark__slug=slug)
    page = decision_page(
        report.findings,
        title=f"{report.benchmark.title}, at {report.as_of:%Y-%m-%d %H:%M} UTC",
        texts=example_texts(report.findings),
    )
    return attachment(page, f"{slug}-report.html", "text/html; charset=utf-8")


def _published(benchmark: Benchmark, kind: str) -> Table:
    if not (table := board_table(benchmark, kind)):
        raise Http404
    return table


def attachment(content: str | bytes, name: str, media_type: str) -> HttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=name)
    return HttpResponse(content, media_type, headers={"Content-Disposition": disposition})


def board_file(table: Table, stem: str, suffix: str) -> HttpResponse:
    if suffix not in FORMATS:
        raise Http404
    write, media_type = FORMATS[suffix]
    return attachment(write(table), f"{stem}.{suffix}", f"{media_type}; charset=utf-8")
