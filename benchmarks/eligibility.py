"""Filters for the claims that a benchmark can no longer fairly ask about."""

from datetime import datetime

from django.db.models import Q

from benchmarks.models import Benchmark, Reference
from claims.models import Response
from claims.models.claims import any_version, hidden_by_staff


def taken_out(benchmark: Benchmark) -> Q:
    """For a query of claims: whether staff have voided, hidden or redacted the claim.

    An author's own hide takes a claim out of nothing, or it could dodge being rated.
    """
    void = any_version(benchmark.voids.all())
    return Q(redacted=True) | Q(void) | Q(hidden_by_staff())


def answer_is_public(at: datetime | None = None) -> Q:
    """For a query of claims: whether anyone could copy a rating or a reference of the claim."""
    ratings = Response.objects.public(at).exclude(verdict="")
    return Q(any_version(ratings)) | Q(any_version(Reference.objects.public(at)))
