"""What a judge is asked, and what it answers."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

_GRADE = re.compile(
    r"[\s*`\"'\[]*(?:(?:grade|score|评分|得分)[\s*:]*)?([1-5])(?:[.,]0+)?"
    r"(?: ?/ ?5| ?分)?[\s*`\"'\].。]*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Case:
    """An explanation to grade against the gold one, or against the system's own reasoning."""

    against: Literal["gold", "reasoning"]
    claim: str
    reference: str
    explanation: str
    verdict: str = ""
    gold_verdict: str = ""
    reasoning: str = ""


class Judge(Protocol):
    @property
    def name(self) -> str:
        """Scores are comparable only between runs whose judges have the same name."""

    def grade(self, cases: Sequence[Case]) -> list[int]:
        """A grade from 1 to 5 for each case, in order."""


def read_grade(reply: str) -> int | None:
    """`4`, `4分` or `Grade: 4/5`. Anything more is not a grade."""
    found = _GRADE.fullmatch(unicodedata.normalize("NFKC", reply)) if len(reply) < 100 else None
    return int(found[1]) if found else None
