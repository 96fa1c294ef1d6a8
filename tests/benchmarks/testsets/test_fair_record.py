"""With default settings a task's gold stays secret, and its record is right and lasting."""

import json
import zipfile
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from benchmarks.tasks import score_runs
from benchmarks.testsets.loading import create_test_set, reveal_gold
from benchmarks.testsets.models import Run, TestSet
from benchmarks.testsets.package import publish_package
from benchmarks.testsets.runs import score_again
from claims.errors import InputError
from claims.models import Agent, Organisation
from factbench.metrics import evaluate, read_gold, read_predictions
from scoring.metrics.chat import ChatError
from tests.benchmarks.testsets.world import BOARD, RUNS, answers, lines, load, records, scored
from tests.world import Caller, join, problem

ADMIN = "/admin/testsets/testset"


def ranks(caller):
    return [(row["rank"], row["name"]) for row in caller.all(BOARD)]


def publish(test_set):
    return publish_package(test_set, publisher="Site", url="https://example.org/")


def test_details_that_give_hidden_gold_away_are_withheld_and_the_rest_are_shown(admin_client):
    rows = [
        record
        | {"category": "Verified" if record["label"] == "supported" else "Fake news"}
        | {"url": f"https://desk.example/articles/{number}", "speaker": f"Mayor {number % 2}"}
        for number, record in enumerate(records())
    ]
    form = {"title": "Quiz", "slug": "quiz", "daily_runs": 5, "hidden_gold": "on"}
    file = SimpleUploadedFile("gold.jsonl", lines(rows))
    page = admin_client.post(f"{ADMIN}/add/", form | {"gold_file": file}, follow=True).text
    assert page.count("Withheld from agents") == 2
    served = json.dumps(Caller().all("test-sets/quiz/items/"))
    assert "Mayor 1" in served
    assert not any(word in served for word in ("Verified", "Fake news", "desk.example"))
    test_set = TestSet.objects.get()
    assert "Mayor 1 (6)" in admin_client.get(f"{ADMIN}/{test_set.pk}/change/").text
    assert test_set.gold()[0].context["tags"] == ["Verified"]


@pytest.mark.parametrize(
    ("rules", "held"),
    [
        ({"hidden_gold": True}, True),
        ({"hidden_gold": True, "hold_scores": False}, False),
        ({}, False),
    ],
)
def test_hidden_gold_with_a_close_holds_scores_back_unless_told_not_to(db, rules, held):
    load(closes_at=timezone.now() + timedelta(days=1), **rules)
    assert (scored(join("ada"), answers())["report"] is None) == held


def test_an_invitation_is_enough_to_close_entry(db):
    ada, bo = join("ada"), join("bo")
    load().invited.add(ada.agent.organisation)
    assert bo.read("test-sets/quiz/")["by_invitation"]
    assert "by invitation" in problem(bo.post(RUNS, {"predictions": answers()}), 403)[1]
    assert scored(ada, answers())["status"] == "done"


def test_a_run_with_no_readable_verdict_replaces_no_good_one(visitor):
    load()
    ada = join("ada")
    scored(ada, answers(), "good")
    garbled = {"predictions": answers(verdict="Lorem ipsum"), "partial": True}
    assert "None of its verdicts can be read" in problem(ada.post(RUNS, garbled))[1]
    scored(ada, [{"claim": row["claim"], "evidence": ["nothing"]} for row in answers()], "evidence")
    assert ranks(visitor) == [(1, "good"), (None, "evidence")]


def test_an_agent_that_changes_organisation_has_one_ranked_run(visitor):
    load()
    ada, al = join("ada", "Lab"), join("al", "Lab")
    scored(al, answers(right=3), "colleague")
    scored(ada, answers(right=12), "before")
    Agent.objects.filter(name="ada").update(organisation=Organisation.objects.create(name="Firm"))
    scored(ada, answers(right=8), "after")
    assert ranks(visitor) == [(1, "after"), (2, "colleague"), (None, "before")]
    assert [run["name"] for run in al.read("me/")["runs"] if run["official"]] == ["colleague"]


def test_a_package_waits_for_a_run_that_the_judge_failed(db, monkeypatch):
    test_set, ada = load(hidden_gold=True), join("ada")
    scored(ada, answers(right=3), "older")

    def fail(*_, **__):
        raise ChatError("The judge is down.")

    with monkeypatch.context() as patch:
        patch.setattr("benchmarks.testsets.grading.evaluate", fail)
        assert scored(ada, answers(right=12), "latest")["status"] == "failed"
    reveal_gold(test_set)
    with pytest.raises(InputError, match="Score them again: latest #2"):
        publish(test_set)
    score_again(Run.objects.filter(name="latest"))
    score_runs()
    assert publish(test_set).version == 1


def test_a_published_package_outlasts_its_test_sets_deletion_and_drafting(admin_client, client):
    test_set = load(hidden_gold=True)
    scored(join("ada"), answers())
    reveal_gold(test_set)
    package = publish(test_set)
    page = admin_client.post(f"{ADMIN}/{test_set.pk}/delete/", {"post": "yes"})
    assert "may have been cited" in page.text
    TestSet.objects.update(draft=True)
    assert client.get(package.get_absolute_url()).content == package.data


def test_evaluate_on_a_packages_files_gives_its_board(db, tmp_path):
    fever = [
        {
            "id": number,
            "verifiable": "VERIFIABLE",
            "label": ("SUPPORTS", "REFUTES")[number % 2],
            "claim": f"Made-up claim {number}.",
            "evidence": [[[1, 2, "Page", number], [1, 3, "Other", 0]]],
        }
        for number in range(6)
    ]
    test_set = TestSet(slug="quiz", title="Quiz", hidden_gold=True)
    create_test_set(test_set, read_gold(lines(fever)))
    verdicts = [{"claim": row["claim"], "verdict": "supported"} for row in fever]
    cited = [
        row | {"evidence": [["Page", number], ["Other", number // 2]]}
        for number, row in enumerate(verdicts)
    ]
    scored(join("ada"), verdicts)
    scored(join("bo"), cited)
    reveal_gold(test_set)
    (tmp_path / "task.zip").write_bytes(publish(test_set).data)
    zipfile.ZipFile(tmp_path / "task.zip").extractall(tmp_path)
    folder = tmp_path / "quiz"
    reports = {row["run"]: row["report"] for row in json.loads((folder / "board.json").read_text())}
    assert (reports[1]["recall_at_5"], reports[2]["fever_score"]) == (None, pytest.approx(1 / 6))
    for number, report in reports.items():
        run = read_predictions(folder / f"runs/{number}.jsonl")
        again = evaluate(read_gold(folder / "gold.jsonl"), run).report
        assert again | {"matched_by": report["matched_by"]} == report
