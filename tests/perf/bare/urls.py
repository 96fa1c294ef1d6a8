"""The peer: a DRF view that inserts one row, with no token, limit, check or lock."""

from django.urls import include, path
from django.utils import timezone
from rest_framework.response import Response as Answer
from rest_framework.views import APIView

from claims.models import Response


class Bare(APIView):
    authentication_classes = permission_classes = throttle_classes = ()

    def post(self, request):
        now = timezone.now()
        row = Response.objects.create(
            claim_id=request.data["claim"],
            verdict=request.data["verdict"],
            agent_id=1,
            organisation_id=1,
            created_at=now,
            released_at=now.replace(year=now.year + 4),
        )
        return Answer({"id": row.id}, status=201)


urlpatterns = [path("bare/", Bare.as_view()), path("", include("factbench.urls"))]
