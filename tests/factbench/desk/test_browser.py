import pytest
from playwright.sync_api import expect

from benchmarks.models import Reference
from claims.models import Claim, DuplicateRuling
from factbench.desk.models import Lead
from factbench.desk.tasks import poll_feeds
from tests.factbench.desk.desk import INBOX, Curator, rss
from tests.factbench.desk.test_matches import FERRY, MATCHES, Season
from tests.shared import shared
from tests.world import Caller, join, open_benchmark, sweep

pytestmark = pytest.mark.browser

expect.set_options(timeout=20_000)


@pytest.fixture
def desk(page, live_server):
    """An operator's tab. A script's error, or anything that the content policy blocks, fails it."""
    session = Curator(group="operators").cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    yield page
    assert faults == []


def press_and_load(page, *keys):
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press(key)


def test_from_a_feed_to_an_accepted_claim(desk, web):
    open_benchmark(curated=True, tags=["homes"])
    join("ada").submit("Exampleton built no new homes in 2028")
    url = web.put("/feed", rss("news.example", "He built 40 new homes last year"))
    desk.goto("/admin/desk/feed/add/")
    desk.get_by_label("Address").fill(url)
    press_and_load(desk, "Enter")
    poll_feeds()

    desk.goto(INBOX)
    desk.get_by_role("link", name="He built 40 new homes").click()
    expect(desk.locator(".desk-context")).to_contain_text("Summary 0.")
    expect(desk.locator(".desk-warning")).to_have_count(2)
    desk.get_by_role("textbox", name="Claim", exact=True).fill(
        "Exampleton built 40 new homes in 2028"
    )
    expect(desk.locator(".desk-warning")).to_have_count(0)
    expect(desk.locator("#similar")).to_contain_text("One is negated")
    desk.get_by_label("Duplicate", exact=True).check()
    desk.get_by_label("Different", exact=True).check()
    expect(desk.get_by_label("Duplicate", exact=True)).not_to_be_checked()
    desk.get_by_label("Tags").fill("homes")
    desk.keyboard.press("Enter")
    press_and_load(desk, "Control+Enter")
    expect(desk.get_by_role("link", name="Correct")).to_be_visible()

    sweep()
    [claim] = Caller().all("benchmarks/winter/claims/")
    assert claim["text"] == "Exampleton built 40 new homes in 2028"
    assert claim["sources"][0]["url"] == "https://news.example/0"
    assert not DuplicateRuling.objects.get().duplicate


def test_a_real_speech_becomes_ten_claims_with_no_mouse(desk):
    desk.goto(f"{INBOX}add/")
    desk.get_by_label("upload").set_input_files(shared("claims/speeches/2016_barack_obama_d.txt"))
    press_and_load(desk, "Control+Enter")
    press_and_load(desk, "j", "x", "j", "x", "d")
    press_and_load(desk, "p")
    press_and_load(desk, "Escape", "d")
    press_and_load(desk, "Escape", "n")
    for _ in range(10):
        expect(desk.locator("#id_text")).to_be_focused()
        desk.keyboard.type(" (2016)")
        press_and_load(desk, "Escape", "3", "Control+Enter")
    assert Claim.objects.filter(text__endswith=" (2016)").count() == 10
    assert Lead.objects.filter(state="dismissed").count() == 3


def test_staff_pages_fit_a_phone_and_a_speech_can_be_pasted_at_once(desk):
    def fits():
        return desk.evaluate("document.documentElement.scrollWidth <= innerWidth")

    desk.set_viewport_size({"width": 360, "height": 640})
    desk.goto(f"{INBOX}add/")
    expect(desk.locator("#id_text")).to_be_focused()  # autofocus may come after the load
    desk.keyboard.insert_text("Exampleton built 40 new homes in 2028.")
    press_and_load(desk, "Control+Enter")
    expect(desk.locator(".field-score")).to_be_visible()
    score = desk.locator(".field-score").bounding_box()
    assert fits() and score["x"] + score["width"] <= 360

    agent = join("W" * 64).agent
    for page in ("change", "tokens"):
        desk.goto(f"/admin/claims/agent/{agent.pk}/{page}/")
        assert fits()
    desk.get_by_label("Overlap").focus()
    press_and_load(desk, "Enter")
    assert fits() and desk.inner_text("#token").startswith("fb_")


def test_one_key_confirms_a_fact_check(clock, desk, web):
    season = Season(web, clock)
    clock.advance(hours=1)
    season.publish(FERRY, "False")
    desk.goto(MATCHES)
    press_and_load(desk, "s")
    assert Reference.objects.get().verdict == "false"


def test_an_audits_forecast_fits_beside_the_sidebar(desk):
    desk.set_viewport_size({"width": 1100, "height": 900})
    desk.goto("/admin/benchmarks/benchmark/add/")
    expect(desk.get_by_role("region", name="Verdicts and interval by rate")).to_be_visible()
    last_heading = desk.get_by_role("columnheader", name="10,000 claims").bounding_box()
    assert last_heading["x"] + last_heading["width"] <= 1100
