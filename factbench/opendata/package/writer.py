"""Writes an export's folder: each table in three formats, the manifest and the archive."""

import json
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from tqdm import tqdm

from factbench.opendata.package import manifest
from factbench.opendata.package.dataset import write_dataset
from factbench.opendata.package.evaluation import write_evaluation
from factbench.opendata.package.formats import Batch, Values, batches, new_database, write_table
from factbench.opendata.package.manifest import ARCHIVE, DATABASE, DATASET, MANIFEST, About, Digest
from factbench.opendata.package.reader import Package
from factbench.opendata.package.tables import Table

COMPRESSION = 2  # a third of the default's time, for a tenth more space


def write_package(
    folder: Path, about: About, rows: Callable[[Table], Iterable[Values]], *, progress: bool = False
) -> dict[str, Digest]:
    """Fill an empty folder. The manifest comes last, so a folder that has one is whole."""
    bar = tqdm(unit=" rows", unit_scale=True, leave=False, disable=None if progress else True)
    finishing: dict[str, Future[Digest]] = {}
    with ThreadPoolExecutor() as pool:

        def finish(*names: str) -> None:  # while the next file is written
            finishing.update((name, pool.submit(_finish, folder / name)) for name in names)

        def inserted(table: Table) -> Iterator[Batch]:
            for batch in batches(table, rows(table)):
                batch.insert(database)
                bar.update(batch.size)
                yield batch

        with bar, new_database(folder / DATABASE, about.tables) as database:
            for table in about.tables:
                bar.set_description(table.name)
                write_table(folder, table, inserted(table))
                finish(table.file, table.json_file)
        finish(DATABASE)
        derived, credits = write_dataset(folder, about)
        derived += write_evaluation(folder, about)
        finish(*derived)
    names = [*(t.file for t in about.tables), *(t.json_file for t in about.tables), DATABASE]
    digests = {name: finishing[name].result() for name in (*names, *derived)}
    described = json.dumps(manifest.describe(about, digests, credits), ensure_ascii=False, indent=2)
    (folder / MANIFEST).write_bytes(f"{described}\n".encode())
    return {MANIFEST: _finish(folder / MANIFEST)} | digests


def write_archive(folder: Path, about: About) -> Digest:
    """Zip all that `verify` and `load_dataset` need, so that it is one download."""
    moment = about.as_of.timestamp()
    with zipfile.ZipFile(
        folder / ARCHIVE, "w", zipfile.ZIP_DEFLATED, compresslevel=COMPRESSION
    ) as archive:
        derived = (name for name in DATASET if (folder / name).exists())
        for name in (MANIFEST, *(table.file for table in about.tables), *derived):
            os.utime(folder / name, (moment, moment))  # so that the same data gives the same bytes
            archive.write(folder / name, name)
    return _finish(folder / ARCHIVE)


def write_copy(package: Package, name: str, folder: Path) -> None:
    """Make one of a package's JSON Lines or SQLite files again, from its CSV files."""
    if name == DATABASE:
        with new_database(folder / name, package.tables) as database:
            for table in package.tables:
                for batch in batches(table, package.values(table)):
                    batch.insert(database)
        return
    [table] = [table for table in package.tables if table.json_file == name]
    with (folder / name).open("wb") as lines:
        lines.writelines(batch.json_lines() for batch in batches(table, package.values(table)))


def _finish(path: Path) -> Digest:
    """Make sure that the file is on the disk, and hash it."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
        return Digest.of(file)
