"""Public sets of real ratings: SET/ratings.csv (claim, agent, value) and SET/gold.csv."""

import csv
from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats
from scoring.engine.consensus.fit import fit
from scoring.engine.ratings import Ratings
from tests.scoring.engine import crowds


@dataclass
class RatingSet:
    name: str
    ratings: Ratings
    gold: Floats  # NaN where a claim has none

    @property
    def is_binary(self):
        return set(self.gold[~np.isnan(self.gold)]) <= {0, 1}

    @property
    def family(self):
        """Sets such as politifact_* rate the same claims, so they are left out together."""
        return self.name.split("_")[0]

    def estimate(self):
        fitted = fit(self.ratings)
        return fitted.p_true if self.is_binary else fitted.truthiness

    def plain_mean(self):
        claim = self.ratings.claim
        return np.bincount(claim, self.ratings.value) / np.bincount(claim)

    def ratio(self, estimate):
        ours, plain = (np.nanmean((x - self.gold) ** 2) for x in (estimate, self.plain_mean()))
        return ours / plain

    def calibration_error(self, estimate):
        known = ~np.isnan(self.gold)
        return crowds.calibration_error(estimate[known], self.gold[known])


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def rating_sets(folder):
    for path in sorted(folder.glob("*/gold.csv")):
        if gold := {row["claim"]: float(row["value"]) for row in rows(path)}:
            claims, agents = {}, {}
            ratings = crowds.table(
                (
                    claims.setdefault(row["claim"], len(claims)),
                    agents.setdefault(row["agent"], len(agents)),
                    float(row["value"]),
                )
                for row in rows(path.with_name("ratings.csv"))
            )
            gold_by_claim = np.array([gold.get(claim, np.nan) for claim in claims])
            yield RatingSet(path.parent.name, ratings, gold_by_claim)
