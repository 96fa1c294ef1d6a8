"""The fact-checks that a followed publisher gives, in a JSON feed or on a page."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from claims import limits
from claims.errors import InputError
from claims.formats.cells import as_list
from claims.formats.claim_reviews import Node, find_reviews, is_review, text_of
from claims.formats.dates import published_time
from claims.formats.files import decode
from claims.formats.found import FoundClaim
from claims.formats.pages import read_reviews

NOT_SPACE = re.compile(r"\S")


def reviews_in_feed(content: bytes, *, since: datetime) -> list[FoundClaim]:
    """Read the ClaimReviews of a JSON or JSON Lines feed that were published since a time.

    A feed may hold every fact-check of the last ten years, so each old one is dropped as soon as
    it is parsed. One that states no date at all is kept.

    Raises:
        InputError: This is not JSON, or holds neither a fact-check nor an empty list of them.
    """
    has_reviews = False

    def unless_old(node: Node) -> Node | None:
        nonlocal has_reviews
        has_reviews |= is_review(node) or "claimReview" in node or "dataFeedElement" in node
        if "item" not in node:
            return node
        # A DataFeedItem, whose date stands in for a review's own.
        dates = []
        for review in as_list(node["item"]):
            if isinstance(review, dict) and is_review(review):
                if not (published_at := _published_at(review)):
                    review["datePublished"] = node.get("dateCreated") or node.get("dateModified")
                dates.append(published_at or _published_at(review))
        return None if dates and all(date and date < since for date in dates) else node

    decoder = json.JSONDecoder(object_hook=unless_old, strict=False)
    documents = list(_documents(decode(content), decoder))
    if not has_reviews:
        raise InputError("This is JSON, but holds no ClaimReview.")
    return recent(_usable(find_reviews(documents, "the feed")), since)


def reviews_on_page(content: bytes, *, url: str) -> list[FoundClaim]:
    """Read a page's ClaimReviews. `url` is the address of any that gives none."""
    found = (next(find_reviews(record.fields, record.where)) for record in read_reviews(content))
    return list(_usable(replace(one, review_url=one.review_url or url) for one in found))


def recent(reviews: Iterable[FoundClaim], since: datetime) -> list[FoundClaim]:
    """Keep those published since a time. A review with no date goes by its claim's, if any."""

    def is_recent(review: FoundClaim) -> bool:
        if review.reviewed_at:
            return review.reviewed_at >= since
        return review.claimed_on is None or review.claimed_on >= since.date()

    return list(filter(is_recent, reviews))


def _published_at(review: Node) -> datetime | None:
    return published_time(text_of(review.get("datePublished")))


def _documents(text: str, decoder: json.JSONDecoder) -> Iterator[Any]:
    end = 0
    while start := NOT_SPACE.search(text, end):
        try:
            document, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise InputError(f"This is not valid JSON ({error}).") from None
        yield document


def _usable(reviews: Iterable[FoundClaim]) -> Iterator[FoundClaim]:
    """Skip any fact-check that could not be stored, so that it does not hold up the rest."""
    for review in reviews:
        try:
            review.draft().check()
            limits.check_text(review.review_url, "url", limits.URL)
        except InputError:
            continue
        yield review
