"""Asks an agent about claims, within its limits, and saves each call's outcome as it ends."""

import asyncio
import logging
import math
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from threading import Condition
from typing import Self

from factbench.client.answers import Answer, Claim, Json, Vote, read_usage
from factbench.client.errors import ClientError, NoAnswer, StopRun, describe
from factbench.client.journal import Journal
from factbench.client.limits import FEW_CALLS, Budget, Limits
from factbench.client.workers import TimedOut, Workers

# How OpenAI, Anthropic and OpenRouter say it, in errors that an agent's own SDK raises.
OUT_OF_CREDIT = re.compile(
    "insufficient_quota|billing_hard_limit|credit balance is too low|specified API usage limits"
    "|Error code: 402|Insufficient credits|requires more credits"
)
CALL_FAILURES = (Exception, asyncio.CancelledError, TimedOut)  # any other error ends the program

_ask_budget: ContextVar[Callable[[Json], bool]] = ContextVar("ask_budget")
logger = logging.getLogger("factbench.client")


@dataclass
class Job:
    """A function, how to read what it returns, and where to keep that."""

    function: Callable[[Claim], object]
    read: Callable[[object], Json]
    journal: Journal
    on_end: Callable[[Json], object] = lambda row: None
    works: bool = False  # a call has returned
    first_errors: list[str] = field(default_factory=list)  # on claims that had not failed before

    @property
    def is_broken(self) -> bool:
        return not self.works and len(self.first_errors) >= FEW_CALLS

    def in_order(self, claims: Iterable[Claim]) -> list[Claim]:
        """Put the claims that failed before last. They may always fail, and so prove nothing."""
        return sorted(claims, key=lambda claim: self.journal.has_failed(claim.id))


@dataclass(eq=False)
class _Call:
    job: Job
    claim: Claim
    started: float = field(default_factory=time.perf_counter)
    is_over_budget: bool = False  # it was refused a retry

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.started


def outcome_of(result: object, error: BaseException | None, read: Callable[[object], Json]) -> Json:
    """Turn what a call returned or raised into a row. A failure keeps the usage that it reported.

    A row that is `interrupted` failed through no fault of its claim, and the run must stop.
    """
    if error is None:
        try:
            return {"verdict": None} if result is None else read(result)
        except Exception as rejection:
            error = rejection
    logger.debug("The traceback:", exc_info=error)
    reason = "The call timed out." if isinstance(error, TimedOut) else describe(error)
    failure: Json = {"verdict": None, "error": reason}
    if isinstance(error, StopRun) or any(map(OUT_OF_CREDIT.search, _messages(error))):
        failure["interrupted"] = True
    for reporter in (result, error):
        if isinstance(reporter, Answer | Vote | NoAnswer):
            with suppress(ClientError):
                failure |= read_usage(reporter)
    return failure


def _messages(error: BaseException, depth: int = 10) -> Iterator[str]:
    """Yield what an error says, with its HTTP reply, and the same of the errors that it wraps."""
    yield str(error)
    if hasattr(error, "response"):
        with suppress(Exception):  # a streamed reply may be unread
            yield str(error.response.text)
    wrapped = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__]
    for inner in filter(None, wrapped if depth else ()):
        yield from _messages(inner, depth - 1)


def may_try_again(*, tokens: int | None, cost: float | None) -> bool:
    """Ask, from inside a call that has used this much, if its budget covers another request."""
    ask = _ask_budget.get(None)
    return ask is None or ask({"tokens": tokens or 0, "cost": cost or 0})


