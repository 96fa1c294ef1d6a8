"""What the word that an agent returns means, by the vocabulary in verdicts.toml."""

import re
import tomllib
import unicodedata
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

_WRAPPING = " \t\r\n\"'`*#[]()<>«»“”‘’「」【】.。!！¡।…"
# Spacing, hyphens, and the accents and vowel marks that writers leave out.
_IGNORED = re.compile(r"[\s_\-‐–/.,'’\u0300-\u036f\u064b-\u0652\u093c\u200b-\u200f]+")


class Meaning(NamedTuple):
    verdict: str  # true, false, partial or unverifiable
    truthiness: float | None


def meaning_of(word: str) -> Meaning | None:
    """Look a word up, whatever its case, spacing, accents or closing full stop."""
    return _vocabulary().get(_bare(word))


def nearest_label(truthiness: float, labels: Collection[str]) -> str:
    """Choose the test set's label that is nearest to a number, or `partial` if two are as near."""
    values = {label: found.truthiness for label in labels if (found := meaning_of(label))}
    values.pop("satire", None)  # which no number says
    if "not_supported" in labels:
        values["not_supported"] = 0.0
    if "refuted" in labels and {"pants_fire", "barely_true"} & set(labels):
        values["refuted"] = _ratings()["false"]["six_step"]
    gaps = {
        label: round(abs(value - truthiness), 9)
        for label, value in values.items()
        if value is not None
    }
    nearest = [label for label, gap in gaps.items() if gap == min(gaps.values())]
    return nearest[0] if len(nearest) == 1 else "partial"


def _bare(word: str) -> str:
    return _IGNORED.sub("", unicodedata.normalize("NFKD", word[:100]).casefold().strip(_WRAPPING))


@cache
def _ratings() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def _vocabulary() -> dict[str, Meaning]:
    meanings = {}
    for rating in _ratings().values():
        truthiness = rating.get("truthiness")
        verdict = {0.0: "false", 1.0: "true", None: "unverifiable"}.get(truthiness, "partial")
        for language in rating.keys() - {"truthiness", "six_step"}:
            for word in rating[language].split(", "):
                meanings[_bare(word)] = Meaning(verdict, truthiness)
    return meanings
