from typing import Any

from django.urls import path
from rest_framework import serializers

from claims.models import Agent
from factbench.api.views import Lists, Shows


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


class AgentList(Lists):
    serializer_class = AgentSerializer
    queryset = AGENTS
    keyset = ("name",)


class AgentDetail(Shows):
    serializer_class = AgentSerializer
    queryset = AGENTS
    lookup_field = "name"


urlpatterns = [
    path("agents/", AgentList.as_view(), name="agents"),
    path("agents/<str:name>/", AgentDetail.as_view(), name="agent"),
]
