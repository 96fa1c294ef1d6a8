"""The database's released rows, as a source of the engine's input: all, or some claims' alone."""

import hashlib
import io
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple, Self
from uuid import UUID

import numpy as np
from django.db import connection, models
from django.db.models import Exists, F, OuterRef, Q
from django.db.models.expressions import RawSQL
from numpy.typing import NDArray

from benchmarks.audits import public_draws
from benchmarks.models import (
    Acceptance,
    AnswerScore,
    Benchmark,
    Board,
    Draw,
    Nomination,
    PackedLedger,
    Reference,
    Void,
)
from claims.bulk import Field, Hex, Instant, batches, raw_batches
from claims.models import (
    Agent,
    Claim,
    DuplicateRuling,
    Hide,
    LedgerRow,
    Organisation,
    Redaction,
    Response,
)
from claims.models.ledger import LedgerQuerySet
from claims.times import MICROSECOND, to_microseconds
from scoring.arrays import Ints
from scoring.engine.ledger import REPORTED, Contest, Ledger
from scoring.engine.ratings import NEVER
from scoring.engine.results import MODEL_VERSION
from scoring.engine.snapshot import Columns, Converter, Numbering, Rules

Pair = tuple[str, str]

# All that scores depend on: tables, by the names that exports give them, and their columns.
TABLES: dict[str, tuple[type[LedgerRow], str]] = {
    "claims": (Claim, "id agent organisation created_at replaces reach tags language"),
    "responses": (
        Response,
        "claim agent organisation created_at released_at "
        "truthiness check_worthy importance better_option",
    ),
    "duplicate_rulings": (DuplicateRuling, "claim original duplicate released_at"),
    "nominations": (Nomination, "claim benchmark released_at"),
    "acceptances": (Acceptance, "claim benchmark released_at answer_by"),
    "voids": (Void, "claim benchmark void_agent released_at"),
    "references": (
        Reference,
        "claim benchmark agent created_at released_at published_at truthiness",
    ),
    "answer_scores": (AnswerScore, "claim benchmark answered_by released_at judge scores"),
    "hides": (Hide, "target agent released_at"),
    "redactions": (Redaction, "target released_at"),
}
# Only an audit reads these of a response, and a million rows of them take time.
DETAILS = ("verdict", *REPORTED)
INPUTS = [model for model, _ in TABLES.values()]
# A benchmark's rows are packed again once this many, and a twentieth of them, are not.
PACK_FROM = 5_000
NUMERIC = {"FloatField": float, "PositiveIntegerField": float, "BooleanField": bool}


class Column:
    """One column of a table, as NumPy arrays.

    Times and numbers are held as they are. Any other cell, such as an id, is held as the number
    that `keys` gives it.
    """

    def __init__(self, field: Field) -> None:
        self.name, self.type = field.name, field.get_internal_type()
        self.is_id = self.type == "UUIDField" or field.related_model is Claim
        self.keys: dict[Any, int] = Numbering()
        self.parts = [self.convert(())]

    def selected(self) -> Any:
        if self.type == "DateTimeField":
            return Instant(self.name)
        return Hex(self.name) if self.is_id else self.name

    def convert(self, cells: Sequence[Any]) -> NDArray[Any]:
        if self.type == "DateTimeField":
            times = np.array(cells, dtype="datetime64[us]")
            return np.where(np.isnat(times), NEVER, times.astype(np.int64))
        if dtype := NUMERIC.get(self.type):
            return np.array(cells, dtype)
        return np.array([self.keys[cell] for cell in cells], np.int32)

    def read(self, convert: Converter | None) -> NDArray[Any]:
        held = np.concatenate(self.parts)
        if held.dtype != np.int32:
            return held
        keys = list(self.keys)
        return (convert(keys) if convert else np.array(keys, object))[held]


class Labels(NamedTuple):
    """The numbers of the claims that have each tag, and that are in each language."""

    tags: dict[str, Ints]
    languages: dict[str, Ints]


