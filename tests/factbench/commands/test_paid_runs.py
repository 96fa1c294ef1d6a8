"""A paid answer is never lost, paid for twice, or credited to the wrong system.

The claims are made up, and so are the endpoint and its prices.
"""

import hashlib
import json
import random
import subprocess
import sys
import threading
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import pytest

from factbench.cli import main
from factbench.client.journal import Journal, read_rows
from factbench.client.records import agent_record
from tests.scoring.metrics.chat_server import Reply, chat_server

CLAIMS = 12
HEAD = """\
import os, time
from factbench.client import Answer, NoAnswer, run

def number(claim):
    with open("asked.txt", "a") as file:
        file.write(claim.text + "\\n")
    return int(claim.text.split()[1])

"""
RIGHT = "run(lambda claim: number(claim) % 2 == 0)"
WRONG = "run(lambda claim: number(claim) % 2 == 1)"


def write_gold(numbers):
    rows = [f"Claim {number} is even.,{number % 2 == 0}" for number in numbers]
    Path("gold.csv").write_text("\n".join(["claim,label", *rows]))


def write_agent(source, name="agent.py"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(HEAD + source)


def calls():
    return len(Path("asked.txt").read_text().splitlines())


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FACTBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # a module is edited within a second
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    write_gold(range(CLAIMS))


@pytest.fixture
def evaluate(capsys):
    """The report, or else the error."""

    def evaluate(options="--agent agent.py"):
        failed = main(["evaluate", "--gold", "gold.csv", "--json", *options.split()])
        out, err = capsys.readouterr()
        return err if failed else json.loads(out)

    return evaluate


def number_in(request):
    return int(json.loads(request["messages"][-1]["content"])["claim"].split()[1])


def right_reply(request, **fields):
    verdict = "refuted" if number_in(request) % 2 else "supported"
    return Reply(json.dumps({"verdict": verdict}), **fields)


def test_two_agents_of_one_name_each_get_their_own_score_and_keep_their_answers(evaluate, caplog):
    write_agent(RIGHT, "good/agent.py")
    write_agent(WRONG, "bad/agent.py")
    scores = [evaluate(f"--agent {name}/agent.py")["accuracy"] for name in ("good", "bad", "good")]
    assert (scores, calls()) == ([1, 0, 1], 2 * CLAIMS)
    assert "this is the saved result" in caplog.text and "--fresh" in caplog.text
    evaluate("--agent good/agent.py --fresh")
    assert calls() == 3 * CLAIMS
    assert sum(len(read_rows(path)) for path in Path().glob("*.jsonl")) == 3 * CLAIMS


@pytest.mark.parametrize("change", ["rules/parity.py", "prompt.txt", "MODE", "offset"])
def test_a_changed_system_inherits_answers_only_when_told_to(evaluate, monkeypatch, change):
    write_agent("OFFSET = 0", "rules/parity.py")
    Path("prompt.txt").write_text("")
    write_agent(
        "params = {'offset': 0}\n"
        "def check(claim):\n"
        "    from rules import parity\n"
        "    offset = parity.OFFSET + int(os.environ['MODE']) + params['offset']\n"
        "    offset += len(open('prompt.txt').read())\n"
        "    return os.environ['MY_API_KEY'] and (number(claim) + offset) % 2 == 0\n"
        "run(check, params=params)"
    )
    monkeypatch.setenv("MODE", "0")
    monkeypatch.setenv("MY_API_KEY", "first")
    options = "--agent agent.py --out run.jsonl"
    first = evaluate(f"{options} --limit 3")["record"]
    if change == "MODE":
        monkeypatch.setenv("MODE", "1")
    elif change == "prompt.txt":
        Path(change).write_text("!")
    elif change == "offset":
        options += " --param offset=1"
    else:
        write_agent("OFFSET = 1", change)
    monkeypatch.setenv("MY_API_KEY", "second")
    assert f"which differs in {change}. Pass --fresh" in evaluate(options)
    mixed = evaluate(f"{options} --resume")
    assert (mixed["accuracy"], calls()) == (3 / CLAIMS, CLAIMS)
    assert mixed["record"]["inherited"] == {first["version"]: 3}
    assert (list(first["code"]), list(first["settings"])) == (
        ["agent.py", "prompt.txt", "rules/parity.py"],
        ["MODE"],
    )


def test_a_gold_row_that_goes_and_comes_back_costs_nothing(evaluate):
    write_agent(RIGHT)
    whole = evaluate()
    write_gold(range(1, CLAIMS + 1))  # every row's number changes, and one row is new
    changed = evaluate()
    write_gold(range(CLAIMS))
    assert (changed["accuracy"], evaluate()["accuracy"], calls()) == (1, 1, CLAIMS + 1)
    assert whole["record"]["gold"] != changed["record"]["gold"]


def test_a_journal_of_release_1_1_0_resumes(evaluate):
    write_agent(RIGHT)
    version = hashlib.sha256(Path("agent.py").read_bytes()).hexdigest()[:8]
    row = {"id": "0", "claim": "Claim 0 is even.", "verdict": "true", "cost": 0.5}
    row |= {"system": "agent.py", "version": version, "seconds": 1.0}
    Path("agent.gold.jsonl").write_text(json.dumps(row) + "\n")
    report = evaluate()
    assert (report["accuracy"], report["effort"]["cost"]["total"], calls()) == (1, 0.5, CLAIMS - 1)


def test_a_second_process_on_a_journal_asks_nothing(evaluate, monkeypatch):
    monkeypatch.setattr("factbench.client.journal.LOCK_SECONDS", 0)
    write_agent(RIGHT)
    with Journal(Path("agent.gold.jsonl")):
        assert "Another process is running this" in evaluate()
    assert not Path("asked.txt").exists()


def test_repeats_show_the_spread_and_the_page_shows_the_record(evaluate):
    write_agent(
        "seen = []\n"
        "def check(claim):\n"
        "    seen.append(claim.id)\n"
        "    slips = claim.id == '0' and seen.count('0') == 2\n"
        "    return Answer(number(claim) % 2 == slips, cost=0.25)\n"
        "run(check)"
    )
    report = evaluate("--agent agent.py --repeat 3 --param size=small --report report.html")
    accuracy = report["repeats"]["metrics"]["accuracy"]
    assert accuracy["values"] == pytest.approx([1, 11 / 12, 1])
    assert (accuracy["mean"], accuracy["sd"]) == pytest.approx((35 / 36, 3**0.5 / 36))
    assert report["repeats"]["unsteady_claims"] == ["0"]
    assert report["record"]["spent"] == {"calls": 36, "unpriced_calls": 0, "cost": 9}
    page = Path("report.html").read_text()
    assert all(
        text in page for text in ("Spread over 3 runs", report["record"]["version"], "small")
    )


@pytest.mark.parametrize(
    ("first", "rest"),
    [
        ("Answer(True, cost=0)", "Answer(True, cost=1)"),
        ("Answer(True, cost=0.001)", "Answer(True, cost=1)"),
        ("Answer(True, cost=1)", "Answer(True, confidence=7, cost=1)"),
        ("Answer(True, cost=1)", "fail(NoAnswer('Cut off.', cost=1))"),
        ("Answer(True, cost=1)", "fail(KeyError())"),
    ],
)
def test_no_more_calls_start_than_the_budget_covers(evaluate, first, rest):
    write_gold(range(60))
    write_agent(
        "import itertools\nturns = itertools.count()\n"
        "def fail(error):\n    raise error\n"
        "def check(claim):\n    number(claim)\n    time.sleep(0.02)\n"
        f"    return {rest} if next(turns) else {first}\n"
        "run(check, concurrency=50, budget='cost=5')"
    )
    spent = evaluate()["record"]["spent"]
    assert calls() == spent["calls"] == (6 if "cost=0)" in first else 5)
    assert 4 < spent["cost"] + spent["unpriced_calls"] <= 5


def test_a_reply_that_was_cut_off_is_paid_for_and_is_no_answer(evaluate):
    def reply(request):
        is_first = not server.requests
        price = {"cost": 0.01 if is_first else 0.5}
        return right_reply(request, usage=price, finish_reason="stop" if is_first else "length")

    with chat_server(reply) as server:
        report = evaluate(f"--model m --endpoint {server.url} --budget cost=2 --concurrency 8")
    assert (len(server.requests), report["missing"]) == (4, 3)
    assert report["effort"]["cost"]["total"] == pytest.approx(1.51)


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (429, {"code": "insufficient_quota", "message": "You exceeded your current quota."}),
        (400, {"message": "Your credit balance is too low to access the Anthropic API."}),
        (400, {"message": "You have reached your specified API usage limits."}),
        (400, {"code": "billing_hard_limit_reached"}),
        (200, {"code": 402, "message": "Insufficient credits."}),
    ],
)
def test_running_out_of_credit_stops_a_run_that_then_resumes(evaluate, status, error):
    empty = Reply(status=status, raw=json.dumps({"error": error}).encode())
    with chat_server(*[right_reply] * 7, empty, right_reply) as server:
        options = f"--model m --endpoint {server.url}"
        assert "out of credit" in evaluate(options)
        assert (evaluate(options)["accuracy"], len(server.requests)) == (1, CLAIMS + 1)


