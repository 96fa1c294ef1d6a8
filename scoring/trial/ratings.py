"""A file's ratings as the engine and the scorecard read them, and the columns to split them by."""

from collections import Counter

import numpy as np

from claims.errors import InputError
from claims.formats.cells import cell_values
from claims.formats.claim_fields import TAG_SEPARATOR
from claims.formats.items import text_key
from claims.formats.ratings import RatingTable
from scoring.arrays import Floats
from scoring.engine.ratings import Ratings
from scoring.engine.sorted_runs import run_ends, run_starts
from scoring.scorecard.confusion import share
from scoring.scorecard.sample import Answers

MONTH = "month"


def ratings_and_answers(table: RatingTable, *, escrow: int) -> tuple[Ratings, Answers]:
    """Every rating with a truthiness, and each agent's last answer, which may be unverifiable.

    Where no time says which of an agent's ratings of a claim is the later, they are averaged.

    Args:
        table: what the files hold.
        escrow: for how many microseconds a rating stayed sealed.
    """
    if np.isnan(table.value).all():
        raise InputError("every rating is unverifiable, so there is nothing to score")
    made_at = np.zeros_like(table.claim) if table.created_at is None else table.created_at
    rows = np.lexsort((table.value, table.organisation, made_at, table.agent, table.claim))
    starts = np.flatnonzero(run_starts(table.claim[rows], table.agent[rows], made_at[rows]))

    def mean_of_given(values: Floats) -> Floats:
        given = np.add.reduceat(~np.isnan(values[rows]), starts, dtype=float)
        return share(np.add.reduceat(np.nan_to_num(values[rows]), starts), given)

    first = rows[starts]
    every = Ratings(
        claim=table.claim[first],
        agent=table.agent[first],
        organisation=table.organisation[first],
        value=mean_of_given(table.value),
        made_at=made_at[first],
        released_at=made_at[first] + (0 if table.created_at is None else escrow),
        claim_count=len(table.claims),
        agent_count=len(table.agents),
    )
    last = run_ends(run_starts(every.claim, every.agent))
    answers = Answers.of(
        claim=every.claim[last],
        agent=every.agent[last],
        rating=every.value[last].round(12),
        agent_count=every.agent_count,
        scores={name: mean_of_given(values)[last] for name, values in table.stated.items()},
    )
    return every.take(~np.isnan(every.value)), answers


def months(table: RatingTable) -> list[str]:
    return [f"{day:%Y-%m}" if day else "" for day in table.claimed_on]


def column(table: RatingTable, name: str) -> list[str]:
    """Each claim's cell. `month` is that of the claim's date, unless the files have such a column.

    Values that differ only in case or spacing are one, as it is most often written.
    """
    columns = ({MONTH: months(table)} if any(table.claimed_on) else {}) | table.details
    matching = [own for own in columns if own.casefold() == name.casefold()]
    if not matching:
        known = f"They have: {', '.join(columns)}." if columns else "They have no other columns."
        raise InputError(f"the claims have no column {name!r}. {known}")
    cells = columns[name if name in matching else matching[-1]]
    spellings: dict[str, str] = {}
    for cell, _ in Counter(cells).most_common():
        spellings.setdefault(text_key(cell), cell.strip())
    return [spellings[text_key(cell)] for cell in cells]


def values(table: RatingTable, name: str) -> list[list[str]]:
    """Each claim's values in a column. A list, or a cell of tags, puts a claim under each."""
    split = TAG_SEPARATOR.split if name.casefold() == "tags" else lambda value: [value]
    return [
        [part.strip() for value in cell_values(cell) for part in split(value)]
        for cell in column(table, name)
    ]
