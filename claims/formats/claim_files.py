"""Files of claims: the published data sets, ClaimReview, any table, or a plain list."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import Any

from claims import limits
from claims.errors import InputError
from claims.formats import data_sets
from claims.formats.annotation_tools import TOOLS
from claims.formats.cells import (
    as_list,
    is_missing,
    lenient,
    read_count,
    read_fraction,
    read_number,
    read_required,
    read_text,
)
from claims.formats.claim_fields import (
    CLAIM,
    DETAILS,
    FACT_CHECK,
    REACH,
    TOTALS,
    Details,
    pass_over_articles,
    read_reach,
    spread_claims,
)
from claims.formats.columns import STATUS, Field, Table, open_table
from claims.formats.evidence import read_rationale_verdict
from claims.formats.files import Source, Text, open_source
from claims.formats.found import FoundClaim
from claims.formats.known import LIST, TABLE
from claims.formats.problems import Problem, Problems, quoted, shorten, summarise
from claims.formats.tables import SAMPLE_ROWS, Record
from claims.formats.verdicts import (
    Meanings,
    Verdict,
    holds_verdicts,
    is_six_step,
    read_verdict,
    verdict_at,
)
from claims.text import fold

CLAIM_REVIEW = data_sets.CLAIM_REVIEW.name
VERDICT = Field(
    "verdict label rating veracity claim_label gold_label textual_rating ruling choice"
    " | *.textualrating",
    fits=holds_verdicts,
    is_answer=True,
)
OTHERS = {
    "reach": Field("reach"),
    "origin": Field("origin dataset"),
    "licence": Field("licence license"),
    "kind": Field("kind", fits=lambda cells: set(cells) <= {"claim", "article"}, must_fit=True),
    "truthiness": Field("truthiness"),
    "check_worthy": Field("check_worthy check_worthiness"),
}
CLAIM_COLUMNS = {"claim": CLAIM, **DETAILS, **REACH, **OTHERS, "verdict": VERDICT, **STATUS}
FLAGS = {"1": True, "yes": True, "true": True, "0": False, "-1": False, "no": False, "false": False}
ANSWERS = {"verdict", "truthiness", "check_worthy", "review_url", "reviewer"}
CODE = re.compile(r" *(?:[\w-]*[\d_][\w-]*|\S+@\S+) *", re.ASCII)
ARTICLE = re.compile(r"https?://(?P<site>[^/]+)/(?:[^/]+/)*?\w+-\w+-\w+")
ENDED = re.compile(r"[.!?。！？।؟][\"'”’)]*$")


@dataclass(frozen=True)
class ClaimFile:
    format: str  # a known format's name, "table" or "list"
    claims: list[FoundClaim]  # the good records, in order, repeats included
    problems: list[Problem]  # every bad one
    passed_over: list[Problem] = field(default_factory=list)  # a feed's bad records
    reading: str = ""  # which format and columns were read
    unclear_verdicts: str = ""  # why its verdicts cannot be used, if several columns hold some

    def check(self) -> None:
        """Refuse the whole file if any record is bad, naming each."""
        if self.problems:
            raise InputError(summarise(self.problems, most=len(self.problems)))

    def credited(self, origin: str, licence: str) -> "ClaimFile":
        """Give every claim this origin and licence. A blank leaves each claim's own."""
        given = {"origin": origin.strip(), "licence": licence.strip()}
        for name, text in given.items():
            limits.check_text(text, name, limits.CREDIT)
        credit: dict[str, Any] = {name: text for name, text in given.items() if text}
        return replace(self, claims=[replace(c, **credit) for c in self.claims]) if credit else self

    def verdict_of(self, claim: FoundClaim) -> Verdict | None:
        """The file's verdict, on its publisher's scale. None if it has none that is understood."""
        if self.unclear_verdicts:
            raise InputError(self.unclear_verdicts)
        if claim.truthiness is not None:
            return verdict_at(claim.truthiness)
        if claim.publisher:  # whose words are worth the same whatever else the file holds
            six_step = "politifact" in f"{fold(claim.reviewer)} {claim.publisher}"
        else:
            six_step = self._is_six_step
        return read_verdict(claim.verdict, six_step=six_step)

    @cached_property
    def _is_six_step(self) -> bool:
        """Whether claims with no publisher are on PolitiFact's scale. A feed has no one scale."""
        words = (claim.verdict for claim in self.claims if not claim.publisher)
        return self.format == data_sets.LIAR.name or (
            self.format != CLAIM_REVIEW and is_six_step(words)
        )

    def dropped(self) -> Counter[str]:
        """Count, for a preview, the cells of each column that no claim keeps."""
        return Counter(column for claim in self.claims for column, _ in claim.dropped)

    def unusual(self) -> list[Problem]:
        """The claims that look unlike the rest, as a stray header or half a sentence would."""
        usual = median([len(claim.text) for claim in self.claims] or [0])
        found = defaultdict(list)
        for claim in self.claims:
            text = claim.text
            traits = {
                "much shorter than the rest": len(text) < usual / 4,
                "much longer than the rest": len(text) > usual * 5,
                "one word": " " not in text and text.isascii(),
                "begins in lower case": text[0].islower(),
                "holds a tab or a line break": "\t" in text or "\n" in text,
                "holds garbled characters": bool(re.search("\ufffd|â€|Ã[\x80-¿]", text)),
            }
            for trait, has_it in traits.items():
                if has_it:
                    found[trait].append(claim)
        rare = (trait for trait in found if len(found[trait]) <= max(1, len(self.claims) / 10))
        odd = {id(claim): (claim, trait) for trait in rare for claim in found[trait]}
        return Problems(
            Problem(claim.where, f"{quoted(claim.text)}: {trait}") for claim, trait in odd.values()
        ).in_order()


