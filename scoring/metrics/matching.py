"""Pair each gold item with its answer, on one scale. Errors never quote the gold."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from claims.errors import InputError
from claims.formats.free_text import read_free_verdict
from claims.formats.items import (
    CHECKED_ROWS,
    GoldItem,
    Prediction,
    claim_finder,
    is_same_claim,
    letters_of,
    text_key,
)
from claims.formats.verdicts import CLASSES, PANTS_FIRE, class_at, folded_class, truthiness_of

_ANOTHER_SET = "Are these predictions for another test set?"
ANSWER = re.compile(r"(?i)label|verdict|pred|gold|true|rating|response|output|line|text")


class SharedKey(NamedTuple):
    gold: str  # a column's name, or "" for the ids
    run: str
    places: list[int]  # in the gold, of each prediction


def match(
    gold: Sequence[GoldItem], predictions: Sequence[Prediction]
) -> tuple[list[Prediction | None], str]:
    """Each item's answer, or None; and whether they were matched by id, text or position."""
    if not predictions:
        raise InputError("There are no predictions to score.")
    places, method = _checked_places(gold, predictions)
    answers: list[Prediction | None] = [None] * len(gold)
    for number, (place, prediction) in enumerate(zip(places, predictions, strict=True)):
        if answers[place] is not None:
            raise _fault(predictions, number, f"the id {prediction.id!r} is repeated.")
        if not _same_claim(gold[place], prediction):
            cause = f"{_excerpt(prediction.claim)} is not the test set's claim with that {method}."
            raise _fault(predictions, number, f"{cause} {_ANOTHER_SET}")
        answers[place] = prediction
    return answers, method


def is_answer(answer: Prediction | None) -> bool:
    """False for a row that only names its claim."""
    if answer is None:
        return False
    verdict = (answer.verdict or "").strip()
    return any([verdict, answer.explanation, answer.evidence, answer.questions])


def _checked_places(
    gold: Sequence[GoldItem], predictions: Sequence[Prediction]
) -> tuple[list[int], str]:
    """Find each prediction's place in the gold, and say how it was matched.

    Tools number their samples afresh, so where a prompt quotes another claim, the prompt decides.
    """
    claims = [letters_of(item.claim) for item in gold] if any(p.prompt for p in predictions) else []
    if not any(claims) or any(prediction.claim for prediction in predictions):
        return _places(gold, predictions)
    prompts = [letters_of(prediction.prompt) for prediction in predictions]
    try:
        places, method = _places(gold, [replace(one, columns={}) for one in predictions])
    except InputError:
        places, method = [], ""
    pairs = [(claims[place], prompt) for place, prompt in zip(places, prompts, strict=False)]
    if places and all(claim in prompt for claim, prompt in pairs if prompt):
        return places, method

    last_quoted = claim_finder(claims)
    quoted = [last_quoted(prompt) for prompt in prompts]
    if all(quoted):
        named = [replace(one, claim=text) for one, text in zip(predictions, quoted, strict=True)]
        return _by_text([replace(x, claim=letters_of(x.claim)) for x in gold], named), "text"
    # A script may have tidied or shortened a claim on its way into the prompt.
    strays = [
        number
        for number, (claim, prompt) in enumerate(pairs)
        if claim not in prompt and (quoted[number] or not is_same_claim(claim, prompt))
    ]
    if places and not strays:
        return places, method
    number = strays[0] if strays else quoted.index("")
    raise _fault(
        predictions,
        number,
        f"its prompt, {_excerpt(predictions[number].prompt)}, does not quote the claim that it "
        f"should. {_ANOTHER_SET} If the prompts reword the claims, add --prediction-column prompt=",
    )


