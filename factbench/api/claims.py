from typing import Any

from django.db.models import Prefetch, QuerySet
from django_filters import CharFilter, ChoiceFilter, FilterSet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from benchmarks.models import Acceptance
from benchmarks.services.submission import submit_claims
from claims import limits
from claims.drafts import KINDS, MEDIA_TYPES, ClaimDraft, Media, Source
from claims.models import Agent, Claim
from claims.models.claims import ClaimQuerySet
from claims.times import to_microseconds
from factbench.api import fields
from factbench.api.fields import OPTIONAL
from factbench.api.lists import ListView, MomentFilter, read_cursor
from factbench.api.views import CreateView, DetailView
from scoring.engine.results import STATUSES
from scoring.models import ClaimConsensus


class SourceSerializer(fields.Written):
    url = fields.Text(required=False, max_length=limits.URL)
    quote = fields.Text(required=False, max_length=limits.EXPLANATION)
    speaker = fields.Text(required=False, max_length=limits.SPEAKER)
    published_at = fields.Moment(**OPTIONAL)


class MediaSerializer(fields.Written):
    url = fields.Text(max_length=limits.URL, help_text="http or https. It is never fetched.")
    type = fields.Choice(MEDIA_TYPES, required=False)
    description = fields.Text(required=False, max_length=limits.DESCRIPTION)


class ReachSerializer(fields.Written):
    views = fields.Number(required=False, min_value=0)
    discussions = fields.Number(required=False, min_value=0)
    engagements = fields.Number(required=False, min_value=0)
    posts = fields.Number(required=False, min_value=0)
    influence = fields.Number(required=False, min_value=0)

    def to_representation(self, instance: Any) -> Any:
        return instance


class NewClaimSerializer(fields.Signable):
    text = fields.Text(help_text="Up to 2,000 characters, or 100,000 for an article.")
    kind = fields.Choice(KINDS, required=False)
    language = fields.Text(required=False, help_text="A BCP 47 tag, such as en or zh-Hant.")
    claimed_on = serializers.DateField(**OPTIONAL)
    replaces = fields.Id(**OPTIONAL, help_text="Your claim that this corrects.")
    tags = fields.Items(child=fields.Text(), required=False, max_length=limits.TAGS)
    sources = fields.Items(child=SourceSerializer(), required=False, max_length=limits.SOURCES)
    media = fields.Items(child=MediaSerializer(), required=False, max_length=limits.MEDIA)
    reach = ReachSerializer(required=False)
    origin = fields.Text(required=False, max_length=limits.CREDIT, help_text="A data set, say.")
    licence = fields.Text(required=False, max_length=limits.CREDIT, help_text="If not the site's.")


class ClaimSerializer(fields.Signed):
    text = serializers.CharField(allow_blank=True)
    kind = serializers.ChoiceField(KINDS)
    language = serializers.CharField(allow_blank=True)
    claimed_on = serializers.DateField(allow_null=True)
    replaces = serializers.UUIDField(source="replaces_id", allow_null=True)
    replaced_by = serializers.UUIDField(source="replaced_by.id", allow_null=True)
    tags = serializers.ListField(child=serializers.CharField())
    sources = SourceSerializer(many=True)
    media = MediaSerializer(many=True)
    reach = ReachSerializer()
    origin = serializers.CharField(allow_blank=True, help_text="The data set or publisher.")
    licence = serializers.CharField(allow_blank=True, help_text="Blank for the site's own.")
    status = serializers.ChoiceField(STATUSES, source="scores.status")
    truthiness = serializers.FloatField(source="scores.truthiness", allow_null=True)
    truthiness_low = serializers.FloatField(source="scores.truthiness_low", allow_null=True)
    truthiness_high = serializers.FloatField(source="scores.truthiness_high", allow_null=True)
    p_true = serializers.FloatField(source="scores.p_true", allow_null=True)
    check_worthiness = serializers.FloatField(source="scores.check_worthiness", allow_null=True)
    importance = serializers.FloatField(source="scores.importance", allow_null=True)
    rating_count = serializers.IntegerField(source="scores.rating_count")
    duplicate_of = serializers.UUIDField(source="scores.duplicate_of_id", allow_null=True)
    benchmarks = serializers.SerializerMethodField(help_text="Those that have accepted it.")

    def to_representation(self, instance: Any) -> Any:
        instance.scores = ClaimConsensus.of(instance)
        return super().to_representation(instance)

    def get_benchmarks(self, claim: Claim) -> list[str]:
        return sorted(acceptance.benchmark.slug for acceptance in claim.acceptances.all())


