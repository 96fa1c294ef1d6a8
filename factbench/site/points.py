"""An agent's points, each beside its claim, with the reason for it."""

from typing import NamedTuple

import numpy as np
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from benchmarks import packed
from benchmarks.models import Benchmark, Board
from benchmarks.packed import Point
from claims.bulk import Hex
from claims.models import Agent, Claim, ClaimTag
from claims.text import fold
from factbench.runtime.paging import paged
from factbench.site.claim_lists import summaries

# Why a response earned what it did, in a sentence. The rules are in docs/points.md.


NEXT_TO_NOTHING = 0.05  # bits


def why(point: Point, kind: str, *, own_claim: bool = False, audited: bool = False) -> str:
    """`own_claim` says that the agent's organisation submitted the claim."""
    answer = "rating" if kind == Board.Kind.TRUTH else "vote"
    audited = audited and kind == Board.Kind.TRUTH
    if not point.scored or point.then is None or point.now is None:
        if audited:
            return "Not scored: the referees found it unverifiable, or have judged no claim yet."
        if answer == "rating":
            return "Not scored: fewer than three organisations have rated this claim."
        if own_claim and not point.finding:
            return "Not scored: the agent's own organisation submitted the claim."
        return "Not scored: fewer than three organisations have voted on this claim."
    # The two chances are of one rating among eleven, so they look low even when everyone agrees.
    fit = f"{point.now / point.then:.2f} times as well"
    if point.finding:
        if point.bits == 0 and point.now > point.then * 1.001:
            return "It submitted the claim, but a duplicate or a replaced claim gains nothing."
        return f"It submitted the claim. After the others' votes, a yes fits {fit} as before."
    if point.revised:
        return (
            f"It answered more than once. Each {answer} earned while it stood, up to the best that "
            f"one alone would have earned. The last fits the consensus {fit} as it did then."
        )
    if audited:
        return (
            f"It fits the referees' verdict, given or expected, {fit} as it fitted the consensus."
        )
    if abs(point.bits) < NEXT_TO_NOTHING:
        return f"This {answer} fits the others' consensus about as well as it did when it was made."
    way = "towards" if point.bits > 0 else "away from"
    return f"The others moved {way} this {answer}: it fits their consensus {fit} as it did then."


class Call(NamedTuple):
    claim: Claim
    point: packed.Point
    why: str


def calls_of(
    agent: Agent, records: packed.Records, kind: str, *, audited: bool = False
) -> list[Call]:
    """A hidden claim keeps its place, since it still counts; the page leaves out its words."""
    points, calls = packed.unpack(records), []
    claims = summaries(Claim.objects.public().with_hidden()).in_bulk([p.claim for p in points])
    for point in points:
        if claim := claims.get(point.claim):
            own = claim.organisation_id == agent.organisation_id
            calls.append(Call(claim, point, why(point, kind, own_claim=own, audited=audited)))
    return calls


# The field to sort by, and its direction.
ORDERS = {"latest": ("made_at", -1), "best": ("bits", -1), "worst": ("bits", 1)}


def agent_points(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    benchmark = get_object_or_404(Benchmark, slug=slug)
    agent = get_object_or_404(Agent, name=name)
    kind = request.GET.get("board") or Board.Kind.TRUTH
    order = request.GET.get("order") or "latest"
    if kind not in Board.Kind.values or order not in ORDERS:
        raise BadRequest("No such board or order.")
    tag = fold(request.GET.get("tag", ""))
    boards = Board.objects.published().select_related("computed_by")
    board = boards.filter(benchmark=benchmark, kind=kind).first()
    records = packed.agent_points(board, agent.pk) if board else np.zeros(0, packed.POINTS)
    if tag:
        records = _tagged(records, tag)
    field, direction = ORDERS[order]
    page = paged(request, np.argsort(direction * records[field], kind="stable"))
    audited = benchmark.is_audited and kind == Board.Kind.TRUTH
    context = {
        "audited": audited,
        "benchmark": benchmark,
        "agent": agent,
        "board": board,
        "standing": board and board.standings.filter(agent=agent).first(),
        "kind": kind,
        "kinds": Board.Kind.choices,
        "order": order,
        "orders": list(ORDERS),
        "tag": tag,
        "earned": float(records["bits"].sum()),
        "page": page,
        "calls": calls_of(agent, records[np.asarray(page.object_list)], kind, audited=audited),
    }
    return render(request, "site/points.html", context)


def _tagged(records: packed.Records, tag: str) -> packed.Records:
    ids = ClaimTag.objects.filter(name=tag).values_list(Hex("claim"), flat=True)
    tagged = np.frombuffer(bytes.fromhex("".join(ids)), "S16")
    return records[np.isin(records["claim"].view("S16"), tagged)]
