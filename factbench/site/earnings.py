"""One claim in every benchmark that has it: what its bits rest on, and what each earned."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Max, Q

from benchmarks import packed
from benchmarks.models import Benchmark, Board, BoardPart, Nomination, Referee, Void
from claims.models import HOUSE, Claim, Hide, Redaction, Response
from claims.models.ledger import LedgerQuerySet
from factbench.site.reasons import Basis, bases_in, is_audited, why

Times = dict[str, datetime | None]


class Earning(NamedTuple):
    benchmark: Benchmark
    bits: float | None
    why: str


def responses_to(claim: Claim, kind: str) -> LedgerQuerySet[Response]:
    """The public ratings or votes, hidden ones included."""
    section = "verdict" if kind == Board.Kind.TRUTH else "check_worthy"
    return Response.objects.public().filter(claim=claim).exclude(**{section: ""})


class Earnings:
    """What each response to one claim earned in each benchmark, and why.

    Args:
        claim: The claim.
        accepted_in: The ids of the benchmarks that have accepted it.
        answer_by: The end of its answer window in each audited one, by id.
    """

    def __init__(self, claim: Claim, accepted_in: set[int], answer_by: dict[int, datetime]) -> None:
        self.claim, self.answer_by = claim, answer_by
        boards = Board.objects.published().filter(
            Q(kind=Board.Kind.CHECK_WORTHINESS) | Q(benchmark__in=accepted_in),
            benchmark__nominations__claim=claim,
        )
        boards = boards.select_related("benchmark").defer("timeline")
        self.boards = list(boards.order_by("benchmark__slug"))
        self.points = {
            (board.pk, point.agent_id): point
            for board, records in self._records(packed.claims_key(claim.id.bytes[0]), packed.POINTS)
            for point in packed.unpack(records)
        }
        corrections = Nomination.objects.public().filter(claim__replaces=claim)
        self.corrected_in = set(corrections.values_list("benchmark", flat=True))
        versions = Claim.objects.versions_of([claim.pk])
        voids = Void.objects.public().filter(
            Q(claim__in=versions) | Q(claim=None),
            benchmark__in=[b.benchmark_id for b in self.boards],
        )
        # An agent of None stands for the claim itself.
        self.voids = set(voids.values_list("benchmark", "void_agent"))
        self.entrants = {board.pk: board.benchmark.entrants() for board in self.boards}
        self.bases: dict[int, Basis] = {
            board.pk: basis
            for board, records in self._records(packed.CONSENSUS_KEY, packed.CONSENSUS)
            for basis in bases_in(board, records).values()
        }

    def _records(self, key: str, layout: np.dtype[Any]) -> Iterator[tuple[Board, packed.Records]]:
        """Yield the claim's own records from one part of each board, which one query fetches."""
        parts = BoardPart.objects.filter(board__in=self.boards, key=key)
        stored = dict(parts.values_list("board", "data"))
        for board in self.boards:
            records = np.frombuffer(stored.get(board.pk, b""), layout)
            yield board, records[records["claim"] == np.void(self.claim.id.bytes)]

    def of(self, responses: list[Response], kind: str) -> list[tuple[Response, list[Earning]]]:
        boards = [board for board in self.boards if board.kind == kind]
        last = self._last_answers({response.agent_id for response in responses}, boards, kind)
        return [
            (row, [self._on(board, row, last.get(row.agent_id, {})) for board in boards])
            for row in responses
        ]

    def of_submitter(self) -> list[Earning]:
        """List the finding points of the agent that submitted the claim."""
        earnings = []
        for board in self.boards:
            point = self.points.get((board.pk, self.claim.agent_id))
            if point and point.finding:
                earnings.append(self._earning(board, point))
        return earnings

    def _last_answers(self, agents: set[int], boards: list[Board], kind: str) -> dict[int, Times]:
        """By agent and board: when it made its last answer that counts, and its last on show."""
        counted = responses_to(self.claim, kind).filter(agent__in=agents).with_hidden()
        if kind == Board.Kind.TRUTH:
            counted = counted.exclude(truthiness=None)
        latest = {}
        for board in boards:
            in_time = Q(created_at__lt=self._deadline(board))
            latest[f"last_{board.pk}"] = Max("created_at", filter=in_time)
            latest[f"shown_{board.pk}"] = Max("created_at", filter=in_time & Q(hidden=False))
        rows: Any = counted.values("agent").annotate(**latest) if boards else []
        return {row["agent"]: row for row in rows}

    def _deadline(self, board: Board) -> datetime:
        window = self.answer_by.get(board.benchmark_id) if board.kind == Board.Kind.TRUTH else None
        return window or board.benchmark.closes_at

    def _on(self, board: Board, response: Response, times: Times) -> Earning:
        benchmark, entrants = board.benchmark, self.entrants[board.pk]
        last, shown = times.get(f"last_{board.pk}"), times.get(f"shown_{board.pk}")
        point = self.points.get((board.pk, response.agent_id))
        if (benchmark.pk, None) in self.voids:
            reason = "The claim is void here, so it earns nothing."
        elif (benchmark.pk, response.agent_id) in self.voids:
            reason = "This agent's responses are void here."
        elif entrants and response.organisation_id not in entrants:
            reason = "Its organisation was not invited, so it earns nothing."
        elif response.created_at >= benchmark.closes_at:
            reason = "Made after the close, so it earns nothing."
        elif response.created_at >= self._deadline(board):
            reason = "Made after the claim's answer window, so it earns nothing."
        elif board.kind == Board.Kind.TRUTH and response.truthiness is None:
            reason = "“Unverifiable” earns nothing, and withdraws no earlier rating."
        elif point is None and benchmark.pk in self.corrected_in:
            reason = "The claim was corrected, and its bits are counted with the correction."
        elif shown and response.created_at < shown:
            reason = "Revised. Its bits are counted with the agent's last answer."
        elif point is None and is_audited(board) and response.released_at <= board.as_of:
            reason = f"Not scored: {self._why_left_out(board, response)}."
        elif point is None or response.released_at > board.as_of:
            reason = "Not scored yet." if not board.final else "Not part of the final board."
        elif point.finding:
            reason = "The submitter earns by its submission, however it votes afterwards."
        elif last != shown and point.scored and point.revised:
            reason = "It later gave an answer that is hidden. These bits are for all its answers."
            return Earning(benchmark, point.bits, reason)
        else:
            own_claim = response.organisation_id == self.claim.organisation_id
            return self._earning(board, point, own_claim=own_claim)
        return Earning(benchmark, None, reason)

    def _why_left_out(self, board: Board, response: Response) -> str:
        """Say which of its rules kept a released rating, made in time, off an audited board."""
        deadline = self._deadline(board)
        if (board.benchmark_id, response.organisation_id) in self._refereeing:
            return "its organisation referees this benchmark"
        if deadline > board.as_of:
            return "the claim's answer window is still open"
        if self._withdrawn_at and self._withdrawn_at < deadline:
            return "staff withdrew the claim during its answer window"
        return "an answer to this claim was already public, and could have been copied"

    @cached_property
    def _refereeing(self) -> set[tuple[int, int]]:
        referees = Referee.objects.filter(benchmark__in=list(self.answer_by))
        return set(referees.values_list("benchmark", "organisation"))

    @cached_property
    def _withdrawn_at(self) -> datetime | None:
        versions = Claim.objects.versions_of([self.claim.pk]).values("id")
        hides = Hide.objects.public().filter(target__in=versions, agent__name=HOUSE)
        redactions = Redaction.objects.public().filter(target=self.claim.pk)
        return min((row.released_at for row in (*hides, *redactions)), default=None)

    def _earning(self, board: Board, point: packed.Point, *, own_claim: bool = False) -> Earning:
        reason = why(point, board, basis=self.bases.get(board.pk), own_claim=own_claim)
        return Earning(board.benchmark, point.bits if point.scored else None, reason)
