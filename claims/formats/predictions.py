"""A system's output, as published or in any table. Nothing here sees the gold."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from claims.errors import InputError
from claims.formats.annotation_tools import TOOLS
from claims.formats.cells import (
    is_missing,
    lenient,
    read_amount,
    read_cost,
    read_filled,
    read_fraction,
    read_id,
    read_prose,
    read_text,
    read_tokens,
    unescape_cell,
)
from claims.formats.citations import read_citations
from claims.formats.claim_fields import holds_words
from claims.formats.columns import Cells, Field, Table, is_key, log, open_table
from claims.formats.evidence import read_evidence, read_questions, read_rationale_verdict, unpacked
from claims.formats.files import Source, file_name
from claims.formats.free_text import (
    NOT_AN_ANSWER,
    final_answer,
    is_rival_verdict,
    read_free_verdict,
    thinking_of,
)
from claims.formats.gold import GOLD_LABELS, ID, OTHER_ID, as_packaged
from claims.formats.items import CHECKED_ROWS, Prediction, read_grade
from claims.formats.known import Format
from claims.formats.model_logs import LOGS, message_text
from claims.formats.problems import naming, quoted
from claims.formats.tables import Record, dig, paths
from claims.formats.verdicts import LONGEST_LABEL, Meanings, holds_verdicts, read_verdict

SYSTEM = re.compile(r"(?i)(.+?)[ _-](?:veracity|verdict|label|prediction|pred)")
ID_NAME = re.compile(r"(?i:.*[ _.-]id)|.*[a-z]I[dD]")
GOLD_NAME = re.compile(NOT_AN_ANSWER, re.IGNORECASE)
CODE = re.compile(r"[A-Za-z]+[_:-]?\d[\w-]*")
INDEX_NAME = re.compile(r"(?i)column 1|unnamed: 0|x|\.\.\.1|index|row|no\.?|#|__index_level_0__")
PROMPT_NAME = re.compile(
    r"(?i)(?:user|full|model)?[ _]?(?:prompt|inputs?|instruction|messages)(?:[ _]text)?"
)
STOP_NAME = re.compile(r"(?i)(?:(?:finish|stop|done)[ _]?reason|incomplete_details\.reason)$")
CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_length", "incomplete"}
CUT_OFF |= {"model_context_window_exceeded", "content_filter"}
# A task's package holds a run just as `Prediction` does.
PACKAGED_RUN = Format("a task's package", "grade effort reasoning questions columns verdict")

VERDICT = Field(
    "predicted_label pred_label predicted_verdict pred_verdict"
    " | prediction predicted pred predicted_class y_pred predictions preds",
    loose="verdict | *_veracity *_verdict *_label *_prediction *_pred",
    rival=is_rival_verdict,
    never=f"{NOT_AN_ANSWER}|label$",
    is_answer=True,
)
PREDICTION_COLUMNS = {
    "id": ID,
    "claim": Field("claim claim_text | statement | text"),
    "prompt": Field(is_list=True),
    "reasoning": Field("llm_think | reasoning | reasoning_trace | thinking", is_list=True),
    "verdict": VERDICT,
    "response": Field(
        "llm_response | llm_output model_response model_output model_answer"
        " | response output completion generation generated_text predict | answer"
        " | llm_response_parse"
    ),
    "explanation": Field("predicted_explanation pred_explanation pred_justification"),
    "evidence": Field(
        "predicted_evidence pred_evidence | retrieved_evidence retrieved doc_ids"
        " | predicted_sentences | evi",
        is_list=True,
    ),
    "questions": Field("string_evidence | questions", is_list=True),
    "citations": Field("citations cited_urls", is_list=True),
    "confidence": Field("confidence"),
    "tokens": Field("tokens | total_tokens"),
    "cost": Field("cost | cost_usd"),
    "seconds": Field("seconds"),
    "effort": Field("effort | reasoning_tokens"),
    "grade": Field("ecs ecs_grade"),
}
# Result files often repeat the gold under these names, so they are taken only where it is not.
LABEL = Field(
    loose="label claim_label veracity",
    rival=lambda name, cells, labels: (
        not GOLD_NAME.match(name) and is_rival_verdict(name, cells, labels)
    ),
    never="gold|true|actual",
)
SHARED = {"explanation": "explanation justification", "evidence": "evidence evidences evidence_ids"}


def read_predictions(
    source: Source,
    *,
    name: str = "",
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    gold_columns: Collection[str] = (),
) -> list[Prediction]:
    """Read a run, or raise an InputError that names what is wrong or unclear in it.

    Args:
        source: A path, or the file's bytes.
        name: What to call the file in messages.
        columns: The column for any of `PREDICTION_COLUMNS`, as in `{"verdict": "mine"}`.
        labels: What the file's labels mean, as in `{"1": "supported"}`.
        gold_columns: The test set's own names, under which a run may hold a copy of it.

    Example:
        predictions = read_predictions("run.jsonl", columns={"verdict": "mine"})
    """
    title, meanings = file_name(source, name, "the predictions"), Meanings(labels)
    fields = PREDICTION_COLUMNS | {"verdict": Field(f"{VERDICT.names} verdict label")}
    formats, option = (PACKAGED_RUN, *LOGS, *TOOLS), "--prediction-column"
    opened = open_table(source, name, fields, columns, formats=formats, option=option)
    with naming(title), opened as table:
        if not table.sample:
            raise InputError("it holds no records")
        if table.format is PACKAGED_RUN and not columns:
            return [_packaged(record, meanings, title) for record in table.records()]
        _choose_unnamed(table, meanings)
        table.choose(PREDICTION_COLUMNS)
        _choose_shared(table)
        _refuse_a_copy(table, gold_columns)
        _choose_identity(table)
        return _predictions(table, meanings, title)


def _predictions(table: Table, meanings: Meanings, title: str) -> list[Prediction]:
    prompts = _prompt_columns(table)
    predictions: list[Prediction] = []
    cut_off = []
    for record in table.records():
        prediction = _prediction(record, table, meanings=meanings, title=title, prompts=prompts)
        if prediction.columns and len(predictions) < CHECKED_ROWS:
            prediction = replace(prediction, columns=_texts(record) | dict(prediction.columns))
        reasons = CUT_OFF.intersection(_stop_reasons(record))
        if reasons and _is_draft(prediction, record, table):
            cut_off.append(f"{record.where} ({min(reasons)})")
            prediction = replace(prediction, verdict="", explanation="")
        predictions.append(prediction)
    if cut_off:
        message = "%s: replies that were cut off count as missing: %d, such as at %s."
        log.warning(message, title, len(cut_off), cut_off[0])
    replies = [one.explanation for one in predictions if one.explanation]
    if "explanation" not in table.columns and all(map(_is_bare, replies)):  # they explain nothing
        return [replace(one, explanation="") for one in predictions]
    return predictions


def _prompt_columns(table: Table) -> list[str]:
    """Return the columns that say what the system was asked, unless it is always the same."""
    if "prompt" in table.chosen:
        return [table.columns["prompt"]] if "prompt" in table.columns else []
    prompts = []
    for column in table.unused():
        if PROMPT_NAME.fullmatch(column):
            texts = [message_text(record.fields.get(column)) for record in table.sample]
            if holds_words(texts) and len(set(texts)) > len(texts) / 2:
                prompts.append(column)
    return prompts


def _texts(record: Record) -> dict[str, str]:
    """Return every text of a record, however long or deep, since any may quote its claim."""
    found = {p: dig(record.fields, p) for cell in record.fields.items() for p in paths(*cell)}
    # A path leads only to a chat's first message, and the claim is in the user's last.
    for chat in [path.removesuffix(".0.role") for path in found if path.endswith(".0.role")]:
        asked = [one for one in dig(record.fields, chat) if dig(one, "role") == "user"]
        found[chat] = message_text(asked[-1:])
    return {path: cell for path, cell in found.items() if isinstance(cell, str)}


def _stop_reasons(record: Record) -> Iterator[str]:
    """Yield why the model stopped writing. A log may say so only of the replies that it cut off."""
    for name, cell in record.fields.items():
        if isinstance(cell, str) and cell.startswith("{") and "reason" in cell.lower():
            cell = lenient(unpacked)(cell)
        for path in filter(STOP_NAME.search, paths(name, cell)):
            # An enum is printed with its class's name, as in FinishReason.MAX_TOKENS.
            yield str(dig({name: cell}, path)).lower().rpartition(".")[2]


def _is_draft(prediction: Prediction, record: Record, table: Table) -> bool:
    """Whether the verdict of a reply that was cut off might yet have changed.

    A model that is allowed one word or letter is always cut off, and has still answered. A verdict
    that a script took out of a longer reply is no more final than that reply.
    """
    reply = table.read(record, "response", read_prose).strip()
    is_one_word = len(reply.split()) <= 1 or _is_bare(final_answer(reply))
    return not (is_one_word and _is_bare(prediction.verdict))


def _is_bare(answer: str | None) -> bool:
    """Whether an answer is a verdict's word or number and nothing more."""
    answer = (answer or "").strip()
    return len(answer) <= LONGEST_LABEL and (answer.isdecimal() or bool(read_verdict(answer)))


