"""Lists of claims: their orders, and paging that costs the same on the last page as the first."""

from __future__ import annotations

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q, QuerySet

from claims.models import Claim
from factbench.site.paging import PAGE_SIZE
from scoring.engine.points import ORGANISATIONS_TO_SCORE

VERDICTS = ("true", "false", "partially_true")
COUNT_UP_TO = 1_000


@dataclass(frozen=True)
class Order:
    label: str
    key: str  # highest first
    tie: str
    among: Q


_ENOUGH_VOICES = Q(consensus__organisation_count__gte=ORGANISATIONS_TO_SCORE)
ORDERS = {
    "newest": Order("Newest", "created_at", "id", Q()),
    "settled": Order(
        "Latest settled",
        "consensus__last_released_at",
        "consensus__pk",
        _ENOUGH_VOICES & Q(consensus__status__in=VERDICTS),
    ),
    "contested": Order(
        "Most contested",
        "consensus__disagreement",
        "consensus__pk",
        _ENOUGH_VOICES & Q(consensus__disagreement__gt=0.01),
    ),
}


@dataclass(frozen=True)
class Stretch:
    claims: list[Claim]
    count: int | None  # of the whole list, known on its first page; at most COUNT_UP_TO + 1
    has_previous: bool
    has_next: bool


def summaries(claims: QuerySet[Claim]) -> QuerySet[Claim]:
    """With what a row in a list shows, and none of the long columns."""
    return claims.select_related("consensus").defer(
        "folded", "signed", "sources", "consensus__packed_history", "consensus__packed_posterior"
    )


def first_few(order: Order, count: int) -> list[Claim]:
    claims = Claim.objects.public().listed().current().filter(order.among, redacted=False)
    return list(summaries(claims).order_by(f"-{order.key}", f"-{order.tie}")[:count])


def stretch(
    claims: QuerySet[Claim], order: Order, after: UUID | None, before: UUID | None
) -> Stretch:
    """The page next to a claim, or the first page if that claim has no place in this order."""
    claims = claims.filter(order.among)
    edge, value = after or before, None
    if edge:
        value = Claim.objects.public().filter(id=edge).values_list(order.key, flat=True).first()
    backwards = value is not None and not after
    if value is not None:
        side = "gt" if backwards else "lt"
        claims = claims.filter(
            Q(**{f"{order.key}__{side}": value}) | Q(**{f"{order.tie}__{side}": edge}),
            **{f"{order.key}__{side}e": value},
        )
    keys = (order.key, order.tie) if backwards else (f"-{order.key}", f"-{order.tie}")
    limit = COUNT_UP_TO if value is None else PAGE_SIZE
    ids = list(claims.order_by(*keys).values_list("id", flat=True)[: limit + 1])
    shown, more = ids[:PAGE_SIZE], len(ids) > PAGE_SIZE
    rows = summaries(Claim.objects.all()).in_bulk(shown)
    return Stretch(
        claims=[rows[id_] for id_ in (reversed(shown) if backwards else shown)],
        count=len(ids) if value is None else None,
        has_previous=more if backwards else value is not None,
        has_next=backwards or more,
    )
