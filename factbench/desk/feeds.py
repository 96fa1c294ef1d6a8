"""Polling feeds. Each is fetched on a thread of its own, so a slow one holds up no other."""

import logging
from codecs import BOM_UTF8
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.db import OperationalError
from django.utils import timezone

from claims import limits
from claims.errors import InputError
from claims.formats.claim_files import CLAIM_REVIEW, ClaimFile, read_claims
from claims.formats.feeds import read_feed
from claims.formats.found import FoundClaim
from claims.formats.markup import one_line
from claims.models import Agent
from factbench.desk import discovery
from factbench.desk.discovery import add_leads, fetch_document
from factbench.desk.importing import Options, import_claims
from factbench.desk.models import NAME, Feed, Lead
from factbench.runtime.outbound import Reply

EVERY = timedelta(minutes=15)
MOST_DOUBLINGS = 4  # a failing feed waits twice as long each time, up to four hours
AT_ONCE = 16

logger = logging.getLogger(__name__)


def poll(feeds: Sequence[Feed]) -> int:
    """Record how each feed fared, and say how many leads or claims they added."""
    with ThreadPoolExecutor(AT_ONCE) as pool:
        asked = {pool.submit(fetch_document, feed.url, _conditions(feed)): feed for feed in feeds}
        return sum(_settle(asked[reply], reply) for reply in as_completed(asked))


def _conditions(feed: Feed) -> dict[str, str]:
    headers = {"If-None-Match": feed.etag, "If-Modified-Since": feed.last_modified}
    return {name: value for name, value in headers.items() if value and value.isascii()}


def _settle(feed: Feed, reply: Future[Reply]) -> int:
    learnt: dict[str, Any] = {}
    added, error = 0, ""
    try:
        added, learnt = _take(feed, reply.result())
    except InputError as refusal:
        error = one_line(str(refusal))
    except OperationalError:
        raise  # the database's fault, not the feed's
    except Exception as fault:  # whatever one feed holds, the others go on
        logger.exception("Feed %s could not be read", feed.pk)
        error = f"The feed could not be read ({type(fault).__name__})."
    now = timezone.now()
    Feed.objects.filter(pk=feed.pk, url=feed.url).update(
        **learnt,
        error=error,
        failures=feed.failures + 1 if error else 0,
        polled_at=now,
        due_at=now + EVERY * 2 ** (min(feed.failures, MOST_DOUBLINGS) if error else 0),
    )
    return added


def _take(feed: Feed, reply: Reply) -> tuple[int, dict[str, Any]]:
    if reply.status == 304:
        return _follow_items([], feed, feed.title) if feed.benchmark else 0, {}
    if not reply.content.removeprefix(BOM_UTF8).lstrip().startswith((b"{", b"[")):
        read = read_feed(reply.content, url=reply.url, charset=reply.charset)
        title = feed.title or read.title[:NAME] or discovery.host_of(feed.url)[:NAME]
        leads, reviews = discovery.from_feed(read, title, feed.url), None
    else:
        reviews = read_claims(reply.content)
        title = feed.title or discovery.host_of(feed.url)[:NAME]
        if reviews.format != CLAIM_REVIEW:
            raise InputError("This is JSON, but holds no ClaimReview.")
        leads = [discovery.from_found(review, title, reviewed=True) for review in reviews.claims]
    for lead in discovery.tagged(leads, feed.tags):
        lead.feed = feed
    learnt = {
        "title": title,
        "etag": one_line(reply.headers.get("ETag", "")),
        "last_modified": one_line(reply.headers.get("Last-Modified", "")),
    }
    if not feed.benchmark:
        return add_leads(leads).added, learnt

    if reviews:
        return _import(reviews, feed, title), learnt
    leads = discovery.unseen(leads)
    if len(leads) > AT_ONCE:  # so that the next poll is not told that nothing has changed
        learnt |= {"etag": "", "last_modified": ""}
    return _follow_items(leads[:AT_ONCE], feed, title), learnt


def _follow_items(new: list[Lead], feed: Feed, title: str) -> int:
    """A fact-checker's RSS or Atom feed has headlines, and each item's page has the ClaimReview.

    An item without one goes to the inbox, like any other feed's. So does one whose page cannot be
    fetched, and later polls try it again, less and less often, until a curator decides on it.
    """
    now = timezone.now()
    again = list(feed.leads.waiting().filter(retry_at__lte=now).order_by("retry_at")[:AT_ONCE])
    if not (leads := new + again):
        return 0
    with ThreadPoolExecutor(AT_ONCE) as pool:
        pages = list(pool.map(_reviews_at, [lead.source.url for lead in leads]))
    for lead, reviews in zip(leads, pages, strict=True):
        lead.retry_at = now + (now - lead.created_at) / 2 if reviews is None else None
        if reviews:
            lead.state = Lead.State.DISMISSED  # the headline; it is kept to mark the page as read
    file = ClaimFile(CLAIM_REVIEW, [review for page in pages for review in page or ()], [])
    added = _import(file, feed, title) + sum(lead.state == Lead.State.WAITING for lead in new)
    add_leads(new)
    for lead in again:
        feed.leads.waiting().filter(pk=lead.pk).update(state=lead.state, retry_at=lead.retry_at)
    return added


def _reviews_at(url: str) -> list[FoundClaim] | None:
    """None if the page could not be fetched."""
    try:
        reply = fetch_document(url)
    except InputError:
        return None
    try:
        reviews = read_claims(reply.content, name="page.html")
    except InputError:
        return []
    found = reviews.claims if reviews.format == CLAIM_REVIEW else []
    return [replace(review, review_url=review.review_url or reply.url) for review in found]


def _import(file: ClaimFile, feed: Feed, title: str) -> int:
    """One bad fact-check does not hold up the rest."""
    options = Options(Agent.objects.house(), feed.benchmark, references=True, only_news=True)
    tagged = [replace(one, tags=(*feed.tags, *one.tags)[: limits.TAGS]) for one in file.claims]
    return import_claims(replace(file, claims=tagged, problems=[]), title, options).created
