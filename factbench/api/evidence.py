from datetime import date
from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from benchmarks.libraries import Owner, library_of
from benchmarks.models import Benchmark
from benchmarks.testsets.models import TestSet
from benchmarks.testsets.runs import check_opened
from claims.errors import InputError
from claims.models import Claim
from factbench.api.access import viewer
from factbench.api.testsets import visible_sets
from factbench.api.views import View
from scoring.evidence.library import METHODS


class SearchSerializer(serializers.Serializer[Any]):
    q = serializers.CharField(help_text="Plain text, with no operators.")
    page_size = serializers.IntegerField(min_value=1, max_value=100, default=5)
    before = serializers.DateField(
        required=False, help_text="Only passages known to be published before this day."
    )
    claim = serializers.CharField(
        required=False, help_text="A claim's id. Its date, if it has one, acts as `before`."
    )
    method = serializers.ChoiceField(
        METHODS, required=False, help_text="hybrid if the library has embeddings, else bm25."
    )


class PassageSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    title = serializers.CharField(allow_blank=True)
    text = serializers.CharField()
    url = serializers.CharField(allow_blank=True)
    published_on = serializers.DateField(allow_null=True)
    score = serializers.FloatField()


class PassagesSerializer(serializers.Serializer[Any]):
    next = serializers.CharField(allow_null=True, help_text="Always null.")
    results = PassageSerializer(many=True)


class EvidenceSearch(View):
    """The passages of its evidence library that best match `q`; 404 if it has no library."""

    serializer_class = PassagesSerializer
    query_class = SearchSerializer

    def get_owner(self, slug: str) -> Owner:
        raise NotImplementedError

    def get(self, request: Request, slug: str) -> Response:
        owner = self.get_owner(slug)
        if (library := library_of(owner)) is None:
            raise NotFound(f"This {owner._meta.verbose_name} has no evidence library.")
        asked = self.read_query()
        claimed_on = _claimed_on(owner, asked["claim"]) if "claim" in asked else None
        before = min(filter(None, [asked.get("before"), claimed_on]), default=None)
        hits = library.search(
            asked["q"], top=asked["page_size"], before=before, method=asked.get("method")
        )
        return Response({"next": None, "results": [hit.to_json() for hit in hits]})


class BenchmarkEvidence(EvidenceSearch):
    def get_owner(self, slug: str) -> Owner:
        return get_object_or_404(Benchmark, slug=slug)


class TestSetEvidence(EvidenceSearch):
    def get_owner(self, slug: str) -> Owner:
        test_set = get_object_or_404(visible_sets(self.request), slug=slug)
        check_opened(test_set, viewer(self.request))
        return test_set


def _claimed_on(owner: Owner, id_: str) -> date | None:
    try:
        if isinstance(owner, TestSet):
            return owner.items.filter(key=id_)[0].claimed_on
        return Claim.objects.public().filter(id=UUID(id_))[0].claimed_on
    except (IndexError, ValueError):
        raise InputError("There is no claim with this id.", field="claim") from None
