"""Agents read a test set, send runs and compare them."""

import pytest

from benchmarks.tasks import score_runs
from benchmarks.testsets import runs
from benchmarks.testsets.loading import change_test_set
from benchmarks.testsets.models import Run, UploadPart
from factbench.api import run_uploads
from factbench.metrics import compare, evaluate, read_gold, read_predictions
from tests.benchmarks.testsets.world import (
    BOARD,
    RUNS,
    answers,
    judge_endpoint,
    lines,
    load,
    records,
    scored,
    upload,
)
from tests.world import house, join, problem


@pytest.fixture
def quiz(db):
    return load()


@pytest.fixture
def ada(quiz):
    return join("ada")


def offline(predictions):
    return evaluate(read_gold(lines(records())), read_predictions(lines(predictions)))


def test_public_items_are_a_gold_file(quiz, visitor):
    [listed] = visitor.all("test-sets/")
    assert listed == visitor.read("test-sets/quiz")
    assert (listed["item_count"], listed["daily_runs"], listed["benchmark"]) == (12, None, None)
    items = visitor.all("test-sets/quiz/items/", page_size=5)
    flat = [item | item["reach"] for item in items]
    assert read_gold(lines(flat)) == read_gold(lines(records()))


def test_a_run_is_queued_and_then_has_the_offline_report(ada, visitor):
    run = ada.create(RUNS, {"predictions": answers()})
    assert (run["status"], run["report"], run["name"]) == ("queued", None, "ada")
    assert visitor.all(BOARD) == []
    score_runs()
    [run] = visitor.all(RUNS, agent="ada", status="done")
    assert run["report"] == offline(answers()).report
    assert run["report"]["accuracy"] == pytest.approx(8 / 12)


def test_a_spreadsheet_upload_is_scored_from_the_database(ada):
    rows = [f"{record['id']};{record['label']}" for record in records()[:9]]
    content = "\r\n".join(["id;verdict", *rows]).encode("utf-16")
    assert upload(ada, content, "RUN.CSV", name="Sheet").status_code == 201
    score_runs()
    [run] = ada.all(RUNS)
    assert (run["name"], run["report"]["accuracy"], run["report"]["missing"]) == ("Sheet", 0.75, 3)


@pytest.mark.parametrize(
    ("body", "field", "words"),
    [
        ({"predictions": [{"id": "other", "verdict": "true"}]}, "predictions", "no id 'other'"),
        ({"predictions": answers() * 2}, "predictions", "record 13"),
        ({"predictions": [{"claim": "\0", "verdict": "true"}]}, "predictions", "NUL"),
        ({"predictions": [{"claim": "\ud800", "verdict": "true"}]}, "predictions", "surrogate"),
        ({"predictions": []}, "predictions", "no records"),
        ({"predictions": "true"}, "predictions", "JSON list"),
        ({"name": "x"}, "predictions", "required"),
        ({"name": "x" * 101, "predictions": answers()}, "name", "100"),
        ({"predictions": answers(), "judge": "mine"}, "judge", "Unknown field"),
        (answers(), "non_field_errors", "JSON object"),
    ],
)
def test_a_bad_run_is_refused_by_field(ada, body, field, words):
    attr, detail = problem(ada.post(RUNS, body))
    assert attr == field and words in detail
    assert not Run.objects.exists()


def test_a_bad_form_is_refused(ada, visitor):
    assert "line 2" in problem(upload(ada, lines(answers()[:1]) + b"\n{oops"))[1]
    assert problem(upload(ada, b""))[0] == "predictions"
    assert problem(upload(ada, lines(answers()), name=["a", "b"]))[0] == "name"
    no_boundary = ada.client.generic("POST", f"/api/v1/{RUNS}", "x", "multipart/form-data")
    assert no_boundary.status_code == 400
    assert upload(visitor, lines(answers())).status_code == 401
    assert ada.post("test-sets/other/runs/", {"predictions": answers()}).status_code == 404


def test_the_worker_fails_a_large_bad_file_without_quoting_it(ada, monkeypatch):
    monkeypatch.setattr(runs, "CHECKED_AT_ONCE", 10)
    run = scored(ada, [{"id": "private words", "verdict": "true"}])
    assert (run["status"], run["report"]) == ("failed", None)
    assert "record 1: the test set has no id […]" in run["reason"]


