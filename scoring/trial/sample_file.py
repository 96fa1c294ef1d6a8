"""sample.csv: the sheet that an expert fills in, and what it tells of how it was drawn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from claims.formats.cells import escape_cell, read_number, unescape_cell
from claims.formats.ratings import RatingTable
from claims.formats.references import ReferenceTable
from scoring.arrays import Flags, Floats, Ints
from scoring.scorecard.sample import Answers, References
from scoring.trial import plan
from scoring.trial.ratings import column

# The sheet carries its own design, so that it can be sorted, copied or saved in another format.
TURN, DRAWN_BY = "turn", "drawn_by"
SEPARATOR = " + "


class Plan(NamedTuple):
    sheet: dict[str, list[str]]  # cells, by column
    added: int  # claims
    size: int  # with the earlier ones


def references_of(
    table: RatingTable, answers: Answers, sheet: ReferenceTable, *, by: Sequence[str]
) -> References:
    """The sheet's verdicts, weighted for the groups that were drawn at rates of their own.

    A sheet may have lost its `drawn_by` column, so any of `by` in which it is clearly out of
    proportion is weighted for too.
    """
    count = len(table.claims)
    judged = np.isin(np.arange(count), sheet.claim)
    uneven = [name for name in by if plan.is_uneven(_strata(table, [name]), judged)]
    return References.of(
        counted=np.ones(count, dtype=bool),
        claim=sheet.claim,
        rating=sheet.value,
        passed_over=plan.passed_over(_turns_with_deleted(table, answers, sheet), judged),
        stratum=_strata(table, [*_drawn_by(sheet), *uneven]),
    )


def extended(
    table: RatingTable,
    answers: Answers,
    earlier: ReferenceTable | None,
    *,
    count: int,
    by: Sequence[str],
) -> Plan:
    """The earlier sheet, if any, with up to `count` more claims to judge.

    A new row has the claim's text and context, and nothing that a checker said.
    """
    listed: Flags = np.zeros(len(table.claims), dtype=bool)
    by = list(by)
    if earlier:
        listed[[claim for claim in earlier.listed if claim is not None]] = True
        by = by or _drawn_by(earlier)
    drawn = plan.draw(answers, stratum=_strata(table, by), listed=listed, count=count).tolist()
    last_turn = int(np.nanmax(_turns(earlier, len(listed)), initial=0)) if earlier else 0

    about = {"claim": table.claims}
    if any(table.texts) and table.texts != table.claims:
        about["text"] = table.texts
    if any(table.claimed_on):
        about["date"] = [day.isoformat() if day else "" for day in table.claimed_on]
    own = (*about, TURN, DRAWN_BY, "verdict")
    about |= {name: table.details[name] for name in table.context if name.casefold() not in own}
    added = {
        escape_cell(name): [escape_cell(cells[n]) for n in drawn] for name, cells in about.items()
    }
    added[TURN] = [str(last_turn + place) for place in range(1, len(drawn) + 1)]
    if by:
        added[DRAWN_BY] = [escape_cell(SEPARATOR.join(by))] * len(drawn)
    if not earlier:
        return Plan(added | {"verdict": [""] * len(drawn)}, added=len(drawn), size=len(drawn))

    names = {"claim": earlier.claim_column, "text": earlier.text_column or "text"}
    added = {names.get(name, name): cells for name, cells in added.items()}
    before, after = [""] * len(earlier.listed), [""] * len(drawn)
    sheet = {
        name: earlier.columns.get(name, before) + added.get(name, after)
        for name in earlier.columns | added
    }
    return Plan(sheet, added=len(drawn), size=int(listed.sum()) + len(drawn))


def _strata(table: RatingTable, names: Sequence[str]) -> Ints:
    return plan.strata([column(table, name) for name in names], len(table.claims))


def _drawn_by(sheet: ReferenceTable) -> list[str]:
    cells = dict.fromkeys(unescape_cell(cell.strip()) for cell in sheet.columns.get(DRAWN_BY, []))
    return list(dict.fromkeys(name for cell in cells if cell for name in cell.split(SEPARATOR)))


def _turns(sheet: ReferenceTable, claim_count: int) -> Floats:
    turns = np.full(claim_count, np.nan)
    for claim, cell in zip(sheet.listed, sheet.columns.get(TURN, []), strict=False):
        if claim is not None and cell.strip():
            turns[claim] = read_number(cell)
    return turns


def _turns_with_deleted(table: RatingTable, answers: Answers, sheet: ReferenceTable) -> Floats:
    """Each claim's turn, even if its row was deleted, since that too is a way to pass it over.

    The draw is repeated to find such claims. That fails if the answers have changed since, and
    then the sheet's own turns stand.
    """
    count = len(table.claims)
    turns = _turns(sheet, count)
    listed = ~np.isnan(turns)
    if np.nanmax(turns, initial=0) <= listed.sum():
        return turns
    stratum = _strata(table, _drawn_by(sheet))
    order = plan.draw(answers, stratum=stratum, listed=np.zeros_like(listed), count=count)
    redrawn = np.argsort(order).astype(np.float64) + 1
    # A deleted claim is drawn again when the sample grows, so a row's turn can be later than this.
    return redrawn if np.all(redrawn[listed] <= turns[listed]) else turns
