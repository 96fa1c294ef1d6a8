"""What holds for every form of the admin and the portal, found by walking the routes."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import replace
from fnmatch import fnmatchcase

import pytest
from django.db import OperationalError
from django.test import Client

from benchmarks.models import Benchmark
from benchmarks.testsets.models import Run
from claims.models import Claim
from claims.services.agents import create_agent, live_token
from factbench.admin.pages import Screen
from factbench.desk.models import Feed
from factbench.forms.models import Receipt
from tests.benchmarks.testsets import world as tasks
from tests.factbench.admin.people import staff
from tests.factbench.forms.every_form import ANSWERS, WORDS, Site, screens, stored, undone
from tests.factbench.forms.filling import open_form
from tests.world import in_own_connection, join, open_benchmark

# Each of these forms adds something of its own, or sets what its button says whatever stood
# before. So a colleague's use of it is no reason to turn it away.
REST_ON_NOTHING = [
    "/join/",
    "/rate/submit/",
    "/rate/test-sets/<slug:slug>/",
    "*/add/",
    "*/annotate/",
    "*/tokens/",
    "*/password/",
    "*/lead/start/*",
    "/admin/desk/feed/",
    "/admin/testsets/run/",
]


@pytest.fixture
def site(db, clock, monkeypatch):
    monkeypatch.setattr("factbench.runtime.outbound.check_address", lambda url: None)
    monkeypatch.setattr("factbench.admin.discovery.poll", lambda feeds: 0)
    return Site(lambda: clock.advance(hours=25))


def told(response):
    """All that the browser learns from an answer."""
    cookies = {name: cookie.value for name, cookie in response.cookies.items()}
    return response.status_code, response.get("Location"), response.text, cookies


def without_logs(rows):
    return {table: held for table, held in rows.items() if table != "admin.LogEntry"}


def faults_of(route, form, entry):
    def send(**changes):
        """With the cookies that the page came with, as when both clicks beat either answer."""
        client = Client()
        client.cookies = deepcopy(form.client.cookies)
        return replace(form, client=client).send(**entry, **changes)

    if not route.startswith("/join/"):
        page = replace(form, client=Client()).send(**entry).text
        if "not saved" not in page or (WORDS in entry.values() and WORDS not in page):
            yield "loses a form whose sign-in has ended"

    first, saved = send(), stored()
    if first.status_code != 302 and "fb_" not in first.text:
        yield f"refuses {entry}"
    if told(send()) != told(first) or stored() != saved:
        yield "acts twice, or answers a repeat otherwise"

    if not any(fnmatchcase(name, one) for one in REST_ON_NOTHING for name in (route, form.action)):
        # A colleague's copy of the page differs only in this field.
        late = send(csrfmiddlewaretoken="a colleague's")
        if without_logs(stored()) != without_logs(saved):
            yield "saves a stale form"
        if route.endswith("/change/") and late.status_code == 302:
            yield "does not turn a stale form away"


def test_every_form_acts_once_spares_a_colleagues_decision_and_gives_its_words_back(site):
    walked, faults = [], []
    for route, form, entry in list(site.forms()):
        walked.append(route)
        with undone():
            faults += [f"{route} {fault}" for fault in faults_of(route, form, entry)]
    assert not faults, "\n".join(faults)
    assert len(walked) > 70 and "/rate/benchmarks/<slug:slug>/audit/<uuid:id>/" in walked


def test_every_model_in_the_admin_has_the_shared_guards():
    assert [screen for screen in screens() if not isinstance(screen, Screen)] == []


def test_taps_that_arrive_together_make_one_run(transactional_db, client):
    tasks.load(hidden_gold=True)
    client.post("/rate/", {"token": join("owl").token})
    form = open_form(client, "/rate/test-sets/quiz/")

    @in_own_connection
    def tap(_):
        return form.send(predictions=ANSWERS)["Location"]

    with ThreadPoolExecutor(4) as pool:
        landed = set(pool.map(tap, range(4)))
    assert landed == {f"/rate/test-sets/quiz/{Run.objects.get().pk}/"}


def test_a_tokens_page_can_be_reloaded_briefly_and_the_database_cannot_read_it(db, clock):
    agent = create_agent(name="owl")
    form = open_form(staff("opera", "operators"), f"/admin/claims/agent/{agent.pk}/tokens/")
    secret = form.send(overlap="0").context["secret"]
    assert secret in form.send(overlap="0").text
    assert secret not in str(Receipt.objects.values().get())
    clock.advance(minutes=11)
    page = form.send(overlap="0").text
    assert "Already sent" in page and secret not in page
    assert live_token(secret) and agent.tokens.count() == 1


def test_a_form_whose_answer_was_lost_is_known_again_on_a_new_page(db, client):
    client.post("/rate/", {"token": join("owl").token})
    typed = {"text": "Made-up: owls hum.", "_draft": "ab" * 16}
    first, second = (open_form(client, "/rate/submit/").send(**typed) for _ in range(2))
    assert told(second) == told(first) and f"saved-{typed['_draft']}" in second.cookies


def test_a_strangers_forms_leave_no_receipts(db, client):
    assert client.post("/rate/sign-out/", {"csrfmiddlewaretoken": "a"}).status_code == 302
    assert not Receipt.objects.exists()


def test_saving_a_page_that_was_opened_before_an_extension_does_not_undo_it(db, clock):
    address, operator = (
        f"/admin/benchmarks/benchmark/{open_benchmark().pk}",
        staff("o", "operators"),
    )
    form = open_form(operator, f"{address}/change/")
    open_form(operator, f"{address}/extend/").send(closes_at="2031-01-01T00:00", reason="Time.")
    page = form.send(title="Wintry")
    assert page.status_code == 409 and "“Closes at” changed" in page.text and "Wintry" in page.text
    assert Benchmark.objects.values_list("title", "closes_at__year").get() == ("Winter", 2031)


def test_import_never_publishes_a_file_that_a_colleague_swapped_in(db):
    ada, bea = staff("ada", "curators"), staff("bea", "curators")
    address = open_form(ada, "/admin/desk/import/add/").send(file=b"claim\nOwls hum.\n").url
    form = open_form(ada, address)
    open_form(bea, address).send(file=b"claim\nBats sing.\n")
    assert "the file changed" in form.send(**{"import": ""}).text
    assert not Claim.objects.exists()
    open_form(ada, address).send(**{"import": ""})
    assert Claim.objects.get().text == "Bats sing."


def test_words_outlast_a_deleted_row_and_a_busy_database(db, monkeypatch):
    curator, feed = staff("ada", "curators"), Feed.objects.create(url="https://news.example/")
    form = open_form(curator, f"/admin/desk/feed/{feed.pk}/change/")
    feed.delete()
    page = form.send(title=WORDS)
    assert page.status_code == 404 and WORDS in page.text

    def locked(**_):
        raise OperationalError("database is locked")

    monkeypatch.setattr("factbench.admin.claim_actions.submit_claims", locked)
    page = open_form(curator, "/admin/claims/claim/add/").send(text=WORDS)
    assert page.status_code == 503 and page["Retry-After"] and WORDS in page.text
