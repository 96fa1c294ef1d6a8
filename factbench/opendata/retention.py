"""Keeps the exports within three times the newest one's space, and serves what is left of each.

An older nightly export is first cut down to its ZIP file, from which every other file can be made
again. Later it is retired, since each export holds all the ledger rows of those before it.
"""

import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import IO

from claims.locks import exclusive
from factbench.opendata.models import Export, exports_folder
from factbench.opendata.package.manifest import ARCHIVE, MANIFEST
from factbench.opendata.package.reader import Package
from factbench.opendata.package.writer import write_copy

SPACE = 3  # times the newest export's


def make_room() -> None:
    """Cut down and then retire old exports, oldest first, until the rest fit.

    Final packages, and the first export of each month, stay whatever they take.
    """
    exports = list(Export.objects.kept().filter(permanent=False).order_by("created_at", "id"))
    if not (nightly := [export for export in exports if not export.benchmark_id]):
        return
    *older, newest = nightly
    steps = [(_keep_only_archive, export) for export in older]
    steps += [(_retire, export) for export in older if not export.is_citable]
    excess = sum(map(_size, exports)) - SPACE * sum(file["bytes"] for file in newest.files)
    for step, export in steps:
        if excess <= 0:
            break
        excess -= _size(export)
        step(export)
        excess += _size(export)


def open_file(export: Export, name: str) -> IO[bytes]:
    """Open one of an export's files, making it again if only the archive is left.

    Raises Busy while another is being made.
    """
    if name == ARCHIVE or (export.folder / MANIFEST).exists():
        return (export.folder / name).open("rb")
    with zipfile.ZipFile(export.folder / ARCHIVE) as archive:  # an open member keeps it open
        if name in archive.namelist():
            return archive.open(name)
    with exclusive("conversion"), tempfile.TemporaryDirectory() as scratch:
        write_copy(Package(export.folder), name, Path(scratch))
        unnamed = tempfile.TemporaryFile()  # noqa: SIM115
        with Path(scratch, name).open("rb") as made:
            shutil.copyfileobj(made, unnamed)
    unnamed.seek(0)
    return unnamed


def remove_replaced_folders() -> None:
    """Remove any folder of a retired export or an earlier revision that a killed run left."""
    names = {path.name for path in exports_folder().glob("*")}
    stems = {name.partition(".")[0] for name in names}
    for export in Export.objects.filter(name__in=stems).defer("files"):
        last_replaced = export.revision if export.retired else export.revision - 1
        for revision in range(1, last_replaced + 1):
            shutil.rmtree(Export(name=export.name, revision=revision).folder, ignore_errors=True)


def _keep_only_archive(export: Export) -> None:
    if not (export.folder / ARCHIVE).exists():
        return
    # The manifest goes first, since a folder that has one is taken to be whole.
    (export.folder / MANIFEST).unlink(missing_ok=True)
    for file in export.files:
        if file["name"] != ARCHIVE:
            (export.folder / file["name"]).unlink(missing_ok=True)


def _retire(export: Export) -> None:
    export.retired, export.files = True, []
    export.save(update_fields=["retired", "files"])
    shutil.rmtree(export.folder, ignore_errors=True)


def _size(export: Export) -> int:
    return sum(path.stat().st_size for path in export.folder.glob("*"))
