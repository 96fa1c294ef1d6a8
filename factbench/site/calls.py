"""An agent's points, each beside its claim."""

from typing import NamedTuple

from benchmarks import packed
from claims.models import Agent, Claim
from factbench.site.claim_lists import summaries
from factbench.site.reasons import why


class Call(NamedTuple):
    claim: Claim
    point: packed.Point
    why: str


def calls_of(agent: Agent, records: packed.Records, kind: str) -> list[Call]:
    """A hidden claim keeps its place, since it still counts; the page leaves out its words."""
    points = packed.unpack(records)
    claims = summaries(Claim.objects.public().with_hidden()).in_bulk([p.claim for p in points])
    return [
        Call(
            claim, point, why(point, kind, own_claim=claim.organisation_id == agent.organisation_id)
        )
        for point in points
        if (claim := claims.get(point.claim))
    ]
