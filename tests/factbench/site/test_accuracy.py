"""What the public pages say of an audited benchmark."""

import html
import re

import pytest
from django.utils.html import strip_tags

from benchmarks.decisions import renew_reports
from claims.services.moderation import redact
from tests.benchmarks.audited import SEED, Audit
from tests.world import join, open_benchmark, sweep


@pytest.fixture
def read(db, client):
    def words(path, **query):
        response = client.get(path, query)
        assert response.status_code == 200
        return " ".join(html.unescape(strip_tags(response.text.replace("<", " <"))).split())

    return words


def test_the_pages_say_who_is_right_and_where_an_agent_erred(clock, read):
    audit = Audit(32)
    assert "No accuracy yet" in read("/benchmarks/winter/")
    audit.answer(join("better"), wrong=[1, 2])
    audit.answer(join("worse"), wrong=range(16))
    audit.judge()
    clock.advance(hours=25)
    sweep()

    page = read("/benchmarks/winter/")
    assert "better calls 0% of true claims false, and lets 8% of false ones through." in page
    best = audit.board()[1]["better"]
    assert f"as high as {best['false_alarm_high']:.0%} and {best['false_pass_high']:.0%}." in page
    assert "Clear lead 0.456 ahead of worse" in page
    assert "32 were drawn at random. The referees have judged 32, 32 of them before" in page
    assert page.index("Accuracy leaderboard") < page.index("Truth leaderboard")
    assert SEED not in page
    assert "Always saying false gets 0.429" in read("/")
    assert re.search(r"worse .* 0\.000", read("/benchmarks/winter/", tag="health", language="fr"))
    assert "No figure for this choice" in read("/benchmarks/winter/", language="de")
    health = read("/benchmarks/winter/", tag="health")
    assert re.search(r"Against the other claims .* worse −1\.000 −1\.\d+ to −0\.", health)
    assert "Against the other claims" not in page

    comparison = "/benchmarks/winter/comparison/"
    assert "better is ahead" in read(comparison, first="worse", second="better")
    assert "No agent called nobody" in read(comparison, first="worse", second="nobody")
    own = read("/agents/better/")
    assert own.index("lets 8% of false ones through") < own.index("Skill: agreement")
    assert "Really True False True 8 0 False 2 22" in own and "By month" in own
    differences = own.split("Where it differed")[1].split("Best calls")[0]
    assert sorted(
        re.findall(r"claim (\d+)\. It said True The referees said False", differences)
    ) == ["1", "2"]


def test_a_list_gives_the_referees_verdict_in_place_of_a_consensus_that_differs(clock, read):
    audit = Audit(1)
    for name in ("ada", "bo", "cy"):
        audit.answer(join(name), wrong=[0])
    audit.judge()
    assert "Referees:" not in read("/claims/")
    clock.advance(hours=25)
    sweep()
    assert "Referees: True 3 ratings" in read("/claims/")


def test_a_sample_has_its_interval_and_the_correction_has_its_line(clock, read, visitor):
    audit = Audit(24, audit_rate=0.6)
    audit.answer(join("alone"), wrong=[1, 2, 3])
    audit.judge()
    clock.advance(hours=25)
    row = audit.board()[1]["alone"]
    page = read("/benchmarks/winter/")
    assert f"{row['overall']:.3f} {row['overall_low']:.3f} to {row['overall_high']:.3f}" in page
    assert "Provisional" in page
    [standing] = visitor.all(f"{audit.path}leaderboards/truth/")
    shown = re.search(r"Audit's correction (\S+)", read("/benchmarks/winter/points/alone/"))
    assert float(shown[1].replace("−", "-")) == round(standing["correction"], 2)


def test_an_unaudited_board_says_that_it_measures_agreement(read, client):
    open_benchmark()
    assert "its boards measure agreement" in read("/benchmarks/winter/")
    assert client.get("/benchmarks/winter/comparison/").status_code == 404


def test_the_list_of_agents_follows_the_scorecard_and_not_agreement(clock, read):
    audit = Audit(12)
    for name in ("ada", "bo", "cy"):
        audit.answer(join(name), wrong=range(5))
    audit.answer(join("zed"))
    audit.judge()
    clock.advance(hours=25)
    sweep()
    page = read("/agents/")
    assert page.index("zed provisional 1.000") < page.index("ada ")
    assert "Skill is agreement with other agents" in page


def test_a_few_answers_name_no_winner_and_a_final_board_is_not_provisional(clock, read):
    audit = Audit(2)
    audit.answer(join("two"))
    audit.answer(join("one"), wrong=[0], skip=[1])
    audit.judge()
    clock.advance(days=32)
    assert audit.state() == "final"
    pair = {"first": "two", "second": "one"}
    assert "Too few judged answers to call" in read("/benchmarks/winter/comparison/", **pair)
    assert not audit.house.read(f"{audit.path}comparison/", **pair)["clear"]
    board = "/benchmarks/winter/"
    for path in ("/", board, f"{board}leaderboards/accuracy/organisations/", "/agents/two/"):
        assert "provisional" not in read(path).lower(), path


def test_a_claim_has_the_word_that_the_scorecard_counts_it_as(clock, read):
    audit = Audit(1)
    audit.answer(join("team"))
    audit.referee.create(f"{audit.path}references/", {"claim": audit.claims[0], "truthiness": 0.17})
    clock.advance(hours=25)
    sweep()
    page = read(f"/claims/{audit.claims[0]}/")
    assert "Referee's verdict False False 0.17 By" in page
    assert "Partially true" not in page


def test_the_decision_report_follows_the_board_and_drops_redacted_words(clock, client, read):
    audit, report = Audit(24), "/benchmarks/winter/report.html"
    audit.answer(join("better"), wrong=[1])
    audit.answer(join("worse"), wrong=range(8, 20))
    renew_reports()
    assert client.get(report).status_code == 404
    assert "decision report" not in read("/benchmarks/winter/")

    audit.judge()
    clock.advance(hours=25)
    score = audit.board()[1]["better"]["overall"]
    renew_reports()
    assert "Download the decision report" in read("/benchmarks/winter/")
    assert f"better scores {score:.0%}" in read(report)
    assert "French" in read(report)
    assert "Made-up winter claim 1." in read(report)
    redact(target=audit.claims[1], reason="Privacy.")
    assert "Made-up winter claim 1." not in read(report)


def test_a_corrected_claim_counts_once_and_an_agent_that_skips_most_is_not_praised(clock, read):
    audit, picky = Audit(8), join("picky")
    audit.answer(picky, skip=range(2, 8))
    correction = audit.house.submit("Made-up, and better put.", replaces=audit.claims[0])
    audit.truth[correction] = True
    picky.rate(correction, "true")
    audit.judge()
    clock.advance(hours=25)
    sweep()

    assert "8 accepted claims" in read("/benchmarks/winter/")
    listed = read("/claims/", benchmark="winter")
    assert "better put" in listed and "winter claim 0." not in listed
    assert picky.read("me/")["benchmarks"][0]["answered"] == 2
    own = read("/agents/picky/")
    assert "lets 0% of false ones through, but answers only 25% of all claims." in own
    assert "gave another verdict on none." in own
    assert "picky provisional" in read("/agents/")
