"""Each page's render time and query count on a large site.

    python -m tests.perf.pages [RATINGS] [--postgres]

The peer is a stock Django list, 25 claims with a count, on the same data in the same run.
"""

import argparse
import statistics
import time
from contextlib import contextmanager

from tests.perf.big_site import fill, scored_site, scratch_site
from tests.stack import scratch_postgres

TARGET_MS = 200
REPEATS = 5


def addresses():
    from claims.models import Claim
    from factbench.site.claims import ORDERS

    claim = Claim.objects.latest("created_at", "id").id
    yield from ("/", "/benchmarks/", "/how-it-works/", f"/claims/{claim}/")
    for rest in ("", "?truth-page=999", "?tag=health", "edition/"):
        yield f"/benchmarks/big/{rest}"
    for query in ("", "order=worst&page=999999", "tag=health"):
        yield f"/benchmarks/big/points/sim-000/?{query}"
    yield from ("/agents/", "/agents/?page=999", "/agents/?search=sim-1", "/agents/sim-000/")
    yield from ("/claims/feed.atom", "/claims/feed.atom?benchmark=big")
    for name, order in ORDERS.items():
        last = order.rows().order_by(order.key, "pk")[10].pk
        yield from (f"/claims/?order={name}", f"/claims/?order={name}&after={last}")
    for query in (
        "search=w1", "search=w19999", "search=nowhere", "search=w2+w3&status=true&tag=food",
        "search=nowhere&order=contested", "tag=health", "tag=health&order=settled", "tag=none",
        "status=false", "status=indeterminate", "status=not_check_worthy",
        "status=not_yet_evaluated", "language=en", "language=zh", "agent=factbenchmark",
        "agent=sim-000", "benchmark=big", "benchmark=none",
    ):  # fmt: skip
        yield f"/claims/?{query}"


def stock_list():
    from django.core.paginator import Paginator
    from django.template import Context, Template

    from claims.models import Claim

    page = Paginator(Claim.objects.public().listed().order_by("-created_at", "-id"), 25).page(1)
    rows = Template("{% for claim in page %}<li>{{ claim.text }}</li>{% endfor %}")
    return rows.render(Context({"page": page}))


def timed(work):
    """The median wall and CPU time in milliseconds, after one run to warm up."""
    work()
    runs = []
    for _ in range(REPEATS):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        runs.append((time.perf_counter() - wall, time.process_time() - cpu))
    return [1000 * statistics.median(column) for column in zip(*runs, strict=True)]


def measure():
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    client = Client(SERVER_NAME="localhost")
    peer, _ = timed(stock_list)
    print(f"A stock Django list: {peer:.0f} ms\n")
    print(f"{'ms':>6} {'CPU ms':>7} {'× stock':>8} {'queries':>8}  page")
    slowest = 0
    for address in addresses():
        with CaptureQueriesContext(connection) as queries:
            assert client.get(address).status_code == 200, address
        count = len(queries)
        wall, cpu = timed(lambda address=address: client.get(address))
        slowest = max(slowest, wall)
        print(f"{wall:6.0f} {cpu:7.0f} {wall / peer:8.2f} {count:8}  {address}", flush=True)
    print(f"\nThe slowest page: {slowest:.0f} ms (target: under {TARGET_MS})")


@contextmanager
def on_postgres(ratings):
    with scratch_postgres() as url, scratch_site(url):
        from benchmarks.services.rescore import rescore

        fill(ratings)
        rescore(wait=True)
        yield


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", nargs="?", type=int, default=1_000_000)
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    with (on_postgres if options.postgres else scored_site)(options.ratings):
        print(f"{options.ratings:,} ratings on {'PostgreSQL' if options.postgres else 'SQLite'}")
        measure()


if __name__ == "__main__":
    main()
