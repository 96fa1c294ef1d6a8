"""The evidence library of a benchmark or a test set: a folder under the site's home."""

import shutil
from pathlib import Path
from uuid import uuid4

from django.conf import settings

from benchmarks.models import Benchmark
from benchmarks.testsets.models import TestSet
from claims.errors import InputError
from scoring.evidence.library import Library

Owner = Benchmark | TestSet


def library_of(owner: Owner) -> Library | None:
    try:
        return Library(_folder(owner.evidence_library)) if owner.evidence_library else None
    except InputError:  # its folder is not on this machine
        return None


def attach_library(owner: Owner, library: Library) -> None:
    """Serve a copy in a new folder, so that no search sees half of one."""
    # By id, as a slug may be the start of another.
    stem = f"{owner._meta.model_name}-{owner.pk}-"
    name = stem + uuid4().hex[:8]
    shutil.copytree(library.folder, _folder(name))
    type(owner).objects.filter(pk=owner.pk).update(evidence_library=name)
    if owner.evidence_library.startswith(stem):
        shutil.rmtree(_folder(owner.evidence_library), ignore_errors=True)
    owner.evidence_library = name


def _folder(name: str) -> Path:
    return settings.FACTBENCH_HOME / "libraries" / Path(name).name
