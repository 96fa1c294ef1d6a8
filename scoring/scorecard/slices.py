"""Slices of the claims, by tag, language or month, and whether an agent does differently on two."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scoring.arrays import Flags, Floats, Ints
from scoring.scorecard.board import Scorecard
from scoring.scorecard.estimates import Estimator
from scoring.scorecard.figures import FIGURES
from scoring.scorecard.intervals import CONFIDENCE, rounded
from scoring.scorecard.sample import JUDGED_FOR_A_CLASS, Answers, References

BLANK = "(none)"
JUDGED_FOR_A_GROUP = 5  # with fewer judged claims, a slice is compared with no other


class Gap(NamedTuple):
    """For each agent, a figure on two slices, and the first less the second. NaN if withheld."""

    first: Floats
    second: Floats
    value: Floats
    low: Floats
    high: Floats

    @property
    def is_clear(self) -> Flags:
        return (self.low > 0) | (self.high < 0)


def members(cells: Iterable[str | Iterable[str] | None]) -> dict[str, list[int]]:
    """The claims under each value of a column, commonest first. A list puts one under each value.

    >>> members(["en", ["en", "es"], ""])
    {'en': [0, 1], '(none)': [2], 'es': [1]}
    """
    places = defaultdict(list)
    for place, cell in enumerate(cells):
        values = [cell] if isinstance(cell, str) else cell or []
        for value in dict.fromkeys(filter(None, values)) or [BLANK]:
            places[value].append(place)
    return dict(sorted(places.items(), key=lambda pair: (-len(pair[1]), pair[0])))


def flags_of(places: list[int], claim_count: int) -> Flags:
    flags = np.zeros(claim_count, dtype=bool)
    flags[places] = True
    return flags


def gap(
    answers: Answers,
    references: References,
    *,
    first: Flags,
    second: Flags,
    figure: str,
    comparisons: int = 1,
) -> Gap:
    """How much higher each agent's figure is on one slice than on another.

    The interval joins the two slices' own (Newcombe's method). Macro figures are taken over the
    classes that count in both, so that a class which one slice lacks, or nearly, makes no gap.

    Args:
        answers: every agent's answers.
        references: the sample of all the claims.
        first: the claims of one slice.
        second: those of the other. Claims in both are left out of it.
        figure: the name of the figure.
        comparisons: how many gaps are being looked at; all their intervals hold together 95% of
            the time (Bonferroni).
    """
    parts = references.within(first), references.within(second & ~first)
    macro = _shared_classes(*parts)
    one, other = (Estimator(answers, part, macro).estimate(FIGURES[figure]) for part in parts)
    confidence = 1 - (1 - CONFIDENCE) / comparisons
    (low, high), (other_low, other_high) = one.interval(confidence), other.interval(confidence)
    value = one.value - other.value
    return Gap(
        first=one.value,
        second=other.value,
        value=rounded(value),
        low=rounded(value - np.hypot(one.value - low, other_high - other.value)),
        high=rounded(value + np.hypot(high - one.value, other.value - other_low)),
    )


def _shared_classes(one: References, other: References) -> Flags:
    """The classes that are common in both slices, even where every claim is judged.

    One miss on a slice's only claim of a class would otherwise look like a clear gap.
    """
    shared = np.minimum(one.judged_by_class, other.judged_by_class) >= JUDGED_FOR_A_CLASS
    if shared.sum() < 2:
        shared = one.classes_that_count() & other.classes_that_count()
    return shared & (shared.sum() > 1)


def with_gaps(
    card: Scorecard, answers: Answers, references: References, *, agents: Ints, within: Flags
) -> Scorecard:
    """Add `gap`, with its `_low` and `_high`: a slice's headline less that of the other claims.

    Args:
        card: the slice's scorecard. It is returned as it is if either side has too few verdicts.
        answers: the answers of the agents that get a gap, from `Answers.of_agents(agents)`.
        references: the sample of all the claims.
        agents: those agents' numbers on the card.
        within: the claims of the slice.
    """
    judged = references.judged
    if min(judged[within].sum(), judged[~within].sum()) < JUDGED_FOR_A_GROUP:
        return card
    found = gap(answers, references, first=within, second=~within, figure=card.about.headline)
    _, rows, places = np.intersect1d(card.columns["agent"], agents, return_indices=True)
    values = np.full((3, len(card)), np.nan)
    values[:, rows] = np.array([found.value, found.low, found.high])[:, places]
    columns = dict(zip(("gap", "gap_low", "gap_high"), values, strict=True))
    return replace(card, columns=card.columns | columns)
