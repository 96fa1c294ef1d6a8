"""A claim as a file or page gives it, before anyone submits it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any
from urllib.parse import urlsplit

from claims.drafts import CREDIT, ClaimDraft, Media, Source, clean_tags
from claims.text import fold, is_web_address


@dataclass(slots=True)
class FoundClaim:
    where: str
    text: str
    kind: str = "claim"
    speaker: str = ""
    claimed_on: date | None = None
    language: str = ""
    tags: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()  # where the claim was made, each with the speaker
    reach: Mapping[str, float] = field(default_factory=dict)
    media: tuple[Mapping[str, str], ...] = ()  # each has url, type and description
    origin: str = ""  # the data set or publisher that it came from
    licence: str = ""  # an SPDX identifier where there is one
    # The rest gives the file's answer away, so none of it belongs on a submitted claim.
    verdict: str = ""  # the file's own word
    truthiness: float | None = None
    check_worthy: bool | None = None
    review_url: str = ""
    reviewer: str = ""
    reviewed_at: datetime | None = None  # when a followed fact-check was published
    dropped: tuple[tuple[str, str], ...] = ()  # in a preview: each column and cell that is not kept

    @property
    def publisher(self) -> str:
        """Whose scale the verdict is on: the review's host, or else the reviewer's name."""
        host = urlsplit(self.review_url).hostname if is_web_address(self.review_url) else None
        return host.removeprefix("www.") if host else fold(self.reviewer)

    def as_fields(self) -> dict[str, Any]:
        """Return this fact-check as a record, with the column names of a claim file."""
        review = ("verdict", "review_url", "reviewer", "licence")
        own = {name: getattr(self, name) for name in ("speaker", "claimed_on", "language", *review)}
        sources = [source.as_json() for source in self.sources]
        return {"claim": self.text, **own, "sources": sources, "media": list(self.media)}

    def details(self) -> dict[str, str]:
        """What would be stored beside the text, for a preview."""
        shown = {
            "speaker": self.speaker,
            "date": str(self.claimed_on or ""),
            "language": self.language,
            "tags": ", ".join(clean_tags(self.tags)),
            "sources": " ".join(filter(None, (x.url or x.quote for x in self.sources))),
            "media": " ".join(link["url"] for link in self.media),
            "reach": ", ".join(f"{count:,.10g} {name}" for name, count in self.reach.items()),
            "origin": self.origin,
            "licence": self.licence,
        }
        return {name: value for name, value in shown.items() if value}

    def draft(self) -> ClaimDraft:
        names = ("text", "kind", "language", "claimed_on", "tags", "sources", "reach", *CREDIT)
        own = {name: getattr(self, name) for name in names}
        return ClaimDraft(**own, media=[Media(**link) for link in self.media])


def sources_of(urls: list[str], speaker: str) -> tuple[Source, ...]:
    distinct = [url for url in dict.fromkeys(urls) if url] or ([""] if speaker else [])
    return tuple(Source(url=url, speaker=speaker) for url in distinct)
