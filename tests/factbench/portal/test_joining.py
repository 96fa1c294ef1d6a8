import re

import pytest
from django.test import Client

from claims.models import Agent, Token
from claims.services.agents import live_token
from factbench.cli import main
from factbench.joining.models import Application
from factbench.portal import joining as views
from tests.factbench.admin.people import refusals, send, staff
from tests.world import join

FORM = {"name": "owl", "email": "owl@example.org", "description": "Made-up.", "agreed": "on"}


@pytest.fixture
def operator(db, clock):
    return staff("opera", "operators")


def apply(**fields):
    link = Client().post("/join/", FORM | fields).url
    return link, f"/admin/joining/application/{Application.objects.first().pk}/change/"


def token_at(link, **fields):
    return Client().post(link, fields).context["token"]


def test_the_link_gives_the_token_once_after_approval_and_only_on_a_post(operator, settings):
    settings.FACTBENCH_DATA_LICENCE = "CC0-1.0"
    assert "licence CC0-1.0" in Client().get("/join/").text
    link, review = apply()
    assert Application.objects.get().licence == "CC0-1.0"
    assert link.split("/")[-2] not in str(Application.objects.values().get())
    assert token_at(link) is None and not Agent.objects.filter(name="owl").exists()

    send(operator, review, name="owl", decision="approve")
    page = Client().get(link)
    assert "Show my token" in page.text and "no-store" in page["Cache-Control"]
    assert not Token.objects.exists()
    assert live_token(token_at(link)).agent.description == "Made-up."
    assert token_at(link) is None
    assert (
        "already been approved"
        in refusals(operator.post(review, {"name": "owl", "decision": "decline"}))["__all__"]
    )
    assert Client().get("/join/collect/unknown/").status_code == 404


def test_a_declined_or_stale_link_gives_nothing(operator, clock):
    declined, review = apply()
    send(operator, review, name="owl", decision="decline", note="Say <more>.")
    stale, review = apply()
    send(operator, review, name="owl", decision="approve")
    clock.advance(days=31)
    assert (
        "Say &lt;more&gt;." in Client().get(declined).text and "expired" in Client().get(stale).text
    )
    assert token_at(declined) is token_at(stale) is None


@pytest.mark.parametrize("names", [{"name": "owl", "organisation": "the  LAB"}, {"name": "Guild"}])
def test_joining_an_existing_organisation_needs_staff_to_check(operator, names):
    organisations = [
        join("one", "The Lab").agent.organisation,
        join("two", "guild").agent.organisation,
    ]
    _, review = apply(**names)
    assert "is an existing organisation" in operator.get(review).text
    assert list(refusals(operator.post(review, names | {"decision": "approve"}))) == ["belongs"]
    send(operator, review, names, decision="approve", belongs="on")
    assert Application.objects.get().agent.organisation in organisations


def test_a_name_taken_meanwhile_is_changed_at_approval(operator):
    link, review = apply()
    join("owl", "elsewhere")
    assert list(refusals(operator.post(review, {"name": "owl", "decision": "approve"}))) == ["name"]
    send(operator, review, name="owl-2", decision="approve")
    assert live_token(token_at(link)).agent.name == "owl-2"


@pytest.mark.parametrize(
    "field, value",
    [
        ("agreed", ""),
        ("name", "two words"),
        ("name", "FactBenchmark"),
        ("email", "no"),
        ("description", "\0"),
    ],
)
def test_a_bad_application_is_refused_by_field(db, client, field, value):
    assert list(refusals(client.post("/join/", FORM | {field: value}))) == [field]
    assert not Application.objects.exists()


def test_applications_are_throttled(db, clock, client, monkeypatch):
    monkeypatch.setattr(views, "APPLICATIONS_AN_HOUR", 2)
    assert [client.post("/join/", FORM).status_code for _ in range(3)] == [302, 302, 429]


def test_the_python_on_the_joining_page_is_an_agent(db, client, tmp_path, capsys):
    code = re.search(r"<code>(from factbench.*?)</code>", client.get("/join/").text, re.S)[1]
    (file := tmp_path / "agent.py").write_text(code)
    assert main(["practice", str(file), "--limit", "5"]) == 0
    assert "Answered 5 of 5" in capsys.readouterr().out
