"""Which claims the referees judge: unforeseeable before the seed is public, checkable after.

The seed and the claim's id are taken as the text that the API gives, so `sha256sum` and
`openssl dgst -sha256 -hmac SEED` repeat both steps.
"""

import hashlib
import hmac
import math
from dataclasses import dataclass
from uuid import UUID


def commitment(seed: str) -> str:
    return hashlib.sha256(seed.encode()).hexdigest()


@dataclass(frozen=True)
class Sampling:
    """The rule of the draw. The server draws by it, and `verify` checks by it."""

    seed: str
    rate: float

    def draw(self, claim: UUID | str) -> float | None:
        """Give the claim's lot if it is drawn, or else None. The lowest lot is judged first."""
        digest = hmac.digest(self.seed.encode(), str(claim).encode(), "sha256")
        lot = (int.from_bytes(digest) >> (256 - 53)) / 2**53  # a float holds 53 bits
        return lot if lot < self.rate else None


def expected_margin(judged: int) -> float:
    """Half the 95% interval of the accuracy of an agent that is right 80% of the time.

    Args:
        judged: The number of verdicts. The predictor is taken to be no help.
    """
    return min(1.96 * math.sqrt(0.8 * 0.2 / max(judged, 1)), 0.5)
