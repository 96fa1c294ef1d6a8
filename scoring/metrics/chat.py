"""A client for any OpenAI-compatible chat endpoint. There is no default endpoint.

The `openai` package sends each request. We do the retrying, because its own cannot see a fault
inside a 200, repeats a request that has run out of credit, and hides what the attempts cost.
"""

import math
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from threading import Event
from typing import Any, NamedTuple

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

from claims.errors import InputError
from claims.times import UNIT_SECONDS, retry_after

TIMEOUT = 600.0
ATTEMPTS = 5
ATTEMPTS_AT_A_429 = 8  # two minutes of waiting, which outlasts a limit on requests a minute
LONGEST_WAIT = 300.0
_PASSING = {408, 409, 425, 429}  # and every 5xx
_ABOUT_THE_PROMPT = {400, 413, 422}
_HINTS = {401: "; check the API key", 404: "; check the address and the model's name"}
_OUT_OF_CREDIT = re.compile(
    "insufficient_quota|billing_hard_limit|credit balance is too low|specified api usage limits"
)
_MODERATED = re.compile("moderation|flagged|guardrail|content_policy")
_CUT_OFF = ("length", "max_tokens", "model_length")
# "Please try again in 1m2.5s", "retry after 20 seconds", "retryDelay": "37s"
_DELAY = re.compile(r"(?:try again|retry)\D{0,12}((?:\d+(?:\.\d+)? ?[a-z]* ?)+)")
_DELAY_PART = re.compile(r"([\d.]+) ?(ms|milli|[hms]|)")

Messages = Sequence[Mapping[str, str]]


class Usage(NamedTuple):
    """What requests used. An amount is None where the endpoint reports none."""

    tokens: int | None = None
    cost: float | None = None  # US dollars

    def plus(self, other: "Usage") -> "Usage":
        return Usage(tokens=_sum(self.tokens, other.tokens), cost=_sum(self.cost, other.cost))


class Completion(NamedTuple):
    text: str
    reasoning: str = ""
    usage: Usage = Usage()  # of every attempt


class ChatError(InputError):
    """The endpoint gave no usable reply. `usage` is what the attempts used all the same.

    Its own reason may repeat the prompt, so it is given in quotation marks, by which a caller
    that publishes the message can take it out.
    """

    def __init__(self, message: str, *, is_outage: bool = False) -> None:
        super().__init__(message)
        self.usage = Usage()
        self.is_outage = is_outage  # for now, no prompt would get through


class Denied(ChatError):
    """No prompt will get an answer: the key or the model is wrong, or the credit has run out."""


class Refused(ChatError):
    """This prompt gets no answer, though others may: a content filter stopped it, say."""


class CutOff(Refused):
    """The reply reached the limit on tokens, so any verdict in it may be a draft."""


class _Passing(ChatError):
    def __init__(
        self, message: str, *, wait: float = 0, attempts: int = ATTEMPTS, is_outage: bool = False
    ) -> None:
        super().__init__(message, is_outage=is_outage)
        self.wait = wait
        self.attempts = attempts


