"""The rows that store an audited benchmark's accuracy boards."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmarks import packed
from benchmarks.accuracy import FILTERS, MARKS, STANDINGS, marks_key
from benchmarks.models import AccuracyBoard, Board, BoardPart
from claims.bulk import Hex
from claims.models import Agent, Claim
from scoring.engine.audit.accuracy import Marks, rank_by_accuracy
from scoring.engine.audit.draw import judged_blind, summarise
from scoring.engine.audit.truth import Audited
from scoring.engine.corrections import merged_versions
from scoring.engine.ratings import Flags
from scoring.engine.snapshot import Snapshot
from scoring.services import pack, split_packed


def accuracy_boards(board: Board, audited: Audited, snapshot: Snapshot) -> list[AccuracyBoard]:
    """The board of all the claims, then one for each tag, language, and pair of the two."""
    ledger, contest = merged_versions(snapshot.ledger, snapshot.contests[board.benchmark.slug])
    assert contest.audit
    sample, drawn = audited.answers.sample, contest.audit.drawn
    blind = sample.judged & judged_blind(ledger.truth, contest)
    organisations = dict(Agent.objects.values_list("id", "organisation"))
    results = {sample.counted.tobytes(): audited.accuracy}  # filters often pick the same claims
    boards = []
    for (tag, language), within in _filters(board, sample.counted, snapshot):
        if (key := within.tobytes()) not in results:
            results[key] = rank_by_accuracy(audited.answers, contest.unranked, within)
        standings = results[key].standings
        agents = snapshot.agent_ids[standings.agent].tolist()
        ids = {"agent": agents, "organisation": [organisations[agent] for agent in agents]}
        summary = summarise(results[key], drawn & within, blind & within)
        boards.append(
            AccuracyBoard(
                board=board,
                tag=tag,
                language=language,
                packed_standings=pack(STANDINGS, vars(standings) | ids).tobytes(),
                **{name: None if np.isnan(value) else value for name, value in summary.items()},
            )
        )
    return boards


def mark_parts(
    board: Board, marks: Marks, claim_ids: packed.Records, snapshot: Snapshot
) -> list[BoardPart]:
    records = pack(MARKS, vars(marks) | {"claim": claim_ids[marks.claim]})
    agents = np.unique(marks.agent)
    return [
        BoardPart(board=board, key=marks_key(snapshot.agent_ids[agent]), data=data)
        for agent, data in zip(agents, split_packed(records, marks.agent, agents), strict=True)
    ]


def _filters(
    board: Board, counted: Flags, snapshot: Snapshot
) -> Iterator[tuple[tuple[str, str], Flags]]:
    yield ("", ""), counted
    accepted = Claim.objects.filter(
        acceptances__benchmark=board.benchmark,
        acceptances__released_at__lte=board.as_of,
    )
    rows = list(accepted.values_list(Hex("id"), "tags", "language"))
    members = defaultdict(list)
    numbers = snapshot.claims_numbered([id_ for id_, _, _ in rows])
    for number, (_, tags, language) in zip(numbers.tolist(), rows, strict=True):
        subtags = language.lower().split("-")
        languages = {"-".join(subtags[:n]) for n in range(len(subtags) + 1)}  # zh takes in zh-Hant
        for key in product(["", *tags], languages):
            if counted[number] and any(key):
                members[key].append(number)
    for key in sorted(members, key=lambda key: (all(key), -len(members[key]), key))[:FILTERS]:
        yield key, np.isin(np.arange(len(counted)), members[key])
