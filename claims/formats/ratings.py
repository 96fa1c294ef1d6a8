"""The tables that `factbench score` reads: ratings, and references for some of their claims."""

import re
import unicodedata
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claims.errors import InputError
from claims.formats import known
from claims.formats.cells import (
    NUMBER,
    escape_cell,
    is_missing,
    read_id,
    read_number,
    read_required,
    read_text,
)
from claims.formats.claim_fields import holds_sentences
from claims.formats.columns import STATUS, Cells, Field, Table, open_table
from claims.formats.dates import read_time
from claims.formats.files import Source
from claims.formats.free_text import is_rival_verdict
from claims.formats.problems import Problems, quoted, summarise
from claims.formats.tables import plain_name
from claims.formats.verdicts import Meanings, holds_verdicts, is_six_step, read_verdict
from claims.text import fold
from claims.times import to_microseconds


def _holds_values(cells: Cells) -> bool:
    return any(read_verdict(cell) or NUMBER.match(cell) for cell in set(cells))


def _is_rival(name: str, cells: Cells, values: Cells) -> bool:
    return not GOLD_NAME.match(name) and is_rival_verdict(name, cells, values)


GOLD_NAME = re.compile(r"(?i)gold|tru(?:e|th)|ground|expected|reference|original|(?:is.)?correct")
ANSWER_NAME = re.compile(r"(?i)(?:.*[ _.-])?(?:choice|answer|response|score|rating|verdict|label)")
CLAIM = Field(
    "claim claim_id statement_id statement | item_id item | task_id | task | text",
    by_content=holds_sentences,
    is_key=True,
)
VALUES = "label rating truthiness verdict choice answer judgement judgment vote annotation"
RATING_COLUMNS = {
    "agent": Field(
        "agent agent_id worker worker_id rater rater_id annotator annotator_id", is_key=True
    ),
    # A label beside a rating is often the right answer.
    "value": Field("value", VALUES, _holds_values, rival=_is_rival, is_answer=True),
    "organisation": Field("organisation organization org", is_key=True),
    "created_at": Field("created_at | timestamp | time | date"),
    "claim": CLAIM,
    **STATUS,
}
REFERENCE_COLUMNS = {
    "claim": Field(f"{CLAIM.names} | id", is_key=True),
    "value": Field(f"value | reference gold truth | truthiness | {VALUES}", is_answer=True),
}
# A verdict beside a truthiness only words it.
RESPONSES = known.Format(
    "responses", "truthiness verdict", {"value": "value | truthiness label rating"}
)
CLOCK = re.compile(r"\d{1,2}:\d\d")
ROUNDED_ID = re.compile(r"\d(?:\.\d+|,\d+)?(?:E\+1[1-9]|e\+1[5-9])")
TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--")
LIKELY_YEARS = range(1990, 2100)


@dataclass(frozen=True)
class RatingTable:
    """One entry for each row. Names are numbered in sorted order, whatever the rows' order."""

    claims: list[str]
    agents: list[str]
    claim: NDArray[np.int64]
    agent: NDArray[np.int64]
    organisation: NDArray[np.int64]  # an agent that names none has one to itself
    value: NDArray[np.float64]  # 0 to 1; NaN for "unverifiable"
    created_at: NDArray[np.int64] | None  # microseconds since 1970


@dataclass(frozen=True)
class ReferenceTable:
    """One entry for each verdict on a rated claim."""

    claim: NDArray[np.int64]  # numbered as in the ratings
    value: NDArray[np.float64]  # 0 to 1; NaN for "unverifiable"
    blank: int  # rows with no verdict yet
    unrated: list[str]  # claims that the ratings do not have


class Column:
    """A column as its distinct cells and a code for each row, so that a cell is parsed once."""

    def __init__(self) -> None:
        self.cells: dict[str, int] = {}
        self.codes = array("q")

    def parsed(self, parse: Callable[[str], Any]) -> tuple[list[Any], dict[int, str]]:
        """Each distinct cell's meaning, and by code what is wrong with those that have none."""
        meanings, faults = [], {}
        for cell, code in self.cells.items():
            try:
                meanings.append(parse(cell))
            except InputError as error:
                meanings.append(None)
                faults[code] = str(error)
        return meanings, faults

    def spread(self, meanings: Sequence[Any]) -> NDArray[Any]:
        return np.asarray(meanings)[np.asarray(self.codes)]


