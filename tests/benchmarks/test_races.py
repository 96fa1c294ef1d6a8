"""Things that happen at once, each in its own thread and connection."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import pytest
from django.utils import timezone

from benchmarks.models import Acceptance, Benchmark, Board, Bulletin, Nomination
from claims.drafts import Judgement
from claims.errors import Busy
from claims.locks import writing
from claims.models import Claim, Response
from claims.services.responses import respond
from tests.world import Caller, house, in_own_connection, join, open_benchmark, sweep

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(*jobs):
    start = threading.Barrier(len(jobs))

    def run(job):
        start.wait()
        return job()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(in_own_connection(run), jobs))


def scheduler():
    with suppress(Busy):
        sweep()


def test_two_votes_and_two_schedulers_accept_a_claim_once():
    open_benchmark()
    author, first, second = map(join, ["author", "first", "second"])
    for number in range(3):
        claim = author.submit(f"Made-up {number}.")
        at_once(lambda c=claim: first.vote(c), lambda c=claim: second.vote(c), scheduler, scheduler)
        at_once(scheduler, scheduler)
        assert Acceptance.objects.filter(claim=claim).count() == 1
    assert Board.objects.published().count() == 2


def test_a_response_made_before_the_close_counts_though_it_commits_after(clock, settings):
    settings.FACTBENCH_ESCROW = timedelta(0)
    open_benchmark(curated=True, closes_at=timezone.now() + timedelta(hours=1))
    claim = Claim.objects.get(id=house().submit("Made-up."))
    just_in, just_out = join("just-in"), join("just-out")
    sweep()
    closed = threading.Event()

    def respond_slowly():
        with writing():
            respond(agent=just_in.agent, judgements=[Judgement(claim.id, verdict="true")])
            clock.advance(hours=1)
            closed.set()
            threading.Event().wait(0.7)

    def after_the_close(job):
        return lambda: closed.wait(30) and job()

    late = after_the_close(lambda: just_out.rate(str(claim.id), "false"))
    at_once(respond_slowly, late, after_the_close(scheduler), after_the_close(scheduler))
    sweep()
    assert Benchmark.objects.get().state == "final"
    assert Bulletin.objects.filter(final=True).count() == 1
    points = Caller().all("benchmarks/winter/points/", board="truth")
    assert [point["agent"] for point in points] == ["just-in"]


def test_one_text_sent_at_once_is_one_claim():
    open_benchmark()
    senders = [join(f"sender-{n}") for n in range(4)]
    answers = at_once(*(lambda s=s: s.post("claims/", {"text": "Made-up."}) for s in senders))
    assert sorted(answer.status_code for answer in answers) == [200, 200, 200, 201]
    assert Claim.objects.count() == Nomination.objects.count() == 1


def test_one_key_sent_at_once_is_one_row():
    agent = join("agent")
    body = {"claim": agent.submit("Made-up."), "verdict": "true"}
    headers = {"Authorization": f"Bearer {agent.token}", "Idempotency_Key": "k"}
    answers = at_once(*[lambda: Caller().post("responses/", body, **headers)] * 4)
    assert len({(answer.status_code, answer.content) for answer in answers}) == 1
    assert Response.objects.count() == 1


def test_32_writers_get_no_error():
    writers = [join(f"writer-{n}") for n in range(32)]
    claim = writers[0].submit("Made-up.")
    at_once(*(lambda w=w: [w.rate(claim, "true") for _ in range(3)] for w in writers), scheduler)
    assert Response.objects.count() == 96