def _packaged(record: Record, meanings: Meanings, title: str) -> Prediction:
    """Read a line of a task's package, without its grade, which the task's board ignored too."""
    answer = as_packaged(record, Prediction)
    verdict = answer.verdict and meanings.of(answer.verdict)
    return replace(answer, verdict=verdict, grade=None, where=f"{title}: {record.where}")


def _choose_unnamed(table: Table, meanings: Meanings) -> None:
    """Answers with no header: one a line, in a JSON array or by id, or each beside its id."""
    if table.columns.keys() & {"verdict", "response"}:
        return
    present, texts = list(table.present), table.cells("text")[:50]
    if present == ["line"]:
        first = table.cells("line")[:1]
        if holds_verdicts(first) or first[0].isdecimal() or " " in first[0]:
            table.columns["verdict"] = "line"
    elif present == ["text"] or (present == ["id", "text"] and holds_verdicts(texts)):
        table.columns["response"] = "text"
    table.choose_unnamed("verdict", meanings)


def _refuse_a_copy(table: Table, gold_columns: Collection[str]) -> None:
    """Refuse to guess if the chosen column may be a copy of the gold, and another the answers."""
    name = "verdict" if "verdict" in table.columns else "response"
    column = table.columns.get(name)
    if not column or name in table.chosen or table.format in LOGS:
        return
    cells, is_shared = table.cells(column), column in gold_columns
    if is_shared or (name == "response" and holds_verdicts(cells)):
        unused = (c for c in table.unused_paths() if c not in gold_columns)
        others = [c for c in unused if not GOLD_NAME.match(c)]
        others = [other for other in others if is_shared or other.lower() != "label"]
        if rivals := [c for c in others if is_rival_verdict(c, table.cells(c), cells)]:
            table.refuse_rivals(name, [column, *rivals])


