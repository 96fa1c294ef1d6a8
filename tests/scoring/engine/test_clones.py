"""Clones count as about one voice; agents who agree because they are right are left alone."""

import numpy as np
import pytest

from scoring.engine.consensus.constants import CONSTANTS
from scoring.engine.consensus.fit import fit
from scoring.engine.simulation.simulator import Player
from tests.scoring.engine.crowds import add_clones, crowd, each_kind, error, mixed


def experts(kind, noises, claims=300):
    """Verdicts on a partly true claim share the error of rounding, so theirs are whole."""
    simulation = crowd(kind, [], claims)
    if kind == "true_or_false":
        simulation.truth = simulation.truth.round()
    for noise in noises:
        simulation.play(Player(kind, noise))
    return simulation


def flagged(consensus):
    return np.flatnonzero(consensus.clone_group >= 0).tolist()


@each_kind
@pytest.mark.parametrize("honest", [5, 10, 50])
@pytest.mark.parametrize("uniform", [True, False])
@pytest.mark.parametrize("noise", [0.3, 5])
def test_ten_clones_raise_the_error_by_at_most_half(kind, honest, uniform, noise):
    simulation = crowd(kind, mixed(honest) + 0.05, uniform=uniform)
    alone = error(fit(simulation.ratings()), simulation)
    clones = add_clones(simulation, kind, 10, noise=noise)
    consensus = fit(simulation.ratings())
    assert consensus.clone_group.tolist() == [-1] * honest + [clones[0]] * 10
    assert error(consensus, simulation) <= 1.5 * alone


@pytest.mark.parametrize("noises", [(0.02, 0.08), (0.1, 0.3)])
def test_clones_that_share_a_lean_are_found(noises):
    simulation = crowd("honest", np.linspace(*noises, 10), uniform=False)
    simulation.truth = simulation.truth + 0.3
    clones = add_clones(simulation, "honest", 10, noise=0.1)
    assert flagged(fit(simulation.ratings())) == clones


@each_kind
@pytest.mark.parametrize("noise", [0.3, 5])
def test_four_sloppy_copies_cannot_make_twelve_honest_agents_look_like_clones(kind, noise):
    simulation = crowd(kind, np.linspace(0.1, 0.2, 12), uniform=False)
    alone = error(fit(simulation.ratings()), simulation)
    copies = add_clones(simulation, kind, 4, noise=noise, jitter=0.15)
    consensus = fit(simulation.ratings())
    assert consensus.weight[copies].sum() < consensus.weight.sum() / 3
    assert error(consensus, simulation) <= 1.5 * alone


@each_kind
def test_ten_clones_weigh_about_as_much_as_one(kind):
    weights = []
    for count in (1, 10):
        simulation = crowd(kind, mixed(10))
        clones = add_clones(simulation, kind, count, jitter=0)
        weights.append(fit(simulation.ratings()).weight[clones].sum())
    assert weights[1] == pytest.approx(weights[0], rel=0.25)


@each_kind
def test_separate_groups_are_told_apart_from_each_other_and_from_experts(kind):
    simulation = experts(kind, [0.01] * 3, claims=500)
    for _ in range(6):
        simulation.play(Player(kind, 0.4))
    first = add_clones(simulation, kind, 6, noise=0.5)
    second = add_clones(simulation, kind, 2, noise=0.5, jitter=0)
    groups = fit(simulation.ratings()).clone_group
    assert groups.tolist() == [-1] * 9 + [first[0]] * 6 + [second[0]] * 2


@each_kind
@pytest.mark.parametrize("agents", [10, 250])
def test_clones_are_found_when_each_rates_only_some_claims(kind, agents):
    simulation = crowd(kind, [0.2] * agents, claims=600)
    clones = add_clones(simulation, kind, 5)
    ratings = simulation.ratings()
    share = np.where(ratings.agent < agents, 7 / agents, 0.5)
    assert flagged(fit(ratings.take(simulation.rng.random(len(ratings)) < share))) == clones


@each_kind
def test_only_the_busiest_agents_are_compared(kind, monkeypatch):
    monkeypatch.setattr(CONSTANTS, "compared_agents", 8)
    simulation = crowd(kind, [])
    clones = add_clones(simulation, kind, 3)
    for _ in range(10):
        simulation.play(Player(kind, 0.2, coverage=0.8))
    assert flagged(fit(simulation.ratings())) == clones


@each_kind
@pytest.mark.parametrize("noise", [0, 0.02, 0.1])
@pytest.mark.parametrize(
    ("strategy", "others"),
    [("honest", 0), ("honest", 2), ("honest", 45), ("true_or_false", 10), ("coin", 5)],
)
def test_experts_are_not_clones(kind, noise, strategy, others):
    simulation = experts(kind, [noise] * 5)
    for _ in range(others):
        simulation.play(Player(strategy, 0.25))
    assert flagged(fit(simulation.ratings())) == []
