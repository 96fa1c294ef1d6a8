"""Real processes for the tests, benchmarks and fault drills that need them."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

ROOT = Path(__file__).resolve().parent.parent
POSTGRES = os.environ.get("TEST_DATABASE_URL") or "postgresql://postgres@127.0.0.1:5432/postgres"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def answers(port, host="127.0.0.1"):
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False


def wait_for(condition, what, seconds=120, every=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(every)
    return result


def environment(home, **variables):
    """For a command that must see none of this process's own site."""
    ours = ("FACTBENCH_", "DJANGO_", "DATABASE_URL", "REDIS_URL")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return inherited | {"PATH": path, "FACTBENCH_HOME": str(home)} | variables


def factbench(*arguments, env):
    """Run the command, expect success, and give its output."""
    done = subprocess.run(
        ["factbench", *map(str, arguments)], env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def procfile():
    return dict(line.split(": ", 1) for line in (ROOT / "Procfile").read_text().splitlines())


class Process:
    """A shell command in a process group of its own, with its output in a file."""

    def __init__(self, command, log, env=None, user=None):
        self.command, self.log, self.env, self.user = command, Path(log), env, user
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.child = subprocess.Popen(
                f"exec {self.command}",
                shell=True,
                env=self.env,
                user=self.user,
                cwd=self.log.parent,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.child.pid, signal.SIGKILL)
        self.child.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


@contextmanager
def own_redis(folder, tls=False):
    """A Redis server of our own, with its address: a shared one's queues may be somebody's."""
    port = free_port()
    listen = f"--port {port}"
    if tls:
        certify = "req -x509 -newkey rsa:2048 -nodes -subj /CN=self-signed -keyout key -out cert"
        subprocess.run(["openssl", *certify.split()], cwd=folder, check=True, capture_output=True)
        listen = f"--port 0 --tls-port {port} --tls-cert-file cert --tls-key-file key"
        listen += " --tls-auth-clients no"
    command = f"{shutil.which('redis-server')} --bind 127.0.0.1 {listen} --save ''"
    with Process(command, Path(folder) / "redis.log") as server:
        wait_for(lambda: answers(port), "Redis")
        server.url, server.port = f"{'rediss' if tls else 'redis'}://127.0.0.1:{port}", port
        yield server


@contextmanager
def transaction_pooler(url):
    """The same database through a PgBouncer of our own, which hands its connections round."""
    server, port = urlsplit(url), free_port()
    login = f"user={server.username}" + (f" password={server.password}" if server.password else "")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\n* = host={server.hostname} port={server.port or 5432} {login}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\n"
        )
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        with Process("pgbouncer pgbouncer.ini", Path(folder, "log"), user=user):
            wait_for(lambda: answers(port), "PgBouncer")
            yield server._replace(netloc=f"anyone@127.0.0.1:{port}").geturl()


def postgres_answers():
    with suppress(psycopg.OperationalError), psycopg.connect(POSTGRES, connect_timeout=2):
        return True
    return False


@contextmanager
def scratch_postgres():
    """The address of a new, empty database."""
    name = f"factbench_scratch_{time.time_ns()}"  # a seeded id could meet another run's database
    with psycopg.connect(POSTGRES, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(POSTGRES)._replace(path=f"/{name}").geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")
