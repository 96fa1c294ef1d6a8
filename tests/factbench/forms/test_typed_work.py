"""In a browser, what is typed outlasts the page until it is saved."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone
from playwright.sync_api import expect

from benchmarks.models import Benchmark
from claims.models import Claim, DuplicateRuling, Response
from factbench.desk.models import Lead
from tests.factbench.admin.people import staff
from tests.factbench.desk.desk import INBOX, Curator
from tests.factbench.forms.every_form import WORDS, Site
from tests.factbench.forms.filling import open_form
from tests.world import house, join, open_benchmark

pytestmark = pytest.mark.browser

expect.set_options(timeout=20_000)


@pytest.fixture
def tab(page):
    """A script's error fails the test."""
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    assert faults == []


def take_session(tab, client, live_server):
    cookie = {"name": "sessionid", "value": client.cookies["sessionid"].value}
    tab.context.add_cookies([cookie | {"url": live_server.url}])


def press(tab, name, role="button"):
    with tab.expect_navigation():
        tab.get_by_role(role, name=name).first.click()


def test_every_form_keeps_its_words_through_a_reload(tab, live_server):
    with time_machine.travel(timezone.now() - timedelta(hours=25), tick=True) as clock:
        site = Site(lambda: clock.shift(timedelta(hours=25)))
    take_session(tab, site.browser(), live_server)
    walked, seen = [], set()
    for route, form, entry in site.forms():
        name = next((name for name, value in entry.items() if value == WORDS), None)
        kind = route.split("/")[-2]
        if name is None or (kind in ("hide", "redact") and kind in seen):
            continue  # one page hides or redacts every kind of row
        seen.add(kind)
        tab.goto(form.page)
        control = tab.locator(f"#content form[method=post] [name='{name}']")
        control.evaluate("control => control.closest('details')?.setAttribute('open', '')")
        control.fill(WORDS)
        tab.reload()
        assert control.input_value() == WORDS, route
        walked.append(route)
    assert len(walked) > 30
    press(tab, "Discard it")
    assert control.input_value() != WORDS


def test_an_answer_outlasts_a_lost_connection_and_is_saved_once(tab, live_server, client):
    address = f"/rate/claims/{house().submit('Made-up: owls hum.')}/"
    client.post("/rate/", {"token": join("owl").token})
    take_session(tab, client, live_server)
    tab.goto(address)
    tab.get_by_label("False").check()
    tab.get_by_label("Explanation").fill(WORDS)
    tab.route("**/rate/**", lambda route: route.abort())
    tab.get_by_role("button", name="Save").click()
    tab.wait_for_url("chrome-error://**")
    tab.unroute_all()
    tab.goto(address)
    expect(tab.get_by_label("Explanation")).to_have_value(WORDS)
    press(tab, "Save")
    expect(tab.get_by_text("Saved, and sealed")).to_be_visible()
    assert Response.objects.values_list("verdict", "explanation").get() == ("false", WORDS)
    assert tab.evaluate("sessionStorage.length") == 0


def test_a_stale_page_comes_back_with_both_peoples_changes(tab, live_server):
    address = f"/admin/benchmarks/benchmark/{open_benchmark().pk}/change/"
    take_session(tab, staff("ada", "operators"), live_server)
    tab.goto(address)
    tab.get_by_label("Title").fill("Mine")
    open_form(staff("bea", "operators"), address).send(title="Hers", votes="7")
    press(tab, "Save")
    press(tab, "Back to the form", "link")
    expect(tab.locator(".draft")).to_contain_text("“Title” was saved as “Hers”")
    press(tab, "Save")
    assert Benchmark.objects.values_list("title", "votes").get() == ("Mine", 7)


@pytest.fixture
def phrasing(tab, live_server):
    """Ada has reworded a lead, and ticked that it is a duplicate."""
    house().submit("Made-up: the owls of Exampleton hum at night.")
    ada = staff("ada", "curators")
    ada.post(f"{INBOX}add/", {"text": "They hum."})
    take_session(tab, ada, live_server)
    tab.goto(f"{INBOX}{Lead.objects.get().pk}/change/")
    tab.locator("#id_text").fill("Made-up: the owls of Exampleton hum all night.")
    tab.get_by_label("Duplicate", exact=True).check()
    return tab


def test_a_wording_and_its_ticks_outlast_the_login(phrasing):
    phrasing.context.clear_cookies(name="sessionid")
    press(phrasing, "Submit and next")
    phrasing.get_by_label("Username").fill("ada")
    phrasing.get_by_label("Password").fill("a made-up password")
    press(phrasing, "Log in")
    expect(phrasing.get_by_label("Duplicate", exact=True)).to_be_checked()
    press(phrasing, "Submit and next")
    assert DuplicateRuling.objects.get().duplicate
    assert Claim.objects.filter(text__endswith="all night.").exists()


def test_a_curator_is_told_of_a_colleague_unasked_and_keeps_her_wording(phrasing):
    Curator("bea").phrase(Lead.objects.get(), text="Made-up: owls are heard.")
    expect(phrasing.locator("#colleague")).to_contain_text("Submitted by bea")
    phrasing.goto("/admin/")
    phrasing.go_back()
    expect(phrasing.locator("#id_text")).to_have_value(
        "Made-up: the owls of Exampleton hum all night."
    )


def test_stray_letters_skip_no_lead_and_a_stopped_form_can_be_sent_again(phrasing):
    lead_page = phrasing.url
    phrasing.keyboard.type("and")  # with the focus on a tick box
    phrasing.locator("#id_text").fill("")
    press(phrasing, "Submit and next")
    expect(phrasing.locator("#id_text")).to_be_focused()
    phrasing.keyboard.type("and owls hum")
    assert (phrasing.url, Lead.objects.get().state) == (lead_page, "waiting")

    phrasing.evaluate("document.querySelector('[data-submit]').click(); window.stop()")
    phrasing.keyboard.press("Control+Enter")
    expect(phrasing.locator(".messagelist")).to_contain_text("Submitted.")
    assert Claim.objects.filter(text="and owls hum").count() == 1
