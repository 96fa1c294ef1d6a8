"""RSS and Atom feeds, from their bytes. Nothing is fetched or opened."""

import io
import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any
from urllib.parse import urlsplit, urlunsplit

import feedparser
import html_text

from claims.errors import InputError
from claims.formats.claim_reviews import language_tag
from claims.formats.dates import published_time
from claims.formats.deadline import in_time
from claims.formats.markup import decode_markup, is_feed, one_line, web_address

TRACKING = ("utm_", "wt_mc=", "fbclid=", "gclid=", "mc_cid=", "mc_eid=")
READ_MORE = re.compile(r"<a\b[^<>]*>\s*(?:continue reading|read more)[^<]*", re.I)
# feedparser takes quadratic time over an item's categories, and over a long word in a byline.
CATEGORY = re.compile(r"(</?(?:\w{1,30}:)?)(?=(?:category|keywords|subject|tags)[\s/>])", re.I)
BYLINE = re.compile(
    r"<(?:\w{1,30}:)?(?:author|creator|publisher|managingeditor|webmaster)\b[^<>]*+>"
    r"(?:\s*+<!\[CDATA\[)?([^<]*+)",
    re.I,
)
LONG_WORD = re.compile(r"(?<![\w.+-])[\w.+-]{501}", re.ASCII)


@dataclass(frozen=True)
class FeedItem:
    key: str  # the same each time the item is seen: its id, with its link and title if shared
    title: str
    summary: str  # plain text
    url: str  # without tracking parameters; empty unless http or https
    author: str
    published_at: datetime | None


@dataclass(frozen=True)
class Feed:
    title: str
    language: str
    items: list[FeedItem]
    passed_over: int = 0  # items with no words


def read_feed(content: bytes, *, url: str = "", charset: str = "") -> Feed:
    """Read an RSS or Atom feed.

    Args:
        content: The feed's bytes.
        url: Where it came from.
        charset: The encoding that its server named.
    """
    return in_time(partial(_read_feed, url=url, charset=charset), content)


def _read_feed(content: bytes, url: str, charset: str) -> Feed:
    text = decode_markup(content, charset)
    if not is_feed(content):
        raise InputError("this is not an RSS or Atom feed")
    if "<!ENTITY" in text:
        raise InputError("the feed declares XML entities, which are refused")
    if any(map(LONG_WORD.search, BYLINE.findall(text))):
        raise InputError("an author's name has a word of over 500 letters")
    text = CATEGORY.sub(r"\1unread-", text)
    try:
        # Given a stream, feedparser only reads it; it would take bytes for a path to open.
        parsed = feedparser.parse(
            io.BytesIO(text.encode()), sanitize_html=False, resolve_relative_uris=False
        )
    except Exception as error:  # its lenient parser lets many kinds through
        raise InputError(f"the feed is damaged ({type(error).__name__})") from None
    items = [item for entry in parsed.entries if (item := _item(entry, url)).title]
    uses = Counter(item.key for item in items)
    items = [
        replace(item, key=f"{item.key} {item.url} {item.title}") if uses[item.key] > 1 else item
        for item in items
    ]
    if parsed.bozo and not items:
        raise InputError("the feed is not well-formed XML, and no item could be read")
    return Feed(
        title=_plain(parsed.feed, "title"),
        language=language_tag(parsed.feed.get("language") or ""),
        items=items,
        passed_over=len(parsed.entries) - len(items),
    )


def _item(entry: Any, base: str) -> FeedItem:
    summary = _plain(entry, "summary")
    title = _plain(entry, "title") or summary
    url = _without_tracking(web_address(entry.get("link") or "", base))
    guid = one_line(entry.get("id") or "")
    updated = dict.get(entry, "updated")  # feedparser's own `get` would fall back, with a warning
    return FeedItem(
        # Some feeds number their items afresh each day, so an id that is no address needs its link.
        key=_without_tracking(web_address(guid)) or f"{guid} {url}".strip() or title,
        title=title,
        summary=summary,
        url=url,
        author=one_line(entry.get("author") or ""),
        published_at=published_time(entry.get("published") or updated or ""),
    )


def _plain(entry: Any, name: str) -> str:
    value = entry.get(name) or ""
    if entry.get(f"{name}_detail", {}).get("type") == "text/plain":
        return one_line(value)
    return one_line(html_text.extract_text(READ_MORE.sub("<a>", one_line(value))))


def _without_tracking(url: str) -> str:
    parts = urlsplit(url)
    kept = [pair for pair in parts.query.split("&") if not pair.lower().startswith(TRACKING)]
    return urlunsplit(parts._replace(query="&".join(kept)))
