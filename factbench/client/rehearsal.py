"""The switch by which `factbench practice` takes the server's place in an unchanged agent."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from factbench.client.answers import Checker, Voter

Rehearsal = Callable[[Checker | None, Voter | None], None]

# Not a context variable: an agent's own threads must be offline too.
current: Rehearsal | None = None


@contextmanager
def offline(rehearsal: Rehearsal) -> Iterator[None]:
    """Within this, `run` hands its functions to `rehearsal`, and no Client sends anything."""
    global current
    current = rehearsal
    try:
        yield
    finally:
        current = None
