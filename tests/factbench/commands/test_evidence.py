"""The claims and passages here are made up."""

import json
from pathlib import Path

import pytest

from factbench.cli import main


@pytest.fixture(autouse=True)
def library(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("p.csv").write_text("id,words,date\np1,The dam holds,2020-01-01\np2,Fares rose,2024-01-01")
    Path("gold.csv").write_text(
        "claim,label,evidence,claim_date\nThe dam broke,false,p1,2022-01-01\nFares fell,false,p2,"
    )
    assert answer(capsys, "evidence index p.csv --column text=words")["added"] == 2


def answer(capsys, command):
    assert main([*command.split(), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_search(capsys):
    [hit] = answer(capsys, "evidence search dam fares --before 2021-01-01")["results"]
    assert (hit["id"], hit["published_on"]) == ("p1", "2020-01-01")
    assert main(["evidence", "search", "fare"]) == 0
    assert "Fares rose" in capsys.readouterr().out
    assert main(["evidence", "search", "fare", "--before", "2021-01-01"]) == 0
    assert "leaves out passages with no date" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "recall"),
    [
        ("--out r.jsonl", 1),
        ("--out r.csv", 1),
        ("--out r.jsonl --before-claim --before 2023-01-01", 0.5),
    ],
)
def test_a_run_can_be_scored_as_it_is(capsys, options, recall):
    out = answer(capsys, f"evidence run --gold gold.csv {options}")["out"]
    report = answer(capsys, f"evaluate --gold gold.csv --retrieval {out} --report r.html")
    assert (report["recall_at_1"], report["accuracy"]) == (recall, None)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("index p.csv", "no column of text"),
        ("search dam --library elsewhere", "holds no library"),
        ("search dam --before 01/02/2020", "day/month or month/day"),
        ("search dam --top 0", "at least 1"),
        ("run --gold gold.csv --out r.jsonl --before-claim", "'Fares fell' has no clear date"),
    ],
)
def test_errors(capsys, command, message):
    assert main(["evidence", *command.split()]) == 1
    assert message in capsys.readouterr().err
