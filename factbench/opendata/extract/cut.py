"""Takes a consistent cut of the site and writes it to a folder, without holding the site up."""

import io
import pickle
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings

from benchmarks.models import Benchmark
from benchmarks.services.rescore import scores_held
from claims.errors import Busy
from claims.locks import watermark
from claims.models import Redaction
from factbench.opendata.extract.rows import (
    Scope,
    ledger_rows,
    packed_points,
    points,
    published_boards,
    release_with,
    small_tables,
    streaming,
)
from factbench.opendata.models import Export, data_page_url
from factbench.opendata.package import tables
from factbench.opendata.package.formats import Values, batches, csv_header, in_batches
from factbench.opendata.package.manifest import About, Digest
from factbench.opendata.package.reader import Package
from factbench.opendata.package.tables import Table
from factbench.opendata.package.writer import write_package
from scoring.engine.results import MODEL_VERSION

Spool = Callable[[Iterable[Any]], Iterator[Any]]
Copied = dict[Table, Iterable[Values]]

HOLDS = 3
WATERMARK_TRIES = 30


class Cut(NamedTuple):
    """An export that has been written to a folder, and is not yet published."""

    folder: Path
    about: About
    scope: Scope
    digests: dict[str, Digest]


def write_cut(workspace: Path, benchmark: Benchmark | None, *, progress: bool = False) -> Cut:
    """Write the whole site as it is now, or a final benchmark, to a new folder in `workspace`."""
    with ExitStack() as files:
        spool = partial(_spool, workspace, files)
        if benchmark:
            board = benchmark.boards.filter(current=True, final=True)[0]
            scope = Scope(board.as_of, redacted_through=_watermark(), benchmark=benchmark)
            model_version = board.model_version
            copied = _copy_scores(scope, spool)
        else:
            model_version = MODEL_VERSION
            scope, copied = _copy_held_scores(spool)
        about = _about(scope.as_of, model_version, benchmark)
        folder = _new_folder(workspace)

        def rows(table: Table) -> Iterable[Values]:
            return copied[table] if table in copied else ledger_rows(scope, table)

        with streaming():
            digests = write_package(folder, about, rows, progress=progress)
    return with_redactions(Cut(folder, about, scope, digests), workspace)


def is_up_to_date(export: Export) -> bool:
    """Whether its files are all there, and a new export of the site would only repeat them."""
    with scores_held() as as_of, streaming():
        if export.about != _about(as_of, MODEL_VERSION):
            return False
        # The tables that can change while the ledger does not.
        small = small_tables(Scope(as_of, as_of), [])
        for table in (tables.AGENTS, tables.SIGNING_KEYS, tables.BENCHMARKS):
            lines = (batch.csv() for batch in batches(table, small[table]))
            digest = Digest.of(io.BytesIO(csv_header(table) + b"".join(lines)))
            if export.file(table.file) != {"name": table.file, **digest._asdict()}:
                return False
    return all((export.folder / file["name"]).exists() for file in export.files)


def with_redactions(cut: Cut, workspace: Path) -> Cut:
    """The cut itself or, if words in it have since been redacted, a copy without them."""
    while True:
        scope = replace(cut.scope, redacted_through=_watermark())
        if not scope.redacted_since(cut.scope.redacted_through):
            return cut._replace(scope=scope)
        folder = _new_folder(workspace)
        digests = _write_redacted(Package(cut.folder), scope, folder)
        if cut.folder.parent == workspace:
            shutil.rmtree(cut.folder)
        cut = Cut(folder, cut.about, scope, digests)


def _about(as_of: datetime, model_version: str, benchmark: Benchmark | None = None) -> About:
    return About(
        as_of=as_of,
        model_version=model_version,
        release=release_with(model_version),
        licence=settings.FACTBENCH_DATA_LICENCE,
        homepage=data_page_url(),
        benchmark=benchmark.slug if benchmark else None,
    )


def _copy_held_scores(spool: Spool) -> tuple[Scope, Copied]:
    for _ in range(HOLDS):
        with scores_held() as as_of:
            scope = Scope(as_of, redacted_through=as_of)
            copied = _copy_scores(scope, spool)
        # The hold stops scoring, but not staff, and the rules must be those of the scores.
        if not Benchmark.objects.filter(changed_at__gt=as_of).exists():
            return scope, copied
    raise Busy("A benchmark's rules keep changing. Try again shortly.")


def _copy_scores(scope: Scope, spool: Spool) -> Copied:
    boards = list(published_boards(scope))
    with streaming():
        copied: Copied = {
            table: chain.from_iterable(spool(in_batches(rows)))
            for table, rows in small_tables(scope, boards).items()
        }
    return copied | {tables.POINTS: points(spool(packed_points(boards)))}


def _spool(workspace: Path, files: ExitStack, items: Iterable[Any]) -> Iterator[Any]:
    """Copy the items to a temporary file now, and yield them from it later, one at a time."""
    file = files.enter_context(tempfile.TemporaryFile(dir=workspace))  # noqa: SIM115
    count = 0
    for item in items:
        pickle.dump(item, file)
        count += 1
    file.seek(0)
    return (pickle.load(file) for _ in range(count))


def _write_redacted(package: Package, scope: Scope, folder: Path) -> dict[str, Digest]:
    package.check_hashes()  # or new hashes would vouch for a damaged file
    targets = {str(target) for target in scope.rows(Redaction).values_list("target", flat=True)}

    def rows(table: Table) -> Iterator[Values]:
        if table is tables.REDACTIONS:
            yield from ledger_rows(scope, table)
            return
        for row in package.rows(table):
            if table.words and row["id"] in targets:
                row = table.redact(row)
            if table is not tables.SOURCES or row["claim"] not in targets:
                yield list(row.values())

    with streaming():
        return write_package(folder, package.about, rows)


def _new_folder(workspace: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=workspace))
    shutil.copymode(workspace, folder)  # mkdtemp's would shut out a web server's user
    return folder


def _watermark() -> datetime:
    """Wait patiently for a watermark, since giving up would throw away all that is written."""
    for _ in range(WATERMARK_TRIES):
        with suppress(Busy):
            return watermark()
        time.sleep(1)
    return watermark()
