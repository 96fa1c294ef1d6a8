"""What a verdict's words mean, by the vocabulary in factbench/client/verdicts.toml."""

import re
import tomllib
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

# A test set's classes. These three are common to all; partial verdicts keep their own names.
SUPPORTED, REFUTED, NOT_ENOUGH_INFO = "supported", "refuted", "not_enough_info"
CONFLICTING, PANTS_FIRE, PARTIAL, SATIRE = "conflicting", "pants_fire", "partial", "satire"
NOT_SUPPORTED = "not_supported"  # HoVer's one class for both refuted and not enough info
CLASSES = {"true": SUPPORTED, "false": REFUTED, "unverifiable": NOT_ENOUGH_INFO}
# Where every scale is cut into classes: a truthiness between these two is partial.
TRUE_FROM, FALSE_UP_TO = 0.75, 0.25
TRENDFACT_NUMBERS = {"0": SUPPORTED, "1": REFUTED, "2": NOT_ENOUGH_INFO}
LONGEST_LABEL = 60
SIX_STEP_WORDS = {"pantsonfire", "pantsfire", "barelytrue"}
WRAPPING = " \t\r\n\"'`*#[]()<>«»“”‘’「」【】.。!！¡।…"
# Spacing, hyphens, and the accents and vowel marks that writers leave out.
IGNORED = re.compile(r"[\s_\-‐–/.,'’\u0300-\u036f\u064b-\u0652\u093c\u200b-\u200f]+")


class Verdict(NamedTuple):
    verdict: str  # "true", "false", "partial" or "unverifiable"
    truthiness: float | None  # 1 if true, 0 if false, between if partial, None if unverifiable


class Word(NamedTuple):
    verdict: Verdict
    rating: str  # the first English word of its section
    is_english: bool


def verdict_at(truthiness: float | None) -> Verdict:
    names = {0.0: "false", 1.0: "true", None: "unverifiable"}
    return Verdict(names.get(truthiness, "partial"), truthiness)


@lru_cache(maxsize=4096)
def _plain(word: str) -> str:
    return IGNORED.sub("", unicodedata.normalize("NFKD", word[:100]).casefold().strip(WRAPPING))


# The file is kept with the client, which needs it too and can be installed alone.
_VOCABULARY_FILE = Path(__file__).parents[2] / "factbench" / "client" / "verdicts.toml"
VOCABULARY = tomllib.loads(_VOCABULARY_FILE.read_text(encoding="utf-8"))


def _words_by_spelling() -> dict[str, Word]:
    words = {}
    for section in VOCABULARY.values():
        verdict = verdict_at(section.get("truthiness"))
        rating = section["en"].split(",")[0]
        for language in section.keys() - {"truthiness", "six_step"}:
            for word in section[language].split(", "):
                words[_plain(word)] = Word(verdict, rating, is_english=language == "en")
    return words


WORDS = _words_by_spelling()


def read_verdict(word: str, *, six_step: bool = False) -> Verdict | None:
    """Look a word up, whatever its case, spacing, accents or closing full stop.

    "false" is the bottom of most scales, and so 0. On PolitiFact's it is one step above "pants on
    fire": pass `six_step=is_six_step(all of one publisher's words)`.
    """
    plain = _plain(str(word))
    if six_step and plain == "false":
        return verdict_at(VOCABULARY["false"]["six_step"])
    return WORDS[plain].verdict if plain in WORDS else None


def holds_verdicts(cells: Collection[str]) -> bool:
    """Whether most of the cells that are not empty are verdicts."""
    filled = [cell for cell in cells if cell]
    return sum(1 for cell in filled if read_verdict(cell)) > len(filled) / 2


def is_six_step(words: Iterable[str]) -> bool:
    """Whether the words include one that only PolitiFact's scale has."""
    return any(_plain(str(word)) in SIX_STEP_WORDS for word in words)


