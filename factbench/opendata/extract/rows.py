"""Which of the database's rows an export holds, streamed as its tables."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from itertools import chain, repeat
from typing import Any
from uuid import UUID

import numpy as np
from django.db import connection, transaction
from django.db.models import Exists, FloatField, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Cast, Coalesce

from benchmarks import accuracy, packed
from benchmarks.audits import public_draws
from benchmarks.models import (
    Acceptance,
    AccuracyBoard,
    AnswerScore,
    Benchmark,
    Board,
    EarlyBoard,
    Extension,
    Nomination,
    Reference,
    Standing,
    StoredScorecard,
    Void,
)
from claims.bulk import Hex, Instant
from claims.models import (
    HOUSE,
    Agent,
    Annotation,
    Claim,
    DuplicateRuling,
    Hide,
    LedgerRow,
    Organisation,
    Redaction,
    Response,
    SigningKey,
    ledger_models,
)
from factbench.opendata.models import Export
from factbench.opendata.package import tables
from factbench.opendata.package.columns import DATE, ID, LIST, OBJECT, TIME, WORD, Kind
from factbench.opendata.package.formats import BATCH, Values
from factbench.opendata.package.manifest import spell_time
from factbench.opendata.package.tables import Table
from scoring.engine.results import MODEL_VERSION, STATUSES


@dataclass(frozen=True)
class Scope:
    """All that was public at `as_of`, or a benchmark's part of it, and its later redactions."""

    as_of: datetime
    redacted_through: datetime
    benchmark: Benchmark | None = None

    def rows(self, model: type[LedgerRow]) -> QuerySet[Any]:
        if model is Redaction or (model is Hide and self.benchmark):
            return self._about_rows_held(model, self._chained)
        rows: QuerySet[Any] = model.objects.public(self.as_of)
        if self.benchmark is None:
            return rows
        if model in (Nomination, Acceptance, Void, Extension, AnswerScore):
            return rows.filter(benchmark=self.benchmark)
        if model is Claim:
            return rows.filter(self._named_claims())
        if model is Response:
            rows = rows.filter(created_at__lt=self.benchmark.closes_at)
        # Another benchmark's reference matters too: ratings made once it is public earn nothing.
        assert model in (Response, Annotation, DuplicateRuling, Reference), model
        return rows.filter(claim__in=self._candidates())

    def agents(self) -> QuerySet[Agent]:
        if self.benchmark is None:
            return Agent.objects.all()
        named = Q(name=HOUSE) | Q(id__in=self.rows(Void).values("void_agent"))
        named |= Q(id__in=self.benchmark.referees.values("agent"))
        for model in ledger_models():
            named |= Q(id__in=self.rows(model).values("agent"))
        return Agent.objects.filter(named)

    def redacted_since(self, moment: datetime) -> bool:
        later = Q(released_at__gt=moment)
        anywhere = Redaction.objects.public(self.redacted_through).filter(later)
        return anywhere.exists() and self.rows(Redaction).filter(later).exists()

    def _candidates(self) -> QuerySet[Any]:
        """The ids of every version of the benchmark's candidates."""
        return Claim.objects.versions_of(self.rows(Nomination).values("claim")).values("id")

    def _named_claims(self) -> Q:
        """Every version of the candidates, and of the claims that they may be duplicates of."""
        named = Claim.objects.filter(
            Q(id__in=self.rows(Nomination).values("claim"))
            | Q(id__in=self.rows(Response).exclude(better_option=None).values("better_option"))
            | Q(id__in=self.rows(DuplicateRuling).values("original"))
        )
        return Q(first_version__in=named.values("first_version"))

    def _public(self, model: type[LedgerRow]) -> QuerySet[Any]:
        return model.objects.public(self.redacted_through if model is Redaction else self.as_of)

    def _about_rows_held(self, model: type[LedgerRow], chained: list[UUID]) -> QuerySet[Any]:
        """The hides or redactions whose targets the export holds, with the `chained` ones."""
        held = Q(id__in=chained)
        for other in ledger_models():
            if other is not Redaction and (other is not Hide or self.benchmark is None):
                target = self.rows(other).filter(id=OuterRef("target"))
                held |= Q(Exists(target), target_type=other._meta.model_name)
        return self._public(model).filter(held)

    @cached_property
    def _chained(self) -> list[UUID]:
        """The hides and redactions that belong here because their target is one that does."""
        models: list[type[LedgerRow]] = [Hide, Redaction] if self.benchmark else [Redaction]
        types = [model._meta.model_name for model in models]
        chains = [self._public(model).filter(target_type__in=types) for model in models]
        links = [link for rows in chains for link in rows.values_list("id", "target")]
        if not links:
            return []
        held = {
            row
            for model in models
            for row in self._about_rows_held(model, []).values_list("id", flat=True)
        }
        while more := {row for row, target in links if target in held} - held:
            held |= more
        return [row for row, _ in links if row in held]


