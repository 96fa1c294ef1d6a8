"""What needs the staff's attention, as tiles for the admin's front page and the daily note."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.timesince import timesince

from benchmarks.audits import backlog
from benchmarks.models import Benchmark
from benchmarks.shortages import SHORTAGES
from claims.models import Response
from factbench.baselines.models import Baseline
from factbench.desk import matches
from factbench.desk.models import Feed, Lead, Wording
from factbench.joining.models import Application
from factbench.opendata.models import Export
from factbench.runtime.health import health
from scoring.models import Publication

RESCORE_IS_LATE = timedelta(minutes=10)  # after a release
EXPORT_IS_LATE = timedelta(hours=26)


class Tile(NamedTuple):
    figure: str
    label: str
    address: str = ""
    tone: str = ""  # "work" when there is some, "fault" when something is wrong


def site_tiles(user: User, *, unsent: QuerySet[Any]) -> Iterator[Tile]:
    """Give the tiles about the whole site.

    Args:
        user: The reader, whose permissions decide which tiles there are.
        unsent: The letters that are failing. `mail` imports this module, so the caller finds them.
    """
    if user.has_perm("desk.view_lead"):
        address = reverse("admin:desk_lead_changelist")
        yield _counted(Lead.objects.waiting(), "lead{s} waiting", address)
    if user.has_perm("joining.view_application"):
        address = reverse("admin:joining_application_changelist", query={"state__exact": "waiting"})
        yield _counted(Application.objects.waiting(), "application{s} waiting", address)
    if user.has_perm("desk.view_feed"):
        address = reverse("admin:desk_feed_changelist")
        yield _counted(Feed.objects.failing(), "failing feed{s}", address, tone="fault")
    if user.has_perm("desk.change_proposedmatch") and (proposed := matches.waiting()).exists():
        address = reverse("admin:desk_lead_matches")
        yield _counted(proposed, "fact-check{s} of earlier claims to confirm", address)
    wordings = Wording.objects.unexplained()
    if user.has_perm("desk.view_wording") and wordings.exists():
        address = reverse("admin:desk_wording_changelist")
        yield _counted(wordings, "verdict wording{s} to explain", address)
    baselines = Baseline.objects.failing()
    if user.has_perm("baselines.view_baseline") and baselines.exists():
        address = reverse("admin:baselines_baseline_changelist")
        yield _counted(baselines, "failing baseline model{s}", address, tone="fault")
    if user.has_perm("mail.view_letter") and unsent.exists():
        address = reverse("admin:mail_letter_changelist")
        yield _counted(unsent, "letter{s} that could not be sent", address, tone="fault")
    yield _workers()
    yield _last_rescore()
    yield _last_export()


def benchmark_tiles() -> list[tuple[Benchmark, list[Tile]]]:
    """Give the tiles of open benchmarks, and of closed ones that may wait for their referees."""
    running = Benchmark.objects.unfinished().filter(opens_at__lte=timezone.now())
    tiled = [(benchmark, list(_tiles_of(benchmark))) for benchmark in running]
    return [(benchmark, tiles) for benchmark, tiles in tiled if tiles]


def _tiles_of(benchmark: Benchmark) -> Iterator[Tile]:
    if benchmark.state == Benchmark.State.OPEN:
        yield _shortage(benchmark, "votes")
        if not benchmark.is_audited:
            yield _shortage(benchmark, "ratings")
    if benchmark.is_audited:
        yield _awaiting_referees(benchmark)


def _shortage(benchmark: Benchmark, what: str) -> Tile:
    query = {"short_of": f"{what}.{benchmark.slug}"}
    address = reverse("admin:claims_claim_changelist", query=query)
    return _counted(SHORTAGES[what](benchmark), "claim{s} short of " + what, address)


def _awaiting_referees(benchmark: Benchmark) -> Tile:
    waiting = backlog(benchmark)
    label = f"of {waiting.drawn:,} drawn claims await a referee's verdict"
    if waiting.since:
        label += f", the oldest for {timesince(waiting.since, depth=1)}"
    address = reverse("admin:benchmarks_benchmark_change", args=[benchmark.pk])
    return Tile(f"{waiting.unjudged:,}", label, address, tone="work" if waiting.unjudged else "")


def _counted(rows: QuerySet[Any], label: str, address: str, *, tone: str = "work") -> Tile:
    """Make a tile that counts rows. In `label`, {s} stands for the ending of a plural."""
    count = rows.count()
    label = label.format(s="" if count == 1 else "s")
    return Tile(f"{count:,}", label, address, tone=tone if count else "")


def _workers() -> Tile:
    report = health()
    if report["broker"] == "down":
        return Tile("Down", "the broker, so no background work is done", "/healthz", tone="fault")
    down = [queue for queue, state in report["workers"].items() if state == "down"]
    if down:
        figure = f"{len(down)} of {len(report['workers'])} workers down"
        label = f"{', '.join(down)}: no work finished in the last minute"
        return Tile(figure, label, "/healthz", tone="fault")
    return Tile("Running", "background workers", "/healthz")


def _last_rescore() -> Tile:
    """Scoring rests while nothing is released, so this is a fault only if a release is waiting."""
    last = Publication.objects.first()
    overdue = Response.objects.public(timezone.now() - RESCORE_IS_LATE)
    if last:
        overdue = overdue.filter(released_at__gt=last.as_of)
    age = _age(last.published_at if last else None)
    if overdue.exists():
        return Tile(age, "last rescore; released responses are waiting", tone="fault")
    return Tile(age, "last rescore")


def _last_export() -> Tile:
    last = Export.objects.latest_nightly()
    late = last is not None and timezone.now() - last.checked_at > EXPORT_IS_LATE
    age = _age(last.created_at if last else None)
    return Tile(age, "last export", "/data/", tone="fault" if late else "")


def _age(moment: datetime | None) -> str:
    if moment is None:
        return "None yet"
    if timezone.now() - moment < timedelta(minutes=1):
        return "Just now"
    return f"{timesince(moment, depth=1)} ago"
