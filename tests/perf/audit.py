"""How well audits rank real systems, and what they add to the time: python -m tests.perf.audit"""

from functools import partial

import numpy as np

from scoring.arrays import GRID
from scoring.engine.audit.predictor import predict
from scoring.engine.consensus.fit import fit
from scoring.engine.outcome import score_ratings
from scoring.engine.simulation.simulator import HOUR
from tests.perf.fit import seconds, simulated
from tests.scoring.engine.audit.fields import Figures, fields, mean_figures, sample_of
from tests.shared import DATA

DRAWS = 40
TARGET = 1.5  # with 1,000 references


def on_public_fields():
    public = list(fields(DATA / "fields"))
    if not public:
        print("No public fields were found; FACTBENCH_TEST_DATA names their folder\n")
        return
    for references in 50, 100:
        print(f"{f'{references} references':20}", *(f"{name:>10}" for name in Figures._fields))
        rows = {field.name: mean_figures(field, references, DRAWS) for field in public}
        for name, figures in {**rows, "mean": np.mean(list(rows.values()), axis=0)}.items():
            print(f"{name:20}", *(f"{figure:10.3f}" for figure in figures))
    print("Width with a predictor that learned from every other claim's gold:", end=" ")
    print(f"{np.mean([least_width(field) for field in public]):.3f}\n")


def least_width(field):
    ratings, gold = field.ratings, field.gold
    chances = predict(ratings, fit(ratings).truthiness, np.arange(len(gold)), gold).chances
    error = np.abs(ratings.value - gold[ratings.claim])
    expected = np.sum(chances[ratings.claim] * np.abs(ratings.value[:, None] - GRID), axis=1)
    agents = [ratings.agent == agent for agent in range(ratings.agent_count)]
    return sum((error - expected)[a].std() for a in agents) / sum(error[a].std() for a in agents)


def speed():
    print("The consensus, points and accuracy of 1,000,000 ratings, in CPU time")
    for claims, agents in (100_000, 200), (100_000, 20_000), (5_000, 200):
        ratings = simulated(claims, agents, 1_000_000 // claims)
        alone = seconds(partial(score_ratings, ratings, HOUR))
        print(f"  {claims:,} claims, {agents:,} agents: {alone:.2f} s with no references")
        rng = np.random.default_rng(0)
        mean = np.bincount(ratings.claim, ratings.value) / np.bincount(ratings.claim)
        truth = np.rint(np.clip(mean + rng.normal(0, 0.2, claims), 0, 1))
        for count in 1_000, claims:
            drawn = rng.choice(claims, count, replace=False)
            sample = sample_of(ratings, drawn, truth[drawn])
            ratio = seconds(partial(score_ratings, ratings, HOUR, sample)) / alone
            target = f" (target {TARGET})" if count < claims else ""
            print(f"    with {count:,}: {ratio:.2f} times as long{target}")


if __name__ == "__main__":
    on_public_fields()
    speed()