class ChatClient(AbstractContextManager["ChatClient"]):
    """Safe to share between threads. When one is told to wait, all of them do.

    Args:
        url: The endpoint, such as http://localhost:8080/v1.
        model: The model's name there.
        api_key: The key, if it needs one.
        params: More fields for each request, such as `max_tokens` or another `temperature`.
        timeout: The seconds to wait for one reply.
        patience: The seconds after which `complete` makes no further attempt.
        backoff: The seconds before the second attempt. Each later wait is twice the last.
    """

    def __init__(
        self,
        url: str,
        model: str,
        *,
        api_key: str = "",
        params: Mapping[str, Any] | None = None,
        timeout: float = TIMEOUT,
        patience: float = math.inf,
        backoff: float = 1,
    ) -> None:
        import openai  # slow to import

        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise ChatError("The endpoint must be an address such as http://localhost:8080/v1.")
        api_key = api_key.strip()
        if not (api_key.isascii() and api_key.isprintable()):
            raise ChatError("The API key has a character that cannot be sent.")
        self._params = dict(params or {})
        if ours := {"model", "messages", "stream"} & self._params.keys():
            raise ChatError(f"The request's {min(ours)} cannot be set as a param.")
        base = address.path.rstrip("/").removesuffix("/chat/completions")
        self.url = address.copy_with(path=f"{base}/chat/completions")
        self.public_url = str(address.copy_with(path=base, query=None, userinfo=b""))
        self.model = model
        self._key = api_key
        self._defaults = {"temperature": 0}
        self._patience = patience
        self._backoff = wait_exponential(backoff, max=60)
        self._resume_at = 0.0
        self._closed = Event()
        self._openai = openai.OpenAI(
            base_url=str(address.copy_with(path=base, query=None)),
            default_query=dict(address.params),
            api_key=api_key or "none",  # the package insists on one
            timeout=timeout,
            max_retries=0,
        )

    def __exit__(self, *_: object) -> None:
        self.close()

    def stop(self) -> None:
        """End any waits between attempts, and start no more. Requests under way may finish."""
        self._closed.set()

    def close(self) -> None:
        """Close the connections. A thread still reading from one may wait out its whole timeout."""
        self.stop()
        self._openai.close()

    def complete(
        self, messages: Messages, *, before_retry: Callable[[Usage], None] = lambda used: None
    ) -> Completion:
        """Ask at temperature 0, if the model allows. Timeouts, 429s and 5xx errors are retried.

        Args:
            messages: The chat so far.
            before_retry: Called with what the attempts have used. It may raise, to end them.
        """
        used = Usage()

        def attempt() -> Completion:
            nonlocal used
            response = self._send(messages)
            body = _body(response)
            used = used.plus(_usage(body))
            return self._read(response, body)

        def gives_up(state: RetryCallState) -> bool:
            next_at = (state.seconds_since_start or 0) + state.upcoming_sleep
            return state.attempt_number >= _fault(state).attempts or next_at >= self._patience

        retrying = Retrying(
            retry=retry_if_exception_type(_Passing),
            wait=lambda state: _fault(state).wait or self._backoff(state),
            stop=gives_up,
            before_sleep=lambda state: before_retry(used),
            sleep=self._hold_back,
            reraise=True,
        )
        try:
            return retrying(attempt)._replace(usage=used)
        except ChatError as error:
            error.usage = used
            raise

    @property
    def _endpoint(self) -> str:
        return f"The endpoint for {self.model}"

    def _hold_back(self, seconds: float) -> None:
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    def _send(self, messages: Any) -> Any:
        """Make one request, and return its HTTP response, whatever the status."""
        import openai

        while not self._closed.is_set() and (wait := self._resume_at - time.monotonic()) > 0:
            self._closed.wait(wait)
        if self._closed.is_set():
            raise ChatError("The client is closed.")
        defaults = self._defaults
        try:
            return self._openai.chat.completions.with_raw_response.create(
                model=self.model,
                messages=messages,
                extra_body=defaults | self._params,
                extra_headers={} if self._key else {"Authorization": openai.omit},
            ).http_response
        except openai.APIStatusError as error:
            is_about_the_request = error.status_code in _ABOUT_THE_PROMPT
            if defaults and is_about_the_request and "temperature" in error.response.text.lower():
                self._defaults = {}  # reasoning models take only their own
                return self._send(messages)
            return error.response
        except openai.APITimeoutError:
            raise _Passing(f"{self._endpoint} timed out.") from None
        except openai.APIError:
            raise _Passing(f"{self._endpoint} could not be reached.", is_outage=True) from None

    def _read(self, response: Any, body: Any) -> Completion:
        if not response.is_success:
            raise self._failure(response.status_code, body, response)
        try:
            choice = (body.get("choices") or [{}])[0]
            # OpenRouter has sent its 200 by the time that a provider fails.
            fault = body.get("error") or choice.get("error")
            completion = _completion(choice) if "choices" in body else None
        except (LookupError, TypeError, AttributeError):
            fault = completion = None
        if fault:
            code = str(fault.get("code")) if isinstance(fault, dict) else ""
            raise self._failure(int(code) if code.isdecimal() else 502, fault, response)
        if completion is None or choice.get("finish_reason") == "error":
            quoted = "" if completion else self._reason(body)
            raise _Passing(f"{self._endpoint} sent no whole chat reply.{quoted}")
        if choice.get("finish_reason") in _CUT_OFF:
            raise CutOff(f"The reply of {self.model} was cut off at its limit on tokens.")
        if choice.get("finish_reason") == "content_filter":
            raise Refused(f"A content filter stopped the reply of {self.model}.")
        return completion

    def _failure(self, status: int, body: Any, response: Any) -> ChatError:
        """Choose the error that says whether to try again, skip the prompt or stop."""
        said = str(body)[:10_000].casefold()
        problem = f"{self._endpoint} answered HTTP {status}{_HINTS.get(status, '')}."
        problem += self._reason(body)
        if status == 402 or _OUT_OF_CREDIT.search(said):
            return Denied(f"The account is out of credit. {problem}")
        if status in _ABOUT_THE_PROMPT or (status == 403 and _MODERATED.search(said)):
            return Refused(problem)
        if status < 500 and status not in _PASSING:
            return Denied(problem)
        wait = retry_after(response.headers.get("Retry-After", ""), time.time()) or _delay(said)
        if wait > LONGEST_WAIT:
            return ChatError(f"{problem} It asks us to wait {wait:.0f} s.", is_outage=True)
        if status == 429:
            return _Passing(problem, wait=wait, attempts=ATTEMPTS_AT_A_429, is_outage=True)
        return _Passing(problem, wait=wait)

    def _reason(self, body: Any) -> str:
        found = body[0] if body and isinstance(body, list) else body
        for name in ("error", "detail", "message"):
            if isinstance(found, dict) and found.get(name):
                found = found[name]
        reason = " ".join(str(found or "").split())
        if len(self._key) > 8:
            reason = reason.replace(self._key, "…")
        return f" It says: {reason[:400]!r}" if reason else ""


