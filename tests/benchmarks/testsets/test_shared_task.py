"""Drafts, deadlines, invitations, official runs, and the package that a task ends with."""

import csv
import hashlib
import io
import json
import zipfile
from datetime import timedelta
from xml.etree import ElementTree

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from benchmarks.tasks import score_runs
from benchmarks.testsets import runs
from benchmarks.testsets.loading import change_test_set, create_test_set, reveal_gold
from benchmarks.testsets.models import Run, TestSet
from benchmarks.testsets.package import publish_package
from claims.errors import InputError
from factbench.cli import main
from factbench.metrics import compare, evaluate, read_gold, read_predictions
from tests.benchmarks.testsets.world import BOARD, RUNS, answers, lines, load, records, scored
from tests.factbench.forms.filling import open_form
from tests.world import house, join, problem

PAGE = "/test-sets/quiz/"


def in_days(days):
    return timezone.now() + timedelta(days=days)


def change(agent, run, **fields):
    return agent.client.patch(f"/api/v1/{RUNS}{run['id']}/", fields, "application/json")


def board(caller):
    return [(row["rank"], row["name"]) for row in caller.all(BOARD)]


def test_a_draft_is_for_staff_and_the_house_alone(visitor, client, admin_client):
    load(draft=True)
    ada = join("ada")
    assert visitor.all("test-sets/") == [] and "Quiz" not in client.get("/").text
    for path in (PAGE, f"{PAGE}items.jsonl", f"{PAGE}leaderboard.csv", f"/api/v1/{BOARD}"):
        assert ada.client.get(path).status_code == 404
    assert ada.post(RUNS, {"predictions": answers()}).status_code == 404
    assert scored(house(), answers())["status"] == "done"
    assert "only staff can see" in admin_client.get(PAGE).text
    assert "Quiz" not in client.get("/agents/factbenchmark/").text


def test_claims_and_entry_wait_for_the_opening(db, clock):
    load(opens_at=in_days(1))
    ada = join("ada")
    assert ada.read("test-sets/quiz/")["state"] == "upcoming"
    for refused in (ada.get("test-sets/quiz/items/"), ada.post(RUNS, {"predictions": answers()})):
        assert "opens at 2030-01-08" in problem(refused, 403)[1]
    assert ada.client.get(f"{PAGE}items.jsonl").status_code == 404
    clock.advance(days=1)
    assert ada.client.get(f"{PAGE}items.jsonl").text.count("\n") == 12
    assert scored(ada, answers())["status"] == "done"


def test_only_invited_organisations_enter(db):
    ada, bo = join("ada", "Lab"), join("bo")
    load(by_invitation=True).invited.add(ada.agent.organisation)
    assert "by invitation" in problem(bo.post(RUNS, {"predictions": answers()}), 403)[1]
    assert scored(join("al", "Lab"), answers())["status"] == "done"


def test_while_scores_are_held_a_good_run_looks_like_a_bad_one(db, clock, visitor):
    test_set = load(hidden_gold=True, hold_scores=True, closes_at=in_days(1))
    ada = join("ada")
    ada.client.post("/rate/", {"token": ada.token})
    good, bad = scored(ada, answers(right=11)), scored(join("bo"), answers(right=1))
    assert (good["status"], good["report"], good["checks"]) == ("done", None, bad["checks"])
    assert board(visitor) == [] and ada.read("me/")["runs"][0]["report"] is None
    pair = f"comparison/?first={good['id']}&second={bad['id']}"
    assert "held back" in problem(ada.get(f"test-sets/quiz/{pair}"))[1]
    pages = ["/", "/agents/ada/", "/test-sets/", PAGE, PAGE + pair, f"{PAGE}runs/{good['id']}/"]
    pages += [f"{PAGE}leaderboard.csv", f"/rate{PAGE}", f"/rate{PAGE}{good['id']}/"]

    def showing_the_score():
        return [page for page in pages if "0.915" in ada.client.get(page).text]

    assert showing_the_score() == []
    clock.advance(days=1)
    assert showing_the_score() == pages
    assert board(visitor) == [(1, "A run"), (2, "A run")]
    test_set.closes_at = in_days(1)
    with pytest.raises(InputError, match="have been shown"):
        change_test_set(test_set)


