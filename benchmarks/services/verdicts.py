"""Stores the referees' verdict on each claim that they have judged, by the boards' own rule."""

import math
from collections import defaultdict
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from benchmarks.models import Acceptance, RefereesVerdict, Reference, Void
from benchmarks.verdicts import UNVERIFIABLE
from claims import bulk
from scoring.scorecard import classes
from scoring.scorecard.sample import References

STATUS_OF_CLASS = {
    classes.TRUE: "true",
    classes.FALSE: "false",
    classes.PARTIAL: "partially_true",
    classes.UNVERIFIABLE: UNVERIFIABLE,
}


class Panel(NamedTuple):
    """The referees of one claim in one benchmark. Of a claim's panels, the greatest decides."""

    first_version: UUID
    moves_board: bool
    benchmark: int


class Given(NamedTuple):
    truthiness: float | None
    released_at: datetime


def store_verdicts(*, as_of: datetime, since: datetime | None) -> None:
    """Inside the transaction that publishes the boards, bring the verdicts up to the same instant.

    Args:
        as_of: The instant that the boards stand for.
        since: That of the last boards, or None to work every verdict out afresh.
    """
    references, acceptances = Reference.objects.public(as_of), Acceptance.objects.public(as_of)
    stored = RefereesVerdict.objects.all()
    if since and not Void.objects.released_between(since, as_of).exists():
        news = Q()
        for rows in (references, acceptances):
            claims = rows.filter(released_at__gt=since).values("claim__first_version")
            news |= Q(claim__first_version__in=claims)
        references, stored = references.filter(news), stored.filter(news)
    stored.delete()

    panels = _panels(references)
    verdicts = dict(zip(panels, _standing(list(panels.values())), strict=True))
    # A verdict is on the versions of its claim that the benchmark asked, and on no later one.
    asked = acceptances.values_list("claim", "claim__first_version", "benchmark")
    judged = {panel.first_version for panel in panels}
    deciding: dict[UUID, Panel] = {}
    for claim, first_version, benchmark in bulk.among(asked, "claim__first_version", judged):
        for moves_board in (False, True):
            if (panel := Panel(first_version, moves_board, benchmark)) in panels:
                deciding[claim] = max(panel, deciding.get(claim, panel))
    bulk.insert(
        [RefereesVerdict(claim_id=claim, **verdicts[panel]) for claim, panel in deciding.items()]
    )


def _panels(references: QuerySet[Reference]) -> dict[Panel, list[Given]]:
    """Give each referee's latest verdict that is not void, earliest first."""
    about_it = Q(claim__first_version=OuterRef("claim__first_version"))
    voids = Void.objects.filter(benchmark=OuterRef("benchmark"))
    void = Exists(voids.filter(about_it | Q(void_agent=OuterRef("agent"))))
    in_time = Q(benchmark__finalised_at=None) | Q(released_at__lte=F("benchmark__finalised_at"))
    rows = references.filter(~void).annotate(moves_board=Q(drawn=True) & in_time)
    columns = ("claim__first_version", "moves_board", "benchmark", "agent", *Given._fields)

    latest: defaultdict[Panel, dict[int, Given]] = defaultdict(dict)
    for row in rows.order_by("created_at", "id").values_list(*columns):
        *panel, referee, truthiness, released_at = row
        by_referee = latest[Panel(*panel)]
        by_referee.pop(referee, None)  # a revision takes its turn at the end
        by_referee[referee] = Given(truthiness, released_at)
    return {panel: list(by_referee.values()) for panel, by_referee in latest.items()}


def _standing(panels: list[list[Given]]) -> list[dict[str, object]]:
    """Give the columns of each panel's verdict."""
    if not panels:
        return []
    standing = References.of(
        counted=np.ones(len(panels), dtype=bool),
        claim=np.array([number for number, panel in enumerate(panels) for _ in panel]),
        rating=np.array([given.truthiness for panel in panels for given in panel], dtype=float),
    )
    found = zip(panels, standing.verdict.tolist(), standing.rating.tolist(), strict=True)
    return [
        {
            "status": STATUS_OF_CLASS[classes.NAMES[verdict]],
            "truthiness": None if math.isnan(rating) else rating,
            "referee_count": len(panel),
            "released_at": max(given.released_at for given in panel),
        }
        for panel, verdict, rating in found
    ]
