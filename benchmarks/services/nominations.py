"""How claims become a benchmark's candidates."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from django.contrib.auth.models import User

from benchmarks.models import Benchmark, Nomination
from claims import bulk, limits
from claims.errors import InputError
from claims.locks import take_turn, writing
from claims.models import Agent, Claim
from claims.models.ledger import stamp

# The reason on the nomination of a claim that was submitted for one benchmark and no other.
ONLY_HERE = "Submitted for this benchmark only."


def locked(benchmark: Benchmark) -> Benchmark:
    """Inside a transaction: the benchmark as stored, which nobody else changes until it ends."""
    take_turn(f"benchmark {benchmark.pk}")
    return Benchmark.objects.get(pk=benchmark.pk)


def nominate(
    *,
    benchmark: Benchmark,
    claims: Sequence[Claim],
    reason: str = "",
    entered_by: User | None = None,
    at: datetime | None = None,
) -> list[Nomination]:
    """Staff make claims candidates. Those that already are, are passed over."""
    limits.check_text(reason, "reason", limits.EXPLANATION)
    house = Agent.objects.house()
    with writing(at) as now:
        take_turn("claim texts")
        if now >= locked(benchmark).closes_at:
            raise InputError(f"{benchmark.slug} has closed.", field="benchmark")
        ids = dict.fromkeys(claim.id for claim in claims)
        known = set(bulk.among(benchmark.nominations.values_list("claim", flat=True), "claim", ids))
        common = stamp(house, now, entered_by) | {"benchmark": benchmark, "reason": reason}
        nominations = [Nomination(**common, claim_id=id_) for id_ in ids if id_ not in known]
        bulk.insert(nominations)
    return nominations


def nominate_submitted(benchmark: Benchmark, claims: Iterable[Claim], now: datetime) -> None:
    """Nominate, in its submitter's name, each claim that the benchmark takes and has room for."""
    house = Agent.objects.house().organisation_id
    added: dict[tuple[int, datetime], int] = {}
    nominations, entrants = [], benchmark.entrants()
    for claim in claims:
        if not benchmark.takes(claim.tags) or (entrants and claim.organisation_id not in entrants):
            continue
        if claim.organisation_id != house:
            day = claim.created_at.replace(hour=0, minute=0, second=0, microsecond=0)
            key = (claim.organisation_id, day)
            if key not in added:
                added[key] = _added_on(day, benchmark, claim.organisation_id)
            added[key] += 1
            if added[key] > benchmark.daily_candidates:
                continue
        nominations.append(
            Nomination(
                agent_id=claim.agent_id,
                organisation_id=claim.organisation_id,
                created_at=now,
                released_at=now,
                benchmark_id=benchmark.pk,
                claim_id=claim.id,
            )
        )
    bulk.insert(nominations)


def nominate_earlier_claims(benchmark: Benchmark, now: datetime) -> None:
    """For a benchmark whose window began before its rules were saved."""
    claims = (
        Claim.objects.filter(created_at__gte=benchmark.opens_at, created_at__lt=benchmark.closes_at)
        .exclude(nominations__benchmark=benchmark)
        .exclude(nominations__reason=ONLY_HERE)
    )
    needed = ("agent", "organisation", "created_at", "tags")
    nominate_submitted(benchmark, claims.only(*needed).order_by("created_at", "id"), now)


def _added_on(day: datetime, benchmark: Benchmark, organisation: int) -> int:
    return benchmark.nominations.filter(
        organisation=organisation,
        created_at__gte=day,
        claim__created_at__gte=day,
        claim__created_at__lt=day + timedelta(days=1),
    ).count()
