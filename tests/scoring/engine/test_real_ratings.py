"""The figures that the README and the docs quote, where the public rating sets are present."""

from functools import cache
from statistics import geometric_mean

import numpy as np
import pytest

from scoring.engine.consensus.fit import fit
from scoring.engine.points.formula import Rules, award_points
from scoring.engine.points.states import KERNEL
from scoring.engine.ratings import grid_cell
from tests.scoring.engine.audit.fields import Figures, fields, mean_figures
from tests.scoring.engine.crowds import table
from tests.scoring.engine.rating_sets import rating_sets
from tests.shared import shared


@cache
def sets():
    return list(rating_sets(shared("ratings")))


def test_the_consensus_beats_the_plain_mean():
    ratios = [one.ratio(one.estimate()) for one in sets()]
    assert geometric_mean(ratios) <= 0.775
    assert max(ratios) <= 1.10


def test_references_rank_real_systems_better_than_the_sample_alone():
    figures = [mean_figures(field, references=100, draws=4) for field in fields(shared("fields"))]
    mean = Figures(*np.mean(figures, axis=0))
    assert mean.order > mean.by_hand
    assert min(mean.wins, mean.on_points) >= 0.9
    # The intervals allow for the choice of claims too, so they hold more often on these alone.
    assert mean.covered >= 0.95
    assert mean.width <= 0.9
    assert mean.consensus <= 0.68


def test_with_no_references_no_field_is_much_worse_than_its_plain_mean():
    assert max(field.ratio(field.estimate()) for field in fields(shared("fields"))) <= 1.05


def small_sets():
    return [one.ratings for one in sets() if len(one.ratings) < 10_000]


def test_a_claim_that_everyone_rates_a_half_leaves_the_other_statuses():
    for ratings in small_sets():
        rows = list(zip(ratings.claim, ratings.agent, ratings.value, strict=True))
        rows += [(ratings.claim_count, agent, 0.5) for agent in range(ratings.agent_count)]
        assert np.mean(fit(table(rows)).status[:-1] != fit(ratings).status) <= 0.02


def test_points_come_from_the_published_posterior():
    """An agent that the fit never saw has every other rating in its "now"."""
    for ratings in small_sets():
        claims, onlooker = ratings.claim_count, ratings.agent_count
        rows = list(zip(ratings.claim, ratings.agent, ratings.value, strict=True))
        consensus = fit(table(rows, agents=onlooker + 1))
        rows += [(claim, onlooker, claim % 11 / 10) for claim in range(claims)]
        rules = Rules(1, np.zeros(claims, int), np.ones(claims, bool), np.full(claims, -1))
        points = award_points(table(rows), consensus, rules).points
        own = points.agent == onlooker
        published = (consensus.posterior * KERNEL[grid_cell(points.rating[own])]).sum(axis=1)
        assert points.now[own] == pytest.approx(published, abs=1e-7)
