"""A system's output, as published or in any table. Nothing here sees the gold."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from claims.errors import InputError
from claims.formats.cells import unescape_cell
from claims.formats.decoding import Text
from claims.formats.files import Source, open_source
from claims.formats.json_records import checked_record
from claims.formats.problems import refuse
from claims.formats.records import Record, is_binary_table, read_records
from claims.formats.values import is_missing, read_count, read_text
from scoring.metrics.evidence_fields import read_evidence, read_rationale_verdict
from scoring.metrics.fields import CLAIMS, IDS, Columns, file_name, header_names, naming
from scoring.metrics.free_text import final_answer
from scoring.metrics.gold_files import GOLD_LABELS, label_meanings, read_amount
from scoring.metrics.grades import read_grade
from scoring.metrics.items import Prediction
from scoring.metrics.labels import class_name

PREDICTION_COLUMNS = {
    "id": IDS,
    "claim": CLAIMS,
    "verdict": (
        *("predicted_label", "pred_label", "predicted_verdict", "pred_verdict", "prediction"),
        *("predicted", "pred"),
    ),
    "response": ("llm_response", "llm_output", "response", "output", "answer"),
    "explanation": ("predicted_explanation", "pred_explanation", "pred_justification"),
    "reasoning": ("llm_think", "reasoning", "reasoning_trace", "thinking"),
    "evidence": ("predicted_evidence", "pred_evidence", "retrieved_evidence", "retrieved"),
    "effort": ("effort", "reasoning_tokens", "tokens", "total_tokens", "seconds"),
    "grade": ("ecs", "ecs_grade"),
}
# A file may repeat the gold under these names, so they are taken only where it does not.
_SHARED_WITH_GOLD = {
    "explanation": ("explanation", "justification"),
    "evidence": ("evidence", "evidences", "evidence_ids"),
}
_SYSTEM_VERDICT = re.compile(r"(?i)(.+?)[ _-](?:veracity|verdict|label|prediction|pred)")
_NOT_SYSTEMS = {"gold", "true", "claim", "evidence", "original", "human", "reference"}


def read_predictions(
    source: Source,
    *,
    name: str = "",
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
) -> list[Prediction]:
    """Read a run from a path or bytes. `columns` and `labels` are as for `read_gold`."""
    chosen, meanings = columns or {}, label_meanings(labels or {})
    title = file_name(source, name, "the predictions")
    with naming(title):
        expect = [*header_names(PREDICTION_COLUMNS, chosen), "verdict", "label"]
        records = _bare_rankings(source) or list(read_records(source, name=name, expect=expect))
        found = Columns(records, PREDICTION_COLUMNS, chosen)
        _find_own_columns(found)
        predictions = [_prediction(record, found, meanings) for record in records]
    return [replace(item, where=f"{title}: {item.where}") for item in predictions]


def _bare_rankings(source: Source) -> list[Record]:
    """TrendFact's retrieval file: for each claim in order, an array of texts."""
    with open_source(source) as file:
        if is_binary_table(file) or not re.match(r"\s*\[\s*\[", (text := Text(file)).start()):
            return []
        try:
            rankings = json.loads(text.whole())
        except (ValueError, RecursionError):
            return []  # read_records says what is wrong
    if any(header in rankings[0] for header in ("id", "claim_id", "claim")):
        return []
    records = (
        checked_record(f"record {number}", {"retrieved": ranking}, refuse)
        for number, ranking in enumerate(rankings, 1)
    )
    return [record for record in records if record]


def _find_own_columns(found: Columns) -> None:
    """Tell the system's columns from any copy of the gold beside them."""
    names = found.names
    is_trendfact = bool(found.find("llm_response", "llm_response_parse"))
    if found.present == ["text"] and not names["verdict"]:  # a bare JSON array of answers
        names["claim"], names["response"] = None, "text"
    names["response"] = names["response"] or found.find("llm_response_parse")
    names["verdict"] = names["verdict"] or found.find("verdict") or _system_verdict(found)
    if not names["verdict"] and not names["response"]:
        names["verdict"] = found.find("label", "claim_label", "veracity")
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


def _system_verdict(found: Columns) -> str | None:
    """A column such as `gpt4_veracity`."""
    matches = filter(None, map(_SYSTEM_VERDICT.fullmatch, found.present))
    candidates = [match[0] for match in matches if match[1].lower() not in _NOT_SYSTEMS]
    if len(candidates) > 1:
        raise InputError(f"{' and '.join(candidates[:5])} could each be the verdict; name one")
    return candidates[0] if candidates else None


def _prediction(record: Record, found: Columns, meanings: Mapping[str, str]) -> Prediction:
    response = found.prose(record, "response")
    answer = final_answer(response)
    if "llm_response_parse" in record.fields:
        parsed = record.fields["llm_response_parse"]
        with naming(f"{record.where}: llm_response_parse"):
            answer = parsed if isinstance(parsed, str) else read_text(parsed)
    verdict: str | None
    if found.names["verdict"]:
        verdict = found.text(record, "verdict") or answer
    elif found.names["response"]:
        verdict = answer
    else:
        verdict = found.read(record, "evidence", read_rationale_verdict)
    if verdict and meanings:
        verdict = meanings.get(class_name(verdict), verdict)
    counts_tokens = "token" in (found.names["effort"] or "").lower()
    return Prediction(
        id=unescape_cell(found.text(record, "id")),
        claim=unescape_cell(found.text(record, "claim")),
        verdict=verdict,
        explanation=found.prose(record, "explanation") or answer,
        reasoning=found.read(record, "reasoning", _joined) or _thinking(response),
        evidence=found.read(record, "evidence", read_evidence) if found.names["evidence"] else None,
        effort=found.read(record, "effort", _tokens if counts_tokens else read_amount),
        grade=found.read(record, "grade", _grade),
        where=record.where,
    )


def _joined(steps: Any) -> str:
    return "\n".join(map(str, steps)) if isinstance(steps, list) else read_text(steps)


def _thinking(response: str) -> str:
    return response.rpartition("</think>")[0].replace("<think>", "").strip()


def _tokens(value: Any) -> float | None:
    """Tokens are whole, so "1.200" and "1,200" are the same; seconds are not."""
    if isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", value.strip()):
        return read_count(value)
    return read_amount(value)


def _grade(value: Any) -> int | None:
    if is_missing(value):
        return None
    if (grade := read_grade(read_text(value))) is None:
        raise InputError(f"{str(value)[:40]!r} is not a grade from 1 to 5")
    return grade
