"""Every recorded release's programs still run, and its stored data still opens."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from factbench.cli import COMMANDS, main
from scoring.engine.results import MODEL_VERSION
from tests import stack
from tests.releases.surface import MODULES, surface

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.txt"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
WITHDRAWN = ("command baseline retrieval",)  # each has an upgrade step in CHANGELOG.md
READ = """
import json, sys
from django.test import Client
client = Client(SERVER_NAME="localhost")
print(json.dumps({{path: client.get("/api/v1/" + path).json() for path in {}}}))
"""


@pytest.fixture(scope="module")
def today():
    return surface()


@each_release
def test_no_public_name_has_gone(release, today):
    gone = set((release / "surface.txt").read_text().splitlines()) - today
    assert sorted(name for name in gone if not name.startswith(WITHDRAWN)) == []


def test_the_docs_list_every_public_name(today):
    assert RELEASES
    docs = {path.name: path.read_text() for path in (stack.ROOT / "docs").glob("*.md")}
    assert [name for name in COMMANDS if f"`{name}`" not in docs["commands.md"]] == []
    names = [name for module in MODULES for name in __import__(module, fromlist=["*"]).__all__]
    assert [name for name in names if f"`{name}`" not in docs["compatibility.md"]] == []
    paths = {line.split()[2].removeprefix("/api/v1/") for line in today if line.startswith("route")}
    assert [path for path in paths if path not in docs["api.md"]] == []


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
