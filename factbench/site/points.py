"""An agent's points on one board, claim by claim."""

from typing import Any, NamedTuple

import numpy as np
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from benchmarks import packed
from benchmarks.models import Benchmark, Board
from claims.bulk import Hex
from claims.models import Agent, Claim, ClaimTag
from claims.text import fold
from factbench.runtime.paging import paged
from factbench.site.claims import summaries
from factbench.site.reasons import Basis, bases_in, is_audited, why

# The field to sort by, and its direction.
ORDERS = {"latest": ("made_at", -1), "best": ("bits", -1), "worst": ("bits", 1)}


class Call(NamedTuple):
    claim: Claim
    point: packed.Point
    basis: Basis | None
    why: str


def calls_of(agent: Agent, board: Board, records: packed.Records) -> list[Call]:
    """Join each of the agent's packed points to its claim, its basis and the reason for it.

    A hidden claim keeps its place, since it still counts. The page leaves out its words.
    """
    points = packed.unpack(records)
    claims = summaries(Claim.objects.public().with_hidden()).in_bulk([p.claim for p in points])
    consensus = packed.board_consensus(board)
    bases = bases_in(board, consensus[_on_claims(consensus, records["claim"])])
    calls = []
    for point in points:
        if claim := claims.get(point.claim):
            basis, own_claim = bases.get(claim.id), claim.organisation_id == agent.organisation_id
            reason = why(point, board, basis=basis, own_claim=own_claim)
            calls.append(Call(claim, point, basis, reason))
    return calls


def agent_points(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    benchmark = get_object_or_404(Benchmark, slug=slug)
    agent = get_object_or_404(Agent, name=name)
    kind = request.GET.get("board") or Board.Kind.TRUTH
    order = request.GET.get("order") or "latest"
    if kind not in Board.Kind.values or order not in ORDERS:
        raise BadRequest("No such board or order.")
    tag = fold(request.GET.get("tag", ""))
    board = benchmark.boards.published().select_related("computed_by").filter(kind=kind).first()
    context = {
        "benchmark": benchmark,
        "agent": agent,
        "board": board,
        "kind": kind,
        "kinds": Board.Kind.choices,
        "order": order,
        "orders": list(ORDERS),
        "tag": tag,
    }
    if board:
        context |= _account(request, board, agent, tag=tag, order=order)
    return render(request, "site/points.html", context)


def _account(
    request: HttpRequest, board: Board, agent: Agent, *, tag: str, order: str
) -> dict[str, Any]:
    """Give a page of the agent's lines, and the steps from their sum to the board's total."""
    records = packed.agent_points(board, agent.pk)
    if tag:
        ids = ClaimTag.objects.filter(name=tag).values_list(Hex("claim"), flat=True)
        records = records[_on_claims(records, np.frombuffer(bytes.fromhex("".join(ids)), "V16"))]
    field, direction = ORDERS[order]
    page = paged(request, np.argsort(direction * records[field], kind="stable"))
    earned = float(records["bits"].sum())
    on_tag = board.tag_standings.filter(tag=tag, agent=agent).first() if tag else None
    return {
        "audited": is_audited(board),
        "standing": board.standings.filter(agent=agent).first(),
        "earned": earned,
        "on_tag": on_tag,
        "tag_correction": on_tag.points - earned if on_tag else None,
        "page": page,
        "calls": calls_of(agent, board, records[np.asarray(page.object_list)]),
    }


def _on_claims(records: packed.Records, ids: packed.Records) -> packed.Records:
    """Say of each record whether it is about one of the claims."""
    return np.isin(records["claim"].view("S16"), ids.view("S16"))
