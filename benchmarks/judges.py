"""The judge that a benchmark or a test set names."""

import os

from django.conf import settings

from scoring.metrics.chat import ChatError
from scoring.metrics.judges import EndpointJudge, Judge, LocalJudge


def judge_named(name: str) -> Judge:
    """Give `local`, `local:MODEL`, or the name of a model at the worker's OPENAI_BASE_URL.

    The endpoint is the operator's to set, since it receives the gold and the key.
    """
    cache = settings.FACTBENCH_HOME / "grades.txt"
    kind, _, model = name.partition(":")
    if kind == "local":
        return LocalJudge(model, cache=cache) if model else LocalJudge(cache=cache)
    if not (url := os.environ.get("OPENAI_BASE_URL")):
        raise ChatError("The worker has no OPENAI_BASE_URL.")
    return EndpointJudge(name, url, api_key=os.environ.get("OPENAI_API_KEY", ""), cache=cache)
