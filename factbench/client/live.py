"""Follows a live benchmark. The server's queues say what is left to answer."""

import logging
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from threading import Event, Lock, Thread
from typing import NamedTuple

from factbench.client.answers import Claim, Json, is_answer, read_rating, read_vote
from factbench.client.api import POLL_SECONDS, Client
from factbench.client.calls import Caller, Job
from factbench.client.errors import ClientError, StopRun, one_line
from factbench.client.journal import Journal, cached_path
from factbench.client.limits import FEW_CALLS
from factbench.client.outbox import Outbox, is_fatal
from factbench.client.rehearsal import Agent
from factbench.client.terminal import progress_bar

# All in seconds.
SEND_EVERY = 1.0  # a quick function's answers travel together
TURN = 30.0  # on one queue, before looking for newer claims and for the close
FIRST_REST = 60.0
LONGEST_REST = 86_400.0
LONGEST_PAUSE = 60.0

logger = logging.getLogger("factbench.client")


class Rest(NamedTuple):
    until: float
    seconds: float


class Queue:
    """One of a benchmark's queues, with the claims that are set aside for now.

    The job's journal holds the answers that the server does not have yet.
    """

    def __init__(
        self,
        noun: str,
        fetch: Callable[..., Iterator[Claim]],
        job: Job,
        *,
        client: Client,
        dry_run: bool,
    ) -> None:
        self.noun = noun
        self.job = job
        self.resting: dict[str, Rest] = {}
        self.settled = 0  # answers that were stored, and claims that were passed over
        self.refusals = 0
        self.last_error = ""
        self._fetch = fetch
        self._dry_run = dry_run
        self._outbox = Outbox(client, job.journal, on_refusal=self._note_refusal, dry_run=dry_run)
        job.on_end = self._note_end

    def due(self, slug: str, under_way: set[str]) -> list[Claim]:
        """List the claims to ask about, newest first, since early answers earn most."""
        claims = list(self._fetch(slug, unanswered=True))
        for claim in claims:
            claim.fields["benchmark"] = slug  # for Client.evidence
        journal = self.job.journal
        unanswered = {claim.id for claim in claims}
        if gone := set(journal.rows) - unanswered:
            journal.forget(gone)
        for claim_id in set(self.resting) - unanswered:
            del self.resting[claim_id]
        return self.job.in_order(
            claim
            for claim in reversed(claims)
            if not (claim.id in under_way or journal.has_answer(claim.id) or self._rests(claim))
        )

    def send(self) -> None:
        if sent := self._outbox.send():
            self.settled += sent
            logger.info("%s %s: %s.", self.noun, "checked only" if self._dry_run else "sent", sent)

    def _rests(self, claim: Claim) -> bool:
        return claim.id in self.resting and time.monotonic() < self.resting[claim.id].until

    def _note_end(self, row: Json) -> None:
        if not is_answer(row):
            if "error" not in row:  # the function chose to pass over the claim
                self.settled += 1
            self._set_aside(row, row.get("error", ""))

    def _note_refusal(self, row: Json, error: str) -> None:
        self.refusals += 1
        self._set_aside(row, error)

    def _set_aside(self, row: Json, error: str) -> None:
        earlier = self.resting.get(row["id"])
        seconds = min(4 * earlier.seconds, LONGEST_REST) if earlier else FIRST_REST
        self.resting[row["id"]] = Rest(time.monotonic() + seconds, seconds)
        if error:
            self.last_error = error
            logger.warning("Set aside “%s”: %s", one_line(row["claim"], 60), error)


