"""A claim's wording: the cues and terms in it, and warnings that it is not yet falsifiable."""

import re
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from django.utils import timezone

from claims.text import fold


def cue(english: str, chinese: str, other: str = "(?!)") -> re.Pattern[str]:
    return re.compile(rf"\b(?:{english})\b|{chinese}|{other}", re.IGNORECASE | re.VERBOSE)


QUESTION = re.compile(r"[?？؟]\W{0,5}$|[吗嗎呢]\W{0,5}$|是否|是不是")
PREDICTION = cue(
    r"""(?<!the\s)(?<!free\s)(?-i:will)|won['’]t|shall|\w+['’]ll|gonna|going\sto(?=\s[a-z])(?!\sthe)
    |(?:expected|set|likely|projected|plans?)\sto|next\s(?:week|month|year|decade)|tomorrow""",
    "将会|將會|将要|將要|即将|即將|将在|將在|将于|將於|预计|預計|明年|明天|未来|未來",
)
OPINION = cue(
    r"""(?:i|we)\s(?:think|believe|feel|hope)|in\smy\s(?:view|opinion)|should(?:n['’]t)?|ought|must
    |best|worst|greatest|terrible|awful|wonderful|amazing|beautiful|disgrace\w*|shameful|stupid
    |evil|unfair|ridiculous|outrageous|deserves?""",
    "我认为|我認為|我觉得|我覺得|应该|應該|必须|必須|最好|最差|糟糕|可耻|可恥",
)
PRONOUN = cue(r"he|she|they|him|his|her|them|their|^it|^th(?:is|at|ese|ose)", "(?<!其)[他她它]")
SPEAKER = cue(r"(?<!war\s)i|me|my|we|our|(?-i:us)|you|your", "我[们們国國]?|你[们們]?")
RELATIVE_TIME = cue(
    r"""(?:last|this|past)\s(?:\w+\s)?(?:night|week|month|year|decade|summer|winter)s?
    |yesterday|today|tonight|recently|currently|now|ago""",
    "去年|今年|昨天|今天|昨日|今日|上周|上週|本周|本週|上个月|上個月|最近|近日|目前",
)
YEAR = re.compile(r"(?<![\d,.])(?:1[5-9]|20)\d\d(?!\d|,\d)")
FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
NAME = re.compile(r"(?<=[\w,] )[A-ZÀ-Þ][^\W\d]+")
NEGATION = cue(
    r"not|no|never|none|nobody|nothing|neither|nor|cannot|without|\w+n['’]t",
    "[不没沒未无無非]",
)
QUANTITY = cue(
    r"""two|three|four|five|six|seven|eight|nine|ten|twenty|thirty|forty|fifty|half|third|twice
    |(?:dozen|hundred|thousand|million|billion|trillion)s?|percent|per\scent|dollars|majority""",
    "[百千万萬亿億倍]",
    "[%％$€£¥]",
)
COMPARISON = cue(
    r"""than|most|least|fewer|(?:high|low|larg|bigg|small|fast|long)(?:er|est)|record|only|ever
    |never|(?:doubl|tripl|increas|decreas|reduc|declin)(?:e|es|ed|ing)|rose|risen|fell|fallen
    |grew|grown|dropped|cut""",
    "超过|超過|增长|增長|增加|下降|减少|減少|上升|最[高低大多少]|第一",
)
CAUSE = cue(
    r"caus(?:e|es|ed)|cures?|prevents?|kills?|leads?\sto|led\sto|linked\sto|due\sto",
    "导致|導致|造成|引起|致癌|治愈|治癒|预防|預防",
)
ATTRIBUTION = cue(
    r"said|says|claim(?:s|ed)|according\sto|report(?:s|ed)?|stud(?:y|ies)|announced|confirmed",
    "表示|宣布|声称|聲稱|报道|報導|研究|网传|網傳",
)
PAST = cue(r"was|were|had|did|\w{2,30}[^e\W]ed|took|gave|went|made|spent|lost|paid", "[了曾已]")
COURTESY = cue(
    r"thanks?|welcome|please|bless|congratulations|good\s(?:morning|evening)|let['’]s|let\s(?:me|us)",
    "谢谢|謝謝|感谢|感謝|欢迎|歡迎|大家好|让我们|讓我們",
)


# Texts are compared by their words, or by pairs of characters where there are no spaces.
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
    pairs = []
    for run in RUN.findall(folded):
        pairs += [first + second for first, second in pairwise(run)] or [run]
    return WORD.findall(RUN.sub(" ", folded)) + pairs


def terms(text: str) -> set[str]:
    """Reduce a text to what it is about: its figures, and the stems of its telling words."""
    return {
        word.replace(",", "") if word[0].isdigit() else word.removesuffix("s")[:STEM]
        for word in words(text)
        if word not in FILLERS
    }


LONG = 400  # characters


class Flaw(NamedTuple):
    """A sign that a wording is not yet a falsifiable claim. It advises, and never blocks."""

    kind: str
    words: str  # that gave it away
    advice: str


def warnings_for(text: str, *, dated: bool = False) -> list[Flaw]:
    """Find the signs that a wording is not yet a falsifiable claim.

    `dated` says that the claim has its day, which anchors words such as "last year".
    """
    text = text.strip()
    pronoun = PRONOUN.search(text)
    unnamed = None if pronoun and _names_someone(text[: pronoun.start()]) else pronoun
    undated = None if dated or YEAR.search(text) else RELATIVE_TIME.search(text)
    signs = [
        ("Question", QUESTION.search(text), "State what is being claimed."),
        ("Prediction", PREDICTION.search(text), "Evidence cannot settle the future."),
        ("Opinion", OPINION.search(text), "Keep only what evidence could refute."),
        ("Who?", SPEAKER.search(text) or unnamed, "Name who or what is meant."),
        ("When?", undated, "Give the date in the text, or under Claimed on."),
    ]
    flaws = [Flaw(kind, found[0], advice) for kind, found, advice in signs if found]
    if len(text) > LONG:
        flaws.append(Flaw("Long", "", "If it says several things, keep one."))
    return flaws


def warnings_on(text: str, day: date | None) -> list[Flaw]:
    """Find the flaws in a wording and in the day on which it was claimed."""
    flaws = warnings_for(text, dated=day is not None)
    if is_in_the_future(day):
        flaws.append(Flaw("Date", str(day), "It is dated in the future."))
    return flaws


def is_in_the_future(day: date | None) -> bool:
    """Whether a day is still to come everywhere. No time zone is over 14 hours ahead of UTC."""
    return day is not None and day > (timezone.now() + timedelta(hours=14)).date()


def differences(text: str, other: str) -> list[str]:
    """Why two texts that look alike may not say the same."""
    found = []
    if len(NEGATION.findall(text)) != len(NEGATION.findall(other)):
        found.append("One is negated")
    if _figures(text) != _figures(other):
        found.append("Figures differ")
    return found


def _names_someone(start: str) -> bool:
    """Whether the words before a pronoun could hold what it stands for."""
    rest = RELATIVE_TIME.sub("", start).split()
    if not start.isascii() and len(rest) == 1:
        return len(rest[0]) > 2
    openers = ("and", "but", "so", "says", "in", "when", "if", "then", "since", "because", "yet")
    return bool(NAME.search(start) or (rest and rest[0].lower().strip(",") not in (*openers, "")))


def _figures(text: str) -> set[str]:
    return {figure.replace(",", "") for figure in FIGURE.findall(text)}