# Where the database has a key, an export has a name.
NAMES = {name: f"{name}__name" for name in ("agent", "void_agent", "answered_by", "organisation")}


def select(table: Table, query: QuerySet[Any], **sources: Any) -> Iterator[Values]:
    """Stream a query as a table's rows.

    A column comes from the field of its name, unless `NAMES` or `sources` says otherwise.
    """
    fields = []
    for column in table.columns:
        source = (NAMES | sources).get(column.name, column.name)
        if column.kind is ID:
            source = Hex(source)
        elif column.kind is TIME:
            source = Instant(source)
        fields.append(source)
    tidiers = [_TIDIERS.get(column.kind, tuple) for column in table.columns]
    for batch in _stream(query.values_list(*fields), BATCH):
        columns = zip(tidiers, zip(*batch, strict=True), strict=True)
        yield from zip(*(tidy(column) for tidy, column in columns), strict=True)


def streaming() -> AbstractContextManager[Any]:
    """Open the block to read rows in. Behind a pooler, PostgreSQL's cursors need a transaction."""
    return transaction.atomic() if connection.vendor == "postgresql" else nullcontext()


def _stream(query: QuerySet[Any, Any], size: int) -> Iterable[list[Any]]:
    """Batches of rows as the driver gives them, with only one in memory."""
    compiler = query.query.get_compiler(query.db)
    return compiler.execute_sql(chunked_fetch=True, chunk_size=size) or ()


def spell_ids(column: Values) -> list[Any]:
    """Put the hyphens into ids that are in hex, which is quicker than making UUIDs of them."""
    return [f"{h[:8]}-{h[8:12]}-{h[12:16]}-{h[16:20]}-{h[20:]}" if h else h for h in column]


def spell_times(column: Any) -> list[Any]:
    spelt = np.datetime_as_string(np.array(column, "datetime64[us]"), timezone="UTC")
    return [None if text == "NaT" else text for text in spelt.tolist()]


_TIDIERS: dict[Kind, Callable[[Values], Values]] = {
    ID: spell_ids,
    TIME: spell_times,
    DATE: lambda column: [day and day.isoformat() for day in column],
    WORD: lambda column: [word or None for word in column],
    LIST: lambda column: list(map(json.loads, column)),
    OBJECT: lambda column: list(map(json.loads, column)),
}


# The ledger's tables. Released rows never change, so they are read with no lock held.


MODELS: dict[Table, type[LedgerRow]] = {
    tables.CLAIMS: Claim,
    tables.RESPONSES: Response,
    tables.ANNOTATIONS: Annotation,
    tables.HIDES: Hide,
    tables.REDACTIONS: Redaction,
    tables.DUPLICATE_RULINGS: DuplicateRuling,
    tables.NOMINATIONS: Nomination,
    tables.ACCEPTANCES: Acceptance,
    tables.VOIDS: Void,
    tables.EXTENSIONS: Extension,
    tables.REFERENCES: Reference,
    tables.ANSWER_SCORES: AnswerScore,
}
CLAIMS_AT_ONCE = 50  # one claim's sources can run to a megabyte