def _choose_shared(table: Table) -> None:
    """Tell the system's columns from any copy of the gold beside them."""
    if "response" not in table.columns:
        table.choose({"verdict": LABEL})
    verdict = table.columns.get("verdict")
    gold = table.find(*GOLD_LABELS.split(), "influence_score")
    system = SYSTEM.fullmatch(verdict or "")
    for name, shared in SHARED.items():
        is_copy = gold not in (None, verdict) or table.format in LOGS
        if name == "explanation" and table.find("llm_response", "llm_response_parse"):
            is_copy = True  # TrendFact's result files keep the gold's explanation
        if table.find(*(f"gold_{one}" for one in shared.split())):
            is_copy = False  # the gold has a column of its own
        own = [f"{system[1].replace(' ', '_')}_{one}" for one in shared.split()] if system else []
        names = " | ".join(own + ([] if is_copy else shared.split()))
        table.choose({name: Field(names, is_list=name == "evidence")})
    if gold not in (None, verdict) and "questions" not in table.chosen:
        table.columns = {name: c for name, c in table.columns.items() if c != "questions"}
        table.fields["questions"] = Field(is_list=True)
    if not table.columns.keys() & {"verdict", "response", "explanation", "evidence"}:
        table.lacks("verdict")


def _choose_identity(table: Table) -> None:
    """Choose the column of ids, for a file that has no column of claims.

    With no ids either, rows are matched by position. So a file is refused if one of its columns
    suggests that its rows are in another order.
    """
    if "claim" in table.columns or "id" in table.chosen:
        return
    table.choose({"id": OTHER_ID})
    if "id" in table.columns or len(table.sample) == 1 or _prompt_columns(table):
        return
    for column in table.unused_paths():
        cells = table.cells(column)
        is_index = INDEX_NAME.fullmatch(column) or all(map(CODE.fullmatch, cells))
        if is_key(cells) and (ID_NAME.fullmatch(column) or (is_index and not _ascends(cells))):
            raise InputError(
                f"it has no id or claim, and {quoted(column)} suggests that its rows may be in "
                f"another order than the test set's; add {table.advice('id', column)} if the test "
                f"set has the same ids, or {table.option} id= to match by position"
                f"\n  {table.shown(column)}"
            )


