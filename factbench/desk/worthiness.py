"""How check-worthy a text looks: logistic regression on plain features and hashed words.

The plain features start with weights set by judgement, and the words at zero. Learning minimises

    sum_i c_i * log(1 + exp(-y_i * w.x_i)) + |w - w_start|^2 / 2

with y = +1 for a submitted lead and -1 for a dismissed one, and c giving both kinds the same total
weight. So a few decisions nudge the starting order, and many replace it.
"""

import math
from collections.abc import Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from claims.limits import CLAIM_TEXT
from factbench.desk import wording
from factbench.desk.wording import LINK, words

Weights = NDArray[np.float64]

CUES = [
    (wording.FIGURE, 1.0),
    (wording.QUANTITY, 1.0),
    (wording.COMPARISON, 0.7),
    (wording.CAUSE, 0.7),
    (wording.PAST, 0.6),
    (wording.ATTRIBUTION, 0.4),
    (wording.NAME, 0.4),
    (wording.YEAR, 0.3),
    (wording.SPEAKER, -0.4),
    (wording.PREDICTION, -0.8),
    (wording.OPINION, -0.8),
    (wording.COURTESY, -1.2),
    (wording.QUESTION, -1.5),
]
INTERCEPT, LENGTH = -1.2, 0.8
PLAIN = [INTERCEPT, LENGTH, *(weight for _, weight in CUES)]
BUCKETS = 2**16
USUAL_WORDS, MOST_WORDS = 15, 30  # past the second, length says no more
WORD_SCALE = 2.0


def starting_weights() -> Weights:
    return np.concatenate([PLAIN, np.zeros(BUCKETS)])


def score(texts: Sequence[str], weights: Weights) -> NDArray[np.float64]:
    """Score each text from 0 to 1. A score does not depend on the other texts."""
    return special.expit(_features(texts) @ weights)


def learn(texts: Sequence[str], submitted: Sequence[bool]) -> Weights:
    weights, chosen = starting_weights(), np.array(submitted, bool)
    if chosen.all() or not chosen.any():
        return weights
    features = _features(texts)
    used = np.unique(features.indices)
    features, start = features[:, used], weights[used]
    sign = np.where(chosen, 1.0, -1.0)
    balance = 0.5 / np.where(chosen, chosen.mean(), 1 - chosen.mean())

    def loss(trial: Weights) -> tuple[float, Weights]:
        margin, moved = sign * (features @ trial), trial - start
        slope = features.T @ (-balance * sign * special.expit(-margin)) + moved
        return balance @ np.logaddexp(0, -margin) + moved @ moved / 2, slope

    weights[used] = optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x
    return weights


def _features(texts: Sequence[str]) -> sparse.csr_array:
    values: list[float] = []
    columns: list[int] = []
    ends = [0]
    for whole in texts:
        text = LINK.sub("", whole[:CLAIM_TEXT])
        found = words(text)
        buckets = sorted({len(PLAIN) + crc32(word.encode()) % BUCKETS for word in found})
        values += [1, math.log(min(len(found) + 1, MOST_WORDS) / USUAL_WORDS)]
        values += [bool(cue.search(text)) for cue, _ in CUES]
        values += [WORD_SCALE / math.sqrt(len(buckets) or 1)] * len(buckets)
        columns += [*range(len(PLAIN)), *buckets]
        ends.append(len(columns))
    shape = (len(texts), len(PLAIN) + BUCKETS)
    return sparse.csr_array((np.array(values, float), columns, ends), shape=shape)
