"""`evaluate` with an agent or a model. The claims here are made up."""

import csv
import io
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from factbench.cli import main
from tests.scoring.metrics.chat_server import Reply, chat_server
from tests.shared import shared

CLAIMS = 12
HEAD = """\
import asyncio, json, os, signal, threading
from factbench.client import Answer, run

def note(value):
    with open("asked.jsonl", "a") as file:
        file.write(json.dumps(value, default=str) + "\\n")

def truth(claim):
    note(claim.id)
    return int(claim.id) % 2 == 0

"""
SAYS_FALSE = '{"verdict": "false", "confidence": 0.5, "evidence": [{"fact": "It is made up."}]}'


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FACTBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    rows = [f"{n},Claim {n}.,{n % 2 == 0},{'dams' if n < 9 else 'tax'}" for n in range(CLAIMS)]
    Path("gold.csv").write_text("\n".join(["id,claim,label,topic", *rows]))


def command(source, options="", gold="gold.csv"):
    Path("agent.py").write_text(f"{HEAD}{source}\nrun(check)\n")
    return ["evaluate", "--gold", str(gold), *f"--agent agent.py --out run.jsonl {options}".split()]


def report(capsys, arguments):
    assert main([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def lines(name):
    return [json.loads(line) for line in Path(name).read_text("utf-8").splitlines()]


@pytest.mark.parametrize(
    ("gate", "define", "wait"),
    [
        ("threading.Barrier(4, timeout=20)", "def", ""),
        ("asyncio.Barrier(4)", "async def", "await "),
    ],
)
def test_calls_run_side_by_side_and_their_effort_is_reported(capsys, gate, define, wait):
    source = (
        f"gate = {gate}\n{define} check(claim):\n    {wait}gate.wait()\n"
        "    return Answer(truth(claim), confidence=0.75, tokens=10, cost=0.5)"
    )
    found = report(capsys, command(source, "--concurrency 4"))
    assert (found["f1_macro"], found["calibration"]["ece"]) == (1, 0.25)
    assert [found["effort"][unit]["total"] for unit in ("tokens", "cost")] == [120, 6]
    assert [row["id"] for row in lines("run.jsonl")] == list(map(str, range(CLAIMS)))


def test_an_agent_gets_the_whole_claim_and_none_of_the_gold(capsys):
    Path("gold.csv").write_text(
        "claim,label,explanation,speaker,place,date,language,tags,source_url,media\n"
        "A photo shows the dam.,false,SECRET,Ada,NZ,2020-03-04,en,dams,"
        "https://example.org/said,https://example.org/dam.jpg\n"
    )
    report(capsys, command("def check(claim):\n    note(vars(claim))\n    return True"))
    [seen] = lines("asked.jsonl")
    about = [seen[name] for name in ("speaker", "place", "claimed_on", "language", "tags")]
    assert about == ["Ada", "NZ", "2020-03-04", "en", ["dams"]]
    assert seen["sources"][0]["url"] == "https://example.org/said"
    assert seen["media"][0]["url"] == "https://example.org/dam.jpg"
    assert not any(word in json.dumps(seen) for word in ("SECRET", "false"))


def test_averitecs_speakers_reach_the_agent(capsys):
    gold = shared("claims/averitec/dev_first250.json")
    report(
        capsys, command("def check(claim):\n    note(claim.speaker)\n    return True", gold=gold)
    )
    speakers = [(item["speaker"] or "").split() for item in json.loads(gold.read_bytes())]
    assert [speaker.split() for speaker in lines("asked.jsonl")] == speakers


def test_any_evidence_that_a_benchmark_takes_can_be_scored(capsys):
    Path("gold.csv").write_text("claim,label,evidence\nThe dam is safe.,true,It was checked.\n")
    evidence = [{"source": "memory"}, {"quote": "It was checked."}, {"id": {"a": 1}}, {}]
    found = report(capsys, command(f"check = lambda claim: Answer(True, evidence={evidence})"))
    assert (found["recall_at_1"], found["recall_at_2"]) == (0, 1)


@pytest.mark.parametrize("budget", ["calls=5", "tokens=50", "cost=2.5"])
def test_a_budget_stops_a_run_and_the_next_start_goes_on(capsys, budget):
    source = "check = lambda claim: Answer(truth(claim), tokens=10, cost=0.5)"
    arguments = command(source, f"--budget {budget} --concurrency 3")
    assert [report(capsys, arguments).get("partial") for _ in range(3)] == [
        {"asked": 5, "of": CLAIMS},
        {"asked": 10, "of": CLAIMS},
        None,
    ]
    assert len(lines("asked.jsonl")) == CLAIMS


def test_a_larger_limit_keeps_the_smaller_ones_answers(capsys):
    asked = [report(capsys, command("check = truth", f"--limit {n}"))["claims"] for n in (3, 7)]
    assert (asked, len(lines("asked.jsonl"))) == ([3, 7], 7)


@pytest.mark.parametrize("said", ["true", "mostly true", "cherry picked"])
def test_a_partial_run_knows_the_labels_of_the_claims_it_left(capsys, said):
    labels = ["false"] * 39 + [said]
    rows = [f"{n},Claim {n}.,{label}" for n, label in enumerate(labels)]
    Path("gold.csv").write_text("\n".join(["id,claim,label", *rows]))
    assert main(command(f"check = lambda claim: {said!r}", "--limit 3 --json")) == 0
    out, err = capsys.readouterr()
    assert (json.loads(out)["accuracy"], json.loads(out)["unreadable"]) == (0, 0)
    assert "none of the test set's labels" not in err
    assert "different scales" not in err


def test_a_perfect_agent_is_not_asked_about_its_columns(capsys):
    assert main(command("check = truth", "--json")) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["accuracy"] == 1
    assert "--prediction-column" not in err


def stops_once(how):
    return (
        "def check(claim):\n"
        "    if claim.id == '7' and not os.path.exists('stopped'):\n"
        f"        os.mkdir('stopped')\n        {how}\n    return truth(claim)"
    )


def test_ctrl_c_keeps_the_answers_and_exits_as_an_interruption(capsys):
    arguments = command(stops_once("raise KeyboardInterrupt"))
    assert (main(arguments), len(lines("run.jsonl"))) == (130, 7)
    assert (report(capsys, arguments)["accuracy"], len(lines("asked.jsonl"))) == (1, CLAIMS)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL")
def test_a_run_killed_in_the_middle_of_a_line_resumes(capsys):
    arguments = command(
        stops_once("os.kill(os.getppid(), signal.SIGKILL); threading.Event().wait()")
    )
    child = subprocess.run(
        [sys.executable, "-c", "from factbench.cli import *; main()", *arguments]
    )
    assert child.returncode == -signal.SIGKILL
    with Path("run.jsonl").open("a") as file:
        file.write('{"id": "7", "cla')
    assert (report(capsys, arguments)["accuracy"], len(lines("asked.jsonl"))) == (1, CLAIMS)


@pytest.mark.parametrize(("options", "calls"), [("", 5), ("--limit 2", 2)])
def test_a_broken_agent_stops_early_with_its_error(capsys, options, calls):
    assert main(command("async def check(claim):\n    truth(claim)\n    {}['KEY']", options)) == 1
    assert "KeyError" in capsys.readouterr().err
    assert len(lines("asked.jsonl")) == calls


def test_another_systems_answers_are_never_taken_up(capsys):
    report(capsys, command("check = truth"))
    with chat_server() as server:
        arguments = f"evaluate --gold gold.csv --out run.jsonl --model m --endpoint {server.url}"
        assert main(arguments.split()) == 1
    assert "the answers of agent.py" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("fault", "failed"),
    [
        (Reply(status=400, raw=b'{"error": {"message": "Unsupported value: temperature"}}'), 0),
        (Reply(status=429, raw=b'{"error": {"message": "Please try again in 20ms."}}'), 0),
        (Reply([{"type": "text", "text": SAYS_FALSE}]), 0),
        (Reply(None), 0),
        (Reply(status=400, raw=b'{"error": {"code": "content_filter"}}'), 1),
    ],
)
def test_a_model_goes_from_a_gold_file_to_a_report(capsys, fault, failed):
    with chat_server(fault, Reply(SAYS_FALSE)) as server:
        arguments = f"evaluate --gold gold.csv --model m --endpoint {server.url}".split()
        assert report(capsys, arguments)["accuracy"] == 0.5
        assert sum("error" in row for row in lines("m.gold.jsonl")) == failed
        paid = len(server.requests)
        report(capsys, arguments)
        assert len(server.requests) == paid + failed


def test_figures_are_split_by_a_column_that_each_claims_row_keeps(capsys):
    arguments = command("check = lambda claim: True", "--by topic --per-claim claims.csv")
    dams, tax = report(capsys, arguments)["by"]["topic"].values()
    assert (dams["accuracy"], tax["accuracy"]) == pytest.approx((5 / 9, 1 / 3))
    assert dams["intervals"]["accuracy"][0] < 5 / 9 < dams["intervals"]["accuracy"][1]
    rows = csv.DictReader(Path("claims.csv").read_text("utf-8-sig").splitlines())
    assert [row["topic"] for row in rows] == ["dams"] * 9 + ["tax"] * 3
    assert main(arguments) == 0
    table = {row.split()[0]: row for row in capsys.readouterr().out.splitlines() if row}
    assert "(" in table["dams"] and "(" in table["tax"]  # each has its interval


def test_three_runs_share_a_table_and_their_tests_are_corrected(capsys):
    for name, wrong in (("a", 0), ("b", 6), ("c", 12)):
        rows = [f"{n},{(n % 2 == 0) == (n >= wrong)}" for n in range(CLAIMS)]
        Path(f"{name}.csv").write_text("\n".join(["id,verdict", *rows]))
    arguments = ["evaluate", "--gold", "gold.csv", "--predictions", "c.csv", "a.csv", "b.csv"]
    tests = [pair["metrics"]["accuracy"] for pair in report(capsys, arguments)["comparisons"]]
    tests.sort(key=lambda test: test["p_value"])
    least, middle, most = (test["p_value"] for test in tests)
    assert (middle, most) == pytest.approx((2 / 2**6, 2 / 2**6), abs=0.015)  # six wins in six
    holm = [3 * least, 2 * middle, max(2 * middle, most)]
    assert [test["p_adjusted"] for test in tests] == pytest.approx(holm)
    assert main(arguments) == 0
    table = capsys.readouterr().out.splitlines()
    assert [row.split()[0] for row in table[2:5]] == ["a.csv", "b.csv", "c.csv"]


@pytest.mark.parametrize(
    "arguments",
    [
        "evaluate --gold zh.csv --predictions zh.csv --by text",
        "practice agent.py --on zh.csv",
        "evidence search 地铁",
    ],
)
def test_chinese_survives_output_that_windows_redirects(monkeypatch, arguments):
    rows = [f"地铁{n}号线已经开通。,{n % 2 == 0}" for n in range(CLAIMS)]
    Path("zh.csv").write_text("\n".join(["text,label", *rows]), "utf-8")
    command("check = lambda claim: True")
    assert main(["evidence", "index", "zh.csv"]) == 0
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(arguments.split()) == 0
    stream.flush()
    assert "号线已经开通" in stream.buffer.getvalue().decode()
