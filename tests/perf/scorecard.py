"""How well a sample estimates real systems' scorecards: python -m tests.perf.scorecard

Each draw takes 1,000 of a field's claims with replacement. The truth is the figure on the field.
"""

from dataclasses import replace

import numpy as np
from scipy.stats import spearmanr

from scoring.engine.audit.predictor import with_forecast
from scoring.engine.consensus.fit import fit
from scoring.engine.ratings import latest
from scoring.scorecard.classes import classify
from scoring.scorecard.estimates import Estimator
from scoring.scorecard.figures import FIGURES
from scoring.trial.triage import panel_calls, triage
from tests.scoring.engine.audit.fields import fields, sample_of
from tests.shared import DATA

CLAIMS, REFERENCES, DRAWS = 1000, 100, 40
TRIAGE_REFERENCES, TRIAGE_DRAWS = 150, 200


def resampled(field, rng):
    taken, ratings = rng.integers(len(field.gold), size=CLAIMS), latest(field.ratings)
    starts = np.searchsorted(ratings.claim, np.arange(len(field.gold) + 1))
    rows = np.concatenate([np.arange(starts[claim], starts[claim + 1]) for claim in taken])
    claim = np.repeat(np.arange(CLAIMS), np.diff(starts)[taken])
    return replace(ratings.take(rows), claim=claim, claim_count=CLAIMS), field.gold[taken]


def macro_f1(field):
    whole = sample_of(field.ratings, np.arange(len(field.gold)), field.gold)
    results = []
    for seed in range(DRAWS):
        ratings, gold = resampled(field, np.random.default_rng(seed))
        answers, references = sample_of(ratings, np.arange(REFERENCES), gold[:REFERENCES])
        ours = Estimator(answers, with_forecast(answers, references, fit(ratings)))
        truth, by_hand, estimate = (
            estimator.estimate(FIGURES["f1_macro"])
            for estimator in (Estimator(*whole, ours.macro), Estimator(answers, references), ours)
        )
        low, high = estimate.interval()
        results.append(
            [
                *(spearmanr(one.value, truth.value).statistic for one in (estimate, by_hand)),
                np.mean((low <= truth.value) & (truth.value <= high)),
                *(np.mean((one.value - truth.value) ** 2) for one in (estimate, by_hand)),
            ]
        )
    *figures, error, error_by_hand = np.mean(results, axis=0)
    return [*figures, np.sqrt(error / error_by_hand)]


def left_to_the_machine(field):
    consensus, gold, results = fit(field.ratings), field.gold, []
    for seed in range(TRIAGE_DRAWS):
        drawn = np.random.default_rng(seed).permutation(len(gold))[:TRIAGE_REFERENCES]
        answers, references = sample_of(field.ratings, drawn, gold[drawn])
        references = with_forecast(answers, references, consensus)
        calls, row = panel_calls(answers, references), []
        for limit in 0.1, 0.2:
            left = triage(calls, references, max_error=limit)
            wrong = np.sum((calls.verdict != classify(gold))[left.automatic])
            row += [left.share, wrong > limit * left.automatic.sum()]
        results.append(row)
    return np.mean(results, axis=0)


if __name__ == "__main__":
    large = [field for field in fields(DATA / "fields") if len(field.gold) >= CLAIMS / 2]
    if not large:
        print("No public fields were found; FACTBENCH_TEST_DATA names their folder")
        raise SystemExit
    titles = "order", "by hand", "covered", "error", "left 0.1", "passed", "left 0.2", "passed"
    print(" " * 20, *(f"{title:>9}" for title in titles))
    rows = {field.name: [*macro_f1(field), *left_to_the_machine(field)] for field in large}
    for name, figures in {**rows, "mean": np.mean(list(rows.values()), axis=0)}.items():
        print(f"{name:20}", *(f"{figure:9.3f}" for figure in figures))
