"""The verdict that a piece of Chinese or English prose arrives at, or None. It never guesses."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from scoring.metrics import phrases
from scoring.metrics.labels import NOT_ENOUGH_INFO, REFUTED, SUPPORTED, known_label

Labeller = Callable[[str], str | None]

_LONGEST = 4000  # of a longer answer, the start and the end are read

# How directly a clause gives the verdict. The most direct kind present decides.
_OUTRIGHT, _INDIRECT, _BY_DEFAULT = range(3)


class _Reading(NamedTuple):
    verdict: str | None  # None: it speaks of the verdict, in a way that we cannot follow
    directness: int
    concluding: bool = False


def final_answer(response: str) -> str:
    """What follows a model's reasoning; nothing, if the reasoning never ends."""
    return response.rpartition("</think>")[2].partition("<think>")[0]


def read_free_verdict(text: str, classes: Collection[str] = ()) -> str | None:
    """Read a label, a JSON object or prose. `classes` are a test set's own labels."""

    def label(words: str) -> str | None:
        return known_label(words, classes)

    answer = final_answer(text).strip()
    if found := label(answer):
        return found
    if (stated := _json_verdict(answer)) is not None:
        return label(stated) or _from_prose(_plain(stated), label)
    prose = _unquoted(_plain(answer), label)
    for heading in reversed(list(phrases.HEADING.finditer(prose))):
        first, *others = map(label, phrases.OPTION_BREAK.split(heading[1]))
        if first and set(others) <= {first, None}:
            later = _all_readings(prose[heading.end(1) :], label)
            disputed = any(r.directness == _OUTRIGHT and r.verdict != first for r in later)
            return None if disputed else first
    return _from_prose(prose, label)


def _json_verdict(answer: str) -> str | None:
    try:
        fields = json.loads(answer[answer.index("{") : answer.rindex("}") + 1])
    except (ValueError, RecursionError):
        return None
    return next(
        (str(fields[key]) for key in fields if phrases.VERDICT_KEY.fullmatch(key.lower())), None
    )


def _plain(answer: str) -> str:
    if len(answer) > 2 * _LONGEST:
        answer = f"{answer[:_LONGEST]} …\n… {answer[-_LONGEST:]}"
    return re.sub(r"[^\S\n]+", " ", re.sub(r"[*`#]", "", answer.lower().replace("’", "'")))


def _unquoted(text: str, label: Labeller) -> str:
    """Someone else's words are no verdict, but "the claim is 'false'" is."""

    def keep_or_drop(quote: re.Match[str]) -> str:
        introduced = text[: quote.start()].rstrip().endswith((" is", "是", "为", ":", "："))
        return quote[0][1:-1] if introduced and label(quote[0]) else "…"

    return phrases.QUOTATION.sub(keep_or_drop, text)


def _from_prose(text: str, label: Labeller) -> str | None:
    readings = _all_readings(text, label)
    if not readings:
        return None
    most_direct = min(reading.directness for reading in readings)
    readings = [reading for reading in readings if reading.directness == most_direct]
    if readings[-1].concluding or len({reading.verdict for reading in readings}) == 1:
        return readings[-1].verdict
    return None


def _all_readings(text: str, label: Labeller) -> list[_Reading]:
    return [
        reading._replace(concluding=bool(phrases.CONCLUDING.search(sentence)))
        for sentence in phrases.SENTENCE.findall(text)
        if not sentence.endswith(("?", "？")) and not phrases.SUPPOSING.search(sentence)
        for reading in _readings(sentence, label)
    ]


def _readings(sentence: str, label: Labeller) -> Iterator[_Reading]:
    clauses = [clause.strip() for clause in phrases.CLAUSE_BREAK.split(sentence) if clause.strip()]
    for place, clause in enumerate(clauses):
        if place and phrases.REPORTING.search(clauses[place - 1][-6:]):
            continue
        if clause in ("yes", "no") or clause.isdecimal():
            continue
        if found := label(clause):
            yield _Reading(found, _OUTRIGHT if len(clauses) == 1 else _INDIRECT)
        elif phrases.CANNOT_TELL.search(clause):
            about_claim = phrases.ABOUT_THE_CLAIM.search(clause)
            yield _Reading(NOT_ENOUGH_INFO, _OUTRIGHT if about_claim else _INDIRECT)
        elif statement := phrases.EN_STATEMENT.search(clause) or phrases.ZH_STATEMENT.search(
            clause
        ):
            if not phrases.REPORTING.search(clause[: statement.start()]):
                yield _statement(statement)
        elif (named := phrases.CLAIM_IS.fullmatch(clause)) and (found := label(named[1])):
            yield _Reading(found, _OUTRIGHT)
        elif says := phrases.EVIDENCE_SAYS.search(clause):
            doubted = phrases.DOUBTING.search(clause[: says.start()])
            yield _Reading(None if doubted else SUPPORTED if says["yes"] else REFUTED, _INDIRECT)


def _statement(statement: re.Match[str]) -> _Reading:
    directness = _OUTRIGHT if statement["claim"] else _INDIRECT
    if phrases.DOUBTING.search(statement.string[: statement.start()]):
        return _Reading(None, directness)
    if statement["no"] and re.search("entirely|completely|fully|clearly|directly", statement[0]):
        return _Reading(None, directness)
    if statement["no"] and re.search("(ed|proven)$", statement[0]):
        return _Reading(NOT_ENOUGH_INFO, _BY_DEFAULT)  # "not supported" stops short of "false"
    is_true = bool(statement["yes"]) != bool(statement["no"])
    return _Reading(SUPPORTED if is_true else REFUTED, directness)
