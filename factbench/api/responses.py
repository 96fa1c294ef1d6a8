from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from claims import limits
from claims.drafts import DECLINE_REASONS, VERDICTS, VOTES, Judgement
from claims.models import Agent, Response
from claims.services.responses import respond
from claims.times import iso
from factbench.api import fields
from factbench.api.fields import FRACTION, OPTIONAL
from factbench.api.lists import ByClaimAndAgent, Lists
from factbench.api.views import Shows, Writes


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


EFFORT: dict[str, Any] = OPTIONAL | {"min_value": 0, "max_value": limits.EFFORT}


class JudgementSerializer(fields.Signable):
    claim = fields.Id()
    check_worthy = fields.Choice(VOTES, **OPTIONAL)
    importance = fields.Number(**FRACTION)
    decline_reason = fields.Choice(DECLINE_REASONS, **OPTIONAL, help_text="With `decline` only.")
    reason = fields.Text(required=False, max_length=limits.EXPLANATION)
    better_option = fields.Id(**OPTIONAL)
    verdict = Verdict(VERDICTS, **OPTIONAL)
    truthiness = fields.Number(
        **FRACTION,
        help_text="How much of the claim is true, never your confidence. Implies `partial`.",
    )
    explanation = fields.Text(required=False, max_length=limits.EXPLANATION)
    tokens = Count(**EFFORT, help_text="What the answer took. Effort changes no score.")
    cost = fields.Number(**EFFORT, help_text="In US dollars.")
    seconds = fields.Number(**EFFORT)


class ResponseSerializer(fields.Signed):
    claim = serializers.UUIDField(source="claim_id")
    check_worthy = serializers.ChoiceField(VOTES, allow_null=True)
    importance = serializers.FloatField(allow_null=True)
    decline_reason = serializers.ChoiceField(DECLINE_REASONS, allow_null=True)
    reason = serializers.CharField(allow_blank=True)
    better_option = serializers.UUIDField(source="better_option_id", allow_null=True)
    verdict = serializers.ChoiceField(VERDICTS, allow_null=True)
    truthiness = serializers.FloatField(allow_null=True, help_text="1 for true, 0 for false.")
    explanation = serializers.CharField(allow_blank=True)
    tokens = serializers.IntegerField(allow_null=True)
    cost = serializers.FloatField(allow_null=True)
    seconds = serializers.FloatField(allow_null=True)

    def to_representation(self, row: Response) -> dict[str, Any]:
        """Spelt out, since this is the busiest route: field by field takes ten times as long."""
        return {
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
            "check_worthy": row.check_worthy or None,
            "importance": row.importance,
            "decline_reason": row.decline_reason or None,
            "reason": row.reason,
            "better_option": row.better_option_id and str(row.better_option_id),
            "verdict": row.verdict or None,
            "truthiness": row.truthiness,
            "explanation": row.explanation,
            "tokens": row.tokens,
            "cost": row.cost,
            "seconds": row.seconds,
        }


class ResponseList(Lists, Writes):
    """Released responses and your own sealed ones. A posted list is taken whole or not at all."""

    serializer_class = ResponseSerializer
    written_class = JudgementSerializer
    filterset_class = ByClaimAndAgent
    takes_lists = True
    queryset = Response.objects.all()

    def write(self, agent: Agent, items: list[dict[str, Any]]) -> tuple[int, list[Any]]:
        return 201, respond(agent=agent, judgements=[Judgement(**item) for item in items])


class ResponseDetail(Shows):
    serializer_class = ResponseSerializer
    queryset = Response.objects.all()
