"""What the site writes: applicants' decisions, and a daily note of the work that waits."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from celery import shared_task
from django.conf import settings
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from benchmarks.audits import to_judge
from benchmarks.models import Referee
from claims.locks import exclusive
from claims.models import Agent
from factbench import attention
from factbench.joining.models import Application
from factbench.mail import letters
from factbench.mail.models import Letter, RefereeAddress

DAILY_NOTE = "daily note"
# So that an operator who sets up mail late sends no stale decisions.
DECISION_IS_NEWS = timedelta(days=7)


class Item(NamedTuple):
    """A line of a daily note. It holds counts, and never a claim or a verdict."""

    text: str
    address: str
    is_fault: bool = False


@shared_task
def send_mail() -> None:
    if settings.EMAIL_HOST:
        with exclusive("mail"):
            _tell_applicants()
            _send_daily_notes()


def _tell_applicants() -> None:
    recent = Application.objects.filter(decided_at__gt=timezone.now() - DECISION_IS_NEWS)
    for application in recent.filter(collected_at=None).select_related("agent"):
        topic = f"application {application.pk}"
        if letters.is_due(topic, application.email):
            letters.send(
                topic,
                application.email,
                subject=f"your application was {application.state}",
                template="decision",
                application=application,
            )


def _send_daily_notes() -> None:
    """Write once a day to each address, even if it is both a referee's and a curator's."""
    readers: dict[str, list[User | Referee]] = defaultdict(list)
    for user in User.objects.filter(is_staff=True, is_active=True):
        readers[user.email.lower()].append(user)
    serving = Referee.objects.filter(benchmark__finalised_at=None, agent__active=True)
    for referee in serving.select_related("agent", "benchmark").order_by("benchmark"):
        readers[_address_of(referee.agent).lower()].append(referee)
    for address, roles in readers.items():
        if not (address and letters.is_due(DAILY_NOTE, address, every=timedelta(days=1))):
            continue
        items = dict.fromkeys(
            item
            for role in roles
            for item in (_for_staff(role) if isinstance(role, User) else _for_referee(role))
        )
        if items:
            faults = [item for item in items if item.is_fault]
            letters.send(
                DAILY_NOTE,
                address,
                subject="something is wrong" if faults else "work is waiting",
                template="daily_note",
                faults=faults,
                work=[item for item in items if not item.is_fault],
            )


def _address_of(agent: Agent) -> str:
    given = RefereeAddress.objects.filter(agent=agent) or Application.objects.filter(agent=agent)
    return given[0].email if given else ""


def _for_staff(user: User) -> Iterator[Item]:
    """Give the tiles of the user's own front page that show work or a fault."""
    groups = [("", list(attention.site_tiles(user, unsent=Letter.objects.failing())))]
    if user.has_perm("claims.view_claim"):
        groups += [(f"{benchmark}: ", tiles) for benchmark, tiles in attention.benchmark_tiles()]
    for heading, tiles in groups:
        for tile in tiles:
            if tile.tone:
                joint = " " if tile.figure.replace(",", "").isdecimal() else ": "
                text = f"{heading}{tile.figure}{joint}{tile.label}"
                yield Item(text, tile.address or reverse("admin:index"), tile.tone == "fault")


def _for_referee(referee: Referee) -> Iterator[Item]:
    benchmark = referee.benchmark
    if count := to_judge(benchmark, referee.agent).count():
        claims = "1 claim awaits" if count == 1 else f"{count:,} claims await"
        until = f"{benchmark.judging_ends_at:%Y-%m-%d %H:%M} UTC"
        text = f"{benchmark}: {claims} a verdict from {referee.agent}, by {until}"
        yield Item(text, reverse("referee", args=[benchmark.slug]))
