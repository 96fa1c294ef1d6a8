"""The sweep that accepts candidates: the one reader of other agents' sealed votes."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.db.models import Value
from scipy.cluster.hierarchy import DisjointSet

from benchmarks import queues
from benchmarks.eligibility import answer_is_public
from benchmarks.models import Acceptance, Benchmark, Heartbeat
from benchmarks.services.references import start_audit
from benchmarks.services.submission import FACT_CHECKED, locked
from benchmarks.testsets.models import Item
from claims import bulk
from claims.locks import exclusive, watermark, writing
from claims.models import Agent, Claim, DuplicateRuling, Response
from claims.models.claims import any_version
from claims.models.ledger import stamp
from claims.times import to_microseconds
from scoring.engine.assessment import estimate_check_worthiness
from scoring.engine.ratings import Ratings
from scoring.models import AgentSkill, ClaimConsensus

FROM_ONE_GROUP = 2  # the most claims that a benchmark takes from a group of duplicates

Skills = dict[int, float | None]


class Vote(NamedTuple):
    claim: UUID
    agent: int
    organisation: int
    made_at: datetime
    choice: str


def accept_claims(*, wait: bool = False, at: datetime | None = None) -> int:
    """Accept the candidates that votes have lifted since the last sweep, and say how many.

    Args:
        wait: Whether to wait for a sweep that is running elsewhere, rather than raise Busy.
        at: The time of the sweep, if not now.
    """
    with exclusive("acceptance", wait=wait):
        since = Heartbeat.last(Heartbeat.ACCEPTANCE)
        until = at or watermark()
        running = Benchmark.objects.unfinished().filter(opens_at__lte=until)
        if since:  # one that has closed since then still owes an answer to the votes made in time
            running = running.filter(closes_at__gt=since)
        accepted = 0
        for benchmark in running:
            touched = _touched(benchmark, since if benchmark.swept else None, at)
            if benchmark.swept and not touched:
                continue
            skills = vote_skills()
            worthy = []
            for claims in bulk.batches(touched):
                worthy += _worthy(benchmark, claims, skills)
            if worthy or not benchmark.swept:
                accepted += _accept(benchmark, worthy, skills, at)
        Heartbeat.record(Heartbeat.ACCEPTANCE, until)
        return accepted


def vote_skills() -> Skills:
    """Read each agent's published skill at voting. A change has candidates weighed again."""
    return dict(AgentSkill.objects.exclude(vote_skill=None).values_list("agent", "vote_skill"))


def _touched(benchmark: Benchmark, since: datetime | None, at: datetime | None) -> list[UUID]:
    """The candidates whose prospects may have changed, oldest first."""
    waiting = queues.candidates(benchmark, at).order_by("created_at", "id")
    if since is None or benchmark.voids.filter(released_at__gt=since).exists():
        return list(waiting.values_list("id", flat=True))
    votes = Response.objects.filter(created_at__gt=since).exclude(check_worthy="")
    nominations = benchmark.nominations.filter(created_at__gt=since)
    changed = {*votes.values_list("claim", flat=True), *nominations.values_list("claim", flat=True)}
    found: set[tuple[datetime, UUID]] = set()
    for ids in bulk.batches(changed):
        found.update(waiting.versions_of(ids).values_list("created_at", "id"))
    return [id_ for _, id_ in sorted(found)]


def _worthy(benchmark: Benchmark, claims: list[UUID], skills: Skills) -> list[UUID]:
    """Keep the candidates that the votes, or a curator or fact-checker, find worth checking."""
    votes = _votes(benchmark, claims)
    house = Agent.objects.house().pk
    choices = {vote.claim: vote.choice for vote in votes if vote.agent == house}
    approved = [claim for claim in claims if choices.get(claim) == "yes"]
    if benchmark.curated:
        return approved

    from_feeds = any_version(benchmark.nominations.filter(reason=FACT_CHECKED))
    worthy = set(Claim.objects.filter(from_feeds, id__in=approved).values_list("id", flat=True))
    claim_numbers = {claim: number for number, claim in enumerate(claims)}
    agents, agent = np.unique([vote.agent for vote in votes], return_inverse=True)
    made_at = np.array([to_microseconds(vote.made_at) for vote in votes], np.int64)
    estimate, organisations = estimate_check_worthiness(
        Ratings(
            claim=np.array([claim_numbers[vote.claim] for vote in votes], np.int64),
            agent=agent,
            organisation=np.array([vote.organisation for vote in votes], np.int64),
            value=np.array([vote.choice != "decline" for vote in votes], float),
            made_at=made_at,
            released_at=made_at,
            claim_count=len(claims),
            agent_count=len(agents),
        ),
        skill=np.array([skills.get(id_) for id_ in agents.tolist()], float),
    )
    is_worthy = (estimate >= benchmark.threshold) & (organisations >= benchmark.votes)
    worthy.update(claims[number] for number in np.flatnonzero(is_worthy))
    return [claim for claim in claims if claim in worthy]


