"""The rules of an audited benchmark, on simulated ledgers."""

from dataclasses import replace

import numpy as np
import pytest

from scoring.engine.ledger import joined
from scoring.engine.outcome import score_benchmark, score_ratings
from scoring.engine.ratings import NEVER, Ratings
from scoring.engine.results import STATUSES
from scoring.engine.simulation.simulator import DAY, HOUR, MINUTE, Player, Simulation
from tests.scoring.engine.audit.fields import sample_of
from tests.scoring.engine.ledgers import assert_same, changed

CLAIMS = 60


def simulated(agents=3, claims=CLAIMS, audit_rate=0.5, seed=0):
    simulation = Simulation(claims, seed, audit_rate=audit_rate)
    for agent in range(agents):
        simulation.play(Player(noise=0.1 + 0.1 * agent, delay=(5 + 40 * agent) * MINUTE))
    return simulation


def audited(contest, **changes):
    return replace(contest, audit=replace(contest.audit, **changes))


def with_reference(contest, claim, value, referee=None):
    """One more reference, made after the others, by the house unless told."""
    references = contest.audit.references
    referee = references.agent_count - 1 if referee is None else referee
    row = [claim, referee, referee, float(value), NEVER - 1, NEVER - 1]
    reference = Ratings(*(np.array([cell]) for cell in row), 0, 0)
    return audited(contest, references=joined(references, reference))


def assert_same_boards(first, second):
    assert_same(first.truth.standings, second.truth.standings)
    assert first.audit.card.rows() == second.audit.card.rows()


def points_of(outcome):
    standings = outcome.truth.standings
    return standings.points[np.argsort(standings.agent)]


def test_one_agent_alone_gets_a_real_accuracy_and_points():
    simulation = simulated(agents=1, claims=200)
    outcome = score_benchmark(*simulation.benchmark())
    [row] = outcome.audit.card.rows()
    exact = 1 - abs(simulation.ratings().value - simulation.truth).mean()
    assert row["closeness_low"] < exact < row["closeness_high"] < exact + 0.04
    assert (row["rank"], row["provisional"]) == (1, False)
    assert outcome.truth.standings.points[0] > 100


def test_with_no_judged_claim_there_is_no_figure():
    outcome = score_benchmark(*simulated(audit_rate=1e-9).benchmark())
    card, truth = outcome.audit.card, outcome.truth.standings
    assert card.about.constant_accuracy is None
    assert np.isnan([card.columns["overall"], card.columns["accuracy_high"]]).all()
    assert card.columns["claims"].tolist() == [CLAIMS] * 3
    assert not np.any([card.columns["rank"], truth.rank, truth.points])


def test_with_no_rating_the_references_still_give_verdicts():
    simulation = simulated(agents=0, audit_rate=1)
    outcome = score_benchmark(*simulation.benchmark())
    assert len(outcome.audit.card.columns["agent"]) == 0
    np.testing.assert_allclose(outcome.truth.consensus.truthiness, simulation.truth)


def test_only_the_last_rating_in_the_window_counts():
    simulation = simulated(audit_rate=1)
    simulation.answer(2, simulation.truth, DAY - 1)
    before = score_benchmark(*simulation.benchmark())
    assert before.audit.card.columns["agent"][0] == 2
    assert before.audit.card.columns["accuracy"][0] == 1
    simulation.answer(1, simulation.truth, DAY)
    assert_same_boards(score_benchmark(*simulation.benchmark()), before)


def test_a_rating_made_once_any_reference_was_public_earns_nothing():
    simulation = simulated()
    ledger, contest = simulation.benchmark()
    outcome = score_benchmark(ledger, audited(contest, revealed_at=simulation.opens_at + HOUR))
    assert sorted(outcome.audit.card.columns["agent"]) == [0, 1]
    assert sorted(outcome.truth.standings.agent) == [0, 1]


def test_a_claim_counts_once_its_window_has_ended_and_the_close_cuts_that_short():
    simulation = simulated()
    ledger, contest = simulation.benchmark()
    contest = audited(contest, as_of=simulation.opens_at[9] + DAY)
    assert score_benchmark(ledger, contest).audit.card.about.claims == 10
    closed = replace(contest, closes_at=contest.audit.as_of)
    assert score_benchmark(ledger, closed).audit.card.about.claims == CLAIMS


def test_a_referees_colleague_moves_nothing():
    simulation = simulated()
    colleague = simulation.join(organisation=4)  # the house's
    before = score_benchmark(*simulation.benchmark())
    simulation.answer(colleague, simulation.truth, MINUTE)
    assert_same(score_benchmark(*simulation.benchmark()).truth, before.truth)