class Scale:
    """Reads a file's values, numbers or words, as truthiness."""

    def __init__(
        self, ends: tuple[float, float], labels: Mapping[str, str] | None, cells: Iterable[str]
    ) -> None:
        self.ends, self.meanings, self.six_step = ends, Meanings(labels), is_six_step(cells)

    def read(self, cell: str) -> float:
        cell = self.meanings.of(read_required(cell))
        if verdict := read_verdict(cell, six_step=self.six_step):
            return np.nan if verdict.truthiness is None else verdict.truthiness
        low, high = (0, 1) if cell.endswith(("%", "％")) else self.ends
        try:
            number = read_number(cell, decimal_comma=max(abs(low), abs(high)) < 1000 or None)
        except InputError as error:
            message = str(error).replace("not a number", "not a number or a verdict word")
            raise InputError(message) from None
        value = round((number - low) / (high - low), 12)
        if not 0 <= value <= 1:
            raise InputError(
                f"{quoted(cell)} is outside {low:g} to {high:g}; --scale LOW HIGH sets the range"
            )
        return value


def read_ratings(
    source: Source,
    *,
    scale: tuple[float, float] = (0, 1),
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
) -> RatingTable:
    """Read every rating, or raise an InputError that names the bad lines."""
    problems, fields, formats = Problems(), RATING_COLUMNS, (*known.TOOLS, RESPONSES)
    with open_table(source, "", fields, columns, formats, report=problems.report) as table:
        _choose(table)
        places, cells = _read_columns(table, problems)
        return _ratings(table, places, cells, Scale(scale, labels, cells["value"].cells), problems)


def _ratings(
    table: Table, places: list[str], columns: dict[str, Column], scale: Scale, problems: Problems
) -> RatingTable:
    parsers: dict[str, Callable[[str], Any]] = {"claim": _name, "agent": _name, "value": scale.read}
    if not all(map(is_missing, columns["created_at"].cells)):
        order = table.order("created_at", columns["created_at"].cells)
        advice = table.advice("created_at", table.columns["created_at"])
        parsers["created_at"] = lambda cell: _microseconds(cell, order, advice)
    meanings = {}
    for role, parse in parsers.items():
        column = columns[role]
        meanings[role], faults = column.parsed(parse)
        for row in np.flatnonzero(np.isin(column.codes, list(faults))):
            problems.report(places[row], f"{table.columns[role]} {faults[column.codes[row]]}")
    if problems:
        raise InputError(summarise(problems.in_order()))

    claims, claim = _numbered(columns["claim"], meanings["claim"], _untypeset)
    agents, agent = _numbered(columns["agent"], meanings["agent"], _folded)
    cells = ["" if is_missing(cell) else read_id(cell) for cell in columns["organisation"].cells]
    organisations, named = _numbered(columns["organisation"], cells, _folded)
    alone = named == (0 if organisations[0] == "" else -1)
    times = meanings.get("created_at")
    return RatingTable(
        claims=claims,
        agents=agents,
        claim=claim,
        agent=agent,
        organisation=np.unique(np.where(alone, agent, len(agents) + named), return_inverse=True)[1],
        value=columns["value"].spread(meanings["value"]),
        created_at=columns["created_at"].spread(times) if times else None,
    )


def read_references(
    source: Source,
    claims: Sequence[str],
    *,
    scale: tuple[float, float] = (0, 1),
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
) -> ReferenceTable:
    """Read verdicts on the rated `claims`, or raise an InputError that names the bad lines."""
    problems, fields, option = Problems(), REFERENCE_COLUMNS, "--reference-column"
    with open_table(source, "", fields, columns, option=option, report=problems.report) as table:
        table.choose(REFERENCE_COLUMNS, "claim", "value")
        named = [table.columns.get(role, "") for role in REFERENCE_COLUMNS]
        rows = [
            (record.where, *(_text(record.fields.get(x), record.where, problems) for x in named))
            for record in table.records()
        ]
    filled = [(where, name, cell) for where, name, cell in rows if not is_missing(cell)]
    values = Scale(scale, labels, [cell for *_, cell in filled])
    # Our own sample.csv has names that a spreadsheet would run escaped.
    numbers = {
        _untypeset(spell(c)): n for spell in (escape_cell, str) for n, c in enumerate(claims)
    }
    claim, value, unrated = [], [], []
    for where, name, cell in filled:
        role = "claim"
        try:
            number, role = numbers.get(_untypeset(_name(name))), "value"
            verdict = values.read(cell)
        except InputError as error:
            problems.report(where, f"{role} {error}")
            continue
        if number is None:
            unrated.append(name)
        else:
            claim.append(number)
            value.append(verdict)
    if problems:
        raise InputError(summarise(problems.in_order()))
    if unrated and not claim:
        raise InputError(
            f"none of its claims has a rating: it has {quoted(unrated[0])} where the ratings have "
            f"names such as {quoted(claims[0])}"
        )
    blank = len(rows) - len(filled)
    return ReferenceTable(np.array(claim, np.int64), np.array(value), blank, unrated)


