"""`run`, and following a live benchmark. The server's queue says what is left to answer."""

import hashlib
import json
import logging
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from tqdm import tqdm

from claims.drafts import EFFORT
from claims.errors import InputError
from factbench.client import rehearsal
from factbench.client.answers import (
    Checker,
    Claim,
    Json,
    Voter,
    read_rating,
    read_vote,
    response_fields,
)
from factbench.client.api import POLL_SECONDS, Client, File
from factbench.client.calls import Caller, Job, Limits, new_first
from factbench.client.errors import ClientError, one_line
from factbench.client.journal import Journal, is_answer
from factbench.client.test_sets import answer_hosted
from scoring.metrics.progress import progress

SEND_EVERY = 1.0  # seconds: a quick function's answers travel together
TURN = 30.0  # seconds on one queue, before looking for newer claims and for the close
FIRST_REST = 60.0
LONGEST_REST = 86_400.0
LONGEST_PAUSE = 60.0

logger = logging.getLogger("factbench.client")


@dataclass
class Queue:
    """One of a benchmark's queues, with the claims that are set aside for now.

    The job's journal holds the answers that the server does not have yet.
    """

    noun: str
    fetch: Callable[..., Iterator[Claim]]
    job: Job
    resting: dict[str, tuple[float, float]] = field(default_factory=dict)  # id: until, how long
    settled: int = 0  # answers that were stored, and claims that were passed over
    last_error: str = ""

    def due(self, slug: str) -> list[Claim]:
        """Newest first: they still have points to give, and a backlog must not hold them up."""
        claims, now = list(self.fetch(slug, unanswered=True)), time.monotonic()
        for claim in claims:
            claim.fields["benchmark"] = slug  # for Client.evidence
        self.resting = {c.id: self.resting[c.id] for c in claims if c.id in self.resting}
        if gone := self.job.journal.rows.keys() - {claim.id for claim in claims}:
            self.job.journal.forget(gone)
        due = (c for c in reversed(claims) if self.resting.get(c.id, (now,))[0] <= now)
        return new_first(self.job, due)

    def set_aside(self, row: Json, error: str = "") -> None:
        _, last = self.resting.get(row["id"], (0, FIRST_REST / 4))
        rest = min(4 * last, LONGEST_REST)
        self.resting[row["id"]] = time.monotonic() + rest, rest
        if error:
            self.last_error = error
            logger.warning("Set aside “%s”: %s", one_line(row["claim"], 60), error)


