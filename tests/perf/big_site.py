"""A scratch site with a large simulated ledger, for the benchmarks that need a database."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import numpy as np

RATINGS_A_CLAIM = 10
TOPICS = ["health", "science", "history", "food", "space", "animals", "money", "sport"]
BUILD = "from tests.perf.big_site import build; build({ratings}, {references}, {path!r})"
ANSWERING = timedelta(days=5)


@contextmanager
def scratch_site(database_url="", copy_of=None):
    """Starts Django on an empty database: once a process. Subprocesses inherit the same site."""
    with tempfile.TemporaryDirectory(prefix="factbench-bench-") as home:
        if copy_of:
            shutil.copy(copy_of, Path(home, "factbench.sqlite3"))
        os.environ.update(
            FACTBENCH_HOME=home, DATABASE_URL=database_url, FACTBENCH_RATE_LIMIT="off"
        )
        from factbench.runtime import startup

        with startup.database():
            yield


@contextmanager
def scored_site(ratings, references=0):
    """The same on SQLite, filled and scored. The folder BENCH_SITES keeps it for the next time."""
    with tempfile.TemporaryDirectory(prefix="factbench-bench-") as own:
        built = Path(os.environ.get("BENCH_SITES", own), f"{ratings}-{references}.sqlite3")
        if not built.exists():  # in a process of its own, so that this one stays small
            code = BUILD.format(ratings=ratings, references=references, path=str(built))
            subprocess.run([sys.executable, "-c", code], check=True)
        with scratch_site(copy_of=built):
            yield


def build(ratings, references, path):
    with scratch_site():
        from django.db import connection

        from benchmarks.services.rescore import rescore
        from factbench.notifications.events import publish_events

        benchmark = fill(ratings, audit_rate=references * RATINGS_A_CLAIM / ratings)
        if references:
            _judge_the_draw(benchmark)
        rescore(wait=True)
        publish_events()
        connection.close()
        shutil.move(connection.settings_dict["NAME"], path)


def fill(ratings, agents=200, seed=0, slug="big", days_ago=10, days_open=90, audit_rate=0):
    """A benchmark, open unless told otherwise, with that many released ratings. Not yet scored."""
    from django.db import connection, transaction
    from django.utils import timezone

    from benchmarks.models import Benchmark
    from benchmarks.services.acceptance import accept_claims
    from benchmarks.services.rules import save_benchmark
    from benchmarks.services.submission import submit_claims
    from claims.drafts import ClaimDraft
    from claims.models import Agent
    from claims.services.agents import create_agent

    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA cache_size = -1000000")  # in kB
    rng = np.random.default_rng(seed)
    start = timezone.now() - timedelta(days=days_ago)
    closes = start + timedelta(days=days_open)
    benchmark = Benchmark(
        slug=slug, title=slug.title(), opens_at=start, closes_at=closes, curated=True
    )
    if audit_rate:
        benchmark.audit_rate, benchmark.answer_window = audit_rate, ANSWERING
    save_benchmark(benchmark, at=start)
    with transaction.atomic():
        raters = list(Agent.objects.filter(kind="simulated").order_by("name")) or [
            create_agent(name=f"sim-{n:03}", kind="simulated", at=start) for n in range(agents)
        ]
    words = rng.zipf(1.3, (ratings // RATINGS_A_CLAIM, 9)) % 20_000
    drafts = [
        ClaimDraft(
            f"Made-up claim {n}, {slug}: " + " ".join(f"w{word}" for word in row),
            language="en",
            tags=[TOPICS[n % len(TOPICS)]],
        )
        for n, row in enumerate(words.tolist())
    ]
    claims = [
        claim for claim, _ in submit_claims(agent=Agent.objects.house(), drafts=drafts, at=start)
    ]
    accept_claims(at=start + timedelta(seconds=1))
    with transaction.atomic():
        for first in range(0, len(claims), 10_000):
            _rate(claims[first : first + 10_000], raters, start, rng)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    connection.close()  # so that what is measured has the usual cache
    return benchmark


def _judge_the_draw(benchmark):
    """The referee gives each drawn claim its raters' mean, rounded to true or false."""
    from django.db.models import Avg

    from benchmarks.models import Draw
    from benchmarks.services.references import ReferenceDraft, judge
    from claims.models import Agent, Response

    drawn = Draw.objects.filter(benchmark=benchmark).values("claim")
    means = (
        Response.objects.filter(claim__in=drawn).values_list("claim").annotate(Avg("truthiness"))
    )
    drafts = [
        ReferenceDraft(claim, verdict="true" if mean > 0.5 else "false") for claim, mean in means
    ]
    at = benchmark.opens_at + ANSWERING + timedelta(days=1)
    judge(benchmark=benchmark, agent=Agent.objects.house(), drafts=drafts, at=at)


def _rate(claims, raters, start, rng):
    from django.db import connection

    from claims.bulk import insert_values
    from claims.models import Response

    shape = (len(claims), RATINGS_A_CLAIM)
    who = rng.random((len(claims), len(raters))).argsort(axis=1)[:, :RATINGS_A_CLAIM]
    truth = rng.beta(0.5, 0.6, (len(claims), 1))
    values = np.clip(truth + rng.normal(0, 0.05 + 0.4 * who / len(raters)), 0, 1).round(1)
    seconds = rng.uniform(60, ANSWERING.total_seconds(), shape)
    when = connection.ops.adapt_datetimefield_value
    blank = [
        f.column for f in Response._meta.fields if f.get_default() == "" and f.name != "verdict"
    ]
    rows = [
        (
            uuid4().hex,
            claim.id.hex,
            raters[rater].pk,
            raters[rater].organisation_id,
            when(start + timedelta(seconds=delay)),
            when(start + timedelta(days=1, seconds=delay)),
            {0: "false", 1: "true"}.get(value, "partial"),
            value,
            False,
            *[""] * len(blank),
        )
        for claim, *answers in zip(
            claims, who.tolist(), values.tolist(), seconds.tolist(), strict=True
        )
        for rater, value, delay in zip(*answers, strict=True)
    ]
    columns = ["id", "claim_id", "agent_id", "organisation_id", "created_at", "released_at"]
    insert_values(
        Response._meta.db_table, [*columns, "verdict", "truthiness", "redacted", *blank], rows
    )
