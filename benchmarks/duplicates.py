"""Groups of confirmed duplicates, as acceptance sees them."""

from collections import Counter
from uuid import UUID

from scipy.cluster.hierarchy import DisjointSet

from benchmarks import queues
from benchmarks.models import Benchmark
from claims import bulk
from claims.models import DuplicateRuling
from scoring.models import ClaimConsensus


class DuplicateGroups:
    """Staff's rulings as they stand now, joined with the groups that scoring last published."""

    def __init__(self) -> None:
        published = ClaimConsensus.objects.exclude(duplicate_of=None)
        pairs = dict.fromkeys(published.values_list("claim", "duplicate_of"), True)
        rulings = DuplicateRuling.objects.order_by("created_at", "id")
        for claim, original, duplicate in rulings.values_list("claim", "original", "duplicate"):
            pairs[claim, original] = duplicate
        self.groups = DisjointSet(claim for pair in pairs for claim in pair)
        for pair, duplicate in pairs.items():
            if duplicate:
                self.groups.merge(*pair)

    def with_room(self, claims: list[UUID], benchmark: Benchmark, *, limit: int) -> list[UUID]:
        """The claims, in order, that the benchmark can take with at most `limit` from a group."""
        accepted = queues.accepted_claims(benchmark).exclude(voids__benchmark=benchmark)
        taken = Counter(
            self.groups[claim]
            for ids in bulk.batches(self.groups)
            for claim in accepted.filter(id__in=ids).values_list("id", flat=True)
        )
        chosen = []
        for claim in claims:
            self.groups.add(claim)
            group = self.groups[claim]
            taken[group] += 1
            if taken[group] <= limit:
                chosen.append(claim)
        return chosen
