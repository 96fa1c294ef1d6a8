"""Whether an answer cites what would give the verdict away. It can look up without citing."""

from collections.abc import Iterable
from datetime import date

from claims.formats.addresses import Page, addresses_in, page_at
from claims.formats.items import Citation
from claims.giveaways import PLATFORMS


def lookup_scores(
    citations: Iterable[Citation], *, review_urls: Iterable[str], claimed_on: date | None
) -> dict[str, float]:
    """One answer's `looked_up`, `cites_publisher` and `cites_later`, each 1 or 0.

    Args:
        citations: What the answer cites.
        review_urls: Where the claim's fact-checks are. With none, the first two are left out.
        claimed_on: The day of the claim. Without it, the last is left out.
    """
    cited = [(page_at(citation.address), citation.published_on) for citation in citations]
    pages = [page for page, _ in cited]
    reviews = [page_at(address) for url in review_urls for address in addresses_in(url)]
    scores = {}
    if reviews:
        articles = [review for review in reviews if review.path or review.query]
        looked_up = any(page.is_at(article) for page in pages for article in articles)
        scores["looked_up"] = float(looked_up)
        scores["cites_publisher"] = float(looked_up or _cites_a_publisher(pages, reviews))
    if claimed_on:
        days = (date.fromisoformat(day) if day else page.earliest_day for page, day in cited)
        scores["cites_later"] = float(any(day and day > claimed_on for day in days))
    return scores


def _cites_a_publisher(pages: list[Page], reviews: list[Page]) -> bool:
    """Whether any of the pages is on the site of a fact-check's publisher.

    A platform or an archive that holds a fact-check is not its publisher.
    """
    publishers = {review.host for review in reviews if not PLATFORMS.search(review.host)}
    return any(page.is_on(publisher) for page in pages for publisher in publishers)