def _ascends(cells: Cells) -> bool:
    return list(cells) == sorted(cells, key=lambda cell: (len(cell), cell))


def _prediction(
    record: Record, table: Table, *, meanings: Meanings, title: str, prompts: list[str]
) -> Prediction:
    has = table.columns
    is_settled = "claim" in has or "prompt" in table.chosen or table.chosen.get("id") == ""
    with naming(record.where):
        response = table.read(record, "response", read_prose)
        answer = final_answer(response)
        if (parsed := record.fields.get("llm_response_parse", answer)) is not answer:
            answer = parsed if isinstance(parsed, str) else read_text(parsed)
        verdict: str | None = table.read(record, "verdict", read_filled) or answer
        if not has.keys() & {"verdict", "response"}:
            verdict = table.read(record, "evidence", read_rationale_verdict)
        evidence = table.read(record, "evidence", read_evidence) if "evidence" in has else None
        effort = next((name for name in ("effort", "tokens", "seconds") if name in has), "effort")
        is_count = "token" in has.get(effort, "").lower()
        return Prediction(
            id=unescape_cell(table.read(record, "id", read_id)),
            claim=unescape_cell(table.read(record, "claim", read_text)),
            verdict=verdict and _meant(verdict, meanings),
            truthiness=lenient(read_fraction)(record.fields.get("truthiness")),
            explanation=table.read(record, "explanation", read_prose) or answer,
            reasoning=table.read(record, "reasoning", _joined) or thinking_of(response),
            evidence=evidence,
            citations=table.read(record, "evidence", read_citations)
            + table.read(record, "citations", read_citations),
            questions=table.read(record, "evidence", read_questions)
            + table.read(record, "questions", partial(read_questions, texts=True)),
            effort=table.read(record, effort, read_tokens if is_count else read_amount),
            # "high", 85 and a logit are no probability, and need not stop a run.
            confidence=table.read(record, "confidence", lenient(read_fraction)),
            tokens=table.read(record, "tokens", read_tokens),
            cost=table.read(record, "cost", read_cost),
            seconds=table.read(record, "seconds", read_amount),
            grade=table.read(record, "grade", _grade),
            columns={} if is_settled else record.short_cells(),
            prompt=message_text([dig(record.fields, column) for column in prompts]),
            where=f"{title}: {record.where}",
        )


def _meant(answer: str, meanings: Meanings) -> str:
    """Apply the user's labels to an answer, or to the verdict that its prose arrives at."""
    if not meanings.given or meanings.of(answer) != answer:
        return meanings.of(answer)
    verdict = read_free_verdict(answer) or ""
    return meanings.given.get(verdict, answer)


def _joined(steps: Any) -> str:
    return "\n".join(map(str, steps)) if isinstance(steps, list) else read_filled(steps)


def _grade(value: Any) -> int | None:
    if is_missing(value):
        return None
    if (grade := read_grade(read_text(value))) is None:
        raise InputError(f"{str(value)[:40]!r} is not a grade from 1 to 5")
    return grade
