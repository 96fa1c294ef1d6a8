"""How claims become candidates: submitted, nominated, or in place of what they correct."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from django.contrib.auth.models import User

from benchmarks.models import Acceptance, Benchmark, Draw, Nomination
from claims import bulk, limits
from claims.drafts import AnnotationDraft, ClaimDraft
from claims.errors import InputError
from claims.locks import take_turn, writing
from claims.models import Agent, Annotation, Claim
from claims.models.claims import any_version, latest_versions
from claims.models.ledger import stamp
from claims.services.claims import Submission, append_claims, prepare_claims
from claims.services.responses import annotate
from claims.times import midnight_before

# The reason on the nomination of a claim that was submitted for one benchmark and no other.
ONLY_HERE = "Submitted for this benchmark only."
# The same for one from a fact-checker's feed, which is accepted without votes.
FACT_CHECKED = "A fact-checker has found this worth checking. Submitted for this benchmark only."


def locked(benchmark: Benchmark) -> Benchmark:
    """Lock a benchmark until the end of the transaction, and return it as it is stored."""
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
    """Make claims candidates of a benchmark, on behalf of staff.

    Args:
        benchmark: A benchmark that has not closed.
        claims: Each is nominated in its latest version, unless a version already has been.
        reason: Why, for the public record.
        entered_by: The member of staff who did it.
        at: When it was done, if not now.
    """
    limits.check_text(reason, "reason", limits.EXPLANATION)
    house = Agent.objects.house()
    with writing(at) as now:
        take_turn("claim texts")
        if now >= locked(benchmark).closes_at:
            raise InputError(f"{benchmark.slug} has closed.", field="benchmark")
        ids = dict.fromkeys(latest_versions(claim.id for claim in claims).values())
        nominated = Claim.objects.filter(any_version(benchmark.nominations.all()))
        known = set(bulk.among(nominated.values_list("id", flat=True), "id", ids))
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
        tags = claim.first_version.tags if claim.replaces_id else claim.tags
        if not benchmark.takes(tags) or (entrants and claim.organisation_id not in entrants):
            continue
        if claim.organisation_id != house:
            day = midnight_before(claim.created_at)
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
    """Nominate the claims submitted since a benchmark opened, but before its rules were saved."""
    claims = Claim.objects.current().filter(
        ~any_version(benchmark.nominations.all()),
        ~any_version(Nomination.objects.filter(reason__in=(ONLY_HERE, FACT_CHECKED))),
        first_version__created_at__gte=benchmark.opens_at,
        first_version__created_at__lt=benchmark.closes_at,
    )
    needed = ("agent", "organisation", "created_at", "tags", "replaces", "first_version")
    nominate_submitted(benchmark, claims.only(*needed).order_by("created_at", "id"), now)


def _added_on(day: datetime, benchmark: Benchmark, organisation: int) -> int:
    return benchmark.nominations.filter(
        organisation=organisation,
        created_at__gte=day,
        claim__created_at__gte=day,
        claim__created_at__lt=day + timedelta(days=1),
    ).count()


def submit_claims(
    *,
    agent: Agent,
    drafts: Sequence[ClaimDraft],
    entered_by: User | None = None,
    at: datetime | None = None,
) -> list[Submission]:
    """Append claims, all or none, and make them candidates of the open benchmarks that take them.

    Args:
        agent: Their author.
        drafts: The claims.
        entered_by: The member of staff who acts as the agent, if any.
        at: When they were submitted, if not now.

    Returns:
        One submission for each draft. Where the claim was already there, it holds that claim, and
        counts as the agent's `yes` on it.

    Example:
        [(claim, created)] = submit_claims(agent=agent, drafts=[ClaimDraft("Bats are blind.")])
    """
    return submit_prepared(agent=agent, claims=prepare_claims(drafts), entered_by=entered_by, at=at)


def submit_prepared(
    *,
    agent: Agent,
    claims: Sequence[Claim],
    only_for: Benchmark | None = None,
    fact_checked: bool = False,
    as_corrected: bool = False,
    entered_by: User | None = None,
    at: datetime | None = None,
) -> list[Submission]:
    """Do as `submit_claims` does, for a caller that prepares its claims before its transaction.

    Args:
        agent: Their author.
        claims: What `prepare_claims` returned.
        only_for: A benchmark to nominate them in. They then enter no other.
        fact_checked: Whether a fact-checker chose them, so that new ones need no votes there.
        as_corrected: Whether the text of a claim that has been replaced stands for its correction.
        entered_by: The member of staff who acts as the agent, if any.
        at: When they were submitted, if not now.
    """
    with writing(at) as now:
        submissions = append_claims(
            agent=agent, claims=claims, entered_by=entered_by, now=now, as_corrected=as_corrected
        )
        for claim, created in submissions:
            if created and claim.replaces_id:
                _take_its_place(claim, entered_by, now)
        new = [claim for claim, created in submissions if created and not claim.replaces_id]
        if only_for:
            known = [claim for claim, created in submissions if not created]
            reason = FACT_CHECKED if fact_checked else ONLY_HERE
            nominate(benchmark=only_for, claims=new, reason=reason, entered_by=entered_by, at=now)
            nominate(benchmark=only_for, claims=known, entered_by=entered_by, at=now)
            return submissions
        for benchmark in Benchmark.objects.open(now):
            nominate_submitted(benchmark, new, now)
    return submissions


def _take_its_place(correction: Claim, entered_by: User | None, now: datetime) -> None:
    """Put a correction where the claim that it replaces stood, and in no other benchmark.

    Once a claim is accepted, only staff can reword what is asked, and only until its window ends.
    Otherwise an author could reverse a claim after its rivals had answered.
    """
    house = Agent.objects.house()
    by_house = correction.agent_id == house.pk
    earlier = Nomination.objects.filter(claim=correction.replaces_id, benchmark__closes_at__gt=now)
    for nomination in earlier.order_by("benchmark"):
        benchmark = locked(nomination.benchmark)
        versions = Claim.objects.versions_of([correction.id])
        accepted = benchmark.acceptances.filter(claim__in=versions).order_by("created_at").first()
        if accepted and not (by_house and now < (accepted.answer_by or benchmark.closes_at)):
            continue
        row = stamp(house, now, entered_by) | {"benchmark": benchmark, "claim": correction}
        Nomination.objects.create(**row, reason=f"Corrects claim {correction.replaces_id}.")
        if accepted:
            Acceptance.objects.create(**row, answer_by=accepted.answer_by)
            drawn = Draw.objects.filter(benchmark=benchmark, claim=correction.replaces_id)
            drawn.update(claim=correction)
    if by_house:
        _copy_notes(correction, house, entered_by, now)


def _copy_notes(correction: Claim, house: Agent, entered_by: User | None, now: datetime) -> None:
    """Copy the curators' notes on check-worthiness to a correction. A sealed one stays sealed."""
    notes = Annotation.objects.listed().filter(
        claim=correction.replaces_id, agent=house, category="check_worthiness", redacted=False
    )
    for note in notes.order_by("created_at", "id"):
        draft = AnnotationDraft(correction.id, note.category, note.data)
        sealed = note.released_at > now
        annotate(agent=house, drafts=[draft], entered_by=entered_by, sealed=sealed, at=now)
