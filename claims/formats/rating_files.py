"""One file of ratings. It has a row for each rating, or a row for each claim."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import numpy as np
from numpy.typing import NDArray

from claims.errors import InputError
from claims.formats.annotation_tools import QUALTRICS, TOOLS
from claims.formats.cells import (
    NUMBER,
    is_missing,
    read_cost,
    read_filled,
    read_id,
    read_number,
    read_required,
    read_tokens,
)
from claims.formats.checker_columns import (
    GOLD,
    STATED_WORDS,
    Checker,
    find_checkers,
    is_unanswered,
    owner_of,
    stated_kind,
    words_of,
)
from claims.formats.claim_fields import TOTALS, holds_sentences, holds_words
from claims.formats.columns import STATUS, Cells, Field, Table, log, open_table
from claims.formats.dates import read_date, read_time
from claims.formats.files import Source
from claims.formats.free_text import is_rival_verdict
from claims.formats.items import letters_of
from claims.formats.known import Format
from claims.formats.problems import Problems, quoted, summarise
from claims.formats.rating_sheets import Scale, Sheet, read_name
from claims.formats.surveys import spread_questions
from claims.formats.tables import Record, plain_name
from claims.formats.verdicts import holds_verdicts, read_verdict
from claims.times import to_microseconds

Floats = NDArray[np.float64]
ScaleOf = Callable[[Cells], Scale]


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
PREDICTED = "prediction pred predicted predicted_label predicted_verdict pred_label"
RATING_COLUMNS = {
    "agent": Field(
        "agent agent_id worker worker_id rater rater_id annotator annotator_id", is_key=True
    ),
    # A label beside a rating is often the right answer.
    "value": Field("value", loose=VALUES, fits=_holds_values, rival=_is_rival, is_answer=True),
    "organisation": Field("organisation organization org", is_key=True),
    "created_at": Field("created_at | timestamp | time | date"),
    "claim": CLAIM,
    "id": Field("claim_id | statement_id | item_id | id | uid"),
    "claim_text": Field(
        "claim_text | claim | statement | text | sentence | headline",
        fits=holds_words,
        must_fit=True,
    ),
    "claimed_on": Field("claimed_on | claim_date | statement_date | date | published"),
    "checkers": Field(is_several=True),
    "questions": Field(is_several=True),
    **{kind: Field() for kind in STATED_WORDS},
    **STATUS,
}
# These name who rated only in a table that has a column of verdicts and repeats its claims.
CHECKER = Field("checker | vendor | system | model | tool")
ONE_CHECKERS_VALUE = replace(
    RATING_COLUMNS["value"],
    names=f"value | {PREDICTED}",
    loose=f"{VALUES} | veracity result response output | score probability",
)
# A verdict beside a truthiness only words it.
RESPONSES = Format("responses", "truthiness verdict", {"value": "value | truthiness label rating"})
CLOCK = re.compile(r"\d{1,2}:\d\d")
LIKELY_YEARS = range(1990, 2100)
MOST_REPEATS = 0.1  # the share of rows that may repeat a claim, in a table of claims


@dataclass
class Answers:
    """Ratings that came from one column."""

    rows: NDArray[np.int64]  # of the file
    agents: list[str]
    organisations: list[str]
    value: Floats
    created_at: NDArray[np.int64] | None
    stated: dict[str, Floats]
    currencies: set[str]  # the signs of those that its costs name


@dataclass
class RatingFile:
    """What a file says. Every list but `answers` has an entry for each row."""

    names: list[str]  # of the claims: ids, or else texts
    texts: list[str]
    days: list[date | None]
    details: dict[str, list[str]]  # the columns that no checker owns
    answers: list[Answers]
    chosen: set[str]  # the fields for which it has the column that the user named


def read_rating_file(
    source: Source,
    *,
    title: str,
    is_one_of_several: bool,
    scale_of: ScaleOf,
    columns: Mapping[str, str] | None,
) -> RatingFile:
    """Read one file, or raise an InputError that names its bad lines.

    Args:
        source: A path, or the file's bytes.
        title: The checker's name, if the file is one checker's and does not name it.
        is_one_of_several: Whether the user's `columns` may be meant for another file.
        scale_of: Gives the reader for a column of values.
        columns: The user's choice of a column for any of `RATING_COLUMNS`.
    """
    problems = Problems()
    with open_table(
        source,
        "",
        RATING_COLUMNS,
        columns,
        formats=(*TOOLS, RESPONSES),
        header=("agent", "value", "organisation", "created_at", "claim", "id", "claim_text"),
        report=problems.report,
        may_lack_chosen=is_one_of_several,
    ) as table:
        if not table.sample:
            raise InputError(summarise(problems) if problems else "the file has no ratings")
        is_by_claim = table.find("claim", "claim_id") or {"claim", "value"} & table.chosen.keys()
        if table.format is QUALTRICS and not is_by_claim:
            spread_questions(table, scale_of([]).meanings)
        if _has_a_row_for_each_rating(table):
            sheet, answers = _read_rating_rows(table, scale_of, problems)
            owned = []
        else:
            checkers = _choose_checkers(table, scale_of([]), title, is_one_of_several)
            sheet = _read_claim_rows(table, problems)
            answers = [_checkers_answers(sheet, checker, scale_of) for checker in checkers]
            owned = [column for one in checkers for column in (one.column, *one.others)]
        names = sheet.parse(table.columns["claim"], read_name)
        if problems:
            raise InputError(summarise(problems.in_order()))
        return RatingFile(
            names=[name or "" for name in names],
            texts=_texts(sheet),
            days=_days(sheet),
            details=_details(sheet, owned),
            answers=answers,
            chosen=set(table.chosen),
        )


def _has_a_row_for_each_rating(table: Table) -> bool:
    if "checkers" in table.lists:
        return False
    table.choose({"agent": RATING_COLUMNS["agent"]})
    if "agent" not in table.columns and table.find("value", *f"{VALUES} {PREDICTED}".split()):
        table.choose({"agent": CHECKER})
        if "agent" in table.columns and "agent" not in table.chosen:
            is_one_checker = len(set(table.cells(table.columns["agent"]))) == 1
            if is_one_checker and table.is_all_sampled:  # its file's name tells it from others
                del table.columns["agent"], table.fields["agent"]
            else:
                table.choose({"value": ONE_CHECKERS_VALUE})
    return "agent" in table.columns or table.format in TOOLS


# A row for each rating


def _read_rating_rows(
    table: Table, scale_of: ScaleOf, problems: Problems
) -> tuple[Sheet, list[Answers]]:
    _choose_rating_columns(table)
    sheet = Sheet(table, _rating_records(table), problems)
    if not len(sheet):
        raise InputError(summarise(problems) if problems else "the file has no ratings")
    if _is_the_claims_date(sheet):
        table.columns["claimed_on"] = table.columns.pop("created_at")
    values = sheet.parse(table.columns["value"], scale_of(sheet.cells("value")).read)
    agents = sheet.parse(table.columns["agent"], read_name)
    stated_columns = _stated_columns(table)
    answers = Answers(
        rows=np.arange(len(sheet)),
        agents=[agent or "" for agent in agents],
        organisations=_organisations(sheet),
        value=np.array(values, dtype=float),
        created_at=_times(sheet),
        stated=_stated(sheet, stated_columns),
        currencies=_currencies(sheet, stated_columns.get("cost")),
    )
    return sheet, [answers]


def _choose_rating_columns(table: Table) -> None:
    fields = ("value", "organisation", "created_at", "claim", *STATUS)
    table.choose({name: RATING_COLUMNS[name] for name in fields})
    if "claim" not in table.columns:
        own_id = table.find(table.format.columns.get("task", "id"))
        if stand_in := table.columns.get("id") or own_id:
            table.columns["claim"] = stand_in
    if table.format.name == "Label Studio":  # its CSV names each answer after its control
        table.choose({"value": Field(by_content=holds_verdicts, never=GOLD_NAME.pattern)})
    for name in ("claim", "agent", "value"):
        if name not in table.columns:
            table.lacks(name)
    table.refuse_ignored_status()
    is_sure = "value" in table.chosen or "value" in table.format.columns
    if not is_sure and "questions" not in table.lists:
        _refuse_a_source_label(table)
    _choose_text_and_day(table)


def _refuse_a_source_label(table: Table) -> None:
    """Refuse a column of values that may hold the claims' own labels, and not the agents' ratings.

    The sign is that every agent gives a claim the same value, while another column looks like their
    answers.
    """
    claims, values = (table.cells(table.columns[name]) for name in ("claim", "value"))
    if not _is_the_same_for_each(claims, values):
        return

    def is_rival(column: str) -> bool:
        cells = table.cells(column)
        is_answer = ANSWER_NAME.fullmatch(column) and not GOLD_NAME.match(column)
        is_control = table.format.name == "Label Studio" and holds_verdicts(cells)
        is_workers = column.startswith(table.format.answers) and (is_answer or is_control)
        return bool(is_workers) and _holds_values(cells) and cells != values

    if rivals := list(filter(is_rival, table.unused())):
        table.refuse_rivals("value", [table.columns["value"], *rivals])


def _is_the_same_for_each(claims: Cells, cells: Cells) -> bool:
    """Whether claims repeat, and each always has the same cell beside it."""
    distinct = len(set(claims))
    return distinct < len(claims) and len(set(zip(claims, cells, strict=True))) == distinct


def _rating_records(table: Table) -> Iterator[Record]:
    names = table.columns
    day = table.find("date") if plain_name(names.get("created_at", "")) == "time" else None
    verdict, vote = table.find("verdict"), table.find("check_worthy")
    stands_in = verdict in table.unused() and not table.format.answers
    required = ["agent"] if stands_in else ["agent", "value"]
    for record in table.records(*required):
        fields = record.fields
        if verdict and stands_in and is_missing(fields.get(names["value"])):
            # A response needs no truthiness beside its verdict, and no verdict beside its vote.
            if vote and is_missing(fields.get(verdict)) and not is_missing(fields.get(vote)):
                table.left_out["with only a vote"] += 1
                continue
            fields[names["value"]] = fields.get(verdict)
        if day and CLOCK.match(clock := str(fields.get(names["created_at"])).strip()):
            written = str(fields.get(day)).strip().removesuffix(" 00:00:00")
            fields[names["created_at"]] = f"{written} {clock}"
        yield record


def _is_the_claims_date(sheet: Sheet) -> bool:
    """A `date` that changes from claim to claim, and never from rating to rating, is a claim's."""
    table, days = sheet.table, sheet.cells("created_at")
    is_vague = plain_name(table.columns.get("created_at", "")) == "date"
    if not is_vague or "created_at" in table.chosen or "claimed_on" in table.columns:
        return False
    return len(set(days)) > 1 and _is_the_same_for_each(sheet.cells("claim"), days)


