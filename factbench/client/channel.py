"""Requests and replies in JSON between a command and the process that runs an agent's file."""

import json
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from itertools import count
from multiprocessing.connection import Connection
from threading import Lock

from factbench.client.answers import Json

Reply = Callable[[Json], None]


class Channel:
    """One end of the connection. Any number of threads may have requests open at once."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._numbers = count()
        self._open: dict[int, Future[Json]] = {}
        self._sending = Lock()

    def request(self, body: Json) -> Future[Json]:
        """Send a request, and return its reply to come."""
        number = next(self._numbers)
        reply = self._open[number] = Future()
        self._send("request", number, body)
        return reply

    def listen(self, handle: Callable[[Json, Reply], None]) -> None:
        """Pass on replies, and give each request to `handle`, until the other end has gone."""
        while True:
            try:
                kind, number, body = json.loads(self._connection.recv_bytes())
            except (EOFError, OSError):
                return
            if kind == "reply":
                self._open.pop(number).set_result(body)
            else:
                handle(body, partial(self._send, "reply", number))

    def _send(self, kind: str, number: int, body: Json) -> None:
        message = json.dumps([kind, number, body], default=str).encode()
        with self._sending, suppress(OSError):  # `listen` finds out that the other end has gone
            self._connection.send_bytes(message)
