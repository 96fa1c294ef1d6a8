"""The claims here are made up."""

import csv
import json
from pathlib import Path

import pytest

from factbench.cli import main
from tests.scoring.metrics.chat_server import Reply, chat_server

GOLD = """id,claim,label,explanation,influence
a,The dam is safe.,true,Engineers checked it.,1
b,=1+1 <script>alert(1)</script>,false,It was never said.,5
"""
RUN = "id,verdict,explanation,tokens\nb,true,It was said.,10\na,SUPPORTS,They checked it.,30\n"
BOTH = "evaluate --gold gold.csv --predictions run.csv"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FACTBENCH_HOME", str(tmp_path / "home"))
    for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    Path("gold.csv").write_text(GOLD)
    Path("run.csv").write_text(RUN)


def output(capsys, command):
    assert main(command.split()) == 0
    return capsys.readouterr().out


def test_the_table(capsys):
    table = output(capsys, BOTH)
    assert "Accuracy 0.5000 0.0031 to 0.9969" in " ".join(table.split())
    assert "No ECS, HCPI: it needs a judge." in table


def test_json_and_files(capsys):
    report = json.loads(output(capsys, f"{BOTH} --json --per-claim out/c.csv --report r.html"))
    assert report["confusion"]["refuted"] == {"supported": 1, "refuted": 0}
    rows = list(csv.DictReader(Path("out/c.csv").read_text("utf-8-sig").splitlines()))
    assert [row["correct"] for row in rows] == ["True", "False"]
    assert rows[1]["claim"].startswith("'=1+1")
    page = Path("r.html").read_text("utf-8")
    for part in ("Confusion matrix", "and effort by influence", "Costliest", "&lt;script&gt;"):
        assert part in page
    assert not any(part in page for part in ("<script", "src=", "href=", "url("))


def test_two_runs_are_compared(capsys):
    assert "could be chance" in output(capsys, f"{BOTH} gold.csv --report r.html")
    assert "run.csv against gold.csv" in Path("r.html").read_text("utf-8")
    report = json.loads(output(capsys, f"{BOTH} --predictions gold.csv --json --per-claim c.jsonl"))
    assert report["runs"]["gold.csv"]["accuracy"] == 1
    [pair] = report["comparisons"]
    assert pair["metrics"]["accuracy"]["difference"] == -0.5
    assert ([change["id"] for change in pair["mended"]], pair["broke"]) == (["b"], [])
    assert "Claims that run.csv broke: 1" in output(capsys, BOTH.replace("run.", "gold.csv run."))
    assert json.loads(Path("c.jsonl").read_text().splitlines()[2])["run"] == "gold.csv"


def test_a_slice_of_one_class_has_no_macro_f1_and_a_list_slices_by_each_value(capsys):
    topics = [["a", "b"], ["a"], ["b", "c, d"], []]
    labels = ["true", "true", "false", "false"]
    rows = [
        {"id": n, "claim": f"Claim {n}", "label": labels[n], "desk": topics[n]} for n in range(4)
    ]
    Path("g.json").write_text(json.dumps(rows))
    Path("p.csv").write_text("id,verdict\n0,true\n1,false\n2,false\n3,false\n")
    command = "evaluate --gold g.json --predictions p.csv --by label --by desk"
    by = json.loads(output(capsys, f"{command} --json"))["by"]
    assert "f1_macro" not in by["label"]["false"]
    assert by["label"]["true"]["accuracy"] == 0.5
    sizes = {value: part["claims"] for value, part in by["desk"].items()}
    assert sizes == {"a": 2, "b": 2, "c, d": 1, "(none)": 1}
    assert "A slice of one class has no macro F1." in output(capsys, command)


def test_options_name_columns_and_labels(capsys):
    Path("t.csv").write_text("Said;Ruling;Guess\nA;1;true\nB;0;1\n")
    command = (
        "evaluate --gold t.csv --predictions t.csv --json --label 1=true --label 0=false "
        "--gold-column claim=Said --gold-column label=Ruling --prediction-column verdict=Guess"
    )
    assert json.loads(output(capsys, command))["f1_true"] == pytest.approx(2 / 3)


def test_a_judge_is_asked_once_across_runs(capsys):
    with chat_server(Reply("3")) as server:
        for _ in range(2):
            report = json.loads(output(capsys, f"{BOTH} --json --judge m --judge-url {server.url}"))
    assert (report["hcpi"], len(server.requests)) == (pytest.approx(0.6 / 6), 2)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{BOTH} --judge m", "--judge-url"),
        (f"{BOTH} --report gold.csv", "already used"),
        (f"{BOTH} --retrieval run.csv", "no evidence"),
        (f"{BOTH} --gold-column label=ruling", "gold.csv: it has no column 'ruling'"),
        (f"{BOTH} --gold-column colour=id", "not a field"),
        (f"{BOTH} absent.csv", "absent.csv: No such file"),
        ("evaluate --gold gold.csv", "--predictions"),
    ],
)
def test_errors_are_one_line(capsys, command, message):
    assert main(command.split()) == 1
    out, error = capsys.readouterr()
    lines = [line for line in error.splitlines() if not line.startswith("Read ")]
    assert (out, len(lines)) == ("", 1)
    assert message in error
    assert Path("gold.csv").read_text() == GOLD