def _organisations(sheet: Sheet) -> list[str]:
    cells = sheet.cells("organisation")
    names = {cell: "" if is_missing(cell) else read_id(cell) for cell in set(cells)}
    return [names[cell] for cell in cells]


def _times(sheet: Sheet) -> NDArray[np.int64] | None:
    table, cells = sheet.table, set(sheet.cells("created_at"))
    if all(map(is_missing, cells)):
        return None
    column = table.columns["created_at"]
    order, advice = table.order("created_at", cells), table.advice("created_at", column)

    def microseconds(cell: str) -> int:
        moment = read_time(read_required(cell), order=order, advice=advice)
        if moment.year not in LIKELY_YEARS and re.fullmatch(r"\d{5}(?:[.,]\d+)?", cell):
            raise InputError(
                f"{quoted(cell)} would be a day in {moment.year}; if the column is not when the "
                "rating was made, add --column created_at="
            )
        return to_microseconds(moment)

    return np.array([time or 0 for time in sheet.parse(column, microseconds)], dtype=np.int64)


# A row for each claim


def _choose_checkers(
    table: Table, scale: Scale, title: str, is_one_of_several: bool
) -> list[Checker]:
    """Choose the claim's columns, and return the checkers: several, or the one whose file it is."""
    table.reshape(lambda records: (record for record in records if not _is_a_total(record)))
    if "id" not in table.chosen:
        table.choose({"claim": RATING_COLUMNS["id"]})
    if "id" in table.columns:
        table.columns["claim"] = table.columns.pop("id")
    table.choose({"claim": replace(CLAIM, names=f"{CLAIM.names} | claim_text")}, "claim")
    _choose_text_and_day(table)
    checkers = [] if "value" in table.chosen else find_checkers(table, scale)
    unowned = [c for c in table.unused() if not owner_of(c) and _holds_values(table.cells(c))]
    is_one_checkers = bool(unowned) and (is_one_of_several or len(checkers) < 2)
    if checkers and ("checkers" in table.lists or not is_one_checkers):
        table.lists["checkers"] = [checker.column for checker in checkers]
        for column in table.unused():
            if (column in unowned or GOLD.fullmatch(column)) and _holds_values(table.cells(column)):
                log.warning("%s names no checker, so it is not scored as one.", quoted(column))
    else:
        table.choose({"value": ONE_CHECKERS_VALUE})
        if "value" not in table.columns:
            table.lacks("value", f"Or list the checkers' columns: {table.option} checkers=A,B,C.")
        checkers = [Checker(title, table.columns["value"])]
    if len(checkers) == 1:
        checkers[0].stated |= _stated_columns(table)
        if is_one_of_several:
            checkers[0].name = title
    table.refuse_ignored_status(
        besides=[column for one in checkers for column in (one.column, *one.others)]
    )
    return checkers


