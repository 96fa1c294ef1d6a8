"""A claim as a file or page gives it, before anyone submits it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

from claims.drafts import ClaimDraft, Source


@dataclass(slots=True)
class FoundClaim:
    where: str
    text: str
    speaker: str = ""
    claimed_on: date | None = None
    language: str = ""
    tags: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()  # where the claim was made, each with the speaker
    reach: Mapping[str, float] = field(default_factory=dict)
    # The rest gives the file's answer away, so none of it belongs on a submitted claim.
    verdict: str = ""  # the file's own word
    truthiness: float | None = None
    check_worthy: bool | None = None
    review_url: str = ""
    reviewer: str = ""

    def draft(self) -> ClaimDraft:
        return ClaimDraft(
            text=self.text,
            language=self.language,
            claimed_on=self.claimed_on,
            tags=self.tags,
            sources=self.sources,
            reach=self.reach,
        )


def sources_of(urls: list[str], speaker: str) -> tuple[Source, ...]:
    distinct = [url for url in dict.fromkeys(urls) if url] or ([""] if speaker else [])
    return tuple(Source(url=url, speaker=speaker) for url in distinct)
