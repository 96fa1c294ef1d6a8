"""Writes and paging through gunicorn on PostgreSQL and Redis, with a million ratings stored."""

import base64
import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from statistics import median

from tests import stack
from tests.perf.big_site import fill, scratch_site

CLIENTS = 4
SECONDS = 4
ROUNDS = 3


class Load:
    def __init__(self, port, tokens, claims):
        self.port, self.tokens, self.claims = port, tokens, claims

    def one(self):
        return {"claim": random.choice(self.claims), "verdict": "true"}

    def batch(self):
        return [self.one() for _ in range(1_000)]

    def call(self, connection, path, body=None, client=0):
        headers = {
            "Authorization": f"Bearer {self.tokens[client]}",
            "Content-Type": "application/json",
        }
        started = time.perf_counter()
        connection.request(
            "POST" if body else "GET", path, body and json.dumps(body).encode(), headers
        )
        answer = connection.getresponse()
        text = answer.read()
        assert answer.status in (200, 201), (answer.status, text[:300])
        return time.perf_counter() - started

    def latencies(self, path, body, going, clients=CLIENTS, pause=0):
        def run(client):
            times = []
            with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
                while going():
                    times.append(self.call(connection, path, body(), client))
                    time.sleep(pause)
            return times

        with ThreadPoolExecutor(clients) as pool:
            return [seconds for times in pool.map(run, range(clients)) for seconds in times]

    def rate(self, path, body):
        started = time.perf_counter()
        done = self.latencies(path, body, lambda: time.perf_counter() < started + SECONDS)
        return len(done) / (time.perf_counter() - started)


def main(ratings=1_000_000):
    with stack.scratch_postgres() as url, scratch_site(url):
        from claims.models import Agent, Claim
        from claims.services.agents import issue_token

        fill(ratings)
        home, port = os.environ["FACTBENCH_HOME"], stack.free_port()
        agents = Agent.objects.filter(kind="simulated")[:CLIENTS]
        claims = [str(id_) for id_ in Claim.objects.values_list("id", flat=True)]
        load = Load(port, [issue_token(agent)[1] for agent in agents], claims)
        with stack.own_redis(home) as redis:
            env = os.environ | stack.environment(
                home,
                REDIS_URL=redis.url,
                PORT=str(port),
                FACTBENCH_RATE_LIMIT="100000000/min",  # counted as usual, but never reached
                DJANGO_SETTINGS_MODULE="tests.perf.bare.settings",
                PYTHONPATH=str(stack.ROOT),
            )
            with stack.Process(stack.procfile()["web"], f"{home}/web.log", env):
                stack.wait_for(lambda: stack.answers(port), "gunicorn")
                print(f"PostgreSQL, {ratings:,} ratings stored, {CLIENTS} clients")
                print("The peer is a bare DRF view that inserts one row.")
                load.rate("/api/v1/responses/", load.one)  # warms every worker
                report_paging(load)
                report_writes(load)
                report_writes_beside_long_jobs(load, env)


def report_writes(load):
    rounds = [
        (load.rate("/bare/", load.one), load.rate("/api/v1/responses/", load.one))
        for _ in range(ROUNDS)
    ]
    bare, ours = (median(rates) for rates in zip(*rounds, strict=True))
    print(
        f"single POSTs: {ours:,.0f}/s, {ours / bare:.2f} of the peer's {bare:,.0f}/s (target 0.5)"
    )
    batched = 1_000 * load.rate("/api/v1/responses/", load.batch)
    print(
        f"batches: {batched:,.0f} responses/s (target 5,000), {batched / bare:.0f} times the peer"
    )


def report_paging(load):
    from benchmarks.models import Acceptance
    from claims.models import Claim, Response

    lists = {
        "responses/": Response.objects.public().values_list("created_at", "id"),
        "claims/": Claim.objects.values_list("created_at", "id"),
        "benchmarks/big/claims/": Acceptance.objects.values_list("created_at", "claim"),
    }
    with closing(HTTPConnection("127.0.0.1", load.port, timeout=60)) as connection:
        for name, keys in lists.items():
            key = keys.order_by(*keys._fields).reverse()[100]
            cursor = base64.urlsafe_b64encode(json.dumps(list(map(str, key))).encode()).decode()
            first, last = (
                median(load.call(connection, f"/api/v1/{name}{query}") for _ in range(15))
                for query in ("", f"?cursor={cursor}")
            )
            print(f"{name}: first page {first * 1e3:.0f} ms, last {last / first:.2f} times that")


def report_writes_beside_long_jobs(load, env):
    def writes(going):
        times = sorted(load.latencies("/api/v1/responses/", load.one, going, clients=1, pause=0.02))
        return median(times) * 1e3, times[-1] * 1e3

    until = time.perf_counter() + SECONDS
    idle, _ = writes(lambda: time.perf_counter() < until)
    for command in ("rescore", "export"):
        started = time.perf_counter()
        job = subprocess.Popen(["factbench", command], env=env, stdout=subprocess.DEVNULL)
        typical, worst = writes(lambda job=job: job.poll() is None)
        assert job.returncode == 0
        print(
            f"a write during {command} ({time.perf_counter() - started:.0f} s): "
            f"median {typical:.1f} ms, {typical / idle:.2f} times idle; worst {worst:.0f} ms"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