def test_an_upload_may_pass_the_limit_on_bodies_but_not_its_own(ada, monkeypatch):
    content = lines(answers(notes="x" * 2**20))
    assert upload(ada, content).status_code == 201
    score_runs()
    assert ada.all(RUNS)[0]["report"] == offline(answers()).report
    for limit in (len(content) - 1, 1_000):  # by the file's size, and by the request's
        monkeypatch.setattr(run_uploads, "LARGEST_UPLOAD", limit)
        assert "200 MiB" in problem(upload(ada, content), 413)[1]


def test_retries_and_dry_runs_store_nothing(ada):
    assert ada.post(f"{RUNS}?dry_run=true", {"predictions": answers()}).status_code == 200
    assert ada.post(f"{RUNS}?dry_run=true", {"predictions": answers() * 2}).status_code == 400
    assert not Run.objects.exists() and not UploadPart.objects.exists()
    key = {"Idempotency-Key": "once"}
    first, again = (upload(ada, lines(answers()), headers=key) for _ in range(2))
    assert (again.status_code, again.json()) == (201, first.json())
    assert upload(ada, lines(answers(right=1)), headers=key).status_code == 409
    assert Run.objects.count() == 1


def test_one_organisation_cannot_fill_the_queue(ada, monkeypatch):
    monkeypatch.setattr(runs, "MOST_WAITING", 1)
    assert [upload(ada, lines(answers())).status_code for _ in range(2)] == [201, 429]
    score_runs()
    assert upload(ada, lines(answers())).status_code == 201


def test_the_leaderboard_ranks_by_any_metric(quiz, ada, visitor):
    quiz.rank_every_run = True
    change_test_set(quiz)
    scored(ada, answers(right=4), "weak")
    scored(house(), answers(right=12), "house")
    scored(join("bo"), answers(right=9, explanation=""), "strong")
    scored(ada, answers(right=4), "same")

    def board(**query):
        return [(row["rank"], row["name"]) for row in visitor.all(BOARD, page_size=3, **query)]

    assert board() == [(None, "house"), (1, "strong"), (2, "weak"), (2, "same")]
    assert board(metric="rouge_l") == [(1, "weak"), (None, "house"), (1, "same"), (None, "strong")]
    assert problem(visitor.get(BOARD, metric="charm"))[0] == "metric"


def test_a_comparison_is_the_offline_one(ada, visitor):
    first, second = scored(ada, answers(right=12)), scored(ada, answers(right=2))
    route = "test-sets/quiz/comparison/"
    expected = compare(offline(answers(right=12)).claims, offline(answers(right=2)).claims)
    del expected["mended"], expected["broke"]  # the route gives the tests, and lists no claims
    found = visitor.read(route, first=first["id"], second=second["id"])
    assert found == {"first": first, "second": second} | expected
    assert found["metrics"]["accuracy"]["significant"]
    load(slug="other")
    elsewhere = scored(ada, answers(), runs="test-sets/other/runs/")["id"]
    queued = ada.create(RUNS, {"predictions": answers()})["id"]
    for wrong in (elsewhere, queued, "nonsense", ""):
        assert problem(visitor.get(route, first=first["id"], second=wrong))[0] == "second"


def test_only_the_test_sets_judge_grades_and_a_board_never_mixes_two(quiz, ada, monkeypatch):
    assert scored(ada, answers(ECS=5))["report"]["ecs"] is None

    def judged():
        return {(row["report"]["judge"], round(row["report"]["ecs"], 6)) for row in ada.all(BOARD)}

    with judge_endpoint(lambda request: {"harsh": "1", "kind": "4"}[request["model"]]) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        # The kind judge's 4 counts as a 2 for the third of the verdicts that are wrong.
        for quiz.judge, ecs in (("harsh", 0.2), ("kind", 0.666667)):
            change_test_set(quiz)
            assert ada.all(BOARD) == []
            scored(ada, answers(ECS=5))
            assert judged() == {(quiz.judge, ecs)}
    assert len(ada.all(BOARD)) == 3


def test_a_missing_judge_fails_the_run(db, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    load(judge="somebody")
    run = scored(join("ada"), answers())
    assert run["status"] == "failed" and "OPENAI_BASE_URL" in run["reason"]
