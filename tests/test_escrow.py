"""Neither a sealed row nor an audit's draw changes anything that anyone else can observe."""

import re
from datetime import timedelta
from uuid import uuid4

import pytest
import time_machine
from django.apps import apps
from django.test import Client
from django.utils import timezone

from benchmarks.models import Draw, Reference, WaitingReference
from benchmarks.services.submission import nominate
from claims.models import Annotation, Claim, Hide, Response
from factbench.celery import SCHEDULE, app
from tests.benchmarks.audited import Audit
from tests.routes import addresses, routes
from tests.world import Caller, house, join, open_benchmark, problem, sweep

CSRF_TOKEN = re.compile(
    rb'(name="csrfmiddlewaretoken" value=")\w+|(csrftoken=)\w+|"[A-Za-z0-9]{64}"'
)


def run_every_task():
    app.loader.import_default_modules()
    for task, _, _ in SCHEDULE:
        app.tasks[task]()


def fetch(client, address):
    response = client.get(address)
    body = b"".join(response.streaming_content) if response.streaming else response.content
    return response.status_code, dict(response.headers), CSRF_TOKEN.sub(b"", body)


def every_address(claim, candidate, sealed_ids):
    """Every GET route, filled with real ids and with those that the sealed rows will have."""
    rows = {model._meta.model_name: model for model in apps.get_models()}
    for route, _ in routes():
        model = rows.get((route.split("/") + [""] * 3)[3]) if route.startswith("/admin/") else None
        if model:
            ids = list(model._default_manager.order_by("pk").values_list("pk", flat=True)[:2])
            ids += [sealed_ids[model]] if model in sealed_ids else []
        else:
            ids = [claim, candidate, *sealed_ids.values()]
            ids += [
                Response.objects.earliest("created_at").id,
                Annotation.objects.earliest("created_at").id,
            ]
        values = {
            "slug": ["winter", "audited"],
            "name": ["secretive", "rival", "latest"],
            "file": ["datapackage.json", "responses.csv", "references.csv"],
            "app_label": ["claims", "benchmarks"],
        }
        yield from addresses(route, lambda name, ids=ids, values=values: values.get(name, ids))
    for listed in ("responses", "annotations"):
        yield f"/api/v1/{listed}/?claim={claim}&page_size=1"
        yield f"/api/v1/{listed}/?agent=secretive"
    for listed in ("/api/v1/claims/?search=", "/claims/?search=", "/admin/claims/response/?q="):
        yield f"{listed}whisper"
    yield f"/api/v1/benchmarks/audited/references/?claim={claim}"
    yield "/api/v1/benchmarks/audited/claims/?unanswered=true"
    yield from (f"/claims/{id_}/" for id_ in Claim.objects.values_list("id", flat=True))
    yield "/api/v1/benchmarks/winter/claims/?unanswered=true"
    yield "/api/v1/benchmarks/winter/candidates/?unanswered=true"


