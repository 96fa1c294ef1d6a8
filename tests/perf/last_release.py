"""The wait from a rating's release to its board, beside the same wait under release 1.1.0."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests import stack
from tests.perf.big_site import scored_site
from tests.perf.embedded import release_to_board, served

RELEASE, COMMIT = "1.1.0", "26e603a890d77312c168667809246cb87d577b2e"
SOURCE = ["benchmarks", "claims", "factbench", "scoring", "seeds", "templates"]
MEASURE = "from tests.perf.last_release import print_waits; print_waits({}, {})"
ROUNDS = 2  # in turn, so that a slow spell of the machine falls on both


def main(ratings=1_000_000):
    with tempfile.TemporaryDirectory(prefix="factbench-bench-") as scratch:
        earlier = Path(scratch, RELEASE)
        earlier.mkdir()
        archive = subprocess.check_output(["git", "archive", COMMIT, *SOURCE], cwd=stack.ROOT)
        subprocess.run(["tar", "--extract"], input=archive, cwd=earlier, check=True)
        today = {"BENCH_SITES": os.environ.get("BENCH_SITES", scratch)}
        # Its packages come first on the path, and these scripts after them.
        then = {"BENCH_SITES": str(earlier), "PYTHONPATH": f"{earlier}{os.pathsep}{stack.ROOT}"}
        for references in 0, 1_000:
            ours, theirs = [], []
            for _ in range(ROUNDS):
                ours += waits(ratings, references, stack.ROOT, today)
                theirs += waits(ratings, references, earlier, then)
            wait, peer = statistics.median(ours), statistics.median(theirs)
            print(
                f"{ratings:,} ratings and {references:,} references: {wait:.1f} s, "
                f"{wait / peer:.2f} × release {RELEASE}'s {peer:.1f} s (target 1)"
            )


def waits(ratings, references, source, variables):
    command = [sys.executable, "-c", MEASURE.format(ratings, references)]
    printed = subprocess.check_output(command, cwd=source, env=os.environ | variables, text=True)
    return [float(seconds) for seconds in printed.split()]


def print_waits(ratings, references):
    with scored_site(ratings, references), served() as load:
        release_to_board(load)  # the server's first refit also reads the whole ledger
        print(*(release_to_board(load) for _ in range(5)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
