"""How many calls a run may make at once, how long each may take, and what they may cost."""

import math
import re
from collections import Counter
from dataclasses import dataclass

from factbench.client.answers import USAGE, Json, is_answer
from factbench.client.errors import ClientError

MOST_AT_ONCE = 1_000
DEFAULT_TIMEOUT = 600.0
LONGEST_TIMEOUT = 604_800
FEW_CALLS = 5
UNITS = ("calls", *USAGE)


@dataclass(frozen=True)
class Limits:
    concurrency: int = 1
    limit: int | None = None  # claims
    budget: str | None = None
    timeout: float | None = None  # seconds for each call; None takes the default

    def __post_init__(self) -> None:
        if not (isinstance(self.concurrency, int) and 1 <= self.concurrency <= MOST_AT_ONCE):
            raise ClientError(f"The concurrency must be a whole number from 1 to {MOST_AT_ONCE:,}.")
        if self.limit is not None and not (isinstance(self.limit, int) and self.limit >= 1):
            raise ClientError("The limit must be at least 1.")
        if self.timeout is not None and not (
            isinstance(self.timeout, int | float) and 0 < self.timeout <= LONGEST_TIMEOUT
        ):
            raise ClientError("The timeout must be a number of seconds above 0, up to a week.")
        read_budget(self.budget)


def read_budget(written: str | None) -> dict[str, float]:
    """Read a budget such as `cost=5` or `calls=100,tokens=2e6` into an allowance for each unit."""
    if written is None:
        return {}
    allowed = {}
    for part in str(written).split(","):
        found = re.fullmatch(r"\s*(\w+)\s*=\s*(\d*\.?\d+(?:e-?\d+)?)\s*", part)
        if not (found and found[1] in UNITS and float(found[2]) > 0):
            raise ClientError(
                f"{written!r} is not a budget such as calls=100, tokens=50000 or cost=2.50."
            )
        allowed[found[1]] = float(found[2])
    return allowed


@dataclass
class _Meter:
    """What the calls so far have used of one unit."""

    allowed: float
    spent: float = 0
    dearest: float = 0


class Budget:
    """Decides whether another call can be paid for.

    A call's price is known only once it ends. Until then it counts as the dearest so far, and so
    does a call that failed or timed out without saying what it used.
    """

    def __init__(self, written: str | None) -> None:
        allowed = read_budget(written)
        self._allowed_calls = allowed.pop("calls", math.inf)
        self._meters = {unit: _Meter(amount) for unit, amount in allowed.items()}
        self._calls = 0
        self._verdicts = 0
        self._retrying: dict[object, Json] = {}  # what each such call has used so far
        # Each of these counts calls, by unit.
        self._settled: Counter[str] = Counter()
        self._reported: Counter[str] = Counter()
        self._paid: Counter[str] = Counter()

    def covers_another(self, under_way: int) -> bool:
        """Say whether one more call may start beside those that are under way."""
        for unit, meter in self._meters.items():
            # A few cheap calls say little of the rest, so no more run at once than have been paid.
            if under_way >= max(1, self._paid[unit]):
                return False
            if not self._covers(unit, more=meter.dearest):
                return False
        return self._calls + 1 <= self._allowed_calls

    def reserve_retry(self, call: object, used: Json) -> bool:
        """Count what a call under way has used, and say whether it may make another request."""
        before = self._retrying.get(call, {})
        self._retrying[call] = used
        billed = {unit: used[unit] - before.get(unit, 0) for unit in self._meters}
        for unit, meter in self._meters.items():
            meter.dearest = max(meter.dearest, billed[unit])
        return all(
            self._covers(unit, more=amount - self._meters[unit].dearest)  # at its own last price
            for unit, amount in billed.items()
            if amount
        )

    def _covers(self, unit: str, *, more: float) -> bool:
        """Whether this much is left, once each call that is not settled has cost the dearest."""
        meter = self._meters[unit]
        spent = meter.spent + sum(used[unit] for used in self._retrying.values())
        unsettled = self._calls - self._settled[unit]
        return bool(spent + unsettled * meter.dearest + more <= meter.allowed * (1 + 1e-9))

    def count_call(self) -> None:
        self._calls += 1

    def charge(self, outcome: Json, call: object = None) -> None:
        """Count what a call used. An answer that names no amount was free."""
        self._retrying.pop(call, None)
        if is_answer(outcome) and "check_worthy" not in outcome:
            self._verdicts += 1
        for unit, meter in self._meters.items():
            amount = outcome.get(unit, 0)
            meter.spent += amount
            meter.dearest = max(meter.dearest, amount)
            if unit in outcome or is_answer(outcome):
                self._settled[unit] += 1
            if unit in outcome:
                self._reported[unit] += 1
            if amount > 0:
                self._paid[unit] += 1

    def unreported_unit(self) -> str | None:
        """Name a unit of the budget that the agent's answers never give, if there is one."""
        if self._verdicts < FEW_CALLS:
            return None
        return next((unit for unit in self._meters if not self._reported[unit]), None)
