"""A test set's items, and a system's answers to them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from rapidfuzz import fuzz

CHECKED_ROWS = 20  # of a run, in which every cell is searched for the claim that it quotes
_GRADE = re.compile(
    r"[\s*`\"'\[]*(?:(?:grade|score|评分|得分)[\s*:]*)?([1-5])(?:[.,]0+)?"
    r"(?: ?/ ?5| ?分)?[\s*`\"'\].。]*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Evidence:
    """A passage, known by its id, its text or both, as in `Evidence(id="doc-7")`."""

    id: str = ""
    text: str = ""

    def __post_init__(self) -> None:
        # FEVER stores accents apart from their letters, and most systems do not.
        object.__setattr__(self, "id", unicodedata.normalize("NFC", self.id))


@dataclass(frozen=True)
class Citation:
    """Something that an answer cites, known by its bare address, its date or both."""

    address: str = ""
    published_on: str = ""  # an ISO date, if the answer states one


@dataclass(frozen=True)
class Question:
    """AVeriTeC's evidence. Free text that answers no question has an empty `question`."""

    question: str
    answers: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class GoldItem:
    """A claim and its right answer. `reach` may hold the four counts and `influence`.

    Example:
        GoldItem(claim="Bats are blind.", label="refuted", evidence=(Evidence(id="doc-7"),))
    """

    claim: str
    label: str
    truthiness: float | None = None  # where the file says more than its label does
    id: str = ""
    explanation: str = ""
    evidence: tuple[Evidence, ...] = ()
    reach: Mapping[str, float] = field(default_factory=dict)
    claimed_on: str = ""  # an ISO date
    review_url: str = ""  # where its fact-check is; spaces part several
    proofs: tuple[tuple[str, ...], ...] = ()  # FEVER: sets of evidence ids, each enough alone
    numbered: bool = False  # the file wrote labels as TrendFact's 0, 1 and 2, so answers may too
    label_names: tuple[str, ...] = ()  # what 0, 1, 2… stand for, if the file itself says
    questions: tuple[Question, ...] = ()
    # What an agent may see, as JSON: any of speaker, place, language, tags, sources and media.
    context: Mapping[str, Any] = field(default_factory=dict)
    # The file's short cells by column, to split a report by. They may give the answer away.
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {
            "label_names": list(self.label_names),
            "evidence": [asdict(passage) for passage in self.evidence],
            "proofs": [list(proof) for proof in self.proofs],
            "questions": [asdict(one) | {"answers": list(one.answers)} for one in self.questions],
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        proofs = stored.get("proofs", ())
        tuples = {
            "evidence": tuple(Evidence(**passage) for passage in stored.get("evidence", ())),
            "proofs": tuple(tuple(Evidence(id_).id for id_ in proof) for proof in proofs),
            "questions": tuple(
                Question(one["question"], tuple(one["answers"]))
                for one in stored.get("questions", ())
            ),
            "label_names": tuple(stored.get("label_names", ())),
        }
        return cls(**{**stored, **tuples})


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """One answer. `verdict` is a label, or prose that ends in one; None means "not attempted".

    Example:
        Prediction(claim="Bats are blind.", verdict="false", explanation="They can see.")
    """

    id: str = ""
    claim: str = ""
    verdict: str | None = None
    truthiness: float | None = None  # where the answer says more than its verdict does
    explanation: str = ""
    reasoning: str = ""
    evidence: tuple[Evidence, ...] | None = None  # best first
    citations: tuple[Citation, ...] = ()  # those in its evidence, or listed beside it
    effort: float | None = None  # tokens or seconds, the same unit throughout a run
    grade: int | None = None  # an ECS grade, from 1 to 5, that came with the file
    questions: tuple[Question, ...] = ()
    confidence: float | None = None  # from 0 to 1
    tokens: float | None = None
    cost: float | None = None
    seconds: float | None = None
    # Its short cells, which may hold its id; and in the first `CHECKED_ROWS`, all its texts.
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)
    prompt: str = field(default="", compare=False)  # which should quote its claim
    where: str = ""  # its place in the file, for error messages

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        passages, asked = stored["evidence"], stored["questions"]
        evidence = None if passages is None else tuple(Evidence(**one) for one in passages)
        questions = tuple(Question(one["question"], tuple(one["answers"])) for one in asked)
        citations = tuple(Citation(**one) for one in stored.get("citations", ()))
        tuples = {"evidence": evidence, "questions": questions, "citations": citations}
        return cls(**{**stored, **tuples})


def text_key(text: str) -> str:
    """What two texts share when they differ only in case, spacing or Unicode form."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def letters_of(text: str) -> str:
    """What two texts share when they also differ in punctuation."""
    return re.sub(r"[\W_]+", "", text_key(text))


def is_same_claim(one: str, other: str) -> bool:
    """Whether two texts under one id are one claim, though retyped, cut short or left out."""
    one, other = letters_of(one), letters_of(other)
    return not (one and other) or fuzz.partial_ratio(one[:5000], other[:5000]) >= 90


def claim_finder(claims: Sequence[str]) -> Callable[[str], str]:
    """Return a search for the last claim in a prompt, since any before it are examples.

    The claims and the prompts are both as `letters_of` gives them.
    """
    known = set(claims) - {""}
    tail = min(12, *map(len, known))
    lengths = defaultdict(set)
    for claim in known:
        lengths[claim[-tail:]].add(len(claim))

    def last_quoted(prompt: str) -> str:
        for end in range(len(prompt), tail - 1, -1):
            for length in sorted(lengths.get(prompt[end - tail : end], ()), reverse=True):
                if length <= end and prompt[end - length : end] in known:
                    return prompt[end - length : end]
        return ""

    return last_quoted


def read_grade(reply: str) -> int | None:
    """Read a grade such as `4`, `4分` or `Grade: 4/5`. A reply that says more is not a grade."""
    found = _GRADE.fullmatch(unicodedata.normalize("NFKC", reply)) if len(reply) < 100 else None
    return int(found[1]) if found else None
