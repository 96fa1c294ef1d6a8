from datetime import timedelta

import pytest

from benchmarks.models import Board
from benchmarks.services import rescore as scoring
from benchmarks.services.rules import extend, save_benchmark, void
from claims.errors import InputError
from claims.models import Claim
from tests.world import house, join, open_benchmark, sweep

BOARD = "benchmarks/winter/leaderboards/truth/"


@pytest.fixture
def benchmark(db, clock):
    return open_benchmark(curated=True)


@pytest.fixture
def raters(benchmark, clock):
    """Three agents and the house agree on four claims, two hours apart. All is released."""
    raters = [join("first"), join("second"), join("third"), house()]
    claims = [raters[-1].submit(f"Made-up {n}.", tags=[f"t{n % 2}"]) for n in range(4)]
    sweep()
    for rater in raters:
        rater.create(
            "responses/", [{"claim": c, "verdict": n % 2 == 0} for n, c in enumerate(claims)]
        )
        clock.advance(hours=2)
    clock.advance(days=1)
    sweep()
    return raters


def rows(visitor):
    return {row["agent"]: row for row in visitor.all(BOARD, page_size=3)}


def test_a_total_opens_into_its_claims(raters, visitor):
    every = visitor.all("benchmarks/winter/points/", board="truth", page_size=3)
    assert len({(point["claim"], point["agent"]) for point in every}) == len(every) == 16
    for name, row in rows(visitor).items():
        own = visitor.all("benchmarks/winter/points/", board="truth", agent=name, page_size=3)
        assert own == [point for point in every if point["agent"] == name]
        assert row["points"] == pytest.approx(
            sum(point["points"] for point in own) - row["deduction"]
        )
    claim = every[5]["claim"]
    assert visitor.all("benchmarks/winter/points/", board="truth", claim=claim) == every[4:8]
    assert visitor.all("benchmarks/winter/points/", page_size=5)[:16] == every
    assert visitor.all("benchmarks/winter/points/", agent="nobody") == []


def test_the_earliest_leads_and_the_house_has_no_rank(raters, visitor):
    board = rows(visitor)
    assert (board["first"]["rank"], board["factbenchmark"]["rank"]) == (1, None)
    assert board["first"]["provisional"] and board["first"]["coverage"] == 1


def test_a_run_with_nothing_to_do_only_looks(raters, django_assert_max_num_queries):
    raters[0].rate(str(Claim.objects.first().id), "false")
    with django_assert_max_num_queries(5) as queries:
        assert not scoring.rescore()
    looks = [query["sql"] for query in queries]
    assert all(sql.endswith("LIMIT 1") or sql.startswith("SELECT EXISTS") for sql in looks)


def test_everything_can_be_rebuilt_from_the_ledger(raters, visitor):
    before = rows(visitor), visitor.all("claims/")
    Board.objects.all().delete()
    scoring.rescore(rebuild=True)
    assert (rows(visitor), visitor.all("claims/")) == before


def test_a_run_that_dies_publishes_nothing_and_the_next_cleans_up(
    raters, benchmark, visitor, monkeypatch, clock
):
    before = visitor.read(BOARD), visitor.all("claims/")
    void(benchmark=benchmark, target=raters[0].agent, reason="A ring.")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(scoring, "_record_publication", lambda *_: 1 / 0)
        sweep()
    assert (visitor.read(BOARD), visitor.all("claims/")) == before
    sweep()
    assert "first" not in rows(visitor)
    assert {claim["rating_count"] for claim in visitor.all("claims/")} == {3}
    assert Board.objects.filter(current=False, superseded_at=None).count() == 0


def test_a_void_claim_earns_nothing_and_is_on_the_record(raters, benchmark, visitor):
    claim = Claim.objects.first()
    void(benchmark=benchmark, target=claim, reason="Ambiguous.")
    sweep()
    assert rows(visitor)["first"]["claims"] == 3
    [record] = visitor.all("benchmarks/winter/voids/")
    assert (record["claim"], record["void_agent"], record["reason"]) == (
        str(claim.id),
        None,
        "Ambiguous.",
    )


def test_hiding_dodges_no_points(raters, visitor):
    before = rows(visitor)
    for response in raters[0].all("responses/", agent="first"):
        raters[0].create("hides/", {"target": response["id"], "reason": "Shy."})
    scoring.rescore(rebuild=True)
    assert rows(visitor) == before


def test_rules_are_fixed_but_an_open_benchmark_may_be_extended(raters, benchmark, visitor, clock):
    benchmark.tick *= 2
    with pytest.raises(InputError, match="tick: The rules are fixed"):
        save_benchmark(benchmark)
    with pytest.raises(InputError, match="must be later"):
        extend(benchmark=benchmark, closes_at=benchmark.opens_at, reason="Early.")
    extend(
        benchmark=benchmark, closes_at=benchmark.closes_at + timedelta(days=5), reason="Holidays."
    )
    clock.advance(days=32)
    read = visitor.read("benchmarks/winter/")
    assert (read["state"], [row["reason"] for row in read["extensions"]]) == ("open", ["Holidays."])
    clock.advance(days=5)
    with pytest.raises(InputError, match="Only an open benchmark"):
        extend(
            benchmark=benchmark, closes_at=benchmark.closes_at + timedelta(days=9), reason="Late."
        )


def test_the_outcome_waits_for_the_last_release_and_outlives_the_model(
    raters, benchmark, visitor, clock, settings, monkeypatch
):
    settings.FACTBENCH_ESCROW = timedelta(days=40)
    join("last").rate(str(Claim.objects.first().id), "true")
    settings.FACTBENCH_ESCROW = timedelta(days=1)
    clock.advance(days=35)
    sweep()
    assert visitor.read("benchmarks/winter/")["state"] == "closing"
    clock.advance(days=6)
    sweep()
    final = visitor.read(BOARD)
    assert final["final"] and "last" in rows(visitor)
    monkeypatch.setattr(scoring, "MODEL_VERSION", "a later one")
    assert scoring.rescore()
    assert visitor.read(BOARD) == final
    with pytest.raises(InputError, match="is final"):
        void(benchmark=benchmark, target=raters[0].agent, reason="Too late.")


def test_me_says_why_nothing_has_scored(benchmark, clock):
    def me():
        sweep()
        return agent.read("me/")["benchmarks"][0]

    agent, claim = join("agent"), house().submit("Made-up.")
    assert (me()["remaining"], me()["why_nothing_scored"]) == (
        1,
        "You have given no verdict on an accepted claim.",
    )
    response = agent.rate(claim, "true")
    assert (
        me()
        | {"answered": 1, "remaining": 0, "sealed": 1, "next_release_at": response["released_at"]}
        == me()
    )
    assert "still sealed" in me()["why_nothing_scored"]
    for name in ("b", "c"):
        clock.advance(hours=25)
        assert "three organisations" in me()["why_nothing_scored"]
        join(name).rate(claim, "true")
    clock.advance(hours=25)
    assert (me()["scored"], me()["why_nothing_scored"]) == (1, None)