def _is_a_total(record: Record) -> bool:
    first = next(filter(None, (str(cell).strip() for cell in record.fields.values())), "")
    return first.casefold() in TOTALS | {"sum", "average", "mean"}


def _read_claim_rows(table: Table, problems: Problems) -> Sheet:
    sheet = Sheet(table, table.records(), problems)
    claims = sheet.cells("claim")
    if len(set(claims)) < (1 - MOST_REPEATS) * len(claims):
        table.lacks("agent", "Its claims repeat, so it seems to have a row for each rating.")
    firsts: dict[str, tuple[str, str]] = {}
    for place, claim, text in zip(sheet.places, claims, sheet.cells("claim_text"), strict=True):
        first_place, first_text = firsts.setdefault(claim, (place, text))
        if text != first_text and letters_of(text) != letters_of(first_text):
            problems.report(place, f"{quoted(claim)} is also another claim's id, at {first_place}")
    return sheet


def _checkers_answers(sheet: Sheet, checker: Checker, scale_of: ScaleOf) -> Answers:
    scale = scale_of(sheet.columns[checker.column])
    values = sheet.parse(
        checker.column, lambda cell: None if is_unanswered(cell, scale) else scale.read(cell)
    )
    rows = np.flatnonzero([value is not None for value in values])
    times = _times(sheet)
    return Answers(
        rows=rows,
        agents=[checker.name] * len(rows),
        organisations=[""] * len(rows),
        value=np.array(values, dtype=float)[rows],
        created_at=None if times is None else times[rows],
        stated={kind: amounts[rows] for kind, amounts in _stated(sheet, checker.stated).items()},
        currencies=_currencies(sheet, checker.stated.get("cost")),
    )


