"""Finds the verdict that a piece of Chinese or English prose arrives at, and never guesses."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from claims.formats.verdicts import (
    LONGEST_LABEL,
    NOT_ENOUGH_INFO,
    REFUTED,
    SUPPORTED,
    class_name,
    known_label,
)

# How Chinese and English prose states, doubts or merely reports a verdict. All lower case.


HEADING = re.compile(
    r"(?:\b(?:verdict|final answer|answer(?= ?:)|conclusion|label|rating|classification)"
    r"|结论|結論|判定|判断结果|核查结果|答案|标签)"
    r"(?: ?[:：|\n]| is\b|[为是])[\s:：|]*(?=([^\n.。;；(（]+))"
)
OPTION_BREAK = re.compile(r"[,，、|—–]| - |\b(?:or|but|because)\b|或|但")
VERDICT_KEY = re.compile(
    r"(?:final_|pred_|predicted_)?(?:verdict|label|answer|conclusion|prediction|veracity|rating)"
    r"|(?:claim_)?is_true|结论|判定|标签"
)
QUOTATION = re.compile(r'"[^"\n]*"|“[^”\n]*”|「[^」\n]*」|(?<!\w)\'[^\'\n]*\'(?!\w)')
SENTENCE = re.compile(r"(?:[^.。!！?？\n]|\.(?=\w))+[?？]?")
CLAUSE_BREAK = re.compile(r"[,，;；:：—–]| - |(?=\bbut\b|\bso\b|\bbecause\b|但|因为)")
CONCLUDING = re.compile(
    r"\b(?:therefore|thus|hence|so|overall|in conclusion|in summary|finally|actually|in fact)\b"
    r"|因此|所以|综上|可见|总之|最终|实际上"
)
SUPPOSING = re.compile(
    r"\b(?:if|unless|suppos\w+|assum\w+|at first|initially|one of|choose)\b"
    r"|如果|假设|假如|若|乍看|起初"
)
REPORTING = re.compile(
    r"\b(?:whether|says?|said|thought|believed?s?|argues?|insists?|claim(?:s|ed) that)\b"
    r"|是否|声称|据称|有人|网友|宣称"
)
DOUBTING = re.compile(
    r"\b(?:not|no|never|nothing|cannot|doubt\w*|unlikely|unclear|possible|maybe|perhaps"
    r"|part|half|wrong|false)\b|n't|不|没|未|无法|难以|可能|也许|部分"
)

_EN_TRUE = "true|correct|accurate|supported|confirmed|verified|valid|factual"
_EN_FALSE = (
    "false|untrue|incorrect|inaccurate|wrong|refuted|contradicted|disproven|debunked|fake"
    "|fabricated|a hoax|a myth"
)
EN_STATEMENT = re.compile(
    r"(?:\b(?P<claim>claim|statement|assertion)(?: (?:that|about|of) .{1,200}?)?"
    r"|\b(?:it|this|that))(?: is|'s| was| has been| (?:appears|seems)(?: to be)?)"
    r"(?P<no> not|n't)?"
    r"(?: (?:therefore|thus|indeed|clearly|entirely|completely|fully|simply|directly|actually))?"
    rf" (?:(?P<yes>{_EN_TRUE})|{_EN_FALSE})"
    r"(?=$| (?:by|as|since|based|given|according|and the)\b)"
)
_ZH_TRUE = "正确|正確|真实|真實|属实|屬實|准确|成立|事实|真的|对的"
_ZH_FALSE = "错误|錯誤|虚假|虛假|谣言|謠言|不实|不實|失实|假的|错"
ZH_STATEMENT = re.compile(
    r"(?:(?P<claim>说法|說法|消息|传言|声明|陈述|言论|主张)|这|它)(?:确实|完全|显然)?[是为系属]?"
    r"(?P<no>并不是|并非|并不|不是|没有|不)?"
    rf"(?:(?P<yes>{_ZH_TRUE})|{_ZH_FALSE})的?$"
)
CANNOT_TELL = re.compile(
    r"\b(?:not enough|insufficient|n't enough|not sufficient) (?:info|evidence|data)"
    r"|\b(?:evidence|information) is (?:insufficient|inconclusive)"
    r"|\b(?:cannot|can't|could not|unable to|impossible to) (?:be )?(?:determin|verif|tell)"
    r"|\b(?:neither|not) (?:support|confirm)\w* n?or (?:refut|den|contradict)"
    r"|\bis (?:unverifiable|unproven)"
    r"|(?:证据|證據|信息)(?:不足|不充分)|(?:无法|無法|不能|难以)(?:判断|核实|验证|确定|判定)"
    r"|不能证实|不能证伪"
)
CLAIM_IS = re.compile(r"(?:(?:the|this) (?:claim|statement) is |该说法[是为]?)(.+?)的?")
ABOUT_THE_CLAIM = re.compile(r"\b(?:claim|statement)\b|说法|說法")
EVIDENCE_SAYS = re.compile(
    r"\b(?:(?P<yes>support|confirm)|refute|contradict|disprove)s? (?:it|(?:the|this) claim)$"
)


CONTRAST = re.compile(
    r"\b(?:but|however|yet|though|although|except|nevertheless|wait|actually|correction"
    r"|on reflection|on second thoughts?|scratch that|i mean|sorry|my mistake)\b|但是?|然而|不过"
)
# What may come before a verdict's word, if the clause is about the claim itself.
ABOUT_IT = re.compile(
    r"(?:.*\b(?:it|this|that|the claim|the statement)(?: is|'s| remains)?|该说法|这|它|是)?"
    r"(?: ?(?:also|still|very|highly|deeply|ultimately|actually|overall|i mean"
    r"|(?:实际上|其实)?是))? ?"
)
_THOUGHT = r"(?:seed:)?think|thinking|thought|scratchpad"
THINKING_STARTS = re.compile(
    rf"<(?:{_THOUGHT})>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>"
    r"|<\|channel\|>analysis(?:<\|message\|>)?",
    re.IGNORECASE,
)
THINKING_ENDS = re.compile(
    rf"</(?:{_THOUGHT})>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>"
    r"|<\|channel\|>final(?:<\|message\|>)?",
    re.IGNORECASE,
)
# This is part of the answer, as its explanation, but may weigh verdicts that it does not reach.
REASONING = re.compile(
    r"(?is)<reasoning>.*?(?:</reasoning>|\Z)|\A(?:(?!<reasoning>).)*</reasoning>"
)
MARKUP = re.compile(r"</?\w{1,30}>|<[|｜][\w▁]{1,30}[|｜]>|\[/?(?:INST|EOS|ANSWER)\]|__label__")
TAGGED = re.compile(
    r"<(?:answer|final_answer|verdict|label)>([^<]{1,4000})|\\boxed\{(?:\\text\w*\{)?([^{}]{1,60})",
    re.IGNORECASE,
)
# Names of columns that hold the gold or something about an answer, and not the answer itself.
NOT_AN_ANSWER = (
    r"(?:gold|true|truth|claim(?!.verdict)|evidence|original|human|reference|actual|correct|expected|target"
    r"|ground|gt|is(?!.true)|y.true|match|error)(?![a-z])"
)
NOT_A_RIVAL = re.compile(
    r"(?i)prompt|input|.*(?:explanation|justification|rationale|reason)"
    r"|.*(?:evidence|question|passage|source|retriev|doc)\w*\."  # each piece may have its own
)
ANSWER_NAME = re.compile(
    r"(?i)verdict|resp|pred|out|answer|choice|select|vote|judg|true|support|decision|guess"
    r"|system|model|llm|gpt|baseline|(?:label|class)[ _.-]?(?:name|text|str)"
)
FLAGS = {"True", "False", "TRUE", "FALSE", "true", "false", "Yes", "No", "yes", "no"}


Labeller = Callable[[str], str | None]

_LONGEST = 4000  # of a longer answer, the start and the end are read

# How directly a clause gives the verdict. The most direct kind present decides.
_OUTRIGHT, _INDIRECT, _BY_DEFAULT = range(3)


class _Reading(NamedTuple):
    verdict: str | None  # None: it speaks of the verdict, in a way that we cannot follow
    directness: int
    concluding: bool = False


def final_answer(response: str) -> str:
    """Return what follows a model's thinking, which is nothing if the thinking never ends."""
    return THINKING_STARTS.split(THINKING_ENDS.split(response)[-1])[0]