def test_a_call_that_was_interrupted_is_counted_as_spent_but_not_as_wrong(evaluate):
    write_agent(
        "from factbench.client import StopRun\n"
        "def check(claim):\n"
        "    if number(claim) == 0 and not os.path.exists('stopped'):\n"
        "        os.mkdir('stopped')\n"
        "        raise StopRun('Not now.', cost=2)\n"
        "    return Answer(int(claim.id) % 2 == 0, cost=1)"
    )
    assert "Not now." in evaluate()
    reports = [evaluate("--agent agent.py --limit 2"), evaluate()]
    assert [(report["claims"], report["accuracy"]) for report in reports] == [(2, 1), (CLAIMS, 1)]
    assert [report["record"]["spent"]["cost"] for report in reports] == [4, CLAIMS + 2]


def test_a_daily_limit_stops_a_run_and_does_not_lower_its_score(evaluate):
    with chat_server(right_reply, Reply(status=429, retry_after="3600")) as server:
        assert "wait 3600 s" in evaluate(f"--model m --endpoint {server.url}")
    assert len(server.requests) == 2


def test_folding_a_models_run_asks_nothing_again(evaluate):
    Path("gold.csv").write_text("claim,label\nA pie.,mostly true\nA tart.,true\n")
    with chat_server(Reply('{"verdict": "mostly_true"}')) as server:
        options = f"--model m --endpoint {server.url}"
        scores = [evaluate(options)["accuracy"], evaluate(f"{options} --fold")["accuracy"]]
    assert (scores, len(server.requests)) == ([0.5, 1], 2)


