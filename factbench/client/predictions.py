"""An agent's answer as a test set scores it: in the set's own labels, with passages to rank."""

import json
from collections.abc import Collection

from factbench.client.answers import Json, read_answer
from factbench.client.verdicts import nearest_label

# A test set knows a piece of evidence by any of these fields.
PASSAGE_FIELDS = {
    "id", "_id", "pid", "doc_id", "passage_id", "evidence_id", "target_idx", "url",
    "text", "evidence", "passage", "content", "contents", "sentence", "abstract", "answer",
}  # fmt: skip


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
    if _is_passage(evidence):
        return evidence
    quote = evidence.get("quote")
    return {"text": quote if isinstance(quote, str) else json.dumps(evidence, ensure_ascii=False)}


def _is_passage(evidence: object) -> bool:
    match evidence:
        case {"page": str(), "line": int()} | {"title": str(), "sentence_id": int()}:  # FEVER's
            return True
        case {"question": str(), "answers": list(answers)}:  # AVeriTeC's
            return all(isinstance(answer, str) or _is_passage(answer) for answer in answers)
        case dict():
            known = [value for name, value in evidence.items() if name.lower() in PASSAGE_FIELDS]
            return bool(known) and not any(isinstance(value, dict | list) for value in known)
    return False