class Database:
    """The rows released by an instant, with those of the benchmarks given, held as columns.

    It is a `scoring.engine.snapshot.Source`. Claims' ids are in hex.
    """

    def __init__(self, as_of: datetime, wanted: list[Benchmark]) -> None:
        self.as_of, self.wanted = as_of, wanted
        self.tables = {
            table: {name: Column(model._meta.get_field(name)) for name in names.split()}  # type: ignore[arg-type]
            for table, (model, names) in TABLES.items()
        }
        if any(benchmark.is_audited for benchmark in wanted):
            details = [field for field in Response._meta.fields if field.name in DETAILS]
            self.tables["responses"] |= {field.name: Column(field) for field in details}

    @classmethod
    def whole(cls, as_of: datetime, wanted: list[Benchmark]) -> Self:
        """Load the whole ledger."""
        database = cls(as_of, wanted)
        for table in TABLES:
            rows = database._released(table)
            # SQLite should read straight through, not hop by an index.
            if connection.vendor == "sqlite" and not rows.ordered:
                rows = rows.order_by(RawSQL("rowid", []))
            database._append(table, rows)
        return database

    @classmethod
    def of_claims(
        cls, as_of: datetime, wanted: list[Benchmark], claims: set[str], links: list[Pair]
    ) -> Self:
        """Load some claims, and all that they lead to by their own rows or by `links`."""
        database = cls(as_of, wanted)
        database._load_linked(claims, links)
        return database

    @classmethod
    def of_benchmark(cls, as_of: datetime, benchmark: Benchmark) -> Self:
        """Load a benchmark's candidates. A big one's older rows come from a packed copy.

        That copy is renewed here, once enough newer rows have come.
        """
        database = cls(as_of, [benchmark])
        nominations = benchmark.nominations.public(as_of)
        packed = PackedLedger.objects.filter(pk=benchmark.pk, layout=database._layout()).first()
        if packed:
            database._unpack(packed.data)
            nominations = nominations.filter(released_at__gt=packed.as_of)
        packed_rows = database._size()
        if packed:
            earlier = benchmark.nominations.public(packed.as_of)
            for table in TABLES.keys() - {"claims"}:
                later = database._released(table).filter(released_at__gt=packed.as_of)
                is_held = Q(Exists(earlier.filter(claim=OuterRef("claim")))) | Q(claim=None)
                database._append(table, later.filter(is_held))
        database._load(nominations.values("claim"))
        if database._size() - packed_rows >= max(PACK_FROM, packed_rows / 20):
            packing = {"as_of": as_of, "layout": database._layout(), "data": database._pack()}
            PackedLedger(benchmark=benchmark, **packing).save()
        database._load_linked(set(), [])
        return database

    @classmethod
    def of_board(cls, board: Board) -> Self:
        """Load what a published board was computed from. The packed copy may be too new."""
        database = cls(board.as_of, [board.benchmark])
        database._load(board.benchmark.nominations.public(board.as_of).values("claim"))
        database._load_linked(set(), [])
        return database

    def agents(self) -> Iterable[tuple[str, int, str]]:
        return Agent.objects.values_list("name", "id", "kind")

    def benchmarks(self) -> dict[int, Rules]:
        return {benchmark.pk: _rules(benchmark, self.as_of) for benchmark in self.wanted}

    def organisation_names(self, keys: Iterable[int]) -> list[str]:
        names = dict(Organisation.objects.values_list("id", "name"))
        return [names[key] for key in keys]

    def read(self, table: str, *plain: str, **converters: Converter) -> Columns:
        held = self._draws() if table == "draws" else self.tables[table]
        return {name: held[name].read(converters.get(name)) for name in (*plain, *converters)}

    def labels(self, numbered: Converter) -> "Labels":
        """Sort the claims, by their numbers, under their tags and their languages."""
        numbers = self.read("claims", id=numbered)["id"]
        claims = self.tables["claims"]
        return Labels(
            tags=_members(claims["tags"], numbers, json.loads),
            languages=_members(claims["language"], numbers, _with_broader),
        )

    def _draws(self) -> dict[str, Column]:
        """The draw of the claims that it holds. Draws can change, so they are never packed."""
        columns = {
            "benchmark": Column(Draw.benchmark.field),
            "claim": Column(Draw.claim.field),
            "passed_over_by": Column(Reference.agent.field),
        }
        audited = [benchmark for benchmark in self.wanted if benchmark.is_audited]
        draws = public_draws(self.as_of).filter(benchmark__in=audited)
        held = self.tables["claims"]["id"].keys
        listed = draws.values_list("benchmark", Hex("claim"), "passed_over_by")
        rows = [
            (benchmark, claim, referee) for benchmark, claim, referee in listed if claim in held
        ]
        for column, cells in zip(columns.values(), zip(*rows, strict=True), strict=False):
            column.parts.append(column.convert(cells))
        return columns

    def _released(self, table: str) -> models.QuerySet[Any]:
        model, _ = TABLES[table]
        rows = about_claims(model).public(self.as_of)
        if model in (Nomination, Acceptance, Void, AnswerScore):
            return rows.filter(benchmark__in=self.wanted)
        return rows.order_by("created_at", "id") if model is DuplicateRuling else rows

    def _append(self, table: str, rows: models.QuerySet[Any]) -> None:
        held = self.tables[table].values()
        for batch in raw_batches(rows.values_list(*(column.selected() for column in held))):
            for column, cells in zip(held, zip(*batch, strict=True), strict=True):
                column.parts.append(column.convert(cells))

    def _load(self, claims: Any) -> None:
        """Load every row about these claims, none of which may be held yet."""
        special = {"claims": Q(id__in=claims), "voids": Q(claim__in=claims) | Q(claim=None)}
        for table in TABLES:
            about = special.get(table, Q(claim__in=claims))
            self._append(table, self._released(table).filter(about))

    def _load_linked(self, claims: set[str], links: list[Pair]) -> None:
        """Duplicates and corrections are judged in pairs, so a claim brings those that it names."""
        # Asked for those that are not null, SQLite would read every claim.
        corrections = Claim.objects.public(self.as_of).filter(replaces__gte=UUID(int=0))
        pairs = [*links, *pairs_of(corrections, "id", "replaces")]
        held = self.tables["claims"]["id"].keys
        naming = (
            self.tables["responses"]["better_option"],
            self.tables["duplicate_rulings"]["original"],
        )
        while True:
            claims = claims.union(*(column.keys for column in naming))
            claims.update(*(pair for pair in pairs if pair[0] in held or pair[1] in held))
            if not (missing := [claim for claim in claims if claim and claim not in held]):
                return
            for ids in batches(missing):
                self._load(ids)
            assert all(claim in held for claim in missing)

    def _size(self) -> int:
        firsts = (next(iter(table.values())) for table in self.tables.values())
        return sum(len(part) for column in firsts for part in column.parts)

    def _columns(self) -> list[Column]:
        return [column for table in self.tables.values() for column in table.values()]

    def _layout(self) -> str:
        """Name the columns by a hash. A packed copy with other columns is not used."""
        names = [column.name for column in self._columns()]
        return hashlib.sha256(repr(names).encode()).hexdigest()

    def _pack(self) -> bytes:
        file = io.BytesIO()
        for column in self._columns():
            np.save(file, np.concatenate(column.parts))
            np.save(file, np.frombuffer(json.dumps(list(column.keys)).encode(), np.uint8))
        return file.getvalue()

    def _unpack(self, data: bytes | memoryview) -> None:
        file = io.BytesIO(data)
        for column in self._columns():
            column.parts = [np.load(file)]
            keys = json.loads(np.load(file).tobytes())
            column.keys = Numbering((key, number) for number, key in enumerate(keys))


