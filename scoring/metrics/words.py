"""Cutting a text into the words that BLEU and ROUGE count."""

import re
import unicodedata
import warnings
from functools import cache
from itertools import groupby
from typing import Any

_CHINESE_CHARACTER = re.compile("[\u4e00-\u9fd5]")
_OTHER_WORD = re.compile(r"[^\W\d_\u4e00-\u9fd5]+")
# jieba takes quadratic time over a clause, so one that is longer than any real one is cut.
_ENDLESS_CLAUSE = re.compile("([\u4e00-\u9fd5]{2000})")


def ascii_words(text: str) -> list[str]:
    """Return the words as rouge-score finds them."""
    return re.findall("[a-z0-9]+", text.lower())


def unicode_words(text: str) -> list[str]:
    """Return the runs of letters, digits and marks. `\\w` would cut a word at an Indic vowel."""
    runs = groupby(text.casefold(), lambda letter: unicodedata.category(letter)[0] in "LMN")
    return ["".join(run) for is_word, run in runs if is_word]


def is_chinese(text: str) -> bool:
    """Say whether Chinese characters are at least as many as the words of other scripts."""
    return len(_CHINESE_CHARACTER.findall(text)) >= max(1, len(_OTHER_WORD.findall(text)))


def chinese_words(text: str) -> list[str]:
    """Return jieba's words, among which each punctuation mark and space is one."""
    return [word for piece in _ENDLESS_CLAUSE.split(text) for word in _jieba().cut(piece)]


@cache
def _jieba() -> Any:
    with warnings.catch_warnings(action="ignore"):  # it uses pkg_resources and old escapes
        from jieba import Tokenizer

    # Left to itself, jieba would trust a dictionary that anyone may leave in the temporary folder.
    tokenizer = Tokenizer()
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer
