"""An export as a data set: the flat table, its card and its Croissant. The claims are made up."""

import hashlib
import json
import zipfile

import frictionless
import pyarrow.parquet
import pytest
import yaml

from benchmarks.services.rules import void
from claims.services.moderation import redact
from factbench.cli import main
from factbench.opendata.models import Export
from factbench.opendata.services import keep_exports
from tests.benchmarks.audited import Audit
from tests.factbench.opendata.files import read_csv, read_jsonl
from tests.world import house, join, sweep

AWKWARD = '=1+1, "she"\u2028said\n房价'


@pytest.fixture
def folder(db, clock, export):
    credit = {"origin": "Owl | Facts", "licence": "CC-BY-NC-4.0"}
    sources = [{"url": "https://example.org/"}, {"speaker": "Ann"}]
    claim = house().submit(AWKWARD, claimed_on="2029-03-14", sources=sources, **credit)
    house().submit("null", licence="research use only")
    house().create("hides/", {"target": house().submit("Hidden."), "reason": "Off topic"})
    redact(target=house().submit("Private."), reason="Private")
    for name in ("ada", "bo", "cy"):
        join(name).rate(claim, "false")
    clock.advance(hours=25)
    return export()


def test_the_flat_table_is_alike_in_each_format(folder):
    first, second = rows = read_jsonl(folder, "verdicts")
    said = {"claim": AWKWARD, "speaker": "Ann", "date": "2029-03-14", "verdict": "false"}
    assert first == first | said | {"licence": "CC-BY-NC-4.0", "rating_count": 3}
    assert (second["verdict"], second["reference"]) == ("not_yet_evaluated", None)
    assert [row["claim"] for row in read_csv(folder, "verdicts")] == [f"'{AWKWARD}", "null"]
    typed = pyarrow.parquet.read_table(folder / "verdicts.parquet").to_pylist()
    assert [row | {"date": row["date"] and str(row["date"])} for row in typed] == rows


def test_the_metadata_names_every_column_and_licence(folder):
    _, header, card = (folder / "README.md").read_text(encoding="utf-8").split("---\n", 2)
    header, columns = yaml.safe_load(header), list(read_jsonl(folder, "verdicts")[0])
    assert [feature["name"] for feature in header["dataset_info"]["features"]] == columns
    assert header["license"] == "other" and r"| Owl \| Facts | CC-BY-NC-4.0 | 1 |" in card
    croissant = json.loads((folder / "croissant.json").read_bytes())
    [file] = croissant["distribution"]
    assert hashlib.sha256((folder / file["contentUrl"]).read_bytes()).hexdigest() == file["sha256"]
    assert croissant["license"][1:] == [
        "https://spdx.org/licenses/CC-BY-NC-4.0.html",
        "research use only",
    ]
    licences = frictionless.Package(folder / "datapackage.json").licenses
    assert [one["name"] for one in licences] == ["CC-BY-4.0", "CC-BY-NC-4.0", "other"]


@pytest.mark.readers
def test_hugging_face_and_mlcroissant_read_it(folder, tmp_path):
    import datasets
    import mlcroissant

    loaded = datasets.load_dataset(str(folder), split="train", cache_dir=tmp_path / "cache")
    assert list(loaded["claim"]) == [AWKWARD, "null"]
    records = mlcroissant.Dataset(folder / "croissant.json").records("verdicts")
    assert [record["verdicts/claim"].decode() for record in records] == [AWKWARD, "null"]


def test_the_reference_is_the_referees_latest_unless_it_is_void(db, clock, export):
    audit = Audit(3, audit_rate=1)
    verdicts = [(0, "false"), (0, "true"), (1, "unverifiable")]
    for number, verdict in verdicts:
        clock.advance(seconds=1)
        said = {"claim": audit.claims[number], "verdict": verdict}
        audit.referee.create(f"{audit.path}references/", said)

    def references():
        sweep()
        rows = {row["id"]: row["reference"] for row in read_jsonl(export(), "verdicts")}
        return [rows[claim] for claim in audit.claims]

    assert references() == [None] * 3  # sealed
    clock.advance(hours=25)
    assert references() == ["true", "unverifiable", None]
    void(benchmark=audit.benchmark, target=audit.referee.agent, reason="Guessed")
    assert references() == [None] * 3


def test_a_users_own_readme_is_kept_and_our_card_is_replaced(folder, verify, capsys):
    card, again = folder / "README.md", ["export", "--out", str(folder)]
    house().submit("New.", origin="Bat Facts")
    assert main(again) == 0 and "Bat Facts" in card.read_text(encoding="utf-8")
    card.write_text("Mine.")
    assert main(again) == 0 and "Kept your README.md" in capsys.readouterr().err
    assert card.read_text() == "Mine." and verify(folder)
    (folder / "verdicts.jsonl").write_text("")
    assert "verdicts.jsonl has the SHA-256" in verify(folder, status=1)


def test_a_final_benchmark_links_a_package_with_its_own_verdicts(story, client):
    story.finish()
    keep_exports()
    assert 'href="/data/final-winter/"' in client.get("/benchmarks/winter/").text
    package = Export.objects.get(name="final-winter")
    board = read_jsonl(package.folder, "board_consensus")
    truth = {row["claim"]: row["truthiness"] for row in board if row["board"] == "truth"}
    rated = [row for row in read_jsonl(package.folder, "verdicts") if row["rating_count"]]
    assert rated and all(row["truthiness"] == truth[row["id"]] for row in rated)
    with zipfile.ZipFile(package.folder / "factbench-csv.zip") as archive:
        assert {"README.md", "croissant.json", "verdicts.jsonl"} < set(archive.namelist())
    for name in ("README.md", "verdicts.parquet"):
        assert client.get(f"/data/final-winter/{name}").status_code == 200
