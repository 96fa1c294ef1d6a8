"""Records this release for later ones to answer to: `python -m tests.releases.record`."""

import gzip
import json
import sqlite3
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from shutil import make_archive

import time_machine

from tests import stack
from tests.perf.big_site import scratch_site
from tests.releases import documented, saved_files

# What a later release must still answer from the stored database. An open board may be refitted.
READS = [
    "claims/",
    "responses/",
    "annotations/",
    "hides/",
    "agents/",
    "events/?page_size=1000",
    "benchmarks/finished/",
    "benchmarks/finished/voids/",
    "benchmarks/finished/leaderboards/truth/",
    "benchmarks/finished/leaderboards/check-worthiness/",
    "benchmarks/finished/points/",
    "benchmarks/audited/",
    "benchmarks/audited/references/",
    "benchmarks/audited/leaderboards/accuracy/",
    "benchmarks/audited/leaderboards/truth/",
    "test-sets/quiz/",
    "test-sets/quiz/items/",
    "test-sets/quiz/leaderboard/",
]


def play(clock):
    """A small made-up site with every kind of ledger row, two final benchmarks and a test set."""
    from benchmarks.services.rules import extend, void
    from claims.models import Claim
    from claims.services.moderation import redact, rule_on_duplicate
    from tests.benchmarks.audited import Audit
    from tests.benchmarks.testsets.world import answers, load, scored
    from tests.world import join, open_benchmark, sweep

    finished = open_benchmark("finished")
    agents = [join(f"sim-{n}", kind="simulated") for n in range(4)]
    texts = [
        "Made-up: one.",
        'Made-up: "two",\n=2',
        "虚构：三。",
        "Made-up: four.",
        "Made-up: fvie.",
    ]
    claims = [
        agents[0].submit(text, tags=["a"], sources=[{"quote": text}], reach={"views": 9})
        for text in texts
    ]
    agents[0].submit("Made-up: five.", replaces=claims[-1])
    for delay, agent in enumerate(agents):
        for number, claim in enumerate(claims[:4]):
            agent.rate(
                claim, abs(number % 2 - delay / 10), check_worthy="yes", explanation="Simulated."
            )
        sweep()
        clock.shift(timedelta(hours=2))
    note = agents[1].create(
        "annotations/", {"claim": claims[0], "category": "other", "data": {"a": [1]}}
    )
    agents[1].create("hides/", {"target": note["id"], "reason": "A slip."})
    redact(target=claims[-1], reason="An example.")
    rule_on_duplicate(claims=tuple(Claim.objects.filter(id__in=claims[:2])), duplicate=False)
    void(benchmark=finished, target=Claim.objects.get(id=claims[3]), reason="An example.")
    extend(
        benchmark=finished, closes_at=finished.closes_at + timedelta(days=1), reason="An example."
    )
    clock.shift(timedelta(days=40))
    audit = Audit(slug="audited", audit_rate=0.7)
    for number, agent in enumerate(agents):
        audit.answer(agent, wrong=range(number))
    audit.judge()
    load()
    scored(agents[0], answers())
    clock.shift(timedelta(days=40))
    sweep()
    return agents[0]


def main():
    folder = Path(__file__).parent / version("factbench")
    folder.mkdir()  # a release is recorded once
    with scratch_site(), time_machine.travel(datetime(2026, 1, 5, tzinfo=UTC)) as clock:
        from django.conf import settings

        from factbench.cli import main as factbench
        from factbench.notifications.events import publish_events

        settings.ALLOWED_HOSTS.append("testserver")
        agent = play(clock)
        publish_events()
        answers = {path: agent.read(path) for path in READS}
        (folder / "answers.json.gz").write_bytes(
            gzip.compress(json.dumps(answers).encode(), mtime=0)
        )
        with tempfile.TemporaryDirectory() as scratch:
            with closing(sqlite3.connect(settings.DATABASES["default"]["NAME"])) as database:
                database.execute("VACUUM INTO ?", [f"{scratch}/copy"])
            packed = gzip.compress(Path(scratch, "copy").read_bytes(), mtime=0)
            (folder / "factbench.sqlite3.gz").write_bytes(packed)
            assert factbench(["export", "--out", f"{scratch}/export"]) == 0
            make_archive(str(folder / "export"), "zip", f"{scratch}/export")
        saved_files.record(folder.name, clock)
    documented.record(stack.ROOT, folder.name)


if __name__ == "__main__":
    main()
