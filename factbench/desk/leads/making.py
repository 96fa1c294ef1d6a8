"""Unsaved leads from what the readers find. Each kind's key says what "the same item" means."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, time
from typing import Any
from urllib.parse import urlsplit

from claims import limits
from claims.drafts import Source, clean_tags
from claims.formats import feeds
from claims.formats.found import FoundClaim
from claims.formats.markup import one_line
from claims.formats.sentences import split_sentences
from claims.text import fold, is_web_address
from factbench.desk.models import NAME, Lead

CONTEXT_SENTENCES = 3  # on each side
CONTEXT = 1_000  # characters on each side


def key_of(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:32]


def host_of(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.") if is_web_address(url) else ""


def from_feed(feed: feeds.Feed, origin: str, url: str = "") -> list[Lead]:
    leads = [
        _said(
            item.title[: limits.CLAIM_TEXT],
            Source(
                url=item.url if len(item.url) <= limits.URL else "", published_at=item.published_at
            ),
            # An id that is no address is unique only within its own feed.
            key=key_of("item", "" if is_web_address(item.key) else feed.title or url, item.key),
            kind=Lead.Kind.FEED,
            origin=origin,
            after="" if item.summary == item.title else item.summary[:CONTEXT],
            language=feed.language,
        )
        for item in feed.items
    ]
    keys: dict[str, str] = {}
    for lead in reversed(leads):  # one headline at two addresses is one item: the older
        lead.key = keys.setdefault(lead.folded, lead.key)
    return leads


def from_prose(
    text: str, source: Source, origin: str, *, kind: str = Lead.Kind.SPEECH, language: str = ""
) -> list[Lead]:
    sentences = [sentence.text for sentence in split_sentences("\n".join(text.splitlines()))]
    for number, sentence in enumerate(sentences, 1):
        limits.check_text(sentence, f"sentence {number}", limits.EXPLANATION)
    return [
        _said(
            sentence,
            source,
            key=key_of("words", host_of(source.url), fold(sentence)),
            kind=kind,
            origin=origin,
            before=" ".join(sentences[max(0, at - CONTEXT_SENTENCES) : at])[-CONTEXT:],
            after=" ".join(sentences[at + 1 : at + 1 + CONTEXT_SENTENCES])[:CONTEXT],
            language=language,
        )
        for at, sentence in enumerate(sentences)
    ]


def by_hand(text: str, source: Source, origin: str) -> Lead:
    limits.check_text(text, "text", limits.EXPLANATION, required=True)
    key = key_of("words", host_of(source.url), fold(text))
    return _said(one_line(text), source, key=key, kind=Lead.Kind.HAND, origin=origin)


def from_found(claim: FoundClaim, origin: str, *, reviewed: bool = False) -> Lead:
    """The file's verdict is left behind."""
    day, checker = claim.claimed_on, host_of(claim.review_url) or claim.reviewer
    return Lead(
        key=key_of("claim", checker, fold(claim.text), day),
        kind=Lead.Kind.REVIEW if reviewed else Lead.Kind.FILE,
        origin=_name(origin),
        outlet=_name(checker or origin),
        text=claim.text,
        folded=fold(claim.text),
        sources=[source.as_json() for source in claim.sources],
        published_at=datetime.combine(day, time(), UTC) if day else None,
        claimed_on=day,
        language=claim.language,
        tags=clean_tags(claim.tags),
        reach=dict(claim.reach),
        review_url=claim.review_url if is_web_address(claim.review_url) else "",
    )


def tagged(leads: list[Lead], tags: Sequence[str]) -> list[Lead]:
    extra = clean_tags(tags)
    for lead in leads:
        lead.tags = list(dict.fromkeys([*extra, *lead.tags]))[: limits.TAGS]
    return leads


def _said(text: str, source: Source, *, origin: str, **fields: Any) -> Lead:
    quoted = replace(source, quote=text)
    quoted.check("source")
    return Lead(
        text=text,
        folded=fold(text),
        origin=_name(origin),
        outlet=_name(host_of(source.url) or source.speaker or origin),
        sources=[quoted.as_json()],
        published_at=source.published_at,
        claimed_on=source.published_at.date() if source.published_at else None,
        **fields,
    )


def _name(text: str) -> str:
    return one_line(text)[:NAME]
