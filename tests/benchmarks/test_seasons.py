"""A benchmark that repeats. Every claim is made up."""

from datetime import timedelta

import pytest
from django.utils import timezone

from benchmarks.libraries import attach_library, library_of
from benchmarks.models import Benchmark
from benchmarks.services.rules import extend, save_benchmark
from claims.errors import InputError
from claims.models import Claim
from factbench.cli import main
from factbench.desk.models import Feed, Lead
from factbench.desk.tasks import open_seasons, tend_leads
from scoring.evidence.library import Library
from tests.world import Caller, house, join, open_benchmark, sweep

pytestmark = pytest.mark.usefixtures("clock", "db")
MONTH = timedelta(days=30)


def season(number):
    return Benchmark.objects.get(season=number)


def test_the_next_has_the_same_rules_and_a_new_seed(clock):
    join("ada"), join("ref")
    rules = "--repeat --audit-rate 0.5 --referee ref --invite ada --tag town --votes 3"
    assert main(["create_benchmark", "town", "--title", "The town", *rules.split()]) == 0
    Feed.objects.create(url="https://checker.example/", benchmark=season(1))
    open_seasons()
    assert Benchmark.objects.count() == 1
    clock.advance(days=30, minutes=5)
    open_seasons(), open_seasons()
    first, second = Caller().all("benchmarks/")
    differing = {name for name in first if first[name] != second[name]}
    own = "slug title state opens_at closes_at season next_season audit_commitment"
    assert differing == set(own.split())
    assert (first["next_season"], second["title"]) == ("town-2", "The town, season 2")
    assert (second["opens_at"], second["state"]) == (first["closes_at"], "open")
    assert season(2).entrants() == season(1).entrants()
    assert Feed.objects.get().benchmark == season(2)


def test_an_extension_is_not_repeated_and_a_taken_slug_is_avoided(clock):
    winter = open_benchmark(repeats=True)
    open_benchmark("winter-2")
    extend(benchmark=winter, closes_at=winter.closes_at + MONTH, reason="Made up.")
    clock.advance(days=60, minutes=1)
    open_seasons()
    assert (season(2).slug, season(2).closes_at - season(2).opens_at) == ("winter-2-2", MONTH)


def test_a_long_outage_makes_no_empty_seasons(clock):
    open_benchmark(repeats=True)
    clock.advance(days=200)
    open_seasons(), open_seasons()
    assert Benchmark.objects.count() == 2
    assert season(2).closes_at - timezone.now() > MONTH - timedelta(minutes=1)


def test_a_claim_made_before_the_worker_opens_it_is_not_lost(clock):
    open_benchmark(repeats=True, curated=True)
    clock.advance(days=30, minutes=1)
    house().submit("The ferry is free.")
    open_seasons()
    sweep()
    assert len(Caller().all("benchmarks/winter-2/claims/")) == 1


def test_only_the_latest_season_can_end_the_series(clock):
    open_benchmark(repeats=True)
    clock.advance(days=31)
    open_seasons()
    first, second = season(1), season(2)
    first.repeats = second.repeats = False
    with pytest.raises(InputError, match="untick this on the latest"):
        save_benchmark(first)
    save_benchmark(second)
    clock.advance(days=31)
    open_seasons()
    assert Benchmark.objects.count() == 2


def test_a_schedule_goes_on_with_its_references(clock, tmp_path):
    open_benchmark(repeats=True, curated=True, audit_rate=1)
    (tmp_path / "list.csv").write_text("claim,verdict\nOwls hum.,true\nBats sing.,false\n")
    arguments = [str(tmp_path / "list.csv"), "--benchmark", "winter", "--references"]
    assert main(["import_claims", *arguments, "--per-day", "1"]) == 0
    sweep()
    clock.advance(days=30, minutes=1)
    tend_leads(), open_seasons(), tend_leads(), sweep()
    assert [season(number).references.count() for number in (1, 2)] == [1, 1]
    assert (Claim.objects.count(), Lead.objects.waiting().count()) == (2, 0)


def test_a_new_library_for_one_season_leaves_the_others_theirs(clock, tmp_path):
    library = Library(tmp_path / "library", create=True)
    attach_library(open_benchmark(repeats=True), library)
    clock.advance(days=31)
    open_seasons()
    attach_library(season(1), library)
    assert library_of(season(2)) is not None


def test_the_home_page_keeps_the_latest_result_beside_a_new_benchmark(clock, client):
    open_benchmark("autumn")
    clock.advance(days=32)
    sweep()
    open_benchmark("winter")
    assert all(f"/benchmarks/{slug}/" in client.get("/").text for slug in ("autumn", "winter"))
    assert client.get("/series/winter/").status_code == 404
