"""Finding leads in whatever staff bring, and putting the new ones on the desk."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from django.db import transaction
from django.utils import timezone

from claims import bulk, limits
from claims.drafts import Source, clean_tags
from claims.errors import InputError
from claims.formats import feeds, files
from claims.formats.claim_files import CLAIM_REVIEW, ClaimFile, read_claims
from claims.formats.columns import log
from claims.formats.feeds import read_feed
from claims.formats.files import decode
from claims.formats.found import FoundClaim
from claims.formats.markup import LARGEST_MARKUP, is_feed, is_page, one_line
from claims.formats.pages import read_page
from claims.formats.sentences import split_sentences
from claims.locks import take_turn
from claims.text import fold, is_web_address
from claims.times import retry_after
from factbench.desk import ranking
from factbench.desk.models import NAME, Lead
from factbench.runtime import outbound

# Unsaved leads from what the readers find. Each kind's key says what "the same item" means.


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
            Source(item.url if len(item.url) <= limits.URL else "", published_at=item.published_at),
            # An id that is no address is unique only within its own feed.
            key=key_of("item", "" if is_web_address(item.key) else url or feed.title, item.key),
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
    found = split_sentences(text)
    sentences = [sentence.text for sentence in found]
    for number, sentence in enumerate(sentences, 1):
        limits.check_text(sentence, f"sentence {number}", limits.EXPLANATION)
    return [
        _said(
            sentence,
            replace(source, speaker=speaker or source.speaker),
            key=_words_key(sentence, source.url, speaker or source.speaker),
            kind=kind,
            origin=origin,
            before=" ".join(sentences[max(0, at - CONTEXT_SENTENCES) : at])[-CONTEXT:],
            after=" ".join(sentences[at + 1 : at + 1 + CONTEXT_SENTENCES])[:CONTEXT],
            language=language,
        )
        for at, (sentence, speaker) in enumerate(found)
    ]


def by_hand(text: str, source: Source, origin: str) -> Lead:
    limits.check_text(text, "text", limits.EXPLANATION, required=True)
    key = _words_key(text, source.url, source.speaker)
    return _said(one_line(text), source, key=key, kind=Lead.Kind.HAND, origin=origin)


def from_found(claim: FoundClaim, origin: str, *, reviewed: bool = False) -> Lead:
    """Make a lead of a claim from a file or a fact-check, leaving its verdict behind."""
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
        media=[link.as_json() for link in claim.draft().media],
        credit={"origin": claim.origin, "licence": claim.licence},
        review_url=claim.review_url if is_web_address(claim.review_url) else "",
    )


def tagged(leads: list[Lead], tags: Sequence[str]) -> list[Lead]:
    extra = clean_tags(tags)
    for lead in leads:
        lead.tags = list(dict.fromkeys([*extra, *lead.tags]))[: limits.TAGS]
    return leads


def _words_key(text: str, url: str, speaker: str) -> str:
    if speaker:
        return key_of("words", host_of(url), fold(speaker), fold(text))
    return key_of("words", host_of(url), fold(text))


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


PROSE_SUFFIXES = ("", ".txt", ".text", ".md")
# A first line that is JSON, has tabs, or names a column of claims. Commas alone may be a greeting.
RECORDS = re.compile(rb"[\t{\[]|(?:^\W*|[,;|]\W*)(?:claim|statement|text)\w*\W*(?:[,;|]|$)", re.I)
UNKNOWN = Source()
LONGEST_WAIT = timedelta(days=30)  # that a server can ask for

Columns = Mapping[str, str] | None


class Haul(NamedTuple):
    found: int
    added: int

    def __str__(self) -> str:
        seen = f"; {self.found - self.added:,} seen before" if self.added < self.found else ""
        return f"Added {self.added:,} lead{'' if self.added == 1 else 's'}{seen}."


def leads_at(
    url: str, *, title: str = "", source: Source = UNKNOWN, columns: Columns = None
) -> list[Lead]:
    reply = fetch_document(url)
    name = PurePosixPath(urlsplit(reply.url).path).name or host_of(reply.url)
    if "html" in reply.headers.get("Content-Type", ""):
        name += ".html"
    source = replace(source, url=reply.url)
    return leads_in(
        reply.content, name, title=title, source=source, charset=reply.charset, columns=columns
    )


class AskedToWait(InputError):
    """A server's refusal that came with Retry-After."""

    def __init__(self, status: int, until: datetime) -> None:
        asked = f"and asks us to wait until {until:%Y-%m-%d %H:%M} UTC"
        super().__init__(f"The server answered with HTTP status {status}, {asked}.")
        self.until = until


def fetch_document(
    url: str,
    conditions: dict[str, str] | None = None,
    *,
    max_bytes: int = LARGEST_MARKUP,
    seconds: float = 20,
) -> outbound.Reply:
    reply = outbound.fetch(url, headers=conditions, max_bytes=max_bytes, seconds=seconds)
    if reply.status == 200 or (conditions and reply.status == 304):
        return reply
    now = timezone.now()
    if wait := retry_after(reply.headers.get("Retry-After", ""), now.timestamp()):
        until = now + timedelta(seconds=min(wait, LONGEST_WAIT.total_seconds()))
        raise AskedToWait(reply.status, until)
    raise InputError(f"The server answered with HTTP status {reply.status}.")


