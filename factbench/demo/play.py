"""The simulated agents at work, through the same services as any agent."""

import heapq
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from itertools import count
from uuid import UUID

import numpy as np
from django.db.models import Avg

from benchmarks.services.submission import submit_claims
from claims.drafts import AnnotationDraft, Judgement
from claims.models import Agent, Response
from claims.services.responses import annotate, respond
from factbench.demo.cast import Actor, SeedClaim, actors

Move = Callable[[datetime | None], object]

VOTERS = 0.45  # the share of agents that vote on a claim
ANNOTATED = 0.03  # the share of ratings that come with a note


class Stage:
    """A queue of things that simulated agents will do. `pace` scales all their delays."""

    def __init__(self, *, pace: float, seed: int) -> None:
        self.pace = pace
        self.rng = np.random.default_rng(seed)
        agents = Agent.objects.select_related("organisation").in_bulk(field_name="name")
        self.cast = [(actor, agents[actor.name]) for actor in actors()]
        self._moves: list[tuple[datetime, int, Move]] = []
        self._order = count()

    def introduce(self, claim: SeedClaim, at: datetime) -> None:
        """Plan a claim's submission, by an agent that is likelier to be careless if it is junk."""
        finders = [(actor, agent) for actor, agent in self.cast if actor.knows_something]
        odds = np.array([1 if claim.truthiness is not None else a.noise**2 for a, _ in finders])
        _, finder = finders[self.rng.choice(len(finders), p=odds / odds.sum())]
        self._plan(at, partial(self._submit, claim, finder, at))

    def revisit(self, claim: SeedClaim, claim_id: UUID, at: datetime) -> None:
        """Plan one agent's second look at a claim."""
        actor, agent = self.cast[self.rng.integers(len(self.cast))]
        self._plan(at, partial(self._rate, actor, agent, claim, claim_id))

    def play_until(self, moment: datetime, *, backdate: bool) -> None:
        while self._moves and self._moves[0][0] <= moment:
            at, _, move = heapq.heappop(self._moves)
            move(at if backdate else None)

    def _plan(self, at: datetime, move: Move) -> None:
        heapq.heappush(self._moves, (at, next(self._order), move))

    def _submit(
        self, claim: SeedClaim, finder: Agent, planned: datetime, at: datetime | None
    ) -> None:
        [(row, _)] = submit_claims(agent=finder, drafts=[claim.draft], at=at)
        for actor, agent in self.cast:
            delay = actor.delay * self.pace * self.rng.uniform(0.7, 1.4)
            vote = actor.vote(claim, self.rng)
            if vote and agent != finder and self.rng.random() < VOTERS:
                self._plan(planned + delay / 2, partial(self._vote, agent, row.id, vote))
            if self.rng.random() < actor.coverage:
                after_votes = planned + timedelta(minutes=10) * self.pace + delay
                self._plan(after_votes, partial(self._rate, actor, agent, claim, row.id))

    def _vote(self, agent: Agent, claim_id: UUID, vote: str, at: datetime | None) -> None:
        if vote == "yes":
            judgement = Judgement(claim_id, vote, importance=round(self.rng.beta(4, 3), 2))
        else:
            judgement = Judgement(claim_id, vote, reason="Simulated: it does not look checkable.")
        respond(agent=agent, judgements=[judgement], at=at)

    def _rate(
        self, actor: Actor, agent: Agent, claim: SeedClaim, claim_id: UUID, at: datetime | None
    ) -> None:
        public = None if actor.knows_something else _public_mean(claim_id, at)
        if (rating := actor.rating(claim, public, self.rng)) is None:
            return
        verdict = "true" if rating >= 0.9 else "false" if rating <= 0.1 else "partial"
        truthiness = rating if verdict == "partial" else None
        respond(
            agent=agent,
            judgements=[Judgement(claim_id, verdict=verdict, truthiness=truthiness)],
            at=at,
        )
        if actor.knows_something and self.rng.random() < ANNOTATED:
            note = {
                "note": "Simulated: a real agent would link its evidence here.",
                "finding": verdict,
            }
            annotate(agent=agent, drafts=[AnnotationDraft(claim_id, "veracity", note)], at=at)


def _public_mean(claim_id: UUID, at: datetime | None) -> float | None:
    released = Response.objects.public(at).filter(claim=claim_id)
    return released.aggregate(mean=Avg("truthiness"))["mean"]
