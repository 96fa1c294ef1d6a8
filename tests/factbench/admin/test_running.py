"""Agents, tokens, benchmarks and suspects."""

from datetime import timedelta

from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session

from benchmarks.models import Benchmark, Board, Void
from claims.models import Agent, Organisation, Token
from claims.services.agents import live_token
from scoring.models import AgentSkill
from tests.factbench.admin.people import refusals, send
from tests.factbench.forms.filling import open_form
from tests.world import house, join, open_benchmark, sweep

AGENTS, BENCHMARKS = "/admin/claims/agent", "/admin/benchmarks/benchmark"
RULES = {
    "title": "Spring",
    "slug": "spring",
    "opens_at_0": "2030-01-01",
    "opens_at_1": "00:00",
    "closes_at_0": "2030-02-01",
    "closes_at_1": "00:00",
    "threshold": "0.6",
    "votes": "2",
    "tick": "90m",
    "tags": "Birds",
    "curated": "on",
    "daily_candidates": "100",
}


def test_an_agent_is_created_moved_and_deactivated_but_never_renamed(operator):
    send(operator, f"{AGENTS}/add/", name="owl", kind="baseline")
    assert list(
        refusals(
            operator.post(
                f"{AGENTS}/add/", {"name": "OWL", "kind": "baseline", "organisation": "x"}
            )
        )
    ) == ["name"]
    assert list(refusals(operator.post(f"{AGENTS}/add/", {"name": "two", "kind": "house"}))) == [
        "kind"
    ]
    send(operator, "/admin/claims/organisation/add/", name="The  Lab")
    assert list(
        refusals(operator.post("/admin/claims/organisation/add/", {"name": "the lab"}))
    ) == ["name"]
    owl, lab = Agent.objects.get(name="owl"), Organisation.objects.get(name="The Lab")
    send(operator, f"{AGENTS}/{owl.pk}/change/", name="hawk", kind="house", organisation=lab.pk)
    owl.refresh_from_db()
    assert (owl.name, owl.kind, owl.organisation, owl.active) == ("owl", "baseline", lab, False)


def test_deactivating_in_bulk_spares_the_house(operator):
    join("owl")
    send(
        operator,
        f"{AGENTS}/",
        action="deactivate",
        _selected_action=[a.pk for a in Agent.objects.all()],
    )
    assert [agent.name for agent in Agent.objects.filter(active=True)] == ["factbenchmark"]


def test_a_token_is_shown_once_kept_nowhere_and_overlaps_the_old_one(operator, clock):
    owl = join("owl")
    address = f"{AGENTS}/{owl.agent.pk}"
    assert list(refusals(operator.post(f"{address}/tokens/", {"overlap": "soon"}))) == ["overlap"]
    page = operator.post(f"{address}/tokens/", {"overlap": "1h"})
    secret = page.context["secret"]
    assert (
        secret in page.text
        and "no-store" in page["Cache-Control"]
        and "messages" not in page.cookies
    )
    kept = [
        [s.get_decoded() for s in Session.objects.all()],
        *LogEntry.objects.values(),
        *Token.objects.values(),
    ]
    assert secret not in str(kept) + operator.get(f"{address}/change/").text
    assert live_token(owl.token)
    clock.advance(minutes=61)
    assert not live_token(owl.token)
    send(operator, f"{address}/tokens/{live_token(secret).pk}/")
    assert not live_token(secret)
    assert operator.post(f"{address}/tokens/", {"overlap": "0"}).context["secret"]


def test_a_benchmarks_rules_are_checked_then_fixed_then_only_extended(operator):
    for field, value in {
        "slug": "Spring",
        "threshold": "2",
        "tick": "0",
        "votes": "0",
        "tags": "x" * 101,
    }.items():
        assert list(refusals(operator.post(f"{BENCHMARKS}/add/", RULES | {field: value}))) == [
            field
        ]
    claim = house().submit("Made-up.", tags=["birds"])
    send(operator, f"{BENCHMARKS}/add/", RULES)
    spring = Benchmark.objects.get()
    assert (spring.tick, spring.tags) == (timedelta(minutes=90), ["birds"])
    address = f"{BENCHMARKS}/{spring.pk}"
    send(operator, f"{address}/change/", RULES, votes="3")
    left_open = open_form(operator, f"{address}/change/")
    sweep()
    assert str(spring.acceptances.get().claim_id) == claim

    assert "whether the rules are fixed changed" in left_open.send(votes="9").text
    send(operator, f"{address}/change/", title="Springtime")
    earlier = {"closes_at": "2030-01-20T00:00", "reason": "More time."}
    assert list(refusals(operator.post(f"{address}/extend/", earlier))) == ["closes_at"]
    send(operator, f"{address}/extend/", earlier, closes_at="2030-03-01T00:00")
    spring.refresh_from_db()
    assert (spring.title, spring.votes, spring.closes_at.month) == ("Springtime", 3, 3)


def test_suspects_are_listed_and_voided(operator):
    open_benchmark("winter", curated=True)
    house().submit("Made-up.")
    sweep()
    assert "suspect nobody" in operator.get("/admin/suspects/").text
    a, b, c = (join(name).agent for name in ("sim-a", "sim-b", "sim-c"))
    Board.objects.update(rings=[[a.pk, b.pk]])
    for agent in (b, c):
        AgentSkill.objects.update_or_create(
            agent=agent, defaults={"rating_count": 1, "clone_group": 0}
        )

    def groups():
        return [
            (g["kind"], g["to_void"]) for g in operator.get("/admin/suspects/").context["groups"]
        ]

    assert groups() == [("Ring", ["sim-a", "sim-b"]), ("Clones", ["sim-b", "sim-c"])]
    address = "/admin/suspects/void/?agent=sim-a&agent=sim-b&benchmark=winter"
    assert address.replace("&", "&amp;") in operator.get("/admin/suspects/").text
    for _ in range(2):
        send(operator, address, agents=["sim-a", "sim-b"], benchmark="winter", reason="A ring.")
    assert sorted(Void.objects.values_list("void_agent", flat=True)) == [a.pk, b.pk]
    assert groups()[0] == ("Ring", [])


def test_a_close_that_has_passed_is_saved_only_once_it_is_confirmed(operator):
    form = open_form(operator, f"{BENCHMARKS}/{open_benchmark().pk}/change/")
    past = {"opens_at_0": "2029-01-01", "closes_at_0": "2029-02-01"}
    page = form.send(**past)
    assert "has passed" in refusals(page)["closes_at"]
    assert 'type="checkbox" name="close_now"' in page.text
    assert Benchmark.objects.get().state == "open"
    form.send(**past, close_now="on")
    assert Benchmark.objects.get().state == "closing"
