"""What anyone can tell from seeing that a candidate has still not been accepted."""

import numpy as np

from scoring.engine.model.grid import posterior_of
from scoring.engine.ratings import Floats, Ints, Ratings
from scoring.engine.results import Consensus
from scoring.engine.runs import prefix_sums
from scoring.engine.states import KERNEL, evidence_of

PRIOR_CLAIMS = 3  # the prior's weight, for when few candidates waited so long


class Silence:
    """Votes are sealed, but a long wait gives them away: good claims are accepted sooner."""

    def __init__(
        self, standing: Ratings, consensus: Consensus, submitted_at: Ints, accepted_at: Ints
    ) -> None:
        self.submitted_at, self.accepted_at = submitted_at, accepted_at
        voted = np.flatnonzero(consensus.rating_count)
        waits = (accepted_at - submitted_at)[voted]
        self.waits = np.sort(waits)
        longest_first = voted[np.argsort(-waits, stable=True)]
        evidence = evidence_of(standing, consensus.log_likelihood)[longest_first]
        self.sums = prefix_sums(posterior_of(evidence + consensus.log_prior))
        self.sums += PRIOR_CLAIMS * posterior_of(consensus.log_prior[None])

    def chance(self, claim: Ints, made_at: Ints, cell: Ints) -> Floats:
        """Each vote's mean probability now, over the candidates that waited at least as long.

        It is 0 for a vote made after its claim was accepted.
        """
        as_long = len(self.waits) - np.searchsorted(self.waits, made_at - self.submitted_at[claim])
        chance = np.einsum("ij,ij->i", self.sums[as_long], KERNEL[cell]) / (as_long + PRIOR_CLAIMS)
        return np.where(made_at <= self.accepted_at[claim], chance, 0.0)
