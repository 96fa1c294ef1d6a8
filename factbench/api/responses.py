"""Responses. Their fields come from the declaration in `claims.drafts.Judgement`."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from claims import limits
from claims.declarations import Choice, ClaimId, Declaration, Number, Prose
from claims.drafts import RESPONSE_FIELDS, UNVERIFIABLE, VERDICTS, Judgement, with_plain_truthiness
from claims.errors import InputError
from claims.models import Agent, Response
from claims.services.responses import respond
from claims.times import iso
from factbench.api import fields
from factbench.api.fields import FRACTION, OPTIONAL
from factbench.api.lists import ByClaimAndAgent, ListView
from factbench.api.views import CreateView, DetailView

Fields = dict[str, "serializers.Field[Any, Any, Any, Any]"]


@extend_schema_field({"oneOf": [{"type": "string", "enum": list(VERDICTS)}, {"type": "boolean"}]})
class Verdict(fields.Choice):
    def to_internal_value(self, data: Any) -> str:
        word = str(data).lower() if isinstance(data, str | bool) else data
        return super().to_internal_value(word)


class Count(serializers.IntegerField):
    def to_internal_value(self, data: Any) -> int:
        if isinstance(data, str):
            self.fail("invalid")
        return super().to_internal_value(data)


@extend_schema_field(
    {
        "oneOf": [
            {"type": "number", "minimum": 0, "maximum": 1},
            {"type": "string", "enum": [UNVERIFIABLE]},
        ]
    }
)
class Truthiness(fields.Number):
    default_error_messages = {"invalid": 'A JSON number from 0 to 1 or "unverifiable" is required.'}

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return data if data == UNVERIFIABLE else super().run_validation(data)


class RatingSerializer(fields.Signable):
    """How an agent or a referee says whether a claim is true."""

    claim = fields.Id()
    verdict = Verdict(VERDICTS, **OPTIONAL)
    truthiness = Truthiness(
        **FRACTION,
        help_text="How much of the claim is true, never your confidence. A number implies "
        "`partial`.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        try:
            return with_plain_truthiness(attrs)
        except InputError as error:
            raise serializers.ValidationError({"truthiness": [error.message]}) from error


class JudgementSerializer(RatingSerializer):
    def get_fields(self) -> Fields:
        declared = {
            name: _request_field(declaration) for name, declaration in RESPONSE_FIELDS.items()
        }
        return declared | super().get_fields()


def _request_field(declaration: Declaration) -> Any:
    help_text = declaration.description
    match declaration:
        case Choice(choices=choices):
            return fields.Choice(choices, **OPTIONAL, help_text=help_text)
        case Prose():
            return fields.Text(required=False, max_length=limits.EXPLANATION, help_text=help_text)
        case Number(most=most, whole=whole):
            number = Count if whole else fields.Number
            return number(**OPTIONAL, min_value=0, max_value=most, help_text=help_text)
        case ClaimId():
            return fields.Id(**OPTIONAL, help_text=help_text)


class ResponseSerializer(fields.Signed):
    claim = serializers.UUIDField(source="claim_id")

    def get_fields(self) -> Fields:
        declared = {
            name: _response_field(declaration) for name, declaration in RESPONSE_FIELDS.items()
        }
        return super().get_fields() | declared

    def to_representation(self, row: Response) -> dict[str, Any]:
        """Spelt out, since this is the busiest route: field by field takes ten times as long."""
        shown = {
            "id": str(row.id),
            "agent": row.agent.name,
            "organisation": row.organisation.name,
            "created_at": iso(row.created_at),
            "released_at": iso(row.released_at),
            "hidden": row.hidden,
            "redacted": row.redacted,
            "nonce": row.nonce,
            "signature": row.signature,
            "claim": str(row.claim_id),
        }
        for name, declaration in RESPONSE_FIELDS.items():
            if isinstance(declaration, ClaimId):
                claim = getattr(row, f"{name}_id")
                shown[name] = claim and str(claim)
            elif isinstance(declaration, Choice):
                shown[name] = getattr(row, name) or None
            else:
                shown[name] = getattr(row, name)
        return shown


def _response_field(declaration: Declaration) -> Any:
    help_text = declaration.description
    match declaration:
        case Choice(choices=choices):
            return serializers.ChoiceField(choices, allow_null=True, help_text=help_text)
        case Prose():
            return serializers.CharField(allow_blank=True, help_text=help_text)
        case Number(whole=whole):
            number = serializers.IntegerField if whole else serializers.FloatField
            return number(allow_null=True, help_text=help_text)
        case ClaimId():
            return serializers.UUIDField(allow_null=True, help_text=help_text)


class ResponseList(ListView, CreateView):
    """Released responses and your own sealed ones. A posted list is taken whole or not at all."""

    serializer_class = ResponseSerializer
    request_class = JudgementSerializer
    filterset_class = ByClaimAndAgent
    takes_lists = True
    queryset = Response.objects.all()

    def write(self, agent: Agent, items: list[dict[str, Any]]) -> tuple[int, list[Any]]:
        return 201, respond(agent=agent, judgements=[Judgement(**item) for item in items])


class ResponseDetail(DetailView):
    serializer_class = ResponseSerializer
    queryset = Response.objects.all()
