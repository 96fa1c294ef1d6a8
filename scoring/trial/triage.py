"""Which unjudged claims can be left to the machine, for a stated rate of error.

Claims are put in order, surest first. Ever larger shares of them are tested against the judged
claims that are as sure, until one fails. Tests in a fixed sequence need no correction for their
number: this is "Learn then Test" (Angelopoulos and others, 2021).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln, gammaln, logit

from scoring.arrays import Flags, Floats, Ints
from scoring.scorecard.classes import NO_VERDICT
from scoring.scorecard.intervals import CONFIDENCE
from scoring.scorecard.sample import Answers, References

STEPS = 50  # shares tested, at most
# Half of the 5% is kept back, as the order of the claims was learned from the sample that tests it.
LEVEL = (1 - CONFIDENCE) / 2
SUREST = 0.999  # so that a stated confidence of 1 has log odds


class Calls(NamedTuple):
    """A verdict on each claim, or NO_VERDICT, and the chance that it is right."""

    verdict: Ints
    confidence: Floats


class Triage(NamedTuple):
    automatic: Flags  # the unjudged claims that need no person
    share: float  # of the unjudged claims
    checked: int  # the judged claims that were as sure
    wrong: int  # of those


def panel_calls(answers: Answers, references: References) -> Calls:
    """The predictor's likeliest class. On a judged claim it has not seen the reference."""
    if not references.forecast:  # nothing is judged
        return Calls(
            np.full(len(references.counted), NO_VERDICT), np.zeros(len(references.counted))
        )
    chances = references.forecast.classes
    answered = answers.take(answers.verdict != NO_VERDICT)
    has_answer = np.bincount(answered.claim, minlength=len(chances)) > 0
    verdict = np.where(has_answer, chances.argmax(axis=1), NO_VERDICT)

    # Leaving a wrong verdict out of the fit makes its claim look a little surer than others with
    # just the same answers. Those are equally sure, so they all take an unjudged one's confidence.
    salt = np.random.default_rng(0).random((2, answers.agent_count))[:, answered.agent]
    marks = salt[0] + salt[1] * np.nan_to_num(answered.rating, nan=-1)
    pattern = np.bincount(answered.claim, marks, len(chances)).round(10)
    pattern = np.unique(pattern, return_inverse=True)[1]
    confidence, unjudged = chances.max(axis=1), ~references.judged
    of_pattern = np.full(len(chances), np.nan)
    of_pattern[pattern[unjudged]] = confidence[unjudged]
    return Calls(verdict, np.where(np.isnan(of_pattern[pattern]), confidence, of_pattern[pattern]))


def own_calls(answers: Answers, references: References, agent: int) -> Calls:
    """One checker's verdicts, as a buyer who has no other checker's would have them.

    Each is as sure as that verdict has proved on the sample, raised or lowered by how the checker's
    stated confidence in it compares with its usual confidence in that verdict.
    """
    own = answers.take((answers.agent == agent) & (answers.verdict != NO_VERDICT))
    size, weight = len(references.classes.names), references.judged[own.claim].astype(float)
    right = np.bincount(own.verdict, own.verdict == references.verdict[own.claim], size)
    odds = logit((right + 1) / (np.bincount(own.verdict, weight, size) + 2))[own.verdict]
    if "confidence" in own.scores:
        stated = logit(own.scores["confidence"].clip(1 - SUREST, SUREST))
        given = ~np.isnan(stated)
        total = np.bincount(own.verdict[given], stated[given], size)
        usual = total / np.bincount(own.verdict[given], minlength=size).clip(1)
        odds = odds + np.nan_to_num(stated - usual[own.verdict])
    calls = Calls(np.full(len(references.counted), NO_VERDICT), np.zeros(len(references.counted)))
    calls.verdict[own.claim], calls.confidence[own.claim] = own.verdict, 1 / (1 + np.exp(-odds))
    return calls


def triage(calls: Calls, references: References, *, max_error: float) -> Triage:
    """The most claims, surest first, of which at most `max_error` are wrong, with 95% confidence.

    A claim that the referees passed over is taken for a wrong one, since it may be a hard one.
    """
    has_verdict = references.counted & (calls.verdict != NO_VERDICT)
    unjudged = references.counted & ~references.judged
    sureness = np.sort(calls.confidence[has_verdict & unjudged])
    result = Triage(np.zeros_like(unjudged), share=0.0, checked=0, wrong=0)
    if not len(sureness) or not references.judged.any():
        return result
    cuts = np.unique(sureness[np.arange(STEPS) * len(sureness) // STEPS])[::-1]
    left = len(sureness) - np.searchsorted(sureness, cuts)
    sample = np.flatnonzero(has_verdict & references.sampled)
    weights = references.weight[sample] * (calls.confidence[sample] >= cuts[:, None])
    is_wrong = calls.verdict[sample] != references.verdict[sample]
    total = weights.sum(axis=1).clip(1)
    size = total**2 / np.sum(weights**2, axis=1).clip(1) * weights.any(axis=1)

    def risk(step: int, error: float) -> float:
        return _chance_of_more(max_error, left[step], wrong=error * size[step], of=size[step])

    # Start where the predictor expects the test to be easiest: too few claims prove nothing.
    expected = np.cumsum(1 - sureness[::-1])[left - 1] / left
    start = int(np.argmin([risk(step, error) for step, error in enumerate(expected)]))
    for step in range(start, len(cuts)):
        if risk(step, weights[step] @ is_wrong / total[step]) > LEVEL:
            break
        checked = weights[step] > 0
        result = Triage(
            automatic=has_verdict & unjudged & (calls.confidence >= cuts[step]),
            share=float(left[step] / unjudged.sum()),
            checked=int(checked.sum()),
            wrong=int(is_wrong[checked].sum()),
        )
    return result


def _chance_of_more(max_error: float, claims: int, *, wrong: float, of: float) -> float:
    """The p-value of "more than `max_error` of these claims are wrong", given `wrong` `of` others.

    It is the tail of a beta-binomial, which makes this Fisher's exact test.
    """
    if of - wrong < 1e-9:
        return 1.0
    errors = np.arange(int(max_error * claims + 1e-9) + 1)
    ways = gammaln(claims + 1) - gammaln(errors + 1) - gammaln(claims - errors + 1)
    chances = betaln(errors + wrong + 1, claims - errors + of - wrong) - betaln(
        wrong + 1, of - wrong
    )
    return float(1 - np.exp(ways + chances).sum())
