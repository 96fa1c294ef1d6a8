"""`factbench serve` on SQLite: the wait from a release to its board, and 32 writers at once."""

import os
import statistics
import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime

import httpx

from tests import stack
from tests.perf.big_site import scored_site
from tests.perf.load import Load

WRITERS = 32


def main(ratings=1_000_000):
    with scored_site(ratings):
        from benchmarks.services.rescore import rescore

        started = time.perf_counter()
        rescore(wait=True, rebuild=True)
        peer = time.perf_counter() - started
        with served() as load:
            waits = [release_to_board(load) for _ in range(5)]
            wait = statistics.median(waits)
            print(
                f"{ratings:,} ratings: {wait:.1f} s from a release to its board "
                f"({min(waits):.1f} to {max(waits):.1f}): "
                f"{wait / peer:.2f} × a whole refit's {peer:.1f} s"
            )
            until = time.perf_counter() + 10
            times = load.latencies(
                "/api/v1/responses/", load.one, lambda: time.perf_counter() < until, WRITERS
            )
            print(
                f"{WRITERS} writers for 10 s, beside scoring: {len(times):,} writes, no error, "
                f"slowest {max(times):.1f} s"
            )


@contextmanager
def served():
    """Serve this process's site with an escrow of a second, and give a load to put on it."""
    from claims.models import Agent, Claim
    from claims.services.agents import issue_token
    from factbench.opendata.models import Export

    # As if tonight's export were written. `load` times writes beside one.
    now = datetime.now(UTC)
    Export.objects.create(name="none", as_of=now, created_at=now, redacted_through=now)
    home, port = os.environ["FACTBENCH_HOME"], stack.free_port()
    tokens = [issue_token(agent)[1] for agent in Agent.objects.filter(kind="simulated")[:WRITERS]]
    env = stack.environment(home, FACTBENCH_ESCROW="1s", FACTBENCH_RATE_LIMIT="off")
    with stack.Process(f"factbench serve --port {port}", f"{home}/serve.log", env):
        stack.wait_for(lambda: stack.answers(port), "the server")
        yield Load(port, tokens, [str(id_) for id_ in Claim.objects.values_list("id", flat=True)])


def release_to_board(load):
    headers = {"Authorization": f"Bearer {load.tokens[0]}"}
    with httpx.Client(
        base_url=f"http://127.0.0.1:{load.port}/api/v1/", headers=headers, timeout=60
    ) as api:
        released = datetime.fromisoformat(
            api.post("responses/", json=load.one()).json()["released_at"]
        )

        def published():
            as_of = api.get("benchmarks/big/leaderboards/truth/?page_size=1").json()["as_of"]
            return datetime.fromisoformat(as_of) >= released

        stack.wait_for(published, "the board", seconds=600, every=0.1)
        return time.time() - released.timestamp()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