def read_claims(
    source: Source,
    *,
    name: str = "",
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    preview: bool = False,
) -> ClaimFile:
    """Read a file of claims.

    Args:
        source: The file's path, or its bytes.
        name: The file's name, for bytes. Its extension is a hint to the format.
        columns: The column of each field that the user has named, as in {"claim": "statement"}.
        labels: What the file's own labels mean, as in {"1": "supported"}.
        preview: Whether to note the cells that each claim drops.

    Returns:
        The good claims, with the bad records in `problems`: show those, or call `check()`.

    Raises:
        InputError: The file cannot be read at all, or has no claims.
    """
    problems, unclear = Problems(), ""
    formats = [*TOOLS, *data_sets.DATA_SETS, LIST]
    if {"claim", "text"} & set(columns or ()):
        formats.remove(data_sets.CLAIM_REVIEW)
    with open_table(
        source,
        name,
        CLAIM_COLUMNS,
        columns,
        formats=formats,
        header=["claim"],
        report=problems.report,
    ) as table:
        spread_claims(table)
        table.choose(DETAILS | REACH | OTHERS)
        try:
            table.choose({"verdict": VERDICT})
            pass_over_articles(table, "verdict")
        except InputError as error:  # most imports have no use for them
            unclear = str(error)
            table.fields.pop("verdict", None)
        table.choose({"claim": CLAIM}, "claim")
        table.refuse_ignored_status()
        _refuse_doubts(table)
        records = list(table.records("claim"))
        if table.kind.startswith("text"):
            records = list(_whole(records, table, source, problems))
        meanings = Meanings(table.format.labels, labels)
        claims = list(_claims(table, records, meanings, problems, preview=preview))
        bad, passed_over = problems.in_order(), []
        if table.format.is_feed and claims and bad:
            # Nobody can mend another's feed, so its bad records do not stop the good ones.
            table.left_out["unusable"] = len(bad)
            passed_over = bad
            bad = []
    if not claims and not bad:
        raise InputError("the file has no claims")
    return ClaimFile(
        format=table.format.name,
        claims=claims,
        problems=bad,
        passed_over=passed_over,
        reading=table.summary(),
        unclear_verdicts=unclear,
    )


def _claims(
    table: Table,
    records: Sequence[Record],
    meanings: Meanings,
    problems: Problems,
    *,
    preview: bool,
) -> Iterator[FoundClaim]:
    # TrendFact's authors take a note such as 暂无 for a missing count.
    counts = lenient(read_count) if table.format is data_sets.TRENDFACT else read_count
    amounts: dict[str, Any] = {**dict.fromkeys(REACH, counts), "influence": read_number}
    details = Details(
        table,
        records,
        **amounts,
        **dict.fromkeys(("licence", "kind"), read_text),
        origin=_origin,
        reach=read_reach,
        verdict=lambda cell: meanings.of(", ".join(map(read_text, as_list(cell)))),
        truthiness=read_fraction,
        check_worthy=lambda cell: FLAGS.get(read_text(cell).lower()),
    )
    credit: dict[str, Any] = {"origin": table.format.name, "licence": table.format.licence}
    for record in records:
        try:
            text = table.read(record, "claim", read_required)
            if text.lower() in TOTALS:
                table.left_out["of totals"] += 1
                continue
            found = (credit if table.format.licence else {}) | details.of(record)
            reach_columns = {name: found.pop(name) for name in REACH if name in found}
            found["reach"] = found.get("reach", {}) | reach_columns
            if table.format.name == "SciFact" and "verdict" not in found:
                found["verdict"] = read_rationale_verdict(record.fields.get("evidence")) or ""
            claim = FoundClaim(record.where, text, **found)
            claim.draft().check()
            claim.dropped = _dropped(record, table, found) if preview else ()
        except InputError as error:
            problems.report(record.where, str(error))
        else:
            yield claim


