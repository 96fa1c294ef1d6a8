"""Installs the product outside the checkout and runs it (`make wheel`)."""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import httpx

from tests import stack

RATINGS = "claim,agent,value\n" + "".join(
    f"c{n},{who},{n % 2}\n" for n in range(4) for who in "abc"
)
GOLD = '{"id": 1, "claim": "A.", "label": "true"}\n{"id": 2, "claim": "B.", "label": "false"}\n'
PREDICTIONS = '{"id": 1, "verdict": "true"}\n{"id": 2, "verdict": "true"}\n'
CLIENT = stack.ROOT / "factbench" / "client"
MOST_CLIENT_PACKAGES = 15
AGENT = """
from importlib.util import find_spec
from factbench.client import run
assert not find_spec("django")
run(lambda claim: float(claim.text == "A.") or 0.1)
"""
PAGES = [
    "/",
    "/benchmarks/demo/",
    "/admin/login/",
    "/api/v1/docs/",
    "/static/site/site.css",
    "/static/admin/css/base.css",
]


def install(options, folder):
    def uv(*arguments):
        subprocess.run([options.uv, "--quiet", *map(str, arguments)], check=True)

    source = f"git+{stack.ROOT.as_uri()}"
    if not options.git:
        uv("build", "--wheel", "--out-dir", folder, stack.ROOT)
        [source] = folder.glob("*.whl")
    uv("venv", "--python", options.python, folder / "venv")
    if options.lowest:
        # uv lowers only what it is asked for directly, and not what the wheel asks for.
        versions = ["--resolution", "lowest-direct", "--requirement", stack.ROOT / "pyproject.toml"]
    else:
        versions = ["--constraint", stack.ROOT / "requirements.lock"]
    uv("pip", "install", "--python", folder / "venv", *versions, source)
    return folder / "venv" / "bin" / "factbench"


def run_client_alone(options, command, folder):
    """Install only the client, and have the whole product evaluate an agent that lives there."""
    venv = folder / "agent-venv"
    subprocess.run([options.uv, "--quiet", "venv", "--python", options.python, venv], check=True)
    subprocess.run([options.uv, "--quiet", "pip", "install", "--python", venv, CLIENT], check=True)
    listed = subprocess.check_output(
        [options.uv, "pip", "list", "--python", venv, "--format", "json"]
    )
    packages = [package["name"] for package in json.loads(listed)]
    assert len(packages) <= MOST_CLIENT_PACKAGES, packages
    (folder / "agent.py").write_text(AGENT)
    python = venv / "bin" / "python"
    report = subprocess.check_output(
        [
            command,
            *["evaluate", "--gold", "gold.jsonl", "--agent", "agent.py", "--json", "--python"],
            python,
        ],
        env=stack.environment(folder / "home"),
        cwd=folder,
    )
    assert json.loads(report)["accuracy"] == 1
    return len(packages)


def run(command, folder):
    env = stack.environment(folder / "home")

    def output(arguments):
        return subprocess.check_output(
            [command, *arguments.split()], env=env, cwd=folder, text=True
        )

    for name, text in {
        "ratings.csv": RATINGS,
        "gold.jsonl": GOLD,
        "run.jsonl": PREDICTIONS,
    }.items():
        (folder / name).write_text(text)
    output("score ratings.csv --out scores")
    assert len((folder / "scores" / "consensus.csv").read_text().splitlines()) == 5
    report = output(
        "evaluate --gold gold.jsonl --predictions run.jsonl --json --report report.html"
    )
    assert json.loads(report)["accuracy"] == 0.5

    log = folder / "serve.log"
    with stack.Process(f"{shlex.quote(str(command))} serve --demo --port 0", log, env) as server:
        stack.wait_for(lambda: "Ctrl-C" in log.read_text() or server.child.poll(), "the demo", 300)
        assert server.child.poll() is None, log.read_text()
        with httpx.Client(
            base_url=re.search(r"http://[\d.:]+", log.read_text())[0], timeout=60
        ) as site:
            for page in PAGES:
                site.get(page).raise_for_status()
            board = "/api/v1/benchmarks/demo/leaderboards/truth/"
            first = site.get(board).json()["results"]
            stack.wait_for(
                lambda: site.get(board).json()["results"] != first, "the board to move", every=1
            )
        assert "Traceback" not in log.read_text(), log.read_text()


def run_procfile(command, folder):
    """The development packages can hide a dependency that only a worker on Redis needs."""
    port = stack.free_port()
    with ExitStack() as running:
        env = stack.environment(
            folder / "deployed",
            PATH=f"{command.parent}{os.pathsep}{os.defpath}",
            REDIS_URL=running.enter_context(stack.own_redis(folder)).url,
            PORT=str(port),
            WEB_CONCURRENCY="1",
        )
        lines, log = stack.procfile(), folder / "procfile.log"
        subprocess.check_output(lines.pop("release"), shell=True, env=env, cwd=folder)
        processes = [running.enter_context(stack.Process(c, log, env)) for c in lines.values()]

        def healthy():
            assert all(process.child.poll() is None for process in processes), log.read_text()
            health = f"http://127.0.0.1:{port}/healthz"
            return stack.answers(port) and httpx.get(health, timeout=60).json()["status"] == "ok"

        stack.wait_for(healthy, "the Procfile's processes", 300, every=1)
        assert "Traceback" not in log.read_text(), log.read_text()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uv", default=shutil.which("uv"))
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--git", action="store_true", help="install the last commit, not a wheel")
    parser.add_argument("--lowest", action="store_true", help="the oldest dependencies allowed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="factbench-install-") as name:
        folder = Path(name)
        command = install(options, folder)
        run(command, folder)
        print("Installed outside the checkout, it runs score, evaluate and serve --demo.")
        packages = run_client_alone(options, command, folder)
        print(f"The client alone installs as {packages} packages, and runs an agent for evaluate.")
        if shutil.which("redis-server"):
            run_procfile(command, folder)
            print("It runs the Procfile's processes on Redis.")
        else:
            print("There is no redis-server on the PATH, so the Procfile was not run.")


if __name__ == "__main__":
    main()
