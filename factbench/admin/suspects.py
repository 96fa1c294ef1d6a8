"""The agents that scoring suspects of cloning or colluding, and voiding them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from django import forms
from django.http import HttpRequest, HttpResponse

from benchmarks.models import Benchmark, Board, Void
from benchmarks.services.rules import void_agents
from claims.models import Agent
from factbench.admin.pages import InBenchmark, show, staff_member
from scoring.models import AgentSkill


class VoidAgents(InBenchmark):
    permissions = ["benchmarks.add_void", "claims.change_agent"]
    title, button, grave = "Void agents' responses", "Void", True
    intro = (
        "All their responses in the benchmark, past and future, earn nothing and move no "
        "consensus there. This cannot be undone."
    )
    agents = forms.ModelMultipleChoiceField(
        Agent.objects.none(), to_field_name="name", widget=forms.CheckboxSelectMultiple
    )
    field_order = ["agents", "benchmark"]

    def __init__(self, request: HttpRequest) -> None:
        names, benchmark = request.GET.getlist("agent"), request.GET.get("benchmark", "")
        super().__init__(request, initial={"agents": names, "benchmark": benchmark})
        self.offer("benchmark", Benchmark.objects.unfinished())
        self.offer("agents", Agent.objects.filter(name__in=names))

    def act(self, **given: Any) -> HttpResponse:
        void_agents(entered_by=self.user, **given)
        names = ", ".join(agent.name for agent in given["agents"])
        return self.done(f"Void here: {names}.", given["benchmark"])


class Suspicion(NamedTuple):
    kind: str
    benchmark: Benchmark | None  # None for the fit on every claim
    agents: tuple[int, ...]


def suspects(request: HttpRequest) -> HttpResponse:
    staff_member(request, "claims.view_agent")
    suspicions = list(dict.fromkeys(_suspicions()))
    ids = {id_ for suspicion in suspicions for id_ in suspicion.agents}
    agents = Agent.objects.select_related("organisation").in_bulk(ids)
    voids = Void.objects.public().exclude(void_agent=None)
    void = set(voids.values_list("benchmark", "void_agent"))
    groups = []
    for kind, benchmark, members in suspicions:
        listed = [(agents[id_], (benchmark and benchmark.pk, id_) in void) for id_ in members]
        standing = [agent.name for agent, is_void in listed if not is_void]
        to_void = [] if benchmark and benchmark.finalised_at else standing
        groups.append({"kind": kind, "benchmark": benchmark, "agents": listed, "to_void": to_void})
    return show(request, "staff/suspects", title="Suspected clones and rings", groups=groups)


def void(request: HttpRequest) -> HttpResponse:
    return VoidAgents(request).page()


def _suspicions() -> Iterator[Suspicion]:
    boards = Board.objects.published().select_related("benchmark").defer("timeline")
    for board in boards.order_by("-benchmark__opens_at", "benchmark", "-kind"):
        for kind, groups in (("Ring", board.rings), ("Clones", board.clones)):
            for group in groups:
                yield Suspicion(kind, board.benchmark, tuple(sorted(group)))
    general = defaultdict(list)
    skills = AgentSkill.objects.exclude(clone_group=None).order_by("agent_id")
    for agent, group in skills.values_list("agent", "clone_group"):
        general[group].append(agent)
    for group in general.values():
        yield Suspicion("Clones", None, tuple(group))
