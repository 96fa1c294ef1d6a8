"""HTML and XML from the web: telling them apart, decoding them, and reducing them to text."""

import codecs
import re
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

import lxml.html
from lxml import etree

from claims.errors import InputError
from claims.formats.decoding import UNSTORABLE, decode

LARGEST_MARKUP = 10 * 2**20
PROLOGUE = r"\s*+(?:(?:<\?.*?\?>|<!--.*?-->)\s*+)*+"
FEED = re.compile(PROLOGUE + r"<(?:!doctype\s+)?(?:\w+:)?(?:rss|feed|rdf)\b", re.I | re.S)
PAGE = re.compile(
    PROLOGUE + r"<(?:!doctype\s+html|html|head|body|meta|title|script|div|article|p|h1)\b",
    re.I | re.S,
)
DECLARED = re.compile(rb"""(?:encoding|charset)\s{0,9}=\s{0,9}["']?([\w-]{2,20})""", re.I)
# Browsers read these labels as a larger encoding, and publishers rely on it.
SUPERSETS = {"iso8859-1": "cp1252", "ascii": "cp1252", "gb2312": "gb18030", "gbk": "gb18030"}
BLOCKS = {"p", "div", "li", "br", "tr", "td", "th", "dd", "dt", "blockquote", "pre", "section"}
BLOCKS |= {"h1", "h2", "h3", "h4", "h5", "h6", "article", "main"}

Element = etree._Element


def is_feed(content: bytes) -> bool:
    return bool(FEED.match(_start(content)))


def is_page(content: bytes) -> bool:
    return bool(PAGE.match(_start(content)))


def decode_markup(content: bytes, charset: str = "") -> str:
    """The text, without any XML declaration. `charset` is the one that a server named."""
    if len(content) > LARGEST_MARKUP:
        raise InputError("a page or feed is at most 10 MiB", code="too_large")
    declared = DECLARED.search(content[:4096])
    text = None
    # Declarations are often wrong, and bytes that are valid UTF-8 are hardly ever anything else.
    for label in ("utf-8", charset, declared[1].decode() if declared else ""):
        with suppress(LookupError, ValueError):
            name = codecs.lookup(label).name
            if (
                text is None
                and b"\0" not in content
                and not re.match(r"utf-[137]|.*esc|puny|idna", name)
            ):
                text = content.decode(SUPERSETS.get(name, name))
    if text is None:
        text = decode(content)
    return re.sub(r"\A[\s\ufeff]*(?:<\?xml[^>]*>)?", "", text)


def parse_html(text: str) -> Element:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(UNSTORABLE.sub("", text).encode() or b" ", parser)
    return etree.Element("html") if root is None else root


def paragraphs(element: Element) -> list[str]:
    """An element's text, one entry for each block."""
    pieces = []
    for event, node in etree.iterwalk(element, events=("start", "end")):
        if node.tag in BLOCKS:
            pieces.append("\0")
        if event == "start" and node.tag not in ("script", "style"):
            pieces.append(node.text or "")
        elif event == "end" and node is not element:
            pieces.append(node.tail or "")
    return [text for block in "".join(pieces).split("\0") if (text := one_line(block))]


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
