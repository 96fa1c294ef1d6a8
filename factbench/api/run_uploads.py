"""POSTing a run, as JSON or as a file. Unlike other writes, its body may be too large to hold."""

import hashlib
import io
import json
from dataclasses import replace
from typing import IO, Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import HttpResponse, QueryDict
from drf_spectacular.utils import extend_schema_field
from rest_framework import exceptions, parsers, serializers
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request

from benchmarks.testsets import runs
from benchmarks.testsets.models import TestSet
from benchmarks.testsets.runs import LARGEST_UPLOAD
from claims.errors import InputError
from claims.services import idempotency
from factbench.api import fields
from factbench.api.access import caller
from factbench.api.errors import TooLarge
from factbench.api.fields import BoundedJSONParser
from factbench.api.views import CreateView, is_dry_run, validated
from factbench.runtime import quota

_TOO_LARGE = "A run's upload is over the limit of 200 MiB."
_FORM_OVERHEAD = 64 * 1024  # bytes of boundaries and headers around the file


class BoundedFormParser(parsers.MultiPartParser):
    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        if int(parser_context["request"].META["CONTENT_LENGTH"]) > LARGEST_UPLOAD + _FORM_OVERHEAD:
            raise TooLarge(_TOO_LARGE)
        return super().parse(stream, media_type, parser_context)


@extend_schema_field(
    {"oneOf": [{"type": "array", "items": {}}, {"type": "string", "format": "binary"}]}
)
class Predictions(serializers.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> runs.Upload:
        if isinstance(data, UploadedFile):
            if (data.size or 0) > LARGEST_UPLOAD:
                raise TooLarge(_TOO_LARGE)
            return runs.pack_upload(data.file or io.BytesIO(), data.name or "")
        if not isinstance(data, list):
            raise serializers.ValidationError("This must be a JSON list, or a file in a form.")
        try:
            return runs.pack_upload(io.BytesIO(json.dumps(data).encode()), ".json")
        except RecursionError:
            raise serializers.ValidationError("This is nested too deeply.") from None


class RecordSerializer(fields.Written):
    """What made a run's answers, by its team's own account."""

    system = fields.Text()
    version = fields.Text()
    code = serializers.DictField(child=fields.Text(), required=False, help_text="Files' hashes.")
    function = fields.Text(required=False)
    settings = fields.Items(child=fields.Text(), required=False, help_text="Variables' names.")
    params = serializers.DictField(required=False)
    model = fields.Text(required=False)
    gold = fields.Text(required=False, help_text="The hash of the items, as they were served.")
    release = fields.Text(required=False)
    inherited = serializers.DictField(child=serializers.IntegerField(min_value=0), required=False)
    spent = serializers.DictField(child=fields.Number(min_value=0), required=False)


class AboutRunSerializer(fields.Written):
    name = fields.Text(required=False, max_length=runs.ABOUT["name"], help_text="Else the agent's.")
    description = fields.Text(required=False, help_text="Of the system, in Markdown.")
    paper_url = fields.Text(required=False)
    code_url = fields.Text(required=False)


class RunChangeSerializer(AboutRunSerializer):
    official = serializers.BooleanField(required=False, help_text="False goes back to the latest.")
    withdrawn = serializers.BooleanField(required=False)


class NewRunSerializer(AboutRunSerializer):
    partial = serializers.BooleanField(  # type: ignore[assignment]
        required=False, help_text="Needed if it answers under half of the items."
    )
    record = RecordSerializer(required=False, help_text="In a form, as JSON text.")
    predictions = Predictions(
        help_text="A list of answers; or, in a form, any file that `factbench evaluate` reads."
    )


class TakesRuns(CreateView):
    request_class = NewRunSerializer
    parser_classes = (BoundedJSONParser, BoundedFormParser)

    @property
    def test_set(self) -> TestSet:
        raise NotImplementedError

    def post(self, request: Request, **kwargs: Any) -> HttpResponse:
        agent, test_set, dry_run = caller(request), self.test_set, is_dry_run(request)
        runs.check_entry(test_set, agent)
        given = validated(NewRunSerializer(data=_body(request.data)))
        upload = given.pop("predictions")
        checks = runs.check_upload(test_set, upload, partial=given.get("partial", False))
        size = sum(map(len, upload.parts))

        def answer() -> tuple[int, str]:
            quota.check(agent.organisation, size)
            try:
                run = runs.submit_run(
                    test_set=test_set, agent=agent, upload=upload, checks=checks, **given
                )
            except runs.TooManyRuns as error:
                raise exceptions.Throttled(error.seconds, error.message) from None
            quota.charge(agent.organisation, 0 if dry_run else size)
            return 201, JSONRenderer().render(self.get_serializer(run).data).decode()

        if dry_run:
            upload = replace(upload, parts=[])
            with transaction.atomic():
                _, body = answer()
                transaction.set_rollback(True)
            status = 200
        elif (key := request.headers.get("Idempotency-Key")) is not None:
            rest = sorted((field, value) for field, value in given.items() if field != "name")
            asked = [request.path_info, given.get("name", ""), upload.digest, *rest]
            digest = hashlib.sha256(json.dumps(asked).encode())
            status, body = idempotency.once(
                agent=agent, key=key, request_digest=digest.hexdigest(), write=answer
            )
        else:
            status, body = answer()
        return HttpResponse(body, status=status, content_type="application/json")


def _from_json(record: Any) -> Any:
    try:
        return json.loads(record)
    except (TypeError, ValueError, RecursionError):
        raise InputError("In a form, this must be JSON text.", field="record") from None


def _body(data: Any) -> dict[str, Any]:
    if isinstance(data, QueryDict):
        for name, values in data.lists():
            if len(values) > 1:
                raise InputError("Give this once.", field=fields.printable(name))
        form = data.dict()
        return form | {"record": _from_json(form["record"])} if "record" in form else form
    if not isinstance(data, dict):
        raise InputError("The body must be a JSON object, with the list as `predictions`.")
    return data
