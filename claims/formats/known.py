"""The table of known formats. Each is recognised by its signature and read by its own rules."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from claims.errors import InputError
from claims.formats.cells import is_missing, read_id, read_text, unescape_cell
from claims.formats.claim_reviews import find_reviews
from claims.formats.tables import Record, dig, lookup, plain_name
from claims.formats.verdicts import TRENDFACT_NUMBERS, read_verdict

Fields = dict[str, Any]
Records = Iterable[Record]

QUALTRICS_HEADING = re.compile(r"""\{["']ImportId["']|(?:Response ?ID|Start ?Date)$""")
# Previews, tests and spam, as words or as Qualtrics' codes.
NO_RESPONSE = ("survey preview", "survey test", "spam", "1", "2", "8", "9", "12", "17")


@dataclass(frozen=True)
class Format:
    name: str
    # Columns that together identify it, the most telling first, with `|` between alternatives.
    signature: str | Callable[[Sequence[Record]], bool] = ""
    # Where a field is, written as `Field.names` is; "" if it has none. Others are sought.
    columns: Mapping[str, str] = field(default_factory=dict)
    rows: Callable[[Records], Records] = iter  # reshapes its records to one for each thing read
    inputs: str = ""  # how the names begin of the columns that a worker was shown,
    answers: str = ""  # and of those that the worker filled in
    void: Callable[[Fields], object] | None = None  # whether a row's answer does not count
    has_gaps: bool = False  # unanswered rows are normal, and are left out
    is_feed: bool = False  # other people's records: a bad one is passed over
    language: str = ""
    licence: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)

    def fits(self, sample: Sequence[Record]) -> bool:
        if callable(self.signature):
            return self.signature(sample)
        present = {plain_name(name) for record in sample for name in record.fields}
        options = (map(plain_name, option.split()) for option in self.signature.split("|"))
        return any(map(present.issuperset, options))

    def marks(self) -> list[str]:
        """Names that show a row to be this format's header."""
        options = [] if callable(self.signature) else self.signature.split("|")
        return [option.split()[0] for option in options]


def _says(column: str, *words: str) -> Callable[[Fields], bool]:
    return lambda fields: str(lookup(fields, *column.split("|"))).strip().casefold() in words


def _objects(value: Any) -> list[Fields]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _holds_reviews(sample: Sequence[Record]) -> bool:
    return any(any(find_reviews(record.fields, "")) for record in sample)


def _reviews(records: Records) -> Iterator[Record]:
    for record in records:
        for review in find_reviews(record.fields, record.where):
            yield Record(record.where, review.as_fields())


def _by_claim(records: Records, evidence: Callable[[list[Fields]], Any]) -> Iterator[Record]:
    """One record for each claim, from a row for each piece of its evidence."""
    groups = defaultdict(list)
    for record in records:
        groups[str([lookup(record.fields, n) for n in ("id", "claim", "label")])].append(record)
    for rows in groups.values():
        first = rows[0].fields
        own = {name: first[name] for name in first if "evidence" not in name.lower()}
        yield Record(rows[0].where, own | {"evidence": evidence([row.fields for row in rows])})


def _fever_evidence(rows: list[Fields]) -> list[Any]:
    proofs = defaultdict(list)
    for row in rows:
        proof = read_id(lookup(row, "evidence_annotation_id")), read_id(lookup(row, "evidence_id"))
        line = read_id(lookup(row, "evidence_sentence_id"))
        if line.isdecimal():  # -1 where there is not enough information
            proofs[proof].append([read_text(lookup(row, "evidence_wiki_url")), int(line[:9])])
    return list(proofs.values())


def _scifact_evidence(rows: list[Fields]) -> Fields:
    documents = defaultdict(list)
    for row in rows:
        if not is_missing(label := lookup(row, "evidence_label")):
            rationale = {"label": label, "sentences": lookup(row, "evidence_sentences")}
            documents[read_id(lookup(row, "evidence_doc_id"))].append(rationale)
    return dict(documents)


def _our_export(records: Records) -> Iterator[Record]:
    """Without its formula escapes, and the claims that were hidden, redacted or corrected."""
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
        for annotation in _objects(lookup(record.fields, "annotations", "completions")) or [{}]:
            by = annotation.get("completed_by")
            fields = {name: annotation.get(name) for name in ("created_at", "was_cancelled")}
            fields |= {"id": record.fields.get("id"), "annotator": dig(by, "id") or by}
            for result in _objects(annotation.get("result")):
                if result.get("type") in ("choices", "rating", "number"):
                    answer = dig(result, f"value.{result['type']}")
                    fields[f"result.{result.get('from_name')}"] = answer
            yield Record(record.where, task | fields)


def _prodigy(records: Records) -> Iterator[Record]:
    """To reject "true" is to say "false", and the reverse, where those are the only labels."""
    records = list(records)
    verdicts = [read_verdict(str(record.fields.get("label"))) for record in records]
    is_binary = all(verdict and verdict.truthiness in (0, 1) for verdict in verdicts)
    for record, verdict in zip(records, verdicts, strict=True):
        fields = record.fields
        if verdict and is_binary and "accept" not in fields and _says("answer", "reject")(fields):
            fields |= {"label": "false" if verdict.truthiness else "true", "answer": "accept"}
        yield record


def _further_headers(sample: Sequence[Record]) -> int:
    """Under its names, Qualtrics writes a row of questions, and in CSV a row of import ids."""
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
    """Its second row of headings has no respondent."""
    return (record for record in records if lookup(record.fields, "Respondent ID"))


def _label_studio_rows(records: Records) -> Iterator[Record]:
    """A rating or a number comes as `[{"rating": 4}]`."""
    for record in records:
        for name, cell in record.fields.items():
            for kind in ("rating", "number"):
                if (answer := dig(cell, f"0.{kind}")) is not None:
                    record.fields[name] = answer
        yield record


def _ids_and_verdicts(records: Records) -> Iterator[Record]:
    for record in records:
        id_, _, verdict = " ".join(str(record.fields["line"]).split()).partition(" ")
        yield Record(record.where, {"id": id_, "verdict": verdict})


def _holds_ids_and_verdicts(sample: Sequence[Record]) -> bool:
    return LIST.fits(sample) and all(
        any(map(str.isdigit, row.fields["id"])) and read_verdict(row.fields["verdict"])
        for row in _ids_and_verdicts(sample)
    )


def _inspect(records: Records) -> Iterator[Record]:
    for record in records:
        fields = record.fields
        if read_id(fields.get("epoch")) not in ("", "1"):
            raise InputError("the log answers each claim in several epochs; run it with --epochs 1")
        content = dig(fields, "output.choices.0.message.content")
        if parts := _objects(content):  # its reasoning is a part with no text
            content = "\n".join(str(part["text"]) for part in parts if "text" in part)
        fields["completion"] = dig(fields, "output.completion") or content
        yield record


def _data_set(name: str, signature: str, licence: str, **given: Any) -> Format:
    """Only the columns given describe a claim, since the others may give its verdict away."""
    details = dict.fromkeys(("speaker", "claimed_on", "tags", "sources"), "")
    columns = {"claim": "claim", **details, **given.pop("columns", {})}
    return Format(name, signature, columns, **{"language": "en", "licence": licence, **given})


NO_LICENCE, RESEARCH = "not stated", "research use only"
CLAIM_REVIEW = Format(
    "ClaimReview", _holds_reviews, {"review_url": "review_url"}, _reviews, is_feed=True
)
LIAR = _data_set(
    "LIAR",
    "pants_on_fire_counts statement",
    RESEARCH,
    columns={"claim": "statement", "speaker": "speaker", "tags": "subjects subject"},
)
TRENDFACT = _data_set(
    "TrendFact",
    "engagemen influence_score claim",
    NO_LICENCE,
    columns={"posts": "post"},
    language="zh",
    labels=TRENDFACT_NUMBERS,
)
DATA_SETS = (
    LIAR,
    TRENDFACT,
    _data_set(
        "AVeriTeC",
        "original_claim_url claim_date claim",
        "CC-BY-NC-4.0",
        columns={
            "speaker": "speaker",
            "claimed_on": "claim_date:dmy",
            "place": "location_ISO_code",
            "sources": "original_claim_url",
            "review_url": "fact_checking_article",
        },
    ),
    _data_set(
        "FEVER",
        "evidence_wiki_url evidence_sentence_id claim",
        "CC-BY-SA-3.0",
        rows=lambda records: _by_claim(records, _fever_evidence),
    ),
    _data_set("FEVER", "verifiable claim", "CC-BY-SA-3.0"),
    _data_set(
        "CFEVER",
        "domain id claim evidence",
        "Apache-2.0",
        columns={"tags": "domain"},
        language="zh-Hant",
    ),
    _data_set(
        "SciFact",
        "evidence_doc_id evidence_label claim",
        "CC-BY-4.0",
        rows=lambda records: _by_claim(records, _scifact_evidence),
    ),
    _data_set("SciFact", "cited_doc_ids claim", "CC-BY-4.0"),
    _data_set("Climate-FEVER", "claim_label evidences claim", NO_LICENCE),
    _data_set("PUBHEALTH", "main_text claim_id claim explanation", "MIT"),
    # The labels of these two say whether a sentence is worth checking, not whether it is true.
    _data_set(
        "CheckThat",
        "check_worthiness tweet_text",
        RESEARCH,
        columns={"claim": "tweet_text", "verdict": "", "sources": "tweet_url"},
        language="",
    ),
    _data_set(
        "ClaimBuster",
        "sentence_id text",
        NO_LICENCE,
        columns={
            "claim": "text",
            "verdict": "",
            "speaker": "speaker",
            "check_worthy": "label verdict",
        },
    ),
    CLAIM_REVIEW,
    Format(
        "fact-checks",  # ClaimReview's fields, or a checker's name, as columns
        "textualRating | reviewRating | reviewDate | fact_checker | checker | checked_by"
        " | publisher rating | publisher verdict",
        {"review_url": "review_url | fact_check_url | url | link"},
    ),
)
# A task's package holds its gold and its runs just as `items` does.
PACKAGED_GOLD = Format("a task's package", "proofs numbered context claim label")
PACKAGED_RUN = Format("a task's package", "grade effort reasoning questions columns verdict")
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
    Format(
        "Qualtrics",
        lambda sample: _further_headers(sample) > 0,
        {"agent": "agent rater worker annotator | ResponseId"},
        _qualtrics,
        void=_says("Status|Response Type", *NO_RESPONSE),
        has_gaps=True,
    ),
    Format("SurveyMonkey", "Collector_ID Respondent_ID", rows=_survey_monkey, has_gaps=True),
)
# A log's input is a prompt and its target is the gold, so neither is read.
_ONLY_RESPONSE = {"claim": "", "verdict": ""}
LOGS = (
    Format(
        "Inspect log",
        "epoch target output",
        _ONLY_RESPONSE
        | {
            "response": "completion",
            "tokens": "output.usage.total_tokens",
            "seconds": "total_time",
        },
        _inspect,
    ),
    Format(
        "lm-evaluation-harness samples",
        "filtered_resps doc_id",
        _ONLY_RESPONSE | {"id": "doc.claim_id | doc.id | doc_id", "response": "filtered_resps"},
    ),
    Format(
        "OpenAI batch results",
        lambda sample: any(dig(record.fields, "response.body.choices") for record in sample),
        _ONLY_RESPONSE
        | {"id": "custom_id", "response": "response.body.choices.0.message.content"}
        | {"tokens": "response.body.usage.total_tokens"},
    ),
    Format("ids and verdicts", _holds_ids_and_verdicts, rows=_ids_and_verdicts),
)
LIST = Format("list", lambda sample: all(list(one.fields) == ["line"] for one in sample))
TABLE = Format("table")
