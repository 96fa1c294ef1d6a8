"""Which unjudged claims can be left to the machine, for a stated rate of error.

Claims are put in order, surest first. Ever larger shares of them are tested against the judged
claims that are as sure, until one fails. Tests in a fixed sequence need no correction for their
number: this is "Learn then Test" (Angelopoulos and others, 2021).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln, expit, gammaln, logit

from scoring.arrays import Flags, Floats, Ints
from scoring.engine.audit.recalibration import recalibrate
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

    calls = Calls(verdict, _alike_if_answered_alike(chances.max(axis=1), answered, references))
    if "confidence" in answered.scores:
        return _with_stated_confidence(calls, answered, references)
    return calls


def _alike_if_answered_alike(
    confidence: Floats, answers: Answers, references: References
) -> Floats:
    """Give a judged claim the confidence of an unjudged one with just the same answers, if any.

    Leaving a wrong verdict out of the fit would otherwise make its claim look the surest of them.
    """
    # A sum of random marks is a hash: two claims have the same one only if answered alike.
    salt = np.random.default_rng(0).random((2, answers.agent_count))[:, answers.agent]
    marks = salt[0] + salt[1] * np.nan_to_num(answers.rating, nan=-1)
    sums = np.bincount(answers.claim, marks, len(confidence)).round(10)
    _, pattern = np.unique(sums, return_inverse=True)
    unjudged = ~references.judged
    of_pattern = np.full(len(confidence), np.nan)
    of_pattern[pattern[unjudged]] = confidence[unjudged]
    return np.where(np.isnan(of_pattern[pattern]), confidence, of_pattern[pattern])


def _with_stated_confidence(calls: Calls, answers: Answers, references: References) -> Calls:
    """Adjust each call's confidence by how sure the checkers said that they were.

    A call gains if those who agree with it were surer than usual. The judged claims decide how much
    that is worth.
    """
    sides = np.where(answers.verdict == calls.verdict[answers.claim], 1, -1)
    surer = sides * _surer_than_usual(answers, group=answers.agent)
    support = np.bincount(answers.claim, surer, len(calls.verdict))
    judged = np.flatnonzero(references.judged)
    odds = recalibrate(
        offset=logit(calls.confidence.clip(1 - SUREST, SUREST)),
        features=support[:, None] / (support.std() or 1),
        judged=judged,
        outcome=(calls.verdict == references.verdict)[judged],
    )
    return Calls(calls.verdict, odds.chance())


def _surer_than_usual(answers: Answers, *, group: Ints) -> Floats:
    """Each answer's stated confidence, in log odds above its group's mean; 0 if it states none."""
    stated = logit(answers.scores["confidence"].clip(1 - SUREST, SUREST))
    stating = np.bincount(group, ~np.isnan(stated))
    usual = np.bincount(group, np.nan_to_num(stated)) / stating.clip(1)
    return np.nan_to_num(stated - usual[group])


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
        odds = odds + _surer_than_usual(own, group=own.verdict)
    calls = Calls(np.full(len(references.counted), NO_VERDICT), np.zeros(len(references.counted)))
    calls.verdict[own.claim], calls.confidence[own.claim] = own.verdict, expit(odds)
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
    weights = np.where(calls.confidence[sample] >= cuts[:, None], references.weight[sample], 0.0)
    is_wrong = calls.verdict[sample] != references.verdict[sample]
    total = weights.sum(axis=1).clip(1)
    kish_size = total**2 / np.sum(weights**2, axis=1).clip(1)
    size = np.where(weights.any(axis=1), kish_size, 0.0)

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
