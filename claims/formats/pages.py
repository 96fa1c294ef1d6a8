"""A web page's title, date, main text and ClaimReviews. Nothing is fetched."""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

import lxml.html

from claims.formats.claim_reviews import find_reviews, is_review, language_tag, nodes, text_of
from claims.formats.dates import published_time
from claims.formats.deadline import in_time
from claims.formats.found import FoundClaim
from claims.formats.markup import decode_markup, one_line, web_address
from claims.formats.tables import Record

UNSEEN = ["//body//*[@hidden]", "//title", "//nav", "//button"]
# trafilatura's own date is the last edit's on some pages, so we take the one that they state.
PUBLISHED = "//meta[@property='article:published_time' or @name='date']/@content"


@dataclass(frozen=True)
class Page:
    title: str  # on a fact-check, the checker's headline and not the claim
    url: str  # the canonical address, if the page gives one
    published_at: datetime | None
    language: str
    text: str  # paragraphs, with a blank line between them
    reviews: list[FoundClaim]


def read_page(content: bytes, *, url: str = "", charset: str = "") -> Page:
    """Read a web page's title, text and any ClaimReviews.

    Args:
        content: The page's bytes.
        url: Where it came from.
        charset: The encoding that its server named.
    """
    return in_time(partial(_page, url=url, charset=charset), content)


def read_reviews(content: bytes) -> list[Record]:
    return in_time(_read_reviews, content)


def _page(content: bytes, url: str, charset: str) -> Page:
    with warnings.catch_warnings(action="ignore"):  # about proxies for its downloader
        import trafilatura  # slow to import, and most commands read no page

    root = _parse(content, charset)
    about, data = trafilatura.extract_metadata(root, extensive=False), _structured_data(root)
    stated = [text_of(node["datePublished"]) for node in nodes(data) if "datePublished" in node]
    dates: Any = [*root.xpath(PUBLISHED), *stated, *root.xpath("//time/@datetime"), ""]
    for head in root.findall("head"):  # where lxml leaves the article if no <body> tag ends it
        head.tag = "body"
    options = trafilatura.settings.Extractor(fast=True, comments=False, recall=True)
    options.min_extracted_size = 1  # or a short article is padded with the rest of the page
    text = trafilatura.extract(root, options=options, prune_xpath=UNSEEN) or ""
    return Page(
        title=one_line(about.title or ""),
        url=web_address(about.url or "", url) or url,
        published_at=published_time(dates[0]),
        language=language_tag(root.get("lang", "")),
        text=text.replace("\n", "\n\n"),
        reviews=[next(find_reviews(r.fields, r.where)) for r in _reviews(root, data)],
    )


def _read_reviews(content: bytes) -> list[Record]:
    root = _parse(content, "")
    return _reviews(root, _structured_data(root))


def _structured_data(root: lxml.html.HtmlElement) -> list[Any]:
    import extruct  # slow to import too

    data: list[Any] = []
    for script in root.iter("script"):  # one at a time, so that a broken one hides no other
        with suppress(ValueError, RecursionError):
            data += extruct.JsonLdExtractor().extract_items(script)
    return data + extruct.MicrodataExtractor().extract_items(root, "")


def _reviews(root: lxml.html.HtmlElement, data: list[Any]) -> list[Record]:
    reviews: dict[str, dict[str, Any]] = {}
    for node in filter(is_review, nodes(data)):
        text = text_of(node.get("claimReviewed"), "text")
        reviews.setdefault(text, {"inLanguage": root.get("lang", "")} | node)
    distinct = (review for text, review in reviews.items() if text)
    return [Record(f"review {number}", review) for number, review in enumerate(distinct, 1)]


def _parse(content: bytes, charset: str) -> lxml.html.HtmlElement:
    return lxml.html.document_fromstring(decode_markup(content, charset) + "<p>")  # never empty
