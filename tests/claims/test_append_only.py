from uuid import UUID

import pytest
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from benchmarks.services.references import ReferenceDraft, judge
from benchmarks.services.rules import extend, void
from claims.errors import InputError
from claims.models import Claim, ClaimTag, IdempotencyKey, Response, ledger_models
from claims.services.moderation import redact, rule_on_duplicate
from tests.benchmarks.audited import score_a_skip
from tests.world import house, join, open_benchmark, sweep


@pytest.fixture
def author(db, clock):
    """An agent, in a ledger that has a row of every kind."""
    benchmark = open_benchmark(audit_rate=1)
    author, voter = join("author"), join("voter")
    first, second = author.submit("Made-up one.", tags=["a"]), author.submit("Made-up two.")
    voter.vote(first, reason="Plain.")
    note = author.create("annotations/", {"claim": first, "category": "other", "data": {"a": 1}})
    author.create("hides/", {"target": second, "reason": "A slip."})
    sweep()
    judge(benchmark=benchmark, agent=house().agent, drafts=[ReferenceDraft(UUID(first), "true")])
    score_a_skip(benchmark)
    redact(target=note["id"], reason="Privacy.")
    rule_on_duplicate(claims=tuple(Claim.objects.all()), duplicate=False)
    void(benchmark=benchmark, target=voter.agent, reason="A ring.")
    extend(benchmark=benchmark, closes_at=benchmark.closes_at.replace(year=2031), reason="Late.")
    return author


def refused(change):
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        change()


def test_no_kind_of_row_can_be_changed_or_deleted(author):
    assert len(ledger_models()) == 12
    for model in [*ledger_models(), ClaimTag]:
        assert model.objects.exists(), model
        change = {"name": "b"} if model is ClaimTag else {"released_at": timezone.now()}
        refused(lambda model=model, change=change: model.objects.update(**change))
        with connection.cursor() as cursor:
            refused(lambda model=model: cursor.execute(f"DELETE FROM {model._meta.db_table}"))


def test_words_go_only_with_a_redaction_on_record_and_nothing_goes_with_them(author, clock):
    refused(lambda: Response.objects.update(redacted=True, **Response.WORDS))
    clock.advance(days=1)
    redact(target=Response.objects.get().id, reason="Privacy.")
    refused(lambda: Response.objects.update(reason="Other words."))
    refused(lambda: Response.objects.update(check_worthy="decline"))
    refused(lambda: Response.objects.update(redacted=False))


def test_a_redacted_claim_keeps_its_id_and_loses_its_words_everywhere(author, visitor):
    body = {"text": "Made-up: a private address.", "sources": [{"quote": "a private address"}]}
    claim = author.post("claims/", body, Idempotency_Key="k").json()
    redact(target=claim["id"], reason="Privacy.")
    expected = claim | {"text": "", "sources": [], "redacted": True}
    assert visitor.read(f"claims/{claim['id']}/") == expected
    assert author.post("claims/", body, Idempotency_Key="k").json() == expected
    assert visitor.all("claims/", search="private") == []
    assert "private" not in str([*Claim.objects.values(), *IdempotencyKey.objects.values()])


def test_an_operator_cannot_redact_what_it_cannot_see(author):
    with pytest.raises(InputError, match="no row with this id"):
        redact(target=Response.objects.get().id, reason="Privacy.")
