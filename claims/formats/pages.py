"""A web page's title, date, main text and ClaimReviews. Nothing is fetched."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any

from claims.formats.claim_reviews import find_reviews, language_tag, nodes, text_of
from claims.formats.dates import published_time
from claims.formats.deadline import in_time
from claims.formats.found import FoundClaim
from claims.formats.json_records import DECODER
from claims.formats.markup import (
    Element,
    decode_markup,
    one_line,
    paragraphs,
    parse_html,
    web_address,
)

FURNITURE = (
    *("title", "script", "style", "noscript", "template", "svg", "iframe", "nav", "aside"),
    *("header", "footer", "figure", "button", "select", "textarea", "dialog"),
)
BLANK = "template"
VALUE_ATTRIBUTES = {"a": "href", "link": "href", "time": "datetime", "data": "value"}


@dataclass(frozen=True)
class Page:
    title: str  # on a fact-check, the checker's headline and not the claim
    url: str  # the canonical address, if the page gives one
    published_at: datetime | None
    language: str
    text: str  # paragraphs, with a blank line between them
    reviews: list[FoundClaim]


def read_page(content: bytes, *, url: str = "", charset: str = "") -> Page:
    """`url` is where the page came from, and `charset` the encoding that its server named."""
    return in_time(partial(_read_page, url=url, charset=charset), content)


def _read_page(content: bytes, url: str, charset: str) -> Page:
    root = parse_html(decode_markup(content, charset))
    meta = {
        (tag.get("property") or tag.get("name") or "").lower(): tag.get("content", "")
        for tag in root.iter("meta")
    }
    data = [*_json_ld(root), _microdata(root, {})]
    dates = [
        meta.get("article:published_time", ""),
        *islice(
            (text_of(node["datePublished"]) for node in nodes(data) if "datePublished" in node), 1
        ),
        meta.get("date", ""),
        *(tag.get("datetime", "") for tag in islice(root.iter("time"), 1)),
    ]
    canonical = root.find(".//link[@rel='canonical']")
    language = language_tag(root.get("lang", ""))
    reviews = {review.text: review for review in reversed(list(find_reviews(data, "")))}
    for number, review in enumerate(reversed(reviews.values()), 1):
        review.where, review.language = f"review {number}", review.language or language
    return Page(
        title=one_line(
            meta.get("og:title") or root.findtext(".//title") or root.findtext(".//h1") or ""
        ),
        url=web_address("" if canonical is None else canonical.get("href", ""), url) or url,
        published_at=next(filter(None, map(published_time, dates)), None),
        language=language,
        text=_main_text(root),
        reviews=[review for review in reversed(reviews.values()) if review.text],
    )


def _json_ld(root: Element) -> list[Any]:
    blocks = []
    for script in root.iter("script"):
        if "ld+json" in script.get("type", "").lower():
            text = (
                (script.text or "")
                .lstrip(" \t\r\n/*<!-")
                .removeprefix("[CDATA[")
                .lstrip(" \t\r\n/*")
            )
            with suppress(ValueError, RecursionError):  # one broken block must not hide the rest
                blocks.append(DECODER.raw_decode(text)[0])
    return blocks


def _microdata(element: Element, item: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """Add the properties below an element to `item`, in JSON-LD's shape."""
    for child in element:  # the parser keeps a tree under 256 levels deep
        names = child.get("itemprop", "").split()[:1]
        if child.get("itemscope") is not None:
            item.setdefault("".join(names), []).append(_microdata(child, {}))
            continue
        if names and names[0] not in item:
            value = child.get("content") or child.get(VALUE_ATTRIBUTES.get(child.tag, "content"))
            item[names[0]] = [value or " ".join(map(str, islice(child.itertext(), 50)))[:20_000]]
        _microdata(child, item)
    return item


def _main_text(root: Element) -> str:
    """The prose of the part that the page marks as its article. This takes the tree apart."""
    _blank(filter(_is_furniture, root.iter()))
    _blank(filter(_is_only_a_link, root.iter("li", "p")))
    for path in (".//*[@itemprop='articleBody']", ".//article", ".//main"):
        parts = ["\n\n".join(paragraphs(part)) for part in islice(root.iterfind(path), 20)]
        if any(parts):
            return max(parts, key=len)
    return "\n\n".join(paragraphs(root))


def _blank(elements: Iterable[Element]) -> None:
    """Removing them would leave runs of text nodes, which lxml joins in quadratic time."""
    for element in list(elements):
        element.clear(keep_tail=True)  # type: ignore[call-arg]  # the stubs lack it
        element.tag = BLANK


def _is_furniture(element: Element) -> bool:
    if element.tag in ("html", "body"):  # some pages hide themselves until a script has run
        return False
    hidden = element.get("hidden") is not None or element.get("role") in ("navigation", "dialog")
    return hidden or element.tag in FURNITURE


def _is_only_a_link(element: Element) -> bool:
    outside = [element.text, *(child.tail for child in element)]
    links = {child.tag for child in element} - {BLANK} == {"a"}
    return links and not any(text and text.strip() for text in outside)
