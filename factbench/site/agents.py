"""The list of agents, and an agent's page."""

from typing import Any

import numpy as np
from django.db.models import F, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from benchmarks import accuracy, packed
from benchmarks.models import AccuracyBoard, Board, Standing, Void
from claims.models import Agent
from factbench.runtime.paging import paged
from factbench.site import charts
from factbench.site.accuracy import agent_scorecard
from factbench.site.points import calls_of
from factbench.site.testsets import entries_of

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
    few = audit.card.columns["agent"][audit.card.columns["provisional"]].tolist() if audit else []
    listed = list(agents.values_list("pk", flat=True))
    wanted = set(listed)
    page = paged(request, [pk for pk in dict.fromkeys([*scores, *listed]) if pk in wanted])
    shown = AGENTS.defer("general_skill__agreement").in_bulk(list(page))
    context = {
        "page": page,
        "rows": [(shown[pk], scores.get(pk)) for pk in page],
        "few_judged": set(few),
        "search": search,
        "audit": audit,
        "audited": [one.board.benchmark for one in audits],
    }
    return render(request, "site/agents.html", context)


def _chosen(request: HttpRequest, audits: list[AccuracyBoard]) -> AccuracyBoard | None:
    """Pick the board of the benchmark that the query names, or else the latest."""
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
    on_truth.sort(key=lambda standing: standing.board.benchmark.is_audited, reverse=True)
    slug = request.GET.get("benchmark")
    asked = [standing for standing in on_truth if standing.board.benchmark.slug == slug]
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
    bits = records["bits"][rising]
    gains, losses = rising[bits > 0], rising[bits < 0]
    extremes = records[np.concatenate([gains[::-1][:CALLS], losses[:CALLS]])]
    calls = calls_of(agent, board, extremes)
    ends = [end for tag in tags for end in (tag.points_low, tag.points_high)]
    return {
        "standing": standing,
        "tags": tags,
        "tag_scale": charts.Scale.around(*ends),
        "best": [call for call in calls if call.point.bits > 0],
        "worst": [call for call in calls if call.point.bits < 0],
    }