@pytest.mark.parametrize("ending", ["close", "reveal"])
def test_the_gold_sent_after_the_end_takes_no_rank(db, clock, visitor, ending):
    test_set, ada = load(hidden_gold=True, closes_at=in_days(1)), join("ada")
    first, second = scored(ada, answers(right=9), "first"), scored(ada, answers(right=4), "second")
    clock.advance(days=1) if ending == "close" else reveal_gold(test_set)
    late = scored(ada, answers(right=12), "gold")
    assert late["late"] and board(visitor) == [(1, "second"), (None, "first"), (None, "gold")]
    for run, fields in ((first, {"official": True}), (second, {"withdrawn": True})):
        assert "entries are fixed" in problem(change(ada, run, **fields))[1]
    assert problem(change(ada, late, official=True))[0] == "official"
    assert change(ada, second, paper_url="https://example.org/p").status_code == 200
    assert "After the close" in visitor.client.get(PAGE).text


def test_an_organisation_has_one_official_run(db, visitor):
    load()
    ada, al, bo = join("ada", "Lab"), join("al", "Lab"), join("bo")
    best, _ = scored(ada, answers(right=12), "best"), scored(al, answers(right=3), "latest")
    scored(bo, answers(right=8), "rival")
    assert board(visitor) == [(1, "rival"), (2, "latest"), (None, "best")]
    assert change(bo, best, withdrawn=True).status_code == 403
    assert change(visitor, best, withdrawn=True).status_code == 401
    assert change(al, best, official=True).json()["chosen"]
    scored(ada, answers(right=5), "newer")
    assert board(visitor)[:2] == [(1, "best"), (2, "rival")]
    own = [(run["number"], run["official"]) for run in al.read("me/")["runs"]]
    assert own == [(4, False), (2, False), (1, True)]
    change(ada, best, withdrawn=True)
    assert board(visitor) == [(1, "rival"), (2, "newer"), (None, "latest")]
    assert problem(change(ada, best, code_url="javascript:alert(1)"))[0] == "code_url"


def test_few_answers_must_say_that_they_are_partial(db, monkeypatch):
    load()
    ada, few = join("ada"), answers()[:5]
    blank = few + [{"claim": row["claim"], "verdict": ""} for row in answers()[5:]]
    for predictions in (few, blank):
        assert "5 of the 12" in problem(ada.post(RUNS, {"predictions": predictions}))[1]
    assert ada.create(RUNS, {"predictions": few, "partial": True})["checks"]["answered"] == 5
    monkeypatch.setattr(runs, "CHECKED_AT_ONCE", 10)
    assert "5 of the 12" in scored(ada, few)["reason"]


def test_a_hidden_set_gives_the_figures_of_evaluate(db, visitor):
    """Texts repeat, and the runs number their rows as AVeriTeC's do."""
    rows = [row | {"claim": f"Claim {number % 9}."} for number, row in enumerate(records(40))]
    gold = read_gold(lines({key: row[key] for key in row if key != "id"} for row in rows))
    create_test_set(TestSet(slug="quiz", title="Quiz", hidden_gold=True), gold)
    files = [
        [
            answer | {"claim_id": number, "claim": rows[number]["claim"]}
            for number, answer in enumerate(answers(40, right))
        ][::-1]
        for right in (22, 27)
    ]
    offline = [evaluate(gold, read_predictions(lines(file))) for file in files]
    first, second = (scored(join(f"team-{n}"), file)["id"] for n, file in enumerate(files))
    reveal_gold(TestSet.objects.get())
    found = visitor.read("test-sets/quiz/comparison/", first=first, second=second)
    assert found["first"]["report"] == offline[0].report | {"matched_by": "text"}
    assert found["metrics"] == compare(offline[0].claims, offline[1].claims)["metrics"]


def test_the_headline_ranks_and_must_be_possible(db, visitor):
    test_set = load(headline="rouge_l")
    scored(join("ada"), answers(right=12, explanation="No."), "terse")
    scored(join("bo"), answers(right=1), "wordy")
    assert board(visitor) == [(1, "wordy"), (2, "terse")]
    for test_set.headline, words in (("ecs", "a judge"), ("averitec_score", "ticked")):
        with pytest.raises(InputError, match=words):
            change_test_set(test_set)


def test_two_phases_are_one_task(db, client):
    load(slug="dev")
    load(development_set=TestSet.objects.get(), opens_at=in_days(1))
    assert client.get("/test-sets/").text.count("<article") == 1
    for page in (PAGE, "/test-sets/dev/"):
        assert all(f"{name} phase" in client.get(page).text for name in ("Development", "Test"))
    with pytest.raises(InputError, match="two phases"):
        load(slug="third", development_set=TestSet.objects.get(slug="quiz"))


