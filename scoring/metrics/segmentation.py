"""jieba's default segmentation, token for token, in a single pass over each run of text."""

import math
import re
import warnings
from collections.abc import Iterable
from functools import cache, lru_cache
from types import ModuleType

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
