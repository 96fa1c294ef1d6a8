"""Agents who keep writing, and a reader who keeps checking, whatever happens to the server."""

import threading
import time
from contextlib import suppress
from uuid import uuid4

import httpx
import numpy as np

GIVE_UP_SECONDS = 120


class Traffic:
    def __init__(self, url, tokens, claims):
        self.api, self.claims = f"{url}/api/v1/", claims
        self.acknowledged, self.faults, self.boards_checked = [], [], 0
        self._stop = threading.Event()
        jobs = [(self._write, token, seed) for seed, token in enumerate(tokens)] + [(self._read,)]
        self._threads = [
            threading.Thread(target=self._guard, args=job, daemon=True) for job in jobs
        ]
        for thread in self._threads:
            thread.start()

    def stop(self):
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def _guard(self, job, *arguments):
        try:
            job(*arguments)
        except Exception as error:
            self.faults.append(repr(error))

    def _write(self, token, seed):
        rng = np.random.default_rng(seed)
        with httpx.Client(
            base_url=self.api, headers={"Authorization": f"Bearer {token}"}, timeout=30
        ) as api:
            while not self._stop.wait(0.1):
                body = {"claim": str(rng.choice(self.claims)), "truthiness": round(rng.random(), 1)}
                self.acknowledged.append(self._post_until_answered(api, body))

    def _post_until_answered(self, api, body):
        key, deadline = uuid4().hex, time.monotonic() + GIVE_UP_SECONDS
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                answer = api.post("responses/", json=body, headers={"Idempotency-Key": key})
                if answer.status_code == 201:
                    return answer.json()["id"]
                assert answer.status_code == 503, f"a write got {answer.status_code}"
            time.sleep(0.3)
        raise TimeoutError("a write was never answered")

    def _read(self):
        """A whole board has every agent of the last one, and points that add up to its totals."""
        seen = 0
        with httpx.Client(base_url=f"{self.api}benchmarks/big/", timeout=30) as api:
            while not self._stop.wait(0.5):
                with suppress(httpx.TransportError, httpx.HTTPStatusError):
                    board = api.get("leaderboards/truth/").raise_for_status().json()
                    assert len(board["results"]) >= seen, "a board lost rows"
                    if not (seen := len(board["results"])):
                        continue
                    leader, points = board["results"][0], []
                    page = {"next": f"points/?board=truth&page_size=1000&agent={leader['agent']}"}
                    while page["next"]:
                        page = api.get(page["next"]).raise_for_status().json()
                        points += [point["points"] for point in page["results"]]
                    if api.get("leaderboards/truth/").raise_for_status().json() == board:
                        gap = sum(points) - leader["deduction"] - leader["points"]
                        assert abs(gap) < 1e-6, "a board and its points disagree"
                        self.boards_checked += 1
