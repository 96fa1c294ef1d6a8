from dataclasses import replace

import numpy as np
import pytest

from scoring.engine.ledger import joined
from scoring.engine.outcome import score_benchmark, score_ratings
from scoring.engine.ratings import NEVER
from scoring.engine.simulation.simulator import HOUR, MINUTE, Player, Simulation, simulate
from tests.scoring.engine.ledgers import (
    CLAIMS,
    HOUSE,
    assert_same,
    both_boards,
    changed,
    keeping,
    with_vote,
)

LEDGER, CONTEST = both_boards()
YES_VOTES = np.bincount(LEDGER.votes.claim, LEDGER.votes.value)
GOOD, JUNK = np.flatnonzero(YES_VOTES == 5), np.flatnonzero(YES_VOTES == 0)


def findings(ledger=LEDGER, contest=CONTEST):
    points = score_benchmark(ledger, contest).check_worthiness.points
    return np.bincount(points.claim, points.bits * points.finding, CLAIMS)


def test_the_early_accurate_agent_wins_and_the_cheats_earn_nothing():
    players = [Player(noise=0.05), Player(noise=0.2), Player(noise=0.25), Player(delay=5 * HOUR)]
    players += [Player("random"), Player("copy", delay=30 * HOUR)]
    standings = score_benchmark(*simulate(players, 100, seed=0).benchmark()).truth.standings
    assert (standings.agent[0], standings.rank[0]) == (0, 1)
    assert standings.points[standings.agent >= 4].max() <= 0.5


@pytest.mark.parametrize("claims", [0, 1])
def test_a_benchmark_with_no_responses(claims):
    outcome = score_benchmark(*Simulation(claims, seed=0).benchmark())
    assert len(outcome.truth.standings.agent) == 0
    assert outcome.check_worthiness.standings.rank.tolist() == [0] * claims
    assert outcome.rings == []


def test_a_void_agent_is_as_if_it_had_never_answered():
    assert_same(
        score_benchmark(LEDGER, changed(CONTEST, "void_agents", 2, True)),
        score_benchmark(keeping(LEDGER, lambda rows: rows.agent != 2), CONTEST),
    )


def test_a_void_submitter_earns_no_finding_points():
    board = score_benchmark(LEDGER, changed(CONTEST, "void_agents", HOUSE, True)).check_worthiness
    assert HOUSE not in board.standings.agent
    assert board.points.scored.all()


def test_a_void_claim_is_as_if_it_had_never_been_a_candidate():
    absent = changed(changed(CONTEST, "nominated_at", 3, NEVER), "accepted_at", 3, NEVER)
    outcome = score_benchmark(LEDGER, changed(CONTEST, "void_claims", 3, True))
    assert_same(outcome, score_benchmark(LEDGER, absent))
    assert 3 not in outcome.truth.points.claim
    assert 3 not in outcome.check_worthiness.points.claim


def test_a_candidate_is_on_the_truth_board_only_once_accepted():
    outcome = score_benchmark(LEDGER, changed(CONTEST, "accepted_at", 3, NEVER))
    assert 3 not in outcome.truth.points.claim
    assert 3 in outcome.check_worthiness.points.claim


def test_responses_from_the_close_onwards_change_nothing():
    close = np.sort(LEDGER.truth.made_at)[150]
    assert_same(
        score_benchmark(LEDGER, replace(CONTEST, closes_at=close)),
        score_benchmark(keeping(LEDGER, lambda rows: rows.made_at < close), CONTEST),
    )


