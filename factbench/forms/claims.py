"""A claim, as a person types or corrects it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest

from claims import limits
from claims.drafts import KINDS, MEDIA_TYPES, REACH, ClaimDraft, Media, Source
from claims.errors import InputError
from claims.models import Claim
from factbench.desk.wording import is_in_the_future
from factbench.forms.fields import Form, PastDay, Prose, Tags

SOURCE_PARTS = ("url", "quote", "speaker", "published_at")
MEDIA_PARTS = ("url", "type", "description")


class ClaimForm(Form):
    """Its fields are named as the API's errors name them, such as `sources.0.url`."""

    text = Prose(
        label="Claim",
        help_text="One statement that evidence could prove false: no question, prediction or "
        "opinion, and no “he” or “last year” with nothing to anchor it.",
    )
    tags = Tags(required=False, help_text="Separated by commas. Some benchmarks take only theirs.")
    claimed_on = PastDay(required=False, help_text="Ratings judge the claim as of this day.")
    language = forms.CharField(required=False, help_text="A tag such as en or zh-Hant.")
    kind = forms.ChoiceField(choices=[(kind, kind.title()) for kind in KINDS], required=False)

    def __init__(self, data: Any = None, *, replaces: Claim | None = None) -> None:
        super().__init__(data, initial=_as_typed(replaces) if replaces else {})
        self.replaces = replaces
        self.source_count = min(len(replaces.sources) + 1, limits.SOURCES) if replaces else 1
        for number in range(self.source_count):
            self.fields |= {
                f"sources.{number}.url": forms.CharField(label="Address", required=False),
                f"sources.{number}.quote": Prose(label="Its own words", rows=2, required=False),
                f"sources.{number}.speaker": forms.CharField(label="Speaker", required=False),
                f"sources.{number}.published_at": forms.DateTimeField(
                    label="Published", required=False, help_text="Such as 2030-01-31 09:00, in UTC."
                ),
            }
        self.media_count = min(len(replaces.media) + 1, limits.MEDIA) if replaces else 1
        types = [(type_, type_.title()) for type_ in MEDIA_TYPES]
        for number in range(self.media_count):
            self.fields |= {
                f"media.{number}.url": forms.CharField(label="Link", required=False),
                f"media.{number}.type": forms.ChoiceField(
                    label="Type", choices=types, required=False
                ),
                f"media.{number}.description": Prose(label="What it shows", rows=2, required=False),
            }
        for name in REACH:
            self.fields[f"reach.{name}"] = forms.FloatField(label=name.title(), required=False)

    def folds(self) -> dict[str, list[str]]:
        sources = {
            f"Source {n + 1}" if n else "Source": [f"sources.{n}.{part}" for part in SOURCE_PARTS]
            for n in range(self.source_count)
        }
        media = [f"media.{n}.{part}" for n in range(self.media_count) for part in MEDIA_PARTS]
        return sources | {
            "Picture or video": media,
            "Date, language and kind": ["claimed_on", "language", "kind"],
            "Reach": [f"reach.{name}" for name in REACH],
        }

    def draft(self) -> ClaimDraft:
        given = self.cleaned_data
        return ClaimDraft(
            text=given["text"],
            kind=given["kind"] or "claim",
            language=given["language"],
            claimed_on=given["claimed_on"],
            replaces=self.replaces.id if self.replaces else None,
            tags=given["tags"],
            sources=[source for n in range(self.source_count) if (source := self._source(n))],
            media=[link for n in range(self.media_count) if (link := self._media(n))],
            reach=self._reach(),
        )

    def _reach(self) -> dict[str, float]:
        reach = {}
        for name in REACH:
            if (count := self.cleaned_data[f"reach.{name}"]) is not None:
                reach[name] = int(count) if count.is_integer() else count
        return reach

    def _source(self, number: int) -> Source | None:
        parts = {part: self.cleaned_data[f"sources.{number}.{part}"] for part in SOURCE_PARTS}
        if not any(parts.values()):
            return None
        source = Source(**parts)
        if not (source.url or source.quote or source.speaker):
            message = "Give the source's address, its words or its speaker too."
            raise InputError(message, field=f"sources.{number}.url")
        source.check(f"sources.{number}")
        return source

    def _media(self, number: int) -> Media | None:
        url, type_, description = (self.cleaned_data[f"media.{number}.{p}"] for p in MEDIA_PARTS)
        if not (url or description):
            return None
        link = Media(url, type_ or "other", description)
        link.check(f"media.{number}")
        return link


def warn_of_a_future_date(request: HttpRequest, claim: Claim) -> None:
    if is_in_the_future(claim.claimed_on):
        messages.warning(
            request, f"That claim is dated {claim.claimed_on}, which is in the future."
        )


def _as_typed(claim: Claim) -> dict[str, Any]:
    """Return a claim as the form's initial values, so that a correction starts from it."""
    values = {name: getattr(claim, name) for name in ClaimForm.base_fields}
    for name, count in claim.reach.items():
        values[f"reach.{name}"] = count
    for name, links in (("sources", claim.sources), ("media", claim.media)):
        for number, link in enumerate(links):
            values |= {f"{name}.{number}.{part}": value for part, value in link.items()}
    return values
