"""Evidence and explanations on live claims, and the same figures from the export's files."""

import json
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone
from pytest import approx

from benchmarks.models import AnswerScore
from benchmarks.services.answer_scores import score_answers
from factbench.cli import main
from scoring.scorecard.figures import FIGURES
from tests.benchmarks.audited import Audit
from tests.scoring.metrics.chat_server import Reply, chat_server
from tests.world import join, sweep

pytestmark = pytest.mark.django_db


def why(number):
    return f"The made-up register for claim {number} says so, on its first page."


def source(number):
    return {"url": f"https://example.org/register/{number}", "quote": f"Entry {number}."}


def judge_with_words(audit, claims=None):
    review = {"type": "review", "url": "https://example.org/fact-check"}
    verdicts = [
        {
            "claim": claim,
            "verdict": audit.truth[claim],
            "explanation": why(number),
            "evidence": [source(number), review],
        }
        for number, claim in enumerate(audit.claims)
        if claims is None or claim in claims
    ]
    audit.referee.create(f"{audit.path}references/", verdicts)


def answer_with_words(audit, agent, *, wrong=(), skip=(), junk_first=False):
    for number, claim in enumerate(audit.claims):
        if number not in skip:
            verdict = audit.truth[claim] != (number in wrong)
            agent.rate(claim, verdict, explanation=why(number), confidence=0.8, cost=0.01)
            link = {"url": f"http://www.example.org/register/{number}/"}
            pieces = [{"url": "https://example.org/junk"}] * junk_first + [link, {"note": "Hm."}]
            notes = [{"claim": claim, "category": "veracity", "data": data} for data in pieces]
            agent.create("annotations/", notes)


def settle():
    """The fit, the slow worker, and the fit that takes up its scores."""
    sweep()
    score_answers()
    sweep()


@pytest.fixture
def judge(monkeypatch):
    with chat_server(Reply("4")) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


def test_answers_are_scored_once_and_evaluate_agrees_with_the_board(clock, judge, tmp_path, capsys):
    audit = Audit(8, judge="stand-in")
    answer_with_words(audit, join("thorough"), wrong=[0])
    answer_with_words(audit, join("patchy"), skip=[1, 2], junk_first=True)
    audit.answer(join("terse"))
    judge_with_words(audit)
    clock.advance(hours=25)
    settle()

    _, rows = audit.board()
    thorough, patchy = rows["thorough"], rows["patchy"]
    assert (thorough["recall_at_1"], thorough["rouge_l"], thorough["ecs"]) == approx((1, 1, 0.75))
    assert thorough["hcpi"] == approx((7 * 0.8 - 2) / 8)  # it called a true claim false
    assert (thorough["brier"], thorough["cost"]) == approx(((7 * 0.04 + 0.64) / 8, 0.01))
    assert (patchy["recall_at_1"], patchy["recall_at_2"], patchy["ecs"]) == approx((0, 0.75, 0.6))
    assert [rows["terse"][name] for name in ("recall_at_1", "rouge_l", "ecs")] == [None] * 3

    written, asked = AnswerScore.objects.count(), len(judge.requests)
    settle()
    assert (AnswerScore.objects.count(), len(judge.requests)) == (written, asked)

    assert main(["export", "--out", str(tmp_path / "export")]) == 0
    assert main(["verify", str(tmp_path / "export")]) == 0
    zipfile.ZipFile(tmp_path / "export/evaluation.zip").extractall(tmp_path)
    for agent, row in rows.items():
        capsys.readouterr()
        files = tmp_path / "winter/gold.jsonl", tmp_path / f"winter/runs/{agent}.jsonl"
        arguments = ["--gold", str(files[0]), "--predictions", str(files[1]), "--json"]
        assert main(["evaluate", *arguments]) == 0
        report = json.loads(capsys.readouterr().out)
        shared = [name for name in FIGURES if report.get(name) is not None]
        assert {"f1_macro", "accuracy"} <= set(shared)
        assert agent == "terse" or {"recall_at_5", "bleu_4"} <= set(shared)
        assert {name: report[name] for name in shared} == approx({n: row[n] for n in shared})


def test_a_revised_reference_is_scored_against_afresh(clock):
    audit = Audit(2)
    answer_with_words(audit, join("team"))
    judge_with_words(audit)
    clock.advance(hours=25)
    settle()
    revised = {"claim": audit.claims[0], "verdict": True, "evidence": [source("elsewhere")]}
    audit.referee.create(f"{audit.path}references/", revised)
    clock.advance(hours=25)
    settle()
    row = audit.board()[1]["team"]
    assert (row["recall_at_5"], row["rouge_l"]) == approx((0.5, 1))


def test_the_final_board_waits_for_a_judge_that_was_down(clock, judge):
    audit = Audit(2, judge="stand-in", closes_at=timezone.now() + timedelta(days=1))
    answer_with_words(audit, join("team"))
    judge_with_words(audit)
    judge.script[:] = [Reply(status=401)]
    clock.advance(days=3)
    settle()
    asked = len(judge.requests)
    settle()
    board, rows = audit.board()
    assert len(judge.requests) == asked  # it is left alone for a while
    assert (board["final"], rows["team"]["rouge_l"], rows["team"].get("ecs")) == (False, 1, None)

    judge.script[:] = [Reply("5")]
    clock.advance(minutes=11)
    settle()
    settle()
    board, rows = audit.board()
    assert (board["final"], rows["team"]["ecs"]) == (True, 1)


def test_the_wait_for_scores_ends(clock):
    audit = Audit(2, closes_at=timezone.now() + timedelta(days=1))
    judge_with_words(audit)
    clock.advance(days=3)
    assert audit.state() == "closing"
    clock.advance(days=8)
    assert audit.state() == "final"
