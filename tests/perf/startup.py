"""What a command costs to start and a site to stand idle, beside a bare Django project.

It reads CPU time from /proc, so it needs Linux.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests import stack

ROUNDS = 3
SETTLING_SECONDS = 15  # for the first fit and the first export
IDLE_SECONDS = 30
ADD_USER = "from django.contrib.auth.models import User; User.objects.create_user('ada')"


def cpu_seconds(*arguments, env):
    """Run Python with these arguments, and return the CPU time that it took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], env=env, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def one_round(folder):
    """Time `create_agent` on a new site and again, then the peer's `migrate` and one insert."""
    env, ours = stack.environment(folder / "home"), stack.ROOT / "manage.py"
    cpu_seconds("-m", "django", "startproject", "bare", folder, env=env)
    return (
        cpu_seconds(ours, "create_agent", "ada", env=env),
        cpu_seconds(ours, "create_agent", "bo", env=env),
        cpu_seconds(folder / "manage.py", "migrate", env=env),
        cpu_seconds(folder / "manage.py", "shell", "-c", ADD_USER, env=env),
    )


def idle_share(command, folder):
    """Return the share of a core that a server uses while nobody calls it."""

    def used():
        fields = Path(f"/proc/{server.child.pid}/stat").read_text().rpartition(")")[2].split()
        user_ticks, system_ticks = map(int, fields[11:13])
        return (user_ticks + system_ticks) / os.sysconf("SC_CLK_TCK")

    log = folder / "serve.log"
    with stack.Process(command, log, stack.environment(folder / "home")) as server:
        stack.wait_for(lambda: "Ctrl-C" in log.read_text(), "the server")
        time.sleep(SETTLING_SECONDS)
        before = used()
        time.sleep(IDLE_SECONDS)
        return (used() - before) / IDLE_SECONDS


def main():
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            rounds.append(one_round(Path(folder)))
    first, later, migrate, insert = map(statistics.median, zip(*rounds, strict=True))
    print(f"create_agent: {later:.2f} s of CPU, {later / insert:.1f} × bare Django adding a user")
    print(f"  on a new site: {first:.2f} s, {first / migrate:.1f} × bare Django's first migrate")
    with tempfile.TemporaryDirectory() as folder:
        share = idle_share("factbench serve --port 0", Path(folder))
    print(f"An idle serve on an empty site: {share:.1%} of a core (target: under 3%)")


if __name__ == "__main__":
    main()
