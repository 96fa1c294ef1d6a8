"""What is left of an export as the nights pass, and where its address then leads."""

import hashlib
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from claims.locks import exclusive
from claims.models import Agent
from claims.services.moderation import redact
from factbench.cli import main
from factbench.opendata import retention
from factbench.opendata.models import Export, exports_folder
from factbench.opendata.package.reader import Package
from factbench.opendata.services import keep_exports
from tests.factbench.opendata.files import contents, holders, read_csv
from tests.factbench.opendata.story import Signer
from tests.world import house, join, problem

RELEASED = Path(__file__).parents[2] / "releases" / "1.0.0" / "export.zip"


@pytest.fixture
def night(db, clock):
    """Something happens, days pass, and the nightly export is written."""

    def run(days=1):
        house().submit(f"Made-up, after {Export.objects.count()} exports.")
        clock.advance(days=days)
        keep_exports()
        return Export.objects.latest_nightly()

    return run


def download(visitor, export, file):
    response = visitor.client.get(f"/data/{export.name}/{file}", follow=True)
    assert response.status_code == 200, file
    data = b"".join(response.streaming_content)
    assert int(response["Content-Length"]) == len(data)
    return data


def space(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_the_export_waits_for_midnight_and_holds_what_was_released_by_then(db, clock, verify):
    ann = join("ann")
    claim = ann.submit("Mars has two moons.")
    released = ann.rate(claim, "true")["id"]
    clock.advance(days=1, hours=1)
    ann.rate(claim, "false", explanation="Still sealed at midnight")
    clock.traveller.move_to(datetime(2030, 1, 8, 23, 59, tzinfo=UTC))
    keep_exports()
    evening = Export.objects.get()
    ann.submit("Venus has none.")
    keep_exports()
    assert Export.objects.count() == 1
    clock.advance(minutes=1)
    keep_exports()
    midnight = Export.objects.latest_nightly()
    assert midnight.name.startswith("2030-01-09T0000") and holders(midnight.folder, "Venus")
    assert [row["id"] for row in read_csv(midnight.folder, "responses")] == [released]
    verify(midnight.folder, evening.folder)


def test_an_unchanged_site_writes_no_export(story, clock, capsys):
    keep_exports()
    story.ann.rate(story.claims[0], "true")  # sealed, so not yet a change
    clock.advance(hours=20)
    keep_exports()
    assert main(["export"]) == 0
    assert "Nothing has changed" in capsys.readouterr().out
    assert Export.objects.count() == 1


def test_a_quiet_week_is_no_fault(night, clock, admin_client):
    night()
    clock.advance(days=7)
    keep_exports()
    tiles = admin_client.get("/admin/").text
    assert Export.objects.count() == 1
    [tile] = [part for part in tiles.split("<li") if "last export" in part]
    assert "fault" not in tile.partition("</li>")[0]


@pytest.mark.parametrize(
    "change",
    [
        lambda _: Agent.objects.update(description="Reworded"),
        lambda _: Signer(house()),
        lambda settings: setattr(settings, "FACTBENCH_DATA_LICENCE", "CC0-1.0"),
        lambda _: (Export.objects.get().folder / "claims.csv").unlink(),
    ],
    ids=["agent", "key", "licence", "lost file"],
)
def test_a_change_outside_the_ledger_is_a_change(night, clock, settings, change):
    night()
    change(settings)
    clock.advance(days=1)
    keep_exports()
    assert Export.objects.count() == 2


def test_every_file_of_an_older_export_keeps_its_bytes(story, night, visitor, verify):
    Signer(story.ann).create("claims/", {"text": '=1+1, "so"\nthey say\u2028真'})
    first = night()
    newest = [night() for _ in range(4)][-1]
    assert [path.name for path in first.folder.iterdir()] == ["factbench-csv.zip"]
    for file in first.files:
        data = download(visitor, first, file["name"])
        assert hashlib.sha256(data).hexdigest() == file["sha256"], file["name"]
    verify(newest.folder, first.folder)
    with exclusive("conversion"):
        assert visitor.get(f"/data/{first.name}/claims.jsonl").status_code == 503
        assert download(visitor, first, "claims.csv")

    redact(target=story.explained["id"], reason="Private")
    keep_exports()
    assert not holders(exports_folder(), "Jo Bloggs")
    assert b"Jo Bloggs" not in download(visitor, first, "responses.jsonl")
    assert space(exports_folder()) <= 3 * space(Export.objects.latest_nightly().folder)


def test_what_is_offered_for_citing_stays_and_no_address_gives_other_bytes(
    night, visitor, monkeypatch, verify
):
    monkeypatch.setattr(retention, "SPACE", 1)
    january, retired = night(), night()
    assert [bool(export["citation"]) for export in visitor.all("exports/")] == [True, False]
    for page in ("/data/", f"/data/{retired.name}/"):
        assert retired.about.citation not in visitor.client.get(page).text
    assert january.about.citation in visitor.client.get(f"/data/{january.name}/").text

    february, newest = night(days=30), night()
    assert [e["name"] for e in visitor.all("exports/")] == [
        e.name for e in (january, february, newest)
    ]
    assert not retired.folder.exists()
    for address in (f"/data/{retired.name}/", f"/data/{retired.name}/claims.csv"):
        gone = visitor.client.get(address)
        assert gone.status_code == 410 and february.name in gone.text
    assert february.name in problem(visitor.get(f"exports/{retired.name}/"), 404)[1]
    verify(newest.folder, january.folder)


def test_an_export_stored_by_the_first_release_stays_whole(night, visitor, monkeypatch, tmp_path):
    monkeypatch.setattr(retention, "SPACE", 1)
    night()
    old = night()
    migration = MigrationLoader(connection).get_migration("opendata", "0002_retention")
    migration.operations[-1].code(Export._meta.apps, connection.schema_editor())
    before = contents(old.folder)
    night(), night()
    assert contents(old.folder) == before
    assert download(visitor, old, "claims.jsonl") == before["claims.jsonl"]


def test_the_first_releases_copies_can_be_made_again_in_its_own_columns(tmp_path):
    shutil.unpack_archive(RELEASED, tmp_path)
    package = Package(RELEASED)
    retention.write_copy(package, "claims.jsonl", tmp_path)
    made = hashlib.sha256((tmp_path / "claims.jsonl").read_bytes()).hexdigest()
    assert made == package.copies["claims.jsonl"].sha256
