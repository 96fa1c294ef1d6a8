"""The list of agents, an agent's page, and its points, each with the reason for it."""

from typing import Any, NamedTuple

import numpy as np
from django.core.exceptions import BadRequest
from django.db.models import F, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from benchmarks import accuracy, packed
from benchmarks.models import AccuracyBoard, Benchmark, Board, Standing, Void
from benchmarks.packed import Point
from claims.bulk import Hex
from claims.models import Agent, Claim, ClaimTag
from claims.text import fold
from factbench.runtime.paging import paged
from factbench.site import charts
from factbench.site.accuracy import agent_scorecard
from factbench.site.claims import summaries
from factbench.site.test_sets import entries_of

CALLS = 4
TAGS = 10
AGENTS = Agent.objects.select_related("organisation", "general_skill")


def agent_list(request: HttpRequest) -> HttpResponse:
    """Agents with a scorecard come first, in its order, and the rest by skill."""
    agents = Agent.objects.order_by(F("general_skill__skill").desc(nulls_last=True), "name")
    if search := request.GET.get("search", "").strip()[:100]:
        agents = agents.filter(Q(name__icontains=search) | Q(organisation__name__icontains=search))
    audits = accuracy.with_figures()
    audit = _chosen(request, audits)
    places = audit.card.columns["agent"].tolist() if audit else []
    scores = {
        agent: score
        for place, agent in enumerate(places)
        if audit and (score := audit.card.interval(place, "overall"))
    }
    listed = list(agents.values_list("pk", flat=True))
    wanted = set(listed)
    page = paged(request, [pk for pk in dict.fromkeys([*scores, *listed]) if pk in wanted])
    shown = AGENTS.defer("general_skill__agreement").in_bulk(list(page))
    context = {
        "page": page,
        "rows": [(shown[pk], scores.get(pk)) for pk in page],
        "search": search,
        "audit": audit,
        "audited": [one.board.benchmark for one in audits],
    }
    return render(request, "site/agents.html", context)


def _chosen(request: HttpRequest, audits: list[AccuracyBoard]) -> AccuracyBoard | None:
    """The one that the query names, or else the latest."""
    asked = [one for one in audits if one.board.benchmark.slug == request.GET.get("benchmark")]
    return next(iter(asked or audits), None)


def agent_page(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(AGENTS, name=name)
    skill = getattr(agent, "general_skill", None)
    standings = list(
        Standing.objects.filter(agent=agent, board__current=True)
        .select_related("board__benchmark")
        .defer("board__timeline")
        .order_by("-board__benchmark__opens_at", "board__benchmark__slug", "-board__kind")
    )
    on_truth = [standing for standing in standings if standing.board.kind == Board.Kind.TRUTH]
    on_truth.sort(key=lambda standing: not standing.board.benchmark.is_audited)
    asked = [s for s in on_truth if s.board.benchmark.slug == request.GET.get("benchmark")]
    voids = Void.objects.public().filter(void_agent=agent).with_hidden()
    context = {
        "agent": agent,
        "skill": skill if skill and skill.skill is not None else None,
        "agreement": charts.agreement(skill.agreement) if skill else None,
        "standings": paged(request, standings, 10),
        "entries": entries_of(agent),
        "voids": voids.select_related("benchmark").order_by("created_at", "id"),
    }
    if on_truth:
        context |= _in_depth(agent, (asked or on_truth)[0]) | {"on_truth": on_truth}
    audits = accuracy.with_figures(agent)
    if audit := _chosen(request, audits):
        context |= {"audits": audits, "scorecard": agent_scorecard(request, audit, agent)}
    return render(request, "site/agent.html", context)


def _in_depth(agent: Agent, standing: Standing) -> dict[str, Any]:
    """The agent's strengths, and its best and worst calls, on one truth board."""
    board = standing.board
    tags = list(board.tag_standings.filter(agent=standing.agent_id).order_by("-points", "tag"))
    if len(tags) > TAGS:
        tags = tags[: TAGS // 2] + tags[-TAGS // 2 :]
    records = packed.agent_points(board, standing.agent_id)
    rising = np.argsort(records["bits"], kind="stable")
    gains, losses = rising[records["bits"][rising] > 0], rising[records["bits"][rising] < 0]
    extremes = records[np.concatenate([gains[::-1][:CALLS], losses[:CALLS]])]
    calls = calls_of(agent, extremes, board.kind)
    return {
        "standing": standing,
        "tags": tags,
        "tag_scale": charts.Scale.around(*(x for t in tags for x in (t.points_low, t.points_high))),
        "best": [call for call in calls if call.point.bits > 0],
        "worst": [call for call in calls if call.point.bits < 0],
    }


NEXT_TO_NOTHING = 0.05  # bits


def why(point: Point, kind: str, *, own_claim: bool = False, audited: bool = False) -> str:
    """Why a response earned what it did, in a sentence. The rules are in docs/points.md.

    `own_claim` says that the agent's organisation submitted the claim.
    """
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
