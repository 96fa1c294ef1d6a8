"""BLEU-4 and ROUGE-1, -2 and -L of an explanation against the gold one, and cutting its words."""

import math
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, groupby
from types import ModuleType
from typing import Any, Literal, NamedTuple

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
    """
    if not reference.strip() or not candidate.strip():
        return Overlap(0.0, 0.0, 0.0, 0.0)
    variant = variant or variant_for(reference)
    if variant == "trendfact":
        wanted, given = segment(reference), segment(candidate)
        return Overlap(_nltk_bleu(wanted, given), *_set_rouge(wanted, given))
    split = _ascii_words if variant == "standard" else _unicode_words
    bleu = _sacrebleu().sentence_score(candidate, [reference]).score / 100
    return Overlap(min(bleu, 1.0), *_counted_rouge(split(reference), split(candidate)))


def variant_for(reference: str) -> Variant:
    if is_chinese(reference):
        return "trendfact"
    letters = [letter for letter in reference if letter.isalpha()]
    return "standard" if 2 * sum(map(str.isascii, letters)) >= len(letters) else "unicode"


def variants_for(references: Sequence[str]) -> list[Variant]:
    """Each reference's variant. A Chinese test set is scored one way, odd quotations and all."""
    variants = [variant_for(reference) for reference in references]
    chinese = variants.count("trendfact") >= 0.9 * sum(map(bool, references))
    return ["trendfact" if chinese else variant for variant in variants]


def _nltk_bleu(reference: list[str], candidate: list[str]) -> float:
    """Sentence BLEU in which an order with no match counts a tenth of one."""
    logs = min(0.0, 1 - len(reference) / len(candidate))
    for order in range(1, 5):
        matches = _shared_grams(reference, candidate, order)
        if order == 1 and not matches:
            return 0.0
        logs += math.log((matches or 0.1) / max(1, len(candidate) - order + 1)) / 4
    return math.exp(logs)


def _set_rouge(reference: list[str], candidate: list[str]) -> Iterator[float]:
    """ROUGE over distinct n-grams, with ROUGE-L pooled over every pair of sentences."""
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
    """Only an ASCII full stop ends a sentence, and a blank sentence is one empty word."""
    return [tuple(piece.split()) or ("",) for piece in " ".join(tokens).split(".") if piece]


def _counted_rouge(reference: list[str], candidate: list[str]) -> Iterator[float]:
    for order in (1, 2):
        shared = _shared_grams(reference, candidate, order)
        yield _f_score(shared, len(reference) - order + 1, len(candidate) - order + 1)
    longest = sum(1 for _ in _common_subsequence(reference, _places(reference), candidate))
    yield _f_score(longest, len(reference), len(candidate))


def _places(words: Sequence[str]) -> dict[str, int]:
    places: dict[str, int] = {}
    for index, word in enumerate(words):
        places[word] = places.get(word, 0) | 1 << index
    return places


def _common_subsequence(
    reference: Sequence[str], places: dict[str, int], candidate: Sequence[str]
) -> Iterator[str]:
    """One longest common subsequence, last word first, by Hyyrö's bit-parallel method.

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
    shared = wanted.keys() & given.keys()
    return sum(map(min, map(wanted.__getitem__, shared), map(given.__getitem__, shared)))


def _f_score(shared: int, wanted: int, given: int, epsilon: float = 0.0) -> float:
    if not shared:
        return 0.0
    precision, recall = shared / given, shared / wanted
    return 2 * precision * recall / (precision + recall + epsilon)


def _ascii_words(text: str) -> list[str]:
    return re.findall("[a-z0-9]+", text.lower())


def _unicode_words(text: str) -> list[str]:
    """Runs of letters, digits and marks; `\\w` would cut an Indic word at each vowel sign."""
    runs = groupby(text.casefold(), lambda letter: unicodedata.category(letter)[0] in "LMN")
    return ["".join(run) for is_word, run in runs if is_word]


@cache
def _sacrebleu() -> Any:
    from sacrebleu.metrics import BLEU

    return BLEU(effective_order=True)


# jieba's default segmentation, token for token, in a single pass over each run of text.
HAN = re.compile("[\u4e00-\u9fd5]")
_LATIN_WORD = re.compile(r"[^\W\d_\u4e00-\u9fd5]+")
_RUN_OR_OTHER = re.compile("([\u4e00-\u9fd5a-zA-Z0-9+#&._%-]+)|(\r\n|.)", re.DOTALL)
_MOST_STRAYS = 1000  # in a row. No real text has more, and jieba takes quadratic time over them
_PREFIX_ONLY = 1.0  # no logarithm of a probability is positive


def is_chinese(text: str) -> bool:
    """Whether Chinese characters are at least as many as the words of other scripts."""
    return len(HAN.findall(text)) >= max(1, len(_LATIN_WORD.findall(text)))


def segment(text: str) -> list[str]:
    """What `jieba.lcut` gives: words, with each punctuation mark and space as a token."""
    tokens: list[str] = []
    for run, other in _RUN_OR_OTHER.findall(text):
        tokens += _segment_run(run) if run else [other]
    return tokens


def _segment_run(run: str) -> list[str]:
    """Take the likeliest path through the dictionary, then regroup stray single characters."""
    ends = _likeliest_word_ends(run)
    words: list[str] = []
    start = strays_from = 0
    while start < len(run):
        end = ends[start]
        if end - start > 1:
            if strays_from < start:
                words += _regroup(run[strays_from:start])
            words.append(run[start:end])
            strays_from = end
        start = end
    if strays_from < start:
        words += _regroup(run[strays_from:])
    return words


def _likeliest_word_ends(run: str) -> list[int]:
    dictionary, unknown = _dictionary()
    look_up, size = dictionary.get, len(run)
    best, ends = [0.0] * (size + 1), [0] * size
    for start in range(size - 1, -1, -1):
        top, end = -math.inf, start + 1
        chance = look_up(run[start])
        while chance is not None:
            if chance != _PREFIX_ONLY and (path := chance + best[end]) >= top:
                top, ends[start] = path, end
            if end == size:
                break
            end += 1
            chance = look_up(run[start:end])
        if not ends[start]:
            top, ends[start] = unknown + best[start + 1], start + 1
        best[start] = top
    return ends


@lru_cache(maxsize=65536)
def _regroup(strays: str) -> Iterable[str]:
    if len(strays) == 1 or _dictionary()[0].get(strays, _PREFIX_ONLY) != _PREFIX_ONLY:
        return tuple(strays)
    pieces = (strays[at : at + _MOST_STRAYS] for at in range(0, len(strays), _MOST_STRAYS))
    return tuple(word for piece in pieces for word in _jieba().finalseg.cut(piece))


@cache
def _dictionary() -> tuple[dict[str, float], float]:
    """Each word's log probability, with every prefix of a word; and an unknown character's."""
    with _jieba().Tokenizer().get_dict_file() as file:
        cells = file.read().decode().split()
    words, counts = cells[0::3], list(map(int, cells[1::3]))
    total = math.log(sum(counts))
    chances = {count: math.log(count) - total for count in set(counts)}
    dictionary = {word[:end]: _PREFIX_ONLY for word in words for end in range(1, len(word))}
    dictionary.update(zip(words, map(chances.__getitem__, counts), strict=True))
    return dictionary, -total


@cache
def _jieba() -> ModuleType:
    with warnings.catch_warnings(action="ignore"):  # it uses pkg_resources and old escapes
        import jieba
    return jieba
