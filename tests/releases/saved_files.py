"""What users keep beside a database and its exports: a task's package, and a run half done."""

from contextlib import chdir
from datetime import timedelta
from pathlib import Path

FOLDER = Path(__file__).parent / "files"
CLAIMS, ANSWERED = 6, 4
AGENT = """\
from factbench.client import Answer, run


def check(claim):
    return Answer(int(claim.text.split()[-1]) % 2 == 0, cost=0.5)


run(check)
"""
EVALUATE = ["evaluate", "--gold", "gold.csv", "--agent", "agent.py", "--out", "run.jsonl"]


def record(release, clock):
    """Save both as the loaded release writes them. It needs a site, whose clock it moves."""
    from django.utils import timezone

    from benchmarks.testsets.package import publish_package
    from factbench.cli import main
    from tests.benchmarks.testsets.world import answers, load, scored
    from tests.world import join

    folder = FOLDER / release
    folder.mkdir(parents=True)
    task = load(slug="cup", closes_at=timezone.now() + timedelta(days=1))
    for right in 6, 10:
        team = join(f"sim-team-{right}", kind="simulated")
        scored(team, answers(right=right), runs="test-sets/cup/runs/")
    clock.shift(timedelta(days=2))
    package = publish_package(task, publisher="A made-up site", url="https://example.org/cup/")
    (folder / "task.zip").write_bytes(package.data)

    with chdir(folder):
        rows = [f"Made-up claim {number},{number % 2 == 0}\n" for number in range(CLAIMS)]
        Path("gold.csv").write_text("claim,label\n" + "".join(rows))
        Path("agent.py").write_text(AGENT)
        assert main([*EVALUATE, "--budget", f"calls={ANSWERED}"]) == 0
