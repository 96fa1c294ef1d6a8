"""The columns that say what a claim is, who made it and where, in a file of claims or of gold."""

import json
import mimetypes
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from claims.drafts import MEDIA_TYPES, Source
from claims.errors import InputError
from claims.formats.cells import as_list, is_missing, printed_list, read_number, read_text
from claims.formats.columns import Cells, Field, Table
from claims.formats.dates import read_time
from claims.formats.problems import Report, refuse
from claims.formats.tables import Record, lookup
from claims.formats.verdicts import LONGEST_LABEL, holds_verdicts, read_verdict

ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)
FACT_CHECK = re.compile(
    r"(?i)fact[-_]?check|politifact|snopes|fullfact|checker|africacheck|leadstories|aosfatos"
    r"|chequea|maldita|correctiv|faktencheck|factuel|checamos|boomlive|altnews|vishvas|debunk"
)
VERDICT_NAME = re.compile(r"(?i)(?:label|verdict|rating|veracity|truthiness|factuality)s?$")
TOTALS = {"total", "totals", "grand total", "合计", "总计"}  # a spreadsheet's last row
TAG_SEPARATOR = re.compile(r"[,;|，、]")
LANGUAGES = {"english": "en", "chinese": "zh", "spanish": "es", "french": "fr", "german": "de"}
LANGUAGES |= {"portuguese": "pt", "arabic": "ar", "hindi": "hi", "russian": "ru", "italian": "it"}


def _mostly(test: Callable[[str], object], cells: Cells) -> bool:
    filled = list(filter(None, cells))
    return sum(1 for cell in filled if test(cell)) > len(filled) / 2


def holds_words(cells: Cells) -> bool:
    """Whether a column holds phrases, and not ids, flags, names of one word or dates."""
    return _mostly(lambda cell: _is_words(cell, spaces=1), cells)


def holds_sentences(cells: Cells) -> bool:
    return _mostly(lambda cell: _is_words(cell, spaces=2), cells)


def _is_words(cell: str, spaces: int) -> bool:
    # Chinese, Japanese and Korean begin at U+2E80, and need no spaces between their words.
    has_words = len(cell.split()) > spaces or (len(cell) > 3 * spaces and max(cell) > "\u2e80")
    is_date = re.match(r"\d+[-/.]\d+[-/.]\d|\w{3} \w{3} \d\d \d\d:", cell)
    return has_words and not is_date


def holds_reviews(cells: Cells) -> bool:
    """Whether the addresses are fact-checkers', or are one site's and give verdicts away."""
    parts = [cell.split("/", 3)[2:] for cell in cells if ADDRESS.match(cell)]
    if len({host for host, *_ in parts}) == 1 and any(map(_gives_a_verdict, parts[:200])):
        return True
    return _mostly(FACT_CHECK.search, ["/".join(address) for address in parts])


def _gives_a_verdict(address: list[str]) -> bool:
    slug = address[-1].rstrip("/").rpartition("/")[2].split("-")
    if len(slug) < 2:
        return False
    at_its_ends = (read_verdict(slug[0]), read_verdict(slug[-1]))
    return any(verdict and verdict.verdict != "true" for verdict in at_its_ends)


CLAIM = Field(
    "claim claim_text claimReviewed claims 声明 说法 | statement text tweet_text sentence",
    loose="headline title content tweet | line",
    fits=holds_words,
    by_content=holds_sentences,
    rival=lambda name, cells, _: holds_sentences(cells),
)
DETAILS = {
    "speaker": Field("speaker | claimant | author"),
    "claimed_on": Field("claimed_on claim_date statement_date | date"),
    "language": Field("language lang language_code"),
    "tags": Field("tags | tag | topics | topic | subjects | subject | category", is_list=True),
    # A fact-check's address gives its verdict away, so it must not pass for the claim's source.
    "reviewer": Field(
        "reviewer fact_checker checker checked_by | publisher | *publisher?name | site",
        by_content=lambda cells: _mostly(lambda c: len(c) < 20 and FACT_CHECK.match(c), cells),
    ),
    "review_url": Field(
        "review_url fact_check_url fact_check_link fact_checking_article | claimreview*url",
        loose="url | link | source_url | source",
        fits=holds_reviews,
        must_fit=True,
    ),
    "sources": Field(
        "url source_url claim_url link sources | source | tweet_url",
        fits=lambda cells: any(map(ADDRESS.search, cells)),
        is_list=True,
    ),
    "media": Field("media media_url", is_list=True),
    **{kind: Field(f"{kind} {kind}_url", is_list=True) for kind in ("image", "video", "audio")},
}
REACH = {
    "views": Field("views"),
    "discussions": Field("discussions discussion"),
    "engagements": Field("engagements engagement engagemen"),  # TrendFact's spelling
    "posts": Field("posts post_count"),
    "influence": Field("influence influence_score"),
}


def spread_claims(table: Table) -> None:
    """Where a row holds a list of claims, make a record of each, with its part of other lists."""
    column = table.columns.get("claim") or table.find("claim", "claims", "statements")
    if not column or not any(len(_items(row.fields.get(column))) > 1 for row in table.sample):
        return

    def spread(record: Record) -> Iterator[Record]:
        claims = _items(record.fields.get(column) or [])
        for place, claim in enumerate(claims):
            fields = {}
            for name, cell in record.fields.items():
                cells, is_verdict = _items(cell), VERDICT_NAME.search(name)
                if is_verdict and len(cells) == len(claims):
                    fields[name if name in table.chosen.values() else "label"] = cells[place]
                elif is_verdict and len(cells) > 1:
                    refuse(record.where, f"it has {len(claims)} {column} but {len(cells)} {name}")
                elif name.lower() == "id":
                    fields[name] = f"{cell}-{place + 1}"
                elif not is_verdict:  # one verdict on the whole row is on none of its claims
                    fields[name] = cell
            if isinstance(claim, dict):
                fields |= claim
                claim = lookup(claim, "claim", "text", "statement")
            yield Record(record.where, fields | {column: claim})

    table.reshape(lambda records: chain.from_iterable(map(spread, records)))
    table.columns["claim"] = column