def ledger_rows(scope: Scope, table: Table) -> Iterator[Values]:
    if table is tables.SOURCES:
        return _sources(scope)
    rows = scope.rows(MODELS[table]).order_by("created_at", "id")
    hides = Hide.objects.public(scope.as_of).filter(target=OuterRef("id"))
    return select(table, rows, benchmark="benchmark__slug", hidden=Exists(hides))


def _sources(scope: Scope) -> Iterator[Values]:
    claims = scope.rows(Claim).exclude(sources=[]).order_by("created_at", "id")
    batches = _stream(claims.values_list("id", "sources"), CLAIMS_AT_ONCE)
    for claim, sources in chain.from_iterable(batches):
        for position, source in enumerate(json.loads(sources), start=1):
            at = source["published_at"] and datetime.fromisoformat(source["published_at"])
            words = source["url"], source["quote"], source["speaker"]
            yield str(UUID(str(claim))), position, *words, at and spell_time(at.astimezone(UTC))


# The tables that change: scores, agents, keys and benchmarks. Read them while scores are held.


def published_boards(scope: Scope) -> QuerySet[Board]:
    boards = Board.objects.published().select_related("benchmark", "computed_by")
    if scope.benchmark:
        boards = boards.filter(benchmark=scope.benchmark)
    return boards.order_by("benchmark_id", "-kind")


def release_with(model_version: str) -> str:
    """A release that has this model: this one, or the last to export with it. Blank if unknown."""
    if model_version == MODEL_VERSION:
        return version("factbench")
    earlier = Export.objects.filter(model_version=model_version).exclude(release="").first()
    return earlier.release if earlier else ""


def small_tables(scope: Scope, boards: list[Board]) -> dict[Table, Iterable[Values]]:
    """Give the rows of every table that can change, except the points."""
    keys = SigningKey.objects.filter(agent__in=scope.agents()).order_by("created_at", "id")
    benchmarks = [scope.benchmark] if scope.benchmark else Benchmark.objects.order_by("id")
    audits = AccuracyBoard.objects.filter(board__in=boards, tag="", language="", month="")
    audits = audits.select_related("board__benchmark").order_by("board__benchmark_id")
    early = EarlyBoard.objects.filter(board__in=boards).order_by("board__benchmark_id")
    rows: dict[Table, Iterable[Values]] = {
        tables.AUDITS: map(_audit, audits),
        tables.ACCURACY: (row for audit in audits for row in _accuracy(audit)),
        tables.BEFORE_FACT_CHECKERS: (row for board in early for row in _accuracy(board)),
        tables.AGENTS: _agents(scope),
        tables.SIGNING_KEYS: select(tables.SIGNING_KEYS, keys),
        tables.BENCHMARKS: (_benchmark(benchmark, scope) for benchmark in benchmarks),
        tables.DRAWS: _draws(scope),
        tables.BOARDS: map(_board, boards),
        tables.BOARD_CONSENSUS: (row for board in boards for row in _board_consensus(board)),
        tables.LEADERBOARDS: (row for board in boards for row in _standings(board)),
    }
    return rows if scope.benchmark else rows | {tables.CONSENSUS: _consensus(scope)}


def packed_points(boards: list[Board]) -> Iterator[tuple[str, str, packed.Records]]:
    """Yield the boards' points still packed, which is quick. `points` spells them out later."""
    for board in boards:
        for records in packed.all_points(board):
            yield board.benchmark.slug, board.kind, records


def points(parts: Iterable[tuple[str, str, packed.Records]]) -> Iterator[Values]:
    names = dict(Agent.objects.values_list("id", "name"))
    for slug, kind, records in parts:
        columns = packed.point_columns(records)
        columns["claim"] = spell_ids([claim.hex() for claim in columns["claim"]])
        columns["agent"] = [names[agent] for agent in columns["agent"]]
        columns["made_at"] = spell_times(records["made_at"])
        yield from zip(repeat(slug), repeat(kind), *columns.values())


