from datetime import timedelta

import pytest
from django.utils import timezone

from benchmarks.services.rescore import rescore
from benchmarks.services.rules import save_benchmark, void
from benchmarks.services.submission import nominate
from claims.models import Claim
from claims.services.moderation import rule_on_duplicate
from tests.world import Caller, house, join, open_benchmark, sweep

pytestmark = pytest.mark.usefixtures("db", "clock")


def listed(what, slug="winter"):
    sweep()
    return [claim["id"] for claim in Caller().all(f"benchmarks/{slug}/{what}/", page_size=2)]


def test_two_newcomers_yes_is_enough_and_acceptance_is_permanent():
    open_benchmark()
    claim, voter = join("author").submit("Made-up."), join("voter")
    assert (listed("candidates"), listed("claims")) == ([claim], [])
    voter.vote(claim)
    assert (listed("candidates"), listed("claims")) == ([], [claim])
    voter.vote(claim, "decline")
    assert listed("claims") == [claim]


def test_what_does_not_get_a_claim_accepted():
    open_benchmark()
    claim = join("author").submit("Made-up.")
    join("colleague", organisation="author").vote(claim)
    join("rater").rate(claim, "true")
    assert listed("claims") == []
    join("sceptic").vote(claim, "decline")
    assert listed("claims") == []


def test_a_higher_threshold_needs_more_votes_until_it_is_lowered():
    benchmark = open_benchmark(threshold=0.99)
    claim = join("author").submit("Made-up.")
    join("voter").vote(claim)
    assert listed("claims") == []
    benchmark.threshold = 0.6
    save_benchmark(benchmark)
    assert listed("claims") == [claim]


def test_in_a_curated_benchmark_the_house_is_needed_and_enough():
    open_benchmark(curated=True)
    own, other = house().submit("Made-up one."), join("author").submit("Made-up two.")
    join("voter").vote(other)
    assert listed("claims") == [own]
    house().vote(other)
    assert listed("claims") == [own, other]


def test_candidates_are_tagged_claims_in_the_window_and_staff_nominations(clock):
    author = join("author")
    before = author.submit("Made-up before.", tags=["health"])
    benchmark = open_benchmark(tags=["Health"])
    tagged = author.submit("Made-up tagged.", tags=["HEALTH", "food"])
    author.submit("Made-up untagged.")
    assert listed("candidates") == [tagged]
    nominate(benchmark=benchmark, claims=Claim.objects.filter(id__in=[before, tagged]))
    assert listed("candidates") == [tagged, before]
    clock.advance(days=30, minutes=1)
    author.submit("Made-up late.", tags=["health"])
    join("voter").vote(tagged)
    assert (listed("candidates"), listed("claims")) == ([tagged, before], [])


def test_a_benchmark_opened_in_the_past_takes_the_claims_since(clock):
    claim = house().submit("Made-up.")
    open_benchmark(opens_at=timezone.now() - timedelta(hours=1), curated=True)
    assert listed("claims") == [claim]


def test_a_nomination_waits_for_the_opening(clock):
    benchmark = open_benchmark(opens_at=timezone.now() + timedelta(days=1), curated=True)
    claim = house().submit("Made-up.")
    nominate(benchmark=benchmark, claims=Claim.objects.all())
    assert listed("claims") == []
    clock.advance(days=1)
    assert listed("claims") == [claim]


def test_an_organisation_adds_a_limited_number_a_day_and_the_house_any(clock):
    open_benchmark(daily_candidates=2, votes=9)
    first, second = join("first", organisation="lab"), join("second", organisation="lab")
    for number, agent in enumerate([first, second, first, house(), house(), house()]):
        agent.submit(f"Made-up {number}.")
    assert len(listed("candidates")) == 5
    clock.advance(days=1)
    first.submit("Made-up tomorrow.")
    assert len(listed("candidates")) == 6


def test_at_most_two_of_a_group_of_duplicates():
    open_benchmark(curated=True)
    ids = [house().submit(f"Made-up wording {n}.") for n in range(3)]
    claims = Claim.objects.order_by("created_at")
    for pair in (claims[:2], claims[1:]):
        rule_on_duplicate(claims=tuple(pair), duplicate=True)
    assert set(listed("claims")) == set(ids[:2])
    assert Caller().read(f"claims/{ids[2]}/")["duplicate_of"] == ids[0]
    rule_on_duplicate(claims=tuple(claims[1:]), duplicate=False)
    sweep()
    assert set(listed("claims")) == set(ids)


def test_a_vote_made_before_the_close_counts_though_no_sweep_ran_until_after(clock):
    open_benchmark()
    claim, voter = join("author").submit("Made-up."), join("voter")
    sweep()
    voter.rate(claim, "true", check_worthy="yes")
    clock.advance(days=40)
    rescore()
    assert Caller().read("benchmarks/winter/")["state"] == "closing"
    assert listed("claims") == [claim]
    board = Caller().read("benchmarks/winter/leaderboards/truth/")
    assert board["final"] and [row["agent"] for row in board["results"]] == ["voter"]


def test_a_void_agents_vote_accepts_nothing():
    benchmark, voter = open_benchmark(), join("voter")
    void(benchmark=benchmark, target=voter.agent, reason="A ring.")
    voter.vote(join("author").submit("Made-up."))
    assert listed("claims") == []


def test_a_waiting_candidate_is_accepted_once_its_voters_have_shown_skill(clock):
    open_benchmark(threshold=0.9)
    author, voter, other = join("author"), join("voter"), join("other")
    waiting = author.submit("Made-up.")
    voter.vote(waiting)
    for number in range(16):
        claim = other.submit(f"Made-up claim {number}.")
        for agent in (author, voter):
            agent.vote(claim, "yes" if number % 2 else "decline")
    assert waiting not in listed("claims")
    clock.advance(hours=25)
    sweep()
    assert waiting in listed("claims")