def test_a_reference_that_was_not_drawn_moves_nothing():
    simulation = simulated()
    ledger, contest = simulation.benchmark()
    outcome = score_benchmark(ledger, with_reference(contest, np.argmin(simulation.drawn), 0.3))
    assert_same_boards(outcome, score_benchmark(ledger, contest))


def test_referees_latest_verdicts_in_one_class_are_averaged_unless_one_is_void():
    ledger, contest = simulated(audit_rate=1).benchmark()
    contest = with_reference(with_reference(contest, 0, 1), 0, 0.8, referee=2)
    consensus = score_benchmark(ledger, contest).truth.consensus
    assert (consensus.truthiness[0], STATUSES[consensus.status[0]]) == (0.9, "true")
    consensus = score_benchmark(ledger, changed(contest, "void_agents", 2, True)).truth.consensus
    assert consensus.truthiness[0] == 1


def test_only_a_claim_of_middling_truthiness_is_partially_true():
    consensus = score_benchmark(*simulated(claims=300, audit_rate=0.3).benchmark()).truth.consensus
    partial = consensus.truthiness[consensus.status == STATUSES.index("partially_true")]
    assert len(partial) and np.all((partial > 0.25) & (partial < 0.75))


def test_an_unverifiable_claim_is_a_class_of_the_scorecard_and_earns_no_points():
    ledger, contest = simulated(audit_rate=1).benchmark()
    outcome = score_benchmark(ledger, with_reference(contest, 0, np.nan))
    about = outcome.audit.card.about
    assert (about.claims, about.judged, about.unverifiable) == (CLAIMS, CLAIMS, 1)
    assert not outcome.truth.points.bits[outcome.truth.points.claim == 0].any()
    assert outcome.truth.standings.claims.tolist() == [CLAIMS - 1] * 3
    assert STATUSES[outcome.truth.consensus.status[0]] == "indeterminate"


def test_the_lines_add_up():
    outcome = score_benchmark(*simulated().benchmark())
    points, standings = outcome.truth.points, outcome.truth.standings
    lines = np.bincount(points.agent, points.bits)[standings.agent]
    correction = outcome.audit.correction.by_agent[standings.agent]
    assert correction.all()
    np.testing.assert_allclose(lines + correction - standings.deduction, standings.points)


def test_points_estimate_what_full_judging_would_give():
    ledger, contest = simulated(claims=200, audit_rate=1).benchmark()
    exact = score_benchmark(ledger, contest)
    assert not exact.audit.correction.by_agent.any()
    rng = np.random.default_rng(0)
    draws = (audited(contest, drawn=rng.random(200) < 0.4) for _ in range(20))
    estimates = np.array([points_of(score_benchmark(ledger, draw)) for draw in draws])
    assert np.all(abs(estimates.mean(axis=0) - points_of(exact)) < 0.02 * 200)


@pytest.mark.parametrize("seed", range(3))
def test_a_colluding_majority_does_not_beat_one_better_agent(seed):
    simulation = Simulation(300, seed, partial_share=0, audit_rate=1 / 3)

    def erring(values, share):
        return np.where(simulation.rng.random(300) < share, 1 - values, values)

    agreed = erring(simulation.truth, 0.25)
    simulation.answer(simulation.join(), erring(simulation.truth, 0.1), MINUTE)
    for _ in range(12):
        simulation.answer(simulation.join(), erring(agreed, 0.05), MINUTE)
    ledger, contest = simulation.benchmark()
    outcome = score_benchmark(ledger, contest)
    assert outcome.audit.card.columns["agent"][0] == outcome.truth.standings.agent[0] == 0
    assert score_benchmark(ledger, replace(contest, audit=None)).truth.standings.agent[0] != 0
    wrong = abs(outcome.truth.consensus.p_true - simulation.truth)[~simulation.drawn] > 0.5
    assert wrong.mean() < 0.17


@pytest.mark.parametrize("references", [10, 100])
def test_references_do_not_spoil_the_consensus_of_a_sparse_crowd(references):
    """Each of 150 agents rates a few claims, and half of them only guess."""
    simulation = Simulation(800, seed=0, true_share=0.5, partial_share=0)
    for agent in range(150):
        strategy = "coin" if agent % 2 else "true_or_false"
        simulation.play(Player(strategy, 0.35, coverage=0.6 / (1 + agent) ** 0.5))
    ratings, truth, drawn = simulation.ratings(), simulation.truth, np.arange(references)
    sample = sample_of(ratings, drawn, truth[drawn])
    alone, audited = (
        np.mean((score_ratings(ratings, HOUR, given)[0].consensus.p_true - truth)[100:] ** 2)
        for given in (None, sample)
    )
    assert audited < 1.1 * alone