@pytest.mark.parametrize(
    "failure",
    [
        "raise quota",
        "raise RuntimeError('Gave up.') from quota",
        "raise ExceptionGroup('A task failed.', [KeyError(), quota])",
        "httpx.Response(429, text=str(quota), request=request).raise_for_status()",
        "httpx.Response(402, text='Insufficient credits', request=request).raise_for_status()",
    ],
)
def test_an_agents_own_sdk_running_out_of_credit_stops_it_too(evaluate, failure):
    write_agent(
        "import httpx\nrequest = httpx.Request('POST', 'https://model.example/')\n"
        "quota = RuntimeError('Error code: 429 - insufficient_quota')\n"
        f"def check(claim):\n    if number(claim) == 7:\n        {failure}\n    return True"
    )
    assert ("agent.py, line" in evaluate(), calls()) == (True, 8)


def test_a_paywalled_page_fails_one_claim_and_stops_nothing(evaluate):
    write_agent(
        "import httpx\nrequest = httpx.Request('GET', 'https://news.example/')\n"
        "def check(claim):\n    if number(claim) == 7:\n"
        "        httpx.Response(402, request=request).raise_for_status()\n    return True"
    )
    assert (evaluate()["missing"], calls()) == (1, CLAIMS)


@pytest.mark.parametrize("concurrency", [1, 4])
@pytest.mark.parametrize(
    "billed",
    [
        Reply("I would rather not say.", usage={"cost": 1}),
        Reply(raw=b'{"error": {"code": 502}, "usage": {"cost": 1}}', retry_after="0.01"),
    ],
    ids=["prose", "a fault"],
)
def test_retries_that_are_billed_keep_to_the_budget(evaluate, billed, concurrency):
    good = partial(right_reply, usage={"cost": 1})
    with chat_server(*[good] * 3, *[billed] * 3, good) as server:
        options = f"--model m --endpoint {server.url} --concurrency {concurrency}"
        assert evaluate(f"{options} --budget cost=6")["claims"] >= 3
        assert 5 <= len(server.requests) <= 6
        report = evaluate(options)
    assert (report["accuracy"], report["record"]["spent"]["cost"]) == (1, len(server.requests))


