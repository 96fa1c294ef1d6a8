"""A small test set whose gold is marked, and the ways to answer it."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from django.core.files.uploadedfile import SimpleUploadedFile

from benchmarks.tasks import score_runs
from benchmarks.testsets.loading import create_test_set
from benchmarks.testsets.models import TestSet
from factbench.metrics import read_gold

CANARY = "canary"
LABELS = ("supported", "refuted", "not_enough_info")
RUNS = "test-sets/quiz/runs/"
BOARD = "test-sets/quiz/leaderboard/"


def records(count=12):
    """In order of label, with the label in the id, as careless files are."""
    return [
        {
            "id": f"{CANARY}-{label}-{number}",
            "claim": f"Made-up claim number {number}.",
            "label": label,
            "explanation": f"The {CANARY} register, page {number}, settles it.",
            "evidence": [{"id": f"{CANARY}-passage-{number}", "text": f"A {CANARY} sang."}],
            "views": 7 + 13 * ((number * 5) % count) ** 2,
        }
        for number in range(count)
        for label in [LABELS[3 * number // count]]
    ]


def lines(rows):
    return "\n".join(map(json.dumps, rows)).encode()


def load(count=12, slug="quiz", **settings):
    test_set = TestSet(slug=slug, title="Quiz", **settings)
    return create_test_set(test_set, read_gold(lines(records(count))))


def answers(count=12, right=8, **extra):
    """Matched by text. The first `right` verdicts are right, and the rest are wrong."""
    return [
        {
            "claim": record["claim"],
            "verdict": LABELS[(LABELS.index(record["label"]) + (number >= right)) % 3],
            "explanation": f"The register settles it, on page {number}.",
            "evidence": ["nothing"],
            "tokens": 10 + number,
            **extra,
        }
        for number, record in enumerate(records(count))
    ]


def scored(agent, predictions, name="A run", runs=RUNS):
    run = agent.create(runs, {"name": name, "predictions": predictions})
    score_runs()
    return agent.read(f"{runs}{run['id']}/")


def upload(agent, content, file_name="run.jsonl", headers=None, **fields):
    form = {"predictions": SimpleUploadedFile(file_name, content), **fields}
    return agent.client.post(f"/api/v1/{RUNS}", form, headers=headers)


@contextmanager
def judge_endpoint(reply):
    """An OpenAI-compatible endpoint of our own. `reply(request)` gives the model's words."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if (words := reply(request)) is not None:
                self.send_response(200)
                self.end_headers()
                self.wfile.write(
                    json.dumps({"choices": [{"message": {"content": words}}]}).encode()
                )

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
