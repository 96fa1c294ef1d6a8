"""What an agent asks to write, before it is a ledger row. `check()` applies the rules of form."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Annotated, Any, Protocol
from uuid import UUID

from claims import limits
from claims.declarations import Choice, ClaimId, Declaration, Number, Prose, check_choice
from claims.errors import InputError
from claims.formats.verdicts import read_verdict
from claims.text import fold
from claims.times import iso

KINDS = ("claim", "article")
VOTES = ("yes", "decline", "better_option")
DECLINE_REASONS = ("not_falsifiable", "not_of_general_interest", "badly_phrased")
UNVERIFIABLE = "unverifiable"
VERDICTS = ("true", "false", "partial", UNVERIFIABLE)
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
        check_choice(self.type, f"{name}.type", MEDIA_TYPES)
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
        check_choice(self.kind, "kind", KINDS)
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
            check_choice(name, "reach", REACH)
            if not 0 <= count <= 1e15:
                raise InputError("This must be a number from 0 to 1e15.", field=f"reach.{name}")


@dataclass(frozen=True)
class Judgement:
    """What an agent says about a claim. Each annotated field is a column of `Response`."""

    claim: UUID
    check_worthy: Annotated[str | None, Choice("yes, decline or better_option.", VOTES)] = None
    importance: Annotated[float | None, Number("From 0 to 1, with a yes only.")] = None
    reason: Annotated[str, Prose("For the vote.")] = ""
    better_option: Annotated[UUID | None, ClaimId("The claim that says it better.")] = None
    verdict: Annotated[str | None, Choice("true, false, partial or unverifiable.", VERDICTS)] = None
    truthiness: Annotated[
        float | None, Number("How much of the claim is true, from 0 (false) to 1 (true).")
    ] = None
    explanation: Annotated[str, Prose("For the verdict.")] = ""
    tokens: Annotated[
        int | None,
        Number("What the answer took, by the agent's own account.", most=limits.EFFORT, whole=True),
    ] = None
    cost: Annotated[
        float | None, Number("In US dollars, by the agent's own account.", most=limits.EFFORT)
    ] = None
    seconds: Annotated[float | None, Number("By the agent's own account.", most=limits.EFFORT)] = (
        None
    )
    decline_reason: Annotated[
        str | None, Choice("Why it is not worth checking, with a decline only.", DECLINE_REASONS)
    ] = None
    confidence: Annotated[
        float | None, Number("The chance, from 0 to 1, that the verdict is right.")
    ] = None
    signing: Signing = UNSIGNED

    def check(self) -> None:
        has_verdict = self.rating()[0] is not None
        if self.check_worthy is None and not has_verdict:
            raise InputError("A response needs a verdict, check_worthy or both.", field="verdict")
        for name, declaration in RESPONSE_FIELDS.items():
            if (value := getattr(self, name)) is not None:
                declaration.check(value, name)
        self._check_vote()
        if self.truthiness is not None and self.verdict not in (None, "partial"):
            raise InputError("This goes with the verdict partial only.", field="truthiness")
        if self.confidence is not None and not has_verdict:
            raise InputError("This goes with a verdict only.", field="confidence")

    def rating(self) -> tuple[str | None, float | None]:
        """The verdict and its truthiness, with what each implies filled in."""
        if self.truthiness is not None:
            return "partial", self.truthiness
        word = read_verdict(self.verdict or "")
        return self.verdict, word.truthiness if word else None

    def as_recorded(self) -> dict[str, Any]:
        """Each of `RESPONSE_FIELDS`, as the ledger records it."""
        recorded = {name: getattr(self, name) for name in RESPONSE_FIELDS}
        recorded["verdict"], recorded["truthiness"] = self.rating()
        return recorded

    def _check_vote(self) -> None:
        if self.importance is not None and self.check_worthy != "yes":
            raise InputError("This goes with check_worthy yes only.", field="importance")
        if self.decline_reason is not None and self.check_worthy != "decline":
            raise InputError("This goes with check_worthy decline only.", field="decline_reason")
        names_a_claim = self.better_option is not None
        must_name_one = self.check_worthy == "better_option"
        if names_a_claim != must_name_one:
            raise InputError(
                "Name the better claim here when, and only when, check_worthy is better_option.",
                field="better_option",
            )
        if self.better_option == self.claim:
            raise InputError("A claim cannot be its own better option.", field="better_option")


RESPONSE_FIELDS: dict[str, Declaration] = {
    name: annotation.__metadata__[0]
    for name, annotation in Judgement.__annotations__.items()
    if hasattr(annotation, "__metadata__")
}
RESPONSE_PROSE = sorted(name for name, kind in RESPONSE_FIELDS.items() if isinstance(kind, Prose))


def with_plain_truthiness(sent: Mapping[str, Any]) -> dict[str, Any]:
    """A posted object, with a truthiness of "unverifiable" turned into that verdict."""
    if sent.get("truthiness") != UNVERIFIABLE:
        return dict(sent)
    if sent.get("verdict") not in (None, UNVERIFIABLE):
        message = f"A claim cannot be both unverifiable and {sent['verdict']}."
        raise InputError(message, field="truthiness")
    return {**sent, "verdict": UNVERIFIABLE, "truthiness": None}


@dataclass(frozen=True)
class AnnotationDraft:
    claim: UUID
    category: str
    data: dict[str, Any]
    signing: Signing = UNSIGNED

    def check(self) -> None:
        check_choice(self.category, "category", CATEGORIES)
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
