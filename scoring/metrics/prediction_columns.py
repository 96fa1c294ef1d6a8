"""Which columns of a run are the system's own, and which say what claim a row answers."""

import re
from collections.abc import Sequence

from claims.errors import InputError
from claims.formats.problems import quoted
from claims.formats.records import Record
from scoring.metrics.fields import Columns, cells_of, is_key, other_id
from scoring.metrics.gold_files import GOLD_LABELS
from scoring.metrics.labels import class_name, known_label

# A file may repeat the gold under these names, so they are taken only where it does not.
_SHARED_WITH_GOLD = {
    "explanation": ("explanation", "justification"),
    "evidence": ("evidence", "evidences", "evidence_ids"),
}
_SYSTEM_VERDICT = re.compile(r"(?i)(.+?)[ _-](?:veracity|verdict|label|prediction|pred)")
_NOT_A_SYSTEM = re.compile(
    r"(?i)(?:gold|true|claim|evidence|original|human|reference|actual|correct|expected|target"
    r"|ground|gt|is|y.true|match|error)(?![a-z])"
)
_ID_NAME = re.compile(r"(?i:.*[ _.-]id)|.*[a-z]I[dD]")
_INDEX_NAME = re.compile(r"(?i)column 1|unnamed: 0|x|\.\.\.1|index|row|no\.?|#|__index_level_0__")
_FLAGS = {"True", "False", "TRUE", "FALSE", "true", "false", "Yes", "No", "yes", "no"}
_SAMPLE = 200  # records


def find_own_columns(records: Sequence[Record], found: Columns) -> None:
    """Tell the system's columns from any copy of the gold beside them."""
    names, sample = found.names, records[:_SAMPLE]
    is_trendfact = bool(found.find("llm_response", "llm_response_parse"))
    # A JSON array of answers, or an object of them by id.
    by_id = found.present == ["id", "text"] and _holds_verdicts(sample, "text")
    if (found.present == ["text"] or by_id) and not names["verdict"]:
        names["claim"], names["response"] = None, "text"
    names["response"] = names["response"] or found.find("llm_response_parse")
    names["verdict"] = names["verdict"] or _verdict_column(sample, found)
    repeats_gold = found.find(*GOLD_LABELS, "influence_score") not in (None, names["verdict"])
    system = _SYSTEM_VERDICT.fullmatch(names["verdict"] or "")
    for field, shared in _SHARED_WITH_GOLD.items():
        own = [f"{system[1]}_{name}" for name in shared] if system else []
        repeated = repeats_gold or (is_trendfact and field == "explanation")
        if found.find(*(f"gold_{name}" for name in shared)):
            repeated = False
        names[field] = names[field] or found.find(*own, *(() if repeated else shared))
    if not any(names[field] for field in ("verdict", "response", "explanation", "evidence")):
        raise InputError(f"it has no column of verdicts; name one of {found.listed()} as verdict")


def find_identity(records: Sequence[Record], found: Columns) -> None:
    """With no id or claim, rows are matched by position: refuse a file that casts doubt on that."""
    if found.names["id"] or found.names["claim"]:
        return
    found.names["id"] = other_id(records, found)
    if found.names["id"] or len(records) == 1:
        return
    for column in records[0].fields:
        is_index = _INDEX_NAME.fullmatch(column) and not _ascends(cells_of(records, column))
        if (is_index or _ID_NAME.fullmatch(column)) and is_key(records, column):
            raise InputError(
                f"it has no id or claim, and {quoted(column)} suggests that its rows may be in "
                "another order than the test set's; name that column as id (in both files, if "
                "both have it), or remove it to match by position"
            )


def _verdict_column(sample: Sequence[Record], found: Columns) -> str | None:
    systems = [
        column
        for column in found.present
        if _SYSTEM_VERDICT.fullmatch(column) and not _NOT_A_SYSTEM.match(column)
    ]
    plain = found.find("verdict")
    if not plain and not systems and not found.names["response"]:
        plain = found.find("label", "claim_label", "veracity")
    candidates = [plain, *_rivals(sample, found, plain)] if plain else systems
    if len(candidates) > 1:
        raise InputError(f"{' and '.join(candidates[:5])} could each be the verdict; name one")
    return candidates[0] if candidates else None


def _rivals(sample: Sequence[Record], found: Columns, plain: str) -> list[str]:
    """Other columns of verdicts. Beside one, `plain` may be the gold, which would score 100%."""
    gold = found.find(*GOLD_LABELS)
    if gold not in (None, plain):  # the copy is accounted for
        return []
    verdicts = cells_of(sample, plain)
    taken = {column for field, column in found.names.items() if field != "response"}
    return [
        column
        for column in found.present
        if column not in {plain, *taken}
        and not _NOT_A_SYSTEM.match(column)
        and _disagrees(cells := cells_of(sample, column), verdicts)
        and (_is_named_answer(column, found) or not _is_flag(set(cells) - {""}, verdicts))
    ]


def _is_named_answer(column: str, found: Columns) -> bool:
    return column == found.names["response"] or bool(_SYSTEM_VERDICT.fullmatch(column))


def _is_flag(cells: set[str], verdicts: Sequence[str]) -> bool:
    """A column such as `cached` never varies, or is yes and no in other words than the verdicts."""
    return len(cells) == 1 or (cells <= _FLAGS and cells.isdisjoint(verdicts))


def _disagrees(cells: Sequence[str], verdicts: Sequence[str]) -> bool:
    """Whether the cells are mostly verdicts too, and not the same ones."""
    classes = {class_name(verdict) for verdict in verdicts if verdict}
    pairs = [
        (label, known_label(verdict, classes))
        for cell, verdict in zip(cells, verdicts, strict=True)
        if (label := known_label(cell, classes))
    ]
    return len(pairs) > len(cells) / 2 and any(one != other for one, other in pairs)


def _holds_verdicts(sample: Sequence[Record], column: str) -> bool:
    return sum(bool(known_label(cell, ())) for cell in cells_of(sample, column)) > len(sample) / 2


def _ascends(cells: Sequence[str]) -> bool:
    return list(cells) == sorted(cells, key=lambda cell: (len(cell), cell))