def thinking_of(response: str) -> str:
    """Return the thinking that comes before a model's answer."""
    return THINKING_STARTS.sub("", "".join(THINKING_ENDS.split(response)[:-1])).strip()


def read_free_verdict(text: str, classes: Collection[str] = ()) -> str | None:
    """Read a label, a JSON object or prose. `classes` are a test set's own labels."""
    verdict = _stated_verdict(text, partial(known_label, classes=classes))
    return verdict and known_label(verdict, classes)


def _stated_verdict(text: str, label: Labeller) -> str | None:
    answer = REASONING.sub(" ", final_answer(text))
    if tagged := TAGGED.findall(answer):
        answer = "".join(tagged[-1])
    answer = MARKUP.sub(" ", answer).strip()
    if found := label(answer):
        return found
    if (stated := _json_verdict(answer)) is not None:
        return label(stated) or _from_prose(_plain(stated), label)
    prose = _unquoted(_plain(answer), label)
    for heading in reversed(list(HEADING.finditer(prose))):
        first, *others = map(label, OPTION_BREAK.split(heading[1]))
        if first and set(others) <= {first, None}:
            later = _all_readings(prose[heading.end(1) :], label)
            disputed = any(r.directness == _OUTRIGHT and r.verdict != first for r in later)
            is_taken_back = _is_taken_back(prose[heading.start() :], first, label)
            return None if disputed or is_taken_back else first
    return _from_prose(prose, label)


