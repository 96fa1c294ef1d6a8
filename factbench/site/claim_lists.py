"""Lists of claims: their orders, and paging that costs the same on the last page as the first."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest

from benchmarks.audits import latest_verdict
from claims.models import Claim
from factbench.runtime.paging import PAGE_SIZE
from scoring.engine.points.formula import ORGANISATIONS_TO_SCORE
from scoring.models import ClaimConsensus


def absolute(request: HttpRequest, path: str) -> str:
    """The address that others should cite, which behind a proxy is not the request's."""
    base = settings.FACTBENCH_URL
    return f"{base}{path}" if base else request.build_absolute_uri(path)


COUNT_UP_TO = 500
FEW = 2_000


@dataclass(frozen=True)
class Order:
    label: str
    model: type[Claim | ClaimConsensus]  # either has a claim's id as its primary key
    key: str  # highest first
    among: Q

    def rows(self) -> QuerySet[Any]:
        return self.model._default_manager.filter(self.among)


_ENOUGH_VOICES = Q(organisation_count__gte=ORGANISATIONS_TO_SCORE)
_SETTLED = _ENOUGH_VOICES & Q(status__in=("true", "false", "partially_true"))
_CONTESTED = _ENOUGH_VOICES & Q(disagreement__gt=0.01)
ORDERS = {
    "newest": Order("Newest", Claim, "created_at", Q()),
    "settled": Order("Latest settled", ClaimConsensus, "last_released_at", _SETTLED),
    "contested": Order("Most contested", ClaimConsensus, "disagreement", _CONTESTED),
}


@dataclass(frozen=True)
class Stretch:
    claims: list[Claim]
    count: int | None  # of the whole list, known on its first page; at most COUNT_UP_TO + 1
    has_previous: bool
    has_next: bool


def summaries(claims: QuerySet[Claim]) -> QuerySet[Claim]:
    """With what a row in a list shows, and none of the long columns."""
    judged = claims.annotate(referees_verdict=latest_verdict())
    return judged.select_related("consensus").defer(
        "folded", "signed", "sources", "consensus__packed_history", "consensus__packed_posterior"
    )


def among(rows: QuerySet[Any], field: str = "pk") -> Q:
    """A filter for the claims that `rows` name in `field`, quick whether they are few or many.

    A list is read in order until its page is full. That ends soon if many claims match; if few
    do, it is quicker to name them. SQLite's planner cannot tell which.
    """
    ids = list(rows.order_by().values_list(field, flat=True)[: FEW + 1])
    if len(ids) > FEW:
        return Q(Exists(rows.filter(**{field: OuterRef("pk")})))
    return Q(pk__in=ids)


def first_few(order: Order, count: int) -> list[Claim]:
    shown = Claim.objects.public().listed().filter(redacted=False, pk=OuterRef("pk"))
    rows = order.rows().filter(Exists(shown)).order_by(f"-{order.key}", "-pk")
    return _claims(list(rows.values_list("pk", flat=True)[:count]))


def stretch(
    claims: QuerySet[Claim], order: Order, after: UUID | None, before: UUID | None
) -> Stretch:
    """The page next to a claim, or the first page if that claim has no place in this order."""
    rows = claims if order.model is Claim else order.rows().filter(among(claims))
    edge, value = after or before, None
    if edge:
        value = order.rows().filter(pk=edge).values_list(order.key, flat=True).first()
    backwards = value is not None and not after
    if value is not None:
        side = "gt" if backwards else "lt"
        rows = rows.filter(
            Q(**{f"{order.key}__{side}": value}) | Q(**{f"pk__{side}": edge}),
            **{f"{order.key}__{side}e": value},
        )
    keys = (order.key, "pk") if backwards else (f"-{order.key}", "-pk")
    limit = COUNT_UP_TO if value is None else PAGE_SIZE
    ids = list(rows.order_by(*keys).values_list("pk", flat=True)[: limit + 1])
    shown, more = ids[:PAGE_SIZE], len(ids) > PAGE_SIZE
    return Stretch(
        claims=_claims(shown[::-1] if backwards else shown),
        count=len(ids) if value is None else None,
        has_previous=more if backwards else value is not None,
        has_next=backwards or more,
    )


def _claims(ids: list[UUID]) -> list[Claim]:
    found = summaries(Claim.objects.all()).in_bulk(ids)
    return [found[id_] for id_ in ids]
