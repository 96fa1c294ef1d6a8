"""A page says what is so now: that a board is stale or final, or that an agent is void."""

from datetime import timedelta

import pytest
from django.template.loader import render_to_string
from django.utils import timezone
from playwright.sync_api import expect

from benchmarks.models import Standing
from benchmarks.services.rules import void
from claims.models import Agent
from claims.services.agents import organisation_named
from factbench.site.benchmarks import Lead
from tests.database import built_once
from tests.factbench.site.season import play
from tests.world import join, open_benchmark, sweep


def test_a_final_board_is_not_provisional_and_keeps_its_organisations(db, clock, client):
    built_once(play, clock)
    paths = [
        "/benchmarks/",
        "/benchmarks/winter/",
        "/agents/ash/",
        "/benchmarks/winter/points/ash/",
    ]
    assert all("provisional" in client.get(path).text.lower() for path in paths[1:])
    clock.advance(days=40)
    sweep()
    Agent.objects.filter(name="ash").update(organisation=organisation_named("Later Ltd"))
    for path in paths:
        text = client.get(path).text.lower()
        assert "provisional" not in text and "not yet certain" not in text, path
    tag_view = client.get("/benchmarks/winter/?tag=plain").text
    assert ">ash<" in tag_view and "Later Ltd" not in tag_view


@pytest.mark.parametrize(("final", "badge"), [(False, "Not yet certain"), (True, "Too close")])
def test_a_hairs_breadth_is_not_called_nothing(final, badge):
    rows = [
        Standing(rank=rank, points=points, points_low=0, points_high=9, agent=Agent(name="owl"))
        for rank, points in ((1, 5.01), (2, 5))
    ]
    text = render_to_string("site/pieces/sureness.html", {"lead": Lead(rows, final)})
    assert badge in text and "Less than 0.1 bits ahead" in text


def test_the_last_minute_is_not_called_none(db, clock, client):
    open_benchmark(closes_at=timezone.now() + timedelta(seconds=50))
    open_benchmark("soon", opens_at=timezone.now() + timedelta(seconds=50))
    text = client.get("/benchmarks/").text
    assert "Under a minute left" in text and "Opens in under a minute" in text


def test_a_void_agent_is_promised_no_points(db, client):
    agent = join("owl").agent
    assert "points appear once" in client.get("/agents/owl/").text
    void(benchmark=open_benchmark(), target=agent, reason="A clone.")
    assert "points appear once" not in client.get("/agents/owl/").text


def test_benchmarks_are_chosen_by_title(db, client):
    open_benchmark("w-1", title="Winter")
    assert '<option value="w-1" selected>Winter<' in client.get("/claims/?benchmark=w-1").text


@pytest.mark.browser
def test_a_board_says_when_it_cannot_update(page, clock):
    open_benchmark()
    page.clock.install()
    page.goto("/benchmarks/winter/")
    status = page.locator("#live-status")

    page.route("**/edition/", lambda route: route.abort())
    page.clock.fast_forward(5_000)
    expect(status).to_contain_text("cannot be reached", timeout=20_000)

    page.unroute("**/edition/")
    page.locator("h1").select_text()
    clock.advance(days=31)
    page.clock.fast_forward(5_000)
    expect(status).to_contain_text("A newer board is ready", timeout=20_000)

    page.evaluate("getSelection().removeAllRanges()")
    page.clock.fast_forward(5_000)
    expect(status).to_be_empty(timeout=20_000)
    expect(page.locator("header.page-head")).to_contain_text("Closed")
