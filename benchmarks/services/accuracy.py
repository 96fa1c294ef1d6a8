"""The rows that store an audited benchmark's accuracy boards."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.accuracy import MOST_LANGUAGES, MOST_MONTHS, MOST_PAIRS, MOST_TAGS
from benchmarks.models import AccuracyBoard, Board
from claims.bulk import Hex
from claims.models import Agent, Claim
from scoring.arrays import Flags
from scoring.engine.audit.sample import SampleRecord
from scoring.engine.audit.truth import Audited
from scoring.engine.snapshot import Snapshot
from scoring.scorecard.card import scorecard
from scoring.scorecard.slices import flags_of


class Slice(NamedTuple):
    tag: str = ""
    language: str = ""
    month: str = ""


def accuracy_boards(
    board: Board, audited: Audited, record: SampleRecord, snapshot: Snapshot
) -> list[AccuracyBoard]:
    """The board of all the claims, then one for each slice of them."""
    answers, references = audited.sample
    unranked = snapshot.contests[board.benchmark.slug].unranked
    organisations = dict(Agent.objects.values_list("id", "organisation"))
    cards = {references.counted.tobytes(): audited.card}  # slices often hold the same claims
    boards = []
    for slice_, claims in _slices(board, references.counted, record, snapshot):
        if (key := claims.tobytes()) not in cards:
            headline = audited.card.about.headline
            cards[key] = scorecard(
                answers, references, headline=headline, unranked=unranked, within=claims
            )
        agents = snapshot.agent_ids[cards[key].columns["agent"]]
        ids = {
            "agent": agents,
            "organisation": np.array([organisations[agent] for agent in agents.tolist()], np.int64),
        }
        boards.append(
            AccuracyBoard(
                board=board,
                **slice_._asdict(),
                **record.counts(claims),
                claims=cards[key].about.claims,
                scorecard=replace(cards[key], columns=cards[key].columns | ids).to_bytes(),
            )
        )
    return boards


def _slices(
    board: Board, counted: Flags, record: SampleRecord, snapshot: Snapshot
) -> Iterator[tuple[Slice, Flags]]:
    """Each kind has its own limit, so that many tags never cost a language its board."""
    yield Slice(), counted
    accepted = Claim.objects.filter(
        acceptances__benchmark=board.benchmark, acceptances__released_at__lte=board.as_of
    )
    rows = list(accepted.values_list(Hex("id"), "tags", "language"))
    numbers = snapshot.claims_numbered([id_ for id_, _, _ in rows])
    by_tag, by_language, by_pair = (defaultdict[Slice, list[int]](list) for _ in range(3))
    for number, (_, tags, language) in zip(numbers.tolist(), rows, strict=True):
        if not counted[number]:
            continue
        for tag in tags:
            by_tag[Slice(tag=tag)].append(number)
        for spoken in _with_broader(language.lower()):
            by_language[Slice(language=spoken)].append(number)
            for tag in tags:
                by_pair[Slice(tag=tag, language=spoken)].append(number)
    kinds = (by_tag, MOST_TAGS), (by_language, MOST_LANGUAGES), (by_pair, MOST_PAIRS)
    for members, most in kinds:
        commonest = sorted(members.items(), key=lambda item: (-len(item[1]), item[0]))
        for slice_, claims in commonest[:most]:
            yield slice_, flags_of(claims, len(counted))

    months = (
        np.where(counted, record.accepted_at, 0).astype("datetime64[us]").astype("datetime64[M]")
    )
    for month in np.unique(months[counted])[-MOST_MONTHS:]:
        yield Slice(month=str(month)), counted & (months == month)


def _with_broader(language: str) -> list[str]:
    """For `zh-hant`, that and `zh`."""
    subtags = language.split("-") if language else []
    return ["-".join(subtags[: length + 1]) for length in range(len(subtags))]
