"""The demo's test set, as a visitor sees it."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from benchmarks.testsets.models import Run
from claims.services.agents import create_agent
from factbench.demo import testset as demo
from factbench.practice.simulated import actors
from scoring.scorecard.figures import FIGURES
from tests.benchmarks.testsets.world import answers, load, scored
from tests.world import join


def seed():
    for actor in actors():
        create_agent(name=actor.name, kind="simulated")
    demo.seed()


def test_the_demo_is_seeded_once_and_says_what_it_is(db, visitor, client):
    assert "No test sets yet" in client.get("/test-sets/").text
    seed()
    demo.seed()
    board = visitor.all("test-sets/demo/leaderboard/")
    assert [row["agent"] for row in board] == ["sim-heron", "sim-magpie"]
    assert Run.objects.count() == 2
    page = client.get("/test-sets/demo/").text
    assert "made up" in page and "model-labelled" in page
    for key, (low, high) in board[0]["report"]["intervals"].items():
        value, low, high = map(FIGURES[key].text, (board[0]["report"][key], low, high))
        assert f'{value}<small class="range">{low} to {high}' in page


def test_pages_take_odd_names_and_queries(db, client):
    load()
    assert "No scored runs yet" in client.get("/test-sets/quiz/?metric=x&page=x").text
    ada = join("ada")
    verdicts = scored(ada, answers(explanation=""), "<script>alert(1)</script>")
    evidence = scored(ada, [{"claim": row["claim"], "evidence": ["x"]} for row in answers()])
    pair = {"first": verdicts["id"], "second": evidence["id"]}
    for page in (client.get("/test-sets/quiz/"), client.get("/test-sets/quiz/comparison/", pair)):
        assert "&lt;script&gt;alert" in page.text and "<script>" not in page.text
    assert client.get("/test-sets/quiz/comparison/", {"first": "x"}).status_code == 400
    assert client.get("/test-sets/other/").status_code == 404


@pytest.mark.browser
def test_a_visitor_ranks_and_compares_runs(page):
    seed()
    faults = []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))

    def check():
        assert not faults
        for width in (360, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            found = Axe().run(page)
            assert not found.violations_count, found.generate_report()

    page.goto("/test-sets/")
    check()
    page.get_by_role("link", name="Rumours of Port Averil").click()
    page.get_by_role("link", name="ROUGE-L").click()
    page.get_by_role("region", name="Runs by ROUGE-L").wait_for()
    check()
    page.get_by_role("button", name="Compare").click()
    for heading in ("Figure by figure", "Confusion tables", "Accuracy by influence"):
        page.get_by_role("heading", name=heading).wait_for()
    check()