class Runner:
    def __init__(self, client: Client, agent: rehearsal.Agent, *, dry_run: bool = False) -> None:
        self._client, self._agent, self._dry_run = client, agent, dry_run
        self._caller, self._left = Caller(agent.limits), agent.limits.limit or sys.maxsize

    def follow(self, benchmark: str | None = None, *, once: bool = False) -> None:
        """Until the benchmark closes or, with `once`, until what is waiting has had its turn."""
        once = once or self._dry_run
        patience, self._client.patience = self._client.patience, min(self._client.patience, 10)
        name, slug = self._client.me()["name"], self._client.benchmark(benchmark)["slug"]
        # The address and the token have proved right, so any silence from now on is an outage.
        self._client.patience = patience if once else math.inf
        logger.info("%s is following the benchmark %s.", name, slug)
        queues = list(self._queues(self._client.url, name, slug))
        try:
            with self._caller:
                self._follow(queues, slug, once)
        except KeyboardInterrupt:
            self._client.patience = 0
            with suppress(ClientError):  # what cannot be sent now goes when it is restarted
                for queue in queues:
                    self._send(queue)
            raise
        for queue in queues:
            if queue.last_error and not queue.settled:
                raise InputError(f"Every call failed. {queue.last_error}")

    def _queues(self, *identity: str) -> Iterator[Queue]:
        for noun, fetch, function, read in [
            ("Votes", self._client.candidates, self._agent.vote, read_vote),
            ("Verdicts", self._client.claims, self._agent.check, read_rating),
        ]:
            if function:
                journal = Journal() if self._dry_run else Journal.cached(*identity, noun)
                yield Queue(noun, fetch, Job(function, read, journal))

    def _follow(self, queues: list[Queue], slug: str, once: bool) -> None:
        state = ""
        while True:
            try:
                earlier, state = state, self._client.benchmark(slug)["state"]
                if state in ("closing", "final"):
                    logger.info("The benchmark %s has closed.", slug)
                    return
                if state == "upcoming" != earlier:
                    logger.info("It has not opened yet.")
                done = [self._take_turn(queue, slug, once) for queue in queues if state == "open"]
            except ClientError as error:
                if once or _is_fatal(error):
                    raise
                logger.warning("%s", error)
                self._caller.wait()
                time.sleep(5 * POLL_SECONDS)
                continue
            if self._caller.exhausted or not self._left:
                logger.info("Stopped at the %s.", "budget" if self._left else "limit")
                return
            if once:
                return
            if not any(done):
                # Claims set aside stay in the queue, and make it dearer to fetch.
                resting = sum(len(queue.resting) for queue in queues)
                time.sleep(min(POLL_SECONDS * (1 + resting / 100), LONGEST_PAUSE))

    def _take_turn(self, queue: Queue, slug: str, to_the_end: bool) -> bool:
        """Whether there was anything to do."""
        started, journal = time.monotonic(), queue.job.journal
        due = queue.due(slug)
        claims = [c for c in due if not is_answer(journal.rows.get(c.id, {}))][: self._left]
        self._send(queue)
        sent_at = time.monotonic()
        ends_at = math.inf if to_the_end else sent_at + max(TURN, 10 * (sent_at - started))
        in_time = takewhile(lambda _: time.monotonic() < ends_at, claims)
        for row in progress(self._caller.ask(queue.job, in_time), queue.noun, len(claims)):
            self._left -= 1
            if not is_answer(row):
                queue.settled += "error" not in row
                queue.set_aside(row, row.get("error", ""))
            if time.monotonic() >= sent_at + SEND_EVERY:
                self._send(queue)
                sent_at = time.monotonic()
        self._send(queue)
        return bool(claims)

    def _send(self, queue: Queue) -> None:
        if not (rows := queue.job.journal.answers()):
            return
        # Evidence goes first: once a claim has its response, nothing would bring it back.
        ready = [row for row in rows if self._annotate(queue, row)]
        sent = self._respond(queue, ready)
        queue.job.journal.forget(row["id"] for row in rows)
        queue.settled += sent
        if sent:
            logger.info("%s %s: %s.", queue.noun, "checked only" if self._dry_run else "sent", sent)

    def _annotate(self, queue: Queue, row: Json) -> bool:
        annotations = [
            {"claim": row["id"], "category": "veracity", "data": data}
            for data in row.get("evidence", ())
        ]
        # Keyed by content, so that a restart before the response does not repeat them.
        key = hashlib.sha256(json.dumps(annotations, sort_keys=True).encode()).hexdigest()
        try:
            self._client.annotate(annotations, dry_run=self._dry_run, idempotency_key=key)
        except ClientError as error:
            if error.status != 409:  # stored already, under another signing key or none
                _refused(queue, row, error)
                return False
        return True

    def _respond(self, queue: Queue, rows: list[Json]) -> int:
        """How many were stored. Any that the server will not take is found by halving."""
        responses = [{"claim": row["id"], **response_fields(row)} for row in rows]
        try:
            self._client.respond(responses, dry_run=self._dry_run)
        except ClientError as error:
            if error.code == "unknown_field" and any("seconds" in row for row in rows):
                # A server of release 1.0 takes no effort.
                bare = [{k: v for k, v in row.items() if k not in EFFORT} for row in rows]
                return self._respond(queue, bare)
            stored, rest = len(error.written), rows[len(error.written) :]
            if len(rest) == 1 or not _blames_the_answer(error):
                _refused(queue, rest[0], error)
                return stored
            halves = rest[: len(rest) // 2], rest[len(rest) // 2 :]
            return stored + sum(self._respond(queue, half) for half in halves)
        return len(rows)


def _refused(queue: Queue, row: Json, error: ClientError) -> None:
    if not _blames_the_answer(error):
        raise error
    queue.set_aside(row, str(error))


def _blames_the_answer(error: ClientError) -> bool:
    return error.code == "invalid" or (error.status in (400, 413, 500) and not _is_fatal(error))


def _is_fatal(error: ClientError) -> bool:
    """Only the agent's owner can mend these."""
    return bool(error.errors) and (error.status in (401, 403) or error.code == "bad_signature")


def run(
    check: Checker | None,
    vote: Voter | None = None,
    *,
    benchmark: str | None = None,
    url: str | None = None,
    token: str | None = None,
    key: File | None = None,
    once: bool = False,
    dry_run: bool = False,
    test_set: str | None = None,
    name: str = "",
    out: File | None = None,
    concurrency: int = 1,
    limit: int | None = None,
    budget: str | None = None,
) -> Json | None:
    """Rate a benchmark's claims with `check`, and vote on its candidates with `vote`.

    Returns when the benchmark closes, at the `limit` or `budget` or, with `once` or `dry_run`,
    after one pass. With a `test_set`, it answers that instead, and returns the uploaded run.
    What only you can mend, such as a wrong token, raises SystemExit with a sentence.
    """
    given = [function for function in (check, vote) if function is not None]
    if not given or not all(map(callable, given)):
        raise TypeError("run takes a function from a claim to a verdict, as in run(check).")
    if test_set and (benchmark or not check):
        raise TypeError("A test_set takes a check function, and no benchmark.")
    if (name or out) and not test_set:
        raise TypeError("name and out go with a test_set.")
    try:
        agent = rehearsal.Agent(check, vote, Limits(concurrency, limit, budget))
        if rehearsal.current is not None:
            rehearsal.current.run(agent)
            return None
        log_to_the_terminal()
        with Client(url, token, key=key) as client:
            if test_set and check:
                path = Path(out).expanduser() if out else None
                return answer_hosted(
                    client, test_set, check, agent.limits, name=name, out=path, dry_run=dry_run
                )
            Runner(client, agent, dry_run=dry_run).follow(benchmark, once=once)
            return None
    except InputError as error:
        raise SystemExit(str(error)) from error
    except KeyboardInterrupt:
        raise SystemExit(130) from None


class _AboveTheBar(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(self.format(record), sys.stderr)


def log_to_the_terminal() -> None:
    """Unless the program has set up logging of its own."""
    if not logger.hasHandlers():
        handler = _AboveTheBar()
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
