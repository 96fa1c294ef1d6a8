"""Runs an agent's file in a process of its own, and gives its functions to a command.

The other end is `factbench.client.agent_process`.
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from multiprocessing.connection import Listener
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar

from claims.errors import InputError
from factbench.client.answers import Answer, Checker, Claim, Json, Vote, Voter, is_answer
from factbench.client.channel import Channel, Reply
from factbench.client.errors import NoAnswer, StopRun
from factbench.client.limits import Limits
from factbench.client.records import make_record, short_hash
from factbench.client.saved_runs import Reuse
from scoring.evidence.library import Library

SECONDS_TO_END = 10  # for the file to close what it opened
STANDARD_ERROR = 2

Result = TypeVar("Result")


@dataclass(frozen=True)
class RunSettings:
    """What a command's options say of how to run a system. They override what its file says."""

    limits: Mapping[str, Any] = field(default_factory=dict)  # any of the fields of Limits
    params: Mapping[str, Any] = field(default_factory=dict)
    reuse: Reuse | None = None
    library: Path | None = None
    python: str | None = None


@dataclass(frozen=True)
class System:
    """An agent or a model that is ready to be asked, with the record of what it is."""

    check: Checker | None
    vote: Voter | None
    limits: Limits
    reuse: Reuse
    record: Json


@contextmanager
def open_agent(path: Path, settings: RunSettings, *, needs_run: bool = True) -> Iterator[System]:
    """Run a file as far as its call to `run`, where it waits until the block ends.

    Unless it `needs_run`, a file may just define `check`.
    """
    if not path.is_file():
        raise InputError(f"there is no file {path}.")
    python = shutil.which(settings.python or sys.executable)
    if not python:
        raise InputError(f"--python: there is no program {settings.python}.")
    library = Library(settings.library) if settings.library else None
    with Listener() as listener:
        process = _Process(python, listener, library)
        try:
            load = {"file": str(path), "params": dict(settings.params), "needs_run": needs_run}
            loaded = process.ask({"do": "load", **load})
            if "error" in loaded:
                raise InputError(loaded["error"])
            limits = replace(Limits(**loaded["limits"]), **settings.limits)
            functions = {name: partial(process.call, name, limits) for name in loaded["functions"]}
            yield System(
                check=functions.get("check"),
                vote=functions.get("vote"),
                limits=limits,
                reuse=settings.reuse or Reuse(**loaded["reuse"]),
                record=_with_library(loaded["record"], settings.library),
            )
        except KeyboardInterrupt:
            process.end(seconds=0.5)  # it may be deep in a call that the user has abandoned
            raise
        finally:
            process.end(seconds=SECONDS_TO_END)


class _Process:
    def __init__(self, python: str, listener: Listener, library: Library | None) -> None:
        self._python = python
        self._library = library
        self._channel: Future[Channel] = Future()
        self._exit_status: Future[int] = Future()
        # -P keeps the working folder's modules out. What the agent prints is no part of a report.
        command = [python, "-P", "-u", "-m", "factbench.client.agent_process", listener.address]
        self._child = subprocess.Popen(list(map(str, command)), stdout=STANDARD_ERROR)
        Thread(target=self._listen, args=[listener], daemon=True).start()
        Thread(target=lambda: self._exit_status.set_result(self._child.wait()), daemon=True).start()

    def ask(self, request: Json) -> Json:
        return self._while_alive(self._while_alive(self._channel).request(request))

    def call(self, function: str, limits: Limits, claim: Claim) -> Any:
        """Return or raise as the agent's function did."""
        pace = {"concurrency": limits.concurrency, "timeout": limits.timeout}
        outcome = self.ask({"do": "call", "function": function, "claim": vars(claim), **pace})
        if outcome.get("keyboard_interrupt"):
            raise KeyboardInterrupt
        if "error" in outcome:
            failure = StopRun if outcome.get("interrupted") else NoAnswer
            raise failure(outcome["error"], tokens=outcome.get("tokens"), cost=outcome.get("cost"))
        if not is_answer(outcome):
            return None
        return Answer(**outcome) if function == "check" else Vote(**outcome)

    def end(self, seconds: float) -> None:
        """Let the file finish, and kill it if it takes longer than this."""
        try:
            if self._channel.done():
                self._channel.result().request({"do": "end"})
            wait([self._exit_status], timeout=seconds)
        finally:
            self._child.kill()
            self._exit_status.result()

    def _while_alive(self, awaited: Future[Result]) -> Result:
        either: list[Future[Any]] = [awaited, self._exit_status]
        wait(either, return_when=FIRST_COMPLETED)
        if awaited.done():
            return awaited.result()
        if not self._channel.done():
            raise StopRun(
                f"{self._python} cannot run the client. It needs Python 3.11 or later, and "
                "`pip install ./factbench/client` from a clone of this release."
            )
        raise StopRun(f"The agent's process ended, with status {self._exit_status.result()}.")

    def _listen(self, listener: Listener) -> None:
        with suppress(OSError), listener.accept() as connection:
            channel = Channel(connection)
            self._channel.set_result(channel)
            channel.listen(self._search)

    def _search(self, request: Json, reply: Reply) -> None:
        """Answer the agent's call to `Client.evidence`."""
        if self._library is None:
            reply({"error": "This run is offline. Give it a library to search, with --library."})
            return
        try:
            before = date.fromisoformat(request["before"][:10]) if request["before"] else None
            hits = self._library.search(request["query"], top=request["top"], before=before)
            reply({"passages": [hit.to_json() for hit in hits]})
        except Exception as error:  # it is the agent's call that fails, and not this thread
            reply({"error": str(error)})


def _with_library(record: Json, library: Path | None) -> Json:
    """Add the evidence library to an agent's record, since another would give other answers."""
    if library is None:
        return record
    parts = {name: part for name, part in record.items() if name not in ("version", "release")}
    place = short_hash(str(library.resolve()))
    return make_record(**parts, library=f"{library.name} {place}")
