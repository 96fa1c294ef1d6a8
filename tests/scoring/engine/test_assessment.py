from dataclasses import replace

import numpy as np
import pytest

from scoring.engine.assessment import assess
from scoring.engine.ledger import joined
from scoring.engine.ratings import NEVER
from scoring.engine.results import STATUSES
from scoring.engine.simulation.simulator import DAY, MINUTE, Player, Simulation, simulate
from scoring.engine.sorted_runs import run_ends, run_starts
from tests.scoring.engine.ledgers import assert_same, both_boards, changed, keeping, with_vote

LEDGER, CONTEST = both_boards()
NO_RESPONSES = keeping(LEDGER, lambda rows: rows.claim < 0)


def test_an_empty_ledger():
    assessment = assess(Simulation(0, seed=0).benchmark()[0], [])
    assert len(assessment.status) == len(assessment.history.at) == 0


def test_a_submission_alone_says_nothing():
    assessment = assess(NO_RESPONSES, [])
    assert {STATUSES[status] for status in assessment.status} == {"not_yet_evaluated"}
    assert np.isnan([assessment.check_worthiness, assessment.importance]).all()


@pytest.mark.parametrize("others", [NO_RESPONSES, keeping(LEDGER, lambda rows: rows.claim > 0)])
@pytest.mark.parametrize(
    ("votes", "status"),
    [
        ([0], "not_yet_evaluated"),
        ([0, 0], "not_check_worthy"),
        ([0, 0, 0, 0, 1], "not_check_worthy"),
        ([0, 1, 0, 1], "not_yet_evaluated"),
        ([1, 1], "not_yet_evaluated"),
    ],
)
def test_a_claim_is_not_check_worthy_when_votes_are_clearly_against(others, votes, status):
    for agent, value in enumerate(votes):
        others = with_vote(others, 0, agent, value)
    assert STATUSES[assess(others, []).status[0]] == status


def test_a_rated_claim_keeps_its_truth_status_however_it_was_voted():
    assessment = assess(LEDGER, [])
    assert assessment.check_worthiness.min() < 0.2
    assert_same(assessment.status, assessment.truth.status)


def test_importance_is_the_mean_of_the_organisations_latest():
    ledger = NO_RESPONSES
    for agent, organisation, importance in [(0, 0, 0.9), (0, 0, 0.1), (1, 0, 0.3), (2, 2, 0.8)]:
        ledger = with_vote(ledger, 0, agent, 1, organisation=organisation, importance=importance)
    assert assess(with_vote(ledger, 0, 3, 1), []).importance[0] == pytest.approx(0.5)


def test_a_void_agent_is_left_out_of_that_benchmarks_candidates_only():
    contest = changed(CONTEST, "void_agents", 2, True)
    for name in ("nominated_at", "accepted_at"):
        contest = changed(contest, name, np.s_[10:], NEVER)
    kept = keeping(LEDGER, lambda rows: (rows.agent != 2) | (rows.claim >= 10))
    assert_same(assess(LEDGER, [CONTEST, contest]), assess(kept, []))


def test_history_follows_the_releases_and_ends_at_the_consensus():
    assessment = assess(LEDGER, [])
    history, truth = assessment.history, assessment.truth
    first, last = run_starts(history.claim), run_ends(run_starts(history.claim))
    assert_same(history.at[:5], np.sort(LEDGER.truth.released_at[LEDGER.truth.claim == 0]))
    assert history.rating_count.tolist() == [1, 2, 3, 4, 5] * 40
    for name in ("truthiness", "truthiness_low", "truthiness_high"):
        np.testing.assert_allclose(getattr(history, name)[last], getattr(truth, name), atol=1e-7)
    width = history.truthiness_high - history.truthiness_low
    assert width[first].mean() > width[history.rating_count == 4].mean()
    assert abs(history.truthiness[history.rating_count == 4] - truth.truthiness).mean() < 0.08


def test_a_long_history_is_thinned_to_fifty_points():
    players = [Player(delay=agent * MINUTE) for agent in range(1, 131)]
    history = assess(simulate(players, 2, seed=0).benchmark()[0], []).history
    assert np.bincount(history.claim).tolist() == [50, 50]
    assert history.rating_count[[0, 49]].tolist() == [1, 130]


def test_a_rating_released_after_its_own_revision_does_not_undo_it():
    rows = LEDGER.truth
    stale = replace(rows, value=1 - rows.value, made_at=rows.made_at - 1)
    stale = replace(stale, released_at=rows.released_at + DAY).take(rows.agent == 0)
    with_stale = replace(LEDGER, truth=joined(rows, stale))
    history, plain = assess(with_stale, []).history, assess(LEDGER, []).history
    assert_same(history.at, plain.at)
    assert history.truthiness == pytest.approx(plain.truthiness, abs=0.1)
