"""ClaimReview markup, and the mark on an answer that cites a published verdict's site."""

import json
import re
from uuid import UUID

import pytest

from benchmarks.services.references import ReferenceDraft, judge
from benchmarks.services.rules import void
from claims.models import Claim
from tests.factbench.site.season import MARKUP, SOURCES
from tests.factbench.site.test_pages import html
from tests.world import house, join, open_benchmark, sweep

FACT_CHECK = [{"url": "https://www.checker.example/ferry", "type": "review"}]


class Audit:
    """One made-up claim in an audited benchmark, which three organisations call true."""

    def __init__(self, clock):
        self.clock, self.staff = clock, house()
        self.benchmark = open_benchmark(curated=True, audit_rate=1)
        self.claim = self.staff.submit(f"Made-up: {MARKUP}", sources=SOURCES)
        sweep()
        self.agents = [join(name) for name in ("ash", "birch", "cedar")]
        for agent in self.agents:
            agent.rate(self.claim, "true")

    def judge(self, **verdict):
        drafts = [ReferenceDraft(UUID(self.claim), **verdict)]
        return judge(benchmark=self.benchmark, agent=self.staff.agent, drafts=drafts)[0]

    def page(self, hours=25):
        self.clock.advance(hours=hours)
        sweep()
        return html(f"/claims/{self.claim}/")

    def review(self, hours=25):
        found = re.search(r'"application/ld\+json">(.*?)</script>', self.page(hours), re.S)
        return found and json.loads(found[1])


@pytest.fixture
def audit(db, clock, settings):
    settings.FACTBENCH_CLAIM_REVIEW = True
    return Audit(clock)


def test_the_markup_gives_a_referees_released_verdict_and_never_the_consensus(audit, settings):
    assert audit.review() is None
    audit.judge(verdict="false")
    assert audit.review(hours=1) is None
    review = audit.review()
    assert [review["reviewRating"][key] for key in ("alternateName", "ratingValue")] == ["False", 1]
    assert MARKUP in review["claimReviewed"]
    assert [work["url"] for work in review["itemReviewed"]["appearance"]] == [SOURCES[0]["url"]]
    audit.judge(truthiness=0.6)
    assert audit.review()["reviewRating"]["alternateName"] == "Partially true"
    settings.FACTBENCH_CLAIM_REVIEW = False
    assert audit.review() is None


@pytest.mark.parametrize("cause", ["unverifiable", "another publisher's", "hidden", "void"])
def test_some_judged_claims_have_no_markup(audit, cause):
    audit.judge(
        verdict="unverifiable" if cause == "unverifiable" else "false",
        evidence=FACT_CHECK if cause == "another publisher's" else [],
    )
    if cause == "hidden":
        audit.staff.create("hides/", {"target": audit.claim, "reason": "A mistake."})
    if cause == "void":
        void(benchmark=audit.benchmark, target=Claim.objects.get(), reason="It leaked.")
    assert audit.review() is None


def test_an_answer_that_cites_the_fact_checkers_site_is_marked(audit):
    ash, birch, cedar = audit.agents
    for agent, url in (ash, "https://CHECKER.example/x"), (cedar, "https://nochecker.example.org/"):
        evidence = {"claim": audit.claim, "category": "veracity", "data": {"url": url}}
        agent.create("annotations/", evidence)
    birch.rate(audit.claim, "false", explanation="See news.checker.example.")
    audit.page()
    audit.judge(verdict="false", evidence=FACT_CHECK)
    assert "cites the fact-check" not in audit.page(hours=1)
    marked = re.findall(r'/agents/(\w+)/.*\n\s*<span class="badge warn">cites', audit.page())
    assert sorted(marked) == ["ash", "birch"]


def test_the_mark_sees_through_an_archives_address(audit):
    ash, birch, _ = audit.agents
    archive, review = "https://web.archive.org/web/2030/", FACT_CHECK[0]["url"]
    ash.rate(audit.claim, "false", explanation=f"See {review}.")
    birch.rate(audit.claim, "false", explanation=f"See {archive}https://news.example/ferry.")
    audit.judge(verdict="false", evidence=[{"url": archive + review, "type": "review"}])
    marked = re.findall(r'/agents/(\w+)/.*\n\s*<span class="badge warn">(cites.*?)<', audit.page())
    assert marked == [("ash", "cites the fact-check")]
