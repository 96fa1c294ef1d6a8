"""Reads schema.org's ClaimReview anywhere in a JSON value, and Google's Fact Check API's form."""

import html
import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from claims import limits
from claims.drafts import LANGUAGE_TAG, MEDIA_TYPES, WEB_ADDRESS
from claims.formats.cells import as_list, lenient
from claims.formats.dates import published_time, read_date
from claims.formats.found import FoundClaim, sources_of
from claims.formats.markup import one_line, web_address

Node = dict[str, Any]


def find_reviews(value: Any, where: str) -> Iterator[FoundClaim]:
    """Yield each reviewed claim. Publishers' markup is loose, so an unusable detail is left out."""
    for node in nodes(value):
        if is_review(node):
            yield _from_schema(node, where)
        elif "claimReview" in node and "text" in node:
            yield _from_google(node, where)


def is_review(node: Node) -> bool:
    return "claimReviewed" in node or node.get("@type") == "ClaimReview"


def nodes(value: Any) -> Iterator[Node]:
    """Yield every object in a JSON value, in the order written."""
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            yield item
            waiting.extend(reversed(item.values()))
        elif isinstance(item, list):
            waiting.extend(reversed(item))


def text_of(value: Any, key: str = "name") -> str:
    """Read a property's text. JSON-LD lets any value be a list, or an object that holds it."""
    value = _first(value)
    if isinstance(value, dict):
        value = _first(value.get(key, value.get("@value")))
    return "" if value is None or isinstance(value, list | dict) else one_line(str(value))


def _from_schema(review: Node, where: str) -> FoundClaim:
    claim, rating = _object(review.get("itemReviewed")), _object(review.get("reviewRating"))
    first = _object(claim.get("firstAppearance"))
    speaker = _words(claim.get("author") or first.get("author"))[: limits.SPEAKER]
    places = [claim.get("url"), claim.get("firstAppearance"), *as_list(claim.get("appearance"))]
    urls = [web_address(text_of(place, "url")) for place in places]
    review_url = web_address(text_of(review.get("url")))
    urls = [url for url in urls if not _is_the_review(url, review_url) and len(url) <= limits.URL]
    return FoundClaim(
        where=where,
        text=_words(review.get("claimReviewed"), "text"),
        speaker=speaker,
        claimed_on=_day(claim.get("datePublished") or first.get("datePublished")),
        language=language_tag(text_of(review.get("inLanguage"), "alternateName")),
        sources=sources_of(urls, speaker)[: limits.SOURCES],
        media=_media(claim),
        licence=text_of(review.get("sdLicense") or review.get("license"), "url")[:200],
        verdict=_words(rating.get("alternateName") or rating.get("name")),
        review_url=review_url,
        reviewer=_words(review.get("author")),
        reviewed_at=published_time(text_of(review.get("datePublished"))),
    )


def _is_the_review(url: str, review_url: str) -> bool:
    """Whether two addresses are one page, whatever their scheme, www, last slash or fragment."""
    pages = {re.sub(r"^\w+://(www\.)?|/*(#.*)?$", "", one.lower()) for one in (url, review_url)}
    return len(pages) == 1


def _media(claim: Node) -> tuple[dict[str, str], ...]:
    """List the claim's own media. The review's image is skipped: it often shows the verdict."""
    links: dict[str, dict[str, str]] = {}
    for key in ("image", "video", "audio", "associatedMedia", "firstAppearance", "appearance"):
        for item in as_list(claim.get(key)):
            about = _object(item)
            kind = text_of(about.get("@type")).lower().removesuffix("object")
            kind = next((one for one in (kind, key) if one in MEDIA_TYPES), "")
            url = web_address(text_of(about.get("contentUrl") or item, "url"))
            if (kind or key == "associatedMedia") and WEB_ADDRESS.fullmatch(url):
                words = _words(about.get("caption") or about.get("description"))
                link = {"url": url, "type": kind or "other"}
                links[url] = link | {"description": words[: limits.DESCRIPTION]}
    return tuple(link for url, link in links.items() if len(url) <= limits.URL)[: limits.MEDIA]


def _from_google(claim: Node, where: str) -> FoundClaim:
    review = _object(claim["claimReview"])
    publisher = _object(review.get("publisher"))
    speaker = _words(claim.get("claimant"))[: limits.SPEAKER]
    return FoundClaim(
        where=where,
        text=_words(claim["text"]),
        speaker=speaker,
        claimed_on=_day(claim.get("claimDate")),
        language=language_tag(text_of(review.get("languageCode"))),
        sources=sources_of([], speaker),
        verdict=_words(review.get("textualRating")),
        review_url=web_address(text_of(review.get("url"))),
        reviewer=_words(publisher.get("name") or publisher.get("site")),
        reviewed_at=published_time(text_of(review.get("reviewDate"))),
    )


def language_tag(text: str) -> str:
    tag = text.strip().replace("_", "-")
    return tag if LANGUAGE_TAG.fullmatch(tag) else ""


def _day(value: Any) -> date | None:
    return lenient(read_date)(text) if (text := text_of(value)) else None


def _words(value: Any, key: str = "name") -> str:
    text = text_of(value, key)
    return one_line(html.unescape(text)) if len(text) <= limits.CLAIM_TEXT * 2 else text


def _first(value: Any) -> Any:
    first = next(iter(as_list(value)), None)
    return first.get("properties", first) if isinstance(first, dict) else first  # microdata's shape


def _object(value: Any) -> Node:
    first = _first(value)
    return first if isinstance(first, dict) else {}
