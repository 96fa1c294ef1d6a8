"""What an answer or a reference cites: passages that can be matched, addresses and dates."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from claims.formats.addresses import addresses_in
from claims.formats.cells import lenient
from claims.formats.dates import read_date
from claims.formats.evidence import PASSAGE_COLUMNS, read_evidence, unpacked
from claims.formats.items import Citation, Evidence
from claims.formats.tables import lookup
from claims.text import is_web_address

REVIEW = "review"  # the type of the evidence that gives a verdict's own address
DATE_NAMES = (*PASSAGE_COLUMNS["published_on"].names.replace("|", " ").split(), "published_date")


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


def review_urls(pieces: Iterable[Mapping[str, Any]]) -> list[str]:
    """Pick out of a reference's evidence the addresses of the fact-checks that it came from."""
    urls = (piece.get("url") for piece in pieces if piece.get("type") == REVIEW)
    return [url for url in urls if isinstance(url, str) and is_web_address(url)]


def read_citations(cell: Any) -> tuple[Citation, ...]:
    """The citations in a file's cell of evidence, whatever its shape."""
    return citations_in(unpacked(cell))


def citations_in(value: Any) -> tuple[Citation, ...]:
    """Every address in a text or a JSON value, and each date that an object gives for itself."""
    return tuple(dict.fromkeys(_citations(value, published_on="")))


def _citations(value: Any, published_on: str) -> Iterator[Citation]:
    if isinstance(value, str):
        yield from (Citation(address, published_on) for address in addresses_in(value))
    elif isinstance(value, list):
        for item in value:
            yield from _citations(item, published_on)
    elif isinstance(value, dict):
        stated = lookup(value, *DATE_NAMES)
        if isinstance(stated, str) and (day := lenient(read_date)(stated)):
            published_on = day.isoformat()
            yield Citation(published_on=published_on)
        addresses_as_keys = [key for key in value if "/" in key]
        yield from _citations([*addresses_as_keys, *value.values()], published_on)


def _first(piece: Mapping[str, Any], *names: str) -> str:
    values = (piece.get(name) for name in names)
    texts = (str(value).strip() for value in values if isinstance(value, str | int))
    return next(filter(None, texts), "")
