"""Stores the boards that the engine returns, ready to be published."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Model, Q
from django.utils import timezone

from benchmarks import packed, stored_sample
from benchmarks.models import Benchmark, Board, BoardPart, Standing, TagStanding
from benchmarks.services.accuracy import accuracy_boards, early_board
from benchmarks.snapshot import Labels
from claims import bulk
from claims.models import Agent
from claims.times import to_datetime
from scoring.arrays import Floats, Ints
from scoring.engine import results
from scoring.engine.audit.truth import Audited
from scoring.engine.ledger import Contest
from scoring.engine.outcome import Outcome
from scoring.engine.points.standings import group_totals, running_totals
from scoring.engine.ratings import NEVER
from scoring.engine.results import MODEL_VERSION
from scoring.engine.snapshot import Snapshot
from scoring.engine.sorted_runs import run_starts, stable_order
from scoring.services import nullable, pack

LEADERS = 5
TIMELINE_STEPS = 60
TAGS = 50
PARTS_AT_ONCE = 32  # keeps each write transaction short
LINGER = timedelta(seconds=10)  # longer than any page takes to read a board


def store_boards(
    benchmark: Benchmark,
    outcome: Outcome,
    snapshot: Snapshot,
    *,
    labels: Labels,
    as_of: datetime,
    inputs: str,
) -> list[Board]:
    """Write a benchmark's two boards whole. Nobody sees them until they are made current.

    Args:
        benchmark: The benchmark that was scored.
        outcome: What the engine made of it.
        snapshot: The engine's input, which turns its numbers back into ids.
        labels: The claims that have each tag and language.
        as_of: The instant that the scores stand for.
        inputs: A digest of the input, from `digest_inputs`.
    """
    claim_ids = np.frombuffer(bytes.fromhex("".join(snapshot.claim_ids)), "V16")
    tagged = _commonest_tags(labels.tags, snapshot.contests[benchmark.slug])
    boards = []
    for kind, result in zip(Board.Kind, (outcome.truth, outcome.check_worthiness), strict=True):
        groups = result.consensus.clone_group
        cloned = np.unique(groups[groups >= 0])
        audited = outcome.audit if kind == Board.Kind.TRUTH else None
        totalled = audited.correction.points if audited else result.points
        board = Board.objects.create(
            benchmark=benchmark,
            kind=kind,
            as_of=as_of,
            computed_at=timezone.now(),
            computed_by=Agent.objects.house(),
            model_version=MODEL_VERSION,
            inputs=inputs,
            claim_count=int(
                np.count_nonzero(np.bincount(result.points.claim[result.points.scored]))
            ),
            tags=list(tagged),
            timeline=_timeline(result.standings, totalled, snapshot),
            clones=[snapshot.agent_ids[groups == group].tolist() for group in cloned],
            rings=[snapshot.agent_ids[ring].tolist() for ring in outcome.rings],
        )
        standings = _standings(board, result.standings, audited, snapshot)
        tag_standings = _tag_standings(board, totalled, audited, tagged, snapshot)
        parts = bulk.batches(_parts(board, result, claim_ids, snapshot), PARTS_AT_ONCE)
        writes: list[Sequence[Model]] = [standings, tag_standings, *parts]
        if audited and (record := outcome.sample_record):
            sample = stored_sample.parts(
                board, audited.sample, record, claim_ids=claim_ids, agent_ids=snapshot.agent_ids
            )
            writes += [accuracy_boards(board, audited, record, snapshot, labels), list(sample)]
        if audited and outcome.before_fact_checkers is not None:
            writes.append([early_board(board, outcome.before_fact_checkers, snapshot)])
        for rows in writes:
            with transaction.atomic():
                bulk.insert(rows)
        boards.append(board)
    return boards


def discard_old_boards() -> None:
    """Drop replaced boards, and any that a killed run left unpublished. Hold the scoring lock."""
    stale = Q(superseded_at=None) | Q(superseded_at__lt=timezone.now() - LINGER)
    for board in Board.objects.filter(stale, current=False):
        board.delete()


def _standings(
    board: Board, standings: results.Standings, audited: Audited | None, snapshot: Snapshot
) -> list[Standing]:
    organisations = dict(Agent.objects.values_list("id", "organisation"))
    table: dict[str, list[Any]] = {
        name: nullable(column) for name, column in vars(standings).items() if name != "agent"
    }
    table["agent_id"] = snapshot.agent_ids[standings.agent].tolist()
    table["organisation_id"] = [organisations[agent] for agent in table["agent_id"]]
    table["rank"] = [rank or None for rank in table["rank"]]
    if audited:
        table["correction"] = audited.correction.by_agent[standings.agent].tolist()
    return [
        Standing(board=board, position=position, **dict(zip(table, row, strict=True)))
        for position, row in enumerate(zip(*table.values(), strict=True), start=1)
    ]


def _commonest_tags(claim_tags: dict[str, Ints], contest: Contest) -> dict[str, Ints]:
    """The commonest tags among the benchmark's candidates, each with its claims' numbers."""
    tagged = {
        tag: claims[contest.nominated_at[claims] < NEVER] for tag, claims in claim_tags.items()
    }
    tags = sorted(tagged, key=lambda tag: (-len(tagged[tag]), tag))[:TAGS]
    return {tag: tagged[tag] for tag in tags if len(tagged[tag])}


def _tag_standings(
    board: Board,
    points: results.Points,
    audited: Audited | None,
    tagged: dict[str, Ints],
    snapshot: Snapshot,
) -> list[TagStanding]:
    tag = np.repeat(np.arange(len(tagged)), list(map(len, tagged.values())))
    claim = np.concatenate([np.zeros(0, np.int64), *tagged.values()])
    totals = group_totals(points, tag, claim, len(snapshot.claim_ids))

    def by_tag_and_agent(amounts: Floats) -> dict[tuple[int, int], float]:
        rows = group_totals(replace(points, bits=amounts), tag, claim, len(snapshot.claim_ids))
        return {(group, agent): total for group, agent, total, _, _ in rows}

    could_lose, could_gain = {}, {}
    if audited and audited.sample.references.passed_over.any():
        could_lose = by_tag_and_agent(audited.correction.could_lose)
        could_gain = by_tag_and_agent(audited.correction.could_gain)
    return [
        TagStanding(
            board=board,
            tag=board.tags[group],
            agent_id=int(snapshot.agent_ids[agent]),
            points=total,
            points_low=total - margin - could_lose.get((group, agent), 0),
            points_high=total + margin + could_gain.get((group, agent), 0),
            claims=claims,
        )
        for group, agent, total, margin, claims in totals
    ]


def _timeline(
    standings: results.Standings, points: results.Points, snapshot: Snapshot
) -> dict[str, list[object]]:
    leaders = standings.agent[standings.rank > 0][:LEADERS]
    times, totals = running_totals(points, leaders, TIMELINE_STEPS)
    return {
        "at": [to_datetime(time).isoformat() for time in times],
        "leaders": [
            {"agent": int(agent), "points": row.round(3).tolist()}
            for agent, row in zip(snapshot.agent_ids[leaders], totals, strict=True)
        ],
    }


def _parts(
    board: Board, result: results.Board, claim_ids: packed.Records, snapshot: Snapshot
) -> Iterator[BoardPart]:
    """Pack a board's consensus, and its points both by claim and by agent."""
    consensus = pack(packed.CONSENSUS, vars(result.consensus) | {"claim": claim_ids})
    consensus = consensus[result.consensus.rating_count > 0]
    yield BoardPart(board=board, key=packed.CONSENSUS_KEY, data=consensus.tobytes())

    points = result.points
    ids = {"claim": claim_ids.take(points.claim), "agent": snapshot.agent_ids[points.agent]}
    # Rows of plain bytes are moved several times faster than records with fields.
    rows = pack(packed.POINTS, vars(points) | ids).view(np.uint8, np.ndarray)
    rows = rows.reshape(-1, packed.POINTS.itemsize)
    id_rank = np.argsort(np.argsort(claim_ids.view("S16")))
    by_claim = stable_order(id_rank[points.claim] * (snapshot.agent_ids.max() + 1) + ids["agent"])
    by_agent = by_claim[stable_order(ids["agent"][by_claim])]
    first_byte = claim_ids.view(np.uint8).reshape(-1, 16)[points.claim, 0]
    for key, number, order in (
        (packed.claims_key, first_byte, by_claim),
        (packed.agent_key, ids["agent"], by_agent),
    ):
        for part in np.split(order, np.flatnonzero(run_starts(number[order])))[1:]:
            data = rows.take(part, axis=0).tobytes()
            yield BoardPart(board=board, key=key(number[part[0]]), data=data)