# What either kind of table may also say. No verdict depends on it, so it stops nothing.


def _choose_text_and_day(table: Table) -> None:
    table.choose({name: RATING_COLUMNS[name] for name in ("claim_text", "claimed_on")})
    if holds_words(table.cells(table.columns["claim"])):
        table.columns.setdefault("claim_text", table.columns["claim"])
    prose = [column for column in table.unused() if holds_sentences(table.cells(column))]
    prose = [column for column in prose if {"claim", "text"}.intersection(words_of(column))]
    if len(prose) == 1:
        table.columns.setdefault("claim_text", prose[0])


def _texts(sheet: Sheet) -> list[str]:
    cells = sheet.cells("claim_text")
    texts = {cell: read_filled(cell).replace("\xa0", " ") for cell in set(cells)}
    return [texts[cell] for cell in cells]


def _days(sheet: Sheet) -> list[date | None]:
    table, unread = sheet.table, Problems()
    if not (column := table.columns.get("claimed_on")):
        return [None] * len(sheet)
    order = table.order("claimed_on", sheet.columns[column])
    read = partial(read_date, order=order, advice=table.advice("claimed_on", column))
    days = sheet.parse(column, lambda cell: None if is_missing(cell) else read(cell), unread.note)
    if unread:
        log.warning("The claims' dates are left out: %s", unread[0])
        return [None] * len(sheet)
    return days


def _details(sheet: Sheet, owned: list[str]) -> dict[str, list[str]]:
    table = sheet.table
    used = {column for name, column in table.columns.items() if name != "claimed_on"}
    prefix = table.format.inputs
    return {
        column.removeprefix(prefix): cells
        for column, cells in sheet.columns.items()
        if column.startswith(prefix) and column not in used and column not in owned
    }


def _stated_columns(table: Table) -> dict[str, str]:
    for column in table.unused():
        kind = stated_kind(words_of(column))
        if kind and kind not in table.chosen:
            table.columns.setdefault(kind, column)
    return {kind: table.columns[kind] for kind in STATED_WORDS if kind in table.columns}


def _stated(sheet: Sheet, columns: Mapping[str, str]) -> dict[str, Floats]:
    """Read confidence, cost, tokens and seconds. A column that is not all numbers is left out."""
    readers = {"cost": read_cost, "tokens": read_tokens}
    stated = {}
    for kind, column in columns.items():
        unread = Problems()
        read = readers.get(kind, _read_measure)
        amounts = np.array(sheet.parse(column, read, unread.note), dtype=float)
        highest = np.nanmax(amounts, initial=0)
        if kind == "confidence" and 10 < highest <= 100:
            amounts /= 100
        elif kind == "confidence" and highest > 1:
            unread.note(column, "it is neither from 0 to 1 nor a percentage")
        elif kind == "seconds" and "ms" in words_of(column):
            amounts /= 1000
        if unread:
            log.warning("The %s is left out: %s", kind, unread[0])
        elif not np.isnan(amounts).all():
            stated[kind] = amounts
    return stated


def _currencies(sheet: Sheet, column: str | None) -> set[str]:
    """Return the sign of each currency that a column of costs has in its name or its cells."""
    if column is None:
        return set()
    written = "".join({column, *sheet.columns[column]})
    signs = {"usd": "$", "eur": "€", "gbp": "£"}
    return {sign for code, sign in signs.items() if sign in written or code in words_of(column)}


def _read_measure(cell: str) -> float | None:
    if is_missing(cell):
        return None
    if (amount := read_number(cell, decimal_comma=True)) < 0:
        raise InputError(f"{amount:g} is below zero")
    return amount