def class_name(label: str) -> str:
    """Name a label's class: `SUPPORTS` and `属实` are `supported`, `Enganoso` is `misleading`."""
    name, word = _spelling(label), WORDS.get(_plain(label))
    if word is None:
        return name
    if word.verdict.verdict == "false" and is_six_step([label]):
        return PANTS_FIRE
    if word.rating == SATIRE:
        return SATIRE
    if name.startswith(("conflicting", "cherry")):
        return CONFLICTING
    return CLASSES.get(word.verdict.verdict, name if word.is_english else _spelling(word.rating))


def folded_class(label: str) -> str | None:
    """Return the label as one of four classes, or None if it is not in the vocabulary."""
    verdict = read_verdict(label)
    return class_at(verdict.truthiness) if verdict else None


def class_at(truthiness: float | None) -> str:
    """Return the one of four classes that a truthiness falls in. None is unverifiable."""
    if truthiness is None:
        return NOT_ENOUGH_INFO
    if truthiness >= TRUE_FROM:
        return SUPPORTED
    return REFUTED if truthiness <= FALSE_UP_TO else PARTIAL


def truthiness_of(
    classes: Sequence[str | None], stated: Sequence[float | None]
) -> list[float | None]:
    """Return each claim's truthiness: the one stated, or else what its class is worth, if anything.

    Args:
        classes: The class of each of one file's labels or verdicts.
        stated: The truthiness that the file gives beside each, if any.
    """
    names = set(filter(None, classes))
    verdicts = {name: read_verdict(name, six_step=is_six_step(names)) for name in names}
    verdicts[REFUTED] = read_verdict("false", six_step=is_six_step(names))
    worth = {name: verdict.truthiness for name, verdict in verdicts.items() if verdict}
    return [
        worth.get(name or "") if own is None or name in (None, NOT_ENOUGH_INFO) else own
        for name, own in zip(classes, stated, strict=True)
    ]


def known_label(label: str, classes: Collection[str]) -> str | None:
    """Return the class that a label names, in the test set's own terms where it has them."""
    if len(label) > LONGEST_LABEL:
        return None
    name = class_name(label)
    if name in classes:
        return name
    if (word := WORDS.get(_plain(name))) is None:
        return None
    if name in (REFUTED, PANTS_FIRE, SATIRE, NOT_ENOUGH_INFO) and NOT_SUPPORTED in classes:
        return NOT_SUPPORTED
    if name == SATIRE or (name == PANTS_FIRE and not is_six_step(classes)):
        return REFUTED
    # "mixture", "disputed" and "conflicting" are one idea, under each test set's own name.
    theirs = {other: WORDS[_plain(other)] for other in classes if _plain(other) in WORDS}
    synonyms = [other for other, its in theirs.items() if its.rating == word.rating]
    synonyms = synonyms or [other for other, its in theirs.items() if its.verdict == word.verdict]
    return synonyms[0] if word.verdict.verdict == "partial" and len(synonyms) == 1 else name


class Meanings:
    """What a user says that a file's labels mean, as in `{"1": "supported"}`."""

    def __init__(self, *maps: Mapping[str, str] | None) -> None:
        self.given: dict[str, str] = {}
        for meanings in filter(None, maps):
            self.given |= {_spelling(str(label)): meaning for label, meaning in meanings.items()}
        # Naming a whole class, as in `NEI=refuted`, covers each of its words.
        for name, meaning in list(self.given.items()):
            if name.startswith(("true", "false", "support", "refute", "not_enough", "nei", "conf")):
                self.given.setdefault(class_name(name), meaning)

    def of(self, label: str) -> str:
        if not self.given:
            return label
        return self.given.get(_spelling(label)) or self.given.get(class_name(label), label)


def _spelling(label: str) -> str:
    label = unicodedata.normalize("NFKC", label).strip(WRAPPING).casefold()
    number = re.fullmatch(r"(-?\d+)(?:[.,]0+)?", label)
    return number[1] if number else re.sub(r"[\s_/-]+", "_", label)
