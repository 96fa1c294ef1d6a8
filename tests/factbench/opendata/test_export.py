import errno
import json
import os
from datetime import datetime

import frictionless
import pytest
from django.contrib.auth.models import User

from claims.formats.ratings import read_ratings
from claims.models import Agent, Token, ledger_models
from claims.services.moderation import hide, redact
from factbench.cli import main
from factbench.opendata.extract.rows import MODELS
from factbench.opendata.models import Export, exports_folder
from factbench.opendata.package import writer
from scoring.engine.snapshot import UNRANKED
from tests.factbench.opendata.files import contents, holders, read_csv, read_jsonl
from tests.factbench.opendata.story import Signer
from tests.world import house, join


def assert_agree(exported, served):
    """Row by row, on every column that the API also has."""
    assert len(exported) == len(served) > 0
    for ours, theirs in zip(exported, served, strict=True):
        for name in ours.keys() & theirs.keys():
            if name.endswith("_at") and ours[name]:
                assert datetime.fromisoformat(ours[name]) == datetime.fromisoformat(theirs[name])
            else:
                assert ours[name] == theirs[name], name


def test_an_export_agrees_with_the_api(story, export, visitor):
    folder = export()
    for table in ("claims", "responses", "annotations", "hides", "benchmarks"):
        assert_agree(read_jsonl(folder, table), visitor.all(f"{table}/"))
    assert_agree(read_jsonl(folder, "consensus"), visitor.all("claims/"))
    assert_agree(read_jsonl(folder, "points"), visitor.all("benchmarks/winter/points/"))
    assert_agree(read_jsonl(folder, "voids"), visitor.all("benchmarks/winter/voids/"))
    boards = [f"benchmarks/winter/leaderboards/{kind}/" for kind in ("truth", "check-worthiness")]
    assert_agree(read_jsonl(folder, "leaderboards"), [r for b in boards for r in visitor.all(b)])
    agents = read_jsonl(folder, "agents")
    assert_agree(agents, [visitor.read(f"agents/{agent['name']}/") for agent in agents])
    manifest = json.loads((folder / "datapackage.json").read_text())
    served_as_of = datetime.fromisoformat(visitor.read(boards[0])["as_of"])
    assert datetime.fromisoformat(manifest["as_of"]) == served_as_of


def test_frictionless_validates_an_export(story, export):
    Signer(story.ann).create(
        "claims/", {"text": '=1+1, "so"\nthey say', "replaces": story.claims[0]}
    )
    report = frictionless.validate(export() / "datapackage.json")
    assert report.valid, report.flatten(["type", "message"])
    assert len(report.tasks) == 25


def test_the_format_keeps_up_with_the_ledger():
    assert set(MODELS.values()) == set(ledger_models())
    for table, model in MODELS.items():
        assert table.words == {k: v for k, v in model.WORDS.items() if k in table.names}
    assert UNRANKED == Agent.UNRANKED


def test_an_empty_site_exports_and_verifies(export, verify):
    assert "Verified" in verify(export())


def test_sealed_rows_change_no_byte(story, export):
    before = contents(export())
    sealed = story.ann.rate(story.claims[0], "true", explanation="Sealed words")
    story.ann.create("hides/", {"target": sealed["id"], "reason": "Sealed too"})
    story.bob.create("annotations/", {"claim": story.claims[0], "category": "veracity", "data": {}})
    redact(target=house().rate(story.claims[1], "true", explanation="Oops")["id"], reason="Oops")
    story.clock.advance(hours=1)
    assert contents(export()) == before


def test_no_secret_is_exported(story, export):
    staff = User.objects.create_user("night-editor", "editor@example.org")
    hide(agent=Agent.objects.house(), target=story.claims[1], reason="Rude", entered_by=staff)
    folder = export()
    assert holders(folder, "Rude")
    token = Token.objects.get(agent=story.ann.agent)
    for secret in (story.ann.token, token.digest, token.prefix, staff.username, staff.email):
        assert not holders(folder, secret)
    assert not holders(folder, "entered_by") + holders(folder, "clone")


def test_a_hidden_row_stays_with_its_mark(sample):
    hidden = [row["text"] for row in read_csv(sample, "claims") if row["hidden"] == "true"]
    assert hidden == ["Planet 2 has rings."]


def test_out_replaces_an_earlier_export_and_nothing_else(export, verify, capsys):
    folder = export()
    (folder / "notes.txt").write_text("Mine")
    join("ann").submit("Mars has two moons.")
    assert main(["export", "--out", str(folder)]) == 0
    assert holders(folder, "Mars has") and (folder / "notes.txt").read_text() == "Mine"
    verify(folder)

    (folder / "claims.csv").write_text("My own edits")
    before = contents(folder)
    assert main(["export", "--out", str(folder)]) == 1
    assert "is in the way" in capsys.readouterr().err
    assert contents(folder) == before
    assert main(["export", "--out", str(folder / "notes.txt")]) == 1
    assert not Export.objects.exists()


@pytest.mark.parametrize("out", [False, True])
def test_a_full_disk_leaves_nothing(db, tmp_path, monkeypatch, capsys, out):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(writer.os, "fsync", full)
    assert main(["export", *(["--out", str(tmp_path)] if out else [])]) == 1
    assert "No space left" in capsys.readouterr().err
    assert not list((tmp_path if out else exports_folder()).iterdir())
    assert not Export.objects.exists()


def test_a_killed_export_is_not_offered_and_is_cleared_away(db, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as dying:
        dying.setattr(writer, "_finish", killed)
        dying.setattr("shutil.rmtree", lambda *_, **__: None)  # the dead do not tidy up
        assert main(["export"]) == 130
    left = contents(exports_folder())
    assert left and all(name.startswith(".") and "datapackage" not in name for name in left)
    assert not Export.objects.exists()

    assert main(["export"]) == 0
    assert list(exports_folder().iterdir()) == [Export.objects.get().folder]


def test_a_hidden_rating_is_read_from_our_own_responses(db, clock, tmp_path):
    ann = join("ann")
    rating = ann.rate(ann.submit("Mars has two moons."), "true")
    ann.create("hides/", {"target": rating["id"], "reason": "A slip."})
    clock.advance(hours=25)
    assert main(["export", "--out", str(tmp_path)]) == 0
    assert read_ratings(tmp_path / "responses.csv").value.tolist() == [1]
