"""Referees' verdicts on some of the rated claims, such as a sample.csv that is being filled in."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from claims.errors import InputError
from claims.formats.cells import is_missing, lenient, unescape_cell
from claims.formats.checker_columns import GOLD, owner_of, words_of
from claims.formats.columns import Field, Table, open_table
from claims.formats.files import Source
from claims.formats.items import is_same_claim, letters_of
from claims.formats.problems import Problems, quoted, summarise
from claims.formats.rating_files import RATING_COLUMNS, VALUES
from claims.formats.rating_sheets import Scale, Sheet, read_name, untypeset
from claims.formats.ratings import RatingTable
from claims.formats.verdicts import holds_verdicts

REFERENCE_COLUMNS = {
    "claim": Field(
        "claim_id | claim | statement_id | statement | item_id | item | task_id | task | id | text"
    ),
    "value": Field(f"value | reference gold truth | truthiness | {VALUES}", is_answer=True),
    "claim_text": RATING_COLUMNS["claim_text"],
    "referee": Field(
        "referee | expert | judge | judged_by", fits=lambda x: not holds_verdicts(x), must_fit=True
    ),
}
A_MACHINE = re.compile(r"(?i)pred|model|system|machine|auto|\bai\b|llm")


@dataclass(frozen=True)
class ReferenceTable:
    """A file of references. Claims are numbered as in the ratings, and then come the `skipped`."""

    # An entry for each verdict, so a claim may have several:
    claim: NDArray[np.int64]
    value: NDArray[np.float64]  # 0 to 1; NaN for "unverifiable"
    referee: list[str]  # "" where the file names none
    # An entry for each row, so that the file can be written again with nothing lost:
    listed: list[int | None]  # its claim; None if it is neither rated nor skipped
    columns: dict[str, list[str]]  # every cell, as written
    claim_column: str  # the name of the one that identifies a claim
    text_column: str | None

    pending: list[int]  # the listed claims with no verdict yet, in the file's order
    # The judged claims that the ratings do not have are one or the other:
    unrated: list[str]  # left out, as no part of a sample of the rated claims
    skipped: dict[str, str]  # by every agent, if the file judges all rated claims; with their texts


def read_references(
    source: Source,
    ratings: RatingTable,
    *,
    scale: tuple[float, float] = (0, 1),
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
) -> ReferenceTable:
    """Read verdicts on claims, or raise an InputError that names the bad lines.

    Args:
        source: A path or bytes. Several referees have a row each, or a column each.
        ratings: The table whose claims were judged.
        scale: The numbers that mean wholly false and wholly true.
        columns: The column for any of `REFERENCE_COLUMNS`.
        labels: What the file's labels mean, as in `{"pass": "true"}`.
    """
    problems = Problems()
    with open_table(
        source, "", REFERENCE_COLUMNS, columns, option="--reference-column", report=problems.report
    ) as table:
        verdict_columns = _choose(table, ratings) if table.sample else []
        sheet = Sheet(table, table.records(), problems)

    verdicts = []  # each with its row and its referee
    for column in verdict_columns:
        read = Scale(scale, labels, sheet.columns[column]).read
        values = sheet.parse(column, lambda cell: None if is_missing(cell) else read(cell))  # noqa: B023
        referees = [column] * len(sheet) if len(verdict_columns) > 1 else sheet.cells("referee")
        for row, value in enumerate(values):
            if value is not None:
                verdicts.append((row, value, referees[row]))
    listed = _find_claims(sheet, ratings, judged={row for row, _, _ in verdicts})
    if problems:
        raise InputError(summarise(problems.in_order()))

    names, texts = sheet.cells("claim"), sheet.cells("claim_text")
    unlisted = [row for row, _, _ in verdicts if listed[row] is None]
    if unlisted and len(unlisted) == len(verdicts):
        raise InputError(
            f"none of its claims has a rating: it has {quoted(names[unlisted[0]])} where the "
            f"ratings have names such as {quoted(ratings.claims[0])}"
        )
    skipped = {}
    if len({listed[row] for row, _, _ in verdicts} - {None}) == len(ratings.claims):
        skipped = dict(sorted((names[row] or texts[row], texts[row]) for row in unlisted))
        numbers = {name: number for number, name in enumerate(skipped, len(ratings.claims))}
        for row in unlisted:
            listed[row] = numbers[names[row] or texts[row]]
    verdicts = [
        (row, value, referee) for row, value, referee in verdicts if listed[row] is not None
    ]
    claim = [listed[row] for row, _, _ in verdicts]
    settled = set(claim)
    return ReferenceTable(
        claim=np.array(claim, dtype=np.int64),
        value=np.array([value for _, value, _ in verdicts], dtype=float),
        referee=[referee for _, _, referee in verdicts],
        listed=listed,
        columns=sheet.columns,
        claim_column=table.columns.get("claim", "claim"),
        text_column=table.columns.get("claim_text"),
        pending=[one for one in dict.fromkeys(listed) if one is not None and one not in settled],
        unrated=[names[row] for row in unlisted if listed[row] is None],
        skipped=skipped,
    )


def _choose(table: Table, ratings: RatingTable) -> list[str]:
    """Choose the columns, and return those of verdicts: one, or one for each referee."""
    table.choose(REFERENCE_COLUMNS, "claim")
    if "claim" not in table.chosen and (own_id := table.find("id")):
        rated = set(ratings.claims)
        if rated.isdisjoint(table.cells(table.columns["claim"])) and rated & {*table.cells(own_id)}:
            table.columns.setdefault("claim_text", table.columns["claim"])
            table.columns["claim"] = own_id
    first = table.columns.get("value")
    if first and ("value" in table.chosen or words_of(first) != ["verdict"]):
        return [first]

    def is_a_referees(column: str) -> bool:
        is_named = GOLD.fullmatch(column) or {"verdict", "referee", "expert"} & {*words_of(column)}
        is_a_checkers = owner_of(column) in ratings.agents or A_MACHINE.search(column)
        return bool(is_named and not is_a_checkers) and holds_verdicts(table.cells(column))

    found = [column for column in (first, *filter(is_a_referees, table.unused())) if column]
    if not found:
        table.lacks("value")
    if found != [first]:
        table.columns.pop("value", None)
        table.lists["value"] = found
    return found


def _find_claims(sheet: Sheet, ratings: RatingTable, judged: set[int]) -> list[int | None]:
    """Find each row's claim. Its text decides, since spreadsheets round and reformat ids."""
    by_name = {untypeset(name): number for number, name in enumerate(ratings.claims)}
    by_digits, by_text = defaultdict(list), defaultdict(list)
    for number, (name, text) in enumerate(zip(ratings.claims, ratings.texts, strict=True)):
        if name.isdecimal():
            by_digits[name.lstrip("0")].append(number)
        if letters := letters_of(text):
            by_text[letters].append(number)

    def find(cell: str, text: str) -> int | None:
        name = untypeset(lenient(read_name)(cell) or "")
        named = by_name.get(name, by_name.get(unescape_cell(name)))
        same_text = by_text.get(letters_of(text or ("" if named is not None else cell)), [])
        if named in same_text or (named is not None and not text):
            return named
        if len(same_text) == 1:
            return same_text[0]
        read_name(cell)  # which says why an id is of no use
        if named is None and len(unpadded := by_digits.get(name.lstrip("0"), [])) == 1:
            named = unpadded[0]
        if named is not None and not is_same_claim(text, ratings.texts[named]):
            rated = quoted(ratings.texts[named])
            raise InputError(f"{quoted(cell)} is {quoted(text)}, but in the ratings it is {rated}")
        return named

    listed: list[int | None] = []
    for row, cells in enumerate(zip(sheet.cells("claim"), sheet.cells("claim_text"), strict=True)):
        try:
            listed.append(find(*cells))
        except InputError as error:
            listed.append(None)
            if row in judged:
                sheet.problems.report(sheet.places[row], f"claim {error}")
    return listed