def leads_in(
    file: files.Source,
    name: str,
    *,
    title: str = "",
    source: Source = UNKNOWN,
    charset: str = "",
    columns: Columns = None,
) -> list[Lead]:
    """Find the leads in a feed, a web page, a file of claims or prose. They are not yet stored.

    Args:
        file: Its content or its path.
        name: Its file name, whose suffix hints at the format.
        title: What to show as the leads' origin, in place of the file's own title or name.
        source: What staff know of it, such as its address and its speaker.
        charset: The encoding that a server declared for it.
        columns: For a table, the column that holds each field, where that must be said.
    """
    with files.open_source(file) as opened:
        content = files.peek(opened, LARGEST_MARKUP + 1)
    whole = content if len(content) <= LARGEST_MARKUP else file
    extension = files.suffix(b"", name)
    if is_feed(content):
        feed = read_feed(content, url=source.url, charset=charset)
        passed = f" Items passed over: {feed.passed_over:,}." if feed.passed_over else ""
        log.info("Read %s as a news feed.%s", name, passed)
        return from_feed(feed, title or feed.title or name, source.url)
    if is_page(content) or (extension in (".html", ".htm") and content.lstrip()[:1] == b"<"):
        log.info("Read %s as a web page.", name)
        return _from_page(content, name=name, title=title, source=source, charset=charset)
    if claims := _claim_file(whole, name, content, columns):
        claims.check()
        reviewed = claims.format == CLAIM_REVIEW
        return [from_found(one, title or name, reviewed=reviewed) for one in claims.claims]
    if len(content) > LARGEST_MARKUP:
        raise InputError("a speech or article is at most 10 MiB", code="too_large")
    log.info("Read %s as prose.", name)
    return from_prose(decode(content), source, title or name)


def add_leads(leads: Sequence[Lead]) -> Haul:
    """Store those that the desk has not seen, whatever became of them."""
    fresh = _not_dismissed(unseen(leads))
    ranking.rank(fresh)
    if fresh:
        with transaction.atomic():
            take_turn("leads")
            fresh = unseen(fresh)
            bulk.insert(fresh)
    return Haul(len(leads), len(fresh))


def unseen(leads: Sequence[Lead]) -> list[Lead]:
    fresh: dict[str, Lead] = {}
    for lead in leads:
        fresh.setdefault(lead.key, lead)
    for key in bulk.among(Lead.objects.values_list("key", flat=True), "key", list(fresh)):
        del fresh[key]
    # Publishers often send one headline again under a new id.
    items = [lead for lead in fresh.values() if lead.kind == Lead.Kind.FEED]
    stored = Lead.objects.filter(kind=Lead.Kind.FEED).values_list("outlet", "folded")
    headlines = set(bulk.among(stored, "folded", [lead.folded for lead in items]))
    for lead in items:
        if (lead.outlet, lead.folded) in headlines:
            del fresh[lead.key]
        headlines.add((lead.outlet, lead.folded))
    return list(fresh.values())


def _not_dismissed(leads: list[Lead]) -> list[Lead]:
    """Leave out dismissed claims, even if a file brings them back with another date or source."""
    kinds = (Lead.Kind.FILE, Lead.Kind.REVIEW)
    dismissed = Lead.objects.filter(kind__in=kinds, state=Lead.State.DISMISSED)
    texts = [lead.folded for lead in leads if lead.kind in kinds]
    barred = set(bulk.among(dismissed.values_list("folded", flat=True), "folded", texts))
    return [lead for lead in leads if lead.kind not in kinds or lead.folded not in barred]


def _from_page(
    content: bytes, *, name: str, title: str, source: Source, charset: str
) -> list[Lead]:
    page = read_page(content, url=source.url, charset=charset)
    if page.reviews:  # its headline and prose are the checker's, and give the verdict away
        origin = title or host_of(page.url) or name
        return [from_found(review, origin, reviewed=True) for review in page.reviews]
    source = replace(source, url=page.url, published_at=source.published_at or page.published_at)
    text, origin = f"{page.title}\n\n{page.text}", title or page.title or name
    return from_prose(text, source, origin, kind=Lead.Kind.PAGE, language=page.language)


def _claim_file(file: files.Source, name: str, start: bytes, columns: Columns) -> ClaimFile | None:
    """Read a file of claims, or return None for prose, as a text file is unless it has records."""
    if columns or files.suffix(b"", name) not in PROSE_SUFFIXES:
        return read_claims(file, name=name, columns=columns)
    if RECORDS.search(start[:4096].replace(b"\0", b"").strip().partition(b"\n")[0]):
        with suppress(InputError):
            claims = read_claims(file, name=name)
            return None if claims.format == "list" else claims
    return None
