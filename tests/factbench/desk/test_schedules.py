from datetime import timedelta

import pytest
from django.utils import timezone

from benchmarks.models import Acceptance
from benchmarks.services.acceptance import accept_claims
from claims.models import Claim
from factbench.desk.models import Lead, Schedule
from factbench.desk.tasks import tend_leads
from tests.factbench.desk.desk import run
from tests.world import open_benchmark


@pytest.fixture
def schedule(db, clock, tmp_path, capsys):
    def import_list(count, per_day):
        path = tmp_path / "list.txt"
        path.write_text("".join(f"Made-up claim number {n}\n" for n in range(count)))
        return run(capsys, "import_claims", path, "--benchmark", "winter", "--per-day", per_day)

    return import_list


def accepted():
    tend_leads()
    accept_claims()
    return Acceptance.objects.count()


def test_an_organiser_alone_sends_out_twenty_a_day(schedule, clock):
    open_benchmark(curated=True, tags=["other"])
    report, _ = schedule(500, 20)
    assert (report["created"], report["scheduled"], accepted()) == (500, 500, 20)
    assert {claim.text for claim in Claim.objects.all()} == {
        f"Made-up claim number {n}" for n in range(20)
    }
    report, _ = schedule(500, 20)
    assert (report["duplicates"], Lead.objects.count(), accepted()) == (500, 500, 20)
    clock.advance(hours=23, minutes=59)
    assert accepted() == 20
    clock.advance(minutes=2)
    assert accepted() == accepted() == 40


def test_downtime_is_not_made_up_and_a_longer_list_joins_the_queue(schedule, clock):
    open_benchmark(curated=True)
    schedule(10, 2)
    assert (schedule(12, 2)[0]["created"], accepted()) == (2, 2)
    clock.advance(days=3, hours=23)
    assert accepted() == accepted() == 4
    clock.advance(hours=23)
    assert accepted() == 4
    clock.advance(hours=1)
    assert accepted() == 6


def test_it_waits_for_the_opening_and_ends_at_the_close(schedule, clock):
    opens = timezone.now() + timedelta(days=5)
    open_benchmark(curated=True, opens_at=opens, closes_at=opens + timedelta(days=1))
    assert "only 2 go out" in schedule(5, 2)[1]
    assert accepted() == Claim.objects.count() == 0
    clock.advance(days=5)
    assert accepted() == 2
    clock.advance(days=2)
    assert (accepted(), Lead.objects.waiting().count()) == (2, 3)


def test_staff_drop_a_claim_pause_and_stop(schedule, clock, curator):
    open_benchmark(curated=True)
    schedule(4, 1)
    second = Lead.objects.get(text__endswith="1")
    curator.act("dismiss", [second], "/admin/desk/lead/?state=scheduled")
    Schedule.objects.update(paused=True)
    clock.advance(days=2)
    assert accepted() == 1
    path = f"/admin/desk/schedule/{Schedule.objects.get().pk}/change/"
    due = {"due_at_0": "2030-01-08", "due_at_1": "09:00"}
    assert curator.post(path, {"per_day": 1, "initial-paused": "True", **due}).status_code == 302
    assert accepted() == 2
    curator.act("stop", Schedule.objects.all(), "/admin/desk/schedule/")
    assert curator.inbox() == ["Made-up claim number 3"]


def test_an_import_says_when_its_claims_must_wait_for_votes(db, tmp_path, capsys):
    (path := tmp_path / "list.txt").write_text("A made-up claim.\n")
    open_benchmark(votes=2)
    [note] = run(capsys, "import_claims", path, "--benchmark", "winter")[0]["notes"]
    assert "once 2 organisations have voted" in note


def test_the_list_says_how_to_begin_and_when_the_next_batch_goes(schedule, curator):
    def listing():
        return curator.get("/admin/desk/schedule/").text

    assert "No schedules yet" in listing()
    open_benchmark(curated=True)
    schedule(5, 2)
    due = Schedule.objects.get().due_at
    assert f"{due.day} {due:%b %Y, %H:%M}<" in listing()
    Schedule.objects.update(paused=True)
    assert ">Paused<" in listing()
