"""Which claims of a file an expert should judge, and in what order."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from scoring.arrays import Flags, Floats, Ints
from scoring.scorecard.sample import Answers

MOST_GROUPS = 12  # of a column; the smaller ones are drawn as one
EVEN_SHARE = 0.5  # of a sample is spread evenly over the groups, and the rest by their sizes
UNEVEN_BEYOND = 0.001  # a sample this unlikely from a plain random draw was not one


def strata(columns: Sequence[Sequence[str]], claim_count: int) -> Ints:
    """Number the groups that these columns, taken together, divide the claims into."""
    codes = np.zeros((claim_count, len(columns) + 1), dtype=np.int64)
    for place, cells in enumerate(columns):
        sizes = sorted(Counter(cells).items(), key=lambda group: (-group[1], group[0]))
        numbers = {value: min(rank, MOST_GROUPS - 1) for rank, (value, _) in enumerate(sizes)}
        codes[:, place] = [numbers[cell] for cell in cells]
    return np.unique(codes, axis=0, return_inverse=True)[1].ravel()


def draw(answers: Answers, *, stratum: Ints, listed: Flags, count: int) -> Ints:
    """Draw up to `count` more claims, in an order that is a fair sample wherever the expert stops.

    The answers are the seed, so nobody knows the draw until all are in, and a rerun repeats it.

    Args:
        answers: every checker's answers.
        stratum: each claim's group. A small group gets more than its proportion of the sample.
        listed: for each claim, whether it is in the sample already.
        count: how many to add.
    """
    given = np.stack([answers.claim, answers.agent, np.nan_to_num(answers.rating, nan=-1)])
    seed = int.from_bytes(hashlib.sha256(given.tobytes()).digest())
    lot = np.random.PCG64(seed).random_raw(len(stratum))
    queue = np.lexsort((lot, ~listed, stratum))
    sizes = np.bincount(stratum)
    place_in_group = np.arange(len(queue)) - (np.cumsum(sizes) - sizes)[stratum[queue]]
    share = EVEN_SHARE / len(sizes) + (1 - EVEN_SHARE) * sizes / sizes.sum()
    # Groups take turns in proportion to their shares, as parties take seats by Sainte-Laguë's rule.
    order = queue[np.argsort((place_in_group + 0.5) / share[stratum[queue]], stable=True)]
    return order[~listed[order]][:count]


def is_uneven(stratum: Ints, sampled: Flags) -> bool:
    """Whether a sample clearly has too many of some groups to be a plain random one."""
    expected = np.bincount(stratum) * sampled.mean()
    if len(expected) < 2 or not sampled.any():
        return False
    drawn = np.bincount(stratum, sampled)
    return bool(
        chdtrc(len(expected) - 1, np.sum((drawn - expected) ** 2 / expected)) < UNEVEN_BEYOND
    )


def passed_over(turn: Floats, judged: Flags) -> Flags:
    """The unjudged claims whose turn came before a judged one's. `turn` is NaN if not drawn."""
    return ~judged & (turn < np.nanmax(turn[judged], initial=-np.inf))
