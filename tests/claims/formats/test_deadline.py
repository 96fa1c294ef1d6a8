import pytest

from claims.errors import InputError
from claims.formats import deadline
from claims.formats.feeds import read_feed
from claims.formats.pages import read_page

FEED = b"<rss><channel><item><title>Ice floats</title></item></channel></rss>"
PAGE = (
    b'<html><script type="application/ld+json">{"@type": "ClaimReview", "claimReviewed": "Ice '
    b'sinks"}</script><p>Ice floats on water, as anyone can see.</p></html>'
)
PADDING = b" " * deadline.SMALL


@pytest.mark.parametrize(("read", "content"), [(read_feed, FEED), (read_page, PAGE)])
def test_a_large_document_gives_what_a_small_one_does(read, content):
    assert read(content + PADDING, url="https://a.example/") == read(
        content, url="https://a.example/"
    )


def test_a_large_document_is_refused_for_its_own_reason():
    with pytest.raises(InputError, match="not an RSS or Atom feed"):
        read_feed(PAGE + PADDING)


def test_markup_that_would_take_minutes_is_given_up(monkeypatch):
    monkeypatch.setattr(deadline, "SECONDS", 1)
    monkeypatch.setattr(deadline, "SECONDS_A_MEGABYTE", 0)
    attributes = " ".join(f"a{number}=1" for number in range(500_000))
    with pytest.raises(InputError, match="too tangled to read in 1 s"):
        read_page(f"<html><p {attributes}>Ice floats.".encode())