def is_rival_verdict(name: str, cells: Sequence[str], verdicts: Sequence[str]) -> bool:
    """Whether a column holds verdicts too, and not the same ones. Either may then be the gold."""
    pairs = [pair for pair in zip(cells, verdicts, strict=True) if all(pair)][:200]
    said, classes = {cell for cell, _ in pairs}, {class_name(verdict) for _, verdict in pairs}
    # A column such as `cached` never varies, or is yes and no in other words than the verdicts.
    is_flag = said <= FLAGS | {"0", "1"} and (len(said) == 1 or said.isdisjoint(verdicts))
    if NOT_A_RIVAL.match(name) or (is_flag and not ANSWER_NAME.search(name)):
        return False
    read = [(read_free_verdict(cell, classes), known_label(v, classes)) for cell, v in pairs]
    differ = [one != other for one, other in read if one]
    # A few of many long answers may be read otherwise than their own verdict says.
    allowed = len(differ) / 10 if any(len(cell) > LONGEST_LABEL for cell in said) else 0
    return len(differ) > len(pairs) / 2 and sum(differ) > allowed


def _json_verdict(answer: str) -> str | None:
    try:
        fields = json.loads(answer[answer.index("{") : answer.rindex("}") + 1])
    except (ValueError, RecursionError):
        return None
    return next((str(fields[key]) for key in fields if VERDICT_KEY.fullmatch(key.lower())), None)


def _plain(answer: str) -> str:
    if len(answer) > 2 * _LONGEST:
        answer = f"{answer[:_LONGEST]} …\n… {answer[-_LONGEST:]}"
    return re.sub(r"[^\S\n]+", " ", re.sub(r"[*`#]", "", answer.lower().replace("’", "'")))


def _unquoted(text: str, label: Labeller) -> str:
    """Drop quotations, as someone else's words, except in the likes of "the claim is 'false'"."""

    def keep_or_drop(quote: re.Match[str]) -> str:
        introduced = text[: quote.start()].rstrip().endswith((" is", "是", "为", ":", "："))
        return quote[0][1:-1] if introduced and label(quote[0]) else "…"

    return QUOTATION.sub(keep_or_drop, text)


def _from_prose(text: str, label: Labeller) -> str | None:
    readings = _all_readings(text, label)
    if not readings:
        return None
    most_direct = min(reading.directness for reading in readings)
    readings = [reading for reading in readings if reading.directness == most_direct]
    if not readings[-1].concluding and len({reading.verdict for reading in readings}) > 1:
        return None
    verdict = readings[-1].verdict
    return None if _is_taken_back(text, verdict, label) else verdict


