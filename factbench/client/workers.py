"""Runs an agent's functions, sync or async, on this thread or on others."""

import asyncio
import inspect
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any, NoReturn

from factbench.client.limits import DEFAULT_TIMEOUT

Work = Callable[[], object]
Done = Callable[[object, BaseException | None], None]  # takes the result, or else the error


class TimedOut(BaseException):
    """Ends a call whose time is up, past any `except Exception` that would try it again."""


class Workers:
    """With a concurrency of 1, work that `may_be_thread_bound` stays on the caller's thread.

    A timeout interrupts such work, and cancels async work. Nothing can stop another thread, so
    work there runs on, and a new thread takes its place.
    """

    def __init__(
        self, concurrency: int, timeout: float | None, *, may_be_thread_bound: bool = True
    ) -> None:
        self.timeout = timeout or DEFAULT_TIMEOUT
        needs_a_thread_to_time = timeout is not None and not _alarm_is_free()
        self._in_place = concurrency == 1 and may_be_thread_bound and not needs_a_thread_to_time
        self._concurrency = concurrency
        self._waiting: SimpleQueue[tuple[Work, Done] | None] = SimpleQueue()
        self._idle = threading.Semaphore(0)
        self._threads = 0
        self._loop: asyncio.AbstractEventLoop | None = None
        self._loop_lock = threading.Lock()

    def submit(self, work: Work, done: Done) -> None:
        """Start the work at once, and call `done` on the same thread when it ends."""
        if self._in_place:
            done(*self._attempt(work))
            return
        self._waiting.put((work, done))
        if not self._idle.acquire(blocking=False):
            self._threads += 1
            # A ThreadPoolExecutor's threads could not be abandoned: Python waits for them at exit.
            threading.Thread(target=self._serve, daemon=True).start()

    def close(self) -> None:
        for _ in range(self._threads):
            self._waiting.put(None)
        if self._loop:
            self._loop.call_soon_threadsafe(self._loop.stop)

    def _serve(self) -> None:
        while task := self._waiting.get():
            work, done = task
            result, error = self._attempt(work)
            self._idle.release()
            done(result, error)

    def _attempt(self, work: Work) -> tuple[object, BaseException | None]:
        try:
            with _alarm(self.timeout):
                result = work()
                if inspect.isawaitable(result):
                    return self._await(result)
                return result, None
        except BaseException as error:
            return None, error

    def _await(self, awaitable: Awaitable[Any]) -> tuple[object, BaseException | None]:
        """Run on the run's one event loop, since an async client is bound to the first it meets."""

        async def attempt() -> tuple[object, BaseException | None]:
            timeout = asyncio.timeout(self.timeout)
            try:
                async with timeout:
                    return await awaitable, None
            except BaseException as error:  # SystemExit would end the loop, and leave us waiting
                return None, TimedOut() if timeout.expired() else error

        with self._loop_lock:
            if not self._loop:
                self._loop = asyncio.new_event_loop()
                self._loop.set_default_executor(ThreadPoolExecutor(self._concurrency + 4))
                threading.Thread(target=_run_until_stopped, args=[self._loop], daemon=True).start()
        return asyncio.run_coroutine_threadsafe(attempt(), self._loop).result()


def _run_until_stopped(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()


def _alarm_is_free() -> bool:
    """Whether SIGALRM is ours to use: on the main thread, off Windows, and unused by the agent."""
    return (
        threading.current_thread() is threading.main_thread()
        and hasattr(signal, "SIGALRM")
        and signal.getsignal(signal.SIGALRM) == signal.SIG_DFL
    )


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    """Raise TimedOut inside the block once it has taken this long, where an alarm can be had."""
    if not _alarm_is_free():
        yield
        return

    def ring(*_: object) -> NoReturn:
        raise TimedOut

    signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        if signal.getsignal(signal.SIGALRM) is ring:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
