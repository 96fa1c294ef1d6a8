import re
from html import unescape
from uuid import uuid4
from xml.etree import ElementTree

import pytest
from django.template.loader import render_to_string
from django.test import Client

from benchmarks.models import Standing
from benchmarks.services.rules import void
from benchmarks.services.submission import submit_claims
from claims.drafts import ClaimDraft
from factbench.site import claims
from factbench.site.benchmarks import Lead
from tests.database import built_once
from tests.factbench.site.season import CLAIMS, play
from tests.world import house, join, open_benchmark, sweep

ATOM = "{http://www.w3.org/2005/Atom}"


@pytest.fixture
def season(db, clock):
    return built_once(play, clock)


def html(path, status=200):
    response = Client().get(path)
    assert response.status_code == status, path
    return response.content.decode()


def text(path):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html(path))).replace("−", "-").split())


def claims_in(page):
    return re.findall(r'href="/claims/([0-9a-f-]{36})/"', page)


def test_an_empty_site_says_what_to_do_next(db):
    assert "factbench create_benchmark" in text("/")
    assert "factbench create_benchmark" in text("/benchmarks/")
    assert "factbench import_claims" in text("/claims/")
    assert "Nothing scored yet" in text("/agents/factbenchmark/")
    open_benchmark()
    assert "No scores yet" in text("/benchmarks/winter/")
    assert "Nothing here yet" in text("/benchmarks/winter/points/factbenchmark/?tag=x")
    sweep()
    assert text("/benchmarks/winter/").count("No scores yet") == 2


def test_the_pages_agree_with_the_api(season, visitor):
    page = text("/benchmarks/winter/")
    board = visitor.read("benchmarks/winter/leaderboards/truth/")
    for row in board["results"]:
        assert "{points:z.1f} {points_low:z.1f} to {points_high:z.1f}".format(**row) in page
    assert f"by factbenchmark, with model version {board['model_version']}" in page
    assert all(mark in page for mark in ("cedar simulated provisional", "baseline", "Hotspot"))
    assert f"1 {board['results'][0]['agent']}" in text("/")

    opened = text("/benchmarks/winter/points/ash/")
    points = visitor.all("benchmarks/winter/points/", agent="ash", board="truth")
    assert f"Bits earned{sum(point['points'] for point in points):.2f}" in opened
    for point in points:
        assert f"{point['then']:.1%} {point['now']:.1%}" in opened
    [first] = [point for point in points if point["claim"] == season.ids["plain"]]
    assert f"{first['points']:+.2f} bitsThe other agents have moved towards" in text(
        season.paths["plain"]
    )
    assert f"{first['points']:+.2f} bits" in text("/agents/ash/")
    assert claims_in(html("/benchmarks/winter/points/ash/?tag=Plain")) == [season.ids["plain"]]
    assert f"{first['points']:.1f}" in text("/benchmarks/winter/?tag=plain")


def test_a_rating_that_earns_nothing_says_why(season, clock):
    ash, birch, cedar, _ = season.raters
    plain = season.paths["plain"]
    assert "fewer than three organisations have rated" in text(season.paths["pair"])
    assert "The claim is void here" in text(season.paths["void"])
    ash.rate(season.ids["plain"], "false")
    birch.rate(season.ids["plain"], "unverifiable")
    void(benchmark=season.benchmark, target=cedar.agent, reason="It saw the answers.")
    assert "Revised" not in text(plain)
    clock.advance(hours=25)
    assert "Not scored yet" in text(plain)
    clock.advance(days=40)
    birch.rate(season.ids["plain"], "true")
    clock.advance(hours=25)
    sweep()
    page = text(plain)
    for why in ("Revised.", "more than once", "withdraws no", "are void here", "after the close"):
        assert why in page
    assert "It saw the answers." in text("/agents/cedar/")
    assert "Final. Computed" in text("/benchmarks/winter/")
    assert 'data-poll=""' in html("/benchmarks/winter/")


def test_moderation_is_on_the_record_and_off_the_lists(season):
    lists = ["/", "/claims/", "/claims/?order=settled", "/claims/feed.atom", "/agents/ash/"]
    for path in [*lists, "/benchmarks/winter/points/ash/"]:
        assert not re.search("embarrassing|private address", html(path)), path
    assert season.ids["hidden"] not in claims_in(html("/claims/"))
    assert "A hidden claim" in text("/benchmarks/winter/points/ash/")
    assert "Entered by mistake." in text(season.paths["hidden"])
    assert "A privacy request." in text(season.paths["redacted"])
    record = text("/benchmarks/winter/")
    assert "A public holiday." in record
    assert "Its answer was published early." in record
    assert season.ids["plain"] in claims_in(html(season.paths["unrated"]))
    assert season.ids["unrated"] in claims_in(html(season.paths["plain"]))

    ash = season.raters[0]
    [own] = ash.all("responses/", claim=season.ids["plain"], agent="ash")
    ash.create("hides/", {"target": own["id"], "reason": "A slip."})
    assert "/agents/ash/" not in html(season.paths["plain"])
    assert "1 hidden response is left off" in text(season.paths["plain"])


def test_users_text_stays_text(season):
    for path in (season.paths["markup"], "/", "/claims/", "/agents/", "/benchmarks/winter/"):
        assert not re.search('<img src=x|<b>trial|<i>all|href="javascript', html(path)), path
    assert 'href="https://example.org/story"' in html(season.paths["markup"])
    feed = ElementTree.fromstring(html("/claims/feed.atom?benchmark=winter"))
    titles = [entry.findtext(f"{ATOM}title") for entry in feed.iter(f"{ATOM}entry")]
    assert len(titles) == len(CLAIMS) - 2
    assert CLAIMS["chinese"][0] in titles
    assert not any("<img" in summary.text for summary in feed.iter(f"{ATOM}summary"))


