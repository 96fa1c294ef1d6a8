"""What an agent asks to write, before it is a ledger row. `check()` applies the rules of form."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Protocol
from uuid import UUID

from claims import limits
from claims.errors import InputError
from claims.text import fold
from claims.times import iso

KINDS = ("claim", "article")
VOTES = ("yes", "decline", "better_option")
DECLINE_REASONS = ("not_falsifiable", "not_of_general_interest", "badly_phrased")
VERDICTS = ("true", "false", "partial", "unverifiable")
CATEGORIES = ("check_worthiness", "veracity", "other")
MEDIA_TYPES = ("image", "video", "audio", "other")
CREDIT = ("origin", "licence")
EFFORT = ("tokens", "cost", "seconds")
REACH = ("views", "discussions", "engagements", "posts", "influence")
LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8}){0,3}")
WEB_ADDRESS = re.compile(r"https?://[^\s/]\S*", re.IGNORECASE)


@dataclass(frozen=True)
class Signing:
    """A verified signature, with the bytes that it covers."""

    nonce: str = ""
    signature: str = ""
    signed: str = ""
    signing_key_id: UUID | None = None


UNSIGNED = Signing()


@dataclass(frozen=True)
class Source:
    url: str = ""
    quote: str = ""
    speaker: str = ""
    published_at: datetime | None = None

    def check(self, name: str) -> None:
        limits.check_text(self.url, f"{name}.url", limits.URL)
        limits.check_text(self.quote, f"{name}.quote", limits.EXPLANATION)
        limits.check_text(self.speaker, f"{name}.speaker", limits.SPEAKER)
        if not (self.url or self.quote or self.speaker):
            raise InputError("A source needs a url, a quote or a speaker.", field=name)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"published_at": self.published_at and iso(self.published_at)}


@dataclass(frozen=True)
class Media:
    """A link to the picture, video or recording that a claim is about."""

    url: str
    type: str = "other"
    description: str = ""

    def check(self, name: str) -> None:
        limits.check_text(self.url, f"{name}.url", limits.URL, required=True)
        if not WEB_ADDRESS.fullmatch(self.url):
            raise InputError("This must be an http or https address.", field=f"{name}.url")
        _check_choice(self.type, f"{name}.type", MEDIA_TYPES)
        limits.check_text(self.description, f"{name}.description", limits.DESCRIPTION)

    def as_json(self) -> dict[str, str]:
        return dict(vars(self))


@dataclass(frozen=True)
class ClaimDraft:
    text: str
    kind: str = "claim"
    language: str = ""
    claimed_on: date | None = None
    replaces: UUID | None = None
    tags: Sequence[str] = ()
    sources: Sequence[Source] = ()
    reach: Mapping[str, float] = field(default_factory=dict)
    media: Sequence[Media] = ()
    origin: str = ""
    licence: str = ""
    signing: Signing = UNSIGNED

    def check(self) -> None:
        _check_choice(self.kind, "kind", KINDS)
        limit = limits.ARTICLE_TEXT if self.kind == "article" else limits.CLAIM_TEXT
        limits.check_text(self.text, "text", limit, required=True)
        if self.language and not LANGUAGE_TAG.fullmatch(self.language):
            raise InputError("This must be a language tag such as en or zh-Hant.", field="language")
        clean_tags(self.tags)
        for name in CREDIT:
            limits.check_text(getattr(self, name), name, limits.CREDIT)
        if len(self.sources) > limits.SOURCES:
            raise InputError(f"A claim has at most {limits.SOURCES} sources.", field="sources")
        for position, source in enumerate(self.sources):
            source.check(f"sources.{position}")
        if len(self.media) > limits.MEDIA:
            raise InputError(f"A claim has at most {limits.MEDIA} media links.", field="media")
        for position, link in enumerate(self.media):
            link.check(f"media.{position}")
        for name, count in self.reach.items():
            _check_choice(name, "reach", REACH)
            if not 0 <= count <= 1e15:
                raise InputError("This must be a number from 0 to 1e15.", field=f"reach.{name}")


@dataclass(frozen=True)
class Judgement:
    claim: UUID
    check_worthy: str | None = None
    importance: float | None = None
    reason: str = ""
    better_option: UUID | None = None
    verdict: str | None = None
    truthiness: float | None = None
    explanation: str = ""
    tokens: int | None = None
    cost: float | None = None  # US dollars
    seconds: float | None = None
    decline_reason: str | None = None
    signing: Signing = UNSIGNED

    def check(self) -> None:
        if self.check_worthy is None and self.rating()[0] is None:
            raise InputError("A response needs a verdict, check_worthy or both.", field="verdict")
        limits.check_text(self.reason, "reason", limits.EXPLANATION)
        limits.check_text(self.explanation, "explanation", limits.EXPLANATION)
        limits.check_fraction(self.importance, "importance")
        limits.check_fraction(self.truthiness, "truthiness")
        for name in EFFORT:
            if not 0 <= (getattr(self, name) or 0) <= limits.EFFORT:
                raise InputError(f"This must be a number from 0 to {limits.EFFORT:,}.", field=name)
        self._check_vote()
        if self.verdict is not None:
            _check_choice(self.verdict, "verdict", VERDICTS)
            if self.truthiness is not None and self.verdict != "partial":
                raise InputError("This goes with the verdict partial only.", field="truthiness")

    def rating(self) -> tuple[str | None, float | None]:
        """The verdict and its truthiness, with what each implies filled in."""
        if self.truthiness is not None:
            return "partial", self.truthiness
        return self.verdict, {"true": 1.0, "false": 0.0, "partial": 0.5}.get(self.verdict or "")

    def _check_vote(self) -> None:
        if self.check_worthy is not None:
            _check_choice(self.check_worthy, "check_worthy", VOTES)
        if self.importance is not None and self.check_worthy != "yes":
            raise InputError("This goes with check_worthy yes only.", field="importance")
        if self.decline_reason is not None:
            _check_choice(self.decline_reason, "decline_reason", DECLINE_REASONS)
            if self.check_worthy != "decline":
                message = "This goes with check_worthy decline only."
                raise InputError(message, field="decline_reason")
        if (self.better_option is not None) != (self.check_worthy == "better_option"):
            raise InputError(
                "Name the better claim here when, and only when, check_worthy is better_option.",
                field="better_option",
            )
        if self.better_option == self.claim:
            raise InputError("A claim cannot be its own better option.", field="better_option")


@dataclass(frozen=True)
class AnnotationDraft:
    claim: UUID
    category: str
    data: dict[str, Any]
    signing: Signing = UNSIGNED

    def check(self) -> None:
        _check_choice(self.category, "category", CATEGORIES)
        limits.check_data(self.data)


class Draft(Protocol):
    def check(self) -> None: ...


def check_all(drafts: Iterable[Draft]) -> None:
    for index, draft in enumerate(drafts):
        try:
            draft.check()
        except InputError as error:
            error.index = index
            raise


def clean_tags(tags: Sequence[str]) -> list[str]:
    """Tags in their stored form: folded, without repeats, in the order given."""
    if len(tags) > limits.TAGS:
        raise InputError(f"At most {limits.TAGS} tags are allowed.", field="tags")
    folded = [fold(tag) for tag in tags]
    for tag in folded:
        limits.check_text(tag, "tags", limits.TAG, required=True)
    return list(dict.fromkeys(folded))


def _check_choice(value: str, name: str, choices: Sequence[str]) -> None:
    if value not in choices:
        message = f"{value!r} is not one of {', '.join(choices)}."
        raise InputError(message, field=name, code="invalid_choice")
