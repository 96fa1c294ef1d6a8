"""Two curators on one lead: each is told of the other, and neither loses their wording."""

import pytest

from claims.models import Claim
from factbench.desk.models import Lead
from tests.factbench.admin.people import send
from tests.factbench.desk.desk import INBOX, Curator
from tests.factbench.forms.filling import open_form
from tests.world import house, open_benchmark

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
    assert f"{told} by bea" in curator.post(f"{INBOX}advice/", {"_lead": lead.key}).text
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


def test_the_holder_hears_of_a_colleague_and_typing_renews_the_hold(
    curator, colleague, lead, clock
):
    def news(who, **flags):
        return who.post(f"{INBOX}advice/", {"_lead": lead.key, "news_only": "", **flags}).text

    curator.get(page_of(lead))
    clock.advance(minutes=9)
    assert "staff-notice" not in news(curator, typing="")
    clock.advance(minutes=9)
    assert "curator has this lead open" in colleague.get(page_of(lead)).text
    assert "bea has opened this lead too" in news(curator)
    colleague.phrase(lead, "skip")
    assert "staff-notice" not in news(curator)


def test_the_page_promises_a_candidacy_only_to_a_new_claim(curator, lead):
    house().submit(lead.text)
    open_benchmark()
    page = curator.get(page_of(lead)).text
    assert "already on the site, in no benchmark" in page and "becomes a candidate" not in page
    advice = curator.post(f"{INBOX}advice/", {"text": "Owls hum."}).text
    assert "It becomes a candidate of Winter" in advice


def test_emptying_a_filters_last_page_keeps_the_filter(curator):
    curator.paste("Bats sing.", title="Other")
    leads = curator.paste(" ".join(f"Owl {n} hums." for n in range(101)), title="Speech")
    page = curator.act("dismiss", leads[-1:], f"{INBOX}?origin=Speech&p=3")
    listing = page.context["cl"]
    assert (listing.page_num, {lead.origin for lead in listing.result_list}) == (2, {"Speech"})


def test_assigning_from_an_old_list_takes_no_lead_from_a_colleague(curator, colleague, lead):
    form = open_form(curator, INBOX)
    colleague.act("assign", [lead], assignee=colleague.user.pk)
    page = form.send(action="assign", _selected_action=lead.pk, assignee=curator.user.pk)
    assert page.status_code == 409 and Lead.objects.get().assignee == colleague.user
