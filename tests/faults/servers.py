"""A production stack from the Procfile, with a PostgreSQL and a Redis of its own."""

import os
import shlex
import shutil
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import psycopg

from tests import stack
from tests.stack import Process, wait_for


def postgres_program(name):
    installed = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if not (program := shutil.which(name) or (installed and str(installed[-1]))):
        raise SystemExit(f"The drill needs PostgreSQL's {name} on the PATH.")
    return program


class Postgres:
    def __init__(self, folder):
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self.folder, self.port = folder / "postgres", stack.free_port()
        self.url = f"postgresql://drill@127.0.0.1:{self.port}/postgres"
        self.folder.mkdir()
        if self.user:
            folder.chmod(0o755)
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=drill", "--encoding=UTF8")

    def _run(self, program, *arguments):
        command = [postgres_program(program), "--pgdata", self.folder / "data", *arguments]
        subprocess.run(
            command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL
        )

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {shlex.quote(str(self.folder))}"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def crash(self):
        """With no shutdown checkpoint, so that it must recover from its log."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def rows(self, query, *values):
        with psycopg.connect(self.url) as connection:
            return connection.execute(query, values or None).fetchall()


@contextmanager
def production(folder, **variables):
    with ExitStack() as running:
        postgres = Postgres(folder)
        postgres.start()
        running.callback(postgres.crash)
        redis = running.enter_context(stack.own_redis(folder))
        port = stack.free_port()
        env = stack.environment(
            folder / "home",
            DATABASE_URL=postgres.url,
            REDIS_URL=redis.url,
            PORT=str(port),
            FACTBENCH_RATE_LIMIT="100000/min",
            **variables,
        )
        commands = stack.procfile()
        subprocess.run(
            commands.pop("release"), shell=True, env=env, check=True, stdout=subprocess.DEVNULL
        )
        processes = {
            name: running.enter_context(Process(command, folder / f"{name}.log", env))
            for name, command in commands.items()
        }
        wait_for(lambda: stack.answers(port), "gunicorn")
        yield SimpleNamespace(
            postgres=postgres, redis=redis, env=env, url=f"http://127.0.0.1:{port}", **processes
        )


@contextmanager
def full_disk(folder):
    """The folder on a tiny disk of its own. Yields False where mounting one is not allowed."""
    mount = ["mount", "-t", "tmpfs", "-o", "size=64k", "tmpfs", folder]
    mounted = False
    with suppress(OSError):
        mounted = subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)
