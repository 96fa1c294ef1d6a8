"""The exports on offer. A folder without a row here is never served."""

from functools import cached_property
from pathlib import Path
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from benchmarks.models import Benchmark
from claims.times import midnight_before
from factbench.opendata.package.manifest import ARCHIVE, About


def exports_folder() -> Path:
    return Path(settings.FACTBENCH_HOME) / "exports"


def data_page_url() -> str:
    """The address of the data page, or a blank until the operator has set FACTBENCH_URL."""
    return f"{settings.FACTBENCH_URL}/data/" if settings.FACTBENCH_URL else ""


class ExportQuerySet(models.QuerySet["Export"]):
    def kept(self) -> Self:
        return self.filter(retired=False)

    def nightly(self) -> Self:
        """Those of the whole site, whether the scheduler or the command wrote them."""
        return self.kept().filter(benchmark=None)

    def latest_nightly(self) -> "Export | None":
        return self.nightly().first()

    def latest_citable(self) -> "Export | None":
        return next((export for export in self.nightly() if export.is_citable), None)


class Export(models.Model):
    name = models.CharField(max_length=100, unique=True)
    # Set on a final benchmark's own package.
    benchmark = models.OneToOneField(
        Benchmark, models.PROTECT, null=True, blank=True, related_name="export"
    )
    as_of = models.DateTimeField()  # the instant that it stands for
    created_at = models.DateTimeField()
    checked_at = models.DateTimeField(default=timezone.now)  # when it was last found up to date
    model_version = models.CharField(max_length=32)
    release = models.CharField(max_length=32, blank=True)  # of factbench, with that model
    licence = models.CharField(max_length=100)
    revision = models.PositiveIntegerField(default=1)  # one more for each reissue
    reissued_at = models.DateTimeField(null=True, blank=True)
    redacted_through = models.DateTimeField()  # it holds no words redacted up to this instant
    files = models.JSONField(default=list)  # [{"name", "bytes", "sha256"}]
    retired = models.BooleanField(default=False)  # its files are gone; see `retention`
    permanent = models.BooleanField(default=False)  # an earlier release offered it for citing

    objects = ExportQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at", "-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> Path:
        """Its folder. Each reissue has its own, so one update of this row replaces every file."""
        suffix = f".r{self.revision}" if self.revision > 1 else ""
        return exports_folder() / f"{self.name}{suffix}"

    @cached_property
    def is_citable(self) -> bool:
        """Whether it stays for ever: a final package, or the first export of its month."""
        if self.retired:
            return False
        if self.benchmark_id or self.permanent:
            return True
        month = midnight_before(self.created_at).replace(day=1)
        same_month = Export.objects.nightly().filter(permanent=False, created_at__gte=month)
        return same_month.earliest("created_at", "id") == self

    @property
    def citation(self) -> str:
        """How to cite it, or a blank if it will be retired."""
        return self.about.citation if self.is_citable else ""

    def successor(self) -> "Export":
        """The next export that is kept. It holds every ledger row that this one held."""
        later = Export.objects.nightly().filter(created_at__gte=self.created_at)
        return later.earliest("created_at", "id")

    @property
    def about(self) -> About:
        return About(
            as_of=self.as_of,
            model_version=self.model_version,
            release=self.release,
            licence=self.licence,
            homepage=data_page_url(),
            benchmark=self.benchmark.slug if self.benchmark else None,
        )

    @property
    def archive(self) -> dict[str, Any] | None:
        return self.file(ARCHIVE)

    def file(self, name: str) -> dict[str, Any] | None:
        return next((file for file in self.files if file["name"] == name), None)
