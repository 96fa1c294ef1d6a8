"""Test sets: the published data sets, ClaimReview, or any table of claims and their labels."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

from claims.errors import InputError
from claims.formats.annotation_tools import TOOLS
from claims.formats.cells import (
    is_missing,
    lenient,
    read_amount,
    read_count,
    read_fraction,
    read_id,
    read_prose,
    read_text,
)
from claims.formats.claim_fields import (
    CLAIM,
    DETAILS,
    REACH,
    Details,
    pass_over_articles,
    spread_claims,
)
from claims.formats.columns import STATUS, Field, Table, is_key, log, open_table
from claims.formats.data_sets import DATA_SETS
from claims.formats.evidence import (
    read_gold_evidence,
    read_proofs,
    read_questions,
    read_rationale_verdict,
)
from claims.formats.files import Source, file_name, open_source, peek
from claims.formats.items import GoldItem, Prediction, text_key
from claims.formats.known import Format
from claims.formats.problems import Problems, naming, quoted, refuse, summarise
from claims.formats.records import file_records
from claims.formats.tables import Record
from claims.formats.verdicts import (
    LONGEST_LABEL,
    NOT_SUPPORTED,
    TRENDFACT_NUMBERS,
    Meanings,
    class_name,
    holds_verdicts,
    read_verdict,
)

ID = Field("claim_id | id | item_id | uid")
# These count only where no two records share a value, since they may name a group.
OTHER_ID = Field(
    "example_id | sample_id | instance_id | statement_id | question_id | query_id | qid | custom_id"
    " | uuid | idx",
    fits=is_key,
    must_fit=True,
)
GOLD_LABELS = (
    "gold_label true_label actual_label correct_label expected_label y_true claim_label gold"
    " | label ground_truth"
)
ANSWER = {
    "id": ID,
    "label": Field(
        f"{GOLD_LABELS} choice | gold_verdict | verdict veracity rating textual_rating",
        fits=lambda cells: holds_verdicts(cells) or "".join(cells).isdecimal(),
        is_answer=True,
    ),
    "explanation": Field("gold_explanation | explanation justification"),
    "evidence": Field(
        "gold_evidence | evidence | evidences | evidence_ids | questions | evidence_id | evi",
        is_list=True,
    ),
    "questions": Field("questions", is_list=True),
    **REACH,
    "posts": Field("posts post"),
}
CONTEXT = DETAILS | {"place": Field("place | location | country")}
GOLD_COLUMNS = {"claim": replace(CLAIM, by_content=None, rival=None), **ANSWER, **CONTEXT, **STATUS}
MOST_CLASSES = 50
# A task's package holds its gold just as `GoldItem` does.
PACKAGED_GOLD = Format("a task's package", "proofs numbered context claim label")

Row = TypeVar("Row", GoldItem, Prediction)
Found = list[tuple[str, GoldItem]]  # each with its place in the file


def read_gold(
    source: Source,
    *,
    name: str = "",
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    warn: Callable[[str], object] = log.warning,
) -> list[GoldItem]:
    """Read a test set: a published data set, ClaimReview, or any table of claims and labels.

    Args:
        source: A path, or the file's bytes.
        name: What to call the file in messages.
        columns: The column for any of `GOLD_COLUMNS`, as in `{"label": "ruling"}`.
        labels: What the file's labels mean, as in `{"1": "supported"}`.
        warn: Called with each thing that deserves a look, such as a claim with two labels.

    Raises:
        InputError: Something in the file is wrong or unclear. The message says where.

    Example:
        gold = read_gold("dev.csv", columns={"label": "ruling"})
    """
    formats, option = (PACKAGED_GOLD, *TOOLS, *DATA_SETS), "--gold-column"
    header = ("claim", "id", "label")
    opened = open_table(
        source, name, GOLD_COLUMNS, columns, formats=formats, option=option, header=header
    )
    with naming(file_name(source, name, "the test set")), opened as table:
        if table.format is PACKAGED_GOLD and not columns:
            meanings = Meanings(labels)
            packaged = (as_packaged(record, GoldItem) for record in table.records())
            return [replace(item, label=class_name(meanings.of(item.label))) for item in packaged]
        spread_claims(table)
        table.choose_unnamed("label", Meanings(labels))
        _choose(table, warn)
        records, unread = list(table.records("label")), Problems()
        found = list(_items(table, records, labels, unread))
        if not found:
            raise InputError("it holds no records")
        if table.format.is_feed:
            found = _without_odd_wordings(found, table)
        items = _agreed(found) if table.format in TOOLS else _distinct(found)
    if unread:
        warn(f"Left out of what an agent is told: {summarise(unread, most=5)}")
    for warning in _doubts(found):
        warn(warning)
    return items


def as_packaged(record: Record, kind: type[Row]) -> Row:
    """A line of a task's package, whole, so that it scores as it did on the task's board.

    Any key that somebody has added is kept as a column, to split a report by.
    """
    types = {field.name: field.type for field in fields(kind)}
    own = {name: value for name, value in record.fields.items() if name in types}
    added = {name: cell for name, cell in record.short_cells().items() if name not in types}
    for name, value in own.items():
        if types[name] is str and not isinstance(value, str):
            raise InputError(f"{record.where}: {name} must be text")
    if kind is GoldItem and not own.get("label"):
        raise InputError(f"{record.where}: it has no label")
    try:
        return kind.from_json(own | {"columns": own.get("columns", {}) | added})
    except (LookupError, TypeError) as error:
        raise InputError(f"{record.where}: it is not as a task's package has it") from error


def read_labels(path: Path) -> dict[str, str]:
    """A saved map of labels: a JSON object, or a table of each label and what it means."""
    with naming(str(path)), open_source(path) as file:
        header = ("label", "verdict", "meaning")
        rows = [record.fields for record in file_records(file, "", header, refuse)[1]]
        is_object = len(rows) == 1 and peek(file).lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{")
        pairs = list(rows[0].items()) if is_object else [tuple(row.values()) for row in rows]
        # A row of one cell may be written as on the command line: LABEL=VERDICT.
        pairs = [tuple(str(pair[0]).rsplit("=", 1)) if len(pair) == 1 else pair for pair in pairs]
        if not pairs or any(len(pair) != 2 or is_missing(pair[1]) for pair in pairs):
            raise InputError("it must give each label and its verdict, and nothing else")
        return {read_text(label): read_text(meaning) for label, meaning in pairs}


def _choose(table: Table, warn: Callable[[str], object]) -> None:
    table.choose({"claim": GOLD_COLUMNS["claim"]} | ANSWER)
    pass_over_articles(table, "label")
    table.choose({"id": OTHER_ID})
    if "id" not in table.columns:
        table.choose({"claim": CLAIM}, "claim")
    if "label" not in table.columns and table.sample:
        record = table.sample[0]
        with naming(record.where):
            is_inside = _label(record, table)  # as SciFact's is, in its evidence
        if not is_inside:
            table.lacks("label")
    table.refuse_ignored_status()
    for name, field in CONTEXT.items():  # these stop nothing
        try:
            table.choose({name: field})
        except InputError as error:
            warn(str(error))
            del table.fields[name]


def _items(
    table: Table, records: Sequence[Record], labels: Mapping[str, str] | None, unread: Problems
) -> Iterator[tuple[str, GoldItem]]:
    # Elsewhere 0 more often means false, so numbers are read only beside TrendFact's fields.
    numbered = (
        not labels
        and bool(table.find("influence_score", "Engagemen", "llm_response"))
        and {class_name(table.read(record, "label", str)) for record in records}
        <= TRENDFACT_NUMBERS.keys()
    )
    meanings = Meanings(TRENDFACT_NUMBERS if numbered else labels)
    details = Details(table, records, place=read_text)
    questions = "questions" if "questions" in table.columns else "evidence"
    # Scraped counts hold notes such as 暂无, which TrendFact takes as missing.
    count = lenient(read_count, read_amount)
    for record in records:
        with naming(record.where):
            label = meanings.of(_label(record, table))
            claim = table.read(record, "claim", read_text)
            is_short = class_name(label) and len(label) <= LONGEST_LABEL
            if table.format.is_feed and not (claim and is_short):
                table.left_out["with no short rating" if claim else "with no claim"] += 1
                continue
            if is_missing(label) or not class_name(label):
                raise InputError(f"it has no {table.columns.get('label', 'label')}")
            if len(label) > LONGEST_LABEL:
                raise InputError(f"{table.columns['label']} is too long to be a label")
            names = (record.label_names or {}).get(table.columns.get("label", ""), ())
            about = details.of(record, unread.report)
            reach = {name: table.read(record, name, count) for name in REACH}
            reach["influence"] = table.read(record, "influence", read_amount)
            item = GoldItem(
                id=table.read(record, "id", read_id),
                claim=claim,
                label=class_name(label),
                truthiness=lenient(read_fraction)(record.fields.get("truthiness")),
                explanation=table.read(record, "explanation", read_prose),
                evidence=table.read(record, "evidence", read_gold_evidence),
                proofs=table.read(record, "evidence", read_proofs),
                questions=table.read(record, questions, read_questions),
                reach={name: value for name, value in reach.items() if value is not None},
                claimed_on=str(about.get("claimed_on", "")),
                review_url=about.get("review_url", ""),
                numbered=numbered,
                label_names=tuple(class_name(meanings.of(name)) for name in names),
                context=_context(about),
                columns=record.short_cells(),
            )
        yield record.where, item


def _label(record: Record, table: Table) -> str:
    if "label" in table.columns:
        return table.read(record, "label", read_text)
    return table.read(record, "evidence", read_rationale_verdict) or ""


def _context(about: Mapping[str, Any]) -> dict[str, Any]:
    context = {name: about.get(name) for name in ("speaker", "place", "language")}
    context |= {name: list(about.get(name, ())) for name in ("tags", "media")}
    context["sources"] = [source.as_json() for source in about.get("sources", ())]
    return {name: value for name, value in context.items() if value}


def _without_odd_wordings(found: Found, table: Table) -> Found:
    """Leave out unknown ratings if there are too many to be classes, as in a whole feed."""
    if len({item.label for _, item in found}) <= MOST_CLASSES:
        return found
    table.left_out.update(f"rated {quoted(x.label)}" for _, x in found if not read_verdict(x.label))
    return [(where, item) for where, item in found if read_verdict(item.label)]


def _agreed(found: Found) -> list[GoldItem]:
    """Merge an annotation tool's rows, one for each worker, and refuse any disagreement."""
    firsts: dict[str, tuple[str, GoldItem]] = {}
    for where, item in found:
        _, first = firsts.setdefault(item.claim or item.id, (where, item))
        if first.label != item.label:
            advice = "settle it with `factbench score`"
            refuse(where, f"workers disagree on {quoted(item.claim)}; {advice}")
    return _distinct(list(firsts.values()))


