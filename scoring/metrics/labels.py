"""Verdict classes. Three are common to all test sets; the rest keep their own names."""

import re
import unicodedata
from collections.abc import Collection

from claims.formats.verdicts import is_six_step, read_verdict

SUPPORTED, REFUTED, NOT_ENOUGH_INFO = "supported", "refuted", "not_enough_info"
CONFLICTING, PANTS_FIRE = "conflicting", "pants_fire"
TRENDFACT_NUMBERS = {"0": SUPPORTED, "1": REFUTED, "2": NOT_ENOUGH_INFO}
LONGEST_LABEL = 60

_CLASSES = {"true": SUPPORTED, "false": REFUTED, "unverifiable": NOT_ENOUGH_INFO}
_WRAPPING = " \t\r\n\"'`*[]()<>“”‘’「」【】.。!！"


def class_name(label: str) -> str:
    """`SUPPORTS`, `true` and `属实` are all `supported`; `Half-True` is `half_true`."""
    label = unicodedata.normalize("NFKC", label).strip(_WRAPPING).casefold()
    if number := re.fullmatch(r"(-?\d+)(?:[.,]0+)?", label):
        return number[1]
    name = re.sub(r"[\s_/-]+", "_", label)
    verdict = read_verdict(label)
    if verdict is None:
        return name
    if verdict.verdict == "false" and is_six_step([label]):
        return PANTS_FIRE
    if name.startswith(("conflicting", "cherry")):
        return CONFLICTING
    return _CLASSES.get(verdict.verdict, name)


def known_label(label: str, classes: Collection[str]) -> str | None:
    """The class that a label names, in the test set's own terms where it has them."""
    if len(label) > LONGEST_LABEL:
        return None
    name = class_name(label)
    if name in classes:
        return name
    verdict = read_verdict(_spelled_out(name))
    if verdict is None:
        return None
    if name == PANTS_FIRE and not is_six_step(classes):
        return REFUTED
    # "mixture", "disputed" and "conflicting" are one idea, under each test set's own name.
    synonyms = [other for other in classes if read_verdict(_spelled_out(other)) == verdict]
    return synonyms[0] if verdict.verdict == "partial" and len(synonyms) == 1 else name


def _spelled_out(name: str) -> str:
    return "conflicting evidence" if name == CONFLICTING else name
