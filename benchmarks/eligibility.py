"""Filters for the claims that a benchmark can no longer fairly ask about."""

from datetime import datetime

from django.db.models import Q

from benchmarks.models import Benchmark, Reference
from claims.models import Response
from claims.models.claims import any_version, hidden_by_staff


def taken_out(benchmark: Benchmark) -> Q:
    """Build a filter for the claims that staff have voided, hidden or redacted.

    An author's own hide takes a claim out of nothing, or it could dodge being rated.
    """
    void = any_version(benchmark.voids.all())
    return Q(redacted=True) | Q(void) | Q(hidden_by_staff())


def answer_is_public(at: datetime | None = None) -> Q:
    """Build a filter for the claims of which anyone could copy a rating or a reference."""
    ratings = Response.objects.public(at).exclude(verdict="")
    return Q(any_version(ratings)) | reference_is_public(at)


def reference_is_public(at: datetime | None = None) -> Q:
    return Q(any_version(Reference.objects.public(at)))