def _fault(state: RetryCallState) -> Any:
    return state.outcome and state.outcome.exception()


def _body(response: Any) -> Any:
    try:
        return response.json()
    except ValueError:
        return response.text


def _completion(choice: dict[str, Any]) -> Completion:
    """Read a reply, whose content may be a list of parts. One that a filter emptied has no text."""
    message = choice.get("message") or {}
    content = message.get("content") or ""
    if not isinstance(content, str):
        parts = [{"text": part} if isinstance(part, str) else part for part in content]
        content = "".join(p["text"] for p in parts if p.get("type", "text").endswith("text"))
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    return Completion(content, reasoning if isinstance(reasoning, str) else "")


def _usage(body: Any) -> Usage:
    usage = body.get("usage") if isinstance(body, dict) else None
    tokens = _amount(usage, "total_tokens") or _sum(
        _amount(usage, "prompt_tokens"), _amount(usage, "completion_tokens")
    )
    cost = _amount(usage, "cost")
    # With the user's own key, OpenRouter's `cost` is only its fee, and the provider bills the rest.
    if isinstance(usage, dict):
        upstream = _amount(usage.get("cost_details"), "upstream_inference_cost")
        if upstream is not None and usage.get("is_byok", upstream > (cost or 0)):
            cost = _sum(cost, upstream)
    return Usage(tokens=round(tokens) if tokens else None, cost=cost)


def _amount(fields: Any, name: str) -> float | None:
    value = fields.get(name) if isinstance(fields, dict) else None
    return value if isinstance(value, int | float) and 0 <= value < math.inf else None


def _sum(first: Any, second: Any) -> Any:
    known = [amount for amount in (first, second) if amount is not None]
    return sum(known) if known else None


def _delay(said: str) -> float:
    """Read the seconds that an error's body asks us to wait, or 0."""
    units = UNIT_SECONDS | {"ms": 0.001, "milli": 0.001, "": 1}
    parts = _DELAY_PART.findall(found[1]) if (found := _DELAY.search(said)) else []
    return sum(float(number) * units[unit] for number, unit in parts)
