"""Sends a live agent's saved answers to the server, and forgets each once it is stored."""

import hashlib
import json
import logging
from collections.abc import Callable

from factbench.client.answers import Json, response_fields
from factbench.client.api import Client
from factbench.client.errors import ClientError
from factbench.client.journal import Journal

logger = logging.getLogger("factbench.client")


class Outbox:
    """Sends a journal's answers. `on_refusal` gets each row that is refused, with the reason."""

    def __init__(
        self,
        client: Client,
        journal: Journal,
        *,
        on_refusal: Callable[[Json, str], None],
        dry_run: bool,
    ) -> None:
        self._client = client
        self._journal = journal
        self._on_refusal = on_refusal
        self._dry_run = dry_run

    def send(self) -> int:
        """Send the answers that are waiting, and return how many the server stored."""
        # Evidence goes first: once a claim has its response, nothing would bring it back.
        ready = [row for row in self._journal.answers() if self._annotate(row)]
        return self._respond(ready) if ready else 0

    def _annotate(self, row: Json) -> bool:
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
                self._refuse(row, error)
                return False
        return True

    def _respond(self, rows: list[Json]) -> int:
        """Return how many were stored. Any that the server will not take is found by halving."""
        responses = [{"claim": row["id"], **response_fields(row)} for row in rows]
        try:
            self._client.respond(responses, dry_run=self._dry_run)
        except ClientError as error:
            stored = len(error.written)
            self._journal.forget(row["id"] for row in rows[:stored])
            rest = rows[stored:]
            if len(rest) == 1 or not _blames_the_answer(error):
                self._refuse(rest[0], error)
                return stored
            middle = len(rest) // 2
            return stored + self._respond(rest[:middle]) + self._respond(rest[middle:])
        self._journal.forget(row["id"] for row in rows)
        return len(rows)

    def _refuse(self, row: Json, error: ClientError) -> None:
        if not _blames_the_answer(error):
            raise error
        self._on_refusal(row, str(error))
        self._journal.reject(row["id"], str(error))


def is_fatal(error: ClientError) -> bool:
    """Say whether only the agent's owner can mend this."""
    return bool(error.errors) and (error.status in (401, 403) or error.code == "bad_signature")


def _blames_the_answer(error: ClientError) -> bool:
    return error.code == "invalid" or (error.status in (400, 413, 500) and not is_fatal(error))
