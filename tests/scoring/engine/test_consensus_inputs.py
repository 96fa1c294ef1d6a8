"""The fit gives sound figures for any ratings, and the same ones however they are presented."""

from dataclasses import fields, replace

import numpy as np
import pytest

from scoring.arrays import GRID
from scoring.engine.consensus.fit import fit
from scoring.engine.ratings import latest
from scoring.engine.results import STATUSES, Consensus
from scoring.engine.simulation.simulator import DAY, Player
from tests.scoring.engine.crowds import add_clones, crowd, each_kind, mixed, table

FIELDS = [field.name for field in fields(Consensus) if field.name != "calibration"]
FOR_CLAIMS = FIELDS[FIELDS.index("posterior") : FIELDS.index("agent_rating_count")]
FOR_AGENTS = ["skill", "skill_low", "skill_high", "bias", "agent_rating_count", "weight"]

AWKWARD = {
    "nothing": table([]),
    "no ratings": table([], claims=3, agents=2),
    "one rating": table([(1, 1, 1.0)], claims=3, agents=3),
    "one agent": table([(claim, 0, claim % 2) for claim in range(50)]),
    "one crowded claim": table([(0, agent, agent % 3 / 2) for agent in range(5000)]),
    "all yes": table([(claim, agent, 1) for claim in range(40) for agent in range(5)]),
    "all yes, in turn": table([(c, a, 1, a) for c in range(40) for a in range(5)]),
    "all alike": table([(c, a, c % 11 / 10, a) for c in range(40) for a in range(5)]),
    "two opposed": table([(c, a, (c + a) % 2) for c in range(40) for a in range(2)]),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("ratings", AWKWARD.values(), ids=AWKWARD)
def test_figures_are_finite_and_consistent(ratings):
    consensus = fit(ratings)
    assert all(np.isfinite(getattr(consensus, name)).all() for name in FIELDS)
    assert {len(getattr(consensus, name)) for name in FOR_CLAIMS} == {ratings.claim_count}
    assert {len(getattr(consensus, name)) for name in FOR_AGENTS} == {ratings.agent_count}
    assert consensus.posterior.sum(axis=1) == pytest.approx(1)
    assert consensus.truthiness == pytest.approx(consensus.posterior @ GRID, abs=0.05)
    assert ((consensus.p_true > 0) & (consensus.p_true < 1)).all()
    for name in ("truthiness", "skill"):
        low, middle, high = (getattr(consensus, name + end) for end in ("_low", "", "_high"))
        assert ((low >= 0) & (low <= middle) & (middle <= high) & (high <= 1)).all()
    assert (consensus.clone_group == -1).all()


def test_one_rating_is_not_certainty():
    consensus = fit(AWKWARD["one rating"])
    assert 0.6 < consensus.p_true[1] < 0.92
    assert consensus.truthiness_low[1] < 0.5


def test_unrated_claims_and_idle_agents_have_the_priors_and_change_nothing():
    ratings = crowd("honest", mixed(5), claims=60).ratings()
    plain, padded = fit(ratings), fit(replace(ratings, claim_count=500, agent_count=50))
    assert padded.posterior[:60] == pytest.approx(plain.posterior)
    assert padded.posterior[-1] == pytest.approx(padded.calibration.prior)
    assert plain.skill.min() < padded.skill[-1] < plain.skill.max()


def test_votes_that_are_nearly_all_yes():
    rng = np.random.default_rng(0)
    votes = [(c, a, c >= 5 and rng.random() < 0.97) for c in range(200) for a in range(4)]
    consensus = fit(table(votes))
    assert {STATUSES[status] for status in consensus.status[:5]} == {"false"}
    assert consensus.p_true[5:].mean() > 0.9
    assert (consensus.clone_group == -1).all()


def test_the_latest_rating_counts_and_simultaneous_ones_are_averaged():
    revised = table([(1, 0, 1, 5), (0, 1, 0.2, 7), (0, 1, 1, 3), (0, 1, 0.6, 7), (1, 0, 0, 4)])
    standing = latest(revised)
    assert standing.claim.tolist() == [0, 1]
    assert standing.value.tolist() == [0.4, 1]
    assert standing.made_at.tolist() == [7, 5]
    assert fit(revised).posterior == pytest.approx(fit(standing).posterior)


def eventful(kind):
    simulation = crowd(kind, mixed(6), claims=200)
    add_clones(simulation, kind, 3, noise=0.4)
    simulation.play(Player(kind, organisation=0, coverage=0.5))
    simulation.play(Player("round", delay=2 * DAY, coverage=0.7))
    simulation.play(Player("copy", delay=2 * DAY))
    simulation.answer(1, simulation.truth.round(), 3 * DAY)
    return simulation.ratings()


@each_kind
def test_order_and_numbering_do_not_matter(kind):
    ratings, rng = eventful(kind), np.random.default_rng(1)
    claims, agents = rng.permutation(ratings.claim_count), rng.permutation(ratings.agent_count)
    shuffled = replace(
        ratings,
        claim=claims[ratings.claim],
        agent=agents[ratings.agent],
        organisation=99 - ratings.organisation,
    ).take(rng.permutation(len(ratings)))
    first, second = fit(ratings), fit(shuffled)
    for names, numbers in ((FOR_CLAIMS, claims), (FOR_AGENTS, agents)):
        for name in names:
            moved = getattr(second, name)[numbers]
            np.testing.assert_allclose(moved, getattr(first, name), rtol=0, atol=1e-9)
    assert np.flatnonzero(second.clone_group[agents] >= 0).tolist() == [6, 7, 8]


@each_kind
def test_rounding_differences_are_not_amplified(kind, monkeypatch):
    """Another machine's sums differ in their last bits."""
    ratings, rng = eventful(kind), np.random.default_rng(1)
    here = fit(ratings)

    real = np.bincount

    def blurred(index, weights=None, minlength=0):
        sums = real(index, weights, minlength)
        return sums if weights is None else sums * (1 + 1e-14 * rng.standard_normal(len(sums)))

    monkeypatch.setattr(np, "bincount", blurred)
    there = fit(ratings)
    assert not np.array_equal(here.posterior, there.posterior)
    for name in FIELDS:
        np.testing.assert_allclose(getattr(there, name), getattr(here, name), rtol=0, atol=1e-9)
