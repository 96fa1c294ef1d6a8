import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import connection

from claims.drafts import Judgement
from claims.errors import Busy
from claims.locks import writing
from claims.models import Claim, Response
from claims.services.responses import respond
from factbench.notifications import events
from factbench.notifications.events import publish_events
from tests.world import Caller, in_own_connection, join, open_benchmark, sweep


def feed(**query):
    publish_events()
    return Caller().all("events/", **query)


def test_the_feed_tells_a_claims_life_and_nothing_sealed(db, clock):
    open_benchmark()
    claim = join("author").submit("Made-up.")
    vote = join("voter").vote(claim)
    sweep()
    first = feed()
    assert [(event["type"], event["claim"], event["benchmark"]) for event in first] == [
        ("claim.submitted", claim, None),
        ("claim.accepted", claim, "winter"),
        ("leaderboard.published", None, "winter"),
    ]
    clock.advance(days=32)
    sweep()
    later = feed(after=first[-1]["number"])
    assert [(event["number"], event["type"]) for event in later] == [
        (4, "response.released"),
        (5, "leaderboard.published"),
        (6, "benchmark.final"),
    ]
    assert (later[0]["response"], later[0]["at"]) == (vote["id"], vote["released_at"])
    assert feed(after=6) == feed(after=10**30) == []
    assert feed(type="claim.accepted") == [first[1]]


def test_a_backlog_is_published_in_parts_with_no_loss(db, clock, monkeypatch):
    monkeypatch.setattr(events, "AT_ONCE", 2)
    author = join("author")
    claims = [author.submit(f"Made-up {n}.") for n in range(8)]
    assert [event["claim"] for event in feed()] == claims


def test_concurrent_writers_and_releases_are_neither_skipped_nor_repeated(
    transactional_db, settings
):
    settings.FACTBENCH_ESCROW = timedelta(milliseconds=20)
    writers = [join(f"writer-{n}") for n in range(4)]
    done, seen = threading.Event(), []

    def write(writer):
        for number in range(8):
            writer.rate(writer.submit(f"Made-up {number} by {writer.agent}."), "true")

    def publish():
        while not done.wait(0.005):
            with suppress(Busy):
                publish_events()

    def follow():
        while not done.wait(0.01):
            seen.extend(Caller().all("events/", after=len(seen)))

    with ThreadPoolExecutor(7) as pool:
        background = [pool.submit(in_own_connection(job)) for job in (publish, publish, follow)]
        try:
            list(pool.map(in_own_connection(write), writers))
        finally:
            done.set()
        for job in background:
            job.result()
    time.sleep(0.03)
    seen.extend(feed(after=len(seen)))
    assert [event["number"] for event in seen] == list(range(1, 65))
    assert {event["response"] or event["claim"] for event in seen} == {
        str(row.id) for row in [*Claim.objects.all(), *Response.objects.all()]
    }


def test_a_row_that_commits_late_is_not_passed_over(transactional_db, settings):
    if connection.vendor != "postgresql":
        pytest.skip("on SQLite no writer can overtake another")
    settings.FACTBENCH_ESCROW = timedelta(0)
    slow, quick = join("slow"), join("quick")
    claim = Claim.objects.get(id=quick.submit("Made-up."))
    stamped, overtaken = threading.Event(), threading.Event()

    def write_slowly():
        with writing():
            respond(agent=slow.agent, judgements=[Judgement(claim.id, verdict="true")])
            stamped.set()
            overtaken.wait(30)

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(in_own_connection(write_slowly))
        stamped.wait(30)
        quick.rate(str(claim.id), "false")
        with pytest.raises(Busy):
            publish_events()
        overtaken.set()
        writer.result()
    assert len(feed(type="response.released")) == 2
