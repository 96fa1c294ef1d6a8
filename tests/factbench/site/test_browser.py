import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.database import built_once
from tests.factbench.site.season import play
from tests.world import sweep

pytestmark = pytest.mark.browser

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}


@pytest.fixture
def season(live_server, transactional_db, clock):
    return built_once(play, clock)


def every_page(season):
    return [
        "/",
        "/benchmarks/",
        "/benchmarks/winter/",
        "/benchmarks/winter/points/ash/",
        "/claims/",
        season.paths["markup"],
        "/agents/",
        f"/agents/{season.raters[-1].agent.name}/",
        "/how-it-works/",
        "/no-such-page/",
    ]


def test_every_page_fits_both_widths_within_the_policy(season, page):
    complaints = []
    page.on("console", lambda line: "404" in line.text or complaints.append(line.text))
    page.on("pageerror", lambda error: complaints.append(error.message))
    for path in every_page(season):
        page.goto(path)
        for size in (PHONE, DESKTOP):
            page.set_viewport_size(size)
            assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], path
    assert complaints == []

    for name, direction in (("arabic", "rtl"), ("chinese", "ltr")):
        page.goto(season.paths[name])
        expect(page.locator("h1")).to_have_css("direction", direction)
    expect(page.locator("h1")).to_have_attribute("lang", "zh-Hans")


@pytest.mark.parametrize(("size", "scheme"), [(PHONE, "dark"), (DESKTOP, "light")])
def test_no_page_has_a_serious_axe_finding(season, browser, live_server, size, scheme):
    findings = []
    with browser.new_context(
        base_url=live_server.url, viewport=size, color_scheme=scheme, bypass_csp=True
    ) as context:
        page = context.new_page()
        for path in every_page(season):
            page.goto(path)
            findings += [
                (path, found["id"], found["nodes"][0]["html"])
                for found in Axe().run(page).response["violations"]
                if found["impact"] in ("serious", "critical")
            ]
    assert findings == []


def test_a_total_opens_into_its_claims_without_javascript(season, browser, live_server):
    with browser.new_context(
        base_url=live_server.url, viewport=PHONE, java_script_enabled=False
    ) as context:
        page = context.new_page()
        page.goto("/benchmarks/winter/")
        page.locator("#truth").get_by_role("link", name="chinese").click()
        page.locator("#truth .total").first.click()
        page.get_by_role("link", name="图书馆").click()
        expect(page.get_by_role("heading", name="How true is it?")).to_be_visible()
        page.goto("/claims/")
        page.get_by_label("Search").fill("cats")
        page.keyboard.press("Enter")
        expect(page.locator(".rows li")).to_have_count(1)


def test_an_open_page_takes_a_new_board_and_keeps_the_readers_place(season, page, clock):
    page.clock.install()
    page.goto("/benchmarks/winter/")
    link = page.locator("#truth").get_by_role("link", name="birch")
    link.focus()
    page.evaluate("scrollTo(0, 300)")
    page.evaluate("window.notReloaded = true")
    assert page.request.get("/benchmarks/winter/edition/").text() == (
        page.locator("[data-edition]").get_attribute("data-edition")
    )

    season.staff.rate(season.ids["plain"], "true")
    clock.advance(hours=25)
    sweep()
    page.clock.fast_forward(5_000)

    expect(page.locator("#truth table")).to_contain_text("factbenchmark", timeout=20_000)
    expect(link).to_be_focused()
    assert page.evaluate("[scrollY, window.notReloaded]") == [300, True]
