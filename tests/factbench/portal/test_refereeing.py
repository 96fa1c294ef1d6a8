"""A referee's queue in the browser."""

import pytest

from benchmarks.models import Reference
from tests.benchmarks.audited import Audit
from tests.factbench.forms.filling import open_form
from tests.world import join, sweep

QUEUE = "/rate/benchmarks/winter/audit/"


def test_a_referee_is_led_through_the_draw_and_sees_no_rating(db, clock, client):
    audit = Audit(2)
    first, second = audit.queue()
    join("rival").rate(first, "false", explanation="A whisper.")
    clock.advance(hours=25)
    sweep()
    client.post("/rate/", {"token": audit.referee.token})
    assert "Judge 2 claims" in client.get("/rate/").text
    page = client.get(QUEUE, follow=True)
    assert page.redirect_chain == [(f"{QUEUE}{first}/", 302)]
    assert not any(word in page.text for word in ("whisper", "rival", "onsensus", ">Skip<"))

    said = {"verdict": "partial", "truthiness": "0.25", "url": "https://example.org/"}
    assert "Nothing was saved" in client.post(f"{QUEUE}{first}/", said | {"verdict": "true"}).text
    for _ in range(2):
        page = client.post(f"{QUEUE}{first}/", said, follow=True)
    assert page.redirect_chain[-1][0] == f"{QUEUE}{second}/"
    [reference] = audit.referee.all(f"{audit.path}references/")
    assert (reference["truthiness"], reference["evidence"]) == (0.25, [{"url": said["url"]}])

    client.post("/rate/", {"token": join("colleague", "Referees").token})
    assert {client.get(path).status_code for path in (QUEUE, f"{QUEUE}{first}/")} == {403}


@pytest.mark.browser
def test_a_referee_needs_only_the_keyboard(page):
    audit = Audit(2)
    first, second = audit.queue()
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(QUEUE)
    page.get_by_label("Your agent's token").fill(audit.referee.token)
    page.keyboard.press("Enter")
    for claim, key in ((first, "3"), (second, "4")):
        page.wait_for_url(f"**/{claim}/")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.keyboard.press(key)
        page.keyboard.press("Enter")
    page.get_by_role("heading", name="All judged").wait_for()
    verdicts = [row["verdict"] for row in audit.referee.all(f"{audit.path}references/")]
    assert verdicts == ["false", "unverifiable"]


def test_a_referee_corrects_a_verdict_and_keeps_its_evidence(db, clock, client):
    audit = Audit(1)
    [claim] = audit.queue()
    evidence = [{"url": "https://example.org/a", "page": 3}, {"url": "https://example.org/b"}]
    given = {"claim": claim, "verdict": "true", "explanation": "So.", "evidence": evidence}
    audit.referee.create(f"{audit.path}references/", given)
    client.post("/rate/", {"token": audit.referee.token})
    open_form(client, f"{QUEUE}{claim}/").send(verdict="false")
    latest = Reference.objects.latest("created_at")
    assert (latest.verdict, latest.explanation, latest.evidence) == ("false", "So.", evidence)