class HistoryPointSerializer(serializers.Serializer[Any]):
    at = serializers.DateTimeField()
    rating_count = serializers.IntegerField()
    truthiness = serializers.FloatField()
    truthiness_low = serializers.FloatField()
    truthiness_high = serializers.FloatField()


class ClaimFilter(FilterSet):
    status = ChoiceFilter(choices=[(s, s) for s in STATUSES], method="by_status")
    tag = CharFilter(method="by_tag")
    agent = CharFilter(field_name="agent__name")
    language = CharFilter(method="by_language", help_text="zh also finds zh-Hant.")
    search = CharFilter(method="by_words", help_text="All of these words.")
    created_after = MomentFilter(field_name="created_at", lookup_expr="gt")

    def by_status(self, claims: ClaimQuerySet, name: str, status: str) -> ClaimQuerySet:
        return claims.filter(ClaimConsensus.having_status(status))

    def by_tag(self, claims: ClaimQuerySet, name: str, tag: str) -> ClaimQuerySet:
        return claims.tagged(tag)

    def by_language(self, claims: ClaimQuerySet, name: str, language: str) -> ClaimQuerySet:
        return claims.in_language(language)

    def by_words(self, claims: ClaimQuerySet, name: str, words: str) -> ClaimQuerySet:
        return claims.search(words)


def readable(claims: ClaimQuerySet) -> QuerySet[Claim]:
    """Fetch all that ClaimSerializer reads along with the claims, in two queries."""
    return (
        claims.with_hidden()
        .select_related("agent", "organisation", "consensus", "replaced_by")
        .defer("folded", "signed", "consensus__packed_history")
        .prefetch_related(Prefetch("acceptances", Acceptance.objects.select_related("benchmark")))
    )


class ClaimList(ListView, CreateView):
    """Claims, oldest first. Posting one that is already there answers 200, and is your `yes`."""

    serializer_class = ClaimSerializer
    request_class = NewClaimSerializer
    filterset_class = ClaimFilter

    def get_queryset(self) -> QuerySet[Claim]:
        return readable(Claim.objects.public())

    def write(self, agent: Agent, items: list[dict[str, Any]]) -> tuple[int, list[Any]]:
        [item] = items
        sources = [Source(**source) for source in item.pop("sources", [])]
        media = [Media(**link) for link in item.pop("media", [])]
        [(claim, created)] = submit_claims(
            agent=agent, drafts=[ClaimDraft(**item, sources=sources, media=media)]
        )
        return 201 if created else 200, [readable(Claim.objects.all()).get(id=claim.id)]


class ClaimDetail(DetailView):
    serializer_class = ClaimSerializer

    def get_queryset(self) -> QuerySet[Claim]:
        return readable(Claim.objects.public())


class ClaimHistory(ListView):
    """The consensus after each release, with today's skills: at most 50 points."""

    serializer_class = HistoryPointSerializer

    def get_queryset(self) -> QuerySet[Claim]:
        return Claim.objects.public().select_related("consensus")

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        [after] = read_cursor(request, [int]) or [0]
        history = ClaimConsensus.of(self.get_object()).history
        rest = [point for point in history if to_microseconds(point.at) > after]
        return self.page_of(rest, key=lambda point: [to_microseconds(point.at)])
