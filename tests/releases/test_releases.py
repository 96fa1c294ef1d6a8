"""What every release stored still opens, and the docs name what is public."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
from drf_spectacular.generators import SchemaGenerator

import factbench.client
import factbench.metrics
from factbench.cli import COMMANDS, main
from scoring.engine.results import MODEL_VERSION
from tests import stack
from tests.releases import documented, saved_files

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json.gz"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
READ = """
import json, sys
from django.test import Client
client = Client(SERVER_NAME="localhost")
print(json.dumps({{path: client.get("/api/v1/" + path).json() for path in {}}}))
"""


def test_the_docs_name_every_command_route_and_public_name():
    docs = {path.name: path.read_text() for path in (stack.ROOT / "docs").glob("*.md")}
    assert [name for name in COMMANDS if f"`{name}`" not in docs["commands.md"]] == []
    names = [*factbench.client.__all__, *factbench.metrics.__all__]
    assert [name for name in names if f"`{name}`" not in docs["compatibility.md"]] == []
    routes = SchemaGenerator().get_schema(public=True)["paths"]
    assert [path for path in routes if path.removeprefix("/api/v1/") not in docs["api.md"]] == []


def test_every_release_has_its_data_and_its_examples():
    assert RELEASES
    assert [release.name for release in RELEASES] == list(documented.recorded())


def holds(old, new):
    """Whether the new answer has all of the old one. It may have more fields."""
    if isinstance(old, dict):
        return all(key in new and holds(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(holds, old, new))
    return old == new


@each_release
def test_its_database_opens_whole(release, tmp_path):
    (tmp_path / "factbench.sqlite3").write_bytes(
        gzip.decompress((release / "factbench.sqlite3.gz").read_bytes())
    )
    answers = json.loads(gzip.decompress((release / "answers.json.gz").read_bytes()))
    script = READ.format(list(answers))
    now = json.loads(
        stack.factbench("shell", "--no-imports", "-c", script, env=stack.environment(tmp_path))
    )
    assert [path for path in answers if not holds(answers[path], now[path])] == []


@each_release
def test_its_export_opens_and_under_the_same_model_verifies(release, tmp_path):
    shutil.unpack_archive(release / "export.zip", tmp_path)
    answers = json.loads(gzip.decompress((release / "answers.json.gz").read_bytes()))
    same_model = (
        answers["benchmarks/finished/leaderboards/truth/"]["model_version"] == MODEL_VERSION
    )
    assert main(["verify", str(tmp_path)]) == (0 if same_model else 3)


def test_the_scores_that_a_new_model_leaves_alone_still_verify(capsys):
    assert main(["verify", str(Path(__file__).parent / "1.1.0/export.zip")]) == 3
    said = capsys.readouterr()
    assert "Scores: 0 rows" not in said.out
    assert "The general consensus" not in said.err
    assert "The outcome of audited was not checked" in said.err


each_releases_files = pytest.mark.parametrize(
    "files", sorted(saved_files.FOLDER.iterdir()), ids=lambda folder: folder.name
)


@each_releases_files
def test_its_task_package_verifies(files):
    assert main(["verify", str(files / "task.zip")]) == 0


@each_releases_files
def test_its_saved_run_goes_on_from_where_it_stopped(files, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "run"))
    monkeypatch.setenv("FACTBENCH_HOME", str(tmp_path))
    left = saved_files.CLAIMS - saved_files.ANSWERED
    assert main([*saved_files.EVALUATE, "--budget", f"calls={left}", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["claims"], report["accuracy"]) == (saved_files.CLAIMS, 1)
