"""A rater loses nothing that they typed, and is told what their answer will not do."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from benchmarks.models import Benchmark
from benchmarks.services.rules import void
from claims.models import Annotation, Claim, Response
from claims.services.moderation import hide
from tests.factbench.admin.people import refusals, send
from tests.factbench.forms.filling import open_form
from tests.factbench.portal.test_rating import QUEUE, sign_in
from tests.world import house, join, open_benchmark, sweep

ANSWER = {"verdict": "false", "explanation": "Owls only hoot."}


@pytest.fixture
def claim(db, clock):
    open_benchmark(curated=True)
    id_ = house().submit("Made-up: owls hum.")
    sweep()
    return id_


@pytest.fixture
def tab(claim):
    return sign_in(join("owl"))


def test_one_button_saves_a_verdict_evidence_and_a_vote(tab, claim):
    assert tab.get(f"/rate/claims/{claim}/").text.count('class="card" method="post"') == 1
    send(tab, f"/rate/claims/{claim}/", ANSWER, url="https://example.org/", check_worthy="yes")
    said = Response.objects.values_list("verdict", "explanation", "check_worthy").get()
    assert said == ("false", "Owls only hoot.", "yes")
    assert Annotation.objects.get().data == {"url": "https://example.org/"}


@pytest.mark.parametrize(
    ("typed", "field", "words"),
    [
        ({}, "__all__", "Give a verdict"),
        ({"explanation": "So.", "url": "https://example.org/"}, "verdict", "your explanation"),
        ({"reason": "So.", "verdict": "true"}, "check_worthy", "your reason"),
        ({"verdict": "true", "truthiness": "0"}, "truthiness", "“Partly true” only"),
        ({"check_worthy": "decline", "importance": "1"}, "importance", "“Yes” only"),
        ({"check_worthy": "better_option"}, "better_option", "which claim"),
    ],
)
def test_a_part_that_cannot_be_saved_refuses_the_whole(tab, claim, typed, field, words):
    [(name, error)] = refusals(tab.post(f"/rate/claims/{claim}/", typed)).items()
    assert name == field and words in error and "_" not in error
    assert not Response.objects.exists() and not Annotation.objects.exists()


def test_a_form_is_never_stored_as_another_agents(tab, claim):
    form = open_form(tab, f"{QUEUE}{claim}/")
    send(tab, "/rate/", token=join("bat").token)
    page = form.send(**ANSWER).text
    assert "who is signed in changed" in page and "only hoot" in page
    assert not Response.objects.exists()


@pytest.mark.parametrize("origin", ["testserver", "elsewhere.test"])
def test_an_expired_form_is_shown_back_only_if_it_was_ours(claim, origin):
    tab = Client(enforce_csrf_checks=True, headers={"Origin": f"http://{origin}"})
    response = tab.post(f"{QUEUE}{claim}/", ANSWER)
    assert response.status_code == 403
    assert ("only hoot" in response.text) == (origin == "testserver")


def test_a_change_of_mind_starts_from_the_earlier_answer_and_writes_what_changed(tab, claim):
    address = f"/rate/claims/{claim}/"
    link = {"url": "https://example.org/", "quote": "One\r\ntwo", "stance": "supports"}
    rating = {"verdict": "partial", "truthiness": "0.3", "explanation": "Some do."}
    open_form(tab, address).send(**rating, **link, check_worthy="yes")
    assert "Nothing new was saved" in tab.get(open_form(tab, address).send().url).text
    for change in ({"stance": "refutes"}, {"stance": "supports"}, {"verdict": "false"}):
        assert open_form(tab, address).send(**change).status_code == 302

    said = Response.objects.order_by("created_at")
    assert list(said.values_list("verdict", "truthiness", "explanation", "check_worthy")) == [
        ("partial", 0.3, "Some do.", "yes"),
        ("false", 0.0, "Some do.", ""),
    ]
    links = [row.data for row in Annotation.objects.order_by("created_at")]
    assert [link["stance"] for link in links] == ["supports", "refutes", "supports"]
    assert {link["quote"] for link in links} == {"One\ntwo"}


@pytest.mark.parametrize(
    ("event", "told"),
    [
        ("nothing", "already accepted in Winter"),
        ("claim void", "claim is void in Winter"),
        ("agent void", "voided your responses in Winter"),
        ("final", "Winter is final"),
        ("hidden", "Staff have hidden this claim"),
    ],
)
def test_a_rater_is_told_when_an_answer_will_not_count(claim, event, told):
    rater, benchmark = join("owl"), Benchmark.objects.get()
    if "void" in event:
        target = rater.agent if event == "agent void" else Claim.objects.get()
        void(benchmark=benchmark, target=target, reason="Made up.")
    elif event == "final":
        Benchmark.objects.update(finalised_at=timezone.now() - timedelta(seconds=1))
    elif event == "hidden":
        hide(agent=house().agent, target=Claim.objects.get().id, reason="Abuse.")
    tab = sign_in(rater)
    for address in (f"/rate/claims/{claim}/", f"/rate/benchmarks/winter/candidates/{claim}/"):
        text = tab.get(address).text
        assert told in text and ("owls hum" in text) == (event != "hidden")


@pytest.mark.parametrize(
    "answer",
    [
        {"verdict": "true", "truthiness": "0.4"},
        {"truthiness": "0.4"},
        {"check_worthy": "decline", "importance": "0.4"},
        {"check_worthy": "better_option"},
        {"check_worthy": "yes", "decline_reason": "badly_phrased"},
        {"explanation": "Words alone."},
        {"reason": "Words alone."},
    ],
)
def test_a_refusal_speaks_in_the_forms_words_and_not_the_apis(tab, answer):
    claim = house().submit("Made-up: bats sing.")
    [message] = refusals(tab.post(f"/rate/claims/{claim}/", answer)).values()
    assert not any(word in message for word in ("_", "truthiness", "partial", "decline"))


def test_a_claim_dated_in_the_future_is_pointed_out(tab):
    for day, warned in (("2030-01-07", False), ("2030-01-09", True)):
        page = send(tab, "/rate/submit/", text="Made-up: bats sing.", claimed_on=day)
        assert ("in the future" in page.text) == warned


@pytest.mark.browser
def test_on_a_phone_the_form_comes_back_filled_in_and_a_refusal_is_in_view(page):
    claim = house().submit("Made-up: owls hum. " * 40)
    token = join("owl").token

    def press(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name, exact=True).click()

    def sign_in_again():
        page.get_by_label("Your agent's token").fill(token)
        press("Sign in")

    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(f"/rate/claims/{claim}/")
    sign_in_again()
    page.get_by_label("False").check()
    page.get_by_label("Explanation").fill("Owls only hoot.")
    page.get_by_text("Link evidence").click()
    page.get_by_label("What it says").fill("Hoot.")
    page.context.clear_cookies(name="sessionid")
    press("Save")
    sign_in_again()
    press("Save")

    page.wait_for_selector("#id_url:focus")
    box = page.locator("#id_url_error").bounding_box()
    assert box["y"] >= 0 and box["y"] + box["height"] <= 640
    page.get_by_label("Address of the evidence", exact=True).fill("https://example.org/")
    press("Save")
    assert Response.objects.values_list("verdict", "explanation").get() == tuple(ANSWER.values())
    assert Annotation.objects.get().data["quote"] == "Hoot."
