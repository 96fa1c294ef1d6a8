import frictionless
from django.utils import timezone

from claims.services.moderation import redact
from factbench.opendata import services
from factbench.opendata.extract import cut
from factbench.opendata.models import Export, exports_folder
from factbench.opendata.package import tables
from factbench.opendata.services import keep_exports
from tests.factbench.opendata.files import contents, copy_of, forging, holders, read_csv
from tests.factbench.opendata.story import Signer
from tests.world import join


def test_one_export_a_night_and_a_missed_night_is_caught_up(db, clock):
    ann = join("ann")
    for hours, total in [(0, 1), (14, 1), (1.1, 2), (1, 2), (80, 3), (0, 3)]:
        clock.advance(hours=hours)
        ann.submit(f"Made-up, at {timezone.now()}.")
        keep_exports()
        assert Export.objects.count() == total
    assert Export.objects.latest_nightly().name.startswith("2030-01-11T")


def test_a_failure_is_tried_again_later_and_later(db, clock, monkeypatch, caplog):
    def fail():
        raise OSError("No space left on device")

    with monkeypatch.context() as broken:
        broken.setattr(services, "publish", fail)
        for seconds, failures in [(0, 1), (10, 1), (55, 2), (65, 2), (60, 3)]:
            clock.advance(seconds=seconds)
            keep_exports()
            assert len(caplog.records) == failures
    clock.advance(minutes=5)
    keep_exports()
    assert Export.objects.count() == 1


def test_a_final_benchmark_gets_one_package_that_verifies_alone(story, verify):
    stray = story.outsider.submit("Rice is a grass.")
    story.outsider.create("hides/", {"target": stray, "reason": "Off topic"})
    first = story.outsider.submit("Saturn has hoops.")
    second = story.outsider.submit("Saturn has bands.", replaces=first)
    story.cat.vote(story.claims[0], "better_option", better_option=second)
    [hide] = story.cat.all("hides/", target=story.claims[2])
    story.cat.create("hides/", {"target": hide["id"], "reason": "A hide of a hide"})
    bystander = Signer(join("abe"))
    bystander.create("responses/", {"claim": story.elsewhere, "verdict": "true"})
    story.finish()
    story.rule(2, 0)
    bystander.create("responses/", {"claim": story.claims[0], "verdict": "true"})
    story.release()
    keep_exports()
    keep_exports()

    package = Export.objects.get(benchmark=story.benchmark)
    assert (package.name, package.as_of) == ("final-winter", story.benchmark.finalised_at)
    assert "the final outcome of winter" in verify(package.folder / "factbench-csv.zip")
    assert frictionless.validate(package.folder / "datapackage.json").valid
    assert not holders(package.folder, stray) and holders(package.folder, "Saturn has hoops")
    assert len(read_csv(package.folder, "hides")) == 2
    assert "abe" not in [agent["name"] for agent in read_csv(package.folder, "agents")]
    verify(Export.objects.latest_nightly().folder, package.folder)


def test_a_redaction_reissues_each_export_that_held_the_words(story, visitor, verify, tmp_path):
    keep_exports()
    untouched = Export.objects.get()
    untouched_files = contents(untouched.folder)
    private = {"text": "Jo Secret lives here.", "tags": ["space"], "sources": [{"quote": "Secret"}]}
    claim = Signer(story.ann).create("claims/", private)["id"]
    story.finish()
    keep_exports()
    nightly = Export.objects.latest_nightly()
    before = copy_of(nightly.folder).rename(tmp_path / "before")
    assert {name.split("/")[0] for name in holders(exports_folder(), "Secret")} == {
        nightly.name,
        "final-winter",
    }

    redaction = redact(target=claim, reason="Names Jo Private")
    assert visitor.get(f"/data/{nightly.name}/claims.csv").status_code == 503
    assert visitor.get(f"/data/{untouched.name}/claims.csv").status_code == 200
    keep_exports()
    assert not holders(exports_folder(), "Secret") and holders(exports_folder(), "Jo Private")
    redact(target=redaction.id, reason="The reason named her too")
    keep_exports()
    assert not holders(exports_folder(), "Jo Private")

    assert visitor.get(f"/data/{nightly.name}/claims.csv").status_code == 200
    assert contents(untouched.folder) == untouched_files
    assert len(list(exports_folder().iterdir())) == 3
    nightly.refresh_from_db()
    verify(Export.objects.get(name="final-winter").folder)
    verify(nightly.folder, before)
    with forging(forged := copy_of(nightly.folder), "claims") as rows:
        rows[-1]["language"] = "fr"
    assert "language has changed" in verify(forged, before, status=1)


def test_a_redaction_reaches_an_export_that_is_being_written(story, export, verify, monkeypatch):
    read = cut.ledger_rows

    def redact_midway(scope, table):
        if table is tables.RESPONSES:
            redact(target=story.claims[0], reason="Already written")
            redact(target=story.explained["id"], reason="Not yet written")
        return read(scope, table)

    monkeypatch.setattr(cut, "ledger_rows", redact_midway)
    folder = export()
    for words in ("Planet 0", "Rings around 0", "Jo Bloggs"):
        assert not holders(folder, words)
    assert len(read_csv(folder, "redactions")) == 2
    verify(folder)


def test_a_damaged_export_is_not_reissued_and_holds_up_no_other(story, visitor, caplog):
    keep_exports()
    damaged = Export.objects.get()
    (damaged.folder / "points.csv").write_text("")
    story.clock.advance(days=1)
    redact(target=story.claims[0], reason="Private")
    keep_exports()
    assert "points.csv has the SHA-256" in caplog.text
    assert visitor.get(f"/data/{damaged.name}/claims.csv").status_code == 503
    assert Export.objects.count() == 2
