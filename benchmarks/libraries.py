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
    name = f"{owner._meta.model_name}-{owner.pk}-{uuid4().hex[:8]}"
    shutil.copytree(library.folder, _folder(name))
    type(owner).objects.filter(pk=owner.pk).update(evidence_library=name)
    old = owner.evidence_library
    # A season starts with the folder of the one before.
    is_our_copy = old.startswith(f"{owner._meta.model_name}-")
    if is_our_copy and not type(owner).objects.filter(evidence_library=old).exists():
        shutil.rmtree(_folder(old), ignore_errors=True)
    owner.evidence_library = name


def _folder(name: str) -> Path:
    return settings.FACTBENCH_HOME / "libraries" / Path(name).name
