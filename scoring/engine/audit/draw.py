"""Which claims the referees judge: unforeseeable before the seed is public, checkable after.

The seed and the claim's id are taken as the text that the API gives, so `sha256sum` and
`openssl dgst -sha256 -hmac SEED` repeat both steps.
"""

import hashlib
import hmac
from dataclasses import dataclass
from uuid import UUID

import numpy as np

from scoring.engine.audit.accuracy import AccuracyBoard
from scoring.engine.ledger import Contest
from scoring.engine.ratings import NEVER, Flags, Ratings


def commitment(seed: str) -> str:
    return hashlib.sha256(seed.encode()).hexdigest()


@dataclass(frozen=True)
class Sampling:
    """The rule of the draw. The server draws by it, and `verify` checks by it."""

    seed: str
    rate: float

    def draw(self, claim: UUID | str) -> float | None:
        """The claim's lot if it is drawn, or else None. The lowest lot is judged first.

        Args:
            claim: The id under which the benchmark first accepted the claim.
        """
        digest = hmac.digest(self.seed.encode(), str(claim).encode(), "sha256")
        lot = (int.from_bytes(digest) >> (256 - 53)) / 2**53  # a float holds 53 bits
        return lot if lot < self.rate else None


def judged_blind(truth: Ratings, contest: Contest) -> Flags:
    """For each claim: whether no reference was made after a rating of it became public."""
    assert contest.audit
    references = contest.audit.references
    truth = truth.take(truth.made_at < contest.closes_at)
    first_public = np.full(truth.claim_count, NEVER)
    np.minimum.at(first_public, truth.claim, truth.released_at)
    late = references.made_at >= first_public[references.claim]
    return np.bincount(references.claim[late], minlength=truth.claim_count) == 0


def summarise(board: AccuracyBoard, drawn: Flags, blind: Flags) -> dict[str, float]:
    """What is published about a board's sample, and the line to beat."""
    value, low, high = board.constant_accuracy
    return {
        **board.size._asdict(),
        "drawn": int(drawn.sum()),
        "judged_blind": int(blind.sum()),
        "constant": board.constant,
        "constant_accuracy": value,
        "constant_accuracy_low": low,
        "constant_accuracy_high": high,
    }
