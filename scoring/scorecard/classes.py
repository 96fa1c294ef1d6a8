"""The classes that verdicts fall into."""

from typing import NamedTuple

import numpy as np

from claims.formats.verdicts import FALSE_UP_TO, TRUE_FROM
from scoring.arrays import Flags, Floats, Ints

TRUE, FALSE, PARTIAL, UNVERIFIABLE = NAMES = ("true", "false", "partial", "unverifiable")
NO_VERDICT = -1  # in place of a class's index: skipped, unreadable or not judged


class Classes(NamedTuple):
    """A test set may have labels of its own. `kinds` says which of the four each is, if any."""

    names: tuple[str, ...]
    kinds: tuple[str | None, ...]

    def of_kind(self, kind: str) -> Flags:
        return np.array([own == kind for own in self.kinds])

    def named(self, which: Flags) -> list[str]:
        return [self.names[index] for index in np.flatnonzero(which)]


FOUR_CLASSES = Classes(names=NAMES, kinds=NAMES)


def classify(truthiness: Floats) -> Ints:
    """The index in `FOUR_CLASSES` of each rating. NaN stands for unverifiable."""
    return np.select(
        [truthiness >= TRUE_FROM, truthiness <= FALSE_UP_TO, np.isnan(truthiness)],
        [NAMES.index(TRUE), NAMES.index(FALSE), NAMES.index(UNVERIFIABLE)],
        default=NAMES.index(PARTIAL),
    )


def class_of(truthiness: float | None) -> str:
    """The name of one rating's class. None stands for unverifiable."""
    return NAMES[int(classify(np.array(truthiness, dtype=float)))]