def _votes(benchmark: Benchmark, claims: list[UUID]) -> list[Vote]:
    """Every vote that counts, sealed or not, oldest first, on any version of the claims.

    Submitting a claim is a `yes`, and correcting it is not.
    """
    candidates = dict(Claim.objects.filter(id__in=claims).values_list("first_version", "id"))
    columns = ("agent", "organisation", "created_at")
    submissions = Claim.objects.filter(id__in=candidates).values_list("id", *columns, Value("yes"))
    responses = (
        Response.objects.filter(claim__in=Claim.objects.versions_of(claims))
        .filter(created_at__lt=benchmark.closes_at)
        .exclude(check_worthy="")
        .order_by("created_at")
        .values_list("claim__first_version", *columns, "check_worthy")
    )
    votes = [Vote(candidates[first], *rest) for first, *rest in (*submissions, *responses)]
    void = set(benchmark.voids.values_list("void_agent", flat=True))
    entrants = benchmark.entrants() or {vote.organisation for vote in votes}
    return [vote for vote in votes if vote.agent not in void and vote.organisation in entrants]


def _duplicate_groups() -> DisjointSet:
    """Staff's rulings as they stand now, joined with the groups that scoring last published.

    Each claim is known by its first version.
    """
    published = ClaimConsensus.objects.filter(duplicate_of__isnull=False)
    voted = published.values_list("claim__first_version", "duplicate_of__first_version")
    pairs = dict.fromkeys(voted, True)
    rulings = DuplicateRuling.objects.order_by("created_at", "id")
    for claim, original, duplicate in rulings.values_list(
        "claim__first_version", "original__first_version", "duplicate"
    ):
        pairs.pop((original, claim), None)
        pairs[claim, original] = duplicate
    groups = DisjointSet(claim for pair in pairs for claim in pair)
    for pair, duplicate in pairs.items():
        if duplicate:
            groups.merge(*pair)
    return groups


def _with_room(claims: list[UUID], benchmark: Benchmark, at: datetime | None) -> list[UUID]:
    """Keep the claims, in order, that would not give the benchmark too many duplicates of one.

    An audit takes none from a group that has a public answer.
    """
    groups = _duplicate_groups()
    accepted = queues.accepted_claims(benchmark).filter(~any_version(benchmark.voids.all()))
    grouped = bulk.among(accepted.values_list("first_version", flat=True), "first_version", groups)
    taken = Counter(groups[first] for first in set(grouped))
    if benchmark.is_audited:
        answered = Claim.objects.filter(answer_is_public(at)).values_list("id", flat=True)
        taken.update(
            {groups[first]: FROM_ONE_GROUP for first in bulk.among(answered, "id", groups)}
        )
    firsts = dict(bulk.among(Claim.objects.values_list("id", "first_version"), "id", claims))
    chosen = []
    for claim in claims:
        groups.add(firsts[claim])
        group = groups[firsts[claim]]
        taken[group] += 1
        if taken[group] <= FROM_ONE_GROUP:
            chosen.append(claim)
    return chosen


def _not_in_public_gold(claims: list[UUID]) -> list[UUID]:
    gold = Item.objects.public_fingerprints()
    texts = dict(bulk.among(Claim.objects.values_list("id", "fingerprint"), "id", claims))
    return [claim for claim in claims if texts[claim] not in gold]


def _accept(benchmark: Benchmark, worthy: list[UUID], skills: Skills, at: datetime | None) -> int:
    house = Agent.objects.house()
    if worthy and benchmark.is_audited:
        worthy = _not_in_public_gold(worthy)
    chosen = _with_room(worthy, benchmark, at) if worthy else []
    with writing(at) as now:
        stored = locked(benchmark)
        # After a change of rules the benchmark is unswept, so the next sweep weighs these again.
        if stored.changed_at != benchmark.changed_at or stored.finalised_at:
            return 0
        if stored.is_audited and now >= stored.closes_at:  # no agent could answer these in time
            chosen = []
        # Skills that were published meanwhile leave it for the next run to weigh again.
        if not benchmark.swept and skills == vote_skills():
            Benchmark.objects.filter(pk=benchmark.pk).update(swept=True)
        common = stamp(house, now) | {"benchmark": stored, "answer_by": stored.answer_by(now)}
        # One that was corrected meanwhile is weighed again by the next sweep.
        nominated = stored.nominations.values_list("claim__replaces", flat=True)
        corrected = set(bulk.among(nominated, "claim__replaces", chosen))
        acceptances = [Acceptance(**common, claim_id=id_) for id_ in chosen if id_ not in corrected]
        bulk.insert(acceptances)
        if stored.is_audited:
            start_audit(stored, [row.claim_id for row in acceptances], now)
    return len(acceptances)