def test_a_finished_practice_is_not_paid_for_again(caplog):
    write_agent(RIGHT)
    for options, paid in (([], CLAIMS), ([], CLAIMS), (["--fresh"], 2 * CLAIMS)):
        assert main(["practice", "agent.py", "--on", "gold.csv", *options]) == 0
        assert calls() == paid
    assert caplog.text.count("this is the saved result") == 1


def test_a_choice_that_is_named_like_a_key_is_part_of_the_version_and_is_not_shown():
    def record(**params):
        return agent_record(len, params)

    assert record(model_key="small")["version"] != record(model_key="large")["version"]
    assert "small" not in json.dumps(record(model_key="small"))
    assert record(search_key="a" * 32, api_key="b") == record(search_key="c" * 32, api_key="d")


def test_a_programs_arguments_are_part_of_its_version(monkeypatch, tmp_path):
    write_agent(RIGHT)

    def version(*arguments):
        monkeypatch.setattr(sys, "argv", ["agent.py", *arguments])
        return agent_record(len, {}, tmp_path / "agent.py")["version"]

    assert version("small") == version("small") != version("large") != version()
    assert version("small", "--budget", "cost=5", "--dry-run", "--limit=9") == version("small")
    assert version("--max-tokens=5") != version("--max-tokens=6")


def test_a_claim_that_is_every_rows_example_does_not_overrule_the_ids(evaluate):
    gold = [{"id": n, "claim": f"Claim {n} is even.", "label": n % 2 == 0} for n in range(CLAIMS)]
    Path("gold.json").write_text(json.dumps(gold))
    example = chat_about(gold[3]["claim"])
    run = [{"id": row["id"], "few_shot": example, "verdict": row["label"]} for row in gold]
    Path("run.json").write_text(json.dumps(run))
    assert evaluate("--gold gold.json --predictions run.json")["accuracy"] == 1


def chat_about(claim):
    return [{"role": "system", "content": "Check this."}, {"role": "user", "content": claim}]


