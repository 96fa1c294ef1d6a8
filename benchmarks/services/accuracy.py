"""The rows that store an audited benchmark's accuracy boards."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef, Q

from benchmarks.accuracy import MOST_LANGUAGES, MOST_MONTHS, MOST_PAIRS, MOST_TAGS, WITH_A_GAP
from benchmarks.models import Acceptance, AccuracyBoard, Board, EarlyBoard
from benchmarks.snapshot import Labels
from claims.bulk import Hex
from claims.formats.citations import review_urls
from claims.models import Agent
from scoring.arrays import Flags, Ints
from scoring.engine.audit.sample import SampleRecord
from scoring.engine.audit.truth import Audited
from scoring.engine.corrections import first_versions
from scoring.engine.snapshot import Snapshot
from scoring.scorecard.board import Scorecard
from scoring.scorecard.card import scorecard
from scoring.scorecard.slices import with_gaps


class Slice(NamedTuple):
    tag: str = ""
    language: str = ""
    month: str = ""


def accuracy_boards(
    board: Board, audited: Audited, record: SampleRecord, snapshot: Snapshot, labels: Labels
) -> list[AccuracyBoard]:
    """The board of all the claims, then one for each slice of them."""
    answers, references = audited.sample
    unranked = snapshot.contests[board.benchmark.slug].unranked
    organisations = dict(Agent.objects.values_list("id", "organisation"))
    on_the_web = references.judged & _fact_checked_in_time(board, snapshot)
    cards = {references.counted.tobytes(): audited.card}  # slices often hold the same claims
    leaders = audited.card.columns["agent"][:WITH_A_GAP]
    leaders_answers = answers.of_agents(leaders)
    boards = []
    for slice_, claims in _slices(references.counted, labels, record):
        if (key := claims.tobytes()) not in cards:
            headline = audited.card.about.headline
            card = scorecard(
                answers, references, headline=headline, unranked=unranked, within=claims
            )
            cards[key] = with_gaps(card, leaders_answers, references, agents=leaders, within=claims)
        boards.append(
            AccuracyBoard(
                board=board,
                **slice_._asdict(),
                **record.counts(claims),
                claims=cards[key].about.claims,
                on_the_web=int(np.sum(on_the_web & claims)),
                scorecard=_stored(cards[key], snapshot, organisations),
            )
        )
    return boards


def early_board(board: Board, card: Scorecard, snapshot: Snapshot) -> EarlyBoard:
    organisations = dict(Agent.objects.values_list("id", "organisation"))
    return EarlyBoard(board=board, scorecard=_stored(card, snapshot, organisations))


def _stored(card: Scorecard, snapshot: Snapshot, organisations: dict[int, int]) -> bytes:
    """Serialise a card, with the ids of agents and organisations for the engine's numbers."""
    agents = snapshot.agent_ids[card.columns["agent"]]
    ids = {
        "agent": agents,
        "organisation": np.array([organisations[agent] for agent in agents.tolist()], np.int64),
    }
    return replace(card, columns=card.columns | ids).to_bytes()


def _fact_checked_in_time(board: Board, snapshot: Snapshot) -> Flags:
    """For each claim: whether it has a fact-check that may have been out in its window."""
    in_window = Acceptance.objects.filter(
        benchmark=board.benchmark, claim=OuterRef("claim"), answer_by__gt=OuterRef("published_at")
    )
    references = board.benchmark.references.public(board.as_of).exclude(evidence=[])
    early = references.filter(Q(published_at=None) | Q(Exists(in_window)))
    rows = early.values_list(Hex("claim"), "evidence").iterator()
    claims = snapshot.claims_numbered([claim for claim, evidence in rows if review_urls(evidence)])
    first = first_versions(snapshot.ledger.replaces)
    return np.isin(first, first[claims])


def _slices(counted: Flags, labels: Labels, record: SampleRecord) -> Iterator[tuple[Slice, Flags]]:
    """Yield each slice that gets a board, with a mask of its claims.

    Each kind of slice has its own limit, so that many tags never cost a language its board.
    """

    def commonest(members: dict[Slice, Ints], most: int) -> dict[Slice, Ints]:
        counting = {slice_: claims[counted[claims]] for slice_, claims in members.items()}
        order = sorted(counting, key=lambda slice_: (-len(counting[slice_]), slice_))
        return {slice_: counting[slice_] for slice_ in order[:most] if len(counting[slice_])}

    def flags_of(claims: Ints) -> Flags:
        return np.bincount(claims, minlength=len(counted)) > 0

    tags = commonest({Slice(tag=tag): one for tag, one in labels.tags.items()}, MOST_TAGS)
    spoken = {Slice(language=language): one for language, one in labels.languages.items()}
    languages = commonest(spoken, MOST_LANGUAGES)
    pairs = {}
    for in_language, claims in languages.items():
        is_spoken = flags_of(claims)
        for with_tag, tagged in tags.items():
            pairs[Slice(with_tag.tag, in_language.language)] = tagged[is_spoken[tagged]]

    yield Slice(), counted
    for slice_, claims in (tags | languages | commonest(pairs, MOST_PAIRS)).items():
        yield slice_, flags_of(claims)
    months = record.months(counted)
    for month in np.unique(months[counted])[-MOST_MONTHS:]:
        yield Slice(month=str(month)), counted & (months == month)
