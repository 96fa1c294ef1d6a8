import pytest
from django.contrib.sessions.models import Session
from django.test import Client

from claims.models import Agent, Annotation, Claim, Response
from claims.services.agents import revoke_token
from factbench.portal.session import TRIES
from tests.factbench.admin.people import refusals, send
from tests.world import house, join, open_benchmark, sweep

QUEUE = "/rate/benchmarks/winter/claims/"


def sign_in(caller):
    client = Client()
    assert "Your queues" in send(client, "/rate/", token=f" {caller.token}\n").text
    return client


@pytest.fixture
def claims(db, clock):
    """Accepted, newest first."""
    open_benchmark("winter", curated=True)
    author = house()
    sources = [{"url": "javascript:alert(1)", "quote": "<i>So</i>"}]
    ids = [author.submit(f"Made-up {n}.", sources=sources) for n in range(3)]
    sweep()
    return ids[::-1]


@pytest.fixture
def owl(claims):
    return join("owl")


def test_a_person_rates_skips_and_goes_round_again(owl, claims):
    browser = sign_in(owl)
    page = browser.get(QUEUE, follow=True)
    assert str(page.context["claim"].id) == claims[0]
    assert 'href="javascript' not in page.text and "<i>" not in page.text
    assert browser.get(page.context["onward"]).url == f"{QUEUE}{claims[1]}/"
    evidence = {"url": "https://example.org/a", "stance": "refutes"}
    answer = evidence | {"verdict": "partial", "truthiness": "0.2", "explanation": "One\r\ntwo"}
    assert send(browser, f"{QUEUE}{claims[1]}/", answer).url == f"{QUEUE}{claims[2]}/"
    assert "1 still waiting" in send(browser, f"{QUEUE}{claims[2]}/", verdict="unverifiable").text
    assert browser.get(f"{QUEUE}?after=junk").url == f"{QUEUE}{claims[0]}/"

    [rating] = owl.all("responses/", claim=claims[1])
    assert (rating["truthiness"], rating["explanation"]) == (0.2, "One\ntwo")
    assert [(row["category"], row["data"]) for row in owl.all("annotations/")] == [
        ("veracity", evidence)
    ]


def test_a_person_submits_votes_and_changes_their_mind(owl, claims):
    browser, candidate = sign_in(owl), join("other").submit("Made-up: theirs.")
    assert "candidate in Winter" in send(browser, "/rate/submit/", text="Made-up: mine.").text
    send(browser, "/rate/submit/", text="Made-up: mine.")
    assert Claim.objects.filter(agent=owl.agent).count() == 1
    address = browser.get("/rate/benchmarks/winter/candidates/").url
    assert (
        "All done"
        in send(browser, address, check_worthy="better_option", better_option=claims[0]).text
    )
    for verdict in ("true", "true", "false", "true"):
        send(browser, f"/rate/claims/{candidate}/", form="rating", verdict=verdict)
    send(browser, f"/rate/claims/{candidate}/", form="evidence", url="https://example.org/")
    said = Response.objects.order_by("created_at")
    assert [row.verdict or row.check_worthy for row in said] == [
        "better_option",
        "true",
        "false",
        "true",
    ]
    assert Annotation.objects.get().agent == owl.agent


@pytest.mark.parametrize(
    "answer, field",
    [
        ({}, "verdict"),
        ({"verdict": "true", "truthiness": "0.4"}, "truthiness"),
        ({"verdict": "partial", "truthiness": "40"}, "truthiness"),
        ({"verdict": "true", "url": "javascript:alert(1)"}, "url"),
        ({"verdict": "true", "quote": "With no address."}, "url"),
        (
            {"verdict": "true", "explanation": "x" * 20_001, "url": "https://example.org/"},
            "explanation",
        ),
    ],
)
def test_a_bad_answer_is_refused_whole(owl, claims, answer, field):
    assert list(refusals(sign_in(owl).post(f"{QUEUE}{claims[0]}/", answer))) == [field]
    assert not Response.objects.exists() and not Annotation.objects.exists()


def test_a_person_sees_their_own_sealed_responses_and_why_nothing_has_scored(owl, claims, clock):
    owl.rate(claims[0], "true", explanation="My reasons.")
    join("colleague", "owl").rate(claims[0], "false", explanation="Their reasons.")
    browser = sign_in(owl)
    assert "still sealed" in browser.get("/rate/").text
    for address in ("/rate/responses/", f"/rate/claims/{claims[0]}/"):
        text = browser.get(address).text
        assert "My reasons." in text and "Their reasons." not in text
        assert "Sealed until" in text and "8 Jan 2030" in text
    clock.advance(hours=25)
    assert "Sealed until" not in browser.get("/rate/responses/").text


@pytest.mark.parametrize("end", ["revoked", "expired", "deactivated", "signed out"])
def test_the_session_ends_with_its_token(owl, claims, clock, end):
    browser = sign_in(owl)
    assert owl.token not in str([session.get_decoded() for session in Session.objects.all()])
    if end == "revoked":
        revoke_token(owl.agent.tokens.get())
    elif end == "expired":
        owl.create("me/tokens/", {"overlap_seconds": 60})
        assert "Your queues" in browser.get("/rate/").text
        clock.advance(seconds=61)
    elif end == "deactivated":
        Agent.objects.filter(name="owl").update(active=False)
    else:
        send(browser, "/rate/sign-out/")
    assert "not saved" in browser.post(f"{QUEUE}{claims[0]}/", {"verdict": "true"}).text
    assert not Response.objects.exists()


def test_signing_in_and_rating_are_throttled(owl, client, settings):
    browser = sign_in(owl)
    statuses = [client.post("/rate/", {"token": "fb_wrong"}).status_code for _ in range(TRIES)]
    assert statuses == [200] * (TRIES - 1) + [429]
    assert client.post("/rate/", {"token": owl.token}).status_code == 429
    settings.FACTBENCH_RATE_LIMIT = (1, 3_600)
    assert [browser.get("/rate/").status_code for _ in range(2)] == [200, 429]
