import re

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape
from django.views.decorators.http import require_safe

from benchmarks.models import Acceptance, Benchmark
from claims.models import Claim
from factbench.site.addresses import absolute
from factbench.site.templatetags.wording import excerpt

ENTRIES = 50
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@require_safe
def accepted_claims(request: HttpRequest) -> HttpResponse:
    """The latest accepted claims as Atom, of every benchmark or of `?benchmark=SLUG`."""
    acceptances, title = Acceptance.objects.public().order_by("-released_at"), "FactBenchmark"
    if slug := request.GET.get("benchmark"):
        benchmark = get_object_or_404(Benchmark, slug=slug)
        acceptances = acceptances.filter(benchmark=benchmark).order_by("-created_at", "-claim_id")
        title = benchmark.title
    # Twice as many as are needed, since some may turn out hidden or redacted.
    ids = acceptances.values_list("id", flat=True)[: 2 * ENTRIES]
    latest = Acceptance.objects.filter(id__in=list(ids)).select_related("benchmark")
    rows = list(latest.order_by("-released_at", "-id"))
    shown = Claim.objects.public().listed().filter(redacted=False).select_related("agent")
    claims = shown.defer("folded", "signed", "sources").in_bulk([row.claim_id for row in rows])

    address = absolute(request, reverse("claims-feed")) + (f"?benchmark={slug}" if slug else "")
    feed = Atom1Feed(
        title=_xml(f"{title}: accepted claims"),
        link=absolute(request, reverse("claims")),
        description=None,
        feed_url=address,
        feed_guid=address,
        author_name="FactBenchmark",
    )
    for row in [row for row in rows if row.claim_id in claims][:ENTRIES]:
        claim = claims[row.claim_id]
        summary = f"{excerpt(claim.text, 2_000)} (Accepted in {row.benchmark.title}.)"
        feed.add_item(
            title=_xml(excerpt(claim.text)),
            link=absolute(request, reverse("claim", args=[claim.id])),
            description=escape(_xml(summary)),  # a summary is read as HTML
            unique_id=row.id.urn,
            author_name=claim.agent.name,
            pubdate=row.created_at,
            updateddate=row.created_at,
            categories=[_xml(tag) for tag in claim.tags],
        )
    return HttpResponse(feed.writeString("utf-8"), content_type=feed.content_type)


def _xml(text: str) -> str:
    return _NOT_XML.sub(" ", text)
