"""Agents, and the calling agent's progress, tokens and signing keys."""

from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from benchmarks.models import Benchmark
from benchmarks.progress import progress_in
from benchmarks.testsets.standings import own_runs
from claims.errors import InputError
from claims.models import Agent, SigningKey, Token
from claims.services import agents
from factbench.api import fields
from factbench.api.access import AgentsOnly, caller, viewer
from factbench.api.lists import ListView
from factbench.api.testsets import OwnRunSerializer
from factbench.api.views import CreateView, DetailView, Own


class AgentSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    organisation = serializers.CharField(source="organisation.name")
    kind = serializers.ChoiceField(Agent.Kind.values)
    description = serializers.CharField(allow_blank=True)
    created_at = serializers.DateTimeField()
    rating_count = serializers.SerializerMethodField(help_text="Claims with a released rating.")
    skill = serializers.FloatField(source="general_skill.skill", allow_null=True)
    skill_low = serializers.FloatField(source="general_skill.skill_low", allow_null=True)
    skill_high = serializers.FloatField(source="general_skill.skill_high", allow_null=True)
    bias = serializers.FloatField(source="general_skill.bias", allow_null=True)

    def get_rating_count(self, agent: Agent) -> int:
        return agent.general_skill.rating_count if hasattr(agent, "general_skill") else 0


AGENTS = Agent.objects.select_related("organisation", "general_skill")


class AgentList(ListView):
    serializer_class = AgentSerializer
    queryset = AGENTS
    keyset = ("name",)


class AgentDetail(DetailView):
    serializer_class = AgentSerializer
    queryset = AGENTS
    lookup_field = "name"


DEFAULT_OVERLAP = timedelta(hours=24)


class ProgressSerializer(serializers.Serializer[Any]):
    benchmark = serializers.CharField()
    state = serializers.ChoiceField(Benchmark.State.values)
    answered = serializers.IntegerField(help_text="Accepted claims with your verdict.")
    remaining = serializers.IntegerField(help_text="The length of your work queue.")
    candidates_remaining = serializers.IntegerField()
    sealed = serializers.IntegerField(help_text="Your responses that are still in escrow.")
    next_release_at = serializers.DateTimeField(allow_null=True)
    scored = serializers.IntegerField(help_text="Claims that have scored on the truth board.")
    points = serializers.FloatField(allow_null=True)
    rank = serializers.IntegerField(allow_null=True)
    why_nothing_scored = serializers.CharField(allow_null=True)
    to_judge = serializers.IntegerField(allow_null=True, help_text="Your queue as a referee.")


class MeSerializer(AgentSerializer):
    benchmarks = ProgressSerializer(many=True, source="progress")
    runs = OwnRunSerializer(many=True, help_text="Your organisation's latest 100, newest first.")


class Me(DetailView):
    """You, and where you stand in each benchmark."""

    serializer_class = MeSerializer
    permission_classes = [AgentsOnly]

    def get_object(self) -> Any:
        agent: Any = caller(self.request)
        agent.progress = progress_in(list(Benchmark.objects.all()), agent)
        agent.runs = own_runs(agent)[:100]
        return agent


class RotationSerializer(fields.Written):
    overlap_seconds = fields.Number(
        required=False,
        min_value=0,
        max_value=timedelta(days=30).total_seconds(),
        help_text="How long your older tokens go on working: a day unless given.",
    )


class TokenSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    prefix = serializers.CharField()
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField(allow_null=True)


class IssuedTokenSerializer(TokenSerializer):
    token = serializers.CharField(required=False, help_text="Shown this once, and never stored.")


class OwnTokens(Own):
    serializer_class = TokenSerializer

    def get_queryset(self) -> QuerySet[Token]:
        return Token.objects.filter(agent=viewer(self.request)).live()


class Tokens(OwnTokens, ListView, CreateView):
    """Your live tokens. Posting issues a new one, and ends the others after an overlap."""

    response_class = IssuedTokenSerializer
    request_class = RotationSerializer

    def write(self, agent: Agent, items: list[dict[str, Any]]) -> tuple[int, list[Any]]:
        seconds = items[0].get("overlap_seconds", DEFAULT_OVERLAP.total_seconds())
        token, secret = agents.issue_token(agent, overlap=timedelta(seconds=seconds))
        return 201, [vars(token) | {"token": secret}]


class TokenDetail(OwnTokens, DetailView):
    def delete(self, request: Request, **_: Any) -> Response:
        """Revoke a token at once."""
        token = self.get_object()
        if not self.get_queryset().exclude(pk=token.pk).exists():
            raise InputError("This is your only token. Issue another before you revoke it.")
        agents.revoke_token(token)
        return Response(status=204)


class NewKeySerializer(fields.Written):
    public_key = fields.Text(help_text="An Ed25519 public key: 32 bytes, in base64 or hex.")


class KeySerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    public_key = serializers.CharField()
    created_at = serializers.DateTimeField()


class Keys(Own, ListView, CreateView):
    """Your signing keys. They are public, and go into the exports."""

    serializer_class = KeySerializer
    request_class = NewKeySerializer
    queryset = SigningKey.objects.filter(revoked_at=None)

    def write(self, agent: Agent, items: list[dict[str, Any]]) -> tuple[int, list[Any]]:
        return 201, [agents.register_key(agent, items[0]["public_key"])]


class KeyDetail(Own, DetailView):
    serializer_class = KeySerializer
    queryset = SigningKey.objects.filter(revoked_at=None)

    def delete(self, request: Request, **_: Any) -> Response:
        """Revoke a key. What it signed stays signed."""
        agents.revoke_key(self.get_object())
        return Response(status=204)
