"""A small site with a row of every kind, and what to enter in each form that its routes show.

A form that `ENTRIES` does not cover fails every test that walks them.
"""

import re
from contextlib import contextmanager
from datetime import timedelta
from fnmatch import fnmatchcase

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from benchmarks.services.rules import extend, void
from benchmarks.testsets.models import Run, TestSet
from claims.models import Claim, LedgerRow
from claims.services.moderation import hide, redact, rule_on_duplicate
from factbench.baselines.models import Baseline
from factbench.baselines.services import add_baseline
from factbench.branding.models import Branding
from factbench.desk import discovery
from factbench.desk.models import Feed, Import, Lead, ProposedMatch, Schedule, Wording
from factbench.joining import services as joining
from factbench.mail.models import Letter, RefereeAddress
from factbench.notifications.models import Webhook
from factbench.opendata.models import Export
from tests.benchmarks.audited import Audit, score_a_skip
from tests.benchmarks.testsets import world as tasks
from tests.factbench.forms.filling import forms_on
from tests.routes import addresses, routes
from tests.world import join, open_benchmark, sweep

WORDS = "Made-up words that were typed."
PASSWORD = "a made-up password"
NEW_PASSWORD = {"password1": "hush-hush-42", "password2": "hush-hush-42"}
RATING = {"verdict": "false", "explanation": WORDS}
APPLICANT = {"name": "wren", "email": "wren@example.org", "description": WORDS}
GOLD = b"claim,label\nOwls hum.,true\nBats sing.,false\n"
ANSWERS = b"claim,verdict\n" + "".join(f"{a['claim']},true\n" for a in tasks.answers()).encode()

# A route, and what to enter in its form. The first match holds.
ENTRIES = [
    ("/join/", APPLICANT | {"agreed": "on"}),
    ("/join/collect/*", {}),
    ("/rate/submit/", {"text": WORDS}),
    ("/rate/test-sets/*/*/", {"description": WORDS, "action": "choose"}),
    ("/rate/test-sets/*/", {"description": WORDS, "predictions": ANSWERS}),
    ("/rate/*/candidates/*/", {"check_worthy": "decline", "reason": WORDS}),
    ("/rate/*/", RATING),
    ("/admin/suspects/void/", {"reason": WORDS}),
    ("*/delete/", {}),
    ("*/hide/", {"reason": WORDS}),
    ("*/redact/", {"reason": WORDS, "understood": "on"}),
    ("*/claim/add/", {"text": WORDS}),
    ("*/claim/*/correct/", {"text": WORDS}),
    ("*/claim/*/annotate/", {"category": "other", "note": WORDS}),
    ("*/claim/*/nominate/", {"benchmark": "spring", "reason": WORDS}),
    ("*/claim/*/void/", {"benchmark": "winter", "reason": WORDS}),
    ("*/claim/*/duplicate/", {"ruling": "different"}),
    ("*/claim/*/", RATING),
    ("*/agent/", {"action": "deactivate"}),
    ("*/agent/add/", {"name": "wren", "description": WORDS}),
    ("*/agent/*/tokens/*", {}),
    ("*/organisation/add/", {"name": WORDS}),
    ("*/organisation/*/change/", {"daily_quota": "7"}),
    ("*/application/*/change/", {"decision": "approve", "note": WORDS}),
    ("*/benchmark/add/", {"title": WORDS, "slug": "summer"}),
    ("*/benchmark/*/extend/", {"closes_at": "2099-01-01T00:00", "reason": WORDS}),
    ("*/baseline/add/", {"name": "wren", "model": WORDS}),
    ("*/baseline/*/change/", {"model": WORDS}),
    ("*/refereeaddress/add/", {"agent": "1", "email": "wren@example.org"}),
    ("*/refereeaddress/*/change/", {"email": "wren@example.org"}),
    ("*/branding/*/change/", {"terms": WORDS}),
    ("*/export/add/", {}),
    ("*/feed/", {"action": "poll_now"}),
    ("*/feed/add/", {"url": "https://news.example/other", "title": WORDS, "active": ""}),
    ("*/feed/*/change/", {"title": WORDS}),
    ("*/import/add/", {"file": GOLD}),
    ("*/import/*/change/", {"origin": WORDS, "import": ""}),
    ("*/schedule/", {"action": "stop"}),
    ("*/schedule/*/change/", {"paused": "on"}),
    ("*/lead/", {"action": "assign"}),
    ("*/lead/add/", {"text": WORDS}),
    ("*/lead/duplicates/", {"ruling": "same"}),
    ("*/lead/matches/", {"ruling": "same"}),
    ("*/lead/*/change/", {"text": WORDS, "do": "submit"}),
    ("*/wording/*/change/", {"verdict": "false"}),
    ("*/testset/add/", {"title": WORDS, "slug": "exam", "gold_file": GOLD}),
    ("*/testset/*/reveal/", {"sure": "on"}),
    ("*/testset/*/package/", {}),
    ("*/testset/*/conceal/", {}),
    ("*/run/", {"action": "score_again"}),
    ("*/webhook/", {"action": "pause"}),
    ("*/group/add/", {"name": WORDS}),
    ("*/group/*/change/", {"name": WORDS}),
    ("*/user/add/", {"username": "wren", "usable_password": "true", **NEW_PASSWORD}),
    ("*/user/*/password/", {"usable_password": "true", **NEW_PASSWORD}),
    ("*/user/*/change/", {"first_name": WORDS}),
    (
        "/admin/password_change/",
        {"old_password": PASSWORD} | {f"new_{name}": value for name, value in NEW_PASSWORD.items()},
    ),
    ("*/change/", {"description": WORDS}),
]
# The admin's default action on a list only leads to a page that asks for a confirmation.
ACTS_ON_ROWS = "//select[@name='action']/option[@value!='' and @value!='delete_selected']"


