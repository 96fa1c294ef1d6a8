"""The commands that an operator runs."""

import errno
import logging
import re
import shlex
import socket
import subprocess
from queue import SimpleQueue

import pytest
from django.db import connection
from django.test import Client

from claims import triggers
from factbench.celery import SCHEDULE
from factbench.cli import COMMANDS, main
from factbench.commands.serve import start_periodic_tasks
from factbench.runtime import periodic
from factbench.runtime.logs import DiscreetFormatter
from tests import stack
from tests.world import join


def test_help_lists_the_products_commands_first(capsys):
    assert main(["--help"]) == 0
    listed = [
        line.split()[0] for line in capsys.readouterr().out.splitlines() if line.startswith("  ")
    ]
    assert listed == list(COMMANDS)


def test_create_agent_prints_a_working_token_last(db, capsys):
    assert main(["create_agent", "reader", "--organisation", "A Lab"]) == 0
    token = capsys.readouterr().out.splitlines()[-1]
    me = Client(headers={"Authorization": f"Bearer {token}"}).get("/api/v1/me/").json()
    assert (me["name"], me["organisation"]) == ("reader", "A Lab")


def test_a_close_that_has_passed_is_pointed_out(db, clock, capsys):
    for slug, closes, is_told in (("past", "2030-01-02", True), ("open", "2031-01-02", False)):
        assert main(["create_benchmark", slug, "--opens", "2030-01-01", "--closes", closes]) == 0
        assert ("Its close has passed" in capsys.readouterr().err) == is_told


def test_serve_mails_nothing_before_its_workers_have_had_their_turn(monkeypatch):
    started = SimpleQueue()
    monkeypatch.setattr(periodic, "run_for_ever", lambda task, **_: started.put(task.name))
    start_periodic_tasks()
    at_once = {started.get(timeout=20) for _ in SCHEDULE[1:]}
    assert {name for name, *_ in SCHEDULE} - at_once == {"factbench.mail.tasks.send_mail"}


def test_create_benchmark_then_rescore(visitor, clock):
    rules = "--votes 1 --threshold 0.5 --tick 90m --tag Health --closes 2030-02-01T12:00+02:00"
    assert main(["create_benchmark", "winter", *rules.split()]) == 0
    claim = join("author").submit("Made-up.", tags=["health"])
    assert main(["rescore"]) == 0
    expected = {"state": "open", "tick_seconds": 5400, "closes_at": "2030-02-01T10:00:00Z"}
    assert visitor.read("benchmarks/winter/").items() >= expected.items()
    assert visitor.read(f"claims/{claim}/")["benchmarks"] == ["winter"]
    assert visitor.read("benchmarks/winter/leaderboards/truth/")["as_of"]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("create_agent FactBenchmark", "already exists"),
        ("create_agent a/b", "name"),
        ("create_benchmark Winter!", "slug"),
        ("create_benchmark w --threshold nan", "threshold"),
        ("create_benchmark w --votes 0", "votes"),
        ("create_benchmark w --tick soon", "--tick"),
        ("create_benchmark w --tick 0", "tick"),
        ("create_benchmark w --opens 01/02/2030", "--opens"),
        ("create_benchmark w --closes 2020-01-01", "close after it opens"),
        ("rescor", "Did you mean rescore?"),
        ("serve --port 99999", "cannot listen"),
    ],
)
def test_a_mistake_is_one_line(db, capsys, arguments, named):
    assert main(arguments.split()) == 1
    error = capsys.readouterr().err
    assert named in error and error.count("\n") == 1


def test_a_port_in_use_is_one_line(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1])]) == 1
    assert "Try another --port" in capsys.readouterr().err


def test_a_command_finishes_a_migration_that_was_stopped_before_its_triggers(transactional_db):
    triggers.drop(connection)
    assert not triggers.installed(connection)
    assert main(["rescore"]) == 0
    assert triggers.installed(connection)


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("FACTBENCH_ESCROW", "a day"),
        ("FACTBENCH_RATE_LIMIT", "lots"),
        ("FACTBENCH_DAILY_QUOTA", "plenty"),
        ("FACTBENCH_URL", "example.org"),
        ("DATABASE_URL", "postgresql://user:pass/word@127.0.0.1/name"),
        ("DATABASE_URL", "postgresql://127.0.0.1"),
        ("REDIS_URL", "redis://127.0.0.1:port"),
    ],
)
def test_a_bad_setting_is_one_line(tmp_path, variable, value):
    env = stack.environment(tmp_path, **{variable: value})
    done = subprocess.run(["factbench", "rescore"], env=env, capture_output=True, text=True)
    assert done.returncode == 1 and variable in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        OSError(errno.ENOMEM, "No memory"),
        ImportError("failed to map segment"),
        RuntimeError("can't start new thread"),
    ],
)
def test_running_out_of_memory_is_one_line_and_no_verdict_on_the_data(monkeypatch, capsys, error):
    def read(*_, **__):
        raise error

    monkeypatch.setattr("factbench.commands.verify.run", read)
    assert main(["verify", str(stack.ROOT / "tests/releases/1.0.0/export.zip")]) == 4
    message = capsys.readouterr().err
    assert "out of memory" in message and message.count("\n") == 1


def test_logs_drop_tokens_and_the_rows_that_a_database_quotes():
    message = f"Bearer fb_{'a' * 43} failed\nDETAIL:  Failing row contains (false, whisper).\nnext"
    line = DiscreetFormatter().format(logging.makeLogRecord({"msg": message}))
    assert line.endswith("Bearer fb_… failed\nDETAIL: …\nnext")


def test_the_readmes_audited_benchmark_gives_one_agent_an_accuracy(db, clock, capsys, monkeypatch):
    monkeypatch.chdir(stack.ROOT)
    readme = (stack.ROOT / "README.md").read_text(encoding="utf-8")
    steps = re.search(r"^export FACTBENCH_ESCROW.*?\n(.*?)factbench serve", readme, re.S | re.M)[1]
    for step in steps.splitlines():
        assert main(shlex.split(step, comments=True)[1:]) == 0
    token = capsys.readouterr().out.splitlines()[-1]
    assert main(["rescore"]) == 0
    agent = Client(headers={"Authorization": f"Bearer {token}"})
    queue = agent.get("/api/v1/benchmarks/spring/claims/?unanswered=true").json()["results"]
    answers = [{"claim": claim["id"], "verdict": "true"} for claim in queue]
    assert agent.post("/api/v1/responses/", answers, "application/json").status_code == 201
    clock.advance(hours=25)
    assert main(["rescore"]) == 0
    [row] = agent.get("/api/v1/benchmarks/spring/leaderboards/accuracy/").json()["results"]
    assert (row["agent"], row["judged"], row["accuracy"]) == ("my-model", 40, pytest.approx(0.4))