def _members(
    column: Column, numbers: Ints, labels_of: Callable[[str], list[str]]
) -> dict[str, Ints]:
    """List the claims under each label. Each distinct cell is read only once."""
    cells = np.concatenate(column.parts)
    ends = np.cumsum(np.bincount(cells, minlength=len(column.keys)))
    groups = np.split(numbers[np.argsort(cells)], ends)[:-1]
    parts = defaultdict(list)
    for cell, claims in zip(column.keys, groups, strict=True):
        for label in labels_of(cell):
            parts[label].append(claims)
    return {label: np.sort(np.concatenate(claims)) for label, claims in parts.items()}


def _with_broader(language: str) -> list[str]:
    """List a language tag and its broader ones, in lower case: `zh-Hant` gives zh and zh-hant."""
    subtags = language.lower().split("-") if language else []
    return ["-".join(subtags[: length + 1]) for length in range(len(subtags))]


def about_claims(model: type[LedgerRow]) -> LedgerQuerySet[Any]:
    """The rows that scores depend on. Hides and redactions of claims are given a `claim` too."""
    rows: LedgerQuerySet[Any] = model.objects.all()
    if model in (Hide, Redaction):
        return rows.filter(target_type="claim").annotate(claim=F("target"))
    return rows


def pairs_of(rows: models.QuerySet[Any], *fields: str) -> list[Pair]:
    """Two columns of claims' ids, in hex."""
    return list(rows.values_list(*map(Hex, fields)))


