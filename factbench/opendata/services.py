"""Publishing and reissuing exports. Each is built in a hidden folder, and appears whole."""

import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from uuid import uuid4

from celery import shared_task
from django.core.cache import cache
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from benchmarks.models import Benchmark
from claims.errors import Busy, InputError
from claims.locks import INSTANT, exclusive
from claims.models import Redaction
from claims.times import midnight_before
from factbench.opendata.extract.cut import Cut, is_up_to_date, with_redactions, write_cut
from factbench.opendata.extract.rows import Scope
from factbench.opendata.models import Export, exports_folder
from factbench.opendata.package.manifest import ARCHIVE, CARD, FILES, MANIFEST, PARQUET, Digest
from factbench.opendata.package.reader import Package
from factbench.opendata.package.writer import write_archive
from factbench.opendata.retention import make_room, remove_replaced_folders

PARTIAL = ".factbench-partial-"


@contextmanager
def exporting(*, wait: bool = False) -> Iterator[None]:
    """Hold the lock on exports, and clear away what a killed run left half done.

    Everything in this module that writes is called inside it.
    """
    with exclusive("exports", wait=wait):
        _remove_leftovers(exports_folder())
        remove_replaced_folders()
        yield


def publish(benchmark: Benchmark | None = None, *, progress: bool = False) -> Export:
    """Put an export on the site, and return it. Call this inside `exporting()`.

    If the site has not changed since its newest export, that one is returned instead.

    Args:
        benchmark: A final benchmark, for its own package. By default the whole site is exported.
        progress: Whether to show a progress bar on a terminal.
    """
    now = timezone.now()
    if not benchmark and (newest := Export.objects.latest_nightly()) and is_up_to_date(newest):
        newest.checked_at = now
        newest.save(update_fields=["checked_at"])
        return newest
    with _workspace(exports_folder()) as workspace:
        cut = write_cut(workspace, benchmark, progress=progress)
        export = Export(
            name=f"final-{benchmark.slug}" if benchmark else _free_name(f"{now:%Y-%m-%dT%H%M%SZ}"),
            benchmark=benchmark,
            as_of=cut.about.as_of,
            created_at=now,
            checked_at=now,
            model_version=cut.about.model_version,
            release=cut.about.release,
            licence=cut.about.licence,
        )
        _install(export, cut)
    make_room()
    return export


def ask_for_export() -> None:
    """Have the periodic task write one now, by making today's count as last night's."""
    midnight = midnight_before(timezone.now())
    Export.objects.nightly().filter(checked_at__gte=midnight).update(checked_at=midnight - INSTANT)


