"""The exports on offer. A folder without a row here is never served."""

from pathlib import Path
from typing import Self

from django.conf import settings
from django.db import models

from benchmarks.models import Benchmark


def exports_folder() -> Path:
    return Path(settings.FACTBENCH_HOME) / "exports"


class ExportQuerySet(models.QuerySet["Export"]):
    def nightly(self) -> Self:
        """Those of the whole site, whether the scheduler or the command wrote them."""
        return self.filter(benchmark=None)

    def latest_nightly(self) -> "Export | None":
        return self.nightly().order_by("-created_at", "-id").first()


class Export(models.Model):
    name = models.CharField(max_length=100, unique=True)
    # Set on a final benchmark's own package.
    benchmark = models.OneToOneField(
        Benchmark, models.PROTECT, null=True, blank=True, related_name="export"
    )
    as_of = models.DateTimeField()  # the instant that it stands for
    created_at = models.DateTimeField()
    model_version = models.CharField(max_length=32)
    release = models.CharField(max_length=32, blank=True)  # of factbench, with that model
    licence = models.CharField(max_length=100)
    revision = models.PositiveIntegerField(default=1)  # one more for each reissue
    reissued_at = models.DateTimeField(null=True, blank=True)
    redacted_through = models.DateTimeField()  # it holds no words redacted up to this instant
    files = models.JSONField(default=list)  # [{"name", "bytes", "sha256"}]

    objects = ExportQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at", "-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> Path:
        """Each reissue has its own, so that one update of this row replaces every file."""
        suffix = f".r{self.revision}" if self.revision > 1 else ""
        return exports_folder() / f"{self.name}{suffix}"
