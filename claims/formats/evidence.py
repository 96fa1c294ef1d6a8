"""Evidence as test sets and systems write it, and files of passages."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

from claims.errors import InputError
from claims.formats.addresses import bare_address
from claims.formats.cells import as_list, is_missing, printed_list, read_filled, read_id, read_text
from claims.formats.columns import Field, open_table
from claims.formats.files import Source, file_name
from claims.formats.items import Evidence, Question
from claims.formats.json_records import json_fault
from claims.formats.known import Format
from claims.formats.problems import naming
from claims.formats.tables import Record, find_column, lookup
from claims.formats.verdicts import CONFLICTING, NOT_ENOUGH_INFO, class_name

PASSAGE_IDS = ("target_idx", "evidence_id", "passage_id", "doc_id", "id", "_id", "pid")
PASSAGE_TEXTS = ("text", "evidence", "passage", "content", "contents", "sentence", "abstract")

# Ids in one cell. Page titles and addresses hold commas, so those part only numbered ids.
_JOINED_IDS = re.compile(
    r"[!-:<-{]++(?: ?[;|] ?[!-:<-{]++)++|[a-z_-]*+\d++(?:, ?[a-z_-]*+\d++)++", re.I
)
LINE = re.compile(r"[0-9]{1,4}")
FEVEROUS_PARTS = ("sentence", "cell", "header_cell", "item", "table_caption")
# AVeriTeC's submissions end each question with two tabs, and each answer with a blank line too.
AVERITEC_PAIR = re.compile(r"\t\t\r?\n\r?\n")
AVERITEC_QUESTION = re.compile(r"\t\t\r?\n")


def read_evidence(value: Any) -> tuple[Evidence, ...]:
    """Read passages in order, from a JSON value or a cell that holds one."""
    value = unpacked(value)
    if _is_scores(value):
        value = sorted(value, key=value.get, reverse=True)
    return tuple(item for item in _passages(value) if item.id or item.text)


def read_gold_evidence(value: Any) -> tuple[Evidence, ...]:
    """As `read_evidence`, less repeats and the sentences that Climate-FEVER rates as no help."""
    value = unpacked(value)
    if isinstance(value, list):
        value = [item for item in value if not _is_no_help(item)]
    elif _is_scores(value):
        value = [passage for passage, relevance in value.items() if relevance > 0]
    return tuple(dict.fromkeys(read_evidence(value)))


def read_proofs(value: Any) -> tuple[tuple[str, ...], ...]:
    """Read FEVER's groups of sentences, any one of which proves the verdict."""
    value = unpacked(value)
    groups = [
        tuple(item.id for item in read_evidence(group))
        for group in (value if isinstance(value, list) else ())
        if isinstance(group, list) and all(map(_wiki_sentence, group))
    ]
    return tuple(dict.fromkeys(group for group in groups if group))


def read_questions(value: Any, texts: bool = False) -> tuple[Question, ...]:
    """Read AVeriTeC's questions and answers, if the evidence has that shape.

    With `texts`, a bare string is taken as an answer that has no question.
    """
    found = []
    value = unpacked(value)
    for item in value if isinstance(value, list) else ():
        if isinstance(item, str) and texts:
            found.append(Question("", (item,)))
        elif isinstance(item, dict) and "question" in item:
            answers = as_list(item.get("answers") or ([item] if "answer" in item else []))
            found.append(Question(str(item["question"] or ""), tuple(map(_answer, answers))))
    return tuple(found)


def _answer(answer: Any) -> str:
    if not isinstance(answer, dict):
        return str(answer)
    text, why = str(answer.get("answer") or ""), answer.get("boolean_explanation")
    return f"{text}. {why}" if why and answer.get("answer_type") == "Boolean" else text


def read_rationale_verdict(value: Any) -> str | None:
    """Read SciFact's verdict from inside its evidence. Return None for other evidence."""
    value = unpacked(value)
    if not _is_rationales(value):
        return None
    labels = Counter(class_name(read_text(as_list(item)[0]["label"])) for item in value.values())
    ranked = labels.most_common(2)
    if len(ranked) == 2 and ranked[0][1] == ranked[1][1]:
        return CONFLICTING
    return ranked[0][0] if ranked else NOT_ENOUGH_INFO