def claims_with_news(since: datetime, as_of: datetime) -> set[str]:
    """Find the claims that any row released between the two instants is about."""
    claims: set[str] = set()
    for model in INPUTS:
        rows = about_claims(model).released_between(since, as_of)
        claims.update(rows.values_list(Hex("id" if model is Claim else "claim"), flat=True))
    return set(filter(None, claims))


def _rules(benchmark: Benchmark, as_of: datetime) -> Rules:
    return Rules(
        slug=benchmark.slug,
        closes_at=to_microseconds(benchmark.closes_at),
        tick=benchmark.tick // MICROSECOND,
        as_of=to_microseconds(benchmark.finalised_at or as_of),
        referee_organisations=[referee.organisation_id for referee in benchmark.referees.all()],
        entrants=list(benchmark.entrants()),
        headline=benchmark.headline,
        judge=benchmark.judge,
    )


def digest_inputs(ledger: Ledger, contest: Contest) -> str:
    """Make a hash that changes whenever a benchmark's outcome might.

    The ledger only grows, so counting its rows is enough.
    """
    candidate = contest.nominated_at < NEVER
    selections = (
        candidate[ledger.truth.claim] & (ledger.truth.made_at < contest.closes_at),
        candidate[ledger.votes.claim] & (ledger.votes.made_at < contest.closes_at),
        candidate,
        contest.accepted_at < NEVER,
        contest.void_claims,
        contest.void_agents,
        ledger.replaces >= 0,
    )
    counts = [len(ledger.rulings), len(contest.uninvited)]
    counts += [int(np.count_nonzero(selected)) for selected in selections]
    if audit := contest.audit:
        ended = np.count_nonzero(contest.accepted_at + audit.answer_window <= audit.as_of)
        counts += [int(ended), len(audit.references), len(audit.referee_organisations)]
        counts.append(len(audit.fact_checks.verdicts) if audit.fact_checks else 0)
        counts.append(len(audit.own_scores.claim) if audit.own_scores else 0)
        counts.append(int(np.count_nonzero(candidate & (audit.passed_over_by >= 0))))
        counts.append(int(np.count_nonzero(candidate & (audit.withdrawn_at < NEVER))))
        copyable = audit.revealed_at < contest.accepted_at + audit.answer_window
        counts.append(int(np.count_nonzero(copyable & (contest.accepted_at < NEVER))))
    if audit and ledger.details:
        detailed = ledger.details.answers
        in_time = candidate[detailed.claim] & (detailed.made_at < contest.closes_at)
        counts.append(int(np.count_nonzero(in_time)))
    headline = audit and audit.headline
    inputs = [MODEL_VERSION, contest.closes_at, contest.tick, headline, *counts]
    return hashlib.sha256(repr(inputs).encode()).hexdigest()
