"""A client for any OpenAI-compatible chat endpoint. There is no default endpoint."""

import re
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from threading import Event
from typing import Any, NamedTuple

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

from claims.errors import InputError
from claims.times import UNIT_SECONDS, retry_after

ATTEMPTS = 5
ATTEMPTS_AT_A_429 = 8  # two minutes of waiting, which outlasts a limit on requests a minute
LONGEST_WAIT = 300.0
_PASSING = {408, 409, 425, 429, 500, 502, 503, 504, 529}
_ABOUT_THE_PROMPT = {400, 413, 422}
_HINTS = {401: "; check the API key", 404: "; check the address and the model's name"}
# "Please try again in 1m2.5s", "retry after 20 seconds", "retryDelay": "37s"
_DELAY = re.compile(r"(?:try again|retry)\D{0,12}((?:\d+(?:\.\d+)? ?[a-z]* ?)+)")
_DELAY_PART = re.compile(r"([\d.]+) ?(ms|milli|[hms]|)")

Messages = Sequence[Mapping[str, str]]


class ChatError(InputError):
    """The endpoint gave no usable reply.

    Its own reason may repeat the prompt, so it is given in quotation marks, by which a caller
    that publishes the message can take it out.
    """


class Refused(ChatError):
    """This prompt gets no answer, though others may: a content filter stopped it, say."""


class _Passing(ChatError):
    def __init__(self, message: str, wait: float = 0, attempts: int = ATTEMPTS) -> None:
        super().__init__(message)
        self.wait, self.attempts = wait, attempts


class Completion(NamedTuple):
    text: str
    reasoning: str = ""
    tokens: int | None = None
    cost: float | None = None  # where the endpoint reports one


class ChatClient(AbstractContextManager["ChatClient"]):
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
        self.model, self._key = model, api_key
        self._settings = {"temperature": 0}
        self._backoff = wait_exponential(backoff, max=60)
        self._resume_at, self._closed = 0.0, Event()
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {},
            timeout=timeout,
            limits=httpx.Limits(max_connections=None),  # the caller bounds its threads
        )

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Also ends any waits between attempts."""
        self._closed.set()
        self._http.close()

    def complete(self, messages: Messages) -> Completion:
        """At temperature 0, if the model allows. Retries timeouts, 429s and passing 5xx errors."""
        return Retrying(
            retry=retry_if_exception_type(_Passing),
            wait=lambda state: _fault(state).wait or self._backoff(state),
            stop=lambda state: state.attempt_number >= _fault(state).attempts,
            sleep=self._hold_back,
            reraise=True,
        )(self._ask, messages)

    def _hold_back(self, seconds: float) -> None:
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    def _ask(self, messages: Messages) -> Completion:
        while not self._closed.is_set() and (wait := self._resume_at - time.monotonic()) > 0:
            self._closed.wait(wait)
        if self._closed.is_set():
            raise ChatError("The client is closed.")
        body = {"model": self.model, "messages": list(messages), **self._settings}
        endpoint = f"The endpoint for {self.model}"
        try:
            response = self._http.post(self.url, json=body)
        except httpx.TimeoutException:
            raise _Passing(f"{endpoint} timed out.") from None
        except httpx.RequestError:
            raise _Passing(f"{endpoint} could not be reached.") from None
        status = response.status_code
        if response.is_success and (completion := _completion(response)):
            return completion

        said = response.text[:10_000].casefold()
        if status in _ABOUT_THE_PROMPT and "temperature" in said and "temperature" in body:
            self._settings = {}  # reasoning models take only their own
            return self._ask(messages)
        if response.is_success:
            raise _Passing(f"{endpoint} sent no chat reply.{self._reason(response)}")
        problem = f"{endpoint} answered HTTP {status}{_HINTS.get(status, '')}."
        problem += self._reason(response)
        if status in _ABOUT_THE_PROMPT:
            raise Refused(problem)
        if status not in _PASSING or "insufficient_quota" in said:
            raise ChatError(problem)
        wait = retry_after(response.headers.get("Retry-After", ""), time.time()) or _delay(said)
        if wait > LONGEST_WAIT:
            raise ChatError(f"{problem} It asks us to wait {wait:.0f} s.")
        raise _Passing(problem, wait, ATTEMPTS_AT_A_429 if status == 429 else ATTEMPTS)

    def _reason(self, response: httpx.Response) -> str:
        try:
            found = response.json()
        except ValueError:
            found = response.text
        found = found[0] if found and isinstance(found, list) else found
        for name in ("error", "detail", "message"):
            found = found.get(name) or found if isinstance(found, dict) else found
        reason = " ".join(str(found or "").split())
        reason = reason.replace(self._key, "…") if len(self._key) > 8 else reason
        return f" It says: {reason[:400]!r}" if reason else ""


def _fault(state: RetryCallState) -> Any:
    return state.outcome and state.outcome.exception()


def _completion(response: httpx.Response) -> Completion | None:
    """None if this is not a chat reply. One that a filter has emptied has no text."""
    try:
        body = response.json()
        message = (body["choices"] or [{}])[0].get("message") or {}
        content, usage = message.get("content") or "", body.get("usage") or {}
        if not isinstance(content, str):
            parts = [{"text": part} if isinstance(part, str) else part for part in content]
            content = "".join(p["text"] for p in parts if p.get("type", "text").endswith("text"))
        reasoning = message.get("reasoning_content") or message.get("reasoning")
        tokens = usage.get("total_tokens") or (
            (usage.get("prompt_tokens") or 0) + (usage.get("completion_tokens") or 0)
        )
        cost = usage.get("cost")
        return Completion(
            content,
            reasoning if isinstance(reasoning, str) else "",
            int(tokens) or None,
            cost if isinstance(cost, int | float) else None,
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        return None


def _delay(said: str) -> float:
    """The seconds that an error's body asks for, or 0."""
    units = UNIT_SECONDS | {"ms": 0.001, "milli": 0.001, "": 1}
    parts = _DELAY_PART.findall(found[1]) if (found := _DELAY.search(said)) else []
    return sum(float(number) * units[unit] for number, unit in parts)