@pytest.mark.parametrize(
    ("column", "asked"),
    [
        ("question", lambda claim: claim.lower()),
        ("query", lambda claim: f"Is it true that {claim.rstrip('.')}?"),
        ("conversation", chat_about),
        ("request.messages", chat_about),
    ],
)
def test_a_renumbered_run_is_not_matched_by_its_ids(evaluate, column, asked):
    claims = {n: f"Claim {n} is even." for n in range(CLAIMS)}
    gold = [{"id": n, "claim": claim, "label": n % 2 == 0} for n, claim in claims.items()]
    Path("gold.json").write_text(json.dumps(gold))
    outer, _, inner = column.partition(".")
    run = [
        {"id": id_, outer: {inner: asked(claim)} if inner else asked(claim), "verdict": n % 2 == 0}
        for id_, (n, claim) in enumerate(reversed(claims.items()))
    ]
    Path("run.json").write_text(json.dumps(run))
    options = "--gold gold.json --predictions run.json"
    assert f"prompt='{column}'" in evaluate(options)
    assert evaluate(f"{options} --prediction-column prompt={column}")["accuracy"] == 1


def test_a_model_is_told_the_golds_labels_and_its_params(evaluate):
    Path("gold.csv").write_text("claim,label\nA pie.,Satire\nA tart.,half true\nA bun.,false\n")
    with chat_server(Reply('{"verdict": "half_true"}'), Reply('{"verdict": "Satire"}')) as server:
        report = evaluate(f"--model m --endpoint {server.url} --param max_tokens=90")
    assert '"half_true" | "refuted" | "satire"' in server.requests[0]["messages"][0]["content"]
    assert (report["missing"], report["unreadable"], len(server.requests)) == (0, 0, 3)
    assert server.requests[0]["max_tokens"] == report["record"]["params"]["max_tokens"] == 90


@pytest.mark.parametrize(
    ("define", "sleep", "concurrency"),
    [("def", "time.sleep", 1), ("def", "time.sleep", 3), ("async def", "await asyncio.sleep", 1)],
)
def test_a_call_that_hangs_times_out_and_the_rest_go_on(evaluate, define, sleep, concurrency):
    write_agent(
        f"import asyncio\n{define} check(claim):\n    {sleep}(600 * (claim.id == '3'))\n"
        "    return number(claim) % 2 == 0"
    )
    report = evaluate(f"--agent agent.py --timeout 1 --concurrency {concurrency}")
    assert (report["missing"], calls()) == (1, CLAIMS - 1)
    assert "timed out" in read_rows(Path("agent.gold.jsonl"))["3"]["error"]


def test_an_agent_has_its_module_names_and_its_thread_to_itself(evaluate, capsys):
    names = ["scoring", "claims", "benchmarks", "numpy", "queue", "random"]
    for name in names:
        Path(f"{name}.py").write_text("MINE = True")
    write_agent(
        f"import sqlite3, {', '.join(names)}\ndatabase = sqlite3.connect(':memory:')\n"
        f"assert all(module.MINE for module in [{', '.join(names)}])\n"
        "run(lambda claim: bool(database.execute('select 1')))"
    )
    assert evaluate()["accuracy"] == 0.5
    assert main(["practice", "agent.py", "--limit", "5"]) == 0
    assert "Answered 5 of 5" in capsys.readouterr().out


def test_an_environment_that_lacks_the_client_is_told_how_to_get_it(evaluate):
    write_agent(RIGHT)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    python = Path("bare", "Scripts" if sys.platform == "win32" else "bin", "python")
    assert "pip install ./factbench/client" in evaluate(f"--agent agent.py --python {python}")
    assert "no program nowhere" in evaluate("--agent agent.py --python nowhere")


