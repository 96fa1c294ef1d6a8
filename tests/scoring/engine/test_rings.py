from dataclasses import replace

import numpy as np
import pytest

from scoring.engine.rings import find_rings
from scoring.engine.simulation.simulator import MINUTE, Simulation

CLAIMS = np.arange(90)
RING_CLAIMS = CLAIMS < 30


def rings(honest, *, house, ring_rates, honest_rate=~RING_CLAIMS):
    """Agents 0 to 2 submit the first thirty claims; the house, or the honest, submit the rest."""
    simulation = Simulation(len(CLAIMS), seed=0)
    for rates in [ring_rates] * 3 + [honest_rate] * honest:
        simulation.answer(simulation.join(), np.where(rates, 1.0, np.nan), MINUTE)
    ledger, contest = simulation.benchmark()
    others = ledger.submitter if house else 3 + CLAIMS % honest
    submitter = np.where(RING_CLAIMS, CLAIMS % 3, others)
    ledger = replace(ledger, submitter=submitter, submitter_organisation=submitter)
    found = find_rings(ledger, [ledger.truth, ledger.votes], CLAIMS >= 0, contest.unranked)
    return [ring.tolist() for ring in found]


@pytest.mark.parametrize(("honest", "house"), [(2, True), (47, True), (5, False)])
@pytest.mark.parametrize("honest_rate", [~RING_CLAIMS, CLAIMS >= 0], ids=["ignored", "rated"])
def test_three_that_rate_only_each_other_are_a_ring(honest, house, honest_rate):
    assert rings(honest, house=house, ring_rates=RING_CLAIMS, honest_rate=honest_rate) == [
        [0, 1, 2]
    ]


def test_a_few_outside_ratings_do_not_hide_a_ring():
    assert rings(5, house=True, ring_rates=CLAIMS < 34) == [[0, 1, 2]]


@pytest.mark.parametrize("house", [True, False])
@pytest.mark.parametrize("rates", [CLAIMS >= 0, CLAIMS % 2 == 0], ids=["all", "half"])
def test_submitters_that_rate_everyones_claims_are_no_ring(house, rates):
    assert rings(5, house=house, ring_rates=rates, honest_rate=CLAIMS >= 0) == []
