"""A system's output, as published or in any table. Nothing here sees the gold."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from claims.errors import InputError
from claims.formats.cells import unescape_cell
from claims.formats.files import Source, open_source, suffix
from claims.formats.records import Record, file_records
from claims.formats.values import is_missing, read_count, read_filled, read_text
from scoring.metrics.bare_answers import bare_answers
from scoring.metrics.evidence_fields import read_evidence, read_rationale_verdict
from scoring.metrics.fields import CLAIMS, IDS, Columns, file_name, header_names, naming
from scoring.metrics.free_text import final_answer
from scoring.metrics.gold_files import label_meanings, read_amount
from scoring.metrics.grades import read_grade
from scoring.metrics.items import Prediction
from scoring.metrics.labels import class_name
from scoring.metrics.prediction_columns import find_identity, find_own_columns

PREDICTION_COLUMNS = {
    "id": IDS,
    "claim": CLAIMS,
    "verdict": (
        *("predicted_label", "pred_label", "predicted_verdict", "pred_verdict", "prediction"),
        *("predicted", "pred", "predicted_class", "y_pred", "predictions", "preds"),
    ),
    "response": (
        *("llm_response", "llm_output", "model_response", "model_output", "model_answer"),
        *("response", "output", "completion", "generation", "answer"),
    ),
    "explanation": ("predicted_explanation", "pred_explanation", "pred_justification"),
    "reasoning": ("llm_think", "reasoning", "reasoning_trace", "thinking"),
    "evidence": ("predicted_evidence", "pred_evidence", "retrieved_evidence", "retrieved"),
    "effort": ("effort", "reasoning_tokens", "tokens", "total_tokens", "seconds"),
    "grade": ("ecs", "ecs_grade"),
}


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
        with open_source(source) as file:  # once, since it may be a pipe
            records = bare_answers(file, expect)
            records = records or list(file_records(file, suffix(source, name), expect))
        found = Columns(records, PREDICTION_COLUMNS, chosen)
        find_own_columns(records, found)
        find_identity(records, found)
        predictions = [_prediction(record, found, meanings) for record in records]
    return [replace(item, where=f"{title}: {item.where}") for item in predictions]


def _prediction(record: Record, found: Columns, meanings: Mapping[str, str]) -> Prediction:
    response = found.prose(record, "response")
    answer = final_answer(response)
    if "llm_response_parse" in record.fields:
        parsed = record.fields["llm_response_parse"]
        with naming(f"{record.where}: llm_response_parse"):
            answer = parsed if isinstance(parsed, str) else read_text(parsed)
    verdict: str | None
    if found.names["verdict"]:
        verdict = found.read(record, "verdict", read_filled) or answer
    elif found.names["response"]:
        verdict = answer
    else:
        verdict = found.read(record, "evidence", read_rationale_verdict)
    if verdict and meanings:
        verdict = meanings.get(class_name(verdict), verdict)
    counts_tokens = "token" in (found.names["effort"] or "").lower()
    return Prediction(
        id=unescape_cell(found.id(record)),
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
    return "\n".join(map(str, steps)) if isinstance(steps, list) else read_filled(steps)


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
