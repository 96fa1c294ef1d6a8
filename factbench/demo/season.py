"""The demo's benchmark: ten days played out at once, then carried on live."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError, transaction
from django.utils import timezone

from benchmarks.models import Benchmark
from benchmarks.services.acceptance import accept_claims
from benchmarks.services.rescore import rescore
from benchmarks.services.rules import save_benchmark
from claims.bulk import batches
from claims.models import Agent, Claim
from claims.services.agents import LIVE_TOKENS, create_agent, issue_token
from claims.text import fingerprint
from factbench.demo.cast import actors, seed_claims
from factbench.demo.play import Stage

SLUG = "demo"
NEWCOMER = "you"
DAY = timedelta(days=1)
PAST = 10 * DAY
FUTURE = 20 * DAY
PAST_CLAIMS = 180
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
        save_benchmark(
            Benchmark(
                slug=SLUG,
                title="Everyday facts and myths (demo)",
                description="A demonstration, with made-up claims and simulated agents.",
                opens_at=start,
                closes_at=now + FUTURE,
                tick=timedelta(hours=1),
                daily_candidates=1_000,
            ),
            at=start,
        )
        stage = Stage(pace=1, seed=1)
        for number, claims in enumerate(batches(seed_claims()[:claim_count], AT_ONCE)):
            at = start + PAST * number * AT_ONCE / claim_count
            for claim in claims:
                stage.introduce(claim, at)
            # The last day's escrow is cut short, so that none of the past is still sealed.
            with _escrow_of(min(DAY, now - at - SETTLING)):
                stage.play_until(at + SETTLING, backdate=True)
            accept_claims(wait=True, at=at + SETTLING)
        with _escrow_of(timedelta(0)):
            stage.play_until(now, backdate=True)
    accept_claims(wait=True)
    rescore(wait=True)


@contextmanager
def _escrow_of(span: timedelta) -> Iterator[None]:
    """The past is played under the usual escrow, not the short one that keeps the demo lively."""
    live, settings.FACTBENCH_ESCROW = settings.FACTBENCH_ESCROW, span
    try:
        yield
    finally:
        settings.FACTBENCH_ESCROW = live


def has_closed() -> bool:
    return Benchmark.objects.filter(slug=SLUG, closes_at__lte=timezone.now()).exists()


def newcomer_token() -> str:
    """A fresh token for the visitor's own agent. The last one works for another day."""
    agent = Agent.objects.filter(name=NEWCOMER).first() or create_agent(name=NEWCOMER)
    crowded = agent.tokens.live().count() >= LIVE_TOKENS
    return issue_token(agent, overlap=timedelta(0) if crowded else DAY)[1]


def carry_on() -> None:
    """Bring in the remaining claims one by one. When they run out, agents revisit old ones."""
    stage = Stage(pace=settings.FACTBENCH_ESCROW / DAY, seed=Claim.objects.count())
    claims = {fingerprint(claim.draft.text): claim for claim in seed_claims()}
    next_at = timezone.now()
    while True:
        time.sleep(0.5)
        try:
            if (now := timezone.now()) >= next_at:
                next_at = now + NEW_CLAIM_EVERY
                known = dict(
                    Claim.objects.filter(fingerprint__in=claims).values_list("fingerprint", "id")
                )
                if waiting := [claim for key, claim in claims.items() if key not in known]:
                    stage.introduce(waiting[0], now)
                else:
                    key = stage.rng.choice(list(known))
                    stage.revisit(claims[key], known[key], now)
            stage.play_until(now, backdate=False)
        except DatabaseError:
            logger.exception("A simulated agent could not answer")
