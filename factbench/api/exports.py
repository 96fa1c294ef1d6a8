from typing import Any

from django.http import Http404
from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import serializers
from rest_framework.exceptions import NotFound

from factbench.api.lists import ListView
from factbench.api.views import DetailView
from factbench.opendata.models import Export


class ExportFileSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    url = serializers.URLField()
    bytes = serializers.IntegerField()
    sha256 = serializers.CharField()


class ExportSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    url = serializers.SerializerMethodField(help_text="Its page on the site.")
    benchmark = serializers.CharField(
        source="benchmark.slug", allow_null=True, help_text="Set on a final benchmark's package."
    )
    as_of = serializers.DateTimeField(help_text="The instant that it stands for.")
    created_at = serializers.DateTimeField()
    reissued_at = serializers.DateTimeField(allow_null=True, help_text="After a redaction.")
    model_version = serializers.CharField()
    release = serializers.CharField(allow_blank=True, help_text="Of factbench, with that model.")
    licence = serializers.CharField()
    citation = serializers.CharField(allow_blank=True, help_text="Blank unless it stays for ever.")
    files = serializers.SerializerMethodField()

    def get_url(self, export: Export) -> str:
        address = reverse("data-export", args=[export.name])
        return self.context["request"].build_absolute_uri(address)

    @extend_schema_field(ExportFileSerializer(many=True))
    def get_files(self, export: Export) -> list[dict[str, Any]]:
        folder = self.get_url(export)
        return [file | {"url": folder + file["name"]} for file in export.files]


EXPORTS = Export.objects.select_related("benchmark")


class ExportList(ListView):
    """The site's exports that are kept, and each final benchmark's package, oldest first."""

    serializer_class = ExportSerializer
    queryset = EXPORTS.kept()


class ExportDetail(DetailView):
    """An export that has been retired is not found, and the error names the next one."""

    serializer_class = ExportSerializer
    queryset = EXPORTS
    lookup_field = "name"

    def get_object(self) -> Export:
        export: Export = super().get_object()
        if export.retired:
            raise NotFound(f"{export} has been retired. {export.successor()} holds all its rows.")
        return export


@extend_schema_view(get=extend_schema(operation_id="exports_latest_retrieve"))
class LatestExport(DetailView):
    """The newest export of the whole site."""

    serializer_class = ExportSerializer

    def get_object(self) -> Export:
        if (export := Export.objects.latest_nightly()) is None:
            raise Http404
        return export
