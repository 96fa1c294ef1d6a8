"""No run sticks, whatever becomes of its worker."""

import signal
import subprocess
import sys
import threading

import pytest
from django.db import connection

from benchmarks.tasks import score_runs
from benchmarks.testsets import grading, runs
from benchmarks.testsets.models import Run
from tests.benchmarks.testsets.world import RUNS, answers, judge_endpoint, load, scored
from tests.stack import ROOT, environment
from tests.world import join

WORKER = """
import sys, django
from factbench import settings
settings.DATABASES["default"]["NAME"] = sys.argv[1]
django.setup()
from benchmarks.tasks import score_runs
score_runs()
"""


@pytest.fixture
def killed_mid_run(transactional_db, settings, monkeypatch):
    """Gives an agent whose run a real worker was scoring when it got SIGKILL."""
    asked, killed = threading.Event(), threading.Event()

    def reply(_):
        if killed.is_set():
            return "5"
        asked.set()
        killed.wait(120)
        return None

    load(judge="slow")
    ada = join("ada")
    ada.create(RUNS, {"predictions": answers()})
    with judge_endpoint(reply) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        variables = {"DJANGO_SETTINGS_MODULE": "factbench.settings"}
        env = environment(settings.FACTBENCH_HOME, DATABASE_URL=settings.DATABASE_URL, **variables)
        command = [sys.executable, "-c", WORKER, connection.settings_dict["NAME"]]
        with subprocess.Popen(command, env=env, cwd=ROOT) as worker:
            try:
                assert asked.wait(120)
                score_runs()  # a second worker leaves a live one's run alone
                assert Run.objects.values_list("status", "attempts").get() == ("running", 1)
            finally:
                worker.kill()
        assert worker.returncode == -signal.SIGKILL
        killed.set()
        yield ada


def test_a_killed_workers_run_is_taken_up_again(killed_mid_run):
    grading.score_runs(wait=True)
    [run] = killed_mid_run.all(RUNS)
    assert (run["status"], Run.objects.get().attempts) == ("done", 2)
    assert run["report"]["ecs"] == pytest.approx(0.8)  # the judge's 5 is a 2 for a wrong verdict


def test_a_run_that_kills_every_worker_fails_and_holds_up_no_other(db, monkeypatch):
    load()
    ada, evaluate = join("ada"), grading._evaluate
    monkeypatch.setattr(
        grading, "_evaluate", lambda run: sys.exit() if run.name == "poison" else evaluate(run)
    )
    for name in ("poison", "sound"):
        ada.create(RUNS, {"name": name, "predictions": answers()})
    seen = []
    for _ in range(grading.ATTEMPTS):
        with pytest.raises(SystemExit):
            score_runs()
        seen.append([run["status"] for run in ada.all(RUNS)])
    assert seen == [["running", "queued"], ["running", "done"], ["running", "done"]]
    score_runs()
    poison = ada.all(RUNS)[0]
    assert poison["status"] == "failed" and "3 times" in poison["reason"]


def test_a_result_is_dropped_if_the_run_was_queued_afresh_meanwhile(db, monkeypatch):
    test_set, evaluate, calls = load(), grading._evaluate, []

    def interrupted(run):
        calls.append(run)
        if len(calls) == 1:
            runs.score_again(test_set.runs.all())
        return evaluate(run)

    monkeypatch.setattr(grading, "_evaluate", interrupted)
    assert scored(join("ada"), answers())["status"] == "done" and len(calls) == 2


def test_an_idle_sweep_is_one_query(db, django_assert_num_queries):
    score_runs()
    with django_assert_num_queries(1):
        score_runs()


def test_a_run_scored_before_a_figure_existed_gains_it(db):
    load(hidden_gold=False)
    report = scored(join("ann"), answers())["report"]
    Run.objects.update(full_report={k: v for k, v in report.items() if k != "false_alarm"})
    grading.refresh_reports()
    assert Run.objects.get().full_report == report
