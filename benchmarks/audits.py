"""What an audited benchmark's referees have judged and still have to judge."""

from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Case, Count, Exists, F, Min, OuterRef, Q, QuerySet, When
from django.db.models.functions import Floor
from django.db.models.lookups import GreaterThan
from django.utils import timezone

from benchmarks.models import Benchmark, Draw, Reference, Void
from claims.models import Agent
from claims.models.claims import any_version, hidden_by_staff


class Backlog(NamedTuple):
    """How far behind the referees are.

    It counts only claims whose answer window has ended, so it tells agents nothing of use.
    """

    drawn: int
    unjudged: int  # with no released reference
    since: datetime | None  # when the oldest of those stopped taking answers


def to_judge(benchmark: Benchmark, referee: Agent, at: datetime | None = None) -> QuerySet[Draw]:
    """A referee's share of the drawn claims, in the draw's order. Only a referee may be shown it.

    Once half of the time for judging has gone, it also gets whatever the others have left.
    """
    now = at or timezone.now()
    void = benchmark.voids.exclude(void_agent=None).values("void_agent")
    serving = list(benchmark.referees.exclude(agent__in=void).values_list("agent", flat=True))
    if benchmark.finalised_at or now >= benchmark.judging_ends_at or referee.pk not in serving:
        return Draw.objects.none()

    # Each draw gets a seat from 0 up to the number of referees, and referee n judges the seats
    # from n up to n + 1. The start of that range goes to the next referee as well. A seat comes
    # from the lot's last digits, which are as random as its first and do not bear on the order.
    digits = F("lot") * 2**20
    draws = _askable_draws().filter(benchmark=benchmark)
    draws = draws.alias(seat=(digits - Floor(digits)) * len(serving))
    seat = serving.index(referee.pk)
    previous = (seat - 1) % len(serving)
    overlap = benchmark.referee_overlap
    needs_two = Q(seat__gte=seat, seat__lt=seat + overlap)
    needs_two |= Q(seat__gte=previous, seat__lt=previous + overlap)
    needs_one = Q(seat__gte=seat, seat__lt=seat + 1)
    if now >= benchmark.closes_at + benchmark.judging / 2:
        needs_one = Q()  # any seat

    references = benchmark.references.filter(agent__in=serving, published_at=None)
    by_another = _about_the_draw(references.exclude(agent=referee))
    own = Exists(references.filter(agent=referee, claim=OuterRef("claim")))
    return draws.filter(~own, needs_two | (needs_one & ~Q(by_another))).order_by("lot", "claim_id")


def public_draws(at: datetime) -> QuerySet[Any]:
    """The draws whose answer window has ended, with the id of the agent `passed_over_by`.

    A pass is sealed as long as the verdict that the referee gave instead.
    """
    referee = When(passed_over_for__released_at__lte=at, then="passed_over_for__agent")
    return Draw.objects.filter(answer_by__lte=at).annotate(passed_over_by=Case(referee))


def backlog(benchmark: Benchmark) -> Backlog:
    now = timezone.now()
    due = _askable_draws().filter(benchmark=benchmark, answer_by__lte=now)
    unjudged = due.filter(~_judged(now)).aggregate(count=Count("id"), since=Min("answer_by"))
    return Backlog(due.count(), unjudged["count"], unjudged["since"])


def awaits_referees(now: datetime) -> Q:
    """Build a filter for the benchmarks that cannot be final yet because of their referees.

    Either a drawn claim is unjudged and there is still time, or a verdict is still sealed.
    """
    unjudged = _askable_draws().filter(~_judged(now), benchmark=OuterRef("pk"))
    sealed = Reference.objects.filter(benchmark=OuterRef("pk"), released_at__gt=now)
    in_time = GreaterThan(F("closes_at") + F("judging"), now)
    return (Q(Exists(unjudged)) & Q(in_time)) | Q(Exists(sealed))


def _askable_draws() -> QuerySet[Draw]:
    """The draws that a referee can still be asked to judge."""
    void, hidden = _about_the_draw(Void.objects.all()), hidden_by_staff("claim__first_version")
    return Draw.objects.filter(~void, ~hidden, claim__redacted=False)


def _judged(now: datetime) -> Exists:
    void = Void.objects.filter(benchmark=OuterRef("benchmark"), void_agent=OuterRef("agent"))
    return _about_the_draw(Reference.objects.public(now).filter(~Exists(void), published_at=None))


def _about_the_draw(rows: QuerySet[Any]) -> Exists:
    """Build a filter that holds if a draw's benchmark has one of the rows on its claim."""
    own = rows.filter(benchmark=OuterRef(OuterRef("benchmark")))
    return any_version(own, first_version="claim__first_version")
