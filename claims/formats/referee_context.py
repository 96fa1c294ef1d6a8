"""Which of a claim's columns a referee may see, without learning what any checker answered."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from claims.formats.cells import NUMBER
from claims.formats.checker_columns import ANSWER_WORDS, GOLD, STATED_WORDS, words_of
from claims.formats.claim_fields import holds_reviews, holds_sentences
from claims.formats.columns import log
from claims.formats.free_text import read_free_verdict
from claims.formats.problems import quoted
from claims.formats.rating_files import VALUES
from claims.formats.verdicts import holds_verdicts

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

# A column with one of these words in its name may give an answer away.
TELLING_WORDS = ANSWER_WORDS.union(VALUES.split(), *STATED_WORDS.values())
TELLING_WORDS |= {"explanation", "justification", "rationale", "reason", "reasoning", "evidence"}
BACKGROUND = re.compile(
    r"(?i)context|quote|speaker|claimant|author|source|venue|topics?|tags|place"
)
FEWEST_TO_COMPARE = 20  # claims
MOST_WORDS = 5  # in a scale of a checker's own
CLOSELY = 0.6  # a correlation


def choose_context(details: Mapping[str, list[str]], claim: Ints, value: Floats) -> list[str]:
    """Choose what a referee may see, and warn of any column that may be a checker's, unread.

    Args:
        details: Each column's cell for each claim.
        claim: The claim of each rating.
        value: The value of each rating.
    """
    context, is_rated = [], ~np.isnan(value)
    for name, cells in details.items():
        if GOLD.fullmatch(name) or TELLING_WORDS.intersection(words_of(name)):
            continue
        if holds_verdicts(cells) or holds_reviews(cells):
            continue
        if _answers_in_prose(cells) or _follows(cells, claim[is_rated], value[is_rated]):
            log.warning(
                "%s seems to answer the claims, but not with verdicts, so it is neither scored nor "
                "shown to referees. If it is a checker, list them all with --column "
                "checkers=A,B,C, and give its meanings with --label.",
                quoted(name),
            )
        elif _is_background(name, cells):
            context.append(name)
    return context


def _answers_in_prose(cells: Sequence[str]) -> bool:
    first = cells[:50]
    return holds_sentences(first) and sum(map(bool, map(read_free_verdict, first))) > len(first) / 2


def _follows(cells: Sequence[str], claim: Ints, value: Floats) -> bool:
    """Whether a column of a few words, or of numbers, goes closely with the claims' ratings."""
    if len(cells) < FEWEST_TO_COMPARE or not len(value):
        return False
    mean = np.bincount(claim, value, len(cells)) / np.bincount(claim, None, len(cells)).clip(1)
    words = {cell: number for number, cell in enumerate(set(cells))}
    word = np.array([words[cell] for cell in cells])
    if len(words) <= MOST_WORDS:
        guess = (np.bincount(word, mean) / np.bincount(word))[word]
    elif all(map(NUMBER.fullmatch, filter(None, words))):
        guess = np.array([float(cell or 0) for cell in cells])
    else:
        return False
    return bool(guess.std() and mean.std() and abs(np.corrcoef(guess, mean)[0, 1]) > CLOSELY)


def _is_background(name: str, cells: Sequence[str]) -> bool:
    """Whether a column only describes the claim. Unknown prose or scores may be a checker's."""
    is_score = all(NUMBER.fullmatch(cell) and 0 <= float(cell) <= 1 for cell in cells if cell)
    return bool(BACKGROUND.fullmatch(name)) or not (is_score or holds_sentences(cells))
