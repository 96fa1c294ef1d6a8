"""HTML and XML from the web: telling them apart, decoding them, and tidying their values."""

import re
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from w3lib.encoding import resolve_encoding

from claims.errors import InputError
from claims.formats.files import decode
from claims.limits import UNSTORABLE

LARGEST_MARKUP = 10 * 2**20
PROLOGUE = r"\s*+(?:(?:<\?.*?\?>|<!--.*?-->)\s*+)*+"
FEED = re.compile(PROLOGUE + r"<(?:!doctype\s+)?(?:\w+:)?(?:rss|feed|rdf)\b", re.I | re.S)
PAGE = re.compile(
    PROLOGUE + r"<(?:!doctype\s+html|html|head|body|meta|title|script|div|article|p|h1)\b",
    re.I | re.S,
)


def is_feed(content: bytes) -> bool:
    return bool(FEED.match(_start(content)))


def is_page(content: bytes) -> bool:
    return bool(PAGE.match(_start(content)))


def decode_markup(content: bytes, charset: str) -> str:
    """The text, without any XML declaration."""
    if len(content) > LARGEST_MARKUP:
        raise InputError("a page or feed is at most 10 MiB", code="too_large")
    text = decode(content, resolve_encoding(charset) or "")
    return re.sub(r"\A[\s\ufeff]*(?:<\?xml[^>]*>)?", "", text)


def one_line(text: str) -> str:
    return " ".join(UNSTORABLE.sub("", text).split())


def web_address(address: str, base: str = "") -> str:
    """The address in full if it is http or https, or else nothing."""
    with suppress(ValueError):
        full = urljoin(base, address.strip()) if address.strip() else ""
        parts = urlsplit(full)
        if parts.scheme in ("http", "https") and parts.netloc and not UNSTORABLE.search(full):
            return full
    return ""


def _start(content: bytes) -> str:
    return content[:8192].replace(b"\0", b"").decode("ascii", "ignore")