class Runner:
    """Asks an agent about a benchmark's claims, while a second thread sends the answers."""

    def __init__(self, client: Client, agent: Agent, *, dry_run: bool = False) -> None:
        self._client = client
        self._agent = agent
        self._dry_run = dry_run
        self._caller = Caller(agent.limits)
        self._calls_left = agent.limits.limit or sys.maxsize
        self._queues: list[Queue] = []
        # An answer that was sent while its queue was being read would look unanswered.
        self._talking = Lock()
        self._sending_error: ClientError | None = None

    def follow(self, benchmark: str | None = None, *, once: bool = False) -> None:
        """Go on until the last season closes or, with `once`, until what waits has had its turn."""
        once = once or self._dry_run
        client = self._client
        patience = client.patience
        client.patience = min(patience, 10)
        name = client.me()["name"]
        found = client.benchmark(benchmark)
        while found["next_season"]:
            found = client.benchmark(found["next_season"])
        # The address and the token have proved right, so any silence from now on is an outage.
        client.patience = patience if once else math.inf
        with ExitStack() as journals:
            # One journal serves every season, as an answer is to a claim whichever season asks it.
            self._open_queues(journals, client.url, name, found["series"])
            logger.info("%s is following the benchmark %s.", name, found["slug"])
            try:
                with self._sending(), self._caller:
                    self._follow(found["slug"], once)
            except (KeyboardInterrupt, StopRun):
                client.patience = 0
                if self._talking.acquire(timeout=SEND_EVERY):
                    with suppress(ClientError):  # what cannot be sent now goes after a restart
                        for queue in self._queues:
                            queue.send()
                raise
            self._send()
        for queue in self._queues:
            if queue.last_error and not queue.settled:
                raise StopRun(f"Every call failed. {queue.last_error}")

    def _open_queues(self, journals: ExitStack, *identity: str) -> None:
        for noun, fetch, function, read in [
            ("Votes", self._client.candidates, self._agent.vote, read_vote),
            ("Verdicts", self._client.claims, self._agent.check, read_rating),
        ]:
            if function:
                path = None if self._dry_run else cached_path(*identity, noun)
                job = Job(function, read, journals.enter_context(Journal(path)))
                queue = Queue(noun, fetch, job, client=self._client, dry_run=self._dry_run)
                self._queues.append(queue)

    def _follow(self, slug: str, once: bool) -> None:
        said_it_is_upcoming = False
        while True:
            asked = 0
            try:
                benchmark = self._client.benchmark(slug)
                if benchmark["next_season"]:
                    slug = benchmark["next_season"]
                    logger.info("The next season has opened. Following %s.", slug)
                    continue
                if benchmark["state"] in ("closing", "final") and not benchmark["repeats"]:
                    logger.info("The benchmark %s has closed.", slug)
                    return
                if benchmark["state"] == "open":
                    asked = sum(self._take_turn(queue, benchmark, once) for queue in self._queues)
                elif benchmark["state"] == "upcoming" and not said_it_is_upcoming:
                    logger.info("It has not opened yet.")
                    said_it_is_upcoming = True
            except ClientError as error:
                if once or isinstance(error, StopRun) or is_fatal(error):
                    raise
                logger.warning("%s", error)
                time.sleep(5 * POLL_SECONDS)
                continue
            if self._caller.is_out_of_budget or not self._calls_left:
                logger.info("Stopped at the %s.", "budget" if self._calls_left else "limit")
                return
            if once:
                return
            if not asked:
                # Claims set aside stay in the queue, and make it dearer to fetch.
                resting = sum(len(queue.resting) for queue in self._queues)
                time.sleep(min(POLL_SECONDS * (1 + resting / 100), LONGEST_PAUSE))

    def _take_turn(self, queue: Queue, benchmark: Json, to_the_end: bool) -> int:
        """Work on one queue for a while, and return the number of calls that were started.

        A slow call is left under way, so that it holds up no newer claim.
        """
        started = time.monotonic()
        with self._talking:
            claims = queue.due(benchmark["slug"], self._caller.claims_under_way(queue.job))
        fetched = time.monotonic()
        ends_at = math.inf if to_the_end else fetched + max(TURN, 10 * (fetched - started))
        calls_left = self._calls_left
        self._send()
        self._caller.ask(queue.job, self._worth_asking(queue, claims, benchmark, ends_at))
        self._caller.wait(math.inf if to_the_end else SEND_EVERY)
        self._send()
        return calls_left - self._calls_left

    def _worth_asking(
        self, queue: Queue, claims: list[Claim], benchmark: Json, ends_at: float
    ) -> Iterator[Claim]:
        """Yield each claim whose answer would still count, judged as its call is about to start."""
        with progress_bar(queue.noun, len(claims)) as bar:
            for claim in claims:
                if self._sending_error:
                    error, self._sending_error = self._sending_error, None
                    raise error
                if queue.refusals >= FEW_CALLS and not queue.settled:
                    raise StopRun(f"The server has refused every answer. {queue.last_error}")
                if not self._calls_left or time.monotonic() >= ends_at:
                    return
                window_ends = claim.fields.get("answer_by") or benchmark["closes_at"]
                if datetime.fromisoformat(window_ends) <= datetime.now(UTC):
                    logger.info("Too late for “%s”.", one_line(claim.text, 60))
                elif not queue.job.journal.has_answer(claim.id):
                    self._calls_left -= 1
                    yield claim
                bar.update()

    def _send(self) -> None:
        with self._talking:
            self._sending_error = None
            for queue in self._queues:
                queue.send()

    @contextmanager
    def _sending(self) -> Iterator[None]:
        """Send answers as they come, whatever the agent's other calls are doing."""
        over = Event()

        def keep_sending() -> None:
            while not over.wait(SEND_EVERY):
                try:
                    if not self._sending_error:
                        self._send()
                except ClientError as error:
                    self._sending_error = error

        Thread(target=keep_sending, daemon=True).start()
        try:
            yield
        finally:
            over.set()
