"""Web addresses as answers cite them: through an archive, in prose, or with tracking attached."""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

_ARCHIVES = (
    r"(?:web\.|wayback\.|www\.)?archive\.org/web/(?:[\d*]+(?:[a-z]{2}_)?/)?"
    r"|archive\.(?:ph|is|today|md|li|vn|fo)/(?:[\d.-]{4,}/|newest/|oldest/|o/\w+/)?(?=https?:/)"
    r"|webcache\.googleusercontent\.com/search\?q=cache:(?:[\w-]{12}:)?"
)
_WRAPPING = re.compile(rf"^(?:(?:https?:/+)?(?:{_ARCHIVES}))+", re.IGNORECASE)
_ESCAPED = re.compile("https?%3A", re.IGNORECASE)
_SCHEME = re.compile(r"^(?:https?:/+)?(?:www\.)?", re.IGNORECASE)
_ADDRESS = re.compile(
    r"(?<![a-z0-9.@-])(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}(?![a-z0-9@-])"
    r"(?::\d+)?(?:[/?](?:(?!\]\(|[,;|]https?://)[^\s<>\"\\，。；）])*)?"
    r"|(?<=://)(?:localhost|[\d.]{7,15})(?::\d+)?/[^\s<>\"\\]*",
    re.IGNORECASE,
)
_TRACKING = re.compile(r"utm_.*|fbclid|gclid|amp|ref")
_DAY_IN_PATH = re.compile(
    r"/(?P<year>(?:19|20)\d\d)[/-](?P<month>\d\d?|[a-z]{3})(?:[/-](?P<day>\d\d?))?(?=/|$)"
    r"|-((?:19|20)\d\d)-(\d\d)-(\d\d)$"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def bare_address(url: str) -> str:
    """Strip an address of any archive's prefix, its scheme, its www and its last slash.

    >>> bare_address("https://web.archive.org/web/20201130144023/https://www.example.org/a/")
    'example.org/a'
    """
    inner = _WRAPPING.sub("", url)
    return _SCHEME.sub("", unquote(inner) if _ESCAPED.match(inner) else inner).rstrip("/")


class Page(NamedTuple):
    """What the different addresses of one page have in common."""

    host: str
    path: str
    query: frozenset[tuple[str, str]]

    def is_on(self, host: str) -> bool:
        return self.host == host or self.host.endswith(f".{host}")

    def is_at(self, other: "Page") -> bool:
        """Whether this address leads to the other's page. It may have more in its query."""
        return self.is_on(other.host) and self.path == other.path and self.query >= other.query

    @property
    def earliest_day(self) -> date | None:
        """The day in a path such as /2020/11/03/, or the first of the month in /2020/11/."""
        if found := _DAY_IN_PATH.search(self.path):
            year, month, day = found.groups()[:3] if found["year"] else found.groups()[3:]
            with suppress(ValueError):
                number = _MONTHS.index(month) + 1 if month.isalpha() else int(month)
                return date(int(year), number, int(day or 1))
        return None


def addresses_in(text: str) -> list[str]:
    """Every address in a text, in its bare form. One need not have a scheme."""
    return [bare_address(found.rstrip(".,;:!?)]}'*")) for found in _ADDRESS.findall(text)]


def page_at(address: str) -> Page:
    """The page that a bare address leads to."""
    place, _, query = address.lower().partition("#")[0].partition("?")
    host, _, path = place.partition("/")
    return Page(
        host=host.partition(":")[0],
        path=unquote(f"/{path}").rstrip("/").removesuffix("/amp"),
        query=frozenset(pair for pair in parse_qsl(query) if not _TRACKING.fullmatch(pair[0])),
    )