class Site:
    def __init__(self, pass_a_day):
        self.audit = audit = Audit(3)
        self.spring = open_benchmark("spring", tags=["spring"])
        self.rater = audit.referee
        first, second, spare = (Claim.objects.get(id=id_) for id_ in audit.claims)
        self.claim = first
        owl = join("owl")
        owl.rate(second.pk.hex, "true", explanation="Made up.")
        owl.create("annotations/", {"claim": second.pk.hex, "category": "other", "data": {"a": 1}})
        audit.judge([str(second.pk)])
        rule_on_duplicate(claims=(second, spare), duplicate=False)
        void(benchmark=audit.benchmark, target=spare, reason="Made up.")
        hide(agent=audit.house.agent, target=spare.pk, reason="Made up.")
        redact(target=audit.house.submit("Made-up: to be erased."), reason="Made up.")
        later = audit.benchmark.closes_at + timedelta(days=1)
        extend(benchmark=audit.benchmark, closes_at=later, reason="Made up.")
        self.other = audit.house.submit("Made-up: the owls of Exampleton hum at night.")
        audit.house.submit("Made-up: the owls of Exampleton hum at night too.")
        pass_a_day()
        sweep()
        score_a_skip(audit.benchmark)

        self.finished = tasks.load(6, slug="finished")
        tasks.scored(owl, tasks.answers(6), runs="test-sets/finished/runs/")
        TestSet.objects.update(closes_at=timezone.now())
        self.draft = tasks.load(slug="draft", draft=True)
        self.quiz = tasks.load(hidden_gold=True)
        self.run = Run.objects.get(pk=tasks.scored(self.rater, tasks.answers())["id"])

        add_baseline(Baseline(model="made-up"), name="parrot")
        RefereeAddress.objects.create(agent=owl.agent, email="owl@example.org")
        Letter.objects.create(topic="daily note", address="a@example.org", tried_at=timezone.now())
        Branding.objects.create(pk=1)
        Webhook.objects.create(
            agent=owl.agent, url="https://hooks.example/", types=[], delivered_to=0
        )
        Feed.objects.create(url="https://news.example/feed")
        Import.objects.create(name="made-up.csv", content=GOLD)
        Schedule.objects.create(benchmark=self.spring, agent=owl.agent, per_day=1)
        ProposedMatch.objects.create(
            key="k",
            benchmark=audit.benchmark,
            claim=first,
            likeness=1,
            text=first.text,
            published_at=timezone.now(),
            wording="False",
            verdict="false",
            truthiness=0,
        )
        Wording.objects.create(key="k", publisher="A checker", text="Moonshine")
        discovery.add_leads([discovery.by_hand("Owls hum.", discovery.UNKNOWN, "Tips")])

        self.admin = User.objects.create_superuser("admin", password=PASSWORD)
        User.objects.create_user("spare", is_staff=True)
        self.link = joining.apply(**APPLICANT | {"name": "tit"}, organisation="")
        approved = joining.application_at(self.link)
        joining.approve(approved, name="tit", organisation="", by=self.admin)
        joining.apply(**APPLICANT, organisation="")
        Lead.objects.update(assignee=self.admin)
        self.agent = owl.agent

    def browser(self):
        """A new one, signed in as a superuser and as an agent that is also a referee."""
        client = Client()
        client.force_login(self.admin)
        client.post("/rate/", {"token": self.rater.token})
        return client

    def row_of(self, model):
        chosen = {"claim": self.claim, "agent": self.agent, "testset": self.quiz}
        if row := chosen.get(model._meta.model_name):
            return row
        order = "created_at" if issubclass(model, LedgerRow) else "pk"
        row = model._default_manager.order_by(order).last()
        assert row or model is Export, f"the site needs a row of {model.__name__}"
        return row

    def address_of(self, route):
        values = {"slug": "winter", "id": self.claim.pk, "secret": self.link}
        if route.startswith("/rate/test-sets/"):
            values = {"slug": "quiz", "id": self.run.pk}
        elif about := re.match(r"/admin/(\w+)/(\w+)/<", route):
            special = {"package": self.finished, "conceal": self.draft}
            row = special.get(route.split("/")[-2]) or self.row_of(apps.get_model(*about.groups()))
            values = dict.fromkeys(["object_id", "id"], row.pk if row else 0)
            values["token_id"] = self.agent.tokens.get().pk
        query = {"duplicate/": f"?original={self.other}", "suspects/void/": "?agent=owl"}
        address = next(addresses(route, lambda name: [values.get(name, "none")]))
        return address + "".join(text for end, text in query.items() if route.endswith(end))

    def forms(self):
        """Each form, with its route and what to enter in it."""
        client = self.browser()
        for route, _ in routes():
            if route.startswith("/api/") or route.endswith("/history/"):
                continue
            for form in forms_on(client, self.address_of(route)):
                if (entry := self._entry(route, form)) is not None:
                    yield route, form, entry

    def _entry(self, route, form):
        if route.endswith("/redact/") and not apps.get_model(*route.split("/")[2:4]).WORDS:
            return None
        is_list = form.element.get("id") == "changelist-form"
        if is_list and not form.element.xpath(f".{ACTS_ON_ROWS}"):
            return None
        if not is_list and not form.element.xpath(".//button | .//input[@type='submit']"):
            return None  # a row's page that only shows it
        entry = next((entry for pattern, entry in ENTRIES if fnmatchcase(route, pattern)), None)
        if entry is None:
            pytest.fail(f"ENTRIES does not say what to enter at {route}")
        if is_list:
            rows = form.element.xpath(".//input[@name='_selected_action']/@value")
            return entry | {"_selected_action": rows, "index": "0"}
        names = form.element.xpath(".//@name")
        return {name: value for name, value in entry.items() if name in names}


def stored():
    """Every row of the database that a form could change."""
    passing = ("sessions", "forms")
    rows = {}
    with connection.cursor() as cursor:  # plain SQL, as a walk reads every table hundreds of times
        for model in apps.get_models(include_auto_created=True):
            table = model._meta
            if table.app_label not in passing and table.managed:
                cursor.execute(f'SELECT * FROM {table.db_table} ORDER BY "{table.pk.column}"')
                rows[table.label] = cursor.fetchall()
    return rows


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def screens():
    return [admin.site.get_model_admin(m) for m in apps.get_models() if admin.site.is_registered(m)]
