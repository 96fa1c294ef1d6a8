"""The product in separate processes, on PostgreSQL and Redis. Skipped where they are absent."""

import gzip
import re
import shutil
import subprocess
from contextlib import nullcontext
from urllib.parse import urlsplit

import httpx
import psycopg
import pytest

from tests import stack
from tests.stack import Process, factbench, wait_for


@pytest.fixture
def postgres():
    if not stack.postgres_answers():
        pytest.skip("PostgreSQL does not answer; TEST_DATABASE_URL names a server")
    with stack.scratch_postgres() as url:
        yield url


def needs(*programs):
    if absent := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"no {absent[0]} on the PATH")


@pytest.fixture(params=["direct", "pooler and TLS"])
def services(request, postgres, tmp_path):
    """PostgreSQL's address and a Redis: as installed, and as hosted services offer them."""
    hosted = request.param != "direct"
    needs("redis-server", *(["pgbouncer", "openssl"] if hosted else []))
    with (
        stack.transaction_pooler(postgres) if hosted else nullcontext(postgres) as database,
        stack.own_redis(tmp_path, tls=hosted) as redis,
    ):
        yield database, redis


@pytest.mark.services
def test_a_real_worker_on_redis_accepts_a_claim_and_publishes_a_board(services, postgres, tmp_path):
    (database, redis), port = services, stack.free_port()
    env = stack.environment(
        tmp_path,
        DATABASE_URL=database,
        REDIS_URL=redis.url,
        FACTBENCH_ESCROW="1s",
        FACTBENCH_DAILY_QUOTA="10KB",
        PORT=str(port),
        WEB_CONCURRENCY="1",
    )
    factbench("create_benchmark", "winter", "--votes", "1", env=env)
    token = factbench("create_agent", "agent", env=env).splitlines()[-1]
    with (
        Process(stack.procfile()["web"], tmp_path / "log", env),
        Process(
            "celery -A factbench.celery worker --concurrency 2", tmp_path / "log", env
        ) as worker,
        Process(stack.procfile()["beat"], tmp_path / "log", env),
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}/api/v1/",
            headers={"Authorization": f"Bearer {token}"},
            timeout=60,
        ) as api,
    ):
        wait_for(lambda: stack.answers(port), "gunicorn")
        chunks, json = iter([b'{"text": ', b'"Made-up."}']), {"Content-Type": "application/json"}
        claim = api.post("claims/", content=chunks, headers=json).json()["id"]
        rating = {"claim": claim, "verdict": "true", "explanation": "whisper"}
        api.post("responses/", json=rating)
        board = "benchmarks/winter/leaderboards/truth/"
        [row] = wait_for(lambda: api.get(board).json()["results"], "a board")
        assert row["agent"] == "agent"
        healthz = f"http://127.0.0.1:{port}/healthz"
        wait_for(lambda: api.get(f"{healthz}/workers").status_code == 200, "every queue's work")
        health = api.get(healthz).json()
        assert (health["status"], health["database"], health["broker"]) == ("ok", "ok", "ok")
        large = rating | {"explanation": "x" * 6_000}
        assert [api.post("responses/", json=large).status_code for _ in range(2)] == [201, 429]
        assert "counts limits alone" not in (tmp_path / "log").read_text()

        worker.kill()
        with psycopg.connect(postgres, autocommit=True) as server:
            wait_for(lambda: not server.execute(HELD_LOCKS).fetchall(), "its locks to be freed", 10)
        factbench("rescore", env=env)
        factbench("export", "--out", tmp_path / "export", env=env)

        redis.kill()
        assert api.post("responses/", json={"claim": claim, "verdict": "false"}).status_code == 201
        assert [api.post("responses/", json=large).status_code for _ in range(2)] == [201, 429]
        assert api.get(healthz).json()["broker"] == "down"
    log = (tmp_path / "log").read_text()
    assert token not in log and "whisper" not in log


HELD_LOCKS = """
SELECT objid FROM pg_locks JOIN pg_database ON oid = database
WHERE locktype = 'advisory' AND datname = current_database()
"""
DUMP = """
from django.apps import apps
for model in apps.get_models(include_auto_created=True):
    rows = [
        sorted(((k, bytes(v) if isinstance(v, memoryview) else v) for k, v in row.items()))
        for row in model._base_manager.values()
    ]
    print(model, sorted(__import__("pprint").pformat(row) for row in rows))
"""


@pytest.mark.services
def test_move_database_copies_every_row_whole(postgres, tmp_path):
    env = stack.environment(tmp_path)
    # It has final benchmarks, which migrating the target must leave alone.
    stored = stack.ROOT / "tests/releases/1.2.0/factbench.sqlite3.gz"
    (tmp_path / "factbench.sqlite3").write_bytes(gzip.decompress(stored.read_bytes()))
    factbench("shell", "-c", "from factbench.demo import benchmark; benchmark.seed(5)", env=env)
    embedded = factbench("shell", "-c", DUMP, env=env)
    assert "sim-swift" in embedded
    assert "Copied" in factbench("move_database", postgres, env=env)
    moved = env | {"DATABASE_URL": postgres}
    assert factbench("shell", "-c", DUMP, env=moved) == embedded
    factbench("create_agent", "newcomer", env=moved)
    with psycopg.connect(postgres) as database, pytest.raises(psycopg.Error, match="append-only"):
        database.execute("TRUNCATE claims_response CASCADE")
    again = subprocess.run(
        ["factbench", "move_database", postgres], env=env, capture_output=True, text=True
    )
    assert (again.returncode, again.stderr.count("\n")) == (
        1,
        1,
    ) and "already has tables" in again.stderr


@pytest.mark.services
def test_backup_and_restore_as_the_docs_give_them(postgres, tmp_path):
    needs("pg_dump", "pg_restore")
    server = urlsplit(postgres)
    name = server.path[1:]
    env = stack.environment(
        tmp_path / name,
        DATABASE_URL=postgres,
        PGHOST=server.hostname,
        PGPORT=str(server.port or 5432),
        PGUSER=server.username,
        PGPASSWORD=server.password or "",
    )
    section = (stack.ROOT / "docs/deploying.md").read_text().partition("## Backup")[2]
    backup, restore, *_ = re.findall(r"```sh\n(.*?)```", section, re.S)

    def run(script):
        script = re.sub(r"runuser -u \w+ -- |--owner factbench ", "", script)
        script = re.sub(r"factbench(?!\.)", name, script).replace("/var/lib", str(tmp_path))
        subprocess.run(["sh", "-ec", script], env=env, cwd=tmp_path, check=True)

    def state():
        files = {path: path.read_bytes() for path in (tmp_path / name).rglob("*") if path.is_file()}
        return factbench("shell", "-c", DUMP, env=env), files

    factbench("shell", "-c", "from factbench.demo import benchmark; benchmark.seed(5)", env=env)
    factbench("export", env=env)
    before = state()
    run(backup)
    factbench("create_agent", "lost", env=env)
    shutil.rmtree(tmp_path / name)
    run(restore)
    assert state() == before
    with psycopg.connect(postgres) as database, pytest.raises(psycopg.Error, match="append-only"):
        database.execute("DELETE FROM claims_response")


def test_the_deployment_check_is_clean_behind_tls(tmp_path):
    env = stack.environment(
        tmp_path, FACTBENCH_URL="https://facts.example.org", FACTBENCH_PROXIES="1"
    )
    assert "no issues" in factbench("check", "--deploy", "--fail-level", "WARNING", env=env)
    assert (tmp_path / "secret_key").stat().st_mode & 0o077 == 0
