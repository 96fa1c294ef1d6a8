"""Tokens and organisations, and the pages that ask staff to confirm."""

import pytest

from claims.models import Agent, Organisation
from claims.services.agents import create_agent
from factbench.joining import services
from tests.factbench.admin.people import refusals
from tests.world import join, open_benchmark


def tokens_page(agent):
    return f"/admin/claims/agent/{agent.pk}/tokens/"


def test_issuing_a_token_ends_an_uncollected_link(operator, client):
    secret = services.apply(name="owl", organisation="", email="a@example.org", description="")
    application = services.application_at(secret)
    services.approve(application, name="owl", organisation="", by=operator.user)
    assert "ends their link" in operator.get(tokens_page(application.agent)).text
    operator.post(tokens_page(application.agent), {"overlap": "0"})
    assert "This link has expired" in client.post(f"/join/collect/{secret}/").text
    assert application.agent.tokens.count() == 1


def test_a_token_for_an_inactive_agent_comes_with_a_warning(operator):
    address = tokens_page(create_agent(name="owl"))
    assert "inactive" not in operator.get(address).text
    Agent.objects.filter(name="owl").update(active=False)
    assert "owl is inactive" in operator.get(address).text
    assert "owl is inactive" in operator.post(address, {"overlap": "0"}).text


@pytest.mark.parametrize("spelling", ["écho média", "ÉCHO  MÉDIA", "E\u0301cho Me\u0301dia"])
def test_an_organisation_is_one_in_any_case_or_unicode_form(operator, spelling):
    first = create_agent(name="owl", organisation="Écho Média").organisation
    assert create_agent(name="bat", organisation=spelling).organisation == first
    assert services.existing_organisation(name="cat", organisation=spelling) == first
    assert "name" in refusals(operator.post("/admin/claims/organisation/add/", {"name": spelling}))


def test_two_organisations_that_already_differ_only_in_case_both_still_work(operator):
    older, newer = (Organisation.objects.create(name=name) for name in ("Écho", "écho"))
    assert create_agent(name="owl", organisation="écho").organisation == newer
    assert create_agent(name="bat", organisation="ÉCHO").organisation == older
    address = f"/admin/claims/organisation/{newer.pk}/change/"
    assert operator.post(address, {"daily_quota": "5"}).status_code == 302


def test_each_page_that_asks_for_a_confirmation_shows_its_subject(operator):
    benchmark, owl = open_benchmark(), join("owl")
    claim = owl.submit("Made-up: owls hum.")
    note = owl.create("annotations/", {"claim": claim, "category": "other", "data": {"a": "Café"}})
    subjects = {
        f"/admin/claims/claim/{claim}/redact/": "Made-up: owls hum.",
        f"/admin/claims/annotation/{note['id']}/redact/": "Café",
        tokens_page(owl.agent): ">owl</blockquote>",
        f"{tokens_page(owl.agent)}{owl.agent.tokens.get().pk}/": ">owl</blockquote>",
        f"/admin/benchmarks/benchmark/{benchmark.pk}/extend/": ">Winter</blockquote>",
    }
    for address, subject in subjects.items():
        text = operator.get(address).text
        assert subject in text and ">None<" not in text
