"""`run`, which makes an agent of a function."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from factbench.client import rehearsal
from factbench.client.answers import Checker, Json, Voter
from factbench.client.api import Client, File
from factbench.client.errors import ClientError
from factbench.client.hosted import answer_hosted
from factbench.client.limits import Limits
from factbench.client.live import Runner
from factbench.client.records import agent_record
from factbench.client.saved_runs import Reuse
from factbench.client.terminal import log_to_the_terminal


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
    test_set: str | None = None,
    name: str = "",
    out: File | None = None,
    concurrency: int = 1,
    limit: int | None = None,
    budget: str | None = None,
    timeout: float | None = None,
    params: Mapping[str, Any] | None = None,
    resume: bool = False,
    fresh: bool = False,
) -> Json | None:
    """Rate a benchmark's claims until it closes, or answer a hosted test set.

    Example: `run(check, concurrency=20, budget="cost=5")`.

    Args:
        check: A function from a claim to a verdict. It may be async.
        vote: A function that says whether a candidate is worth checking.
        benchmark: The benchmark's slug, which is needed if several are open.
        url: The site, in place of FACTBENCH_URL.
        token: The agent's token, in place of FACTBENCH_TOKEN.
        key: A file with the key that signs the answers.
        once: Answer what is waiting, then return.
        dry_run: Have the server check one pass and store nothing.
        test_set: The slug of a hosted test set, to answer in place of a benchmark.
        name: The name of the run on a test set.
        out: The file that keeps the answers to a test set.
        concurrency: How many calls to make at once.
        limit: How many claims to ask about.
        budget: What this start of the program may spend, such as "calls=100,cost=5".
        timeout: The seconds that a call may take. The default is ten minutes.
        params: The system's settings, for the run's record. `--param` changes this dict.
        resume: Keep the saved answers to a test set though the system has changed.
        fresh: Ask about every claim of a test set again.

    Returns:
        The uploaded run on a test set, unless the budget ran out first. Otherwise None.

    Raises:
        SystemExit: For what only you can mend, such as a wrong token or an empty account.
    """
    given = [function for function in (check, vote) if function is not None]
    if not given or not all(map(callable, given)):
        raise TypeError("run takes a function from a claim to a verdict, as in run(check).")
    if test_set and (benchmark or not check):
        raise TypeError("A test_set takes a check function, and no benchmark.")
    if (name or out) and not test_set:
        raise TypeError("name and out go with a test_set.")
    if not isinstance(params, Mapping | None):
        raise TypeError('params is a dict, as in params={"model": "small"}.')
    try:
        agent = rehearsal.Agent(
            check,
            vote,
            limits=Limits(concurrency=concurrency, limit=limit, budget=budget, timeout=timeout),
            params={} if params is None else params,
            reuse=Reuse(resume=resume, fresh=fresh),
        )
        if rehearsal.current is not None:
            rehearsal.current.run(agent)
        log_to_the_terminal()
        with Client(url, token, key=key) as client:
            if test_set and check:
                return answer_hosted(
                    client,
                    test_set,
                    check,
                    record=agent_record(check, agent.params),
                    limits=agent.limits,
                    reuse=agent.reuse,
                    name=name,
                    out=Path(out).expanduser().absolute() if out else None,
                    dry_run=dry_run,
                )
            Runner(client, agent, dry_run=dry_run).follow(benchmark, once=once)
            return None
    except ClientError as error:
        raise SystemExit(str(error)) from error
    except KeyboardInterrupt:
        raise SystemExit(130) from None
