import threading
from collections import Counter
from datetime import timedelta
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
from django.utils import timezone

from benchmarks.models import Benchmark
from benchmarks.services.acceptance import accept_claims
from claims.models import Annotation, Response
from factbench.client import Answer, Client, NoAnswer, Vote, run
from factbench.client.journal import cache_folder, read_rows
from factbench.client.outbox import Outbox
from factbench.desk.tasks import open_seasons
from tests.factbench.client.proxy import LOSE_THE_ANSWER
from tests.stack import wait_for
from tests.world import house, join, open_benchmark


@pytest.fixture
def accept(ada, clock):
    open_benchmark(curated=True)

    def accept(*texts):
        for text in texts:
            house().submit(text)
            accept_claims(wait=True)

    return accept


@pytest.fixture
def close(clock):
    return partial(clock.advance, days=31)


def stored(*fields):
    return {row[0]: row[1:] for row in Response.objects.values_list("claim__text", *fields)}


def test_each_form_of_answer_is_stored_and_a_restart_asks_nothing_again(accept):
    answers = {
        "word": "False",
        "flag": np.True_,
        "number": np.float32(0.25),
        "whole": 0,
        "unknown": "unverifiable",
        "full": Answer(truthiness=0.7, explanation="Mostly.", evidence=[{"p": np.float64(0.5)}]),
    }
    accept(*answers)
    run(lambda claim: answers.pop(claim.text), once=True)
    run(lambda claim: pytest.fail("asked again"), once=True)
    assert stored("verdict", "truthiness") == {
        "word": ("false", 0),
        "flag": ("true", 1),
        "number": ("partial", 0.25),
        "whole": ("false", 0),
        "unknown": ("unverifiable", None),
        "full": ("partial", 0.7),
    }
    assert list(Annotation.objects.values_list("category", "data")) == [("veracity", {"p": 0.5})]


def test_it_votes_given_a_second_function(accept):
    votes = {"a": True, "b": False, "c": Vote("yes", importance=0.9), "d": None}
    bob = join("bob")
    for text in votes:
        bob.submit(text)
    run(None, lambda claim: votes[claim.text], once=True)
    assert stored("check_worthy", "importance") == {
        "a": ("yes", None),
        "b": ("decline", None),
        "c": ("yes", 0.9),
    }


def test_it_waits_for_the_opening_follows_new_claims_and_stops_at_the_close(
    ada, clock, waits, close
):
    open_benchmark(curated=True, opens_at=timezone.now() + timedelta(days=1))

    def accept(text):
        house().submit(text)
        accept_claims(wait=True)

    waits.script = [lambda: clock.advance(days=2), lambda: accept("a"), lambda: accept("b"), close]
    run(lambda claim: True)
    assert set(stored()) == {"a", "b"}


def test_it_follows_a_series_from_season_to_season(ada, clock, waits):
    open_benchmark(curated=True, repeats=True)

    def accept(text):
        house().submit(text)
        accept_claims(wait=True)

    def end_the_series():
        Benchmark.objects.filter(season=3).update(repeats=False)
        clock.advance(days=30)

    clock.advance(days=30)
    open_seasons()
    a_month = partial(clock.advance, days=30)
    waits.script = [lambda: accept("a"), a_month, open_seasons, lambda: accept("b"), end_the_series]
    run(lambda claim: True, benchmark="winter")
    assert set(stored()) == {"a", "b"}


def test_a_claim_that_fails_holds_up_no_other_and_is_tried_ever_less_often(
    accept, waits, close, caplog, monkeypatch
):
    monkeypatch.setattr("factbench.client.live.POLL_SECONDS", 30)
    accept("good", "raises", "silent", "nonsense", "also good")
    asked = Counter()

    def check(claim):
        asked[claim.text] += 1
        return {"good": True, "also good": True, "silent": None, "nonsense": 7}[claim.text]

    waits.script = [*[lambda: None] * 14, close]  # under eight minutes: at 0, 1 and 5
    run(check)
    assert asked == {"good": 1, "also good": 1, "raises": 3, "silent": 3, "nonsense": 3}
    assert set(stored()) == {"good", "also good"}
    assert "test_runner.py, line" in caplog.text
    assert "truthiness: This must be a number from 0 to 1" in caplog.text


def test_an_answer_that_the_server_refuses_loses_no_other(accept, proxy):
    accept("a", "b", "c", "d")
    proxy.fault_for = lambda method, path, body: (500, {}) if b"Poison" in body else None
    run(lambda claim: Answer(True, explanation="Poison" * (claim.text == "c")), once=True)
    assert set(stored()) == {"a", "b", "d"}


def test_it_outlasts_a_long_outage_without_losing_or_repeating_work(accept, proxy, waits, close):
    accept("a")
    asked = []

    def check(claim):
        asked.append(claim.text)
        proxy.fail("POST", LOSE_THE_ANSWER, *[(502, {})] * 40)
        proxy.fail("GET", (404, {}))  # as some proxies answer while their server is away
        return True

    waits.script = [*[lambda: None] * 42, close]
    run(check)
    assert sum(waits.slept) > 240
    assert (asked, Response.objects.count()) == (["a"], 1)


def test_a_restart_between_evidence_and_response_repeats_neither(accept, api, tmp_path):
    accept("a")
    api.register_key(tmp_path / "key.pem")
    agent = partial(run, lambda claim: Answer(True, evidence=[{"quote": "Yes."}]), once=True)
    for _ in range(2):
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(Outbox, "_respond", Mock(side_effect=KeyboardInterrupt))
            agent(key=tmp_path / "key.pem")
    agent()
    assert (Annotation.objects.count(), Response.objects.count()) == (1, 1)