def _is_taken_back(text: str, verdict: str | None, label: Labeller) -> bool:
    """Whether the last word on it is another verdict, as in "true, but it is misleading"."""
    taken_back = False
    for sentence in SENTENCE.findall(text):
        before, *contrasts = CONTRAST.split(sentence, maxsplit=1)
        stated = any(r.verdict == verdict for r in _all_readings(before, label))
        if stated:
            taken_back = False
        for clause in CLAUSE_BREAK.split("".join(contrasts)):
            lead, other = _closing_verdict(clause.strip(), label)
            # In the verdict's own sentence, whatever is called false counts against it.
            is_aside = DOUBTING.search(lead) or REPORTING.search(lead)
            if other and not is_aside and (stated or ABOUT_IT.fullmatch(lead)):
                # "False, though misleading" softens a verdict. It does not reverse it.
                softened = verdict == REFUTED and (
                    other not in (SUPPORTED, NOT_ENOUGH_INFO) or not ABOUT_IT.fullmatch(lead)
                )
                taken_back = other != verdict and not softened
    return taken_back


def _closing_verdict(clause: str, label: Labeller) -> tuple[str, str | None]:
    """Split a clause into its leading words and the verdict that it ends in, if any."""
    clause = re.sub(r"(?: overall|的)$", "", clause)
    for start in range(max(0, len(clause) - 25), len(clause) - 1):
        is_word = not start or clause[start - 1] == " " or not clause[start].isascii()
        words = clause[start:]
        if is_word and words not in ("yes", "no") and words[0].isalpha() and label(words):
            return clause[:start], label(words)
    return clause, None


def _all_readings(text: str, label: Labeller) -> list[_Reading]:
    return [
        reading._replace(concluding=bool(CONCLUDING.search(sentence)))
        for sentence in SENTENCE.findall(text)
        if not sentence.endswith(("?", "？")) and not SUPPOSING.search(sentence)
        for reading in _readings(sentence, label)
    ]


def _readings(sentence: str, label: Labeller) -> Iterator[_Reading]:
    clauses = [clause.strip() for clause in CLAUSE_BREAK.split(sentence) if clause.strip()]
    for place, clause in enumerate(clauses):
        if place and REPORTING.search(clauses[place - 1][-6:]):
            continue
        if clause in ("yes", "no") or clause.isdecimal():
            continue
        if found := label(clause):
            yield _Reading(found, _OUTRIGHT if len(clauses) == 1 else _INDIRECT)
        elif CANNOT_TELL.search(clause):
            about_claim = ABOUT_THE_CLAIM.search(clause)
            yield _Reading(NOT_ENOUGH_INFO, _OUTRIGHT if about_claim else _INDIRECT)
        elif statement := EN_STATEMENT.search(clause) or ZH_STATEMENT.search(clause):
            if not REPORTING.search(clause[: statement.start()]):
                yield _statement(statement)
        elif (named := CLAIM_IS.fullmatch(clause)) and (found := label(named[1])):
            yield _Reading(found, _OUTRIGHT)
        elif says := EVIDENCE_SAYS.search(clause):
            doubted = DOUBTING.search(clause[: says.start()])
            verdict = SUPPORTED if says["yes"] else REFUTED
            yield _Reading(None if doubted else verdict, _INDIRECT)


def _statement(statement: re.Match[str]) -> _Reading:
    directness = _OUTRIGHT if statement["claim"] else _INDIRECT
    if DOUBTING.search(statement.string[: statement.start()]):
        return _Reading(None, directness)
    if statement["no"] and re.search("entirely|completely|fully|clearly|directly", statement[0]):
        return _Reading(None, directness)
    if statement["no"] and re.search("(ed|proven)$", statement[0]):
        return _Reading(NOT_ENOUGH_INFO, _BY_DEFAULT)  # "not supported" stops short of "false"
    is_true = bool(statement["yes"])
    if statement["no"]:
        is_true = not is_true
    return _Reading(SUPPORTED if is_true else REFUTED, directness)
