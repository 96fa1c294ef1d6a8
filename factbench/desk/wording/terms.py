"""The terms that texts are compared by: words, or pairs of characters where there are no spaces."""

import re
from operator import add

from claims.text import fold

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"  # Thai, Lao, kana and Han
INDIC = "\u0900-\u0963\u0966-\u0dff"  # whose vowel signs are not \w
RUN = re.compile(f"[{UNSPACED}]+")
WORD = re.compile(rf"\d+(?:[.,]\d+)*|[\w{INDIC}]+")
LINK = re.compile(r"https?://\S+")
STEM = 6  # letters: enough to join "vaccine" with "vaccinated", in most alphabets
FILLERS = frozenset(
    re.findall(
        r"\w+",
        """a an the and or but of to in on at by for from with as is are was were be been has have
        had do does did it its this that these those s t not no than says said will would""",
    )
)


def words(text: str) -> list[str]:
    folded = fold(text)
    if "://" in folded:
        folded = LINK.sub(" ", folded)
    if folded.isascii():
        return WORD.findall(folded)
    pairs = [pair for run in RUN.findall(folded) for pair in [*map(add, run, run[1:])] or [run]]
    return WORD.findall(RUN.sub(" ", folded)) + pairs


def terms(text: str) -> set[str]:
    """What a text is about."""
    return {
        word.replace(",", "") if word[0].isdigit() else word.removesuffix("s")[:STEM]
        for word in words(text)
        if word not in FILLERS
    }
