"""What a followed feed takes, and how it treats the publisher. All the claims are made up."""

import json
from datetime import timedelta
from email.utils import format_datetime

import pytest
from django.utils import timezone

from benchmarks.models import Reference
from claims.formats.markup import LARGEST_MARKUP
from claims.models import Claim
from factbench.desk.models import PUBLISHERS_RIGHTS, Feed, Lead
from factbench.desk.tasks import poll_feeds
from tests.world import Caller, house, open_benchmark, sweep


def days_ago(days):
    return timezone.now() - timedelta(days=days)


def review(text, days=0, **more):
    return {
        "@type": "ClaimReview",
        "claimReviewed": text,
        "url": f"https://checker.example/{abs(hash(text))}",
        "author": {"name": "The Checker"},
        "datePublished": days_ago(days).isoformat(),
        "reviewRating": {"alternateName": "False"},
    } | more


def data_feed(*reviews, created=0):
    items = [{"dateCreated": days_ago(created).isoformat(), "item": [one]} for one in reviews]
    return json.dumps({"@type": "DataFeed", "dataFeedElement": items})


def rss(*items):
    """Each item is a headline, an address and an age in days."""
    listed = "".join(
        f"<item><title>{title}</title><link>{url}</link>"
        f"<pubDate>{format_datetime(days_ago(days))}</pubDate></item>"
        for title, url, days in items
    )
    return f"<rss><channel><title>The Post</title><language>cy</language>{listed}</channel></rss>"


def page(one):
    return f'<html><script type="application/ld+json">{json.dumps(one)}</script></html>'


def accepted():
    sweep()
    return {claim["text"]: claim for claim in Caller().all("benchmarks/winter/claims/")}


@pytest.fixture
def follow(clock, curator, web):
    """Add a feed that gives references to a benchmark with the default rules."""
    winter = open_benchmark(audit_rate=1)

    def add(content, benchmark=winter.pk, **fields):
        feed = {"url": web.put("/feed", content), "benchmark": benchmark, "active": "on"}
        assert curator.post("/admin/desk/feed/add/", feed | fields).status_code == 302
        poll_feeds()
        return Feed.objects.get()

    return add


def test_its_claims_need_no_votes_and_other_claims_still_do(follow):
    follow(data_feed(review("The ferry is free.")))
    house().submit("The bridge is open.")
    assert list(accepted()) == ["The ferry is free."]
    assert Reference.objects.get().verdict == "false"


def test_a_curators_decline_keeps_one_out(follow):
    follow(data_feed(review("The ferry is free.")))
    house().vote(str(Claim.objects.get().pk), "decline")
    assert not accepted()


@pytest.mark.parametrize(("limit", "ages"), [("", [0, 29]), (7, [0]), (400, [0, 29, 31])])
def test_old_fact_checks_are_passed_over(follow, limit, ages):
    reviews = [review(f"Aged {days} days.", days) for days in (0, 29, 31, 4_000)]
    follow(data_feed(*reviews), age_limit=limit)
    assert set(accepted()) == {f"Aged {days} days." for days in ages}


def test_a_review_with_no_date_goes_by_its_items_or_else_its_claims(follow):
    undated = review("The ferry is free.", datePublished="")
    old_claim = undated | {"itemReviewed": {"datePublished": "2016-05-01"}}
    fresh_check = review("The bridge is open.", itemReviewed={"datePublished": "2016-05-01"})
    lines = [data_feed(undated, created=99), json.dumps(old_claim), json.dumps(fresh_check)]
    assert follow("\n".join(lines)).error == ""
    assert list(accepted()) == ["The bridge is open."]


def test_a_feed_with_nothing_recent_is_not_failing(follow):
    assert follow(data_feed(review("The ferry is free.", 99))).error == ""


def test_its_claims_are_credited_to_their_publisher(follow):
    licensed = review("The bridge is open.", inLanguage="de", sdLicense="CC0-1.0")
    follow(data_feed(review("The ferry is free."), licensed), language="en")
    credits = {t: (c["origin"], c["language"], c["licence"]) for t, c in accepted().items()}
    assert credits == {
        "The ferry is free.": ("The Checker", "en", PUBLISHERS_RIGHTS),
        "The bridge is open.": ("The Checker", "de", "CC0-1.0"),
    }


def test_an_rss_feed_lends_its_language_and_old_pages_are_not_fetched(follow, web):
    new, old = (web.put(f"/{n}", page(review(f"Claim {n}."))) for n in ("new", "old"))
    follow(rss(("A new check", new, 1), ("An old check", old, 40)), licence="CC-BY-NC-4.0")
    [claim] = accepted().values()
    assert (claim["text"], claim["language"], claim["licence"]) == (
        "Claim new.",
        "cy",
        "CC-BY-NC-4.0",
    )
    assert "/old" not in [request.path for request in web.requests]


def test_a_news_feeds_claim_is_credited_too(follow, curator):
    follow(rss(("Fares doubled", "https://post.example/1", 1), ("Old news", "", 40)), benchmark="")
    curator.act("submit", [Lead.objects.get()], confirmed="yes")
    claim = Claim.objects.get()
    assert (claim.origin, claim.language, claim.licence) == ("The Post", "cy", PUBLISHERS_RIGHTS)


def test_a_feed_past_the_usual_size_is_read_by_the_worker(follow):
    old = review("An old claim.", 999, reviewBody="x" * (LARGEST_MARKUP // 10))
    assert follow(data_feed(*[old] * 11, review("The ferry is free."))).error == ""
    assert list(accepted()) == ["The ferry is free."]


@pytest.mark.parametrize("as_a_date", [False, True])
def test_a_server_that_asks_us_to_wait_is_left_alone(follow, web, clock, curator, as_a_date):
    feed = follow(data_feed())
    until = format_datetime(days_ago(-1), usegmt=True) if as_a_date else "86400"
    web.put("/feed", status=429, Retry_After=until)
    clock.advance(minutes=16)
    poll_feeds()
    web.put("/feed", data_feed(review("The ferry is free.")))
    asked = len(web.requests)
    clock.advance(hours=23)
    poll_feeds()
    assert "asks us to wait until" in curator.act("poll_now", [feed], "/admin/desk/feed/").text
    assert len(web.requests) == asked
    clock.advance(hours=1, minutes=1)
    poll_feeds()
    assert list(accepted()) == ["The ferry is free."]


def test_so_is_a_page(follow, web, clock):
    follow(rss(("A check", web.put("/check", status=503, Retry_After="7200"), 0)))
    web.put("/check", page(review("The ferry is free.")))
    for expected in ([], ["The ferry is free."]):
        clock.advance(minutes=61)
        poll_feeds()
        assert list(accepted()) == expected
