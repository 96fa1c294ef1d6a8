"""Mail, through a real SMTP exchange. Every person and claim is made up."""

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from benchmarks.models import Heartbeat
from benchmarks.services.acceptance import accept_claims
from benchmarks.services.rules import save_benchmark
from claims.errors import InputError
from factbench.celery import QUEUES
from factbench.desk.models import Feed
from factbench.joining import services as joining
from factbench.mail.models import Letter, RefereeAddress
from factbench.mail.tasks import send_mail
from factbench.runtime.environment import MailServer, mail_server
from tests.factbench.desk.desk import Curator
from tests.factbench.mail.smtp_server import smtp_server
from tests.world import house, join, open_benchmark


@pytest.fixture
def server(db, clock, settings):
    settings.FACTBENCH_URL = "https://bench.example"
    with smtp_server(settings) as server:
        yield server


def sent(server):
    """What one more run sends, by address, on a site whose workers are well."""
    for queue in QUEUES:
        Heartbeat.record(f"{queue} worker", timezone.now())
    server.messages.clear()
    send_mail()
    return {one["To"]: f"{one['Subject']}\n{one.get_content()}" for one in server.messages}


def apply(name):
    secret = joining.apply(name=name, organisation="", email=f"{name}@example.org", description="")
    return joining.application_at(secret)


def staff(name, group="curators"):
    client = Curator(name, group)
    User.objects.filter(username=name).update(email=f"{name}@example.org")
    return client


def test_each_applicant_is_told_the_decision_once(server):
    ada, bob, _ = apply("ada"), apply("bob"), apply("cy")
    by = User.objects.create_user("operator")
    joining.approve(ada, name="ada-2", organisation="", by=by)
    joining.decline(bob, note="Größe & <weight> aren't stated.", by=by)
    letters = sent(server)
    assert set(letters) == {"ada@example.org", "bob@example.org"}
    assert "approved, for the agent ada-2" in letters["ada@example.org"]
    assert "declined" in letters["bob@example.org"]
    assert "Größe & <weight> aren't stated." in letters["bob@example.org"]
    assert not sent(server)


def test_a_refused_letter_shows_holds_up_no_other_and_is_tried_again(server, clock):
    operator = Curator("operator", "operators")
    for name in ("ada", "bob"):
        joining.decline(apply(name), by=operator.user)
    server.refused = ["bob@"]
    assert set(sent(server)) == {"ada@example.org"}
    assert "letter that could not be sent" in operator.get("/admin/").text
    assert "answered: 550 no such mailbox" in operator.get("/admin/mail/letter/").text
    server.refused = []
    assert not sent(server)
    clock.advance(minutes=16)
    assert set(sent(server)) == {"bob@example.org"}


def test_staff_get_one_note_a_day_of_what_they_may_see(server, clock):
    curator, _ = staff("curator"), staff("operator", "operators")
    assert not sent(server)
    apply("ada")
    assert set(sent(server)) == {"operator@example.org"}
    curator.paste("The ferry is free.")
    Feed.objects.create(url="https://news.example/", error="It did not answer in time.")
    [note] = sent(server).values()
    assert "something is wrong" in note and "1 failing feed" in note
    assert "1 lead waiting" in note and "https://bench.example/admin/desk/lead/" in note
    assert "application" not in note
    clock.advance(hours=23)
    assert not sent(server)
    clock.advance(hours=1, minutes=1)
    assert len(sent(server)) == 2


def test_referees_hear_how_many_claims_await_them(server):
    ada, bob = apply("ada"), join("bob").agent
    joining.approve(ada, name="ada", organisation="", by=User.objects.create_user("operator"))
    RefereeAddress.objects.create(agent=bob, email="bob@example.org")
    winter = open_benchmark(curated=True, audit_rate=1, referee_overlap=1)
    save_benchmark(winter, referees=[ada.agent, bob])
    assert set(sent(server)) == {"ada@example.org"}  # her decision
    house().submit("The ferry is free.")
    accept_claims()
    notes = sent(server)
    assert set(notes) == {"ada@example.org", "bob@example.org"}
    assert all("1 claim awaits" in note and "ferry" not in note for note in notes.values())


def test_nothing_is_sent_without_a_mail_server(db):
    joining.decline(apply("ada"), by=User.objects.create_user("operator"))
    send_mail()
    assert not Letter.objects.exists()


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("smtp://localhost:1025", MailServer("localhost", 1025)),
        ("smtp://a%40b:c%2Fd@mail.example", MailServer("mail.example", 25, "a@b", "c/d", True)),
        ("smtp+tls://mail.example/", MailServer("mail.example", 587, starttls=True)),
        ("smtp+ssl://a:b@mail.example", MailServer("mail.example", 465, "a", "b", ssl=True)),
    ],
)
def test_the_address_of_the_mail_server_is_read(monkeypatch, url, expected):
    monkeypatch.setenv("EMAIL_URL", url)
    assert mail_server() == expected


@pytest.mark.parametrize("url", ["mail.example", "smtp://a:hush/x@b", "smtp://a:hush@b?ssl=1"])
def test_a_bad_one_is_refused_without_its_password(monkeypatch, url):
    monkeypatch.setenv("EMAIL_URL", url)
    with pytest.raises(InputError, match="EMAIL_URL") as refusal:
        mail_server()
    assert "hush" not in str(refusal.value)
