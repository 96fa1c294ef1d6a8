"""What an agent's functions are given, and what they may give back."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Literal, Self
from uuid import UUID

from factbench.client.errors import ClientError, NoAnswer
from factbench.client.verdicts import meaning_of

Json = dict[str, Any]


@dataclass(frozen=True)
class Claim:
    """What `check` and `vote` are given. Only `id` and `text` are always filled in.

    Attributes:
        id: The id to answer it by.
        text: The statement to check.
        kind: `claim` or `article`.
        language: A BCP 47 tag, such as `en`.
        claimed_on: The day on which it was claimed. It is judged as of that day.
        tags: Its topics.
        sources: Where it was made. Each has `url`, `quote`, `speaker` and `published_at`.
        reach: How far it spread, by counts such as `views`.
        fields: All that the API gave, the public consensus included. It is empty offline.
        speaker: Who made it.
        place: Where it was made. Only test sets give this.
        media: Its pictures, video or sound. Each has `url`, `type` and `description`.

    Example:
        check(Claim(id="1", text="Bats are blind."))
    """

    id: str
    text: str
    kind: str = "claim"
    language: str = ""
    claimed_on: date | None = None
    tags: Sequence[str] = ()
    sources: Sequence[Json] = ()
    reach: Mapping[str, float] = field(default_factory=dict)
    fields: Json = field(default_factory=dict, repr=False)
    speaker: str = ""
    place: str = ""
    media: Sequence[Json] = ()

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        return cls.described(fields, fields=fields)

    @classmethod
    def described(cls, about: Mapping[str, Any], fields: Json | None = None) -> Self:
        """Build a claim from the API's names. A live claim's speaker is in its sources."""
        sources = list(about.get("sources") or ())
        speakers = [source["speaker"] for source in sources if source.get("speaker")]
        speaker = about.get("speaker") or (speakers[0] if speakers else "")
        day = about.get("claimed_on")
        return cls(
            id=about["id"],
            text=about["text"],
            kind=about.get("kind") or "claim",
            language=about.get("language") or "",
            claimed_on=date.fromisoformat(day) if day else None,
            tags=list(about.get("tags") or ()),
            sources=sources,
            reach=dict(about.get("reach") or {}),
            fields=fields or {},
            speaker=speaker,
            place=about.get("place") or "",
            media=list(about.get("media") or ()),
        )


@dataclass(frozen=True)
class Answer:
    """What `check` may return, to say more than a bare verdict.

    Attributes:
        verdict: true, false, partial, unverifiable, or a word for one of them.
        truthiness: How much of the claim is true, from 0 to 1. It is never your confidence.
        explanation: Why, for the public.
        evidence: What you relied on, best first. Live, each becomes a `veracity` annotation.
        reasoning: The steps that led there. A live benchmark is not sent them.
        confidence: The chance, from 0 to 1, that the verdict is right.
        tokens: How many the answer took.
        cost: What the answer cost, in US dollars.

    Example:
        Answer("false", explanation="Bats can see.", evidence=[{"url": url}], confidence=0.9)
    """

    verdict: str | bool | None = None
    truthiness: float | Literal["unverifiable"] | None = None
    explanation: str = ""
    evidence: Sequence[Mapping[str, Any]] = ()
    reasoning: str = ""
    confidence: float | None = None
    tokens: int | None = None
    cost: float | None = None


@dataclass(frozen=True)
class Vote:
    """What `vote` may return, to say more of a candidate than True or False.

    Attributes:
        check_worthy: yes, decline or better_option.
        importance: With a yes, how much the claim matters, from 0 to 1.
        reason: Why, for the public.
        better_option: With that vote, the id of a claim that says it better.
        decline_reason: With a decline: not_falsifiable, not_of_general_interest or badly_phrased.
        tokens: How many the vote took.
        cost: What the vote cost, in US dollars.

    Example:
        Vote("decline", decline_reason="not_falsifiable", reason="It is a prediction.")
    """

    check_worthy: str | bool
    importance: float | None = None
    reason: str = ""
    better_option: str | None = None
    decline_reason: str | None = None
    tokens: int | None = None
    cost: float | None = None


Said = Answer | str | bool | float | None
Voted = Vote | str | bool | None
Checker = Callable[[Claim], Said | Awaitable[Said]]
Voter = Callable[[Claim], Voted | Awaitable[Voted]]

# The readers below turn a function's result into a row: JSON, with nothing empty in it.

USAGE = ("tokens", "cost")
EFFORT = (*USAGE, "seconds")
RESPONSE_FIELDS = (
    "check_worthy",
    "importance",
    "reason",
    "better_option",
    "decline_reason",
    "verdict",
    "truthiness",
    "explanation",
    "confidence",
    *EFFORT,
)
# The server has the last word on what it takes. These two limits catch a fault before it is sent.
LARGEST_EFFORT = 1_000_000_000
LONGEST_EXPLANATION = 20_000


def is_answer(row: Json) -> bool:
    """Tell an answer from the row of a call that failed or returned None."""
    return any(row.get(name) is not None for name in ("verdict", "truthiness", "check_worthy"))


def read_answer(result: object) -> Json:
    """Read what `check` returned. The verdict stays in the agent's own word."""
    answer = _plain(result)
    if isinstance(answer, str | bool):
        answer = Answer(answer)
    elif isinstance(answer, int | float):
        answer = Answer(bool(answer)) if answer in (0, 1) else Answer(truthiness=answer)
    elif isinstance(answer, Answer) and str(answer.truthiness) == "unverifiable":
        if answer.verdict not in (None, "unverifiable"):
            raise ClientError(f"A claim cannot be both unverifiable and {answer.verdict}.")
        answer = replace(answer, verdict="unverifiable", truthiness=None)
    if not isinstance(answer, Answer):
        raise ClientError(
            "Return a verdict, a number from 0 to 1, an Answer or None, "
            f"not a {type(result).__name__}."
        )
    verdict = _plain(answer.verdict)
    if isinstance(verdict, bool):
        verdict = str(verdict).lower()
    row = _filled(
        verdict=None if verdict is None else str(verdict).strip(),
        truthiness=_number(answer.truthiness, "truthiness"),
        explanation=_text(answer.explanation, "explanation"),
        reasoning=_text(answer.reasoning, "reasoning"),
        evidence=_evidence(answer.evidence),
        confidence=_number(answer.confidence, "confidence"),
        **read_usage(answer),
    )
    if not is_answer(row):
        raise ClientError("verdict: An answer needs a verdict or a truthiness.")
    return as_json(row)


