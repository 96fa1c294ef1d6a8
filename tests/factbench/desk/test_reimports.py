"""Importing a file again undoes nothing that staff have decided since."""

import json

import pytest

from benchmarks.models import Benchmark, Nomination
from benchmarks.services.rules import save_benchmark, void
from claims.models import Claim
from claims.services.moderation import redact
from factbench.desk.models import Lead, Schedule
from factbench.desk.tasks import tend_leads
from tests.factbench.desk.desk import INBOX, run
from tests.world import house, join, open_benchmark, problem

DAILY = ("--benchmark", "winter", "--per-day")


@pytest.fixture
def bring(db, clock, tmp_path, capsys):
    """Imports the claims "Owl 0", "Owl 1" and so on, and gives the report."""
    open_benchmark(curated=True, tags=["other"])

    def import_list(count, *options, name="Owl"):
        path = tmp_path / "list.txt"
        path.write_text("".join(f"{name} {n}\n" for n in range(count)))
        return run(capsys, "import_claims", path, *options)[0]

    return import_list


def published():
    tend_leads()
    return sorted(Claim.objects.current().values_list("text", flat=True))


def stop(curator):
    curator.act("stop", Schedule.objects.all(), "/admin/desk/schedule/")


def drop(curator, text):
    lead = Lead.objects.get(text=text)
    curator.act("dismiss", [lead], f"{INBOX}?state=scheduled")
    return lead


def test_neither_a_dropped_claim_nor_a_scheduled_one_goes_out_early(bring, curator):
    bring(3, *DAILY, 1)
    drop(curator, "Owl 1")
    report = bring(4)
    assert (report["created"], report["left_out"], published()) == (1, 2, ["Owl 0", "Owl 3"])
    assert "dropped from a schedule" in report["notes"][0]
    stop(curator)
    bring(4, "--benchmark", "winter")
    assert published() == ["Owl 0", "Owl 2", "Owl 3"]


def test_a_stopped_schedule_is_refilled_and_sends_no_second_batch_that_day(bring, curator, clock):
    bring(3, *DAILY, 1)
    Schedule.objects.update(paused=True)
    stop(curator)
    report = bring(3, *DAILY, 2)
    assert (report["created"], report["scheduled"], published()) == (2, 2, ["Owl 0"])
    clock.advance(days=1)
    assert (published(), curator.inbox()) == (["Owl 0", "Owl 1", "Owl 2"], [])


def test_a_lead_that_was_reworded_is_not_published_as_it_first_stood(bring, curator):
    bring(2, *DAILY, 1)
    stop(curator)
    curator.phrase(Lead.objects.waiting().get(), text="Owl one", tags="")
    bring(2)
    assert published() == ["Owl 0", "Owl one"]


def test_each_file_keeps_its_own_rate(bring, clock):
    bring(9, *DAILY, 1)
    [note] = bring(9, *DAILY, 2, name="Bat")["notes"]
    assert "keeps its rate of 1 a day" in note
    clock.advance(days=1)
    assert published() == ["Bat 0", "Bat 1", "Bat 2", "Bat 3", "Owl 0", "Owl 1"]


@pytest.mark.parametrize("options", [DAILY[:2], (*DAILY, 1)])
def test_claims_for_one_benchmark_enter_no_other_even_when_corrected(bring, options):
    other = open_benchmark("other")
    bring(1, *options)
    house().submit("Owl zero", replaces=str(Claim.objects.get().id))
    save_benchmark(other)
    assert [row.benchmark.slug for row in Nomination.objects.all()] == ["winter", "winter"]


def test_the_queue_is_listed_in_order_and_a_dropped_claim_takes_its_old_place(bring, curator):
    bring(9, *DAILY, 1)
    queue = [f"Owl {n}" for n in range(1, 9)]
    lead, query = drop(curator, "Owl 4"), {"schedule__id__exact": Schedule.objects.get().pk}
    assert curator.inbox(state="dismissed", **query) == ["Owl 4"]
    curator.act("restore", [lead], f"{INBOX}?state=dismissed")
    assert curator.inbox(state="scheduled", **query) == queue