def _places(gold: Sequence[GoldItem], predictions: Sequence[Prediction]) -> tuple[list[int], str]:
    gold_has_ids = all(item.id for item in gold)
    identified = [bool(prediction.id) for prediction in predictions]
    if gold_has_ids and all(identified):
        places = _by_id(gold, predictions)
        _refuse_other_claims(gold, places, predictions)
        return places, "id"
    has_texts = any(one.claim for one in predictions) and any(item.claim for item in gold)
    shared = None if has_texts else _shared_key(gold, predictions)
    if shared and not shared.run:
        return shared.places, "id"
    if all(identified) and (rows := _ids_as_rows(gold, predictions)):
        _refuse_other_claims(gold, rows, predictions)
        return rows, "id"
    if has_texts:
        return _by_text(gold, predictions), "text"
    if gold_has_ids and any(identified):
        raise _fault(predictions, identified.index(False), "it has no id, though others do.")
    if shared and shared.places != list(range(len(gold))):
        raise InputError(
            f"The predictions' column {shared.run!r} seems to name the test set's items, in "
            f"another order. Add --prediction-column id={shared.run!r}"
            + ("." if gold_has_ids else f" and --gold-column id={shared.gold!r}.")
        )
    if any(identified):
        raise InputError(
            f"The predictions have ids, such as {_excerpt(predictions[identified.index(True)].id)}"
            ", and the test set seems to have none. Name its column with --gold-column id=COLUMN, "
            "or match by position with --prediction-column id="
        )
    _refuse_other_claims(gold, range(len(gold)), predictions)
    if len(predictions) != len(gold):
        raise InputError(
            f"There are {len(predictions):,} predictions for {len(gold):,} claims, and they share "
            "no id or claim text to match them by. Add either to each prediction."
        )
    return list(range(len(gold))), "position"


def _refuse_other_claims(
    gold: Sequence[GoldItem], places: Sequence[int], predictions: Sequence[Prediction]
) -> None:
    """Refuse a run if a column's first cells quote claims other than the ones matched to them."""
    if not predictions[0].columns:
        return
    claims = [letters_of(item.claim) for item in gold]
    first = list(zip(predictions[:CHECKED_ROWS], places, strict=False))
    for column in predictions[0].columns:
        cells = [(letters_of(one.columns.get(column, "")), claims[place]) for one, place in first]
        strays = [cell for cell, claim in cells if claim not in cell]
        is_an_example = len(cells) > 1 and len({cell for cell, _ in cells}) == 1
        if strays and not is_an_example and all(_quotes_a_claim(cell, claims) for cell in strays):
            raise InputError(
                f"The predictions' column {column!r} holds the test set's claims, in another "
                f"order. Match them by it, with --prediction-column prompt={column!r}"
            )


def _quotes_a_claim(cell: str, claims: Sequence[str]) -> bool:
    """Whether the cell holds a claim of eight letters or more. Less could be chance."""
    return any(len(claim) >= 8 and claim in cell for claim in claims)


def _shared_key(gold: Sequence[GoldItem], predictions: Sequence[Prediction]) -> SharedKey | None:
    """A column of each file that names the same items, if all such pairs agree on the order."""
    found = []
    for (theirs, names), (ours, named) in product(_keys(gold).items(), _keys(predictions).items()):
        places = {name: place for place, name in enumerate(names)}
        if all(name in places for name in named):
            found.append(SharedKey(theirs, ours, [places[name] for name in named]))
    return found[0] if len({tuple(key.places) for key in found}) == 1 else None


def _keys(rows: Sequence[GoldItem] | Sequence[Prediction]) -> dict[str, list[str]]:
    """Find the columns by which the rows could be matched, and return their cells by name.

    If every row has an id, the ids are the only one, under the name "". Otherwise they are the
    columns that have a different value in every row.
    """
    if all(row.id for row in rows):
        return {"": [row.id for row in rows]}
    columns = {name: [row.columns.get(name, "") for row in rows] for name in rows[0].columns}
    return {
        name: cells
        for name, cells in columns.items()
        if len(rows) > 1 and len(set(cells) - {""}) == len(rows) and not ANSWER.search(name)
    }


def _by_id(gold: Sequence[GoldItem], predictions: Sequence[Prediction]) -> list[int]:
    places = {item.id: place for place, item in enumerate(gold)}
    for number, prediction in enumerate(predictions):
        if prediction.id not in places:
            cause = f"the test set has no id {_excerpt(prediction.id)}. {_ANOTHER_SET}"
            raise _fault(predictions, number, cause)
    return [places[prediction.id] for prediction in predictions]


