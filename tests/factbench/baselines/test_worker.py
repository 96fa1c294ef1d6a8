"""Baseline models that an operator adds and the slow worker asks. Every claim is made up."""

import json
from datetime import date

import pytest

from benchmarks.libraries import attach_library
from benchmarks.services.acceptance import accept_claims
from claims.formats.evidence import Passage
from claims.models import HOUSE, Annotation, Response
from factbench.baselines import services
from factbench.baselines.models import Baseline
from factbench.baselines.tasks import ask_baselines
from scoring.evidence.library import Library
from tests.factbench.desk.desk import Curator
from tests.scoring.metrics.chat_server import Reply, chat_server
from tests.world import house, open_benchmark

LIST = "/admin/baselines/baseline/"
SETTINGS = {"model": "tiny", "provider": "LAB", "daily_budget": "calls=100", "active": "on"}
FALSE = Reply('{"verdict": "false", "confidence": 0.8}', usage={"total_tokens": 9, "cost": 0.25})


@pytest.fixture
def winter(db, clock):
    return open_benchmark(curated=True)


@pytest.fixture
def operator(winter):
    return Curator("operator", "operators")


@pytest.fixture
def endpoint(monkeypatch):
    with chat_server(FALSE) as server:
        monkeypatch.setenv("LAB_BASE_URL", server.url)
        monkeypatch.setenv("LAB_API_KEY", "a-made-up-key")
        yield server


@pytest.fixture
def add(operator, endpoint):
    def add(claims, **changes):
        for number in range(claims):
            house().submit(f"The ferry made {number} trips.", claimed_on="2029-06-01")
        accept_claims()
        assert (
            operator.post(f"{LIST}add/", SETTINGS | {"name": "tiny"} | changes).status_code == 302
        )

    return add


def answers():
    ask_baselines()
    return Response.objects.exclude(verdict="").count()


def test_it_answers_each_claim_once_with_the_key_from_the_environment(add, endpoint, operator):
    add(2, params='{"seed": 7}')
    assert (answers(), answers(), len(endpoint.requests)) == (2, 2, 2)
    assert (endpoint.requests[0]["key"], endpoint.requests[0]["seed"]) == (
        "Bearer a-made-up-key",
        7,
    )
    answer = Response.objects.first()
    assert (answer.agent.kind, answer.confidence, answer.cost) == ("baseline", 0.8, 0.25)
    assert "calls=2, tokens=18, cost=0.5" in operator.get(LIST).text


@pytest.mark.parametrize("budget", ["calls=2", "cost=0.6", "tokens=20"])
def test_a_days_budget_holds_across_runs_and_is_renewed(add, clock, operator, budget):
    add(5, daily_budget=budget)
    assert (answers(), answers()) == (2, 2)
    assert "budget is spent" in operator.get(LIST).text
    clock.advance(days=1)
    assert answers() == 4


def test_a_budget_that_the_endpoint_cannot_meter_stops_it(add, endpoint, operator):
    endpoint.script = [FALSE._replace(usage=None)]
    add(7, daily_budget="cost=1")
    assert answers() == 5
    assert "reports no cost" in operator.get(LIST).text


def test_a_wrong_key_shows_rests_and_costs_no_budget(add, endpoint, clock, operator):
    endpoint.script = [Reply(status=401), FALSE]
    add(2, daily_budget="calls=2")
    assert (answers(), answers(), len(endpoint.requests)) == (0, 0, 1)
    assert "check the API key" in operator.get(LIST).text
    assert "failing baseline model" in operator.get("/admin/").text
    clock.advance(minutes=16)
    assert answers() == 2 and not Baseline.objects.failing()


def test_a_model_that_hangs_rests_and_keeps_its_budget(add, endpoint, clock, operator, monkeypatch):
    endpoint.script = [FALSE._replace(delay=5)]
    add(3)
    with monkeypatch.context() as impatient:
        impatient.setattr(services, "TIMEOUT", 0.05)
        impatient.setattr(services, "PATIENCE", 0)
        assert (answers(), answers(), Baseline.objects.get().calls.count()) == (0, 0, 1)
    assert "timed out" in operator.get(LIST).text
    endpoint.script = [FALSE]
    clock.advance(minutes=16)
    assert answers() == 3


def test_a_claim_with_no_answer_holds_up_no_other_and_is_asked_ever_less(add, endpoint, clock):
    endpoint.script = [lambda body: Reply("Hm.") if "made 1" in str(body) else FALSE]
    add(2)
    for minutes, calls in ((0, 2), (1, 2), (15, 3), (30, 3), (31, 4)):
        clock.advance(minutes=minutes)
        assert (answers(), Baseline.objects.get().calls.count()) == (1, calls)


def test_a_key_goes_only_to_its_own_endpoint(add, endpoint, operator):
    add(1, provider="OTHER")
    assert (answers(), endpoint.requests) == (0, [])
    assert "no OTHER_BASE_URL" in operator.get(LIST).text


def test_it_reads_and_cites_what_the_library_held_before_the_claim(add, endpoint, winter, tmp_path):
    library = Library(tmp_path / "library", create=True)
    url = "https://port.example/log"
    library.add(
        [
            Passage(text="The ferry made no trips.", url=url, published_on=date(2029, 5, 1)),
            Passage(text="We checked the ferry claim.", published_on=date(2029, 7, 1)),
        ]
    )
    attach_library(winter, library)
    cited = {"verdict": "false", "evidence": [{"fact": "None.", "source": "passage-1"}]}
    endpoint.script = [Reply(json.dumps(cited))]
    add(1)
    assert answers() == 1
    shown = json.loads(endpoint.requests[0]["messages"][1]["content"])["passages"]
    assert [passage["text"] for passage in shown] == ["The ferry made no trips."]
    assert Annotation.objects.get().data["url"] == url


@pytest.mark.parametrize(
    "fault", [{"daily_budget": "lots"}, {"params": "[1]"}, {"provider": "a b"}, {"name": HOUSE}]
)
def test_the_form_names_the_field_at_fault(operator, fault):
    response = operator.post(f"{LIST}add/", SETTINGS | {"name": "tiny"} | fault)
    assert response.context["adminform"].form.errors.keys() == fault.keys()


def test_curators_cannot_spend(winter):
    assert Curator().get(f"{LIST}add/").status_code == 403
