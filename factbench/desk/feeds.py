"""Polling feeds. Each is fetched on a thread of its own, so a slow one holds up no other."""

import logging
import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any

from django.db import OperationalError
from django.db.models import QuerySet
from django.utils import timezone

from claims import bulk, limits
from claims.errors import InputError
from claims.formats.claim_files import CLAIM_REVIEW, ClaimFile
from claims.formats.feeds import read_feed
from claims.formats.found import FoundClaim
from claims.formats.markup import one_line
from claims.formats.review_feeds import recent, reviews_in_feed, reviews_on_page
from claims.models import Agent, Claim
from claims.text import fingerprint
from factbench.desk import discovery, matches
from factbench.desk.discovery import AskedToWait, add_leads, fetch_document
from factbench.desk.importing import Options, import_claims
from factbench.desk.models import NAME, Feed, Lead
from factbench.runtime.outbound import Reply

EVERY = timedelta(minutes=15)
MOST_DOUBLINGS = 4  # a failing feed waits twice as long each time, up to four hours
AT_ONCE = 16
# For a feed that has outgrown the usual limit. Such feeds are fetched one at a time.
LARGEST_FEED = 400 * 2**20
SECONDS_FOR_A_LARGE_FEED = 300
JSON_START = re.compile(rb"(?:%s)?\s*[{\[]" % BOM_UTF8)

logger = logging.getLogger(__name__)


def poll(feeds: Sequence[Feed], *, patiently: bool = False) -> int:
    """Read feeds, record how each fared, and say how many leads or claims they added.

    Args:
        feeds: The feeds to read, whether or not they are due.
        patiently: Whether to read a very large one, which takes minutes. If not, it stays due.
    """
    added, large = 0, []
    with ThreadPoolExecutor(AT_ONCE) as pool:
        asked = {pool.submit(fetch_document, feed.url, _conditions(feed)): feed for feed in feeds}
        for reply in as_completed(asked):
            if getattr(reply.exception(), "code", "") == "too_large":
                large.append(asked[reply])
            else:
                added += _settle(asked[reply], reply)
        for feed in large if patiently else ():
            added += _settle(feed, pool.submit(_fetch_large, feed))
    return added


def _fetch_large(feed: Feed) -> Reply:
    return fetch_document(feed.url, max_bytes=LARGEST_FEED, seconds=SECONDS_FOR_A_LARGE_FEED)


def _conditions(feed: Feed) -> dict[str, str]:
    headers = {"If-None-Match": feed.etag, "If-Modified-Since": feed.last_modified}
    return {name: value for name, value in headers.items() if value and value.isascii()}


def _settle(feed: Feed, reply: Future[Reply]) -> int:
    learnt: dict[str, Any] = {}
    added, error = 0, ""
    try:
        added, learnt = _take(feed, reply.result())
    except AskedToWait as refusal:
        error, learnt = str(refusal), {"asked_to_wait_until": refusal.until}
    except InputError as refusal:
        error = one_line(str(refusal))
    except OperationalError:
        raise  # the database's fault, not the feed's
    except Exception as fault:  # whatever one feed holds, the others go on
        logger.exception("Feed %s could not be read", feed.pk)
        error = f"The feed could not be read ({type(fault).__name__})."
    now = timezone.now()
    doublings = min(feed.failures, MOST_DOUBLINGS) if error else 0
    # One that was changed meanwhile, or handed to a new season, stays due.
    Feed.objects.filter(pk=feed.pk, url=feed.url, benchmark=feed.benchmark_id).update(
        **learnt,
        error=error,
        failures=feed.failures + 1 if error else 0,
        polled_at=now,
        due_at=now + EVERY * 2**doublings,
    )
    return added


def _take(feed: Feed, reply: Reply) -> tuple[int, dict[str, Any]]:
    """Take what is new in a reply. Give how much that was, and the feed's fields to store."""
    if reply.status == 304:
        added = _follow_items(feed, []) if feed.benchmark else 0
        return added, {}
    learnt = {
        "etag": one_line(reply.headers.get("ETag", "")),
        "last_modified": one_line(reply.headers.get("Last-Modified", "")),
    }
    host = discovery.host_of(feed.url)[:NAME]
    if JSON_START.match(reply.content):
        feed.title = learnt["title"] = feed.title or host
        reviews = reviews_in_feed(reply.content, since=feed.takes_since)
        return _take_reviews(feed, reviews), learnt

    read = read_feed(reply.content, url=reply.url, charset=reply.charset)
    feed.title = learnt["title"] = feed.title or read.title[:NAME] or host
    since = feed.takes_since
    items = [item for item in read.items if not item.published_at or item.published_at >= since]
    leads = discovery.from_feed(replace(read, items=items), feed.title, feed.url)
    for lead in discovery.tagged(leads, feed.tags):
        lead.feed = feed
        lead.language = lead.language or feed.language
        lead.credit = {"origin": feed.title, "licence": feed.rights}
    new = discovery.unseen(leads)
    if not feed.benchmark:
        _propose_matches(new)
        return add_leads(new).added, learnt
    _read_again_if_republished(feed, leads)
    if len(new) > AT_ONCE:  # so that the next poll is not told that nothing has changed
        learnt |= {"etag": "", "last_modified": ""}
    return _follow_items(feed, new[:AT_ONCE]), learnt


