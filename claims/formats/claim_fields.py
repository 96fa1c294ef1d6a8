"""One record's cells to a claim, by its file's layout."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from claims.drafts import Source
from claims.errors import InputError
from claims.formats.columns import find_column
from claims.formats.dates import read_date, read_time
from claims.formats.found import FoundClaim, sources_of
from claims.formats.layouts import SCIFACT, TRENDFACT, Layout
from claims.formats.problems import quoted
from claims.formats.tables import Record
from claims.formats.values import is_missing, read_count, read_number, read_text

Value = TypeVar("Value")

ROLES = (
    "verdict",
    "speaker",
    "claimed_on",
    "tags",
    "url",
    "review_url",
    "truthiness",
    "check_worthy",
)
FLAGS = {"1": True, "yes": True, "true": True, "0": False, "-1": False, "no": False, "false": False}
LANGUAGES = {"english": "en", "chinese": "zh", "spanish": "es", "french": "fr", "german": "de"}
LANGUAGES |= {"portuguese": "pt", "arabic": "ar", "hindi": "hi", "russian": "ru", "italian": "it"}
TAG_SEPARATOR = re.compile(r"[,;|，、]")


class ClaimFields:
    """Reads records that have the same columns."""

    def __init__(self, layout: Layout, columns: tuple[str, ...], spaced_tags: bool) -> None:
        self.layout = layout
        self.spaced_tags = spaced_tags
        self.text = find_column(columns, *layout.text)
        names = {role: getattr(layout, role) for role in ROLES}
        names |= {"language": ("language", "lang"), "reach": ("reach",), **layout.reach}
        self.columns = {role: find_column(columns, *aliases) for role, aliases in names.items()}

    def read(self, record: Record) -> FoundClaim:
        def cell(role: str, parse: Callable[[Any], Value]) -> Value | None:
            column = self.columns[role]
            if column is None or is_missing(record.fields[column]):
                return None
            try:
                return parse(record.fields[column])
            except InputError as error:
                raise InputError(error.message, field=column) from None

        layout = self.layout
        text = "" if self.text is None else read_text(record.fields[self.text])
        if not text:
            raise InputError("is empty", field=self.text or layout.text[0])
        speaker = cell("speaker", _name) or ""
        verdict = cell("verdict", read_text) or ""
        if layout.name == SCIFACT.name:
            verdict = _scifact_verdict(record.fields.get("evidence"))
        sources = cell("url", lambda value: _sources(value, speaker)) or sources_of([], speaker)
        reach = cell("reach", _reach) or {}
        for name in layout.reach:
            amount = cell(name, read_number if name == "influence" else self._count)
            if amount is not None:
                reach[name] = amount
        return FoundClaim(
            where=record.where,
            text=text,
            speaker=speaker or (sources[0].speaker if sources else ""),
            claimed_on=cell("claimed_on", lambda day: read_date(day, day_first=layout.day_first)),
            language=cell("language", _language) or layout.language,
            tags=cell("tags", self._tags) or (),
            sources=sources,
            reach=reach,
            verdict=layout.verdict_codes.get(verdict, verdict),
            truthiness=cell("truthiness", _fraction),
            check_worthy=cell("check_worthy", _flag),
            review_url=cell("review_url", read_text) or "",
        )

    def _count(self, value: Any) -> int | None:
        try:
            return read_count(value)
        except InputError:
            if self.layout.name == TRENDFACT.name:  # its authors count these as missing
                return None
            raise

    def _tags(self, value: Any) -> tuple[str, ...]:
        if isinstance(value, list):
            tags = list(map(read_text, value))
        else:
            text = read_text(value).strip("[]")
            parts = text.split() if self.spaced_tags else TAG_SEPARATOR.split(text)
            tags = [part.strip(" '\"") for part in parts]
        return tuple(filter(None, tags))


def _name(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_name, value))
    return read_text(value.get("name") if isinstance(value, dict) else value)


def _sources(value: Any, speaker: str) -> tuple[Source, ...]:
    """Addresses, or sources as the API takes them. A cell that holds no address is passed over."""
    sources: list[Source] = []
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, dict):
            urls = re.findall(r"(?i)https?://\S+", read_text(item))
            sources += [Source(url=url.rstrip(",;"), speaker=speaker) for url in urls]
        elif any(item.get(name) for name in ("url", "quote", "speaker")):
            published = item.get("published_at")
            sources.append(
                Source(
                    url=read_text(item.get("url")),
                    quote=read_text(item.get("quote")),
                    speaker=read_text(item.get("speaker")) or speaker,
                    published_at=read_time(published) if published else None,
                )
            )
    return tuple(sources)


def _reach(value: Any) -> dict[str, float]:
    if not isinstance(value, dict):
        return {}
    return {name: read_number(amount) for name, amount in value.items() if not is_missing(amount)}


def _scifact_verdict(evidence: Any) -> str:
    if not isinstance(evidence, dict):  # the test split has none
        return ""
    groups = (group for found in evidence.values() if isinstance(found, list) for group in found)
    labels = {read_text(group.get("label")) for group in groups if isinstance(group, dict)}
    return "conflicting evidence" if len(labels) > 1 else next(iter(labels), "NOT ENOUGH INFO")


def _language(value: Any) -> str:
    text = read_text(value)
    return LANGUAGES.get(text.lower(), text.replace("_", "-"))


def _fraction(value: Any) -> float:
    number = read_number(value, decimal_comma=True)
    if not 0 <= number <= 1:
        raise InputError(f"{quoted(value)} is outside 0 to 1")
    return number


def _flag(value: Any) -> bool | None:
    return FLAGS.get(read_text(value).lower())
