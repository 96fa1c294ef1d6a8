"""The ratings that `factbench score` reads, from one file or several, as one table."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from claims.errors import InputError
from claims.formats.cells import read_filled
from claims.formats.checker_columns import STATED_WORDS
from claims.formats.columns import UNNAMED, log
from claims.formats.files import Source, file_name
from claims.formats.items import claim_finder, is_same_claim, letters_of
from claims.formats.problems import naming, quoted
from claims.formats.rating_files import RATING_COLUMNS, RatingFile, read_rating_file
from claims.formats.rating_sheets import Scale, untypeset
from claims.formats.referee_context import choose_context
from claims.text import fold

__all__ = ["RATING_COLUMNS", "RatingTable", "read_ratings"]

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Cell = TypeVar("Cell", str, date)
PROMPT = re.compile(r"(?i)(?:user|full|model)?[ _]?(?:prompt|input|question|query)(?:[ _]text)?")


@dataclass(frozen=True)
class RatingTable:
    """Ratings and their claims. Names are numbered in sorted order, whatever the rows' order."""

    agents: list[str]
    # An entry for each claim, even one that nobody answered:
    claims: list[str]  # its id, or else its text
    texts: list[str]  # "" where the files give none
    claimed_on: list[date | None]
    details: dict[str, list[str]]  # its other columns, by their names in the file
    context: list[str]  # the names of the `details` that give no answer away
    # An entry for each rating:
    claim: Ints
    agent: Ints
    organisation: Ints  # an agent that names none has one to itself
    value: Floats  # 0 to 1; NaN for "unverifiable"
    created_at: Ints | None  # microseconds since 1970
    stated: dict[str, Floats]  # any of confidence, cost, tokens and seconds; NaN where not given
    currency: str  # the sign of the costs' money; a dollar's unless the files name another

    def with_skipped(self, texts: Mapping[str, str]) -> "RatingTable":
        """Add claims that nobody answered, given by name, after the others."""
        blanks = [""] * len(texts)
        return replace(
            self,
            claims=[*self.claims, *texts],
            texts=[*self.texts, *texts.values()],
            claimed_on=[*self.claimed_on, *(None for _ in texts)],
            details={name: cells + blanks for name, cells in self.details.items()},
        )


def read_ratings(
    *sources: Source,
    scale: tuple[float, float] = (0, 1),
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
) -> RatingTable:
    """Read every rating, or raise an InputError that names the bad lines.

    Args:
        sources: Paths or bytes. Each has a row for each rating, or a row for each claim and a
            column for each checker, or is one checker's and is named after it.
        scale: The numbers that mean wholly false and wholly true.
        columns: The column for any of `RATING_COLUMNS`, in each file that has that column.
        labels: What the files' labels mean, as in `{"pass": "true"}`.
    """
    is_several, titles = len(sources) > 1, _titles(sources)
    files = []
    for source, title in zip(sources, titles, strict=True):
        with naming(file_name(source, "", title)) if is_several else nullcontext():
            files.append(
                read_rating_file(
                    source,
                    title=title,
                    is_one_of_several=is_several,
                    scale_of=partial(Scale, scale, labels),
                    columns=columns,
                )
            )
    if len(columns or ()) > len(set().union(*(file.chosen for file in files))):
        named = ", ".join(map(quoted, (columns or {}).values()))
        raise InputError(f"a column that was named is in none of the files: {named}")
    if is_several:
        _restore_zeros(files)
        _take_texts_from_prompts(files)
        _name_claims_alike(files, titles)
        _refuse_a_stranger(files, titles)
    return _joined(files)


def _titles(sources: Sequence[Source]) -> list[str]:
    """Name each file's checker after the file or, where files share a name, after its folder."""
    paths = [
        Path(f"checker {number}") if isinstance(source, bytes) else Path(source).resolve()
        for number, source in enumerate(sources, 1)
    ]
    if len(set(paths)) < len(paths):
        raise InputError("a file is given twice")
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    for titles in (stems, [path.parent.name for path in paths], [path.name for path in paths]):
        if len(set(map(_folded, titles))) == len(titles):
            return titles
    return list(map(str, paths))


