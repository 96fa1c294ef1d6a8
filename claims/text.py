"""When two texts count as the same, and which addresses may become links."""

import hashlib
import unicodedata
from urllib.parse import urlsplit


def fold(text: str) -> str:
    """The text without differences of case, spacing or Unicode form."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(folded.split())


def fingerprint(text: str) -> str:
    return hashlib.sha256(fold(text).encode()).hexdigest()[:32]


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return url.lower().startswith(("http://", "https://")) and bool(parts.hostname)