def _ids_as_rows(gold: Sequence[GoldItem], predictions: Sequence[Prediction]) -> list[int]:
    """Ids that number the gold's rows, as AVeriTeC's do, if the claims or the range bear it out."""
    if not all(item.id.isdecimal() and len(item.id) < 12 for item in predictions):
        return []
    numbers = [int(prediction.id) for prediction in predictions]
    for first in (0, 1):
        rows = [number - first for number in numbers]
        if min(rows) < 0 or max(rows) >= len(gold):
            continue
        if all(prediction.claim for prediction in predictions):
            if all(map(_same_claim, (gold[row] for row in rows), predictions)):
                return rows
        elif 0 in numbers or len(gold) in numbers:
            return rows
    return []


def _by_text(gold: Sequence[GoldItem], predictions: Sequence[Prediction]) -> list[int]:
    waiting: dict[str, deque[int]] = defaultdict(deque)
    for place, item in enumerate(gold):
        waiting[text_key(item.claim)].append(place)
    places = []
    for number, prediction in enumerate(predictions):
        queue, claim = waiting.get(text_key(prediction.claim)), _excerpt(prediction.claim)
        if queue is None:
            unknown = f"the test set has no claim {claim}. {_ANOTHER_SET}"
            raise _fault(predictions, number, unknown if prediction.claim else "it has no claim.")
        if not queue:
            raise _fault(predictions, number, f"{claim} has been answered already.")
        places.append(queue.popleft())
    return places


def _same_claim(item: GoldItem, prediction: Prediction) -> bool:
    if not item.claim or not prediction.claim or item.claim == prediction.claim:
        return True
    return letters_of(item.claim) == letters_of(prediction.claim)


def _excerpt(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:59] + "…")


def _fault(predictions: Sequence[Prediction], number: int, cause: str) -> InputError:
    where = predictions[number].where or f"Prediction {number + 1}"
    return InputError(f"{where}: {cause}", index=number)


def fold_gold(gold: Sequence[GoldItem]) -> list[GoldItem]:
    """The items with each label as true, false, partial or unverifiable."""
    if unknown := sorted({item.label for item in gold if not folded_class(item.label)}):
        raise InputError(
            f"--fold does not know the gold's {', '.join(unknown)}. Say what each means, as in "
            f"--label {unknown[0]}=false, or in a file given to --labels."
        )
    values = truthiness_of([item.label for item in gold], [item.truthiness for item in gold])
    return [
        replace(item, label=class_at(value), truthiness=value)
        for item, value in zip(gold, values, strict=True)
    ]


def fold_run(run: Sequence[Prediction]) -> list[Prediction]:
    """The answers in the same four classes. One that cannot be read stays as it is."""
    # "Pants on fire" keeps its name until it has a truthiness, as it is a step below "false".
    names = [read_free_verdict(answer.verdict or "", [PANTS_FIRE]) for answer in run]
    values = truthiness_of(names, [answer.truthiness for answer in run])
    return [
        replace(answer, verdict=class_at(value), truthiness=value)
        if folded_class(name or "")
        else answer
        for answer, name, value in zip(run, names, values, strict=True)
    ]


def doubts(
    results: Sequence[Mapping[str, Any]], *, labels: set[str], folded: bool, from_a_file: bool
) -> Iterator[str]:
    """Reasons to distrust a run's scores.

    Args:
        results: The run's result on each claim that it covers.
        labels: The classes of the whole test set.
        folded: Whether both sides were folded into the four classes.
        from_a_file: Whether the user brought the answers, so that their column may be mistaken.
    """
    if from_a_file and len(results) > 1 and all(result.get("correct") for result in results):
        yield (
            "Every verdict is right. If the gold was read as the predictions, add "
            "--prediction-column verdict=COLUMN."
        )
    if {result.get("hit_at_5") for result in results} - {None} == {0}:
        yield "No passage is among the gold's evidence. Do the two files write its ids alike?"
    gold = {result["gold"] for result in results}
    run = {result["verdict"] for result in results if result.get("verdict")}
    gold_steps = set(filter(folded_class, gold)) - set(CLASSES.values())
    run_steps = set(filter(folded_class, run)) - set(CLASSES.values())
    if run and not folded and (run_steps - labels or (len(gold_steps) > 1 and not run_steps)):
        yield (
            f"The gold and the run use different scales. The gold has "
            f"{', '.join(sorted(labels))}; the run has {', '.join(sorted(run))}. Add --fold to "
            "compare them as true, false, partial and unverifiable."
        )