def test_a_date_in_the_future_is_pointed_out(db, clock, tmp_path, capsys):
    (path := tmp_path / "list.csv").write_text("claim,date\nOwls,2030-01-07\nBats,2030-01-09\n")
    [note] = run(capsys, "import_claims", path, "--dry-run")[0]["notes"]
    assert "Dated in the future: 1" in note


@pytest.mark.parametrize("options", [DAILY[:2], (*DAILY, 5)])
def test_the_correction_is_nominated_and_not_its_typo(bring, options):
    bring(1)
    new = house().submit("Owl zero", replaces=str(Claim.objects.get().id))
    bring(1, *options)
    assert (str(Nomination.objects.get().claim_id), published()) == (new, ["Owl zero"])


def test_redacted_words_come_back_by_no_door(bring, clock):
    bring(3, *DAILY, 1)
    redact(target=house().submit("Owl 1"), reason="Privacy.")
    redact(target=Claim.objects.get(text="Owl 0").id, reason="Privacy.")
    assert problem(join("bat").post("claims/", {"text": "OWL  0"}))[0] == "text"
    assert bring(2)["notes"] == ["Left out 2: redacted."]
    clock.advance(days=1)
    assert published() == ["", "", "Owl 2"]
    assert not Lead.objects.filter(text__in=["Owl 0", "Owl 1"]).exists()


def test_a_paused_schedule_keeps_claims_that_are_already_on_the_site(bring):
    bring(3)
    bring(3, *DAILY, 1)
    Schedule.objects.update(paused=True)
    assert bring(3, "--benchmark", "winter")["left_out"] == 2
    assert Nomination.objects.count() == 1


@pytest.mark.parametrize("options", [(), DAILY[:2], (*DAILY, 1)])
def test_mended_dates_bring_back_no_dropped_claim_and_double_none(
    bring, curator, tmp_path, capsys, clock, options
):
    bring(3, *DAILY, 1)
    drop(curator, "Owl 1")
    mended = tmp_path / "mended.csv"
    mended.write_text("claim,date\nOwl 1,2029-05-01\nOwl 2,2029-05-01\n")
    assert run(capsys, "import_claims", mended, *options)[0]["left_out"] == 2
    for _ in range(3):
        clock.advance(days=1)
        tend_leads()
    assert published() == ["Owl 0", "Owl 2"]
    mended.write_text("claim,date\nOwl 1,2029-06-01\n")
    run(capsys, "discover", mended)
    assert curator.inbox() == []


@pytest.mark.parametrize("options", [DAILY[:2], (*DAILY, 9)])
def test_mended_dates_undo_no_correction_hide_or_void(bring, tmp_path, capsys, options):
    def dated(day):
        path = tmp_path / "dated.csv"
        path.write_text("claim,date\n" + "".join(f"Owl {n},{day}\n" for n in range(4)))
        return run(capsys, "import_claims", path, *options)[0]

    dated("2029-01-01")
    typo, hidden, vague, _ = Claim.objects.order_by("text")
    house().submit("Owl zero", replaces=str(typo.id))
    house().create("hides/", {"target": str(hidden.id), "reason": "Abuse."})
    void(benchmark=Benchmark.objects.get(), target=vague, reason="Vague.")
    report = dated("2029-02-01")
    assert (report["left_out"], report["created"]) == (3, 1)


def test_a_dismissed_fact_check_is_not_imported_and_no_lead_can_be_deleted(
    curator, tmp_path, capsys
):
    review = {"@type": "ClaimReview", "claimReviewed": "Owls hum.", "url": "https://a.example/1"}
    (path := tmp_path / "reviews.json").write_text(json.dumps([review]))
    run(capsys, "discover", path)
    lead = Lead.objects.get(kind="review")
    assert "delete_selected" not in curator.get(INBOX).text
    assert curator.post(f"{INBOX}{lead.pk}/delete/", {"post": "yes"}).status_code == 403
    curator.act("dismiss", [lead])
    assert run(capsys, "import_claims", path)[0]["left_out"] == 1
    assert not Claim.objects.exists()
