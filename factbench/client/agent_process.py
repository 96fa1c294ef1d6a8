"""The process in which `practice` and `evaluate` run an agent's file, as `python FILE` would.

It has the author's modules and environment to itself. The command asks it to `load` the file, then
to `call` its functions, and last to `end`. The command keeps the journal and the budget.
"""

import os
import pkgutil
import runpy
import signal
import sys
from collections.abc import MutableMapping
from dataclasses import asdict
from datetime import date
from functools import partial
from multiprocessing.connection import Client as connect
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import NoReturn

from factbench.client import rehearsal
from factbench.client.answers import Claim, Json, read_answer, read_vote
from factbench.client.calls import CALL_FAILURES, outcome_of
from factbench.client.channel import Channel, Reply
from factbench.client.errors import ClientError, describe, one_line
from factbench.client.records import agent_record
from factbench.client.workers import Workers


class _Over(BaseException):
    """Ends the file at its call to `run`, past any loop that would call it again."""


class AgentProcess:
    def __init__(self, address: str) -> None:
        self._channel = Channel(connect(address))
        self._requests: SimpleQueue[tuple[Json, Reply]] = SimpleQueue()
        self._has_run = False
        Thread(target=self._listen, daemon=True).start()
        self._load, self._reply_to_load = self._requests.get()
        self._path = Path(self._load["file"])

    def main(self) -> None:
        """Run the file, whose call to `run` serves the command. Report a file that has none."""
        name = self._path.name
        rehearsal.current = rehearsal.Rehearsal(run=self._serve, search=self._search)
        _become_main(self._path)
        try:
            check = runpy.run_path(str(self._path), run_name="__main__").get("check")
            if callable(check) and not self._load["needs_run"]:
                self._serve(rehearsal.Agent(check))
            problem = f"{name} never calls run. End it with run(check)."
        except _Over:
            return
        except SystemExit as error:
            problem = f"{name} exited: {one_line(str(error.code), 300)}"
        except Exception as error:
            problem = describe(error)
        if not self._has_run:
            self._reply_to_load({"error": problem})
            self._requests.get()

    def _listen(self) -> None:
        self._channel.listen(lambda request, reply: self._requests.put((request, reply)))
        os._exit(1)  # the command was killed, and nobody would save what more calls paid for

    def _serve(self, agent: rehearsal.Agent) -> NoReturn:
        if self._has_run:
            raise _Over
        self._reply_to_load(self._introduce(agent))
        self._has_run = True
        workers = None
        while True:
            request, reply = self._requests.get()
            if request["do"] == "end":
                raise _Over
            workers = workers or Workers(request["concurrency"], request["timeout"])
            function = getattr(agent, request["function"])
            work = partial(function, _claim(request["claim"]))
            workers.submit(work, partial(_send_outcome, reply, request["function"]))

    def _introduce(self, agent: rehearsal.Agent) -> Json:
        overrides = self._load["params"]
        if isinstance(agent.params, MutableMapping):
            agent.params.update(overrides)  # so that the functions see what is recorded
        elif overrides:
            raise ClientError("--param needs the params that are given to run to be a dict.")
        functions = {name: getattr(agent, name) for name in ("check", "vote")}
        functions = {name: function for name, function in functions.items() if function}
        return {
            "functions": list(functions),
            "limits": asdict(agent.limits),
            "reuse": asdict(agent.reuse),
            "record": agent_record(next(iter(functions.values())), agent.params, self._path),
        }

    def _search(self, query: str, top: int, before: date | None) -> list[Json]:
        found = self._channel.request({"query": query, "top": top, "before": before}).result()
        if "error" in found:
            raise ClientError(found["error"])
        return found["passages"]


def _claim(fields: Json) -> Claim:
    day = fields.pop("claimed_on")
    return Claim(**fields, claimed_on=date.fromisoformat(day) if day else None)


def _send_outcome(reply: Reply, function: str, result: object, error: BaseException | None) -> None:
    if isinstance(error, KeyboardInterrupt):
        reply({"keyboard_interrupt": True})
        return
    outcome = outcome_of(result, error, read_answer if function == "check" else read_vote)
    if error is not None and not isinstance(error, CALL_FAILURES):
        outcome["interrupted"] = True  # the function called sys.exit
    reply(outcome)


def _become_main(path: Path) -> None:
    """Put the file's folder first, even for the names of modules that we have imported."""
    folder = str(path.resolve().parent)
    sys.argv = [str(path)]
    sys.path.insert(0, folder)
    for module in pkgutil.iter_modules([folder]):
        if module.name not in ("factbench", "__main__"):
            sys.modules.pop(module.name, None)


if __name__ == "__main__":
    # Ctrl-C reaches the command too, which decides whether to wait for the calls under way.
    signal.signal(signal.SIGINT, lambda *_: None)
    AgentProcess(sys.argv[1]).main()
