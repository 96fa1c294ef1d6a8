"""Hosted test sets, evidence libraries and the assistant's tools. The claims are made up."""

import asyncio
import json
from datetime import date

import pytest

from benchmarks.services.acceptance import accept_claims
from benchmarks.tasks import score_runs
from benchmarks.testsets import models as testsets
from benchmarks.testsets.loading import create_test_set
from benchmarks.testsets.runs import stored_upload
from claims.formats.evidence import Passage
from claims.models import Annotation, Response
from factbench.cli import main
from factbench.client import Answer, Client, ClientError, NoAnswer, run
from factbench.metrics import GoldItem
from scoring.evidence.library import Library
from tests.world import house, open_benchmark, problem

PICTURE = {"url": "https://example.org/a.jpg", "type": "image", "description": "A bridge."}


@pytest.fixture
def quiz(ada, waits):
    context = {"speaker": "Ann", "place": "GB", "media": [PICTURE]}
    gold = [
        GoldItem(
            id=str(n),
            claim=f"Bridge {n} is open.",
            label="supported",
            explanation="SECRET",
            claimed_on="2024-01-01",
            context=context,
        )
        for n in range(6)
    ]
    waits.script = [score_runs] * 3
    return create_test_set(testsets.TestSet(slug="quiz", title="Quiz"), gold)


@pytest.fixture
def attach(tmp_path):
    days = {"early": date(2023, 1, 1), "late": date(2025, 1, 1), "undated": None}
    library = Library(tmp_path / "library", create=True)
    library.add(
        Passage(text=f"The bridge, {name}.", id=name, published_on=day)
        for name, day in days.items()
    )
    return lambda owner: main(["evidence", "attach", "--library", str(library.folder), owner])


def test_a_test_set_is_answered_across_a_limit_and_a_budget_and_uploaded(quiz, attach):
    attach("--test-set=quiz")
    asked = []

    async def check(claim):
        asked.append(claim)
        with Client() as client:
            return Answer("true", evidence=client.evidence(claim.text, claim=claim), tokens=7)

    assert run(check, test_set="quiz", limit=2)["report"]["missing"] == 4
    assert run(check, test_set="quiz", budget="calls=1") is None
    whole = run(check, test_set="quiz", concurrency=2)
    assert (whole["report"]["accuracy"], len(asked)) == (1, 6)
    assert whole["report"]["effort"]["tokens"]["total"] == 42
    assert [run.partial for run in quiz.runs.order_by("created_at")] == [True, False]
    assert run(check, test_set="quiz")["report"]["accuracy"] == 1
    assert len(asked) == 6, "A finished run was paid for again."
    claim = asked[0]
    assert (claim.speaker, claim.place, claim.media) == ("Ann", "GB", [PICTURE])
    assert "SECRET" not in repr(vars(claim)) and "supported" not in repr(vars(claim))


def test_a_run_shows_its_record_and_holds_no_answer_of_an_earlier_version(quiz, client):
    def check(claim):
        if claim.id == "5":
            raise NoAnswer("The key is PRIVATE.", cost=2)
        return Answer(params["says"], cost=1)

    params = {"says": "false", "api_key": "PRIVATE", "prompt": "PRIVATE " * 99}
    assert run(check, test_set="quiz", params=params, budget="calls=3") is None
    params |= {"says": "true", "note": "<b>"}
    uploaded = run(check, test_set="quiz", params=params)
    record, report = uploaded["record"], uploaded["report"]
    assert (report["accuracy"], record["params"]["says"]) == (5 / 6, "true")
    assert record["spent"]["cost"] == report["effort"]["cost"]["total"] == 7
    page = client.get(f"/test-sets/quiz/runs/{uploaded['id']}/").text
    assert record["version"] in page and "&lt;b&gt;" in page
    assert "PRIVATE" not in page + json.dumps(uploaded) + str(stored_upload(quiz.runs.get()))


def test_a_record_that_is_malformed_is_refused(quiz, api):
    answers = [{"id": str(number), "verdict": "true"} for number in range(6)]
    named = {"system": "s", "version": "1"}
    for record in ({}, named | {"spent": {"cost": "1"}}, named | {"params": {"p": "x" * 70_000}}):
        with pytest.raises(ClientError, match="record"):
            api.submit_run("quiz", answers, record=record)
    assert api.submit_run("quiz", answers)["record"] is None


def test_a_run_in_which_everything_failed_is_not_uploaded(quiz):
    with pytest.raises(SystemExit, match="ZeroDivisionError"):
        run(lambda claim: 1 / 0, test_set="quiz")
    assert not quiz.runs.exists()


def test_a_library_gives_nothing_from_after_the_claim_when_asked(ada, quiz, attach, settings):
    open_benchmark()
    claim, route = ada.submit("A bridge.", claimed_on="2024-01-01"), "benchmarks/winter/evidence/"
    assert "no evidence library" in problem(ada.get(route, q="bridge"), 404)[1]
    owners = ["--benchmark=winter", "--benchmark=winter", "--test-set=quiz", "--benchmark=none"]
    assert list(map(attach, owners)) == [0, 0, 0, 1]
    assert len(list((settings.FACTBENCH_HOME / "libraries").iterdir())) == 2

    def found(route, **query):
        return {passage["id"] for passage in ada.all(route, q="bridges", **query)}

    assert found(route) == {"early", "late", "undated"}
    assert found(route, claim=claim) == found(route, before="2025-01-01") == {"early"}
    assert found("test-sets/quiz/evidence/", claim="3") == {"early"}
    for name, value in {"claim": "x", "before": "soon", "page_size": 101, "q": " "}.items():
        assert problem(ada.get(route, **{"q": "bridge", name: value}))[0] == name
    assert "--embed" in problem(ada.get(route, q="bridge", method="dense"))[1]


def test_an_assistant_takes_part_through_the_sdks_client(api, attach):
    # The SDK takes seconds to import, which only the worker with this test should spend.
    from mcp import Client as Assistant

    from factbench.client.tools import tool_server

    open_benchmark(curated=True)
    claim = house().submit("The bridge is open.", claimed_on="2024-01-01", media=[PICTURE])
    accept_claims(wait=True)
    attach("--benchmark=winter")

    async def take_part():
        async with Assistant(tool_server(api, None)) as assistant:

            async def call(tool, **arguments):
                result = await assistant.call_tool(tool, arguments)
                return (
                    result.content[0].text
                    if result.is_error
                    else json.loads(result.content[0].text)
                )

            [waiting] = (await call("next_claims"))["claims"]
            assert (waiting["id"], waiting["media"]) == (claim, [PICTURE])
            [passage] = (await call("search_evidence", query="bridge", claim_id=claim))["passages"]
            said = {"claim_id": claim, "verdict": "true", "explanation": "It says so."}
            assert "partial only" in await call("answer", **said, truthiness=0.3)
            assert (await call("answer", **said, evidence=[passage]))["verdict"] == "true"
            assert (await call("next_claims"))["waiting"] == 0
            assert (await call("standing"))["progress"]["sealed"] == 1

    asyncio.run(take_part())
    assert (Response.objects.count(), Annotation.objects.get().data["id"]) == (1, "early")
