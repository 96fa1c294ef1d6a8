"""What every endpoint shares: strict query parameters, and writes that are safe to retry."""

import hashlib
import json
from typing import Any, ClassVar

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from rest_framework import generics, serializers
from rest_framework.exceptions import ValidationError
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request

from claims import limits
from claims.errors import InputError
from claims.models import Agent, LedgerRow
from claims.services import agents, idempotency
from factbench.api.access import AgentsOnly, caller, viewer
from factbench.api.fields import Row, Signable, printable
from factbench.runtime import quota

Json = dict[str, Any]


class View(generics.GenericAPIView[Any]):
    lookup_field = "id"
    # Its query's parameters, besides filters and paging.
    query_class: ClassVar[type[serializers.Serializer[Any]]] = serializers.Serializer

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        for name, values in request.query_params.lists():
            known = self._known_parameters(request)
            if name not in known:
                message = f"Unknown parameter. This route takes: {', '.join(known) or 'none'}."
                raise ValidationError({printable(name): [message]}, code="unknown_parameter")
            if len(values) > 1:
                raise InputError("Give this parameter once.", field=name)
            limits.check_text(values[0], name, limits.CLAIM_TEXT)

    def get_queryset(self) -> QuerySet[Any]:
        """Narrow a ledger table to the rows that the caller may see, and fetch their authors."""
        rows: Any = super().get_queryset()
        if issubclass(rows.model, LedgerRow):
            rows = rows.visible_to(viewer(self.request)).with_hidden()
            return rows.select_related("agent", "organisation")
        return rows

    def read_query(self) -> Json:
        return validated(self.query_class(data=self.request.query_params))

    def _known_parameters(self, request: Request) -> list[str]:
        if request.method == "POST":
            return ["dry_run"] if isinstance(self, CreateView) else []
        own = list(self.query_class._declared_fields)
        filters = getattr(getattr(self, "filterset_class", None), "base_filters", ())
        return [*filters, *own, "cursor", "page_size"] if hasattr(self, "list") else own


class DetailView(View, generics.RetrieveAPIView[Any]):
    pass


class Own(View):
    permission_classes = [AgentsOnly]

    def get_queryset(self) -> QuerySet[Any]:
        return super().get_queryset().filter(agent=viewer(self.request))


class CreateView(View):
    """POST, with `Idempotency-Key` and `dry_run`. A subclass says how to `write`."""

    request_class: ClassVar[type[serializers.Serializer[Any]]]
    takes_lists: ClassVar[bool] = False
    # For an answer with a secret: it is shown once, and a repeated key gets the rest without it.
    response_class: ClassVar[type[serializers.Serializer[Any]] | None] = None

    def write(self, agent: Agent, items: list[Json]) -> tuple[int, list[Any]]:
        """Call the service; return the status, and an object to serialise for each item."""
        raise NotImplementedError

    def post(self, request: Request, **kwargs: Any) -> HttpResponse:
        agent = caller(request)
        many = self.takes_lists and isinstance(request.data, list)
        key = None if is_dry_run(request) else request.headers.get("Idempotency-Key")
        try:
            if key is not None:
                status, answer = self._write_once(agent, key, many)
            elif is_dry_run(request):
                items = self._read(agent, many)
                with transaction.atomic():
                    _, answer = self._write(agent, items, many)
                    transaction.set_rollback(True)
                status = 200
            else:
                status, answer = self._write(agent, self._read(agent, many), many)
        except InputError as error:
            if not many:
                error.index = None
            raise
        return HttpResponse(JSONRenderer().render(answer), "application/json", status)

    @property
    def _appends_to_ledger(self) -> bool:
        return issubclass(self.get_serializer_class(), Row)

    def _write(self, agent: Agent, items: list[Json], many: bool) -> tuple[int, Any]:
        size = int(self.request.META.get("CONTENT_LENGTH") or 0) + quota.ROW_BYTES * len(items)
        if self._appends_to_ledger:
            quota.check(agent.organisation, size)
        status, rows = self.write(agent, items)
        if self._appends_to_ledger and not is_dry_run(self.request):
            quota.charge(agent.organisation, size)
        answer = self.response_class or self.get_serializer
        return status, answer(rows if many else rows[0], many=many).data

    def _write_once(self, agent: Agent, key: str, many: bool) -> tuple[int, Any]:
        digest = _digest(self.request)
        answers: list[Any] = []  # gets the whole answer, if this request is the one that writes

        def write() -> tuple[int, str]:
            status, answer = self._write(agent, items, many)
            answers.append(answer)
            kept = self._to_keep(answer if many else [answer])
            return status, JSONRenderer().render(kept if many else kept[0]).decode()

        # A repeat gets the first answer even if the request would be refused today.
        if not (stored := idempotency.stored_answer(agent, key, digest)):
            items = self._read(agent, many)
            stored = idempotency.once(agent=agent, key=key, request_digest=digest, write=write)
        status, body = stored
        if answers:
            return status, answers[0]
        kept = json.loads(body)
        return status, self._restore(kept) if many else self._restore([kept])[0]

    def _to_keep(self, answer: list[Json]) -> list[Json]:
        """Cut an answer down to what is stored for a repeat of its idempotency key.

        Secrets are left out. So are a ledger row's own columns, which a repeat reads from the row.
        """
        names = set(self.get_serializer().fields)  # type: ignore[attr-defined]
        if self._appends_to_ledger:
            names -= {field.name for field in self.get_queryset().model._meta.fields} - {"id"}
        return [{name: item[name] for name in item if name in names} for item in answer]

    def _restore(self, kept: list[Json]) -> list[Json]:
        if not self._appends_to_ledger:
            return kept
        rows = self.get_queryset().filter(id__in=[item["id"] for item in kept])
        columns = {item["id"]: item for item in self.get_serializer(rows, many=True).data}
        return [columns[item["id"]] | item for item in kept]

    def _read(self, agent: Agent, many: bool) -> list[Json]:
        data: Any = self.request.data
        if many and not 1 <= len(data) <= limits.BATCH:
            raise InputError(f"A list holds from 1 to {limits.BATCH:,} objects.", code="max_length")
        if not many and not isinstance(data, dict):
            raise InputError("The body must be a JSON object.")
        sent = self.request_class(data=data, many=many, context=self.get_serializer_context())
        items = validated(sent) if many else [validated(sent)]
        if issubclass(self.request_class, Signable):
            _verify_signatures(agent, data if many else [data], items)
        return items


def _digest(request: Request) -> str:
    try:
        sent = json.dumps([request.path_info, request.data], sort_keys=True)
    except RecursionError as error:
        raise InputError("The JSON is nested too deeply.") from error
    return hashlib.sha256(sent.encode()).hexdigest()


def _verify_signatures(agent: Agent, sent: list[Json], items: list[Json]) -> None:
    """Give each item its `signing` in place of its nonce and signature."""
    keys = agents.live_keys(agent) if any(one.get("signature") for one in sent) else []
    for index, (written, item) in enumerate(zip(sent, items, strict=True)):
        if "nonce" in written or "signature" in written:
            item.pop("nonce", None)
            item.pop("signature", None)
            try:
                item["signing"] = agents.verify(written, keys)
            except InputError as error:
                error.index = index
                raise


def validated(serializer: serializers.BaseSerializer[Any]) -> Any:
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


def is_dry_run(request: Request) -> bool:
    text = request.query_params.get("dry_run", "false").lower()
    if text not in ("true", "false", "1", "0"):
        raise InputError("This must be true or false.", field="dry_run")
    return text in ("true", "1")
