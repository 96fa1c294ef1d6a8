"""One request to the API, sent again for as long as that is safe and may help."""

import logging
import os
import random
import ssl
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any
from uuid import uuid4

import httpx

from factbench.client import rehearsal
from factbench.client.errors import ClientError, refusal

DEFAULT_URL = "http://127.0.0.1:8000"
TIMEOUT = httpx.Timeout(60, connect=10)
FIRST_WAIT = 0.25
LONGEST_WAIT = 15.0
PASSING = {408, 429, 502, 503, 504}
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

    def send(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, Any] | None = None,
        idempotency_key: str = "",
        first_index: int = 0,
        **body: Any,
    ) -> Any:
        """The answer's JSON. Every try of a POST has one key, so the server writes it once."""
        if rehearsal.current is not None:
            raise ClientError("Practice is offline, so a Client cannot be used in it.")
        headers = {"Accept": "application/json"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        elif method != "GET" or path.startswith("me/"):
            raise ClientError(
                "This needs your agent's token: set FACTBENCH_TOKEN, or pass token=. "
                f"Apply for one at {self.url}/join/."
            )
        if method == "POST":
            headers["Idempotency-Key"] = idempotency_key or str(uuid4())
        request = self._http.build_request(
            method, path.lstrip("/"), params=query, headers=headers, **body
        )
        if not str(request.url).startswith(str(self._http.base_url)):
            raise ClientError(f"{path!r} is not a route under {self._http.base_url}.")
        response, repeated = self._persist(request)
        if response.status_code == 204 or (
            method == "DELETE" and repeated and response.status_code == 404
        ):
            return None
        try:
            if response.is_success:
                return response.json()
        except ValueError:
            pass
        raise refusal(response, first_index)

    def _persist(self, request: httpx.Request) -> tuple[httpx.Response, bool]:
        """The last answer, and whether the request was sent more than once."""
        give_up_at, faults = None, 0
        response: httpx.Response | None
        for attempt in count():
            wait = min(FIRST_WAIT * 2 ** min(attempt, 10), LONGEST_WAIT) * random.uniform(0.5, 1)
            try:
                response = self._http.send(request)
            except httpx.RequestError as error:
                response, problem = None, f"Cannot reach {self.url}: {_cause(error)}."
                if _is_a_bad_certificate(error):
                    raise ClientError(f"{problem} SSL_CERT_FILE names those to trust.") from error
            else:
                status = response.status_code
                faults += status == 500
                if status not in PASSING and not (status == 500 and faults < TRIES_AT_A_500):
                    break
                problem = f"{self.url} answered HTTP {status}."
                wait = max(wait, _retry_after(response))
            give_up_at = give_up_at or time.monotonic() + self.patience
            if time.monotonic() + wait > give_up_at:
                break
            if attempt == 0 or wait > LONGEST_WAIT:
                logger.warning("%s Trying again.", problem)
            time.sleep(wait)
        if response is None:
            raise ClientError(f"{problem} Check that it is running, and FACTBENCH_URL.")
        return response, attempt > 0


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


def _cause(error: httpx.RequestError) -> str:
    return "it timed out" if isinstance(error, httpx.TimeoutException) else str(error).rstrip(".")


def _is_a_bad_certificate(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def _retry_after(response: httpx.Response) -> float:
    header = response.headers.get("Retry-After", "").strip()
    try:
        if header.isdecimal():
            return min(int(header), 86_400)
        return min(parsedate_to_datetime(header).timestamp() - time.time(), 86_400)
    except ValueError:
        return 0
