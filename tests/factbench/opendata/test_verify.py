import subprocess
import sys

from benchmarks.models import Board
from benchmarks.services import boards, rescore
from factbench.demo.benchmark import seed
from factbench.opendata.checks import scores as checks
from factbench.opendata.extract import cut
from factbench.opendata.extract import rows as scores
from factbench.opendata.package.tables import TABLES
from factbench.opendata.replay import read_replay
from factbench.opendata.services import keep_exports
from tests.factbench.opendata.files import copy_of, forging, manifest_of, rehash
from tests.factbench.opendata.story import Signer


def test_the_demo_verifies_without_django_until_a_rating_is_edited(db, export, verify):
    seed(12)
    folder = export()
    script = "import sys; sys.modules['django'] = None; import factbench.cli as c; exit(c.main())"
    run = subprocess.run([sys.executable, "-c", script, "verify", folder], capture_output=True)
    assert run.returncode == 0, run.stderr

    with forging(folder, "responses") as rows:
        rating = [row for row in rows if row["verdict"] == "true"][-1]
    verify(folder)
    with forging(folder, "responses") as rows:
        rows[rows.index(rating)].update(verdict="false", truthiness="0.0")
    assert "but the ledger gives" in verify(folder, status=1)


def test_any_edited_score_is_named(sample, verify):
    for table, column in [
        ("consensus", "p_true"),
        ("consensus", "check_worthiness"),
        ("agents", "skill"),
        ("board_consensus", "truthiness"),
        ("points", "points"),
        ("points", "then"),
        ("leaderboards", "points_low"),
        ("leaderboards", "rank"),
    ]:
        with forging(copy := copy_of(sample), table) as rows:
            index = max(n for n, row in enumerate(rows) if row[column])
            rows[index][column] = float(rows[index][column]) + 3e-6
        said = verify(copy, status=1)
        assert f"{table}.csv, row {index + 2} " in said and f": {column} is " in said


def test_rows_cannot_be_dropped_repeated_or_mismarked(sample, verify):
    for table, forge, finding in [
        ("leaderboards", lambda rows: rows.pop(0), "has no row for benchmark winter, board truth"),
        ("points", lambda rows: rows.append(rows[0]), "the ledger gives no such row"),
        ("boards", list.clear, "has no truth board for winter"),
        ("boards", lambda rows: rows[0].update(as_of=rows[0]["as_of"][1:]), "as_of is"),
        ("responses", lambda rows: rows.append(rows[0]), "is used twice"),
        ("responses", lambda rows: rows[-1].update(verdict="true"), "truthiness disagree"),
        ("claims", lambda rows: rows[0].update(redacted="true"), "does not list it"),
        ("hides", list.clear, "is hidden, but"),
        ("voids", list.clear, "but the ledger gives"),
        ("duplicate_rulings", list.clear, "duplicate_of is"),
    ]:
        with forging(copy := copy_of(sample), table) as rows:
            forge(rows)
        assert finding in verify(copy, status=1)


def test_damage_is_one_line_and_never_a_traceback(sample, verify, tmp_path):
    path = copy_of(sample) / "claims.csv"
    for data, finding in [
        (b"", "must have one column called id"),
        (b"\xff\xfe", "not in UTF-8"),
        (path.read_bytes()[:-40], "claims.csv, line"),
    ]:
        path.write_bytes(data)
        assert "SHA-256" in verify(path.parent, status=1)
        rehash(path.parent)
        assert finding in verify(path.parent, status=1)
    path.unlink()
    assert "claims.csv is missing" in verify(path.parent, status=1)
    for text in ("", "[]", "{}", '{"format_version": 1}', '{"format_version": 2}'):
        (path.parent / "datapackage.json").write_text(text)
        verify(path.parent, status=1)
    assert "no folder" in verify(tmp_path / "absent", status=1)
    assert "sound ZIP" in verify(sample / "claims.csv", status=1)

    for table, column, cell in [
        ("responses", "claim", "nonsense"),
        ("responses", "importance", "nan"),
        ("responses", "created_at", "yesterday"),
        ("benchmarks", "tick_seconds", "0"),
        ("claims", "reach", "[]"),
        ("points", "agent", "nobody"),
    ]:
        with forging(copy := copy_of(sample), table) as rows:
            rows[0][column] = cell
        assert f"{table}.csv, row 2: {column} {cell!r}" in verify(copy, status=1)


def test_every_copy_that_is_there_must_match_its_hash(export, verify):
    folder = export()
    (folder / "claims.jsonl").write_text("{}")
    assert "claims.jsonl has the SHA-256" in verify(folder, status=1)
    for path in [*folder.glob("*.jsonl"), folder / "factbench.sqlite"]:
        path.unlink()
    assert f"Hashes: {len(TABLES)} files" in verify(folder)
    with manifest_of(folder) as manifest:
        manifest["resources"].pop(0)
    assert "gives no hash for claims.csv" in verify(folder, status=1)