def _read_again_if_republished(feed: Feed, items: list[Lead]) -> None:
    """A fact-check that comes again with a later date may have a new verdict."""
    dates = {item.key: item.published_at for item in items if item.published_at}
    read = _undecided(feed).values_list("key", "published_at")
    for key, published_at in list(bulk.among(read, "key", dates)):
        if published_at and published_at < dates[key]:
            feed.leads.filter(key=key).update(published_at=dates[key], retry_at=timezone.now())


def _undecided(feed: Feed) -> QuerySet[Lead]:
    """Its items that wait, and those that only a poll has dismissed, to mark them as read."""
    return feed.leads.filter(decided_at=None)


def _follow_items(feed: Feed, new: list[Lead]) -> int:
    """A fact-checker's RSS or Atom feed has headlines, and each item's page has the ClaimReview.

    An item without one goes to the inbox, like any other feed's. So does one whose page cannot be
    fetched, and later polls try it again, less and less often, until a curator decides on it.
    """
    now = timezone.now()
    again = list(_undecided(feed).filter(retry_at__lte=now).order_by("retry_at")[:AT_ONCE])
    if not (leads := new + again):
        return 0
    with ThreadPoolExecutor(AT_ONCE) as pool:
        pages = [pool.submit(_reviews_of, lead) for lead in leads]
    reviews = []
    for lead, page in zip(leads, pages, strict=True):
        try:
            found = page.result()
        except InputError as refusal:
            lead.retry_at = now + (now - lead.created_at) / 2
            if isinstance(refusal, AskedToWait):
                lead.retry_at = max(lead.retry_at, refusal.until)
            continue
        lead.retry_at = None
        if lead.state == Lead.State.DISMISSED:  # read before, so a new wording is no new claim
            found = [one for one in found if _is_a_claim(one.text)]
        if found:
            lead.state = Lead.State.DISMISSED  # the headline; it is kept to mark the page as read
        reviews += found
    added = _take_reviews(feed, recent(reviews, feed.takes_since))
    add_leads(new)
    for lead in again:
        _undecided(feed).filter(pk=lead.pk).update(state=lead.state, retry_at=lead.retry_at)
    return added + sum(lead.state == Lead.State.WAITING for lead in new)


def _is_a_claim(text: str) -> bool:
    return Claim.objects.filter(fingerprint=fingerprint(text)).exists()


def _propose_matches(items: list[Lead]) -> None:
    """Any feed may be a fact-checker's, so read the items that are like an earlier claim."""
    with ThreadPoolExecutor(AT_ONCE) as pool:
        pages = [pool.submit(_reviews_of, item) for item in matches.promising(items)[:AT_ONCE]]
    for page in pages:
        with suppress(InputError):  # the item still goes to the inbox
            matches.propose(page.result())


def _reviews_of(item: Lead) -> list[FoundClaim]:
    """Read the fact-checks on an item's page. Raises InputError if it cannot be fetched."""
    reply = fetch_document(item.source.url)
    try:
        reviews = reviews_on_page(reply.content, url=reply.url)
    except InputError:
        return []
    return [
        replace(
            review,
            language=review.language or item.language,
            reviewed_at=_publication(review.reviewed_at, item.published_at),
        )
        for review in reviews
    ]


def _publication(on_page: datetime | None, in_feed: datetime | None) -> datetime | None:
    """Go by the page, unless it has no date, or only the day for which the feed has the time."""
    if on_page and in_feed and on_page.time() == time() and on_page.date() == in_feed.date():
        return in_feed
    return on_page or in_feed


def _take_reviews(feed: Feed, reviews: Sequence[FoundClaim]) -> int:
    """Make claims and references of a feed's fact-checks or, if it serves no benchmark, leads."""
    credited = [
        replace(
            review,
            tags=(*feed.tags, *review.tags)[: limits.TAGS],
            language=review.language or feed.language,
            origin=(review.reviewer or review.publisher or feed.title)[: limits.CREDIT],
            licence=review.licence or feed.rights,
        )
        for review in matches.propose(reviews)
    ]
    if feed.benchmark:
        options = Options(Agent.objects.house(), feed.benchmark, references=True, from_feed=True)
        return import_claims(ClaimFile(CLAIM_REVIEW, credited, []), feed.title, options).created
    leads = [discovery.from_found(review, feed.title, reviewed=True) for review in credited]
    for lead in leads:
        lead.feed = feed
    return add_leads(leads).added
