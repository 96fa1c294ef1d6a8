"""Releasing a prepared list of claims day by day. All its state is in the database."""

from collections.abc import Iterator
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from benchmarks.models import Benchmark
from benchmarks.services.submission import submit_prepared
from claims import bulk
from claims.errors import InputError
from claims.formats.found import FoundClaim
from claims.locks import take_turn, writing
from claims.models import Agent
from claims.services.claims import Submission, prepare_claims
from factbench.desk import decisions, discovery, references
from factbench.desk.models import Lead, Schedule

DAY = timedelta(days=1)
ON_TIME = timedelta(hours=1)


def scheduled_lead(claim: FoundClaim, name: str, benchmark: Benchmark) -> Lead:
    lead = discovery.from_found(claim, name)
    lead.key = discovery.key_of("scheduled", benchmark.series.pk, lead.folded, lead.claimed_on)
    lead.state = Lead.State.SCHEDULED
    return lead


def unqueued(leads: list[Lead]) -> list[Lead]:
    """Keep the leads that are new, or that a stopped schedule left in the inbox."""
    known = Lead.objects.exclude(state=Lead.State.WAITING).values_list("key", flat=True)
    keys = set(bulk.among(known, "key", [lead.key for lead in leads]))
    return [lead for lead in leads if lead.key not in keys]


def notes(benchmark: Benchmark, agent: Agent, per_day: int, *, adding: bool) -> Iterator[str]:
    """What an import at this rate should say of the benchmark's other schedules."""
    for other in _unfinished().filter(benchmark=benchmark, agent=agent).order_by("pk"):
        if other.per_day != per_day:
            beside = "These go out beside it." if adding else "Change the rate on its page."
            yield f"An earlier schedule keeps its rate of {other.per_day:,} a day. {beside}"
        elif other.paused:
            yield "Their schedule is paused, so none go out until it is resumed."


def hold(
    leads: list[Lead], benchmark: Benchmark, agent: Agent, per_day: int, entered_by: User | None
) -> None:
    """Inside a transaction: queue leads behind any that go to the benchmark at the same rate."""
    own = Schedule.objects.filter(benchmark=benchmark, agent=agent).order_by("pk")
    schedule = (own & _unfinished()).filter(per_day=per_day).first()
    if schedule is None:
        # One that has run out is used again, so that its day's batch is not sent twice.
        spent = own.exclude(pk__in=_unfinished()).first()
        schedule = spent or Schedule(benchmark=benchmark, agent=agent)
        schedule.per_day, schedule.paused, schedule.entered_by = per_day, False, entered_by
        schedule.save()
    for keys in bulk.batches(lead.key for lead in leads):
        Lead.objects.waiting().filter(key__in=keys).update(
            state=Lead.State.SCHEDULED, schedule=schedule
        )
    for lead in leads:
        lead.schedule = schedule
    bulk.insert(discovery.unseen(leads))
    release(schedule.pk)


def release_due() -> None:
    now = timezone.now()
    pending = _unfinished()
    for schedule in pending.filter(benchmark__closes_at__lte=now, benchmark__repeats=False):
        return_to_inbox(schedule)
    due = pending.filter(paused=False, due_at__lte=now, benchmark__opens_at__lte=now)
    for id_ in due.values_list("pk", flat=True):
        release(id_)


def release(schedule_id: int) -> None:
    """Submit one day's batch, if it is due. Days that were missed are not made up."""
    with writing() as now:
        take_turn("claim texts")
        schedule = Schedule.objects.select_for_update().get(pk=schedule_id)
        benchmark, user = schedule.benchmark, schedule.entered_by
        ready = schedule.agent.active and benchmark.state_at(now) == Benchmark.State.OPEN
        if schedule.paused or schedule.due_at > now or not ready:
            return
        leads, submissions = _submit_batch(schedule)
        for lead, (claim, _) in zip(leads, submissions, strict=True):
            lead.state, lead.claim, lead.decided_at = Lead.State.SUBMITTED, claim, now
            lead.save(update_fields=["state", "claim", "decided_at"])
        references.release(leads, user)
        # A batch that is on time keeps its hour. After a late one, a whole day passes.
        schedule.due_at = (schedule.due_at if now - schedule.due_at < ON_TIME else now) + DAY
        schedule.save(update_fields=["due_at"])


def return_to_inbox(schedule: Schedule) -> int:
    """End a schedule. A claim that was dropped from it can then be restored only to the inbox."""
    leads = Lead.objects.filter(schedule=schedule)
    leads.filter(state=Lead.State.DISMISSED).update(schedule=None)
    return leads.scheduled().update(state=Lead.State.WAITING, schedule=None)


def _submit_batch(schedule: Schedule) -> tuple[list[Lead], list[Submission]]:
    """Submit a day's leads. One whose words were redacted is erased, and the next replaces it."""
    # An audit's claims go out at random, even if its true and false ones came in separate files.
    order = "?" if schedule.benchmark.is_audited else "id"
    queue = Lead.objects.scheduled().filter(schedule=schedule).select_for_update().order_by(order)
    while True:
        leads = list(queue[: schedule.per_day])
        try:
            return leads, submit_prepared(
                agent=schedule.agent,
                claims=prepare_claims([lead.draft() for lead in leads]),
                only_for=schedule.benchmark,
                as_corrected=True,
                entered_by=schedule.entered_by,
            )
        except InputError as error:
            if error.code != "redacted" or error.index is None:
                raise
            refused = Lead.objects.filter(pk=leads[error.index].pk)
            decisions.erase(refused, state=Lead.State.DISMISSED, schedule=None)


def _unfinished() -> QuerySet[Schedule]:
    return Schedule.objects.filter(Exists(Lead.objects.scheduled().filter(schedule=OuterRef("pk"))))