def test_signatures_are_checked_against_their_rows(story, export, verify):
    signer = Signer(story.ann)
    source = {"url": "https://example.org", "published_at": "2029-05-01T10:00+02:00", "quote": None}
    sent = {
        "text": "  Venus spins backwards.\n",
        "tags": ["SPACE ", "space"],
        "claimed_on": "2029-5-1",
        "sources": [source, {"speaker": "Ada", "published_at": "2029-5-1 9:05"}],
        "reach": {"views": 3.0, "posts": None},
        "nonce": "=1",
    }
    claim = signer.create("claims/", sent)["id"]
    for rating in ({"verdict": True}, {"verdict": "Partial"}, {"truthiness": 1, "reason": None}):
        signer.create("responses/", {"claim": claim.upper().replace("-", ""), **rating})
    note = {"claim": claim, "category": "other", "data": {"big": 1e30, "sure": True}}
    signer.create("hides/", {"target": signer.create("annotations/", note)["id"], "reason": "No"})
    assert story.ann.delete(f"me/keys/{signer.key_id}/").status_code == 204
    story.release()
    folder = export()
    assert "Signatures: 6 hold" in verify(folder)

    for table, change, finding in [
        ("claims", {"text": "Venus is flat."}, "its text is not what the agent signed"),
        ("sources", {"speaker": "Eve"}, "its sources is not"),
        ("responses", {"explanation": "Added"}, "its explanation is not"),
        ("annotations", {"data": '{"big": 1e30, "sure": 1}'}, "its data is not"),
        ("hides", {"signed": "{}"}, "does not hold"),
        ("hides", {"signature": "", "signed": ""}, "does not hold"),
        ("signing_keys", {"agent": "bob"}, "is not one of zoe's"),
    ]:
        with forging(copy := copy_of(folder), table) as rows:
            rows[-1].update(change)
        assert finding in verify(copy, status=1)


def test_previous_shows_that_history_was_kept(story, export, verify):
    old = export()
    story.bob.create("hides/", {"target": story.explained["id"], "reason": "Hasty"})
    story.ann.submit("Mars has two moons.", sources=[{"speaker": "Ada"}])
    story.cat.rate(story.claims[0], "true")
    story.release()
    new = export()
    assert "History: " in verify(new, old)
    assert "Swap them" in verify(old, new, status=1)

    for table, forge, finding in [
        ("claims", lambda rows: rows[0].update(text="Tea is Irish."), "text has changed from"),
        ("sources", lambda rows: rows.pop(0), "sources.csv has dropped"),
        ("annotations", list.clear, "annotations.csv has dropped"),
        ("annotations", lambda rows: rows.append(rows[0] | {"id": "new"}), "is backdated"),
    ]:
        with forging(copy := copy_of(new), table) as rows:
            forge(rows)
        verify(copy)  # no score depends on it
        assert finding in verify(copy, old, status=1)


def test_a_final_board_stands_for_its_own_instant(story, export, verify):
    story.finish()
    old = export()
    story.rule(2, 0)
    story.cat.submit("Planet 2 has one ring.", replaces=story.claims[2])
    story.outsider.rate(story.claims[0], "true")
    story.release()
    verify(export(), old)


def test_a_board_from_another_model_names_the_release(story, export, verify, monkeypatch):
    story.finish()
    monkeypatch.setattr(scores, "version", lambda package: "1.0.7")
    keep_exports()
    old_model = Board.objects.first().model_version
    monkeypatch.setattr(scores, "version", lambda package: "2.0.0")
    for module in (boards, rescore, scores, cut, checks):
        monkeypatch.setattr(module, "MODEL_VERSION", "99")
    folder = export()
    verify(folder)  # the new model reproduces the old one's board
    with forging(folder, "leaderboards") as rows:
        rows[0]["points"] = "9"
    said = verify(folder, status=3)
    assert f"from model {old_model}" in said and "Install factbench==1.0.7" in said

    with forging(folder, "consensus") as rows:
        rows[0]["p_true"] = "0.123"
    verify(folder, status=1)


def test_a_replay_says_what_the_numbers_stand_for(story, export):
    replay = read_replay(export())
    assert replay.agents == ["Dan", "aaron", "bob", "cat", "eve", "factbenchmark", "zoe"]
    assert replay.claim_ids[:6] == [story.elsewhere, *story.claims]
    assert replay.claims[1]["text"] == "Planet 0 has rings."
    assert replay.claims[1]["sources"][0]["quote"] == "Rings around 0"
    assert replay.organisations[replay.ledger.submitter_organisation[1]] == "=Lab"
    assert replay.contests["winter"].void_agents.tolist() == [a == "eve" for a in replay.agents]
