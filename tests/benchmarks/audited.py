"""A small audited benchmark, for tests of the API, pages and exports."""

import hashlib
import hmac

from django.utils import timezone

from benchmarks.models import AnswerScore, Benchmark, Reference
from benchmarks.services.rules import save_benchmark
from benchmarks.services.submission import submit_claims
from claims.drafts import ClaimDraft
from claims.models.ledger import stamp
from tests.world import house, join, open_benchmark, sweep

SEED = "0f" * 32


def lot(claim, seed=SEED):
    """As the docs tell an outsider to work it out."""
    digest = hmac.new(seed.encode(), claim.encode(), hashlib.sha256).hexdigest()
    return int(digest, 16) / 2**256


class Audit:
    """Made-up claims, all accepted. Every fourth is true; the first half are on health."""

    def __init__(self, count=12, slug="winter", **rules):
        self.house, self.referee = house(), join(f"{slug}-referee", "Referees")
        rules = {"audit_rate": 1, "seed": SEED, "curated": True, "tags": [slug]} | rules
        self.benchmark = save_benchmark(
            open_benchmark(slug, **rules), referees=[self.referee.agent]
        )
        self.path = f"benchmarks/{slug}/"
        drafts = [
            ClaimDraft(
                text=f"Made-up {slug} claim {n}.",
                tags=[slug, "health" if n < count / 2 else "sport"],
                language="en-GB" if n % 2 else "fr",
            )
            for n in range(count)
        ]
        self.claims = [self._submit(draft) for draft in drafts]
        self.truth = {claim: n % 4 == 0 for n, claim in enumerate(self.claims)}
        sweep()

    def _submit(self, draft):
        """Alone, so that it has a time of its own, and through the service, which is quicker."""
        [(claim, _)] = submit_claims(agent=self.house.agent, drafts=[draft])
        return str(claim.id)

    def answer(self, agent, wrong=(), skip=()):
        """Rightly, but for the claims with the numbers given."""
        ratings = [
            {"claim": claim, "verdict": self.truth[claim] != (n in wrong)}
            for n, claim in enumerate(self.claims)
            if n not in skip
        ]
        return agent.create("responses/", ratings)

    def queue(self):
        return [claim["id"] for claim in self.referee.all(f"{self.path}audit/")]

    def judge(self, claims=None):
        verdicts = [{"claim": c, "verdict": self.truth[c]} for c in claims or self.queue()]
        return self.referee.create(f"{self.path}references/", verdicts)

    def board(self, **filters):
        """The board, and its rows by agent."""
        sweep()
        board = self.house.read(f"{self.path}leaderboards/accuracy/", **filters)
        return board, {row["agent"]: row for row in board["results"]}

    def state(self):
        sweep()
        return Benchmark.objects.get(pk=self.benchmark.pk).state


def score_a_skip(benchmark):
    """A row of the slow worker's, for tests that need one of every kind."""
    reference = Reference.objects.filter(benchmark=benchmark).first()
    about = {"benchmark": benchmark, "claim": reference.claim, "reference": reference}
    AnswerScore.objects.create(**stamp(house().agent, timezone.now()), **about, scores={})