def _agents(scope: Scope) -> Iterator[Values]:
    figures: dict[str, object] = {name: f"general_skill__{name}" for name in tables.SKILL}
    figures["rating_count"] = Coalesce("general_skill__rating_count", 0)
    if scope.benchmark:
        figures = {name: Cast(Value(None), FloatField()) for name in figures}
    return select(tables.AGENTS, scope.agents().order_by("id"), **figures)


def _benchmark(benchmark: Benchmark, scope: Scope) -> Values:
    referees = benchmark.referees.select_related("agent", "organisation")
    entrants = Organisation.objects.filter(pk__in=benchmark.entrants())
    window = benchmark.answer_window
    special = {
        "state": str(benchmark.state_at(scope.as_of)),
        "opens_at": spell_time(benchmark.opens_at),
        "closes_at": spell_time(benchmark.closes_at),
        "finalised_at": benchmark.finalised_at and spell_time(benchmark.finalised_at),
        "tick_seconds": benchmark.tick.total_seconds(),
        "referees": [referee.agent.name for referee in referees],
        "referee_organisations": sorted({referee.organisation.name for referee in referees}),
        "answer_window_seconds": window and window.total_seconds(),
        "judging_seconds": benchmark.judging.total_seconds() if benchmark.is_audited else None,
        "entrants": sorted(entrants.values_list("name", flat=True)),
    }
    names = tables.BENCHMARKS.names
    return [special[name] if name in special else getattr(benchmark, name) for name in names]


def _draws(scope: Scope) -> Iterator[Values]:
    draws = public_draws(scope.as_of).order_by("benchmark_id", "lot")
    if scope.benchmark:
        draws = draws.filter(benchmark=scope.benchmark)
    referee = Subquery(Agent.objects.filter(id=OuterRef("passed_over_by")).values("name"))
    return select(tables.DRAWS, draws, benchmark="benchmark__slug", passed_over_by=referee)


def _consensus(scope: Scope) -> Iterator[Values]:
    sources = {name: f"consensus__{name}" for name in tables.CONSENSUS.names} | {
        "claim": "id",
        "status": Coalesce("consensus__status", Value("not_yet_evaluated")),
        "rating_count": Coalesce("consensus__rating_count", 0),
        "organisation_count": Coalesce("consensus__organisation_count", 0),
    }
    return select(tables.CONSENSUS, scope.rows(Claim).order_by("created_at", "id"), **sources)


def _board(board: Board) -> Values:
    cells = {
        "benchmark": board.benchmark.slug,
        "board": board.kind,
        "as_of": spell_time(board.as_of),
        "computed_by": board.computed_by.name,
        "model_version": board.model_version,
        "release": release_with(board.model_version) or None,
        "final": board.final,
    }
    return [cells[name] for name in tables.BOARDS.names]


def _board_consensus(board: Board) -> Iterator[Values]:
    records = packed.board_consensus(board)
    claims = spell_ids([claim.hex() for claim in records["claim"].tolist()])
    statuses = [STATUSES[status] for status in records["status"].tolist()]
    _benchmark, _kind, _claim, _status, *figure_names = tables.BOARD_CONSENSUS.names
    figures = [records[name].tolist() for name in figure_names]
    for row in zip(claims, statuses, *figures, strict=True):
        yield board.benchmark.slug, board.kind, *row


def _audit(audit: AccuracyBoard) -> Values:
    cells = audit.summary() | {"benchmark": audit.board.benchmark.slug}
    return [cells[name] for name in tables.AUDITS.names]


def _accuracy(audit: StoredScorecard) -> Iterator[Values]:
    for row in accuracy.rows(audit):
        row["benchmark"] = audit.board.benchmark.slug
        row["agent"], row["organisation"] = row["agent"].name, row["organisation"].name
        yield [row.get(name) for name in tables.ACCURACY.names]


def _standings(board: Board) -> Iterator[Values]:
    standings = Standing.objects.filter(board=board).order_by("position")
    slug, kind = Value(board.benchmark.slug), Value(board.kind)
    return select(tables.LEADERBOARDS, standings, benchmark=slug, board=kind)
