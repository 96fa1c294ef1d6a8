"""Splits a speech, transcript or article into sentences, each with its speaker if it names one."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import sentencex

NOTES = "applause|laughter|laughs|cheers|cheering|booing|boos|crosstalk|inaudible|[掌笑][声聲]"
STAGE_NOTE = re.compile(
    rf"[-—–]{{0,2}}[\[(（【][^\[\]()（）【】\n]{{0,20}}?(?<![a-z])(?:{NOTES})(?![a-z])"
    r"[^\[\]()（）【】\n]{0,20}[\])）】][-—–]{0,2}",
    re.IGNORECASE,
)
# "SEN. HALE:" or "[00:12] Ann Hale (D):" at the start of a line, or capitals after a sentence.
LABEL = re.compile(
    r"(?:^[ \t>]{0,9}(?:[\[(]?\d[\d:]{3,7}[\])]? )?(?P<name>(?:[^\W\d][\w.'’-]{0,24},? ){0,5}?"
    r"[\w.'’-]{1,25})|(?<=[a-z][.!?]) +(?P<capitals>(?:[A-Z][A-Z.'’-]{1,24} ){0,4}[A-Z'’-]{2,25}))"
    r"(?: ?[(\[][^()\[\]\n]{1,40}[)\]])?:(?=\s)",
    re.MULTILINE,
)
TITLE = re.compile(r"(?:Mrs?|Ms|Dr|Prof|Sen|Rep|Gov)\. |(?:Senator|President|Mayor|Moderator)\b")
HEADINGS = {"BREAKING", "UPDATE", "NOTE", "FACT", "MYTH", "CLAIM", "SOURCE", "WARNING", "WATCH"}
ENDING = re.compile(r"[.!?。！？।؟][\"'”’)]*(?:\s|$)")
BULLET = re.compile(r"[-*•]\s|\d{1,2}[.)]\s")
NARROWEST_WRAP = 30  # characters


class Sentence(NamedTuple):
    text: str  # on one line, without stage notes
    speaker: str = ""


def split_sentences(text: str) -> list[Sentence]:
    text = STAGE_NOTE.sub(" ", "\n".join(text.splitlines()))
    sentences = []
    for speaker, turn in _turns(text):
        for paragraph in re.split(r"\n\s*\n", turn):
            for sentence in sentencex.segment("en", "".join(_unwrapped(paragraph))):
                if any(map(str.isalpha, sentence)):
                    sentences.append(Sentence(" ".join(sentence.split()), speaker))
    return sentences


def _turns(text: str) -> Iterator[tuple[str, str]]:
    """Yield each speaker and their words. A speaker's name is in capitals, titled or repeated."""
    labels = [(found["name"] or found["capitals"], found) for found in LABEL.finditer(text)]
    uses = Counter(name for name, _ in labels)
    speaker, start = "", 0
    for name, label in labels:
        is_name = name.isupper() or TITLE.match(name) or (name.istitle() and uses[name] > 1)
        if is_name and name.upper() not in HEADINGS and not re.search(r" [a-z]{4}", name):
            yield speaker, text[start : label.start()]
            speaker, start = name, label.end()
    yield speaker, text[start:]


def _unwrapped(paragraph: str) -> Iterator[str]:
    """Join the lines that an editor broke. A heading, a list's item or a caption stands alone."""
    lines = [line.strip() for line in paragraph.strip().split("\n")]
    is_prose = bool(ENDING.search(paragraph))
    width = max(NARROWEST_WRAP, *map(len, lines))
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        # The first line may have lost a speaker's label.
        room = width * (0.8 if number else 0.5) - len(line) - len(following.partition(" ")[0])
        runs_on = following[:1].islower() and (is_prose or not lines[0][:1].islower())
        wrapped = runs_on or (is_prose and (room <= 0 or line.endswith(",")))
        yield line + (" " if wrapped and not BULLET.match(following) else "\n\n")
