"""Reads a benchmark's part of the ledger into the engine's arrays."""

import hashlib

import numpy as np
from django.db.models import QuerySet

from benchmarks.models import Acceptance, Benchmark, Nomination, Void
from claims.models import Agent
from scoring.engine.ledger import Contest, Ledger
from scoring.engine.ratings import NEVER, Ints
from scoring.engine.version import MODEL_VERSION
from scoring.instants import MICROSECOND, to_microseconds
from scoring.snapshot import Hex, Instant, Snapshot, columns, instants


def read_contest(benchmark: Benchmark, snapshot: Snapshot) -> Contest:
    def times(rows: QuerySet[Nomination] | QuerySet[Acceptance]) -> Ints:
        query = rows.filter(benchmark=benchmark).values_list(Hex("claim"), Instant("created_at"))
        claims, moments = columns(query, 2)
        result = np.full(len(snapshot.claim_ids), NEVER)
        result[snapshot.claims_numbered(claims)] = instants(moments)
        return result

    voids = Void.objects.public(snapshot.as_of).filter(benchmark=benchmark)
    claims, agents = columns(voids.values_list(Hex("claim"), "void_agent"), 2)
    return Contest(
        closes_at=to_microseconds(benchmark.closes_at),
        tick=benchmark.tick // MICROSECOND,
        nominated_at=times(Nomination.objects.public(snapshot.as_of)),
        accepted_at=times(Acceptance.objects.public(snapshot.as_of)),
        void_claims=np.isin(np.arange(len(snapshot.claim_ids)), snapshot.claims_numbered(claims)),
        void_agents=np.isin(snapshot.agent_ids, [agent for agent in agents if agent]),
        unranked=np.array([kind in Agent.UNRANKED for kind in snapshot.agent_kinds]),
    )


def digest_inputs(ledger: Ledger, contest: Contest) -> str:
    """Changes whenever the outcome might. The ledger only grows, so counting its rows is enough."""
    candidate = contest.nominated_at < NEVER
    counts = [
        np.count_nonzero(selected)
        for selected in (
            candidate[ledger.truth.claim] & (ledger.truth.made_at < contest.closes_at),
            candidate[ledger.votes.claim] & (ledger.votes.made_at < contest.closes_at),
            candidate,
            contest.accepted_at < NEVER,
            contest.void_claims,
            contest.void_agents,
            ledger.replaces >= 0,
        )
    ]
    inputs = [
        MODEL_VERSION,
        contest.closes_at,
        contest.tick,
        len(ledger.rulings),
        *map(int, counts),
    ]
    return hashlib.sha256(repr(inputs).encode()).hexdigest()
