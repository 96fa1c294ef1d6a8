import argparse
import sys

from django.db import transaction

from claims.models import Agent
from claims.services.agents import create_agent, issue_token


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--organisation", metavar="ORG", default="", help="its own, unless given")
    parser.add_argument(
        "--kind",
        choices=[kind for kind in Agent.Kind.values if kind != Agent.Kind.HOUSE],
        default=Agent.Kind.PARTICIPANT.value,
        help="imported and baseline agents are scored, but not ranked",
    )


def run(options: argparse.Namespace) -> None:
    organisation = options.organisation
    with transaction.atomic():
        agent = create_agent(name=options.name, organisation=organisation, kind=options.kind)
        _, secret = issue_token(agent)
    whose = f", of {agent.organisation}" if organisation else ""
    print(f"Created {agent.name}{whose}. Its token, shown once:", file=sys.stderr)
    print(secret)
