"""The same made-up answers and gold give the same figures from every command and board."""

import csv
import json
import random
from pathlib import Path

import pytest

from benchmarks.testsets.loading import create_test_set
from benchmarks.testsets.models import TestSet
from factbench.cli import main
from factbench.metrics import read_gold
from scoring.scorecard.figures import FIGURES, VERDICTS
from tests.benchmarks.audited import Audit
from tests.benchmarks.testsets.world import scored
from tests.world import join

WORDS = ("true", "false", "partial", "unverifiable")
ENDS = ("", "_low", "_high")
AGENT = """
from factbench.client import Answer, run
ANSWERS = {}
def check(claim):
    if answer := ANSWERS.get(claim.text):
        return Answer(answer["verdict"], confidence=answer["confidence"])
run(check)
"""


def story(seed):
    """Each claim's gold and, unless it was skipped, its answer."""
    rng = random.Random(seed)
    classes, skill = rng.sample(WORDS, rng.randint(2, 4)), rng.random()
    gold = {f"Made-up winter claim {n}.": rng.choice(classes) for n in range(rng.randint(8, 30))}
    return gold, {
        claim: {
            "verdict": label if rng.random() < skill else rng.choice(WORDS),
            "confidence": round(rng.random(), 2),
        }
        for claim, label in gold.items()
        if rng.random() < 0.85
    }


def of_report(report):
    ends = {name: [report[name], *report["intervals"][name]] for name in report["intervals"]}
    return {name + end: ends[name][n] for name in ends for n, end in enumerate(ENDS)}


def comparable(row):
    names = [name for name, one in FIGURES.items() if one.group == VERDICTS or name == "brier"]
    keys = [name + end for name in names for end in ENDS]
    return {key: float(row[key]) for key in keys if row.get(key) not in (None, "")}


@pytest.mark.django_db
@pytest.mark.parametrize("seed", range(6))
def test_every_command_and_board_agrees(seed, tmp_path, monkeypatch, capsys, clock):
    def printed(command):
        assert main(command.split()) == 0
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    gold, answers = story(seed)
    run = [{"claim": claim, **answer} for claim, answer in answers.items()]
    Path("gold.json").write_text(json.dumps([{"claim": c, "label": v} for c, v in gold.items()]))
    Path("run.json").write_text(json.dumps(run))
    report = json.loads(printed("evaluate --gold gold.json --predictions run.json --json"))
    expected = comparable(of_report(report))
    assert {"f1_macro_low", "accuracy", "closeness", "brier_high"} <= expected.keys()
    rows = {}

    rival = [{"claim": claim, "verdict": "false"} for claim in gold]
    Path("rival.json").write_text(json.dumps(rival))
    for files in ("run.json rival.json", "run.json"):  # alone, no file names the skipped claims
        printed(f"score {files} --references gold.json --out scores")
        agents = csv.DictReader(Path("scores/agents.csv").read_text().splitlines())
        rows[f"score {files}"] = next(row for row in agents if row["agent"] == "run")

    Path("agent.py").write_text(AGENT.format(answers))
    practice = json.loads(printed("practice agent.py --on gold.json --json"))
    rows["practice"] = practice["boards"]["truth"]["accuracy"]

    ann = join("ann")
    audit = Audit(len(gold))  # first, since it would accept no claim whose gold is public
    test_set = TestSet(slug="quiz", title="Quiz", hidden_gold=False)
    create_test_set(test_set, read_gold(Path("gold.json")))
    skipped = [{"claim": claim, "verdict": ""} for claim in gold if claim not in answers]
    rows["test set"] = of_report(scored(ann, run + skipped)["report"])

    ids = dict(zip(gold, audit.claims, strict=True))
    ann.create("responses/", [row | {"claim": ids[row["claim"]]} for row in run])
    audit.truth = {ids[claim]: label for claim, label in gold.items()}
    audit.judge()
    clock.advance(hours=25)
    rows["audit"] = audit.board()[1]["ann"]

    for door, row in rows.items():
        assert comparable(row) == pytest.approx(expected, abs=1e-5), door
