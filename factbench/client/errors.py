"""A refusal or a failure, in words that say what to fix."""

import sysconfig
import traceback
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import httpx

SHOWN = 5
LONGEST_DESCRIPTION = 500
ADVICE = {
    401: "Check FACTBENCH_TOKEN, and that FACTBENCH_URL names the server that issued it.",
    404: "Check the slug or id.",
}


class ClientError(ValueError):
    """Anything that the client could not do.

    `status` is the HTTP status, or None if the server gave none. `errors` is the API's own list,
    each with `code`, `detail` and `attr`. When a long list fails part of the way, `written` holds
    the rows that its earlier batches stored.
    """

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        errors: list[dict[str, Any]] | None = None,
        code: str = "failed",
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = errors[0]["code"] if errors else code
        self.status = status
        self.errors = errors or []
        self.written: list[dict[str, Any]] = []


class NoAnswer(ClientError):
    """Raise this from an agent's function to fail on one claim and say what the call used.

    Args:
        message: Why there is no answer.
        tokens: How many tokens the call used.
        cost: What the call cost, in US dollars.

    Example:
        raise NoAnswer("The reply was cut off.", tokens=4096, cost=0.06)
    """

    def __init__(
        self, message: str, *, tokens: int | None = None, cost: float | None = None
    ) -> None:
        super().__init__(message)
        self.tokens = tokens
        self.cost = cost


class StopRun(NoAnswer):
    """Raise this when no other claim would fare better. The run stops, and can be resumed.

    It takes the same arguments as `NoAnswer`.

    Example:
        raise StopRun("The search service refused our key.")
    """


def refusal(response: "httpx.Response", first_index: int = 0) -> ClientError:
    """Explain a response. `first_index` is where its batch began in the caller's list."""
    request, status = response.request, response.status_code
    what = f"{request.method} {request.url.copy_with(query=None, userinfo=b'')}"
    if response.is_redirect:
        site = response.headers.get("Location", "").partition("/api/v1/")[0]
        return ClientError(f"{what} redirects to {site}. Use that as FACTBENCH_URL.", status=status)
    try:
        errors = [
            {"code": e["code"], "detail": e["detail"], "attr": _shifted(e["attr"], first_index)}
            for e in response.json()["errors"]
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        advice = "The server is failing" if status >= 500 else "Check FACTBENCH_URL"
        return ClientError(
            f"{what} answered HTTP {status}, and not as FactBenchmark's API does. {advice}.",
            status=status,
        )
    told = [_sentence(error) for error in errors[:SHOWN]]
    if len(errors) > SHOWN:
        told.append(f"And {len(errors) - SHOWN:,} more.")
    message = f"{what} answered HTTP {status}. {' '.join(told)} {ADVICE.get(status, '')}"
    return ClientError(message.strip(), status=status, errors=errors)


def _shifted(attr: str | None, first_index: int) -> str | None:
    index, dot, rest = (attr or "").partition(".")
    return f"{int(index) + first_index}{dot}{rest}" if index.isdecimal() else attr


def _sentence(error: dict[str, Any]) -> str:
    path = [part for part in (error["attr"] or "").split(".") if part != "non_field_errors"]
    item = f"Item {path.pop(0)}" if path and path[0].isdecimal() else ""
    where = ", ".join(filter(None, [item, ".".join(path)]))
    return f"{where}: {error['detail']}" if where else str(error["detail"])


def describe(error: BaseException) -> str:
    """Put an error on one line, after the last line of the agent's own code that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [(frame.filename, frame.lineno) for frame in frames]
    what = str(error) if isinstance(error, ClientError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
        what = f"{type(error).__name__}: {error.msg}"
    what = one_line(what.removesuffix(": "), LONGEST_DESCRIPTION)
    for file, line in reversed(places):
        if is_the_agents(file):
            return f"{Path(file).name}, line {line}: {what}"
    return what


@cache
def is_the_agents(file: str) -> bool:
    """Say whether a source file is the author's own, and not Python's, a package's or ours."""
    is_installed = {"site-packages", "dist-packages"} & set(Path(file).parts)
    others = (Path(sysconfig.get_path("stdlib")), Path(__file__).parents[1])
    return not (file.startswith("<") or is_installed or any(map(Path(file).is_relative_to, others)))


def one_line(text: str, width: int) -> str:
    """Shorten a text, and drop the control characters that a terminal would obey."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * width]).split())
    return line if len(line) <= width else line[: width - 1] + "…"
