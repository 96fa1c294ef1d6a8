"""What annotation tools, crowd platforms and surveys export, and our own export."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from claims.formats.cells import as_list, unescape_cell
from claims.formats.known import Fields, Format, Records, objects_in
from claims.formats.tables import Record, dig, lookup, paths
from claims.formats.verdicts import read_verdict

QUALTRICS_HEADING = re.compile(r"""\{["']ImportId["']|(?:Response ?ID|Start ?Date)$""")
BUTTON = re.compile(r"Answer\.(?P<group>[^.]+)\.(?!label$)(?P<option>.+)")
# Previews, tests and spam, as words or as Qualtrics' codes.
NO_RESPONSE = ("survey preview", "survey test", "spam", "1", "2", "8", "9", "12", "17")


def _says(column: str, *words: str) -> Callable[[Fields], bool]:
    """Make a test of whether a record's column holds one of the words. `|` parts its names."""
    return lambda fields: str(lookup(fields, *column.split("|"))).strip().casefold() in words


def _our_export(records: Records) -> Iterator[Record]:
    """Read our own export, without formula escapes or hidden, redacted and corrected claims."""
    records = list(records)
    corrected = {str(record.fields.get("replaces")) for record in records} - {"", "None"}
    for record in records:
        fields = record.fields
        if all(isinstance(cell, str) for cell in fields.values()):  # CSV
            fields = {name: unescape_cell(cell) for name, cell in fields.items()}
        withdrawn = _says("hidden", "true")(fields) or _says("redacted", "true")(fields)
        if "text" in fields and (withdrawn or str(fields.get("id")) in corrected):
            fields["text"] = ""
        yield Record(record.where, fields)


def _label_studio(records: Records) -> Iterator[Record]:
    """One record for each annotation of each task."""
    for record in records:
        data = record.fields.get("data")
        task = {f"data.{key}": data[key] for key in data} if isinstance(data, dict) else {}
        for annotation in objects_in(lookup(record.fields, "annotations", "completions")) or [{}]:
            by = annotation.get("completed_by")
            fields = {name: annotation.get(name) for name in ("created_at", "was_cancelled")}
            fields |= {"id": record.fields.get("id"), "annotator": dig(by, "id") or by}
            for result in objects_in(annotation.get("result")):
                if result.get("type") in ("choices", "rating", "number"):
                    answer = dig(result, f"value.{result['type']}")
                    fields[f"result.{result.get('from_name')}"] = answer
            yield Record(record.where, task | fields)


def _prodigy(records: Records) -> Iterator[Record]:
    """Read Prodigy's records. With only true and false, to reject one is to say the other."""
    records = list(records)
    verdicts = [read_verdict(str(record.fields.get("label"))) for record in records]
    is_binary = all(verdict and verdict.truthiness in (0, 1) for verdict in verdicts)
    for record, verdict in zip(records, verdicts, strict=True):
        fields = record.fields
        if "accept" in fields:
            options = objects_in(fields.get("options"))
            texts = {str(option.get("id")): _option_text(option) for option in options}
            fields["accept"] = [_option(id_, texts) for id_ in as_list(fields["accept"])]
        if verdict and is_binary and "accept" not in fields and _says("answer", "reject")(fields):
            fields |= {"label": "false" if verdict.truthiness else "true", "answer": "accept"}
        yield record


def _option_text(option: Fields) -> Any:
    return option.get("text") or re.sub(r"<[^<>]*>", "", str(option.get("html") or "")).strip()


def _option(id_: Any, texts: Fields) -> Any:
    """Give an option's words, or its id if that is a verdict or a scale's step, as in "3 (so-so)".

    Of just 0 and 1, either may mean true, so there the words decide.
    """
    text = texts.get(str(id_))
    if not text or read_verdict(str(id_)):
        return id_
    if str(id_) not in re.findall(r"\b\w+\b(?! *\w)", str(text)):  # "0 errors" counts something
        return text
    words = re.sub(rf"\b{id_}\b", "", str(text), count=1).strip(" -–—:.=()[]")
    return words if words and (read_verdict(words) or texts.keys() <= {"0", "1"}) else id_


def _mturk(records: Records) -> Iterator[Record]:
    """Give each of a form's answers a column, and each group of radio buttons one between them."""
    for record in records:
        fields = record.fields
        with suppress(KeyError, ValueError, TypeError, RecursionError):
            [form] = json.loads(fields["Answer.taskAnswers"])
            fields |= {path: dig({"Answer": form}, path) for path in paths("Answer", form)}
        yield Record(record.where, _with_buttons_grouped(fields))


def _with_buttons_grouped(fields: Fields) -> Fields:
    """`Answer.v.true` and `Answer.v.false`, which say only if each is ticked, become `Answer.v`."""
    buttons = [
        button
        for column, cell in fields.items()
        if (button := BUTTON.fullmatch(column)) and str(cell).lower() in ("true", "false")
    ]
    sizes = Counter(button["group"] for button in buttons)
    ticked: dict[str, list[str]] = {}
    for button in buttons:
        group, option = button.group("group", "option")
        if sizes[group] == 1:  # it has a name of its own, or is a checkbox for something else
            option = group if option == "on" else option
            group = "choice"
            if not read_verdict(option):
                continue
        options = ticked.setdefault(f"Answer.{group}", [])
        if str(fields[button.string]).lower() == "true":
            options.append(option)
    replaced = {button.string for button in buttons} if ticked else set()
    return {column: cell for column, cell in fields.items() if column not in replaced} | ticked


def _further_headers(sample: Sequence[Record]) -> int:
    """Count the rows of questions and import ids that Qualtrics writes under its names."""
    marks = (
        any(QUALTRICS_HEADING.match(str(cell)) for cell in record.fields.values())
        for record in sample[:2]
    )
    return max((number for number, mark in enumerate(marks, 1) if mark), default=0)


def _qualtrics(records: Records) -> Records:
    records = iter(records)
    first = list(islice(records, 2))
    return chain(first[_further_headers(first) :], records)


def _survey_monkey(records: Records) -> Records:
    """Leave out SurveyMonkey's second row of headings, which has no respondent."""
    return (record for record in records if lookup(record.fields, "Respondent ID"))


def _label_studio_rows(records: Records) -> Iterator[Record]:
    """Unwrap each rating or number, which Label Studio writes as `[{"rating": 4}]`."""
    for record in records:
        for name, cell in record.fields.items():
            for kind in ("rating", "number"):
                if (answer := dig(cell, f"0.{kind}")) is not None:
                    record.fields[name] = answer
        yield record


QUALTRICS = Format(
    "Qualtrics",
    lambda sample: _further_headers(sample) > 0,
    {"agent": "agent rater worker annotator | ResponseId"},
    _qualtrics,
    void=_says("Status|Response Type", *NO_RESPONSE),
    has_gaps=True,
    heading="ResponseId",
)
TOOLS = (
    Format(
        "FactBenchmark export",
        "released_at created_at agent nonce",
        {"value": "truthiness"},
        _our_export,
        has_gaps=True,
    ),
    Format(
        "Label Studio",
        "annotations data | completions data",
        {"agent": "annotator", "created_at": "created_at", "task": "id"},
        _label_studio,
        inputs="data.",
        answers="result.",
        void=_says("was_cancelled", "true"),
        has_gaps=True,
    ),
    Format(
        "Label Studio",
        "annotation_id annotator lead_time",
        {"agent": "annotator", "task": "id"},
        _label_studio_rows,
        has_gaps=True,
    ),
    Format(
        "Prodigy",
        "_task_hash answer | _input_hash answer | _view_id answer",
        dict.fromkeys(("value", "verdict", "label"), "accept | label")
        | {"agent": "_annotator_id | _session_id", "task": "_input_hash"},
        _prodigy,
        void=_says("answer", "reject", "ignore"),
        has_gaps=True,
    ),
    Format(
        "MTurk results",
        "HITId WorkerId | AssignmentStatus WorkerId",
        {"claim": "Input.claim Answer.claim", "agent": "WorkerId", "created_at": "SubmitTime"}
        | {"task": "HITId"},
        _mturk,
        inputs="Input.",
        answers="Answer.",
        void=lambda row: _says("AssignmentStatus", "rejected")(row) or lookup(row, "Reject"),
        has_gaps=True,
    ),
    Format(
        "Toloka results",
        "ASSIGNMENT:worker_id",
        {"agent": "ASSIGNMENT:worker_id", "task": "ASSIGNMENT:task_id"}
        | {"created_at": "ASSIGNMENT:submitted | ASSIGNMENT:started"},
        inputs="INPUT:",
        answers="OUTPUT:",
        void=_says("ASSIGNMENT:status", "rejected", "expired", "skipped"),
        has_gaps=True,
    ),
    QUALTRICS,
    Format("SurveyMonkey", "Collector_ID Respondent_ID", rows=_survey_monkey, has_gaps=True),
)