def _passages(value: Any) -> Iterator[Evidence]:
    if sentence := _wiki_sentence(value):
        page, line = sentence
        if page is not None:
            yield Evidence(id=f"{page}:{line}")
    elif isinstance(value, list) and len(value) == 3 and value[1] in FEVEROUS_PARTS:
        yield Evidence(id="_".join(map(str, value)))
    elif isinstance(value, list):
        has_sentences = any(map(_wiki_sentence, value))
        for item in value:
            is_pair = isinstance(item, list) and len(item) == 2
            if has_sentences and is_pair and LINE.fullmatch(str(item[1])):
                item = [item[0], int(item[1])]  # a page's title may be a number
            yield from _passages(item[0] if _is_scored(item) else item)
    elif isinstance(value, dict):
        yield from _from_object(value)
    elif not is_missing(value):
        text = read_id(value)  # a bare value may be an id or the passage itself
        yield Evidence(id=_page(text), text=text)


def _from_object(fields: dict[str, Any]) -> Iterator[Evidence]:
    if _is_rationales(fields) or _is_sentence_numbers(fields):
        yield from (Evidence(id=document) for document in fields)
    elif all(key.isdecimal() and len(key) < 10 for key in fields):
        yield from _passages([fields[key] for key in sorted(fields, key=int)])
    elif isinstance(fields.get("content"), list) and "context" in fields:  # FEVEROUS
        yield from _passages(fields["content"])
    elif "answers" in fields:
        yield from _passages(fields["answers"])
    else:
        identity, text = lookup(fields, *PASSAGE_IDS), lookup(fields, *PASSAGE_TEXTS)
        url = read_text(lookup(fields, "url", "source_url"))
        if "answer" in fields:  # AVeriTeC words its evidence freely, so only the source can match
            yield Evidence(id=_page(url), text="" if url else read_text(fields["answer"]))
        elif find_column(fields, *PASSAGE_IDS, *PASSAGE_TEXTS, "url"):
            text = read_text(text)
            yield Evidence(id=read_id(identity) or ("" if text else _page(url)), text=text)
        else:
            raise InputError("a piece of evidence needs an id, a text or a url")


def _wiki_sentence(value: Any) -> tuple[Any, Any] | None:
    """Read FEVER's page and line. Two ids or a score may lead, and a text and a score follow."""
    match value:
        case (
            [str(page), int(line), *_]
            | [float(), str(page), int(line), *_]
            | [int() | None, int() | None, str(page), int(line), *_]
        ):
            return page, line
        case [str(page), str(digits), *rest] if _is_page_and_line(page, digits, rest):
            return page, int(digits)
        case [first, second, str(page), str(digits)] if _is_page_and_line(page, digits, []):
            return (page, int(digits)) if f"{first or 0}{second or 0}".isdecimal() else None
        case {"page": str(page), "line": place} | {"title": str(page), "sentence_id": place}:
            is_passage = find_column(value, *PASSAGE_IDS, *PASSAGE_TEXTS)
            return (page, place) if LINE.fullmatch(str(place)) and not is_passage else None
        case [None, None] | [_, _, None, None]:  # its gold for "not enough info"
            return None, None
    return None


def _is_page_and_line(page: str, digits: str, rest: list[Any]) -> bool:
    """["Page", "3"] is a sentence, where ["12", "3"] is two ids."""
    has_more_ids = any(isinstance(item, str) and " " not in item for item in rest)
    return bool(LINE.fullmatch(digits)) and not page.isdecimal() and not has_more_ids


def _is_sentence_numbers(fields: dict[str, Any]) -> bool:
    """Whether these are SciFact's rationales with no verdict: `{document: [sentence numbers]}`."""
    for item in fields.values():
        numbers = item.get("sentences") if isinstance(item, dict) else item
        if not isinstance(numbers, list) or not all(isinstance(number, int) for number in numbers):
            return False
    return True


def _is_scored(value: Any) -> bool:
    """Whether a value is [passage, score], as search libraries give their hits."""
    if not isinstance(value, list) or len(value) != 2:
        return False
    passage, score = value
    return isinstance(score, float) and not isinstance(passage, float)


def _is_scores(value: Any) -> bool:
    """Whether a value is {passage: score}, as in BEIR, and not a passage or ids keyed by rank."""
    if not isinstance(value, dict) or find_column(value, *PASSAGE_IDS, *PASSAGE_TEXTS):
        return False
    kinds = set(map(type, value.values()))
    ranks = ({str(first + number) for number in range(len(value))} for first in (0, 1))
    if kinds == {int} and set(value) in ranks:
        return False
    return bool(kinds) and kinds <= {int, float}


