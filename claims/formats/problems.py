"""Bad lines, gathered so that one run names them all."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, NoReturn

from claims.errors import InputError

MOST_PROBLEMS = 100_000


class Problem(NamedTuple):
    where: str
    message: str

    def __str__(self) -> str:
        return f"{self.where}: {self.message}"


Report = Callable[[str, str], None]  # where, and what is wrong there


def refuse(where: str, message: str) -> NoReturn:
    raise InputError(f"{where}: {message}")


class Problems(list[Problem]):
    def report(self, where: str, message: str) -> None:
        self.append(Problem(where, message))
        if len(self) >= MOST_PROBLEMS:
            raise InputError(f"gave up after {len(self):,} bad records; the first is {self[0]}")

    def note(self, where: str, message: str) -> None:
        """Keep the first problem only, where one is enough to leave a column out."""
        if not self:
            self.append(Problem(where, message))

    def in_order(self) -> list[Problem]:
        return sorted(self, key=lambda problem: int(problem.where.split()[-1]))


def summarise(problems: Sequence[Problem], most: int = 20) -> str:
    if len(problems) == 1:
        return str(problems[0])
    more = [f"and {len(problems) - most:,} more"] if len(problems) > most else []
    return "\n  ".join([f"{len(problems):,} problems:", *map(str, problems[:most]), *more])


def quoted(value: Any) -> str:
    """A user's value for a message: short, and on one line."""
    return repr(shorten(str(value)))


def shorten(text: str) -> str:
    return text if len(text) <= 60 else text[:60] + "…"


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Say where an InputError arose."""
    try:
        yield
    except InputError as error:
        message = str(error) if str(error).startswith(f"{place}:") else f"{place}: {error}"
        raise InputError(message, code=error.code) from None
