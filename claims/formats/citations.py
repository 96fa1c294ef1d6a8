"""The evidence that a live answer or a reference cites, as passages that can be matched."""

from collections.abc import Iterable, Mapping
from typing import Any

from claims.formats.evidence import read_evidence
from claims.formats.items import Evidence

REVIEW = "review"  # the type of the evidence that gives a verdict's own address


def cited_evidence(pieces: Iterable[Mapping[str, Any]]) -> tuple[Evidence, ...]:
    """Read JSON objects such as `{"url": …, "quote": …}`, keeping their order.

    A passage is known by its `url`, or else its `id`, and by its `quote` or `text`. An object with
    none of them is a note. A fact-check's own address is no evidence, since it is the answer.
    """
    passages = []
    for piece in pieces:
        source, words = _first(piece, "url", "id"), _first(piece, "quote", "text")
        if (source or words) and piece.get("type") != REVIEW:
            addresses = read_evidence([source])
            passages.append(Evidence(id=addresses[0].id if addresses else "", text=words))
    return tuple(passages)


def _first(piece: Mapping[str, Any], *names: str) -> str:
    values = (piece.get(name) for name in names)
    texts = (str(value).strip() for value in values if isinstance(value, str | int))
    return next(filter(None, texts), "")
