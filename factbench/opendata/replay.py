"""An export's files, as a source of the engine's input. No Django."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claims.drafts import EFFORT, VERDICTS
from claims.errors import InputError
from claims.formats.cells import escape_cell, unescape_cell
from claims.times import to_microseconds
from factbench.opendata.package import columns, tables
from factbench.opendata.package.columns import numbered, numbers, texts, times
from factbench.opendata.package.reader import Package, place
from factbench.opendata.package.tables import Row
from scoring.arrays import Ints
from scoring.engine.ratings import NEVER, SECOND
from scoring.engine.snapshot import Columns, Converter, Rules, Snapshot, read_snapshot

_PLAIN = columns.CONVERTERS | {columns.ID: texts, columns.NUMBER: columns.fractions}


@dataclass(frozen=True)
class Replay(Snapshot):
    claims: list[Row]  # by number: `id`, `text`, `tags`, `sources` and the rest, as in the API


def read_replay(path: Path) -> Replay:
    """Read the engine's input, and the claims' words, from an export's folder or ZIP file."""
    package = Package(path)
    rows = {row["id"] or "": row for row in package.rows(tables.CLAIMS)}
    package.arrays(tables.SOURCES, claim=numbered(rows))  # refuses a source of no claim
    sources, snapshot = package.sources_by_claim(), read_snapshot(Files(package))
    claims = [rows[id_] | {"sources": sources[id_]} for id_ in snapshot.claim_ids]
    return Replay(**vars(snapshot), claims=claims)


@dataclass(frozen=True)
class Files:
    """An export as a `scoring.engine.snapshot.Source`. Its keys are cells, as written."""

    package: Package

    def agents(self) -> Iterable[tuple[str, str, str]]:
        kinds = {row["name"] or "": row["kind"] for row in self.package.rows(tables.AGENTS)}
        return [(name, escape_cell(name), kind) for name, kind in kinds.items()]

    def benchmarks(self) -> dict[str, Rules]:
        as_of = to_microseconds(self.package.about.as_of)
        rules = self.package.arrays(
            tables.BENCHMARKS,
            slug=texts,
            closes_at=times,
            tick_seconds=_spans,
            finalised_at=lambda cells: np.minimum(_ends(cells), as_of),
            referee_organisations=_keys,
            entrants=_keys,
            headline=texts,
            judge=texts,
        )
        # The columns above are in the order of the fields of Rules, whose first is the slug.
        rows = zip(*(column.tolist() for column in rules.values()), strict=True)
        return {row[0]: Rules(*row) for row in rows}

    def organisation_names(self, keys: Iterable[str]) -> list[str]:
        return [unescape_cell(key) for key in keys]

    def read(self, table: str, *plain: str, **converters: Converter) -> Columns:
        described = tables.BY_NAME[table]
        converters |= {c.name: _PLAIN[c.kind] for c in described.columns if c.name in plain}
        converters |= {name: numbers for name in EFFORT if name in plain}
        converters |= {name: _ends for name in ("answer_by", "published_at") if name in plain}
        if "truthiness" not in plain:
            return self.package.arrays(described, **converters)
        converters["verdict"] = numbered(VERDICTS, optional=True)
        rows = self.package.arrays(described, **converters)
        verdict, value = rows["verdict"], rows["truthiness"]
        fits = np.select(
            [verdict == VERDICTS.index(word) for word in ("true", "false", "partial")],
            [value == 1, value == 0, value >= 0],
            np.isnan(value),
        )
        if not fits.all():
            where = place(described, int(fits.argmin()))
            raise InputError(f"{where}: the verdict and the truthiness disagree.")
        return rows


def _ends(cells: Sequence[str]) -> Ints:
    """Read times, with NEVER for an empty cell."""
    filled = [index for index, cell in enumerate(cells) if cell]
    ends = np.full(len(cells), NEVER)
    ends[filled] = times([cells[index] for index in filled])
    return ends


def _keys(cells: Sequence[str]) -> NDArray[Any]:
    """A list of keys for each JSON list of names."""
    lists = (list(map(escape_cell, columns.LIST.read(cell))) for cell in cells)
    return np.fromiter(lists, object, len(cells))


def _spans(cells: Sequence[str]) -> Ints:
    seconds = numbers(cells)
    if not ((seconds >= 1 / SECOND) & (seconds < NEVER / SECOND)).all():
        raise ValueError("no span")
    return np.rint(seconds * SECOND).astype(np.int64)
