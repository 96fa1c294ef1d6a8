"""The examples in every release's docs, and in today's, still run.

An example that reads a new file needs a made-up one in `write_inputs`.
"""

import csv
import json
import re
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from benchmarks.services.acceptance import accept_claims
from benchmarks.services.submission import submit_claims
from claims.drafts import ClaimDraft
from claims.models import Agent, Claim, Response
from factbench.cli import main
from factbench.client import live
from tests import stack
from tests.benchmarks.testsets import world as test_sets
from tests.releases import documented
from tests.scoring.metrics.chat_server import Reply, chat_server
from tests.world import join, open_benchmark

NEEDS_A_SITE = re.compile(
    r"run\(check|Client\(|python agent|127\.0\.0\.1:8000"
    r"|factbench (baseline|create_|discover|evidence attach|export|import_|rescore|verify)"
)
AGENT = """
from factbench.client import Answer, run
def check(claim):
    return Answer("true", cost=0.01)
run(check)
"""
MODEL_REPLY = json.dumps({"verdict": "false", "confidence": 0.9, "explanation": "Made up."})
BLANKS = {
    "evaluate … ": "evaluate --gold gold.json --predictions run.json ",
    "SLUG": "demo",
    " --embed": "",  # it needs the ml extra
}
RATINGS = [
    {"claim": f"c{number}", "agent": agent, "value": number % 2}
    for number in range(200)
    for agent in ("ada", "bo", "cy")
]


def needs_a_site(examples):
    return any(NEEDS_A_SITE.search(code) for _, code in examples)


def distinct_pages():
    """Yield each page's examples once, under the earliest release that has just those."""
    seen = []
    for release, pages in (
        documented.recorded() | {"today": documented.collect(stack.ROOT)}
    ).items():
        for page, examples in pages.items():
            if examples not in seen:
                seen.append(examples)
                marks = [pytest.mark.django_db(transaction=True)] if needs_a_site(examples) else []
                yield pytest.param(examples, id=f"{release}-{page}", marks=marks)


def write_inputs(folder):
    """Write the files that the pages suppose their reader to have. Everything is made up."""
    shutil.copytree(stack.ROOT / "seeds", folder / "seeds")
    (folder / "agent.py").write_text(AGENT)
    about = {"language": "en", "claimed_on": "2024-01-02", "reviewed": "2024-07-01"}
    gold = [record | about for record in test_sets.records()]
    answers = test_sets.answers()
    for name in ("gold.json", "dev.json"):
        (folder / name).write_text(json.dumps(gold))
    for name in ("run.json", "a.json", "b.json"):
        (folder / name).write_text(json.dumps(answers))
    (folder / "spring/runs").mkdir(parents=True)
    (folder / "spring/gold.jsonl").write_bytes(test_sets.lines(gold))
    for name in ("run.jsonl", "a.jsonl", "b.jsonl", "c.jsonl", "spring/runs/my-agent.jsonl"):
        (folder / name).write_bytes(test_sets.lines(answers))
    passages = [passage for record in gold for passage in record["evidence"]]
    (folder / "passages.jsonl").write_bytes(test_sets.lines(passages))
    pd.DataFrame(passages).to_parquet(folder / "passages.parquet")
    pd.DataFrame(RATINGS).to_csv(folder / "ratings.csv", index=False)
    pd.DataFrame(RATINGS[:90:3])[["claim", "value"]].to_csv(folder / "judged.csv", index=False)
    shutil.copy(folder / "seeds/claims.csv", folder)
    liar_row = ["1.json", "false", "Made-up: a claim.", "tax", "ann", *[""] * 8, "a speech"]
    (folder / "valid.tsv").write_text("\t".join(liar_row) + "\n")


def judge_the_sample():
    """Fill in a sample that `score --plan` drew, as the expert would."""
    if (path := Path("trial/sample.csv")).exists():
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        for number, row in enumerate(rows):
            row["verdict"] = row["verdict"] or ("true" if number % 2 else "false")
        pd.DataFrame(rows).to_csv(path, index=False)


def accept_a_claim():
    """Keep the reader's queue from running dry."""
    draft = ClaimDraft(f"Made-up claim {Claim.objects.count()}.")
    submit_claims(agent=Agent.objects.house(), drafts=[draft])
    accept_claims()


def open_a_site(url, code, monkeypatch):
    """Give the reader a token, a test set and, unless the page makes its own, a benchmark."""
    if "factbench create_benchmark" not in code:
        open_benchmark("demo", curated=True)
    test_sets.load(slug="demo")
    kind = "baseline" if "factbench baseline" in code else "participant"
    monkeypatch.setenv("FACTBENCH_URL", url)
    monkeypatch.setenv("FACTBENCH_TOKEN", join("reader", kind=kind).token)
    accept_a_claim()

    def stop(_seconds):
        raise documented.Idle

    monkeypatch.setattr(live, "time", SimpleNamespace(**vars(time) | {"sleep": stop}))


def write_exports():
    assert main(["export"]) == 0
    for name in ("last-month", "today", "export"):
        assert main(["export", "--out", name]) == 0
    shutil.make_archive("factbench-csv", "zip", "today")


@pytest.mark.parametrize("examples", list(distinct_pages()))
def test_a_page_of_examples_runs(examples, request, tmp_path, monkeypatch):
    code = "".join(code for _, code in examples)
    if "curl " in code and not (shutil.which("curl") and shutil.which("jq")):
        pytest.skip("The page needs curl and jq.")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FACTBENCH_HOME", str(tmp_path / "home"))
    write_inputs(tmp_path)
    if "--out run.jsonl" in code:
        Path("run.jsonl").unlink()
    if "vendors.xlsx" in code:
        pd.read_csv("seeds/vendors.csv").to_excel("vendors.xlsx", index=False)
    blanks = dict(BLANKS)
    if needs_a_site(examples):
        blanks["http://127.0.0.1:8000"] = url = request.getfixturevalue("live_server").url
        open_a_site(url, code, monkeypatch)
    if "factbench verify" in code or "/data/" in code:
        write_exports()

    def between_steps():
        judge_the_sample()
        if needs_a_site(examples):
            accept_a_claim()

    with chat_server(Reply("4" if "--judge" in code else MODEL_REPLY)) as model:
        blanks["http://localhost:8080/v1"] = model.url
        reader = documented.Reader(blanks, between_steps)
        for language, example in examples:
            reader.follow(language, example)

    if "python agent.py" in code or "factbench baseline llm" in code:
        assert Response.objects.filter(agent__name="reader").exclude(verdict="").exists()
