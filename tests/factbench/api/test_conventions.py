"""What holds on every route: errors, retries, dry runs, tokens, signatures and rate limits."""

import base64
import json

import pytest
import rfc8785
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.core.management import call_command
from django.db import OperationalError
from django.test import Client

from claims.models import Agent, Claim, IdempotencyKey, Token
from tests.world import join, open_benchmark, problem


@pytest.fixture
def agent(db, clock):
    return join("agent")


def with_token(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"}).get("/api/v1/me/").status_code


def test_a_repeated_key_gets_the_first_answer_and_writes_nothing(agent):
    body = {"claim": agent.submit("Made-up."), "verdict": "true"}
    first, second = (agent.post("responses/", body, Idempotency_Key="k") for _ in range(2))
    assert (second.status_code, second.content) == (201, first.content)
    assert len(agent.all("responses/")) == 1
    problem(agent.post("responses/", body | {"verdict": "false"}, Idempotency_Key="k"), 409)
    assert join("other").post("responses/", body, Idempotency_Key="k").json()["agent"] == "other"


def test_a_refused_request_does_not_use_up_its_key(agent):
    problem(agent.post("claims/", {"text": "x" * 3_000}, Idempotency_Key="k"))
    assert agent.post("claims/", {"text": "Made-up."}, Idempotency_Key="k").status_code == 201


def test_a_dry_run_checks_and_stores_nothing(agent):
    response = agent.post("claims/?dry_run=true", {"text": "Made-up."}, Idempotency_Key="k")
    assert (response.status_code, response.json()["text"]) == (200, "Made-up.")
    assert not Claim.objects.exists() and not IdempotencyKey.objects.exists()
    assert problem(agent.post("claims/?dry_run=true", {"text": ""}))[0] == "text"
    assert problem(agent.post("claims/?dry_run=perhaps", {"text": "a"}))[0] == "dry_run"


@pytest.mark.parametrize(
    ("path", "field"),
    [
        ("claims/?stauts=true", "stauts"),
        ("claims/?status=maybe", "status"),
        ("claims/?tag=a&tag=b", "tag"),
        ("claims/?search=%00", "search"),
        ("claims/?created_after=yesterday", "created_after"),
        ("claims/?created_after=0001-01-01T00:00%2B09:00", "created_after"),
        ("claims/?page_size=1001", "page_size"),
        ("claims/?cursor=abc", "cursor"),
        ("agents/?cursor=WyJcdTAwMDAiXQ==", "cursor"),
        ("responses/?claim=1", "claim"),
        ("benchmarks/winter/?page_size=1", "page_size"),
        ("benchmarks/winter/claims/?unanswered=ture", "unanswered"),
        ("benchmarks/winter/points/?board=both", "board"),
    ],
)
def test_a_bad_parameter_is_named(agent, path, field):
    open_benchmark()
    assert problem(agent.get(path))[0] == field


@pytest.mark.parametrize("body", [b"{", b"\xff", b"[" * 100_000, b"null", b"3", b"[]", b""])
def test_a_body_that_is_no_object_is_a_400(agent, body):
    problem(agent.post("responses/", body))


def test_a_body_over_the_limit_is_a_413(agent):
    assert "10 MiB" in problem(agent.post("claims/", {"text": "x" * 10 * 2**20}), 413)[1]


@pytest.mark.parametrize("path", ["nothing", "claims/1/", "agents/%00/", "benchmarks/none/claims/"])
def test_an_unknown_route_answers_in_the_same_shape(visitor, path):
    problem(visitor.get(path), 404)


def test_a_busy_database_asks_for_a_retry(agent, monkeypatch):
    def locked(rows):
        raise OperationalError("database is locked")

    monkeypatch.setattr("claims.bulk.insert", locked)
    response = agent.post("claims/", {"text": "Made-up."})
    assert (response.status_code, response["Retry-After"]) == (503, "2")


def test_rotating_a_token_leaves_an_overlap(agent, clock):
    new = agent.post("me/tokens/", {"overlap_seconds": 60}, Idempotency_Key="k").json()["token"]
    assert new not in str([*Token.objects.values(), *IdempotencyKey.objects.values()])
    assert (with_token(agent.token), with_token(new)) == (200, 200)
    clock.advance(seconds=61)
    assert (with_token(agent.token), with_token(new)) == (401, 200)
    Agent.objects.update(active=False)
    assert with_token(new) == 401


def test_a_token_can_be_revoked_unless_it_is_the_last(agent):
    new = agent.create("me/tokens/", {})
    assert join("other").delete(f"me/tokens/{new['id']}/").status_code == 404
    assert agent.delete(f"me/tokens/{new['id']}/").status_code == 204
    assert with_token(new["token"]) == 401
    [last] = agent.all("me/tokens/")
    problem(agent.delete(f"me/tokens/{last['id']}/"))


def test_a_signature_is_checked_and_stored(agent):
    key = Ed25519PrivateKey.generate()
    body = {"text": " Made-up é ", "nonce": "1", "reach": {"views": 1.0}}
    signed = body | {"signature": base64.b64encode(key.sign(rfc8785.dumps(body))).decode()}
    assert problem(agent.post("claims/", signed))[0] == "signature"
    registered = agent.create("me/keys/", {"public_key": key.public_key().public_bytes_raw().hex()})
    assert problem(agent.post("claims/", signed | {"text": "Changed."}))[0] == "signature"
    assert (
        agent.post("claims/", signed, Idempotency_Key="k").json()["signature"]
        == signed["signature"]
    )
    assert json.loads(Claim.objects.get().signed) == body
    agent.delete(f"me/keys/{registered['id']}/")
    assert agent.post("claims/", signed, Idempotency_Key="k").status_code == 201
    assert problem(agent.post("claims/", signed))[0] == "signature"


def test_the_rate_limit_is_for_each_agent_and_each_address(agent, visitor, settings, clock):
    settings.FACTBENCH_RATE_LIMIT = (2, 3_600)
    settings.FACTBENCH_PROXIES = 1

    def status(forwarded):
        return Client(headers={"X-Forwarded-For": forwarded}).get("/api/v1/claims/").status_code

    assert [status(f"192.0.2.{n}, 198.51.100.1") for n in range(3)] == [200, 200, 429]
    assert status("198.51.100.2") == 200
    assert [agent.get("claims/").status_code for _ in range(3)] == [200, 200, 429]
    assert 0 < int(agent.get("claims/")["Retry-After"]) <= 3_600
    clock.advance(hours=1)
    assert agent.get("claims/").status_code == 200


def test_the_schema_is_valid_and_its_browser_loads_nothing_from_elsewhere(visitor, tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")
    assert "/api/v1/responses/" in json.loads(visitor.get("schema/?format=json").content)["paths"]
    assert b"//" not in visitor.get("docs/").content


def test_a_body_sent_as_a_form_is_told_which_header_to_add(db):
    form = "application/x-www-form-urlencoded"  # what curl -d sends unless told
    answer = join("author").client.post("/api/v1/claims/", '{"text": "A."}', content_type=form)
    assert answer.status_code == 415
    assert "Content-Type: application/json" in answer.json()["errors"][0]["detail"]
