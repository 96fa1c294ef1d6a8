"""An agent's main program."""

import logging

from factbench.client import rehearsal
from factbench.client.answers import Checker, Voter
from factbench.client.api import Client
from factbench.client.errors import ClientError
from factbench.client.runner import Runner, logger
from factbench.client.writer import File


def run(
    check: Checker | None,
    vote: Voter | None = None,
    *,
    benchmark: str | None = None,
    url: str | None = None,
    token: str | None = None,
    key: File | None = None,
    once: bool = False,
    dry_run: bool = False,
) -> None:
    """Rate a benchmark's claims with `check`, and vote on its candidates with `vote`.

    Returns when the benchmark closes or, with `once` or `dry_run`, after one pass. What only you
    can mend, such as a wrong token, raises SystemExit with a sentence that says what to do.
    """
    given = [function for function in (check, vote) if function is not None]
    if not given or not all(map(callable, given)):
        raise TypeError("run takes a function from a claim to a verdict, as in run(check).")
    if rehearsal.current is not None:
        rehearsal.current(check, vote)
        return
    log_to_the_terminal()
    try:
        with Client(url, token, key=key) as client:
            Runner(client, check, vote, dry_run=dry_run).follow(benchmark, once=once)
    except ClientError as error:
        raise SystemExit(str(error)) from error
    except KeyboardInterrupt:
        raise SystemExit(130) from None


def log_to_the_terminal() -> None:
    """Unless the program has set up logging of its own."""
    if not logger.hasHandlers():
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