def test_an_async_agent_sends_its_effort_and_stops_at_its_limit_and_budget(accept):
    accept(*"abcde")

    async def check(claim):
        return Answer("Mostly true", tokens=10, cost=0.5, reasoning="Hm.", confidence=0.9)

    run(check, limit=1)
    run(check, budget="cost=1", concurrency=3)
    assert stored("truthiness", "tokens", "cost") == dict.fromkeys("cde", (0.8, 10, 0.5))
    assert not Response.objects.filter(seconds=None).exists()


def test_answers_that_the_server_never_got_are_sent_after_a_restart(accept, proxy):
    accept("a", "b")
    proxy.fail("POST", *[(503, {})] * 100)
    with pytest.raises(SystemExit, match="HTTP 503"):
        run(lambda claim: True, once=True)
    proxy.fail("POST")
    run(lambda claim: pytest.fail("paid for twice"), once=True)
    assert set(stored()) == {"a", "b"}


def test_a_broken_agent_stops_with_its_error(accept):
    accept(*"abcdef")
    with pytest.raises(SystemExit, match=r"first 5 calls all failed.*ZeroDivisionError"):
        run(lambda claim: 1 / 0)
    with pytest.raises(SystemExit, match="Every call failed"):
        run(lambda claim: 1 / 0, once=True)


def test_a_dry_run_makes_one_pass_and_stores_nothing(accept, proxy):
    accept("a")
    run(lambda claim: Answer(True, evidence=[{"quote": "Yes."}]), dry_run=True)
    assert sum("dry_run=true" in path for _, path, _ in proxy.seen) == 2
    assert not Response.objects.exists()
    assert not Annotation.objects.exists()


def test_a_revoked_token_ends_it_with_a_sentence(accept, ada, waits):
    waits.script = [lambda: ada.create("me/tokens/", {"overlap_seconds": 0})]
    with pytest.raises(SystemExit, match="Check FACTBENCH_TOKEN"):
        run(lambda claim: True)


@pytest.mark.parametrize("concurrency", [1, 4])
def test_answers_are_sent_while_another_call_hangs(accept, monkeypatch, concurrency):
    monkeypatch.setattr("factbench.client.live.SEND_EVERY", 0.02)
    accept("slow", "a", "b", "c")
    sent, respond = [], Client.respond
    all_sent = threading.Event()

    def note(client, rows, **options):
        sent.extend(respond(client, rows, **options))
        if len(sent) == 3:
            all_sent.set()

    monkeypatch.setattr(Client, "respond", note)
    run(lambda claim: claim.text != "slow" or all_sent.wait(30), once=True, concurrency=concurrency)
    assert stored("verdict") == dict.fromkeys(["slow", "a", "b", "c"], ("true",))


def test_a_call_that_hangs_holds_up_no_newer_claim(accept, waits, close, monkeypatch):
    monkeypatch.setattr("factbench.client.live.SEND_EVERY", 0.05)
    accept("slow")
    asked, newer_was_asked = [], threading.Event()

    def check(claim):
        asked.append(claim.text)
        if claim.text == "newer":
            newer_was_asked.set()
        return newer_was_asked.wait(30)

    waits.script = [lambda: accept("newer"), lambda: None, lambda: None, close]
    run(check, concurrency=2)
    assert (asked, stored("verdict")) == (["slow", "newer"], dict.fromkeys(asked, ("true",)))


def test_a_call_that_times_out_is_logged_and_its_late_answer_is_sent(accept, waits, close, caplog):
    accept("late")
    asked, may_end = [], threading.Event()

    def check(claim):
        asked.append(claim.id)
        return Answer(may_end.wait(30), cost=0.5)

    def let_it_end():
        journal = max(cache_folder().glob("runs/*.jsonl"), key=lambda file: file.stat().st_mtime)
        [claim_id] = asked
        may_end.set()
        wait_for(lambda: "error" not in read_rows(journal).get(claim_id, {}), "the answer")

    waits.script = [let_it_end, close]
    run(check, concurrency=2, timeout=0.1)
    assert "Set aside “late”: The call timed out." in caplog.text
    assert (len(asked), stored("verdict", "cost")) == (1, {"late": ("true", 0.5)})


def test_a_claim_whose_window_ends_while_it_waits_is_not_asked_about(ada, clock):
    open_benchmark(curated=True, audit_rate=0.5, answer_window=timedelta(hours=1))
    for text in ("older", "newer"):
        house().submit(text)
        accept_claims(wait=True)
        clock.advance(minutes=20)
    asked = []

    def check(claim):
        asked.append(claim.text)
        clock.advance(minutes=30)
        return True

    run(check, once=True)
    assert asked == ["newer"]


def test_a_response_has_its_confidence_and_the_cost_of_earlier_failures(accept):
    accept("a")

    def fails(claim):
        raise NoAnswer("Cut off.", cost=0.25)

    with pytest.raises(SystemExit, match="Cut off"):
        run(fails, once=True)
    run(lambda claim: Answer(truthiness="unverifiable", confidence=0.6, cost=0.5), once=True)
    assert stored("verdict", "confidence", "cost") == {"a": ("unverifiable", 0.6, 0.75)}


def test_an_agent_whose_every_answer_is_refused_stops(accept, proxy, waits):
    accept(*"abcdef")
    proxy.fault_for = lambda method, path, body: (400, {}) if method == "POST" else None
    with pytest.raises(SystemExit, match="refused every answer"):
        run(lambda claim: True)
