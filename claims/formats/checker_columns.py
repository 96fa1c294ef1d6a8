"""In a table with a row for each claim: which columns are the checkers', and which the claim's."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from claims.errors import InputError
from claims.formats.cells import is_missing, lenient
from claims.formats.columns import REFUSAL, UNNAMED, Cells, Table, log
from claims.formats.problems import quoted
from claims.formats.rating_sheets import Scale
from claims.formats.verdicts import read_verdict

# Words that say what a column holds, and not whose it is, as in "Acme verdict".
ANSWER_WORDS = {"verdict", "label", "rating", "value", "truthiness", "veracity", "answer", "result"}
ANSWER_WORDS |= {"prediction", "predicted", "pred", "response", "output", "score", "probability"}
STATED_WORDS = {
    "confidence": {"confidence", "conf"},
    "cost": {"cost", "price"},
    "tokens": {"tokens"},
    "seconds": {"seconds", "secs", "latency", "duration", "ms"},
}
UNITS = {"usd", "eur", "gbp", "s", "ms", "seconds", "total", "used", "in", "time", "score"}
UNITS |= {"per", "claim", "answer", "call"}
GOLD = re.compile(
    r"(?i)(?:gold|ground.?truth|truth|true|expected|reference|original|(?:is.)?correct|actual"
    r"|expert|referee)(?:[ _.-]?(?:label|verdict|rating|answer|value|standard|\d))?"
)
ABOUT_THE_CLAIM = re.compile(
    r"(?i)(?:is|has|was)[ _].*|lang(?:uage)?|country|weight|index|row|no\.?|#|unnamed: 0"
)
FAILURE = re.compile(rf"(?:api )?error\b.*|no (?:answer|response)|{REFUSAL.pattern}")
LEAST_AGREEMENT = 0.2  # a correlation


@dataclass
class Checker:
    """One checker's columns."""

    name: str
    column: str  # of its verdicts
    stated: dict[str, str] = field(default_factory=dict)  # the columns of its cost and the like
    others: list[str] = field(default_factory=list)  # such as its explanations


def words_of(column: str) -> list[str]:
    """Split a column's name into lower-case words."""
    return re.findall(r"[^\W_]+", column.casefold())


def owner_of(column: str) -> str:
    """Return "Acme" for "Acme verdict" or "pred_Acme", and "" for "predicted label"."""
    word = "|".join(ANSWER_WORDS)
    edges = rf"(?i)^(?:(?:{word})(?:[\s_.:(-]+|$))+|(?:[\s_.:(-]+(?:{word})\)?)+$"
    name = re.sub(edges, "", column)
    return name if "(" in name else name.removesuffix(")")


def stated_kind(words: Collection[str]) -> str:
    """Return which of `STATED_WORDS` a name such as "cost (USD)" is, or ""."""
    for kind, names in STATED_WORDS.items():
        if names.intersection(words) and (names | UNITS).issuperset(words):
            return kind
    return ""


def is_unanswered(cell: str, scale: Scale) -> bool:
    """Whether a checker's cell is empty, or only says that the checker failed."""
    meaning = scale.meanings.of(cell)
    return is_missing(meaning) or bool(FAILURE.fullmatch(meaning.casefold()))


def find_checkers(table: Table, scale: Scale) -> list[Checker]:
    """Find the columns that hold a named checker's verdicts, unless the user has listed them."""
    if "checkers" in table.lists:
        columns = table.lists["checkers"]
    else:
        unused = {column: table.cells(column) for column in table.unused()}
        candidates = {c: cells for c, cells in unused.items() if _may_be_a_checker(c, cells, scale)}
        columns = _holding_verdicts(candidates, scale)
    by_owner = defaultdict(list)
    for column in columns:
        by_owner[owner_of(column) or column].append(column)
    checkers = []
    for name, own in by_owner.items():
        # A score beside a checker's verdict only says how sure it is.
        worded = [column for column in own if _is_worded(table.cells(column), scale)] or own
        if len(worded) > 1:
            raise InputError(
                f"{' and '.join(worded)} could each be the verdicts of {name}; list one column "
                f"for each checker, as in {table.advice('checkers', worded[0] + ',…')}"
            )
        checkers.append(Checker(name, worded[0]))
    _share_out(table.unused(), checkers)
    return checkers


def _may_be_a_checker(column: str, cells: Cells, scale: Scale) -> bool:
    is_stated = any(names.intersection(words_of(column)) for names in STATED_WORDS.values())
    if is_stated and not _is_worded(cells, scale):  # "Price Check" may be a checker's name
        return False
    is_another_thing = GOLD.fullmatch(column) or ABOUT_THE_CLAIM.fullmatch(column)
    return bool(owner_of(column)) and not (is_another_thing or UNNAMED.match(column))


def _holding_verdicts(candidates: Mapping[str, Cells], scale: Scale) -> list[str]:
    """Numbers, or yes and no, may describe the claim: they count if they follow the verdicts."""
    read = lenient(scale.read)
    values, sure = {}, []
    for column, cells in candidates.items():
        meanings = {cell: read(cell) for cell in set(cells) if not is_unanswered(cell, scale)}
        answered = [meanings[cell] for cell in cells if cell in meanings]
        understood = sum(value is not None for value in answered)
        is_named = bool({"verdict", "prediction", "pred"}.intersection(words_of(column)))
        is_worded = _is_worded(cells, scale) and understood >= len(answered) / 4
        if answered and (is_worded or (is_named and max(map(len, meanings)) < 30)):
            sure.append(column)
        if column in sure or understood > len(answered) / 2:
            values[column] = np.array([meanings.get(cell) for cell in cells], dtype=float)
    if not sure:
        return list(values)
    panel = np.ma.masked_invalid([values[column] for column in sure]).mean(axis=0)
    owners = {owner_of(column) for column in sure}
    for column in [column for column in values if owner_of(column) not in owners]:
        if not _follows(values[column], np.ma.filled(panel, np.nan)):
            del values[column]
            log.warning(
                "%s does not follow the checkers' verdicts, so it is taken to describe the claims. "
                "If it is a checker, list them all with --column checkers=A,B,C.",
                quoted(column),
            )
    return list(values)


def _is_worded(cells: Cells, scale: Scale) -> bool:
    words = {scale.meanings.of(cell).casefold() for cell in set(cells)} - {"yes", "no"}
    return any(map(read_verdict, words))


def _follows(values: np.ndarray, panel: np.ndarray) -> bool:
    both = ~np.isnan(values + panel)
    values, panel = values[both], panel[both]
    if not both.any() or not values.std() or not panel.std():
        return bool(both.any() and np.allclose(values, panel, atol=0.5))
    return bool(np.corrcoef(values, panel)[0, 1] >= LEAST_AGREEMENT)


def _share_out(columns: Iterable[str], checkers: list[Checker]) -> None:
    """Give each checker the columns that bear its name. "Acme Pro cost" is not Acme's."""
    longest_first = sorted(checkers, key=lambda checker: -len(checker.name))
    verdicts = {checker.column for checker in checkers}
    for column in (column for column in columns if column not in verdicts):
        spaced = f" {' '.join(words_of(column))} "
        for checker in longest_first:
            before, name, after = spaced.partition(f" {' '.join(words_of(checker.name))} ")
            if name:
                checker.others.append(column)
                if kind := stated_kind(f"{before} {after}".split()):
                    checker.stated.setdefault(kind, column)
                break
