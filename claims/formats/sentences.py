"""A speech or article as sentences, in one pass. English and Chinese punctuation are known."""

import re
from collections.abc import Iterator
from typing import NamedTuple

NOTES = "applause|laughter|laughs|cheers|cheering|booing|boos|crosstalk|inaudible|[掌笑][声聲]"
STAGE_NOTE = re.compile(
    rf"[-—–]{{0,2}}[\[(（【][^\[\]()（）【】\n]{{0,20}}?(?<![a-z])(?:{NOTES})(?![a-z])"
    r"[^\[\]()（）【】\n]{0,20}[\])）】][-—–]{0,2}",
    re.IGNORECASE,
)
CLOSERS = "\"'”’»)\\]）」』》"
ENDING = re.compile(rf"(?P<wide>[。！？]++[{CLOSERS}]*+)|(?P<mark>[.!?…؟।]++)[{CLOSERS}]*+|\n")
NEXT_WORD = re.compile(r"\s{0,200}+[\"'“‘«(\[¿¡]{0,3}(\w{0,20})(\.?)")
LAST_WORD = re.compile(r"[\w.]*$")
# These come before a name, so they end no sentence.
TITLES = re.compile(
    r"Mrs?|Ms|Dr|Prof|Sen|Rep|Gov|Gen|Lt|Col|Sgt|Capt|Adm|Rev|Hon|Pres|St|Mt|Ft|vs?|e\.g|i\.e|cf"
    r"|MRS?|DR|PROF|SEN|REP|GOV"  # as transcripts write them
)
# These end a sentence only if a word that often opens one comes next.
ABBREVIATIONS = re.compile(
    r"(?:[A-Za-z]\.)+[A-Za-z]|[A-Z]|Ph\.D|Inc|Corp|Co|Ltd|Jr|Sr|No|Nos|Fig|Vol|Dept|Ave|etc|al|approx"
    r"|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|Calif|Fla|Mass"
)
OPENERS = re.compile(
    r"An?|The|This|That|These|Those|There|Then|They|Their|I|It|Its|He|His|She|Her|We|Our|You|My"
    r"|And|But|So|Yet|Now|In|On|At|As|If|For|When|What|Why|How|Who|Today|However|Some|Most|Many"
)
WRAPPED_AT = range(50, 121)  # the length of a line that an editor or mail program broke


class Sentence(NamedTuple):
    text: str  # on one line, without stage notes
    start: int  # offsets into the text that was given
    end: int


def split_sentences(text: str) -> list[Sentence]:
    blanked = STAGE_NOTE.sub(lambda note: " " * len(note[0]), text)
    sentences, start = [], 0
    for end in (*_ends(blanked), len(blanked)):
        piece = blanked[start:end]
        if any(map(str.isalpha, piece)):
            first = end - len(piece.lstrip())
            sentences.append(Sentence(" ".join(piece.split()), first, start + len(piece.rstrip())))
        start = end
    return sentences


def _ends(text: str) -> Iterator[int]:
    line_start = 0
    for ending in ENDING.finditer(text):
        if ending[0] == "\n":
            if not _is_wrapped(text, line_start, ending.start()):
                yield ending.end()
            line_start = ending.end()
        elif ending["wide"] or _ends_sentence(text, ending):
            yield ending.end()


def _is_wrapped(text: str, start: int, end: int) -> bool:
    """Whether a line break falls inside a sentence, and not after a heading or a list's item."""
    following = text[end + 1 : end + 40].lstrip(" \t")[:1]
    if end - start <= 1 or not following.strip() or following in "-*•":
        return False
    return following.islower() or (end - start in WRAPPED_AT and text[start:end].isascii())


def _ends_sentence(text: str, ending: re.Match[str]) -> bool:
    after = text[ending.end() : ending.end() + 1]
    if not after.isspace():
        return ending["mark"][0] in "!?" and "\u4e00" <= after <= "\u9fff"
    following = NEXT_WORD.match(text, ending.end())
    word, stop = following.groups() if following else ("", "")
    if word.islower():
        return False
    last = LAST_WORD.search(text[max(0, ending.start() - 16) : ending.start()])
    if ending["mark"] != "." or not last:
        return True
    if TITLES.fullmatch(last[0]):
        return False
    if ABBREVIATIONS.fullmatch(last[0]):
        return bool(OPENERS.fullmatch(word)) and not (stop and len(word) == 1)
    return True