class UnluckyEndpoint:
    """Hangs, cuts replies, fails and bills, by a seed.

    A claim's nth request is billed 2ⁿ tokens, so a total says exactly which were counted.
    """

    def __init__(self, seed):
        self.seed = seed
        self.requests = defaultdict(int)  # by claim
        self.bill = defaultdict(int)
        self.arrived = threading.Semaphore(0)
        self.is_calm = False

    def __call__(self, request):
        claim = number_in(request)
        turn = self.requests[claim]
        self.requests[claim] += 1
        self.arrived.release()
        dice = random.Random(f"{self.seed} {claim} {turn}")
        fate = dice.choice(["answer"] * 4 + ["hang", "late", "cut", "prose", "524", "fault"])
        fate = "answer" if self.is_calm else fate
        if fate == "524":
            return Reply(status=524, retry_after="0.01")
        self.bill[claim] += 2**turn
        usage = {"total_tokens": 2**turn, "cost": 2**turn / 64}
        if fate == "fault":
            body = {"error": {"code": 502, "message": "The provider failed."}, "usage": usage}
            return Reply(raw=json.dumps(body).encode(), retry_after="0.01")
        if fate == "prose":
            return Reply("Hard to say.", usage=usage)
        if fate == "cut":
            draft = "supported" if claim % 2 else "refuted"
            return Reply(json.dumps({"verdict": draft}), usage=usage, finish_reason="length")
        delay = {"hang": 60, "late": 0.7}.get(fate, dice.uniform(0, 0.05))
        return right_reply(request, usage=usage, delay=delay)


def test_through_faults_and_kills_the_bill_the_journal_and_the_report_agree(evaluate):
    write_gold(range(80))
    endpoint, dice, journal = UnluckyEndpoint(24), random.Random(24), Path("m.gold.jsonl")
    requests_when_saved = {}
    with chat_server(endpoint) as server:
        options = f"--model m --endpoint {server.url} --concurrency 6"
        command = [sys.executable, "-c", "from factbench.cli import main; main()", "evaluate"]
        command += f"--gold gold.csv {options} --timeout 0.5".split()
        for _ in range(3):
            with subprocess.Popen(command) as process:
                for _ in range(dice.randint(10, 25)):
                    assert endpoint.arrived.acquire(timeout=120)
                time.sleep(dice.uniform(0, 0.03))
                process.kill()
            while endpoint.arrived.acquire(timeout=0.1):
                pass
            for claim, row in read_rows(journal).items():
                if row["verdict"]:
                    requests_when_saved.setdefault(int(claim), endpoint.requests[int(claim)])
        evaluate(f"{options} --timeout 0.5")
        endpoint.is_calm = True
        report = evaluate(options)

    rows = {int(claim): row for claim, row in read_rows(journal).items()}
    assert report["accuracy"] == 1  # no draft was taken for an answer
    assert requests_when_saved and requests_when_saved.items() <= endpoint.requests.items()
    for claim, row in rows.items():
        assert row["tokens"] & ~endpoint.bill[claim] == 0  # nothing is counted twice
        assert row["tokens"] == endpoint.bill[claim] or row["unpriced_calls"]
        assert row["cost"] == row["tokens"] / 64
    unseen = sum(row["tokens"] != endpoint.bill[claim] for claim, row in rows.items())
    assert 0 < unseen < len(rows) / 2
    totals = {
        name: sum(row[name] for row in rows.values())
        for name in ("calls", "unpriced_calls", "tokens", "cost")
    }
    assert report["record"]["spent"] == totals
    assert report["effort"]["cost"]["total"] == totals["cost"]


def test_undoing_a_change_that_broke_the_agent_brings_its_answers_back(evaluate):
    write_agent(RIGHT)
    evaluate()
    write_agent("run(lambda claim: 1 / 0)")
    assert "ZeroDivisionError" in evaluate()
    write_agent(RIGHT)
    assert (evaluate()["accuracy"], calls()) == (1, CLAIMS)


def test_settings_and_prompts_are_part_of_an_agent_and_its_cache_is_not(tmp_path):
    Path("prompts").mkdir()
    for name in ("config.json", "system.txt", "prompts/short.txt", "cache.json"):
        Path(name).write_text("{}")
    write_agent("FILES = 'config.json', 'system.txt', f'prompts/{os.name}.txt', 'cache.json'")
    code = agent_record(len, {}, tmp_path / "agent.py")["code"]
    assert list(code) == ["agent.py", "config.json", "prompts/short.txt", "system.txt"]
