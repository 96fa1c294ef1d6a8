"""The admin as a whole: its login, and a front page that counts released rows only."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import wraps
from typing import Any, NamedTuple, cast

from django.contrib import admin
from django.contrib.admin.forms import AdminAuthenticationForm
from django.contrib.auth.models import User
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.utils import timezone
from django.utils.timesince import timesince

from benchmarks import queues
from benchmarks.audits import backlog
from benchmarks.models import Benchmark
from claims.models import Claim, Response
from factbench.admin import suspects
from factbench.desk.models import Feed, Lead, Wording
from factbench.forms import unsent
from factbench.forms.fields import status_of, throttle
from factbench.joining.models import Application
from factbench.opendata.models import Export
from factbench.runtime.health import health
from scoring.engine.points.formula import ORGANISATIONS_TO_SCORE
from scoring.models import Publication

RESCORE_IS_LATE = timedelta(minutes=10)  # after a release
EXPORT_IS_LATE = timedelta(hours=26)


class Tile(NamedTuple):
    figure: str
    label: str
    address: str = ""
    tone: str = ""  # "work" when there is some, "fault" when something is wrong


def short_of_votes(benchmark: Benchmark) -> QuerySet[Claim]:
    """Candidates with released votes from too few organisations; if curated, every candidate."""
    if benchmark.curated:
        return queues.candidates(benchmark)
    votes = Response.objects.public().filter(claim=OuterRef("pk")).exclude(check_worthy="")
    others = votes.exclude(organisation=OuterRef("organisation")).values("claim")
    voters = Subquery(others.annotate(n=Count("organisation", distinct=True)).values("n"))
    candidates = queues.candidates(benchmark).alias(with_submitter=Coalesce(voters, 0) + 1)
    return candidates.filter(with_submitter__lt=benchmark.votes)


def short_of_ratings(benchmark: Benchmark) -> QuerySet[Claim]:
    """Accepted claims with released ratings from too few organisations to score."""
    accepted = queues.in_play(queues.accepted_claims(benchmark), benchmark)
    return accepted.exclude(consensus__organisation_count__gte=ORGANISATIONS_TO_SCORE)


SHORTAGES = {"votes": short_of_votes, "ratings": short_of_ratings}


def tiles(user: User) -> Iterator[Tile]:
    if user.has_perm("desk.view_lead"):
        yield _count(Lead.objects.waiting(), "lead{} waiting", "/admin/desk/lead/")
    if user.has_perm("joining.view_application"):
        address = reverse("admin:joining_application_changelist") + "?state__exact=waiting"
        yield _count(Application.objects.waiting(), "application{} waiting", address)
    if user.has_perm("desk.view_feed"):
        yield _count(Feed.objects.failing(), "failing feed{}", "/admin/desk/feed/", tone="fault")
    if user.has_perm("desk.view_wording") and (wordings := Wording.objects.unexplained()).exists():
        yield _count(wordings, "verdict wording{} to explain", "/admin/desk/wording/")
    yield _workers()
    yield _last_rescore()
    yield _last_export()


def shortages() -> list[tuple[Benchmark, list[Tile]]]:
    """For open benchmarks, and for closed ones that may still wait for their referees."""
    running = Benchmark.objects.unfinished().filter(opens_at__lte=timezone.now())
    return [(benchmark, found) for benchmark in running if (found := list(_shortages(benchmark)))]


def _shortages(benchmark: Benchmark) -> Iterator[Tile]:
    claims = reverse("admin:claims_claim_changelist")
    if benchmark.state == Benchmark.State.OPEN:
        for what in ["votes"] if benchmark.is_audited else SHORTAGES:
            address = f"{claims}?short_of={what}.{benchmark.slug}"
            yield _count(SHORTAGES[what](benchmark), f"claim{{}} short of {what}", address)
    if benchmark.is_audited:
        drawn, unjudged, since = backlog(benchmark)
        label = f"of {drawn:,} drawn claims await a referee's verdict"
        yield Tile(
            f"{unjudged:,}",
            f"{label}, the oldest for {timesince(since, depth=1)}" if since else label,
            reverse("admin:benchmarks_benchmark_change", args=[benchmark.pk]),
            "work" if unjudged else "",
        )


def _count(rows: QuerySet[Any], label: str, address: str, tone: str = "work") -> Tile:
    count = rows.count()
    plural = "" if count == 1 else "s"
    return Tile(f"{count:,}", label.format(plural), address, tone if count else "")


def _workers() -> Tile:
    report = health()
    if report["broker"] == "down":
        return Tile("Down", "the broker, so no background work is done", "/healthz", "fault")
    if down := [queue for queue, state in report["workers"].items() if state == "down"]:
        label = f"{', '.join(down)}: no work finished in the last minute"
        figure = f"{len(down)} of {len(report['workers'])} workers down"
        return Tile(figure, label, "/healthz", "fault")
    return Tile("Running", "background workers", "/healthz")


def _last_rescore() -> Tile:
    """Scoring rests while nothing is released, so age alone is no fault."""
    last = Publication.objects.first()
    overdue = Response.objects.public(timezone.now() - RESCORE_IS_LATE)
    late = (overdue.filter(released_at__gt=last.as_of) if last else overdue).exists()
    label = "last rescore; released responses are waiting" if late else "last rescore"
    return Tile(_age(last.published_at if last else None), label, tone="fault" if late else "")


def _last_export() -> Tile:
    last = Export.objects.latest_nightly()
    late = last is not None and timezone.now() - last.checked_at > EXPORT_IS_LATE
    age = _age(last.created_at if last else None)
    return Tile(age, "last export", "/data/", "fault" if late else "")


def _age(moment: datetime | None) -> str:
    if moment is None:
        return "None yet"
    if timezone.now() - moment < timedelta(minutes=1):
        return "Just now"
    return f"{timesince(moment, depth=1)} ago"


WINDOW_SECONDS = 300
TRIES_A_NAME = 10
TRIES_AN_ADDRESS = 30


class ThrottledLoginForm(AdminAuthenticationForm):
    def clean(self) -> dict[str, Any]:
        address = self.request.META.get("REMOTE_ADDR") if self.request else ""
        name = self.cleaned_data.get("username", "").casefold()
        throttle(f"login from {address}", TRIES_AN_ADDRESS, WINDOW_SECONDS)
        throttle(f"login as {name}", TRIES_A_NAME, WINDOW_SECONDS)
        return super().clean()


APP_ORDER = ["desk", "claims", "benchmarks", "joining"]


class StaffSite(admin.AdminSite):
    site_header = "FactBenchmark"
    site_title = "FactBenchmark staff"
    index_title = "Needs attention"
    login_form = ThrottledLoginForm

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        guarded = super().admin_view(view, cacheable)

        @wraps(guarded)
        def keeping(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            by_script = request.headers.get("Sec-Fetch-Dest") == "empty"
            if request.method == "POST" and not (self.has_permission(request) or by_script):
                unsent.keep(request, "you were no longer signed in")
            return guarded(request, *args, **kwargs)

        return keeping

    def get_urls(self) -> list[Any]:
        return [
            path("suspects/", self.admin_view(suspects.suspects), name="suspects"),
            path("suspects/void/", self.admin_view(suspects.void), name="void_agents"),
            *super().get_urls(),
        ]

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        apps = super().get_app_list(request, app_label)
        last = len(APP_ORDER)
        places = {label: place for place, label in enumerate(APP_ORDER)} | {"auth": last + 1}
        return sorted(apps, key=lambda app: places.get(app["app_label"], last))

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        user = cast(User, request.user)
        short = shortages() if user.has_perm("claims.view_claim") else []
        return super().index(request, {"tiles": list(tiles(user)), "shortages": short})

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        kept = unsent.peek(request, request.GET.get("next", "").partition("?")[0])
        response = super().login(request, {"unsent": kept, "signing_in": True})
        if form := getattr(response, "context_data", {}).get("form"):
            response.status_code = status_of(form)
        return response