def _refuse_doubts(table: Table) -> None:
    """Refuse a file in which a heading may be read as a claim, or a fact-check as a source.

    A claim is stored for good, so the user is asked to name the column.
    """
    if table.format is LIST and "claim" not in table.chosen:
        first, *rest = lines = table.cells("line")[:SAMPLE_ROWS]
        is_short = len(first) < 25 and first.count(" ") < 3 and not ENDED.search(first)
        is_heading = (is_short or first.endswith(("?", "？", ":"))) and len(rest) > 1
        if _is_a_table(lines) or (is_heading and all(x.endswith((".", "。")) for x in rest)):
            raise InputError(
                "its lines look like a table's, and none of its column names is known. Name the "
                f"claims' column as the first line does, with {table.option} claim=COLUMN, or "
                f"take each whole line as a claim with {table.advice('claim', 'line')}"
                f"\n  {table.shown('line')}"
            )
    column = table.columns.get("sources", "")
    is_doubted = table.format is TABLE and "verdict" in table.columns
    if column and is_doubted and not {"sources", "review_url"} & table.chosen.keys():
        reviews = _likely_reviews(table.cells(column))
        if reviews:
            raise InputError(
                f"{column} holds {quoted(reviews[0])}, and a fact-check's address gives its "
                "verdict away. Keep the column off the claims with "
                f"{table.advice('review_url', column)}, "
                f"or on them with {table.advice('sources', column)}"
            )


def _likely_reviews(addresses: Sequence[str]) -> list[str]:
    """Return fact-checkers' addresses. Articles that are all on one site may be the file's own."""
    articles = [found for address in addresses if (found := ARTICLE.match(address))]
    sites = {article["site"] for article in articles}
    if len(sites) == 1 and len(articles) > max(1, len(addresses) / 2):
        return [article.string for article in articles]
    return list(filter(FACT_CHECK.search, addresses))


def _is_a_table(lines: Sequence[str]) -> bool:
    """Whether the lines part evenly into cells, and in a way that prose does not."""
    for separator in (",", ";", r"\s{2,}"):
        rows = [re.split(separator, line) for line in lines]
        if len(rows) > 1 and len(set(map(len, rows))) == 1 and len(rows[0]) > 1:
            body = rows[1:] if len(rows) > 2 else rows  # the first may be a header
            columns = list(zip(*body, strict=True))
            has_codes = any(all(map(CODE.fullmatch, column)) for column in columns)
            if has_codes or (len(columns) > 2 and not any(map(ENDED.search, lines))):
                return True
    return False


def _whole(
    records: Sequence[Record], table: Table, source: Source, problems: Problems
) -> Iterator[Record]:
    """Yield the records, but report those whose claim the file has cut short or garbled."""
    column, encoding = table.columns.get("claim", ""), table.kind.partition(" in ")[2]
    cut = _cut_by_commas(records, table, source)
    for record in records:
        where, text = record.where, str(record.fields.get(column))
        if where in cut:
            advice = "put quotation marks around it all"
            problems.report(where, f"a comma seems to cut {quoted(text)} short; {advice}")
        elif encoding and len(text) > 8 and not text.isascii() and _is_utf8(text, encoding):
            problems.report(where, "this line is UTF-8 and others are not; save all as UTF-8")
        else:
            yield record


def _cut_by_commas(records: Sequence[Record], table: Table, source: Source) -> set[str]:
    """Find the records in which an unquoted comma pushed a claim's end into the next cell."""
    column = table.columns.get("claim", "")
    if not (following := dict(pairwise(table.present)).get(column)):
        return set()
    figures = [cell[0].isdecimal() for cell in table.cells(following) if cell]
    of_figures = map(table.columns.get, (*REACH, "claimed_on", "verdict", "truthiness"))
    is_figures = following in of_figures or sum(figures) > max(1, len(figures) / 2)
    texts = {record.where: str(record.fields[column]) for record in records}
    cut, spaced = set(), set()
    with open_source(source) as file:
        for number, line in enumerate(Text(file).lines(), 1):
            text = texts.get(where := f"line {number}")
            if not text or ENDED.search(text) or not (rest := line.partition(f"{text},")[2]):
                continue
            pattern = r"0\d\d\b|\d{3} [a-z]" if is_figures else r"\d{1,3}\b(?![./-]\d)"
            if text[-1].isdecimal() and re.match(pattern, rest):
                cut.add(where)
            elif re.match(r" [a-z]\w* \w", rest) and not read_verdict(rest.split(",")[0]):
                spaced.add(where)
    # Some people type a space after every comma.
    return cut | spaced if len(spaced) <= len(records) / 2 else cut


def _is_utf8(text: str, encoding: str) -> bool:
    with suppress(UnicodeError):
        return bool(text.encode(encoding).decode("utf-8"))
    return False


def _origin(cell: Any) -> str | None:
    """Read an origin, unless it is too long: some files keep the whole fact-check there."""
    return name if len(name := read_text(cell)) <= limits.CREDIT else None


def _dropped(record: Record, table: Table, found: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    """List the cells that are not read, could not be used, or would give the verdict away."""
    stored = {"claim", *found, *found["reach"]} - ANSWERS
    stored |= {"image", "video", "audio"} if "media" in found else set()
    if not any(source.url or source.quote for source in found.get("sources", ())):
        stored.discard("sources")  # only its speaker
    kept = {column for name, column in table.columns.items() if name in stored}
    return tuple(
        (column, shorten(str(cell)))
        for column, cell in record.fields.items()
        if column not in kept and not is_missing(cell) and cell not in ([], {})
    )