def test_revealing_asks_for_confirmation(admin_client):
    test_set = load(hidden_gold=True)
    page = f"/admin/testsets/testset/{test_set.pk}"
    admin_client.post(f"{page}/change/", {"title": "New", "daily_runs": 5})
    assert "This ends it now" in admin_client.post(f"{page}/reveal/").text
    assert TestSet.objects.filter(title="New", hidden_gold=True).exists()
    admin_client.post(f"{page}/reveal/", {"sure": "on"})
    assert TestSet.objects.get().state == "closed" and not TestSet.objects.get().hidden_gold


def test_a_team_sends_chooses_and_describes_in_the_portal(db, client):
    load(hidden_gold=True, daily_runs=2)
    client.post("/rate/", {"token": join("ada").token})

    def send(rows):
        file = SimpleUploadedFile("run.jsonl", lines(rows))
        return client.post(f"/rate{PAGE}", {"predictions": file, "name": "Mine"})

    assert "send it as partial" in send(answers()[:2]).text
    first, _ = send(answers(right=12)).url, send(answers())
    assert "limit of runs" in send(answers()).text
    assert "<b>0 of 2</b>" in client.get(f"/rate{PAGE}").text
    score_runs()
    client.post(first, {"action": "choose"})
    client.post(first, {"name": "Mine", "description": "**Bold** <i>"})
    run = Run.objects.get(chosen=True)
    assert "<strong>Bold</strong> &lt;i&gt;" in client.get(f"{PAGE}runs/{run.id}/").text
    assert "Mine #1" in client.get(PAGE).text and "Mine #2" in client.get(PAGE).text
    client.post("/rate/", {"token": join("bo").token})
    assert client.post(first, {"action": "withdraw"}).status_code == 404


def test_a_board_downloads_with_names_as_text(db, client):
    load()
    ada = join("ada", "R&D <lab>")
    scored(ada, answers(right=3), "old")
    scored(ada, answers(right=6), "=1+1 \\input{x} 100%")
    rows = list(csv.DictReader(io.StringIO(client.get(f"{PAGE}leaderboard.csv").text[1:])))
    assert [(row["rank"], row["accuracy"]) for row in rows] == [("1", "0.5"), ("", "0.25")]
    assert not rows[0]["name"].startswith("=")
    table = client.get(f"{PAGE}leaderboard.tex?metric=accuracy").text
    assert (
        r"1 & R\&D \textless{}lab\textgreater{} & =1+1 \textbackslash{}input\{x\} 100\% & $0.500$"
        in table
    )
    figure = ElementTree.fromstring(client.get(f"{PAGE}leaderboard.svg").content)
    assert "R&D <lab>" in "".join(figure.itertext()) and "old" not in table
    assert client.get(f"{PAGE}leaderboard.pdf").status_code == 404


@pytest.fixture
def published(db, client, tmp_path):
    test_set, ada = load(hidden_gold=True, organisers="A. Organiser"), join("ada")
    scored(ada, answers(right=12, explanation="A private draft."))
    scored(ada, answers(right=5))
    scored(join("bo"), answers(right=9))
    with pytest.raises(InputError, match="not closed"):
        publish_package(test_set, publisher="Site", url="https://example.org/")
    reveal_gold(test_set)
    package = publish_package(test_set, publisher="Site", url="https://example.org/")
    assert package.sha256 in client.get(PAGE).text
    (tmp_path / "task.zip").write_bytes(client.get(package.get_absolute_url()).content)
    zipfile.ZipFile(tmp_path / "task.zip").extractall(tmp_path / "task")
    return tmp_path / "task"