def _distinct(found: Found) -> list[GoldItem]:
    """One item for each id. Rows that differ only in their evidence are one item."""
    items = [item for _, item in found]
    if len({item.label for item in items}) > MOST_CLASSES:
        raise InputError(f"it has over {MOST_CLASSES} different labels; is that the right column?")
    if not any(item.id for item in items):
        return items
    seen: dict[str, tuple[str, GoldItem]] = {}
    for where, item in found:
        if not item.id:  # or answers that have ids would be matched by position
            raise InputError(f"{where}: it has no id, though others do")
        first, earlier = seen.setdefault(item.id, (where, item))
        if earlier is item:
            continue
        agrees = (item.claim, item.label) == (earlier.claim, earlier.label)
        if not (agrees and (item.claim or item.evidence)):
            raise InputError(f"{where}: the id {item.id!r} is also that of {first}")
        evidence = tuple(dict.fromkeys(earlier.evidence + item.evidence))
        proofs = earlier.proofs + item.proofs
        seen[item.id] = first, replace(earlier, evidence=evidence, proofs=proofs)
    return [item for _, item in seen.values()]


def _doubts(found: Found) -> Iterator[str]:
    seen: dict[str, tuple[str, str]] = {}
    torn = Problems()
    for where, item in found:
        first, label = seen.setdefault(text_key(item.claim) or item.id, (where, item.label))
        if label != item.label and len(torn) < 1000:
            torn.report(where, f"{quoted(item.claim)} is {item.label}, and {label} at {first}")
    if torn:
        yield f"One claim has two labels: {summarise(torn, most=5)}"
    labels = {item.label for _, item in found} - {NOT_SUPPORTED}
    if unknown := sorted(x for x in labels if not read_verdict(x) and not x.isdecimal()):
        yield (
            f"Not in the vocabulary of verdicts, so each is a class of its own: "
            f"{', '.join(unknown)}. To say what one means, add --label {unknown[0]}=VERDICT."
        )
