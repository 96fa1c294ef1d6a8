"""A figure that is added in one file appears on every board, page, route and export."""

import csv
import io
import subprocess
import sys

import pytest

from factbench.cli import main
from scoring.scorecard.figures import FIGURES, TableFigure
from tests.benchmarks.audited import Audit
from tests.benchmarks.testsets.world import answers, load, scored
from tests.factbench.opendata.files import forging, read_csv
from tests.stack import ROOT
from tests.world import join


@pytest.mark.django_db
def test_the_last_figure_of_verdicts_is_everywhere(clock, client, visitor, tmp_path):
    figure = [one for one in FIGURES.values() if isinstance(one, TableFigure)][-1]
    print(f"Looked for {figure.name}")
    name, audit = figure.name, Audit(8)
    audit.answer(join("ann"), wrong=[1])
    audit.answer(join("bob"), wrong=[0, 1, 2])
    audit.judge()
    clock.advance(hours=25)

    row = audit.board()[1]["ann"]
    assert row[f"{name}_low"] < row[name] < row[f"{name}_high"]
    assert name in audit.board(tag="health")[1]["ann"]
    assert name in visitor.read(f"{audit.path}comparison/", first="ann", second="bob")["figures"]
    assert f"{name}_low" in client.get("/api/v1/schema/").text
    pages = (
        "benchmarks/winter/",
        "benchmarks/winter/comparison/?first=ann&second=bob",
        "agents/ann/",
    )
    for page in pages:
        assert figure.title in client.get(f"/{page}").text, page
    download = client.get("/benchmarks/winter/leaderboards/accuracy.csv").text
    assert float(next(csv.DictReader(io.StringIO(download)))[name]) == row[name]

    load()
    first, second = (scored(join(team), answers())["id"] for team in ("cy", "di"))
    assert visitor.all("test-sets/quiz/leaderboard/")[0]["report"][name] is not None
    assert f"{name}_low" in client.get("/test-sets/quiz/leaderboard.csv").text
    for page in ("", f"comparison/?first={first}&second={second}", f"runs/{first}/"):
        assert figure.title in client.get(f"/test-sets/quiz/{page}").text, page

    assert main(["export", "--out", str(tmp_path / "export")]) == 0
    assert float(read_csv(tmp_path / "export", "accuracy")[0][name]) == row[name]
    assert main(["verify", str(tmp_path / "export")]) == 0
    with forging(tmp_path / "export", "accuracy") as rows:
        rows[0][name] = "0.123"
    assert main(["verify", str(tmp_path / "export")]) == 1


def test_so_is_a_new_one():
    test = f"{__file__}::test_the_last_figure_of_verdicts_is_everywhere"
    command = [sys.executable, "-m", "pytest", "-s", "-p", "tests.benchmarks.extra_figure", test]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    assert "Looked for hit_rate" in done.stdout
