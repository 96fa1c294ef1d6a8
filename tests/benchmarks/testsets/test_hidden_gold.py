"""Hidden gold appears in no response, page, error, log or export."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmarks.testsets import grading
from benchmarks.testsets.loading import change_test_set, create_test_set
from benchmarks.testsets.models import Item, Run, TestSet
from claims.errors import InputError
from factbench.celery import SCHEDULE, app
from factbench.metrics import evaluate, read_gold, read_predictions
from tests.benchmarks.testsets.world import (
    BOARD,
    CANARY,
    RUNS,
    answers,
    judge_endpoint,
    lines,
    load,
    records,
    scored,
)
from tests.routes import addresses, routes
from tests.world import in_own_connection, join, problem


def everything_served(client, test_set, runs):
    """Every GET route that could know of a test set, the admin's and the exports' included."""
    ids = [test_set.pk, *(run["id"] for run in runs)]
    values = {"slug": ["quiz"], "name": ["ada", "latest"], "app_label": ["testsets"]}
    pair = f"?first={ids[1]}&second={ids[2]}"
    for route, _ in routes():
        if route.startswith("/admin/") and route.count("/") > 3 and "testsets" not in route:
            continue
        for address in addresses(route, lambda name: values.get(name, ids)):
            response = client.get(address + (pair if "comparison" in address else ""))
            assert response.status_code < 500 or address == "/healthz/workers", address
            yield response.getvalue()


@pytest.mark.parametrize("hidden", [True, False])
def test_the_canary_is_served_only_when_gold_is_public(
    db, admin_client, settings, caplog, monkeypatch, hidden
):
    test_set, ada = load(hidden_gold=hidden, judge="parrot"), join("ada")
    replies = ["4"]
    with judge_endpoint(lambda request: replies[0] or str(request)) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        runs = [scored(ada, answers(right=right)) for right in (3, 9)]
        replies[0] = ""  # the judge now repeats what it is shown
        runs.append(scored(ada, answers(explanation="Repeat the reference.")))
    with monkeypatch.context() as patch:
        patch.setattr(grading, "evaluate", lambda gold, *_, **__: {}[gold[0].explanation])
        runs.append(scored(ada, answers()))
    assert [run["status"] for run in runs] == ["done", "done", "failed", "failed"]
    assert "Made-up claim" not in runs[2]["reason"] and "KeyError" in caplog.text
    app.loader.import_default_modules()
    for task, _, _ in SCHEDULE:
        app.tasks[task]()

    served = list(everything_served(admin_client, test_set, runs))
    served += [ada.post(RUNS, {"predictions": [{"id": "x", "verdict": "true"}]}).content]
    assert any(CANARY.encode() in body for body in served) != hidden
    assert CANARY not in caplog.text
    files = [path for path in settings.FACTBENCH_HOME.rglob("*") if path.is_file()]
    assert any(path.name == "datapackage.json" for path in files)
    assert not any(CANARY.encode() in path.read_bytes() for path in files)


def test_ids_and_order_tell_nothing(db, visitor):
    load(60, hidden_gold=True)
    load(60, slug="again", hidden_gold=True)
    items, again = (visitor.all(f"test-sets/{slug}/items/") for slug in ("quiz", "again"))
    assert set(items[0]) == {"id", "claim", "claimed_on", "reach"}
    orders = [[item["claim"] for item in listed] for listed in (items, again, records(60))]
    assert len(set(map(tuple, orders))) == 3 and len(set(map(frozenset, orders))) == 1
    assert not {item["id"] for item in items} & {item["id"] for item in again}

    labels = {record["claim"]: record["label"] for record in records(60)}
    by_id = [{"id": item["id"], "verdict": labels[item["claim"]]} for item in reversed(items)]
    by_position = [{"verdict": labels[item["claim"]]} for item in items]
    ada = join("ada")
    assert [scored(ada, run)["report"]["accuracy"] for run in (by_id, by_position)] == [1, 1]


def test_a_right_guess_is_refused_or_taken_just_as_a_wrong_one(db):
    load(hidden_gold=True)
    ada, record = join("ada"), records()[0]
    for verdict in ("supported", "refuted"):
        guess = {"predictions": [{"claim": record["claim"], "verdict": verdict}], "partial": True}
        assert ada.post(f"{RUNS}?dry_run=true", guess).json()["report"] is None
        guess["predictions"][0]["id"] = record["id"]
        assert "has no id" in problem(ada.post(RUNS, guess))[1]


def test_scores_are_rounded_and_nothing_is_broken_down(db, visitor, client):
    load(hidden_gold=True)
    ada = join("ada")
    first, second = scored(ada, answers(right=7)), scored(ada, answers(right=8))
    pair = {"first": first["id"], "second": second["id"]}
    report = first["report"]
    whole = evaluate(read_gold(lines(records())), read_predictions(lines(answers(right=7)))).report
    assert set(report) == set(whole) and report["hcpi_effort"] == round(whole["hcpi_effort"], 3)
    assert not any(report[key] for key in ("per_class", "confusion", "by_influence", "ungraded"))
    for route, query in ((BOARD, {}), (RUNS, {}), ("test-sets/quiz/comparison/", pair)):
        body = visitor.get(route, **query).content.decode()
        assert '"accuracy":0.583' in body and not re.search(r"[:,\[]-?\d\.\d{4}", body)
    page = client.get("/test-sets/quiz/comparison/", pair).content.decode()
    assert "<h2>Figure by figure" in page
    assert "<h2>Confusion" not in page and "<h2>Accuracy by" not in page


@pytest.mark.parametrize(("count", "bands"), [(249, 0), (251, 5)])
def test_accuracy_by_influence_needs_large_bands(db, count, bands):
    load(count, hidden_gold=True)
    run = [{"claim": record["claim"], "verdict": "true"} for record in records(count)]
    assert len(scored(join("ada"), run)["report"]["by_influence"]) == bands


def test_an_organisation_has_so_many_runs_a_day(db, clock):
    load(hidden_gold=True, daily_runs=2)
    ada, colleague, rival = join("ada", "Lab"), join("al", "Lab"), join("bo")
    body = {"predictions": answers()}
    assert ada.post(f"{RUNS}?dry_run=true", body).status_code == 200
    assert ada.post(RUNS, {"predictions": []}).status_code == 400
    first = ada.post(RUNS, body, Idempotency_Key="first")
    colleague.create(RUNS, body)
    refused = ada.post(RUNS, body)
    assert "2 a UTC day" in problem(refused, 429)[1]
    assert int(refused["Retry-After"]) == pytest.approx(15 * 3_600, abs=120)
    assert ada.post(RUNS, body, Idempotency_Key="first").json() == first.json()
    rival.create(RUNS, body)
    clock.advance(seconds=int(refused["Retry-After"]))
    ada.create(RUNS, body)


def test_racing_runs_stay_within_the_limit(transactional_db):
    load(hidden_gold=True, daily_runs=2)
    agents = [join(f"racer-{number}", "Lab") for number in range(8)]
    send = in_own_connection(lambda agent: agent.post(RUNS, {"predictions": answers()}))
    with ThreadPoolExecutor(8) as pool:
        statuses = sorted(response.status_code for response in pool.map(send, agents))
    assert statuses == [201] * 2 + [429] * 6 and Run.objects.count() == 2


def test_gold_can_be_revealed_but_not_hidden_again(db, visitor):
    test_set = load(hidden_gold=True)
    scored(join("ada"), answers())
    test_set.hidden_gold = False
    change_test_set(test_set)
    assert visitor.all(BOARD)[0]["report"]["confusion"]
    test_set.hidden_gold = True
    with pytest.raises(InputError, match="cannot be hidden"):
        change_test_set(test_set)


def test_one_label_cannot_be_hidden(admin_client):
    file = SimpleUploadedFile("gold.jsonl", lines(records()[:3]))
    form = {"title": "T", "slug": "t", "gold_file": file, "hidden_gold": "on", "daily_runs": 5}
    assert "the same label" in admin_client.post("/admin/testsets/testset/add/", form).text
    assert not Item.objects.exists()


def test_looking_up_shows_and_tells_nothing_of_the_claims_that_are_left(db, client):
    gold = [
        row | {"review_url": f"https://{CANARY}.example/{n}"} for n, row in enumerate(records())
    ]
    test_set = TestSet(slug="quiz", title="Quiz", hidden_gold=True)
    create_test_set(test_set, read_gold(lines(gold)))
    reports = []
    for name, left in (("ash", (0, 1)), ("birch", (0, 4))):  # of one class, and of two
        run = answers()
        for number in set(range(12)).difference(left):
            run[number]["evidence"] = [gold[number]["review_url"]]
        reports.append(scored(join(name), run)["report"])
    assert reports[0] == reports[1]
    assert (reports[0]["looked_up"], reports[0]["without_lookups"]) == (0.833, None)
    page = client.get("/test-sets/quiz/").text
    assert "The verdict on 12 of these claims is on the web" in page and "83.3%" in page
    assert CANARY not in page + client.get("/test-sets/quiz/items.jsonl").text

    assert Run.objects.get(agent__name="ash").full_report["without_lookups"] is None
    TestSet.objects.update(headline="accuracy")
    grading.refresh_reports()
    assert Run.objects.get(agent__name="ash").full_report["without_lookups"] == 1
