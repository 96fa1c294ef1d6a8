"""A page offers the choices that the command line has as options."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmarks.tasks import score_runs
from benchmarks.testsets.models import Run
from claims.formats.advice import choices_in, without_options
from tests.benchmarks.testsets.world import answers, lines, load
from tests.claims.formats.test_other_tools import FERRY, LANE
from tests.factbench.admin.people import staff
from tests.world import join


@pytest.mark.parametrize(
    ("option", "field", "line"),
    [
        ("--column claim='What they said'", "Columns", "claim=What they said"),
        ("--column claim='It'\"'\"'s said'", "Columns", "claim=It's said"),
        ("--gold-column claimed_on=Input.day:dmy", "Columns", "claimed_on=Input.day:dmy"),
        ("--prediction-column id=", "Columns", "id="),
        ("--label 1=supported", "Labels", "1=supported"),
    ],
)
def test_an_option_becomes_a_line_of_a_field(option, field, line):
    assert without_options(f"Add {option}.") == f"Add “{line}” under {field}."
    assert choices_in(f"Add {option}, or not.") == {field: [line]}


@pytest.mark.parametrize(
    ("table", "offered"),
    [
        (f"<b>Heard,Why,id\n{FERRY},I take it to work.,1\n{LANE},I live by it.,2", "claim=Why"),
        (f"claim,date\n{FERRY},01/02/2024", "claimed_on=date:dmy"),
    ],
)
def test_an_import_offers_the_choice(db, table, offered):
    curator = staff("cora", "curators")
    upload = {"file": SimpleUploadedFile("tips.csv", table.encode())}
    page = curator.post("/admin/desk/import/add/", upload).url
    refused = curator.get(page).text
    assert f'name="column_offered" value="{offered}"' in refused
    assert "--column" not in refused and "<b>Heard" not in refused
    assert 'name="import"' in curator.post(page, {"column_offered": offered}).text


def test_a_team_chooses_its_runs_column(db, client):
    load()
    client.post("/rate/", {"token": join("ada").token})
    copies = zip(answers(right=12), answers(right=6), strict=True)
    rows = [gold | {"mine": own["verdict"]} for gold, own in copies]

    def send(**fields):
        file = SimpleUploadedFile("run.jsonl", lines(rows))
        return client.post("/rate/test-sets/quiz/", {"predictions": file, **fields})

    refused = send().text
    assert 'value="verdict=mine"' in refused and "--prediction-column" not in refused
    assert send(columns_offered="verdict=mine").status_code == 302
    score_runs()
    assert Run.objects.get().full_report["accuracy"] == 0.5


def test_a_new_test_set_offers_the_choice(db):
    operator = staff("opera", "operators")
    table = f"claim,gold_label,true_label\n{FERRY},true,false\n{LANE},false,false".encode()

    def add(**fields):
        form = {"title": "Quiz", "slug": "quiz", "daily_runs": 5, **fields}
        form["gold_file"] = SimpleUploadedFile("gold.csv", table)
        return operator.post("/admin/testsets/testset/add/", form)

    refused = add().text
    assert 'value="label=gold_label"' in refused and "--gold-column" not in refused
    assert add(columns_offered="label=gold_label").status_code == 302
