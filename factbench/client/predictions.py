"""An agent's answer as a test set scores it: in the set's own labels, with passages to rank."""

import json
from collections.abc import Collection

from factbench.client.answers import Json, read_answer
from factbench.client.verdicts import nearest_label

# A test set knows a piece of evidence by any of these fields.
PASSAGE_FIELDS = {
    *("id", "_id", "pid", "doc_id", "passage_id", "evidence_id", "target_idx"),
    *("text", "evidence", "passage", "content", "contents", "sentence", "abstract"),
    *("url", "answer", "answers", "line", "sentence_id"),
}


def read_prediction(result: object, labels: Collection[str]) -> Json:
    """Read what `check` returned about a claim of a test set that has these labels."""
    row = read_answer(result)
    if "truthiness" in row and row.get("verdict", "partial").lower() == "partial":
        row["verdict"] = nearest_label(row["truthiness"], labels)
    if "evidence" in row:
        row["evidence"] = list(map(_as_passage, row["evidence"]))
    return row


def _as_passage(evidence: Json) -> Json:
    """Give a text to evidence that has no id, text or url, since live it may be any object."""
    known = {name: value for name, value in evidence.items() if name.lower() in PASSAGE_FIELDS}
    if "line" in known and "page" not in evidence:
        del known["line"]
    if "sentence_id" in known and "title" not in evidence:
        del known["sentence_id"]
    if known and not any(isinstance(value, dict) for value in known.values()):
        return evidence
    quote = evidence.get("quote")
    return {"text": quote if isinstance(quote, str) else json.dumps(evidence, ensure_ascii=False)}
