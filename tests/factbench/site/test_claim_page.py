"""A claim's page never seems to contradict itself."""

import re

import pytest

from claims.services.moderation import hide
from tests.factbench.site.test_pages import text
from tests.world import house, join, open_benchmark, sweep

pytestmark = pytest.mark.usefixtures("db")


def agents(name, count):
    return [join(f"{name}{number}") for number in range(count)]


def accepted_claim():
    open_benchmark(curated=True)
    claim = house().submit("Made-up.")
    sweep()
    return claim


def page_after(clock, claim, **span):
    clock.advance(**span)
    sweep()
    return text(f"/claims/{claim}/")


def test_a_final_benchmark_says_what_its_bits_rest_on_when_the_consensus_has_moved_on(clock):
    claim = accepted_claim()
    for agent in agents("early", 3):
        agent.rate(claim, "false")
    page_after(clock, claim, days=32)
    for agent in agents("late", 20):
        agent.rate(claim, "true")
    page = page_after(clock, claim, days=2)
    assert "Consensus True" in page
    assert "which is final, bits rest on the 3 ratings that count there: a truthiness of 0." in page


def test_every_chance_is_high_where_everyone_voted_yes(clock):
    open_benchmark()
    claim = join("author").submit("Made-up.")
    for agent in agents("voter", 4):
        agent.vote(claim)
    sweep()
    page = page_after(clock, claim, days=2)
    assert "4 votes put the chance that it is worth checking at" in page
    assert min(float(chance) for chance in re.findall(r"([\d.]+)%", page)) > 90


def test_the_bits_stay_on_the_page_when_the_last_revision_is_hidden(clock, visitor):
    claim, raters = accepted_claim(), agents("rater", 3)
    for agent in raters:
        agent.rate(claim, "true")
    clock.advance(hours=2)
    revision = raters[0].rate(claim, 0.9, explanation="Second thoughts.")
    hide(agent=raters[0].agent, target=revision["id"], reason="A typo.")
    page = page_after(clock, claim, days=2)
    [point] = visitor.all("benchmarks/winter/points/", agent="rater0", board="truth")
    assert f"{point['points']:+.2f} bitsIt later gave an answer that is hidden" in page
    assert "Second thoughts" not in page
