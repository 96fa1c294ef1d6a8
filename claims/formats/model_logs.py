"""What evaluation harnesses and batch APIs write of a model's run.

A log holds the prompt and the gold too. The prompt only checks which claim a reply is to.
"""

import math
import re
from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import Any

from claims.errors import InputError
from claims.formats.cells import as_list, read_id, read_number
from claims.formats.free_text import final_answer
from claims.formats.known import LIST, Fields, Format, Records, objects_in
from claims.formats.problems import naming
from claims.formats.tables import Record, dig, lookup
from claims.formats.verdicts import read_verdict

CHOSEN_LETTER = re.compile(r"(?im)(?:\bANSWER[\s*]*:|\A)[\s*($]*([A-Z])[*$]*(?:[.)]|[ \t]*$)")
LETTERED_OPTION = re.compile(r"(?:^|\s)\(?([A-Z])[.):] +(.+?)(?=\s+\(?[A-Z][.):] |$)", re.MULTILINE)


def message_text(content: Any) -> str:
    """Return the words of a chat's messages or of one's parts. Reasoning is a part with no text."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(message_text, content)))
    if isinstance(content, dict):
        return message_text(content.get("text") or content.get("content"))
    return content if isinstance(content, str) else ""


def _inspect(records: Records) -> Iterator[Record]:
    for record in records:
        sample = record.fields
        if read_id(sample.get("epoch")) not in ("", "1"):
            raise InputError("the log answers each claim in several epochs; run it with --epochs 1")
        reply = message_text(
            dig(sample, "output.completion") or dig(sample, "output.choices.0.message")
        )
        options = dict(zip(ascii_uppercase, as_list(sample.get("choices")), strict=False))
        letters = CHOSEN_LETTER.findall(final_answer(reply))
        fields = {
            "id": sample.get("id"),
            "input": message_text(sample.get("input")),
            "completion": reply,
            "choice": options.get(letters[-1].upper()) if letters else None,
            "stop_reason": dig(sample, "output.choices.0.stop_reason"),
            "total_tokens": dig(sample, "output.usage.total_tokens"),
            "total_time": sample.get("total_time"),
        }
        yield Record(record.where, fields)


def _lm_eval(records: Records) -> Iterator[Record]:
    """Merge lm-eval's lines, one for each document and filter, into a column for each filter."""
    documents: dict[str, Record] = {}
    for record in records:
        sample, column = record.fields, f"filter.{record.fields.get('filter', 'none')}"
        doc = sample["doc"] if isinstance(sample.get("doc"), dict) else {}
        id_ = lookup(doc, "claim_id", "id", default=sample.get("doc_id"))
        requests = _requests(sample.get("arguments"))
        asked = lookup(doc, "claim", "statement") or [request[0] for request in requests[:1]]
        fields = {"id": id_, "doc": doc, "prompt": message_text(asked)}
        with naming(record.where):
            answers = documents.setdefault(str(sample.get("doc_id")), Record(record.where, fields))
            if column in answers.fields:
                raise InputError("its doc_id is repeated; give each task's samples on their own")
            answers.fields[column] = _likeliest(sample.get("filtered_resps"), requests)
    return iter(documents.values())


def _requests(arguments: Any) -> list[list[Any]]:
    """Return each prompt with its continuation. Older releases write them as plain pairs."""
    if isinstance(arguments, dict):
        arguments = [list(request.values()) for request in objects_in(list(arguments.values()))]
    return [one for one in as_list(arguments) if isinstance(one, list) and len(one) > 1]


def _likeliest(replies: Any, requests: Sequence[list[Any]]) -> Any:
    """Pick the answer to a multiple choice: the option with the highest log-likelihood."""
    if not (isinstance(replies, list) and len(replies) > 1 and isinstance(replies[0], list)):
        return replies
    # The options are scored again with no prompt, if mutual information is asked for.
    scored = [
        (_log_likelihood(dig(reply, "0")), str(prompt), str(option).strip())
        for reply, (prompt, option, *_) in zip(replies, requests, strict=False)
        if prompt
    ]
    if not scored:
        raise InputError("it scores several options, and has no `arguments` that say which")
    _, prompt, option = max(scored, key=lambda one: one[0])
    return dict(LETTERED_OPTION.findall(prompt)).get(option.strip("()."), option)


def _log_likelihood(cell: Any) -> float:
    return -math.inf if cell == "-inf" else read_number(cell)


def _batch(records: Records) -> Iterator[Record]:
    """Read the replies in a provider's batch output. A request that failed has none."""
    for record in records:
        body = dig(record.fields, "response.body") or dig(record.fields, "result.message")
        messages = [x for x in objects_in(dig(body, "output")) if x.get("type") == "message"]
        reply = dig(body, "choices.0.message") or dig(body, "choices.0") or messages[-1:] or body
        stops = ("choices.0.finish_reason", "stop_reason", "status")
        fields: Fields = {
            "custom_id": record.fields.get("custom_id"),
            "reply": message_text(reply),
            "stop_reason": next(filter(None, (dig(body, path) for path in stops)), None),
            "total_tokens": dig(body, "usage.total_tokens") or _anthropics_tokens(body),
        }
        yield Record(record.where, fields)


def _anthropics_tokens(body: Any) -> int | None:
    """Add up an Anthropic reply's tokens. It has no total, and counts cached input separately."""
    kinds = ("input", "cache_creation_input", "cache_read_input", "output")
    counts = (dig(body, f"usage.{kind}_tokens") for kind in kinds)
    return sum(count for count in counts if isinstance(count, int)) or None


def _is_a_batch(sample: Sequence[Record]) -> bool:
    marks = ("response.body", "result.message")
    return any("custom_id" in one.fields and dig(one.fields, x) for one in sample for x in marks)


def _ids_and_verdicts(records: Records) -> Iterator[Record]:
    for record in records:
        id_, _, verdict = " ".join(str(record.fields["line"]).split()).partition(" ")
        yield Record(record.where, {"id": id_, "verdict": verdict})


def _holds_ids_and_verdicts(sample: Sequence[Record]) -> bool:
    return LIST.fits(sample) and all(
        any(map(str.isdigit, row.fields["id"])) and read_verdict(row.fields["verdict"])
        for row in _ids_and_verdicts(sample)
    )


LOGS = (
    Format(
        "Inspect log",
        "epoch target output",
        {"verdict": "choice", "response": "completion", "seconds": "total_time"},
        _inspect,
    ),
    Format(
        "lm-evaluation-harness samples",
        "filtered_resps doc_id",
        {"verdict": "", "response": "filter.*"},
        _lm_eval,
    ),
    Format(
        "batch results",
        _is_a_batch,
        {"id": "custom_id", "verdict": "", "response": "reply"},
        _batch,
    ),
    Format("ids and verdicts", _holds_ids_and_verdicts, rows=_ids_and_verdicts),
)