def test_sealed_rows_change_no_byte_that_others_can_fetch(db, clock, admin_user, monkeypatch):
    open_benchmark("winter")
    secretive, rival, third = map(join, ["secretive", "rival", "third"])
    colleague = join("colleague", organisation="secretive")
    audit = Audit(2, "audited", answer_window=timedelta(hours=40))
    audit.answer(rival)
    audit.judge(audit.claims[:1])
    clock.advance(hours=41)
    claim, candidate = rival.submit("Made-up: accepted."), rival.submit("Made-up: a candidate.")
    unaudited = rival.submit("Made-up: rated in public.")
    for agent in (secretive, rival, third):
        agent.rate(claim, "true", check_worthy="yes")  # sealed through the window that follows
        agent.rate(unaudited, "true", check_worthy="yes")
    rival.create("annotations/", {"claim": claim, "category": "other", "data": {}})
    nominate(benchmark=audit.benchmark, claims=Claim.objects.filter(id__in=[claim, candidate]))
    audit.house.vote(claim)
    sweep()
    clock.advance(hours=25)
    rater = Client()
    rater.post("/rate/", {"token": rival.token})
    staff = Client()
    staff.force_login(admin_user)
    viewers = {
        "visitor": Caller().client,
        "rival": rival.client,
        "colleague": colleague.client,
        "staff": staff,
        "rater": rater,
    }
    sealed_ids = {Response: uuid4(), Annotation: uuid4(), Hide: uuid4(), Reference: uuid4()}

    def with_known_id(model, path, body, author=secretive):
        with monkeypatch.context() as patch:
            patch.setitem(model._meta.pk.__dict__, "_get_default", lambda: sealed_ids[model])
            assert author.create(path, body)["id"] == str(sealed_ids[model])

    with time_machine.travel(timezone.now(), tick=False) as stopped:
        for _ in range(2):
            run_every_task()
            stopped.shift(1)
        run_every_task()
        targets = [
            (who, address)
            for address in dict.fromkeys(every_address(claim, candidate, sealed_ids))
            for who in viewers
            if (who == "staff") == address.startswith("/admin/") or address == "/"
            if who != "rater" or address.startswith("/rate/")
            if who == "visitor" or not address.endswith(("/schema/", "/docs/"))
        ]
        for who, address in targets[:: len(targets) // 8]:
            fetch(viewers[who], address)  # first visits set cookies
        before = {(who, address): fetch(viewers[who], address) for who, address in targets}

        stopped.shift(-0.5)  # so that the sweeps' watermark passes the new rows
        with_known_id(
            Response, "responses/", {"claim": claim, "verdict": "false", "explanation": "whisper"}
        )
        with_known_id(
            Annotation,
            "annotations/",
            {"claim": claim, "category": "veracity", "data": {"a": "whisper"}},
        )
        with_known_id(Hide, "hides/", {"target": str(sealed_ids[Response]), "reason": "whisper"})
        secretive.rate(unaudited, "false", explanation="whisper")
        secretive.rate(candidate, 0.3, check_worthy="decline")
        repeat = {"text": "made-up: ACCEPTED.", "sources": [{"quote": "whisper"}]}
        assert secretive.post("claims/", repeat).status_code == 200
        references = f"{audit.path}references/"
        said = {"claim": claim, "verdict": "false", "explanation": "whisper"}
        with_known_id(Reference, references, said, audit.referee)
        audit.referee.create("hides/", {"target": str(sealed_ids[Reference]), "reason": "whisper"})
        audit.referee.create(references, [said | {"claim": id_} for id_ in audit.claims])
        WaitingReference.objects.create(
            benchmark=audit.benchmark, claim_id=candidate, verdict="true"
        )
        # As if the seed had not drawn the one claim that is still open to answers.
        assert Draw.objects.filter(claim=claim).delete()[0] == 1
        stopped.shift(0.5)
        run_every_task()

        changed = [
            target for target in targets if fetch(viewers[target[0]], target[1]) != before[target]
        ]
        assert changed == []
        assert len(secretive.all("responses/", claim=claim)) == 3

    failed = {address for (_, address), (status, *_) in before.items() if status >= 500}
    assert failed == {"/healthz/workers"}  # no worker runs here
    assert sum(status == 200 for status, *_ in before.values()) > 100
    clock.advance(hours=25)
    assert fetch(rival.client, f"/api/v1/responses/{sealed_ids[Response]}/")[0] == 200


@pytest.fixture
def sealed(db, clock):
    author = join("author")
    return author, author.rate(author.submit("Made-up."), "true")


def test_a_row_is_public_once_its_time_has_passed_with_no_task(sealed, clock, visitor):
    author, response = sealed
    path = f"responses/{response['id']}/"
    clock.advance(hours=23, minutes=59)
    assert (author.get(path).status_code, visitor.get(path).status_code) == (200, 404)
    clock.advance(minutes=1)
    assert visitor.read(path) == response


def test_anothers_sealed_id_answers_as_an_unknown_one_does(sealed):
    for other in (join("other"), house()):
        ids = (sealed[1]["id"], str(uuid4()))
        assert len({other.get(f"responses/{id_}/").content for id_ in ids}) == 1
        assert (
            len({problem(other.post("hides/", {"target": id_, "reason": "x"})) for id_ in ids}) == 1
        )


def test_hiding_shortens_no_escrow(sealed, clock, visitor):
    author, response = sealed
    clock.advance(hours=1)
    hide = author.create("hides/", {"target": response["id"], "reason": "A slip."})
    assert hide["released_at"] == response["released_at"]
    assert visitor.all("hides/") == []
    clock.advance(hours=23)
    assert [row["hidden"] for row in visitor.all("responses/")] == [True]
    assert visitor.all("hides/") == [hide]