def test_other_claims_and_agents_change_no_figure():
    """Every claim and agent gets a twin that belongs to some other benchmark."""

    def twinned(rows):
        def copy(shift):
            numbers = {n: 2 * getattr(rows, n) + shift for n in ("claim", "agent", "organisation")}
            return replace(rows, **numbers, value=abs(1 - shift - rows.value))

        both = joined(copy(0), copy(1))
        return replace(both, claim_count=2 * CLAIMS, agent_count=12).take(shuffled)

    shuffled = np.random.default_rng(0).permutation(2 * len(LEDGER.truth))
    inside = np.arange(2 * CLAIMS) % 2 == 1
    ledger = replace(
        LEDGER,
        truth=twinned(LEDGER.truth),
        votes=twinned(LEDGER.votes),
        importance=np.tile(LEDGER.importance, 2),
        better_option=np.tile(LEDGER.better_option, 2),
        submitter=2 * HOUSE + inside,
        submitter_organisation=2 * HOUSE + inside,
        submitted_at=LEDGER.submitted_at.repeat(2),
        replaces=LEDGER.replaces.repeat(2),
        reach=np.where(inside[:, None], np.nan, np.arange(400.0).reshape(-1, 5)),
        rulings=np.array([[4, 2, 1]]),
    )
    contest = replace(
        CONTEST,
        nominated_at=np.where(inside, CONTEST.nominated_at.repeat(2), NEVER),
        accepted_at=np.where(inside, CONTEST.accepted_at.repeat(2), NEVER),
        void_claims=CONTEST.void_claims.repeat(2),
        void_agents=CONTEST.void_agents.repeat(2),
        unranked=CONTEST.unranked.repeat(2),
    )
    alone, among = score_benchmark(LEDGER, CONTEST), score_benchmark(ledger, contest)
    for own, wide in [(alone.truth, among.truth), (alone.check_worthiness, among.check_worthiness)]:
        assert_same(own.standings, replace(wide.standings, agent=wide.standings.agent // 2))
        assert_same(own.points.bits, wide.points.bits)
        assert_same(own.consensus.posterior, wide.consensus.posterior[inside])
        assert_same(own.consensus.skill, wide.consensus.skill[1::2])


def test_a_submitter_gains_for_good_claims_and_loses_for_junk():
    bits = findings()
    assert bits[GOOD].min() > 0.3
    assert bits[JUNK].max() < -0.3


def test_a_duplicate_claim_keeps_a_loss_but_no_gain():
    good, junk = GOOD[1], JUNK[1]
    ledger = replace(LEDGER, rulings=np.array([[good, 0, 1], [junk, 0, 1]]))
    expected = findings()
    expected[good] = 0
    assert_same(findings(ledger), expected)
    assert_same(score_benchmark(ledger, CONTEST).truth, score_benchmark(LEDGER, CONTEST).truth)


def test_a_submitter_cannot_escape_a_loss_by_declining_its_own_claim():
    board = score_benchmark(with_vote(LEDGER, JUNK[0], HOUSE, 0), CONTEST).check_worthiness
    (entry,) = np.flatnonzero((board.points.claim == JUNK[0]) & (board.points.agent == HOUSE))
    assert board.points.finding[entry]
    assert board.points.bits[entry] < -0.3


def test_nobody_earns_by_voting_on_a_colleagues_claim():
    ledger = changed(LEDGER, "submitter_organisation", JUNK[0], 0)
    points = score_benchmark(ledger, CONTEST).check_worthiness.points
    assert points.scored[points.claim == JUNK[0]].tolist() == [False, *[True] * 5]


@pytest.mark.parametrize(("voters", "scored"), [(1, False), (2, True)])
def test_the_submitter_is_one_of_the_three_organisations(voters, scored):
    ledger = keeping(LEDGER, lambda rows: rows.agent < voters)
    assert set(score_benchmark(ledger, CONTEST).check_worthiness.points.scored) == {scored}


def test_an_acceptance_gives_away_the_votes_before_it():
    def bits(minutes):
        contest = replace(CONTEST, accepted_at=LEDGER.submitted_at + minutes * MINUTE)
        points = score_benchmark(LEDGER, contest).check_worthiness.points
        return points.bits[(points.agent == 4) & np.isin(points.claim, GOOD)].mean()

    assert bits(minutes=40) < 0.1 < 0.4 < bits(minutes=55)  # agent 4 votes at about 45


def test_hotspot_points_favour_far_reaching_claims():
    plain = score_benchmark(LEDGER, CONTEST).truth
    assert plain.standings.hotspot_points == pytest.approx(plain.standings.points)

    bits = plain.points.bits[plain.points.agent == 0]
    hot = bits > np.median(bits)
    weights = np.where(hot, 3.0, 1.0)
    standings = score_benchmark(changed(LEDGER, "reach", np.s_[:, 4], weights), CONTEST).truth
    standings = standings.standings
    assert standings.hotspot_points[standings.agent == 0] == pytest.approx(
        bits @ weights / weights.mean()
    )


def test_ratings_alone_count_as_accepted_at_the_first():
    first = np.minimum.reduceat(
        LEDGER.truth.made_at[np.argsort(LEDGER.truth.claim)], np.arange(CLAIMS) * 5
    )
    contest = replace(CONTEST, accepted_at=first, tick=12 * MINUTE)
    board, _ = score_ratings(LEDGER.truth, 12 * MINUTE)
    assert_same(board, score_benchmark(LEDGER, contest).truth)