def _restore_zeros(files: Sequence[RatingFile]) -> None:
    """Match 7 with another file's 007, as a spreadsheet drops the zeros, unless a file has both."""
    numbers = [{name for name in file.names if name.isdecimal()} for file in files]
    if any(len({name.lstrip("0") for name in own}) < len(own) for own in numbers):
        return
    longest = {name.lstrip("0"): name for name in sorted(set().union(*numbers), key=len)}
    for file, own in zip(files, numbers, strict=True):
        file.names = [longest[name.lstrip("0")] if name in own else name for name in file.names]


def _take_texts_from_prompts(files: Sequence[RatingFile]) -> None:
    """Give a file that has no texts those that its prompts quote, so that they check its ids."""
    known = {letters_of(text): text for file in files for text in sorted(set(file.texts))}
    known.pop("", None)
    if not known:
        return
    last_quoted = claim_finder(list(known))
    for file in files:
        column = next(filter(PROMPT.fullmatch, file.details), None)
        if column and not any(file.texts):
            texts = [known.get(last_quoted(letters_of(cell)), "") for cell in file.details[column]]
            pairs = {(name, text) for name, text in zip(file.names, texts, strict=True) if text}
            if len(pairs) == len({text for _, text in pairs}):  # or they are only examples
                file.texts = texts


def _name_claims_alike(files: Sequence[RatingFile], titles: Sequence[str]) -> None:
    """Give a claim one name in every file. Where ids and texts disagree, the texts decide."""
    text_of: dict[str, str] = {}
    name_of: dict[str, str] = {}
    titled = zip(files, titles, strict=True)
    ids_first = sorted(titled, key=lambda pair: pair[0].names == pair[0].texts)
    for file, title in ids_first:
        renamed = {}
        for name, text in dict.fromkeys(zip(file.names, file.texts, strict=True)):
            letters = letters_of(text)
            if letters and letters in name_of and letters_of(text_of.get(name, "")) != letters:
                renamed[name] = name_of[letters]
            elif not is_same_claim(text, text_of.get(name, "")):
                raise InputError(
                    f"{title}: claim {quoted(name)} is {quoted(text)}, but in another file it is "
                    f"{quoted(text_of[name])}. To match claims by their text, add --column id="
                )
        if renamed and file.names != file.texts:
            log.warning("%s has ids of its own, so its claims are matched by their text.", title)
        file.names = [renamed.get(name, name) for name in file.names]
        for name, text in dict.fromkeys(zip(file.names, file.texts, strict=True)):
            if text:
                text_of.setdefault(name, text)
                name_of.setdefault(letters_of(text), name)


def _refuse_a_stranger(files: Sequence[RatingFile], titles: Sequence[str]) -> None:
    """Refuse a checker's file that shares no claim with the others, as its ids probably differ."""
    for file, title in zip(files, titles, strict=True):
        others = set().union(*(other.names for other in files if other is not file))
        agents = set().union(*(answers.agents for answers in file.answers))
        if len(agents) == 1 and others.isdisjoint(file.names):
            raise InputError(
                f"{title} has no claim that another file has: it has {quoted(file.names[0])} "
                f"where they have names such as {quoted(min(others))}"
            )


