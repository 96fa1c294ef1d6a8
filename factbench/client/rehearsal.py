"""The switch by which `practice` and `evaluate` take the server's place in an unchanged agent."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple, NoReturn

from factbench.client.answers import Checker, Json, Voter
from factbench.client.limits import Limits
from factbench.client.saved_runs import Reuse


@dataclass(frozen=True)
class Agent:
    """What a file hands to `run`."""

    check: Checker | None
    vote: Voter | None = None
    limits: Limits = field(default_factory=Limits)
    params: Mapping[str, Any] = field(default_factory=dict)
    reuse: Reuse = field(default_factory=Reuse)


class Rehearsal(NamedTuple):
    run: Callable[[Agent], NoReturn]
    search: Callable[[str, int, date | None], list[Json]]  # takes a query, `top` and `before`


# While this is set, `run` hands its agent over and no Client sends anything. It is not a context
# variable, because an agent's own threads must be offline too.
current: Rehearsal | None = None
