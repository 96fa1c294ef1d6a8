"""A client for any OpenAI-compatible chat endpoint. There is no default endpoint."""

import time
from collections.abc import Mapping, Sequence
from email.utils import parsedate_to_datetime
from threading import Event
from typing import Self

import httpx

from claims.errors import InputError

ATTEMPTS = 5
LONGEST_WAIT = 300.0
_PASSING = {408, 409, 425, 429, 500, 502, 503, 504, 529}


class ChatError(InputError):
    """The endpoint gave no usable reply. The message never quotes the prompt or the reply."""


class ChatClient:
    """Safe to share between threads. When one is told to wait, all of them do."""

    def __init__(
        self, url: str, model: str, *, api_key: str = "", timeout: float = 120, backoff: float = 1
    ) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise ChatError("The endpoint must be an address such as http://localhost:8080/v1.")
        if not (api_key := api_key.strip()).isascii() or not api_key.isprintable():
            raise ChatError("The API key has a character that cannot be sent.")
        base = address.path.rstrip("/").removesuffix("/chat/completions")
        self.url = address.copy_with(path=f"{base}/chat/completions")
        self.model = model
        self._backoff, self._resume_at, self._closed = backoff, 0.0, Event()
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self._http = httpx.Client(headers=headers, timeout=timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Also ends any waits between attempts."""
        self._closed.set()
        self._http.close()

    def complete(self, messages: Sequence[Mapping[str, str]]) -> str:
        """The reply's text, at temperature 0. Retries timeouts, 429s and passing 5xx errors."""
        body = {"model": self.model, "messages": list(messages), "temperature": 0}
        for attempt in range(ATTEMPTS):
            self._wait()
            wait = self._backoff * 2**attempt
            try:
                response = self._http.post(self.url, json=body)
            except httpx.TimeoutException:
                problem = "timed out"
            except httpx.RequestError:
                problem = "could not be reached"
            else:
                if response.is_success and (text := _content(response)) is not None:
                    return text
                problem = _problem(response)
                if not response.is_success and response.status_code not in _PASSING:
                    raise ChatError(f"The endpoint for {self.model} {problem}.")
                wait = _retry_after(response.headers.get("Retry-After", ""), wait)
            if wait > LONGEST_WAIT:
                raise ChatError(f"The endpoint for {self.model} asks us to wait {wait:.0f} s.")
            self._resume_at = max(self._resume_at, time.monotonic() + wait)
        raise ChatError(f"The endpoint for {self.model} {problem}, in {ATTEMPTS} attempts.")

    def _wait(self) -> None:
        while not self._closed.wait(max(0.0, self._resume_at - time.monotonic())):
            if time.monotonic() >= self._resume_at:
                return
        raise ChatError("The client is closed.")


def _content(response: httpx.Response) -> str | None:
    try:
        content = response.json()["choices"][0]["message"]["content"]
    except (ValueError, LookupError, TypeError):
        return None
    return content if isinstance(content, str) else None


def _problem(response: httpx.Response) -> str:
    if response.is_success:
        return "sent something other than a chat reply"
    hints = {401: "; check the API key", 404: "; check the address and the model's name"}
    return f"answered HTTP {response.status_code}{hints.get(response.status_code, '')}"


def _retry_after(header: str, otherwise: float) -> float:
    """Seconds, from either form of the header."""
    try:
        return max(0.0, float(header))
    except ValueError:
        try:
            return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
        except ValueError:
            return otherwise