def pass_over_articles(table: Table, name: str) -> None:
    """Look for another column of verdicts if the chosen one, such as `ruling`, holds articles."""
    column = table.columns.get(name)
    if not column or name in table.chosen or table.format.is_feed:
        return
    if _mostly(lambda cell: len(cell) > LONGEST_LABEL, table.cells(column)):
        del table.columns[name], table.fields[name]
        others = [c for c in table.unused() if holds_verdicts(table.cells(c))]
        if len(others) > 1:
            table.refuse_rivals(name, others)
        if not (others and VERDICT_NAME.search(others[0])):
            table.lacks(name, f"{column} holds articles, which are too long to be a label.")
        table.columns[name] = others[0]


class Details:
    """Reads the `DETAILS` of a table's records, and any `more` fields with the parsers given."""

    def __init__(
        self, table: Table, records: Sequence[Record], **more: Callable[[Any], Any]
    ) -> None:
        self.table = table
        # How a file writes its dates and tags shows only in the whole column.
        tags = table.columns.get("tags", "")
        spaced = tags.lower() == "tags" and not any(
            TAG_SEPARATOR.search(str(record.fields.get(tags))) for record in records
        )
        parsers: dict[str, Callable[[Any], Any]] = {
            "speaker": _name,
            "claimed_on": table.date_reader("claimed_on", records),
            "language": _language,
            "tags": partial(_tags, spaced=spaced),
            "reviewer": _name,
            "review_url": read_text,
            "sources": _sources,
            **{kind: partial(_media, kind=kind) for kind in ("media", "image", "video", "audio")},
            **more,
        }
        self.parsers = {name: parse for name, parse in parsers.items() if name in table.columns}

    def of(self, record: Record, report: Report | None = None) -> dict[str, Any]:
        """Read a record's fields. A bad cell raises InputError, unless it is reported."""
        found: dict[str, Any] = {}
        for name, parse in self.parsers.items():
            cell = record.fields.get(self.table.columns[name])
            if is_missing(cell) or cell in ([], "[]", {}, "{}"):
                continue
            try:
                if (meaning := self.table.read(record, name, parse)) not in (None, ()):
                    found[name] = meaning
            except InputError as error:
                if report is None:
                    raise
                report(record.where, str(error))
        for kind in ("image", "video", "audio"):
            if kind in found:
                found["media"] = found.get("media", ()) + found.pop(kind)
        if sources := found.get("sources"):
            speaker = found["speaker"] = found.get("speaker") or sources[0].speaker
            found["sources"] = tuple(replace(s, speaker=s.speaker or speaker) for s in sources)
        elif found.get("speaker"):
            found["sources"] = (Source(speaker=found["speaker"]),)
        found["language"] = found.get("language") or self.table.format.language
        return found


def _items(value: Any) -> list[Any]:
    """Read a list from JSON, or from a cell that holds JSON."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return as_list(value)


def _name(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_name, value))
    return read_text(value.get("name") if isinstance(value, dict) else value)


def _language(value: Any) -> str:
    text = read_text(value)
    return LANGUAGES.get(text.lower(), text.replace("_", "-"))


def _tags(value: Any, spaced: bool) -> tuple[str, ...]:
    if (items := _items(value)) != [value]:
        tags = list(map(read_text, items))
    elif (printed := printed_list(read_text(value))) is not None:
        tags = printed
    else:
        text = read_text(value).strip("[]")
        words = text.split() if spaced else TAG_SEPARATOR.split(text)
        tags = [word.strip(" '\"") for word in words]
    return tuple(filter(None, tags))


def _addresses(value: Any) -> list[str]:
    return [url.rstrip(",;") for url in ADDRESS.findall(read_text(value))]


def _sources(value: Any) -> tuple[Source, ...]:
    """Read bare addresses, or sources as the API takes them."""
    sources: list[Source] = []
    for item in _items(value):
        if not isinstance(item, dict):
            sources += [Source(url=url) for url in _addresses(item)]
            continue
        url, quote, speaker = (read_text(item.get(name)) for name in ("url", "quote", "speaker"))
        if url or quote or speaker:
            published = read_time(item["published_at"]) if item.get("published_at") else None
            sources.append(Source(url=url, quote=quote, speaker=speaker, published_at=published))
    return tuple(sources)


def _media(value: Any, kind: str) -> tuple[dict[str, str], ...]:
    """Read bare addresses, or media as the API takes them. The column or address gives the type."""
    links = []
    for item in _items(value):
        given = item if isinstance(item, dict) else {"url": item}
        for url in _addresses(given.get("url")):
            by_name = mimetypes.types_map.get("." + url.split("?")[0].split(".")[-1].lower()) or ""
            kinds = (read_text(given.get("type")).lower(), kind, by_name.split("/")[0], "other")
            type_ = next(one for one in kinds if one in MEDIA_TYPES)
            about = read_text(given.get("description"))
            links.append({"url": url, "type": type_, "description": about})
    return tuple(links)


def read_reach(value: Any) -> dict[str, float] | None:
    """Read a claim's reach from an object of counts, as the API gives it."""
    counts = next(iter(_items(value)), None)
    if not isinstance(counts, dict):
        return None
    return {name: read_number(amount) for name, amount in counts.items() if not is_missing(amount)}