def _is_rationales(value: Any) -> bool:
    """Whether a value is SciFact's evidence: `{document: [{"label": …, "sentences": …}]}`."""
    if not isinstance(value, dict):
        return False
    for item in value.values():
        first = next(iter(as_list(item)), None)
        if not isinstance(first, dict) or "label" not in first or "text" in first:
            return False
    return True


def _is_no_help(item: Any) -> bool:
    label = item.get("evidence_label") if isinstance(item, dict) else None
    return isinstance(label, str) and class_name(label) == NOT_ENOUGH_INFO


def _page(text: str) -> str:
    """An address in its bare form; any other text as it is."""
    return bare_address(text) if text.startswith(("http://", "https://")) else text


def unpacked(value: Any) -> Any:
    """Parse a cell that holds JSON, a list as pandas or R prints it, or joined ids."""
    if not isinstance(value, str):
        return value
    if AVERITEC_QUESTION.search(value):
        pairs = (AVERITEC_QUESTION.split(pair) for pair in AVERITEC_PAIR.split(value))
        return [
            {"question": question, "answer": " ".join(answer).strip("\t")}
            for question, *answer in pairs
            if question.strip() or answer
        ]
    if (printed := printed_list(value)) is not None:  # Python would join ['a' 'b'] into one
        return printed
    if value.lstrip().startswith(("[", "{")):
        if len(value) > 2**20 or value.count("[") + value.count("{") > 200:
            raise InputError("a cell holds over 1 MiB or 200 lists and objects; use JSON Lines")
        for parse in (json.loads, lambda text: json.loads(json.dumps(ast.literal_eval(text)))):
            try:
                with warnings.catch_warnings(action="ignore"):  # about escapes that Python lacks
                    parsed = parse(value.strip())
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
            if fault := json_fault(parsed):
                raise InputError(f"holds {fault}")
            return parsed
    elif _JOINED_IDS.fullmatch(value) and "=" not in value:  # or it is an address's query
        return re.split("[;|]" if re.search("[;|]", value) else ",", value)
    return value


PASSAGE_COLUMNS = {
    "id": Field(" | ".join(PASSAGE_IDS)),
    "text": Field(" | ".join((*PASSAGE_TEXTS, "body")), is_list=True),
    "title": Field("title | article | headline"),
    "url": Field("url link"),
    "published_on": Field("published_on publish_date published_at | published | date"),
}


@dataclass(frozen=True, kw_only=True)
class Passage:
    text: str
    id: str = ""  # the library numbers a passage that has none
    title: str = ""
    url: str = ""
    published_on: date | None = None


def read_passages(source: Source, *, columns: Mapping[str, str] | None = None) -> Iterator[Passage]:
    """Stream a table of passages, or the evidence inside a test set such as Climate-FEVER.

    A row with no text is kept, so that rows keep their numbers. An unclear date is left out.
    """
    nested = Format("a test set's evidence", "claim evidence | claim evidences", rows=_inner)
    opened = open_table(source, "", PASSAGE_COLUMNS, columns, formats=[nested])
    with naming(file_name(source, "", "the passages")), opened as table:
        if not table.sample:
            raise InputError("it holds no records")
        table.choose(PASSAGE_COLUMNS, "text")
        read_day = table.date_reader("published_on", table.sample)
        for record in table.records():
            day = None
            with suppress(InputError):
                day = table.read(record, "published_on", lambda x: read_day(x) if x else None)
            with naming(record.where):
                yield Passage(
                    text=table.read(record, "text", _joined),
                    id=table.read(record, "id", read_id),
                    title=table.read(record, "title", read_filled),
                    url=table.read(record, "url", read_filled),
                    published_on=day,
                )


def _inner(records: Iterable[Record]) -> Iterator[Record]:
    for record in records:
        nested = lookup(record.fields, "evidences", "evidence")
        if isinstance(nested, list) and all(isinstance(item, dict) for item in nested):
            yield from (Record(record.where, item) for item in nested)
        else:
            yield record


def _joined(text: Any) -> str:
    """Read a text that may be a list of sentences, as SciFact's abstracts are."""
    return " ".join(map(read_text, text)) if isinstance(text, list) else read_filled(text)