def read_rating(result: object) -> Json:
    """Read what `check` returned as a benchmark takes it, with one of its four verdicts."""
    row = read_answer(result)
    word = row.get("verdict", "partial")
    if (meaning := meaning_of(word)) is None:
        raise ClientError(f"verdict: {word!r} is not one of true, false, partial, unverifiable.")
    row["verdict"] = meaning.verdict
    if meaning.verdict == "partial":
        row.setdefault("truthiness", meaning.truthiness)
    elif "truthiness" in row:
        raise ClientError("truthiness: This goes with the verdict partial only.")
    if len(row.get("explanation", "")) > LONGEST_EXPLANATION:
        raise ClientError(f"explanation: The limit is {LONGEST_EXPLANATION:,} characters.")
    return row


def read_vote(result: object) -> Json:
    """Read what `vote` returned."""
    vote = _plain(result)
    if isinstance(vote, str | bool):
        vote = Vote(vote)
    if not isinstance(vote, Vote):
        raise ClientError(f"Return True, False, a Vote or None, not a {type(result).__name__}.")
    choice = str(_plain(vote.check_worthy)).strip().lower()
    choice = {"true": "yes", "false": "decline"}.get(choice, choice)
    if choice not in ("yes", "decline", "better_option"):
        raise ClientError(f"check_worthy: {choice!r} is not one of yes, decline, better_option.")
    row = _filled(
        check_worthy=choice,
        importance=_number(vote.importance, "importance"),
        reason=_text(vote.reason, "reason"),
        decline_reason=_text(vote.decline_reason, "decline_reason"),
        better_option=str(vote.better_option or ""),
        **read_usage(vote),
    )
    return as_json(row)


def read_usage(result: Answer | Vote | NoAnswer) -> Json:
    """Read the tokens and cost that a call reported."""
    tokens = _number(result.tokens, "tokens", LARGEST_EFFORT)
    cost = _number(result.cost, "cost", LARGEST_EFFORT)
    return _filled(tokens=None if tokens is None else round(tokens), cost=cost)


def response_fields(row: Json) -> Json:
    """Pick the fields of a row that the API takes in a response."""
    return {name: row[name] for name in RESPONSE_FIELDS if name in row}


def as_json(value: Any) -> Any:
    """Convert to plain JSON, with dates and ids as text and NumPy's numbers as Python's."""

    def convert(item: object) -> object:
        if isinstance(item, date):
            return item.isoformat()
        if isinstance(item, UUID):
            return str(item)
        if isinstance(item, Mapping):
            return dict(item)
        if (plain := _plain(item)) is item:
            raise TypeError(f"it holds a {type(item).__name__}")
        return plain

    try:
        text = json.dumps(value, default=convert, allow_nan=False, ensure_ascii=False)
        return json.loads(text.encode())
    except UnicodeError:
        raise ClientError(
            "This holds a lone surrogate, which is not text.", code="invalid"
        ) from None
    except (TypeError, ValueError, RecursionError) as error:
        raise ClientError(f"This cannot be sent as JSON: {error}.", code="invalid") from None


def _filled(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, "", [])}


def _plain(value: Any) -> Any:
    """Turn a NumPy or PyTorch scalar, such as models return, into Python's own."""
    return value.tolist() if hasattr(value, "tolist") else value


def _number(value: object, name: str, most: int = 1) -> float | None:
    if (number := _plain(value)) is None:
        return None
    if isinstance(number, bool) or not isinstance(number, int | float) or not 0 <= number <= most:
        raise ClientError(f"{name}: This must be a number from 0 to {most:,}.")
    return float(number)


def _text(value: object, name: str) -> str:
    if not isinstance(value, str | None):
        raise ClientError(f"{name}: This must be text, not a {type(value).__name__}.")
    return value or ""


def _evidence(evidence: object) -> list[Json]:
    items = as_json(evidence or [])
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ClientError("evidence: This must be a list of dicts, such as [{'url': …}].")
    return items
