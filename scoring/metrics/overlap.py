"""BLEU-4 and ROUGE-1, -2 and -L of an explanation against the gold one."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any, Literal, NamedTuple

from scoring.metrics.words import ascii_words, chinese_words, is_chinese, unicode_words

Variant = Literal["trendfact", "standard", "unicode"]


class Overlap(NamedTuple):
    bleu_4: float
    rouge_1: float
    rouge_2: float
    rouge_l: float


def text_overlap(reference: str, candidate: str, variant: Variant | None = None) -> Overlap:
    """Score one explanation. The reference's script picks the variant unless one is given.

    `trendfact` is jieba with nltk and the `rouge` package; `standard` is sacrebleu and
    rouge-score; `unicode` is `standard` with words of any script, which rouge-score would drop.

    Args:
        reference: The gold explanation.
        candidate: The explanation to score. A blank one scores 0.
        variant: `trendfact`, `standard` or `unicode`.

    Example:
        >>> text_overlap("the cat sat down", "the cat ran off").rouge_1
        0.5
    """
    if not reference.strip() or not candidate.strip():
        return Overlap(0.0, 0.0, 0.0, 0.0)
    variant = variant or variant_for(reference)
    if variant == "trendfact":
        wanted, given = chinese_words(reference), chinese_words(candidate)
        return Overlap(_nltk_bleu(wanted, given), *_set_rouge(wanted, given))
    split = ascii_words if variant == "standard" else unicode_words
    bleu = _sacrebleu().sentence_score(candidate, [reference]).score / 100
    return Overlap(min(bleu, 1.0), *_counted_rouge(split(reference), split(candidate)))


def variant_for(reference: str) -> Variant:
    if is_chinese(reference):
        return "trendfact"
    letters = [letter for letter in reference if letter.isalpha()]
    return "standard" if 2 * sum(map(str.isascii, letters)) >= len(letters) else "unicode"


def variants_for(references: Sequence[str]) -> list[Variant]:
    """Choose each reference's variant. A Chinese test set is scored one way throughout."""
    variants = [variant_for(reference) for reference in references]
    chinese = variants.count("trendfact") >= 0.9 * sum(map(bool, references))
    return ["trendfact" if chinese else variant for variant in variants]


def _nltk_bleu(reference: list[str], candidate: list[str]) -> float:
    """Compute sentence BLEU, in which an order with no match counts a tenth of one."""
    logs = min(0.0, 1 - len(reference) / len(candidate))
    for order in range(1, 5):
        matches = _shared_grams(reference, candidate, order)
        if order == 1 and not matches:
            return 0.0
        logs += math.log((matches or 0.1) / max(1, len(candidate) - order + 1)) / 4
    return math.exp(logs)


def _set_rouge(reference: list[str], candidate: list[str]) -> Iterator[float]:
    """Yield ROUGE over distinct n-grams, with ROUGE-L pooled over every pair of sentences."""
    wanted, given = _sentences(reference), _sentences(candidate)
    wanted_words, given_words = list(chain(*wanted)), list(chain(*given))
    for order in (1, 2):
        ours, theirs = set(_grams(wanted_words, order)), set(_grams(given_words, order))
        yield _f_score(len(ours & theirs), len(ours), len(theirs), 1e-8)
    common: set[str] = set()
    for sentence in set(wanted):
        places = _places(sentence)
        for other in set(given):
            common.update(_common_subsequence(sentence, places, other))
    yield _f_score(len(common), len(set(wanted_words)), len(set(given_words)), 1e-8)


def _sentences(tokens: list[str]) -> list[tuple[str, ...]]:
    """Split tokens into sentences as the `rouge` package does.

    Only an ASCII full stop ends a sentence, and a blank sentence is one empty word.
    """
    return [tuple(piece.split()) or ("",) for piece in " ".join(tokens).split(".") if piece]


def _counted_rouge(reference: list[str], candidate: list[str]) -> Iterator[float]:
    for order in (1, 2):
        shared = _shared_grams(reference, candidate, order)
        yield _f_score(shared, len(reference) - order + 1, len(candidate) - order + 1)
    longest = sum(1 for _ in _common_subsequence(reference, _places(reference), candidate))
    yield _f_score(longest, len(reference), len(candidate))


def _places(words: Sequence[str]) -> dict[str, int]:
    """Map each word to a number with one bit set for each place where the word stands."""
    places: dict[str, int] = {}
    for index, word in enumerate(words):
        places[word] = places.get(word, 0) | 1 << index
    return places


def _common_subsequence(
    reference: Sequence[str], places: dict[str, int], candidate: Sequence[str]
) -> Iterator[str]:
    """Yield a longest common subsequence, last word first, by Hyyrö's bit-parallel method.

    Bit i of column j is clear where the reference's word i lengthens the subsequence shared with
    the candidate's first j words. Ties go as in the `rouge` package, whose scores depend on them.
    """
    column = everything = (1 << len(reference)) - 1
    columns = [column]
    for word in candidate:
        if matched := column & places.get(word, 0):
            column = ((column + matched) | (column - matched)) & everything
        columns.append(column)
    i, j = len(reference), len(candidate)
    left = i - column.bit_count()
    while left:
        if reference[i - 1] == candidate[j - 1]:
            i, j, left = i - 1, j - 1, left - 1
            yield reference[i]
        elif i - (columns[j - 1] & ((1 << i) - 1)).bit_count() == left:
            j -= 1
        else:
            i -= 1


def _grams(words: list[str], order: int) -> Iterator[tuple[str, ...]]:
    return zip(*[words[start:] for start in range(order)], strict=False)


def _shared_grams(reference: list[str], candidate: list[str], order: int) -> int:
    wanted, given = Counter(_grams(reference, order)), Counter(_grams(candidate, order))
    return sum(min(wanted[gram], given[gram]) for gram in wanted.keys() & given.keys())


def _f_score(shared: int, wanted: int, given: int, epsilon: float = 0.0) -> float:
    if not shared:
        return 0.0
    precision, recall = shared / given, shared / wanted
    return 2 * precision * recall / (precision + recall + epsilon)


@cache
def _sacrebleu() -> Any:
    from sacrebleu.metrics import BLEU

    return BLEU(effective_order=True)