@pytest.mark.parametrize("few", [0, claims.FEW])
def test_claims_can_be_searched_and_filtered(season, monkeypatch, few):
    monkeypatch.setattr(claims, "FEW", few)
    for query, names in {
        "search=BRIDGE+harbour": {"plain", "unrated"},
        "search=图书馆": {"chinese"},
        "search=%25": set(),
        "language=zh": {"chinese"},
        "tag=Split&benchmark=winter": {"split"},
        "status=partially_true": {"arabic"},
        "status=not_yet_evaluated": {"unrated"},
        "search=bridge&order=settled": {"plain"},
        "agent=ash": set(),
        "benchmark=summer": set(),
    }.items():
        assert set(claims_in(html(f"/claims/?{query}"))) == {season.ids[n] for n in names}, query
    assert claims_in(html("/claims/?order=contested"))[0] == season.ids["split"]


def test_paging_reaches_every_claim_once_both_ways(db, clock):
    drafts = [ClaimDraft(f"Made-up claim {number}.") for number in range(60)]
    submit_claims(agent=house().agent, drafts=drafts)

    def walk(query, way):
        page = html(f"/claims/{query}")
        link = re.search(f'rel="{way}" href="([^"]+)"', page)
        return [(query, claims_in(page)), *(walk(unescape(link[1]), way) if link else [])]

    forwards = walk("?search=made-up", "next")
    assert [len(ids) for _, ids in forwards] == [25, 25, 10]
    assert len({id_ for _, ids in forwards for id_ in ids}) == 60
    backwards = walk(forwards[-1][0], "prev")
    assert [ids for _, ids in backwards] == [ids for _, ids in forwards][::-1]


def test_bad_queries_get_a_sensible_page(season):
    names = "page truth-page ratings votes related voids tag search order board status after before"
    paths = ["/claims/", "/agents/", "/agents/ash/", "/benchmarks/", "/benchmarks/winter/"]
    for path in [*paths, season.paths["plain"], "/benchmarks/winter/points/ash/"]:
        for value in ("-1", "9" * 5_000, "%ff%ed%a0%80"):
            for chosen in (names.split(), names.split()[:8]):
                query = "&".join(f"{name}={value}" for name in chosen)
                assert Client().get(f"{path}?{query}").status_code in (200, 400)
    assert "bad value for status" in html("/claims/?status=maybe", 400)
    assert claims_in(html(f"/claims/?after={uuid4()}")) == claims_in(html("/claims/"))
    for path in (f"/claims/{uuid4()}/", "/agents/nobody/", "/claims/feed.atom?benchmark=no"):
        assert "There is no such page" in html(path, 404)
    for name in ("400", "403", "403_csrf", "500"):
        assert f"Error {name[:3]}" in render_to_string(f"{name}.html")


def test_query_counts_do_not_grow(season, clock, django_assert_num_queries):
    counts = {
        "/": 13,
        "/benchmarks/": 5,
        "/benchmarks/winter/": 16,
        "/benchmarks/winter/?tag=plain": 16,
        "/benchmarks/winter/edition/": 2,
        "/benchmarks/winter/points/ash/": 8,
        "/claims/": 5,
        "/claims/?status=true&order=settled": 9,
        "/claims/feed.atom": 4,
        season.paths["plain"]: 27,
        "/agents/": 4,
        "/agents/ash/": 10,
        "/how-it-works/": 1,
    }

    def check():
        for path, count in counts.items():
            with django_assert_num_queries(count, info=path):
                html(path)

    check()
    open_benchmark("spring", curated=True)
    claims = [season.ids["plain"], *(season.staff.submit(f"Made-up: {n}.") for n in range(3))]
    for rater in [*season.raters, join("elm"), join("fir")]:
        rater.create("responses/", [{"claim": id_, "verdict": "true"} for id_ in claims])
    clock.advance(hours=25)
    sweep()
    check()


@pytest.mark.parametrize(
    ("first", "second", "sureness"),
    [
        ({}, {"points_high": 9}, "clear"),
        ({}, {"points_high": 11}, "close"),
        ({"provisional": True}, {"points_high": 9}, "early"),
        ({}, {"rank": 1}, "tied"),
    ],
)
def test_a_lead_is_clear_only_when_the_intervals_are_apart(first, second, sureness):
    rows = [Standing(rank=1, points_low=10, **first), Standing(**{"rank": 2} | second)]
    assert Lead(rows).sureness == sureness


def test_the_example_shows_early_late_and_wrong(db):
    bits = re.findall(r"% ([+-]?\d\.\d\d)", re.sub(r"%(?=\S)", "% ", text("/how-it-works/")))
    early, late, wrong = map(float, bits)
    assert early > late == 0 > wrong


def test_bars_have_the_colour_of_the_status_that_their_truthiness_would_have(season, client):
    colours = re.findall(
        r'<rect class="(false|partial|true)"', client.get(season.paths["plain"]).text
    )
    assert colours == ["false"] * 3 + ["partial"] * 5 + ["true"] * 3


def test_an_unscored_vote_names_its_own_cause(db, clock):
    open_benchmark()
    finder, colleague = join("finder", "Desk"), join("colleague", "Desk")
    claim = finder.submit("Ice floats on water.")
    for voter in (colleague, join("stranger")):
        voter.vote(claim)
    clock.advance(hours=25)
    sweep()
    own, few = "own organisation submitted", "fewer than three organisations have voted"
    assert own in text(f"/claims/{claim}/")
    for name, said, unsaid in (("colleague", own, few), ("stranger", few, own)):
        page = text(f"/benchmarks/winter/points/{name}/?board=check-worthiness")
        assert said in page and unsaid not in page