class Caller:
    """Calls an agent's functions. Leaving its `with` block waits for the calls under way.

    Args:
        limits: How many calls run at once, how long each may take, and what they may cost.
        may_be_thread_bound: Whether the functions may need to stay on this thread, as one that
            uses a database connection does.
    """

    def __init__(self, limits: Limits, *, may_be_thread_bound: bool = True) -> None:
        self.is_out_of_budget = False
        self._concurrency = limits.concurrency
        self._budget = Budget(limits.budget)
        self._workers = Workers(
            limits.concurrency, limits.timeout, may_be_thread_bound=may_be_thread_bound
        )
        self._under_way: list[_Call] = []  # oldest first
        self._changed = Condition()
        self._reason_to_stop: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        try:
            if count := len(self._under_way):
                logger.warning(
                    "Waiting to save the calls under way (%s). Ctrl-C abandons them.", count
                )
            self._wait_until(lambda: not self._under_way)
        finally:
            self._workers.close()

    def ask(self, job: Job, claims: Iterable[Claim]) -> None:
        """Start a call for each claim as room comes free, for as long as the budget lasts.

        A claim is drawn only when its call can start. The last calls may still be under way when
        this returns.
        """
        waiting = iter(claims)
        while self._wait_for_room(job) and (claim := next(waiting, None)):
            call = _Call(job, claim)
            with self._changed:
                job.journal.begin(claim)
                self._budget.count_call()
                self._under_way.append(call)
            self._workers.submit(partial(self._make, call), partial(self._end, call))

    def wait(self, seconds: float = math.inf) -> None:
        """Wait for the calls under way to end, but for no longer than this."""
        self._wait_until(lambda: not self._under_way, seconds)
        if self._reason_to_stop:
            raise self._reason_to_stop

    def claims_under_way(self, job: Job) -> set[str]:
        with self._changed:
            return {call.claim.id for call in self._under_way if call.job is job}

    def _make(self, call: _Call) -> object:
        token = _ask_budget.set(partial(self._grant_retry, call))
        try:
            return call.job.function(call.claim)
        finally:
            _ask_budget.reset(token)

    def _grant_retry(self, call: _Call, used: Json) -> bool:
        with self._changed:
            call.is_over_budget = not self._budget.reserve_retry(call, used)
            return not call.is_over_budget

    def _wait_for_room(self, job: Job) -> bool:
        """Wait until a call may start. Return False if the budget will not cover one."""

        def has_room() -> bool:
            busy = len(self._under_way)
            is_allowed = self._budget.covers_another(busy) and not job.is_broken
            return busy < self._concurrency and is_allowed

        with self._changed:
            self._wait_until(lambda: has_room() or not self._under_way)
            if self._reason_to_stop:
                raise self._reason_to_stop
            if job.is_broken:
                errors = job.first_errors
                raise StopRun(f"The first {len(errors)} calls all failed. {errors[0]}")
            if unit := self._budget.unreported_unit():
                raise StopRun(f"A budget in {unit} needs answers with Answer({unit}=…).")
            self.is_out_of_budget = not has_room()
            return not self.is_out_of_budget

    def _wait_until(self, is_ready: Callable[[], bool], seconds: float = math.inf) -> None:
        """Meanwhile, give up on each call whose time runs out."""
        ends_at = time.perf_counter() + seconds
        with self._changed:
            while not is_ready() and (left := ends_at - time.perf_counter()) > 0:
                oldest = self._under_way[0]
                if oldest.seconds >= self._workers.timeout:
                    self._end(oldest, None, TimedOut())
                else:
                    self._changed.wait(min(left, self._workers.timeout - oldest.seconds))

    def _end(self, call: _Call, result: object, error: BaseException | None) -> None:
        with self._changed:
            is_late = call not in self._under_way
            try:
                if not is_late:
                    self._under_way.remove(call)
                if error is not None and not isinstance(error, CALL_FAILURES):
                    raise error
                outcome = outcome_of(result, error, call.job.read)
                self._budget.charge(outcome, call)
                if is_late:
                    call.job.journal.add_late(call.claim, outcome)
                else:
                    self._save(call, outcome)
            except BaseException as fatal:  # this may be a worker's thread, where nobody would see
                self._reason_to_stop = self._reason_to_stop or fatal
            finally:
                self._changed.notify_all()

    def _save(self, call: _Call, outcome: Json) -> None:
        job = call.job
        outcome = outcome | {"seconds": round(call.seconds, 4)}
        if call.is_over_budget:  # its claim has yet to have its turn
            self.is_out_of_budget = True
            job.journal.add(call.claim, outcome | {"interrupted": True})
            return
        if "error" not in outcome:
            job.works = True
        elif not job.works and not job.journal.has_failed(call.claim.id):
            job.first_errors.append(outcome["error"])
        row = job.journal.add(call.claim, outcome)
        if outcome.get("interrupted"):
            raise StopRun(outcome["error"])
        job.on_end(row)
