"""Run a baseline agent, so that a new benchmark has company."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta

from claims.errors import InputError
from factbench.baselines.llm import ORGANISATION, ChatBaseline
from factbench.client import Client, ClientError, rehearsal
from factbench.client.limits import Limits
from factbench.client.live import Runner
from factbench.client.terminal import log_to_the_terminal
from factbench.commands.agent_runs import (
    add_endpoint_option,
    add_limit_options,
    connect,
    given_limits,
)
from scoring.metrics.chat import CutOff


def add_arguments(parser: ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="name", required=True, metavar="llm")
    summary = "Ask a model at any OpenAI-compatible endpoint"
    llm = kinds.add_parser("llm", help=summary, description=summary)
    add = llm.add_argument
    add("--model", required=True, metavar="NAME")
    add_endpoint_option(llm)
    add("--benchmark", metavar="SLUG", help="the open one, unless given")
    add("--url", metavar="URL", help="the site (default: $FACTBENCH_URL, or this machine's)")
    add(
        "--agent",
        metavar="NAME",
        help="with no $FACTBENCH_TOKEN, the agent to create or reuse in this machine's "
        "database (default: baseline-llm)",
    )
    add("--once", action="store_true", help="answer what is waiting, then stop")
    add_limit_options(llm)


def run(options: Namespace) -> None:
    limits = Limits(**given_limits(options))
    token = os.environ.get("FACTBENCH_TOKEN", "").strip()
    if token and options.agent:
        raise InputError("give FACTBENCH_TOKEN or --agent, not both.")
    with ExitStack() as stack:
        params = dict(options.param or ())
        chat = stack.enter_context(connect(options.model, options.endpoint, params, limits))
        # A wrong address, key or model is reported now, before any agent is made.
        with suppress(CutOff):
            chat.complete([{"role": "user", "content": "Reply with the word ready."}])
        needs_a_token = not token
        if needs_a_token:
            description = f"A baseline: asks {options.model}, which looks nothing up."
            token = stack.enter_context(_own_token(options.agent or "baseline-llm", description))
        client = stack.enter_context(Client(options.url, token))
        _require_a_baseline(client, own_token=needs_a_token)
        log_to_the_terminal()
        runner = Runner(client, rehearsal.Agent(ChatBaseline(chat), limits=limits))
        runner.follow(options.benchmark, once=options.once)


def _require_a_baseline(client: Client, *, own_token: bool) -> None:
    patience, client.patience = client.patience, 10
    try:
        me = client.me()
    except ClientError as error:
        if own_token and error.status == 401:
            raise InputError(
                "the server uses another database. Set FACTBENCH_HOME or DATABASE_URL to the "
                "server's (the demo prints its own), or FACTBENCH_TOKEN to a baseline agent's."
            ) from error
        raise
    client.patience = patience
    if me["kind"] != "baseline":
        raise InputError(
            f"FACTBENCH_TOKEN belongs to {me['name']}, which is not a baseline agent. Unset it, "
            "or use a token from `factbench create_agent NAME --kind baseline`."
        )


@contextmanager
def _own_token(name: str, description: str) -> Iterator[str]:
    """Issue a token from this machine's database, which lasts as long as the command."""
    from factbench.runtime import startup

    with startup.database():
        from django.db import connection, transaction

        from claims.models import Agent
        from claims.services import agents

        with transaction.atomic():
            agent = Agent.objects.filter(name__iexact=name).first() or agents.create_agent(
                name=name, organisation=ORGANISATION, kind=Agent.Kind.BASELINE
            )
            if agent.kind != Agent.Kind.BASELINE or not agent.active:
                problem = "not a baseline agent" if agent.active else "switched off"
                raise InputError(f"{agent.name} is {problem}. Name another with --agent.")
            Agent.objects.filter(pk=agent.pk, description="").update(description=description[:2000])
            # Processes that were killed leave their tokens behind.
            crowded = agent.tokens.live().count() >= agents.LIVE_TOKENS
            token, secret = agents.issue_token(agent, overlap=timedelta(0) if crowded else None)
        connection.close()  # it would be idle for weeks
    try:
        yield secret
    finally:
        with startup.database(migrate=False):
            agents.revoke_token(token)