def _joined(files: Sequence[RatingFile]) -> RatingTable:
    claims, claim_of_row = _numbered([name for file in files for name in file.names], untypeset)
    claims_by_file = np.split(claim_of_row, np.cumsum([len(file.names) for file in files])[:-1])
    numbered = list(zip(files, claims_by_file, strict=True))
    parts = [answers for file in files for answers in file.answers]
    if not any(len(part.rows) for part in parts):
        raise InputError("the file has no ratings")

    agents, agent = _numbered([name for part in parts for name in part.agents], _folded)
    organisations, named = _numbered([n for part in parts for n in part.organisations], _folded)
    is_alone = np.array([name == "" for name in organisations])[named]
    voices = np.where(is_alone, agent, len(agents) + named)
    times = [part.created_at for part in parts if part.created_at is not None]
    if 0 < len(times) < len(parts):
        log.warning("Only some files say when their ratings were made, so no times are used.")

    texts = [""] * len(claims)
    days: dict[int, date] = {}
    for file, numbers in reversed(numbered):
        for number, text in _by_claim(numbers, file.texts):
            texts[number] = text
        days |= _by_claim(numbers, file.days)
    details = _details(numbered, len(claims))
    kinds = [kind for kind in STATED_WORDS if any(kind in part.stated for part in parts)]
    currencies = sorted(set().union(*(part.currencies for part in parts)))
    if len(currencies) > 1 and "cost" in kinds:
        log.warning("The costs are left out, as they mix %s.", " and ".join(currencies))
        kinds.remove("cost")
    claim = np.concatenate([ids[part.rows] for file, ids in numbered for part in file.answers])
    value = np.concatenate([part.value for part in parts])
    return RatingTable(
        agents=agents,
        claims=claims,
        texts=texts,
        claimed_on=[days.get(number) for number in range(len(claims))],
        details=details,
        context=choose_context(details, claim, value),
        claim=claim,
        agent=agent,
        organisation=np.unique(voices, return_inverse=True)[1],
        value=value,
        created_at=np.concatenate(times) if len(times) == len(parts) else None,
        stated={
            kind: np.concatenate([p.stated.get(kind, np.full(len(p.rows), np.nan)) for p in parts])
            for kind in kinds
        },
        currency=currencies[0] if currencies else "$",
    )


def _by_claim(numbers: Ints, cells: Sequence[Cell | None]) -> list[tuple[int, Cell]]:
    """Return each distinct pair of a claim and a filled cell, in an order that rows cannot sway."""
    pairs = set(zip(numbers.tolist(), cells, strict=True)) if any(cells) else set()
    return sorted((number, cell) for number, cell in pairs if cell)


def _details(numbered: Sequence[tuple[RatingFile, Ints]], count: int) -> dict[str, list[str]]:
    """Keep the columns that say one thing of each claim. The rest are about its ratings."""
    details = {}
    for name in dict.fromkeys(chain.from_iterable(file.details for file, _ in numbered)):
        pairs = chain.from_iterable(
            _by_claim(numbers, file.details[name])
            for file, numbers in numbered
            if name in file.details
        )
        if (cells := _one_for_each(pairs, count)) and any(cells) and not UNNAMED.fullmatch(name):
            details[name] = cells
    return details


def _one_for_each(pairs: Iterable[tuple[int, str]], count: int) -> list[str] | None:
    cells = [""] * count
    for number, written in pairs:
        cell = read_filled(written)
        if cell and cells[number] and cell.casefold() != cells[number].casefold():
            return None
        cells[number] = cells[number] or cell
    return cells


def _numbered(names: list[str], identity: Callable[[str], str]) -> tuple[list[str], Ints]:
    """Number the names. Those with one identity are one, under the spelling that sorts first."""
    first_spelling: dict[str, str] = {}
    usual = {}
    for name in sorted(set(names)):
        usual[name] = first_spelling.setdefault(identity(name), name)
    numbers = {name: number for number, name in enumerate(first_spelling.values())}
    number_of = {name: numbers[spelling] for name, spelling in usual.items()}
    return list(numbers), np.fromiter(map(number_of.get, names), np.int64, len(names))


def _folded(name: str) -> str:
    """Fold a name, so that two which differ only in case are one, as they are on the server."""
    return fold(untypeset(name)).removesuffix(".") or name
