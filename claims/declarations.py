"""The kinds of field that a response has, and the rule that each kind follows.

`claims.drafts.Judgement` declares each field with one of these. The API, the export and the
signature check all read that declaration.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from claims import limits
from claims.errors import InputError


@dataclass(frozen=True)
class Choice:
    description: str
    choices: Sequence[str]

    def check(self, value: str, name: str) -> None:
        check_choice(value, name, self.choices)


@dataclass(frozen=True)
class Prose:
    description: str

    def check(self, value: str, name: str) -> None:
        limits.check_text(value, name, limits.EXPLANATION)


@dataclass(frozen=True)
class Number:
    """A number from 0 to `most`."""

    description: str
    most: int = 1
    whole: bool = False

    def check(self, value: float, name: str) -> None:
        if not 0 <= value <= self.most:
            raise InputError(f"This must be a number from 0 to {self.most:,}.", field=name)


@dataclass(frozen=True)
class ClaimId:
    description: str

    def check(self, value: object, name: str) -> None:
        """Only the database can say whether there is such a claim."""


Declaration = Choice | Prose | Number | ClaimId


def check_choice(value: str, name: str, choices: Sequence[str]) -> None:
    if value not in choices:
        message = f"{value!r} is not one of {', '.join(choices)}."
        raise InputError(message, field=name, code="invalid_choice")
