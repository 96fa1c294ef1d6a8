"""Staff load test sets, from files and from final benchmarks."""

import zlib

import pytest
from django.apps import apps
from django.contrib.auth.models import Group, User
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmarks.services.rules import void
from benchmarks.testsets.loading import consensus_gold
from benchmarks.testsets.models import Item, Run, TestSet, UploadPart
from claims.errors import InputError
from claims.models import Claim
from claims.services.moderation import redact
from tests.benchmarks.testsets.world import BOARD, answers, lines, load, records, scored
from tests.shared import shared
from tests.world import join, open_benchmark, sweep

ADD = "/admin/testsets/testset/add/"
FORM = {"title": "Quiz", "slug": "quiz", "daily_runs": 5}
ITEMS = "test-sets/quiz/items/"


@pytest.fixture
def staff(db, client):
    user = User.objects.create(username="operator", is_staff=True)
    user.groups.add(Group.objects.get(name="operators"))
    client.force_login(user)
    return client


def add(staff, content, name="gold.csv", **fields):
    return staff.post(ADD, FORM | {"gold_file": SimpleUploadedFile(name, content), **fields})


def test_any_table_loads_with_its_columns_named(staff, visitor):
    names = {"columns": "claim=said\nlabel = ruling", "meanings": "1=supported\r\n0=refuted"}
    assert add(staff, b"said,ruling\nUp is up.,1\nUp is down.,0\n", **names).status_code == 302
    items = [(item["id"], item["claim"], item["label"]) for item in visitor.all(ITEMS)]
    assert items == [("0", "Up is up.", "supported"), ("1", "Up is down.", "refuted")]


def test_a_published_file_loads_as_it_is(staff, visitor):
    path = shared("claims/liar/valid.tsv")
    assert add(staff, path.read_bytes(), path.name).status_code == 302
    found = visitor.read("test-sets/quiz/")
    assert (found["item_count"], len(found["labels"])) == (1_284, 6)


@pytest.mark.parametrize(
    ("content", "fields", "words"),
    [
        (b"claim,label\nA.,true\nB.,\n", {}, "line 3: it has no label"),
        (b"id,label\n1,true\n", {}, "Record 1 has no claim"),
        (b"claim,label\nA.,true\n", {"columns": "label"}, "FIELD=COLUMN"),
        (b"claim,label\nA.,true\n", {"daily_runs": 0}, "greater than or equal to 1"),
        (b"%PDF-1.7", {}, "PDF"),
    ],
)
def test_a_bad_file_is_a_form_error(staff, content, fields, words):
    assert words in add(staff, content, **fields).text
    assert not TestSet.objects.exists()


def test_staff_change_rescore_and_delete(staff, visitor):
    assert "either a file or a benchmark" in staff.post(ADD, FORM).text
    page = f"/admin/testsets/testset/{load().pk}"
    assert "already exists" in add(staff, lines(records())).text
    run = scored(join("ada"), answers())
    staff.post(f"{page}/change/", FORM | {"title": "New", "hidden_gold": "on"})
    found = visitor.read("test-sets/quiz/")
    assert (found["title"], found["hidden_gold"], len(visitor.all(BOARD))) == ("New", False, 1)
    staff.post("/admin/testsets/run/", {"action": "score_again", "_selected_action": run["id"]})
    assert Run.objects.get().status == "queued"
    staff.post(f"{page}/delete/", {"post": "yes"})
    assert not any(model.objects.exists() for model in (TestSet, Item, Run, UploadPart))


def test_a_final_benchmark_becomes_a_test_set_that_redactions_reach(staff, clock, visitor):
    benchmark, raters = open_benchmark(), [join(f"rater-{number}") for number in range(4)]
    ratings = {"Slanderous": "true", "Wrong": "false", "Mixed": "partial", "Voided": "true"}
    claims = {text: raters[0].submit(f"{text} claim.", reach={"views": 9}) for text in ratings}
    lone = raters[0].submit("Rated by one agent.")
    for claim in (*claims.values(), lone):
        raters[1].vote(claim)
    clock.advance(days=2)
    sweep()
    raters[0].rate(lone, "true")
    for rater in raters:
        for text, verdict in ratings.items():
            rater.rate(claims[text], verdict)
    void(benchmark=benchmark, target=Claim.objects.get(id=claims["Voided"]), reason="Ambiguous.")
    with pytest.raises(InputError, match="not final"):
        consensus_gold(benchmark)
    clock.advance(days=31)
    sweep()

    staff.force_login(User.objects.get())
    form = FORM | {"benchmark": benchmark.pk}
    assert "public already" in staff.post(ADD, form | {"hidden_gold": "on"}).text
    assert staff.post(ADD, form).status_code == 302
    items = visitor.all(ITEMS)
    assert [(item["id"], item["label"], item["reach"]) for item in items] == [
        (claims["Slanderous"], "supported", {"views": 9}),
        (claims["Wrong"], "refuted", {"views": 9}),
        (claims["Mixed"], "partially_true", {"views": 9}),
    ]
    run = [{"claim": item["claim"], "verdict": ratings[item["claim"].split()[0]]} for item in items]
    assert scored(raters[0], run)["report"]["accuracy"] == 1
    assert "final consensus" in staff.get("/test-sets/quiz/").text

    redact(target=claims["Slanderous"], reason="A court order.")
    assert [item["claim"] for item in visitor.all(ITEMS)] == ["", "Wrong claim.", "Mixed claim."]
    for model in apps.get_app_config("testsets").get_models():
        for row in model.objects.values():
            assert "Slander" not in str(zlib.decompress(row["data"]) if "data" in row else row)


def test_loading_warns_of_unreadable_dates_and_of_a_claim_with_two_labels(staff):
    content = b"claim,label,date\nUp is up.,true,2029-01-02\nUp is up.,false,someday\n"
    page = staff.get(add(staff, content).url).text
    assert "someday" in page and "One claim has two labels" in page
