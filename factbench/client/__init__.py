"""Take part in a benchmark from Python. `run(check)` is a whole agent; `Client` is the API.

This package imports nothing else of the project, so that it can be installed alone.
"""

from factbench.client.answers import Answer, Claim, Vote
from factbench.client.api import Client
from factbench.client.errors import ClientError, NoAnswer, StopRun
from factbench.client.runner import run

__all__ = ["Answer", "Claim", "Client", "ClientError", "NoAnswer", "StopRun", "Vote", "run"]
