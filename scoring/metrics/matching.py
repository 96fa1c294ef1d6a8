"""Pair each gold item with its answer, on one scale. Errors never quote the gold."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from claims.errors import InputError
from claims.formats.free_text import read_free_verdict
from claims.formats.items import GoldItem, Prediction, text_key
from claims.formats.verdicts import CLASSES, folded_class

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
    places, method = _places(gold, predictions)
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


def _places(gold: Sequence[GoldItem], predictions: Sequence[Prediction]) -> tuple[list[int], str]:
    gold_has_ids = all(item.id for item in gold)
    identified = [bool(prediction.id) for prediction in predictions]
    if gold_has_ids and all(identified):
        return _by_id(gold, predictions), "id"
    has_texts = any(one.claim for one in predictions) and any(item.claim for item in gold)
    shared = None if has_texts else _shared_key(gold, predictions)
    if shared and not shared.run:
        return shared.places, "id"
    if all(identified) and (rows := _ids_as_rows(gold, predictions)):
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
    if column := _claims_out_of_order(gold, predictions):
        raise InputError(
            f"The predictions' column {column!r} holds the test set's claims, in another order. "
            f"Add --prediction-column claim={column!r}, or give each prediction its id."
        )
    if len(predictions) != len(gold):
        raise InputError(
            f"There are {len(predictions):,} predictions for {len(gold):,} claims, and they share "
            "no id or claim text to match them by. Add either to each prediction."
        )
    return list(range(len(gold))), "position"


def _claims_out_of_order(gold: Sequence[GoldItem], predictions: Sequence[Prediction]) -> str:
    """A column, such as a prompt, whose first cells quote claims other than their rows'."""
    for column in predictions[0].columns:
        cells = [prediction.columns.get(column, "") for prediction in predictions[:20]]
        strays = [cell for cell, item in zip(cells, gold, strict=False) if item.claim not in cell]
        if strays and all(any(len(x.claim) > 9 and x.claim in c for x in gold) for c in strays):
            return column
    return ""


def _shared_key(gold: Sequence[GoldItem], predictions: Sequence[Prediction]) -> SharedKey | None:
    """A column of each file that names the same items, if all such pairs agree on the order."""
    found = []
    for (theirs, names), (ours, named) in product(_keys(gold).items(), _keys(predictions).items()):
        places = {name: place for place, name in enumerate(names)}
        if all(name in places for name in named):
            found.append(SharedKey(theirs, ours, [places[name] for name in named]))
    return found[0] if len({tuple(key.places) for key in found}) == 1 else None


def _keys(rows: Sequence[GoldItem] | Sequence[Prediction]) -> dict[str, list[str]]:
    """The ids, under ""; or else each column that has a value of its own in every row."""
    if all(row.id for row in rows):
        return {"": [row.id for row in rows]}
    columns = {name: [row.columns.get(name, "") for row in rows] for name in rows[0].columns}
    return {
        name: cells
        for name, cells in columns.items()
        if len(set(cells) - {""}) == len(rows) > 1 and not ANSWER.search(name)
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
    return _letters(item.claim) == _letters(prediction.claim)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text_key(text)))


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
    return [replace(item, label=folded_class(item.label) or "") for item in gold]


def fold_run(run: Sequence[Prediction]) -> list[Prediction]:
    folded = (folded_class(read_free_verdict(answer.verdict or "") or "") for answer in run)
    return [replace(a, verdict=word or a.verdict) for a, word in zip(run, folded, strict=True)]


def doubts(results: Sequence[Mapping[str, Any]], *, folded: bool) -> Iterator[str]:
    """Reasons to distrust a run's scores, from its result for each claim."""
    if len(results) > 1 and all(result.get("correct") for result in results):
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
    if run and not folded and (run_steps - gold or (len(gold_steps) > 1 and not run_steps)):
        yield (
            f"The gold and the run use different scales. The gold has {', '.join(sorted(gold))}; "
            f"the run has {', '.join(sorted(run))}. Add --fold to compare them as true, false, "
            "partial and unverifiable."
        )
