"""Works on groups of rows without a loop over the groups.

Once rows are sorted by a key, each group is a run of equal keys. `run_starts` marks where the
runs begin, and most of the other functions take those marks. For the keys 4, 4, 7, 9, 9 they are
True, False, True, True, False.
"""

import numpy as np
from numpy.typing import NDArray

from scoring.arrays import Flags, Floats, Ints

QUANTUM = 2.0**-30  # see `exact`


def run_starts(*keys: NDArray[np.integer]) -> Flags:
    """True at the first entry, and wherever any key differs from the entry before."""
    starts = np.zeros(len(keys[0]), dtype=bool)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def run_ends(starts: Flags) -> Flags:
    """True at the last entry of each run."""
    return np.concatenate([starts[1:], starts[:1]])


def first_of_run(starts: Flags) -> Ints:
    """For each entry, the index at which its run starts."""
    return np.maximum.accumulate(np.where(starts, np.arange(len(starts)), 0))


def stable_order(keys: Ints) -> Ints:
    """Return the indices that sort the keys, keeping equal keys in their order.

    Where a key and its index fit in one integer, sorting those integers is several times quicker
    than NumPy's stable argsort.
    """
    index_bits = len(keys).bit_length()
    if keys.max(initial=0) >= 2 ** (62 - index_bits):
        return np.argsort(keys, stable=True)
    packed = (keys << index_bits) | np.arange(len(keys))
    return np.sort(packed) & (2**index_bits - 1)


def exact(values: Floats) -> Floats:
    """Round values to multiples of a power of two, so that their sums have no rounding error.

    Taking some out of a running total then leaves no trace of them.
    """
    quanta = values * (1 / QUANTUM)
    return np.multiply(np.rint(quanta, out=quanta), QUANTUM, out=quanta)


def prefix_sums(values: Floats) -> Floats:
    """Entry k is the sum of the first k values."""
    sums = np.empty((len(values) + 1, *values.shape[1:]))
    sums[0] = 0
    np.cumsum(values, axis=0, out=sums[1:])
    return sums


def sums_within_runs(values: Floats, starts: Flags) -> Floats:
    """For each entry, the sum of its run up to and including it."""
    sums = prefix_sums(values)
    return sums[1:] - sums.take(first_of_run(starts), axis=0)


def least_to_end_of_run(values: Ints, starts: Flags) -> Ints:
    """For each entry, the least value from there to the end of its run."""
    if np.all(starts[1:] | (values[1:] >= values[:-1])):
        return values
    distinct, rank = np.unique(values, return_inverse=True)
    # Each run is lifted above the one before, so a minimum taken backwards restarts at every run.
    lift = np.cumsum(starts) * len(distinct)
    least_rank = np.minimum.accumulate((rank + lift)[::-1])[::-1] - lift
    return distinct[least_rank]
