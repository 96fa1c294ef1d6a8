"""Two curators on one lead: each is told of the other, and neither loses their wording."""

import pytest

from claims.models import Claim
from factbench.desk.models import Lead
from tests.factbench.admin.people import send
from tests.factbench.desk.desk import INBOX, Curator

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def lead(curator):
    return curator.paste("Wols hum in their sleep.", title="A speech")[0]


@pytest.fixture
def colleague(db):
    return Curator("bea")


def page_of(lead):
    return f"{INBOX}{lead.pk}/change/"


def test_a_lead_says_who_has_it_open_for_ten_minutes(curator, colleague, lead, clock):
    assert "has this lead open" not in colleague.get(page_of(lead)).text
    assert "bea has this lead open" in curator.get(page_of(lead)).text
    assert "open with bea" in curator.get(INBOX).text
    clock.advance(minutes=11)
    assert "has this lead open" not in curator.get(page_of(lead)).text


@pytest.mark.parametrize(("do", "told"), [("dismiss", "Dismissed"), ("submit", "Submitted")])
def test_a_wording_outlasts_a_colleagues_decision(curator, colleague, lead, do, told):
    colleague.phrase(lead, do)
    assert f"{told} by bea" in curator.post(f"{INBOX}advice/", {"lead": lead.key}).text
    page = curator.phrase(lead, text="Owls hum at night.").text
    assert f"{told} by bea" in page and "Owls hum at night.</textarea>" in page
    assert not Claim.objects.filter(text="Owls hum at night.").exists()
    curator.phrase(lead, "insist", text="Owls hum at night.")
    assert Claim.objects.filter(text="Owls hum at night.").exists()
    assert Lead.objects.get().decided_by == (curator if do == "dismiss" else colleague).user


def test_dismissing_what_a_colleague_has_submitted_says_so(curator, colleague, lead):
    colleague.phrase(lead)
    assert "Already submitted by bea: 1" in curator.act("dismiss", [lead]).text
    assert "already submitted by bea" in send(curator, page_of(lead), do="dismiss").text


def test_a_corrected_lead_shows_its_latest_wording(curator, lead):
    curator.phrase(lead)
    correct = f"/admin/claims/claim/{Claim.objects.get().pk}/correct/"
    send(curator, correct, text="Owls hum in their sleep.")
    listing = curator.get(INBOX, {"state": "submitted"}).text
    assert "Owls hum" in listing and "Wols" not in listing
    page = curator.get(page_of(lead)).text
    assert "Owls hum in their sleep.</blockquote>" in page and correct not in page


def test_a_date_in_the_future_is_a_warning(curator):
    for day, warned in (("2030-01-07", False), ("2030-01-09", True)):
        advice = curator.post(f"{INBOX}advice/", {"text": "Owls hum.", "claimed_on": day})
        assert ("in the future" in advice.text) == warned
