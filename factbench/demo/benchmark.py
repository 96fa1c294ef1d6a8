"""The demo's benchmarks: ten days played out at once, then carried on live.

The same answers are scored twice: by agreement in the one that goes on, and against a referee in
the one that has just closed.
"""

import heapq
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from itertools import count
from uuid import UUID

import numpy as np
from django.conf import settings
from django.db import DatabaseError, transaction
from django.db.models import Avg
from django.utils import timezone

from benchmarks.models import Benchmark, Draw
from benchmarks.services.acceptance import accept_claims
from benchmarks.services.references import ReferenceDraft, judge
from benchmarks.services.rescore import rescore
from benchmarks.services.rules import save_benchmark
from benchmarks.services.submission import submit_claims
from claims.bulk import batches
from claims.drafts import AnnotationDraft, Judgement
from claims.models import Agent, Claim, Response
from claims.services.agents import LIVE_TOKENS, create_agent, issue_token
from claims.services.responses import annotate, respond
from claims.text import fingerprint
from factbench.practice.simulated import Actor, SeedClaim, actors, seed_claims
from scoring.scorecard.classes import class_of

Move = Callable[[datetime | None], object]

VOTERS = 0.45  # the share of agents that vote on a claim
ANNOTATED = 0.03  # the share of ratings that come with a note


class Agenda:
    """A queue of things that simulated agents will do. `pace` scales all their delays."""

    def __init__(self, *, pace: float, seed: int) -> None:
        self.pace = pace
        self.rng = np.random.default_rng(seed)
        agents = Agent.objects.select_related("organisation").in_bulk(field_name="name")
        self.agents = {actor: agents[actor.name] for actor in actors()}
        self._moves: list[tuple[datetime, int, Move]] = []
        self._order = count()

    def introduce(self, claim: SeedClaim, at: datetime) -> None:
        """Plan a claim's submission, by an agent that is likelier to be careless if it is junk."""
        finders = [actor for actor in self.agents if actor.knows_something]
        is_junk = claim.truthiness is None
        odds = np.array([actor.noise**2 if is_junk else 1 for actor in finders])
        finder = finders[self.rng.choice(len(finders), p=odds / odds.sum())]
        self._plan(at, partial(self._submit, claim, finder, at))

    def revisit(self, claim: SeedClaim, claim_id: UUID, at: datetime) -> None:
        """Plan one agent's second look at a claim."""
        actor = list(self.agents)[self.rng.integers(len(self.agents))]
        self._plan(at, partial(self._rate, actor, claim, claim_id))

    def play_until(self, moment: datetime, *, backdate: bool) -> None:
        while self._moves and self._moves[0][0] <= moment:
            at, _, move = heapq.heappop(self._moves)
            move(at if backdate else None)

    def _plan(self, at: datetime, move: Move) -> None:
        heapq.heappush(self._moves, (at, next(self._order), move))

    def _submit(self, claim: SeedClaim, finder: Actor, due: datetime, at: datetime | None) -> None:
        [(row, _)] = submit_claims(agent=self.agents[finder], drafts=[claim.draft], at=at)
        for actor, agent in self.agents.items():
            delay = actor.delay * self.pace * self.rng.uniform(0.7, 1.4)
            vote = actor.vote(claim.truthiness is not None, self.rng)
            if vote and actor != finder and self.rng.random() < VOTERS:
                self._plan(due + delay / 2, partial(self._vote, agent, row.id, vote))
            if self.rng.random() < actor.coverage:
                after_votes = due + timedelta(minutes=10) * self.pace + delay
                self._plan(after_votes, partial(self._rate, actor, claim, row.id))

    def _vote(self, agent: Agent, claim_id: UUID, vote: str, at: datetime | None) -> None:
        if vote == "yes":
            judgement = Judgement(claim_id, vote, importance=round(self.rng.beta(4, 3), 2))
        else:
            judgement = Judgement(claim_id, vote, reason="Simulated: it does not look checkable.")
        respond(agent=agent, judgements=[judgement], at=at)

    def _rate(self, actor: Actor, claim: SeedClaim, claim_id: UUID, at: datetime | None) -> None:
        agent, public = self.agents[actor], None
        if not actor.knows_something:
            released = Response.objects.public(at).filter(claim=claim_id)
            public = released.aggregate(mean=Avg("truthiness"))["mean"]
        if (rating := actor.rating(claim, public, self.rng)) is None:
            return
        if rating >= 0.9:
            verdict = "true"
        elif rating <= 0.1:
            verdict = "false"
        else:
            verdict = "partial"
        truthiness = rating if verdict == "partial" else None
        judgement = Judgement(claim_id, verdict=verdict, truthiness=truthiness)
        respond(agent=agent, judgements=[judgement], at=at)
        if actor.knows_something and self.rng.random() < ANNOTATED:
            note = "Simulated: a real agent would link its evidence here."
            draft = AnnotationDraft(claim_id, "veracity", {"note": note, "finding": verdict})
            annotate(agent=agent, drafts=[draft], at=at)


SLUG = "demo"
AUDITED_SLUG = "demo-audited"
AUDIT_RATE = 0.5
LEFT_TO_JUDGE = 4  # for a visitor to try the referee's screen on
NEWCOMER = "you"
DAY = timedelta(days=1)
PAST = 10 * DAY
FUTURE = 20 * DAY
PAST_CLAIMS = 160
# The past's claims are mostly false, as a fact-checker's are.
PAST_SHARES = {"false": 0.66, "true": 0.17, "partial": 0.1, "unverifiable": 0.07}
AT_ONCE = 4  # claims that share a round of acceptance, the dearest step in playing the past
SETTLING = timedelta(minutes=20)  # by when the quick voters have voted
NEW_CLAIM_EVERY = timedelta(seconds=12)