def write_to(folder: Path, *, progress: bool = False) -> Cut:
    """Write an export into a folder of the user's, where it may replace an earlier one."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder.")
    if folder.resolve().is_relative_to(exports_folder().resolve()):
        raise InputError(f"{exports_folder()} holds the site's own exports. Name another folder.")
    _check_room(folder)
    _remove_leftovers(folder)
    with _workspace(folder) as workspace:
        cut = write_cut(workspace, None, progress=progress)
        _check_room(folder)
        if _has_own_readme(folder):
            del cut.digests[CARD]
        for name in (MANIFEST, PARQUET):
            (folder / name).unlink(missing_ok=True)
        for name in cut.digests.keys() - {MANIFEST}:
            (cut.folder / name).replace(folder / name)
        (cut.folder / MANIFEST).replace(folder / MANIFEST)  # last, as it marks the folder as whole
    return cut._replace(folder=folder)


def holds_redacted_words(export: Export) -> bool:
    scope = Scope(export.as_of, timezone.now(), export.benchmark)
    return scope.redacted_since(export.redacted_through)


def reissue(export: Export) -> None:
    """Replace its files with ones that lack the words redacted since, if it held any."""
    old = export.folder
    scope = Scope(export.as_of, export.redacted_through, export.benchmark)
    with _workspace(exports_folder()) as workspace:
        cut = with_redactions(Cut(old, export.about, scope, {}), workspace)
        if cut.folder == old:
            export.redacted_through = cut.scope.redacted_through
            export.save(update_fields=["redacted_through"])
            return
        export.revision += 1
        export.reissued_at = timezone.now()
        _install(export, cut)
    shutil.rmtree(old)
    make_room()


def _install(export: Export, cut: Cut) -> None:
    digests = {ARCHIVE: write_archive(cut.folder, cut.about)} | cut.digests
    export.files = [{"name": name, **digest._asdict()} for name, digest in digests.items()]
    export.redacted_through = cut.scope.redacted_through
    shutil.rmtree(export.folder, ignore_errors=True)  # left by a run killed just before its commit
    _sync(cut.folder)
    with transaction.atomic():
        export.save()
        cut.folder.rename(export.folder)
        _sync(exports_folder())


def _free_name(stem: str) -> str:
    names = (f"{stem}-{n}" if n > 1 else stem for n in count(1))
    return next(name for name in names if not Export.objects.filter(name=name).exists())


def _check_room(folder: Path) -> None:
    if not (taken := [name for name in FILES if name != CARD and os.path.lexists(folder / name)]):
        return
    with suppress(InputError):
        earlier = Package(folder)
        earlier.check_hashes()
        ours = MANIFEST, *earlier.resources, *earlier.copies
        taken = [name for name in taken if name not in ours]
    if taken:
        raise InputError(
            f"{folder / taken[0]} is in the way, and is not part of an unchanged export. "
            "Move it, or name another folder."
        )


def _has_own_readme(folder: Path) -> bool:
    """Whether the folder has a README other than an earlier export's unedited card."""
    if not os.path.lexists(folder / CARD):
        return False
    with suppress(InputError, OSError), (folder / CARD).open("rb") as file:
        return Package(folder).copies.get(CARD) != Digest.of(file)
    return True


@contextmanager
def _workspace(parent: Path) -> Iterator[Path]:
    """Make a hidden folder beside the export's place, so that a rename can move it there."""
    workspace = parent / f"{PARTIAL}{uuid4().hex}"
    workspace.mkdir(parents=True)
    try:
        yield workspace
    finally:
        shutil.rmtree(workspace, ignore_errors=True)


def _remove_leftovers(parent: Path) -> None:
    for workspace in parent.glob(PARTIAL + "[0-9a-f]" * 32):
        shutil.rmtree(workspace, ignore_errors=True)


def _sync(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


FIRST_PAUSE = 60  # seconds after a failure; it doubles with each further one
LONGEST_PAUSE = 3_600

logger = logging.getLogger(__name__)


@shared_task
def keep_exports() -> None:
    with exporting():
        for name, job in _due():
            _attempt(name, job)


def _due() -> Iterator[tuple[str, Callable[[], object]]]:
    unchecked = Redaction.objects.public().filter(released_at__gt=OuterRef("redacted_through"))
    for export in list(Export.objects.kept().filter(Exists(unchecked))):
        if export.folder.exists():  # an operator may have moved an old one away
            yield f"reissue:{export.name}", partial(reissue, export)
    for benchmark in list(Benchmark.objects.exclude(finalised_at=None).filter(export=None)):
        yield f"package:{benchmark.slug}", partial(publish, benchmark)
    midnight = midnight_before(timezone.now())
    if not Export.objects.nightly().filter(checked_at__gte=midnight).exists():
        yield "nightly", publish


def _attempt(name: str, job: Callable[[], object]) -> None:
    """Run a job. One that fails, on a full disk say, stops no other, and pauses before a retry."""
    key = f"exports:{name}"
    pause, not_before = cache.get(key, (0, 0))
    if timezone.now().timestamp() < not_before:
        return
    pause = min(2 * pause, LONGEST_PAUSE) if pause else FIRST_PAUSE

    def rest() -> None:
        cache.set(key, (pause, timezone.now().timestamp() + pause), 2 * LONGEST_PAUSE)

    rest()  # beforehand too, for a worker that is killed by the attempt
    try:
        with suppress(Busy):
            job()
    except Exception:
        logger.exception("The export job %s failed, and will be tried again in %d s.", name, pause)
        rest()
    else:
        cache.delete(key)