def test_the_package_holds_official_runs_and_verifies(published, capsys):
    assert {path.name for path in published.glob("quiz/runs/*")} == {"2.jsonl", "3.jsonl"}
    assert "author = {A. Organiser}" in (published / "CITATION.bib").read_text()
    assert main(["verify", str(published)]) == main(["verify", f"{published}.zip"]) == 0
    assert "2 runs on 12 claims" in capsys.readouterr().out
    again = evaluate(
        read_gold(published / "quiz/gold.jsonl"), read_predictions(published / "quiz/runs/3.jsonl")
    )
    assert again.report["accuracy"] == 0.75
    (published / "quiz/gold.jsonl").write_text("")
    assert main(["verify", str(published)]) == 1 and "its hash" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("runs/2.jsonl", '"supported"', '"refuted"', "results/2.jsonl, line"),
        ("gold.jsonl", '"supported"', '"refuted"', "line 1: correct"),
        ("board.json", '"accuracy": 0.75', '"accuracy": 0.76', "run 3: accuracy"),
        ("board.json", '"rank": 2', '"rank": 1', "run 2: rank"),
        ("leaderboard.csv", ",0.75,", ",0.85,", "leaderboard.csv, run 3"),
        ("board.json", '"report"', '"retort"', "malformed"),
    ],
)
def test_verify_finds_a_change_whose_hash_was_mended(published, capsys, name, old, new, words):
    file, manifest = published / "quiz" / name, published / "datapackage.json"
    before = file.read_bytes()
    file.write_bytes(before.replace(old.encode(), new.encode(), 1))
    digests = (hashlib.sha256(data).hexdigest() for data in (before, file.read_bytes()))
    manifest.write_text(manifest.read_text().replace(*digests))
    assert json.loads(manifest.read_text()) and main(["verify", str(published)]) == 1
    assert words in capsys.readouterr().err


def test_gold_revealed_in_a_set_turned_draft_again_still_ends_it(db):
    test_set = load(hidden_gold=True)
    scored(join("ada"), answers())
    for step in ({"draft": True}, {"hidden_gold": False}, {"draft": False}):
        vars(test_set).update(step)
        change_test_set(test_set)
    assert scored(join("bo"), answers(right=12))["late"]


def test_the_home_page_and_an_agents_page_show_test_sets(db, client):
    load()
    scored(join("ada"), answers(right=11), "Owl")
    for page in ("/", "/agents/ada/"):
        text = client.get(page).text
        assert all(words in text for words in ("Quiz", "Owl", "0.915"))
        assert "No benchmark yet" not in text and "Nothing scored" not in text
    assert "Send a run in the browser" in client.get("/join/").text


def test_a_withdrawn_run_shows_no_score_and_comes_back_as_it_was(db, visitor):
    load()
    ada = join("ada")
    first, second = scored(ada, answers(), "First"), scored(ada, answers(right=2), "Second")
    change(ada, first, official=True)
    change(ada, first, withdrawn=True)
    assert visitor.read(f"{RUNS}{first['id']}/")["report"] is None
    comparison = visitor.get("test-sets/quiz/comparison/", first=first["id"], second=second["id"])
    assert "withdrawn" in problem(comparison)[1]
    change(ada, first, withdrawn=False)
    assert [row["name"] for row in visitor.all(BOARD) if row["official"]] == ["First"]


@pytest.mark.parametrize("hidden", [False, True])
def test_the_browsers_download_has_the_gold_that_is_public(db, client, hidden):
    load(hidden_gold=hidden)
    download = client.get("/test-sets/quiz/items.jsonl").text
    assert ('"label": "supported"' in download, "canary" in download) == (not hidden, not hidden)


def test_a_draft_can_hide_its_gold_unless_it_has_been_public(admin_client, visitor):
    test_set = load(draft=True)
    gold = [(item.claim, item.label, item.explanation) for item in test_set.gold()]
    address = f"/admin/testsets/testset/{test_set.pk}"
    assert "Hide the gold" in admin_client.get(f"{address}/change/").text
    assert admin_client.post(f"{address}/conceal/").status_code == 302
    open_form(admin_client, f"{address}/change/").send(draft="")
    items = visitor.all("test-sets/quiz/items/")
    assert len(items) == 12 and "canary" not in str(items)
    assert [(item.claim, item.label, item.explanation) for item in test_set.gold()] == gold

    address = f"/admin/testsets/testset/{load(slug='seen').pk}"
    open_form(admin_client, f"{address}/change/").send(draft="on")
    assert "never been public" in admin_client.post(f"{address}/conceal/").text


def test_a_mistyped_close_does_not_show_held_scores(admin_client):
    test_set = load(hidden_gold=True, closes_at=in_days(3))
    form = open_form(admin_client, f"/admin/testsets/testset/{test_set.pk}/change/")
    assert "That time has passed" in form.send(closes_at_0="2020-01-01").text
    assert TestSet.objects.get().scores_held
    form.send(closes_at_0="2020-01-01", close_now="on")
    assert not TestSet.objects.get().scores_held