def _choose(table: Table) -> None:
    table.choose(RATING_COLUMNS)
    if "claim" not in table.columns and (task := table.find(table.format.columns.get("task", "?"))):
        table.columns["claim"] = task
    if table.format.name == "Label Studio":  # its CSV names each answer after its control
        table.choose({"value": Field(by_content=holds_verdicts, never=GOLD_NAME.pattern)})
    for name in ("claim", "agent", "value") if table.sample else ():
        if name not in table.columns:
            table.lacks(name, f"It needs a row for each rating, and no column is named {name}.")
    table.refuse_ignored_status()
    if table.sample and "value" not in table.chosen and "value" not in table.format.columns:
        _refuse_a_source_label(table)


def _refuse_a_source_label(table: Table) -> None:
    """If every agent gives a claim the same value, it may be the label that the claim came with."""
    claims, values = (table.cells(table.columns[name]) for name in ("claim", "value"))
    if len(set(zip(claims, values, strict=True))) == len(set(claims)) < len(claims):
        unused = table.unused()
        named = [c for c in unused if ANSWER_NAME.fullmatch(c) and not GOLD_NAME.match(c)]
        if table.format.name == "Label Studio":
            named += [c for c in unused if c not in named and holds_verdicts(table.cells(c))]
        named = [c for c in named if c.startswith(table.format.answers)]
        rivals = [c for c in named if _holds_values(table.cells(c)) and table.cells(c) != values]
        if rivals:
            table.refuse_rivals("value", [table.columns["value"], *rivals])


def _read_columns(table: Table, problems: Problems) -> tuple[list[str], dict[str, Column]]:
    places: list[str] = []
    columns = {role: Column() for role in RATING_COLUMNS if role not in STATUS}
    names = table.columns
    plan = [(role, column.cells, column.codes) for role, column in columns.items()]
    day = table.find("date") if plain_name(names.get("created_at", "")) == "time" else None
    verdict, vote = table.find("verdict"), table.find("check_worthy")
    stands_in = verdict and verdict in table.unused() and not table.format.answers
    for record in table.records("agent", *([] if stands_in else ["value"])):
        fields = record.fields
        if verdict and stands_in and is_missing(fields.get(names["value"])):
            # A response needs no truthiness beside its verdict, and no verdict beside its vote.
            if vote and is_missing(fields.get(verdict)) and not is_missing(fields.get(vote)):
                table.left_out["with only a vote"] += 1
                continue
            fields[names["value"]] = fields.get(verdict)
        if day:
            time = names["created_at"]
            fields[time] = _day_and_time(fields.get(day), fields.get(time))
        places.append(record.where)
        for role, cells, codes in plan:
            cell = fields.get(names.get(role, ""), "")
            text = cell.strip() if type(cell) is str else _text(cell, record.where, problems)
            codes.append(cells.setdefault(text, len(cells)))
    if not places:
        raise InputError(summarise(problems) if problems else "the file has no ratings")
    return places, columns


def _day_and_time(day: Any, time: Any) -> Any:
    """A time of day with the date from the column beside it."""
    if not CLOCK.match(str(time).strip()):
        return time
    return f"{str(day).strip().removesuffix(' 00:00:00')} {time}"


def _text(cell: Any, where: str, problems: Problems) -> str:
    try:
        return read_text(cell)
    except InputError as error:
        problems.report(where, str(error))
        return "0"  # reported once is enough


def _numbered(
    column: Column, cells: list[str], identity: Callable[[str], str]
) -> tuple[list[str], NDArray[np.int64]]:
    """Cells with one identity are one name, under the spelling that sorts first."""
    plain = list(map(identity, cells))
    spellings = dict(sorted(zip(plain, cells, strict=True), reverse=True))
    names = sorted(spellings.values())
    numbers = {name: number for number, name in enumerate(names)}
    return names, column.spread([numbers[spellings[key]] for key in plain])


def _name(cell: str) -> str:
    if ROUNDED_ID.fullmatch(cell):  # different ids would become one
        raise InputError(f"{quoted(cell)} is an id that has lost digits; save the column as text")
    # A no-break space, or an accent stored apart from its letter, makes no new name.
    return unicodedata.normalize("NFC", read_id(read_required(cell)).replace("\xa0", " "))


def _untypeset(claim: str) -> str:
    return claim if claim.isascii() else claim.translate(TYPOGRAPHY)


def _folded(name: str) -> str:
    """As on the server, names that differ only in case are one."""
    return fold(_untypeset(name)).removesuffix(".") or name


def _microseconds(cell: str, order: str | None, advice: str) -> int:
    moment = read_time(read_required(cell), order=order, advice=advice)
    if moment.year not in LIKELY_YEARS and re.fullmatch(r"\d{5}(?:[.,]\d+)?", cell):
        raise InputError(
            f"{quoted(cell)} would be a day in {moment.year}; if the column is not when the "
            "rating was made, add --column created_at="
        )
    return to_microseconds(moment)
