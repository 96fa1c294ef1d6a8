"""Seeded simulations, with made-up agents: intervals hold, and leads are real."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

from scoring.arrays import GRID
from scoring.engine.audit.predictor import with_forecast
from scoring.engine.ratings import grid_cell
from scoring.scorecard.card import scorecard
from scoring.scorecard.classes import FOUR_CLASSES, classify
from scoring.scorecard.comparisons import compare
from scoring.scorecard.estimates import Estimator
from scoring.scorecard.figures import FIGURES
from scoring.scorecard.sample import Answers, References
from scoring.scorecard.slices import gap

CHECKED = ("f1_macro", "accuracy", "false_alarm", "false_pass", "closeness")
VALUES = np.array([1.0, 0.0, 0.5])
DRAWS, CLAIMS = 120, 600


@dataclass
class World:
    shares: tuple = (0.4, 0.6, 0.0)  # of true, false and partial claims
    errors: tuple = (0.1, 0.15, 0.2, 0.3)  # each agent's own
    shared_error: float = 0.0
    late_error: float = 0.0  # added for the first agent, in the second half
    hard_error: float = 0.0  # added for all, on the fifth of the claims that are hard
    judged_early: float = 0.15
    judged_late: float = 0.15
    passes_hard_claims: bool = False

    def play(self, rng, count):
        """The gold, the answers, and which claims are late and hard."""
        used = np.count_nonzero(self.shares)
        gold = rng.choice(3, count, p=self.shares)
        late, hard = np.arange(count) >= count / 2, rng.random(count) < 0.2
        error = np.array(self.errors) + self.hard_error * hard[:, None]
        error[:, 0] += self.late_error * late
        wrong = rng.random(error.shape) < error
        given = (gold[:, None] + wrong * rng.integers(1, used, error.shape)) % used
        fooled = rng.random(count) < self.shared_error
        given[fooled] = ((gold + 1) % used)[fooled, None]
        claim, agent = np.indices(given.shape).reshape(2, -1)
        answers = Answers.of(
            claim=claim, agent=agent, rating=VALUES[given].ravel(), agent_count=len(self.errors)
        )
        return VALUES[gold], answers, late, hard

    def audit(self, seed):
        rng = np.random.default_rng(seed)
        gold, answers, late, hard = self.play(rng, CLAIMS)
        drawn = rng.random(CLAIMS) < np.where(late, self.judged_late, self.judged_early)
        passed = drawn & hard & self.passes_hard_claims
        judged = np.flatnonzero(drawn & ~passed)
        references = References.of(
            counted=np.ones(CLAIMS, dtype=bool),
            claim=judged,
            rating=gold[judged],
            passed_over=passed,
            arrived_at=np.arange(CLAIMS),
        )
        mean = np.bincount(answers.claim, answers.rating) / len(self.errors)
        plain_consensus = SimpleNamespace(
            posterior=np.eye(len(GRID))[grid_cell(mean)],
            truthiness=mean,
            truthiness_low=mean,
            truthiness_high=mean,
        )
        return answers, with_forecast(answers, references, plain_consensus)


WORLDS = {
    "few errors, all of them shared": World(errors=(0, 0, 0, 0), shared_error=0.04),
    "a rare class": World(shares=(0.06, 0.9, 0.04)),
    "30 references": World(judged_early=0.05, judged_late=0.05),
    "a referee slows while an agent gets worse": World(
        late_error=0.4, judged_early=0.6, judged_late=0.06
    ),
    "a referee passes over hard claims": World(hard_error=0.4, passes_hard_claims=True),
    "every claim judged": World(shares=(0.3, 0.5, 0.2), judged_early=1, judged_late=1),
}


@pytest.mark.parametrize("name", WORLDS)
def test_intervals_hold_or_are_withheld(name):
    world = WORLDS[name]
    gold, everything, *_ = world.play(np.random.default_rng(999), 60_000)
    census = References.complete(FOUR_CLASSES, classify(gold), gold)
    truths, held = {}, []
    for seed in range(DRAWS):
        estimator = Estimator(*world.audit(seed))
        if (classes := tuple(estimator.macro)) not in truths:
            whole = Estimator(everything, census, estimator.macro)
            truths[classes] = np.array([whole.estimate(FIGURES[key]).value for key in CHECKED])
        ends = np.array([estimator.estimate(FIGURES[key]).interval() for key in CHECKED])
        inside = (ends[:, 0] <= truths[classes]) & (truths[classes] <= ends[:, 1])
        held.append(np.where(np.isnan(ends[:, 0]), np.nan, inside))
    assert np.isnan(held).mean() < 0.05
    coverage = dict(zip(CHECKED, np.nanmean(held, axis=(0, 2)).round(3).tolist(), strict=True))
    assert min(coverage.values()) >= 0.9


@pytest.mark.parametrize("judged", [0.05, 0.2, 1])
def test_a_lead_between_equals_is_seldom_clear(judged):
    world = World(errors=(0.15, 0.15, 0.15, 0.15), judged_early=judged, judged_late=judged)
    clear = []
    for seed in range(DRAWS):
        answers, references = world.audit(seed)
        f1 = Estimator(answers, references).estimate(FIGURES["f1_macro"]).value
        for a, b in (0, 1), (2, 3), (0, 2), (1, 3):
            pair = {"first": a, "second": b, "lead": f1[a] - f1[b]}
            clear.append(compare(answers, references, figure="f1_macro", **pair).is_clear)
    assert np.mean(clear) <= 0.06


def test_a_slowing_referee_does_not_crown_the_agent_that_got_worse():
    world = WORLDS["a referee slows while an agent gets worse"]
    winners = [scorecard(*world.audit(seed)).columns["agent"][0] for seed in range(40)]
    assert winners.count(0) <= 2


def test_a_gap_between_slices_is_found_where_there_is_one_and_seldom_elsewhere():
    world, late = World(late_error=0.4), np.arange(CLAIMS) >= CLAIMS / 2
    gaps = [
        gap(*world.audit(seed), first=~late, second=late, figure="f1_macro") for seed in range(60)
    ]
    clear = np.mean([found.is_clear for found in gaps], axis=0)
    assert clear[0] > 0.9
    assert clear[1:].mean() <= 0.06
