import shutil
from itertools import count

import pytest

from factbench.cli import main
from tests.database import built_once
from tests.factbench.opendata.story import Story


@pytest.fixture
def story(db, clock):
    return built_once(Story, clock)


@pytest.fixture
def export(db, tmp_path, capsys):
    """Runs `factbench export --out`, and gives the folder."""
    numbers = count(1)

    def run():
        folder = tmp_path / f"export-{next(numbers)}"
        assert main(["export", "--out", str(folder)]) == 0, capsys.readouterr().err
        capsys.readouterr()
        return folder

    return run


@pytest.fixture
def sample(request, export, tmp_path, tmp_path_factory):
    """The story's export, written once, for tests that need only the files."""
    kept = tmp_path_factory.getbasetemp() / "sample-export"
    if not kept.exists():
        request.getfixturevalue("story")
        export().rename(kept)
    return shutil.copytree(kept, tmp_path / "sample")


@pytest.fixture
def verify(capsys):
    """Runs `factbench verify`, expects an exit status, and gives all that it printed."""

    def run(folder, previous=None, status=0):
        found = main(["verify", str(folder), *(["--previous", str(previous)] if previous else [])])
        said = "".join(capsys.readouterr())
        assert found == status, said
        return said

    return run