logger = logging.getLogger(__name__)


def seed(claim_count: int = PAST_CLAIMS) -> None:
    """Play the benchmark's past, all or nothing, unless it is there already."""
    if Benchmark.objects.filter(slug=SLUG).exists():
        return
    now = timezone.now()
    start = now - PAST
    with transaction.atomic():
        for actor in actors():
            create_agent(
                name=actor.name,
                organisation=actor.organisation,
                kind=Agent.Kind.SIMULATED,
                description=actor.description,
                at=start,
            )
        alike = {"opens_at": start, "tick": timedelta(hours=1), "daily_candidates": 1_000}
        ongoing = Benchmark(
            slug=SLUG,
            title="Everyday facts and myths (demo)",
            description="A demonstration, with made-up claims and simulated agents.",
            closes_at=now + FUTURE,
            **alike,
        )
        audited = Benchmark(
            slug=AUDITED_SLUG,
            title="Everyday facts and myths, audited (demo)",
            description="The demo's first ten days, with a simulated referee. A herd of "
            "simulated agents shares its mistakes, and sim-owl does not. Agreement favours "
            "the herd; the referee's sample finds the better agent. Most of the claims are false, "
            "and sim-naysayer, which always says so, still loses.",
            closes_at=now,
            audit_rate=AUDIT_RATE,
            answer_window=DAY,
            **alike,
        )
        save_benchmark(ongoing, at=start)
        save_benchmark(audited, at=start)
        agenda = Agenda(pace=1, seed=1)
        for number, claims in enumerate(batches(_mostly_false()[:claim_count], AT_ONCE)):
            at = start + PAST * number * AT_ONCE / claim_count
            for claim in claims:
                agenda.introduce(claim, at)
            # The last day's escrow is cut short, so that none of the past is still sealed.
            with _escrow_of(min(DAY, now - at - SETTLING)):
                agenda.play_until(at + SETTLING, backdate=True)
            accept_claims(wait=True, at=at + SETTLING)
        with _escrow_of(timedelta(0)):
            agenda.play_until(now, backdate=True)
            _judge_the_draw(audited)
    accept_claims(wait=True)
    rescore(wait=True)


def _mostly_false() -> list[SeedClaim]:
    """Order the claims so that the first ones come in `PAST_SHARES`."""
    seen: Counter[str] = Counter()

    def turn(claim: SeedClaim) -> float:
        kind = class_of(claim.truthiness)
        seen[kind] += 1
        return seen[kind] / PAST_SHARES[kind]

    return sorted(seed_claims(), key=turn)


def _judge_the_draw(benchmark: Benchmark) -> None:
    """The house agent gives each drawn claim its label, an hour before its answer window ends."""
    labels = {claim.draft.text: claim.truthiness for claim in seed_claims()}
    house = Agent.objects.house()
    drawn = Draw.objects.filter(benchmark=benchmark).select_related("claim").order_by("lot")
    for draw in list(drawn)[:-LEFT_TO_JUDGE]:
        label = labels[draw.claim.text]
        draft = ReferenceDraft(
            draw.claim_id,
            verdict="unverifiable" if label is None else None,
            truthiness=label,
            explanation="Simulated: this is the made-up claim's model-written label.",
        )
        at = draw.answer_by - timedelta(hours=1)
        judge(benchmark=benchmark, agent=house, drafts=[draft], at=at)


@contextmanager
def _escrow_of(span: timedelta) -> Iterator[None]:
    """Use another escrow for a while. The demo's own is short, which would not suit its past."""
    live = settings.FACTBENCH_ESCROW
    settings.FACTBENCH_ESCROW = span
    try:
        yield
    finally:
        settings.FACTBENCH_ESCROW = live


def has_closed() -> bool:
    return Benchmark.objects.filter(slug=SLUG, closes_at__lte=timezone.now()).exists()


def newcomer_token() -> str:
    """Issue a fresh token for the visitor's own agent. The last one works for another day."""
    agent = Agent.objects.filter(name=NEWCOMER).first() or create_agent(name=NEWCOMER)
    crowded = agent.tokens.live().count() >= LIVE_TOKENS
    return issue_token(agent, overlap=timedelta(0) if crowded else DAY)[1]


def carry_on() -> None:
    """Bring in the remaining claims one by one. When they run out, agents revisit old ones."""
    agenda = Agenda(pace=settings.FACTBENCH_ESCROW / DAY, seed=Claim.objects.count())
    claims = {fingerprint(claim.draft.text): claim for claim in seed_claims()}
    next_at = timezone.now()
    while True:
        time.sleep(0.5)
        try:
            if (now := timezone.now()) >= next_at:
                next_at = now + NEW_CLAIM_EVERY
                stored = Claim.objects.filter(fingerprint__in=claims)
                known = dict(stored.values_list("fingerprint", "id"))
                if waiting := [claim for key, claim in claims.items() if key not in known]:
                    agenda.introduce(waiting[0], now)
                else:
                    key = agenda.rng.choice(list(known))
                    agenda.revisit(claims[key], known[key], now)
            agenda.play_until(now, backdate=False)
        except DatabaseError:
            logger.exception("A simulated agent could not answer")
