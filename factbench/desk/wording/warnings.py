"""Signs that a wording is not yet a falsifiable claim. They advise, and never block."""

from typing import NamedTuple

from factbench.desk.wording import cues

LONG = 400  # characters


class Flaw(NamedTuple):
    kind: str
    words: str  # that gave it away
    advice: str


def warnings_for(text: str, *, dated: bool = False) -> list[Flaw]:
    """`dated` says that the claim has its day, which anchors words such as "last year"."""
    text = text.strip()
    pronoun = cues.PRONOUN.search(text)
    anchored = dated or cues.YEAR.search(text)
    signs = [
        ("Question", cues.QUESTION.search(text), "State what is being claimed."),
        ("Prediction", cues.PREDICTION.search(text), "Evidence cannot settle the future."),
        ("Opinion", cues.OPINION.search(text), "Keep only what evidence could refute."),
        (
            "Who?",
            cues.SPEAKER.search(text)
            or (None if pronoun and _names_someone(text[: pronoun.start()]) else pronoun),
            "Name who or what is meant.",
        ),
        (
            "When?",
            None if anchored else cues.RELATIVE_TIME.search(text),
            "Give the date in the text, or under Claimed on.",
        ),
    ]
    flaws = [Flaw(kind, found[0], advice) for kind, found, advice in signs if found]
    if len(text) > LONG:
        flaws.append(Flaw("Long", "", "If it says several things, keep one."))
    return flaws


def differences(text: str, other: str) -> list[str]:
    """Why two texts that look alike may not say the same."""
    found = []
    if len(cues.NEGATION.findall(text)) != len(cues.NEGATION.findall(other)):
        found.append("One is negated")
    if _figures(text) != _figures(other):
        found.append("Figures differ")
    return found


def _names_someone(start: str) -> bool:
    """Whether the words before a pronoun could hold what it stands for."""
    rest = cues.RELATIVE_TIME.sub("", start).split()
    if not start.isascii() and len(rest) == 1:
        return len(rest[0]) > 2
    openers = ("and", "but", "so", "says", "in", "when", "if", "then", "since", "because", "yet")
    return bool(
        cues.NAME.search(start) or (rest and rest[0].lower().strip(",") not in (*openers, ""))
    )


def _figures(text: str) -> set[str]:
    return {figure.replace(",", "") for figure in cues.FIGURE.findall(text)}
