"""One request to the API, sent again for as long as that is safe and may help."""

import logging
import os
import ssl
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from uuid import uuid4

import httpx
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    retry_if_result,
    stop_before_delay,
    wait_exponential,
    wait_random,
)

from factbench.client import rehearsal
from factbench.client.answers import Json
from factbench.client.errors import ClientError, refusal

DEFAULT_URL = "http://127.0.0.1:8000"
TIMEOUT = httpx.Timeout(60, connect=10)
LONGEST_WAIT = 15.0
LONGEST_RETRY_AFTER = 86_400.0
BACKOFF = wait_exponential(0.25, max=LONGEST_WAIT - 1) + wait_random(0, 0.25)
TEMPORARY = {408, 429, 502, 503, 504}
TRIES_AT_A_500 = 3  # the same request may well fail the same way for ever

logger = logging.getLogger("factbench.client")


class Transport:
    def __init__(self, url: str | None, token: str | None, patience: float) -> None:
        self.url = _site(url or os.environ.get("FACTBENCH_URL", "").strip() or DEFAULT_URL)
        self.token = _token(os.environ.get("FACTBENCH_TOKEN", "") if token is None else token)
        self.patience = patience
        self._http = httpx.Client(base_url=f"{self.url}/api/v1/", timeout=TIMEOUT)

    def close(self) -> None:
        self._http.close()

    def post(self, path: str, dry_run: bool, key: str | None = None, **parts: Any) -> Any:
        """Post with the same idempotency key on every try, so that the server writes it once."""
        key = key or str(uuid4())
        if not (key.isascii() and key.isprintable() and key == key.strip()):
            raise ClientError("An idempotency key is printable ASCII, with no space at its ends.")
        query = {"dry_run": "true"} if dry_run else None
        return self.send("POST", path, query, headers={"Idempotency-Key": key}, **parts)

    def send(
        self, method: str, path: str, query: Json | None = None, first_index: int = 0, **parts: Any
    ) -> Any:
        """Return the answer's JSON. `parts` are the headers and body, as httpx takes them."""
        if rehearsal.current is not None:
            raise ClientError("Practice is offline, so a Client cannot be used in it.")
        if not self.token and (method != "GET" or path.startswith("me/")):
            raise ClientError(
                "This needs your agent's token: set FACTBENCH_TOKEN, or pass token=. "
                f"Apply for one at {self.url}/join/."
            )
        request = self._http.build_request(method, path.lstrip("/"), params=query, **parts)
        request.headers["Accept"] = "application/json"
        if self.token:
            request.headers["Authorization"] = f"Bearer {self.token}"
        if not str(request.url).startswith(str(self._http.base_url)):
            raise ClientError(f"{path!r} is not a route under {self._http.base_url}.")
        response, repeated = self._persist(request)
        deleted_already = method == "DELETE" and repeated and response.status_code == 404
        if response.status_code == 204 or deleted_already:
            return None
        if response.is_success:
            with suppress(ValueError):
                return response.json()
        raise refusal(response, first_index)

    def _persist(self, request: httpx.Request) -> tuple[httpx.Response, bool]:
        """Return the last answer, and whether the request was sent more than once."""
        statuses: list[int] = []

        def is_temporary(response: httpx.Response) -> bool:
            statuses.append(status := response.status_code)
            return status in TEMPORARY or (status == 500 and statuses.count(500) < TRIES_AT_A_500)

        retrying = Retrying(
            retry=retry_if_result(is_temporary) | retry_if_exception(_is_an_outage),
            wait=_wait,
            stop=stop_before_delay(self.patience),
            before_sleep=self._warn,
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        try:
            return retrying(self._http.send, request), retrying.statistics["attempt_number"] > 1
        except httpx.RequestError as error:
            advice = "SSL_CERT_FILE names those to trust"
            if _is_an_outage(error):
                advice = "Check that it is running, and FACTBENCH_URL"
            cause = "it timed out" if isinstance(error, httpx.TimeoutException) else str(error)
            raise ClientError(f"Cannot reach {self.url}: {cause.rstrip('.')}. {advice}.") from error

    def _warn(self, state: RetryCallState) -> None:
        if state.attempt_number == 1 or state.upcoming_sleep > LONGEST_WAIT:
            response = _response(state)
            problem = refusal(response) if response else f"Cannot reach {self.url}."
            logger.warning("%s Trying again in %.0f s.", problem, state.upcoming_sleep)


def _response(state: RetryCallState) -> httpx.Response | None:
    return state.outcome.result() if state.outcome and not state.outcome.failed else None


def _wait(state: RetryCallState) -> float:
    """Back off, or wait for as long as a Retry-After header asks in seconds or as a date."""
    response = _response(state)
    header = response.headers.get("Retry-After", "") if response else ""
    asked = 0.0
    with suppress(ValueError):
        asked = float(header)
    with suppress(ValueError):
        asked = parsedate_to_datetime(header).timestamp() - time.time()
    return max(BACKOFF(state), min(asked, LONGEST_RETRY_AFTER))


def _site(url: str) -> str:
    site = url.strip().rstrip("/").removesuffix("/api/v1")
    try:
        parts = httpx.URL(site)
    except httpx.InvalidURL:
        parts = httpx.URL()
    plain = parts.host and not (parts.query or parts.fragment or parts.userinfo)
    if parts.scheme not in ("http", "https") or not plain or (parts.port or 0) > 65_535:
        raise ClientError(f"FACTBENCH_URL must be a site's address, such as {DEFAULT_URL}.")
    return site


def _token(token: str) -> str:
    token = token.strip().removeprefix("Bearer ").strip()
    if not (token.isascii() and token.isprintable()):
        raise ClientError("FACTBENCH_TOKEN has a character that no token has. Copy it again.")
    return token


def _is_an_outage(error: BaseException) -> bool:
    """Say whether trying again may help. A bad certificate will be as bad next time."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    return isinstance(error, httpx.RequestError) and cause is None
