"""An audited benchmark in exports, and what `verify` makes of it."""

from datetime import timedelta

from django.utils import timezone

from benchmarks.models import Draw
from benchmarks.services.answer_scores import score_answers
from benchmarks.services.submission import nominate
from claims.models import Claim
from factbench.opendata.models import Export
from factbench.opendata.replay import read_replay
from factbench.practice import replays
from scoring.engine.outcome import score_benchmark
from tests.benchmarks.audited import SEED, Audit
from tests.factbench.opendata.files import copy_of, forging, holders, read_csv
from tests.factbench.opendata.story import Signer
from tests.test_escrow import run_every_task
from tests.world import join, sweep

FORGERIES = [
    ("benchmarks", "audit_seed", "ab", "is not its audit_commitment"),
    ("benchmarks", "audit_seed", "", "gives no audit_seed"),
    ("benchmarks", "referees", "[]", "is not a referee"),
    ("references", "drawn", "false", "the seed says otherwise"),
    ("references", "evidence", "[]", "its evidence is not what the agent signed"),
    ("accuracy", "overall", "0.999", "overall is 0.999, but the ledger gives"),
    ("audits", "drawn", "1", "drawn is 1, but the ledger gives"),
    ("leaderboards", "correction", "9", "correction is 9, but the ledger gives"),
]


def test_an_audit_is_exported_and_verified_from_start_to_finish(db, clock, export, verify):
    audit = Audit(24, audit_rate=0.6, closes_at=timezone.now() + timedelta(days=2))
    for n, name in enumerate(["zoe", "bob", "cat"]):
        audit.answer(join(name, f"={name}"), wrong=range(n, 24, 4), skip=[n])
    insider = join("insider", "Referees")
    audit.answer(insider)
    insider.vote(audit.claims[0])
    first, second, *_ = audit.queue()
    said = {"claim": first, "truthiness": 0.3, "explanation": "whisper", "evidence": [{"n": 1}]}
    Signer(audit.referee).create(f"{audit.path}references/", said)
    audit.referee.create(f"{audit.path}references/", {"claim": second, "verdict": "unverifiable"})
    other = Audit(1, "other")
    nominate(benchmark=other.benchmark, claims=Claim.objects.filter(id=first))
    sweep()
    other.referee.create(f"{other.path}references/", {"claim": first, "verdict": "true"})
    sealed = export()
    assert holders(sealed, "whisper") == holders(sealed, SEED) == []
    verify(sealed)

    clock.advance(hours=25)
    audit.judge(audit.queue())
    running = export()
    assert len(read_csv(running, "references")) == 3
    assert holders(running, SEED) == []
    assert "3 await" in verify(running, sealed)

    clock.advance(days=3)
    for _ in range(2):  # the final board waits until the answers are scored against its words
        sweep()
        score_answers()
    board, rows = audit.board()
    run_every_task()
    package = Export.objects.get(name="final-winter").folder
    assert f"Draw: {board['drawn']} references" in verify(package)
    final = export()
    verify(final, running)
    exported = [row for row in read_csv(final, "accuracy") if row["benchmark"] == "winter"]
    assert {row["agent"]: float(row["overall"]) for row in exported} == {
        name: row["overall"] for name, row in rows.items()
    }
    for table, column, cell, refusal in FORGERIES:
        with forging(forged := copy_of(final), table) as lines:
            lines[0][column] = cell
        assert refusal in verify(forged, status=1)
    with forging(forged := copy_of(running), "benchmarks") as lines:
        lines[0]["audit_commitment"] = "ab"
    assert "audit_commitment has changed" in verify(final, forged, status=1)


def test_a_draw_that_the_seed_does_not_give_is_found(db, clock, export, verify):
    audit = Audit(3, closes_at=timezone.now() + timedelta(days=1))
    audit.answer(join("team"))
    audit.judge(audit.claims[:2])
    Draw.objects.filter(claim=audit.claims[2]).delete()  # as an operator might lose a hard claim
    clock.advance(days=3)
    assert audit.state() == "final"
    assert f"draws.csv lacks {audit.claims[2]}" in verify(export(), status=1)


def test_practice_on_an_export_asks_a_corrected_claim_once(db, clock, export):
    audit = Audit(2)
    audit.answer(join("team"))
    audit.house.submit("Made-up, and better put.", replaces=audit.claims[0])
    audit.judge(audit.claims)
    clock.advance(hours=25)
    replay = read_replay(export())
    race = replays.Export(replay, replay.claims, None).race("truth", None)
    assert len(race.claims) == 2
    assert score_benchmark(race.ledger, race.contest).audit.sample.references.judged.sum() == 2
