"""The options of the commands that call an agent or a model, and a run on a gold file."""

import json
import logging
import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from claims.errors import InputError
from claims.formats.items import GoldItem
from claims.formats.verdicts import class_name
from factbench.baselines.llm import ChatBaseline
from factbench.client.answers import Claim, Json, as_json
from factbench.client.calls import Caller
from factbench.client.limits import DEFAULT_TIMEOUT, Limits
from factbench.client.predictions import read_prediction
from factbench.client.records import make_record, short_hash
from factbench.client.saved_runs import Reuse, open_run, sample, spending, warn_of_failures
from factbench.practice.agent_files import RunSettings, System, open_agent
from scoring.metrics.chat import ChatClient

MOST_REPEATS = 100
# The options that mean nothing unless `evaluate` runs a system.
RUN_OPTIONS = (
    "out",
    "repeat",
    "endpoint",
    "concurrency",
    "limit",
    "budget",
    "timeout",
    "param",
    "library",
    "python",
    "resume",
    "fresh",
)

logger = logging.getLogger("factbench.client")


def add_limit_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--concurrency", type=int, metavar="N", help="calls side by side (default: 1)")
    add("--limit", type=int, metavar="N", help="only N claims: offline, a fixed sample")
    add("--budget", metavar="UNIT=N", help="stop at calls=100, tokens=50000 or cost=2.50")
    add("--timeout", type=float, metavar="SECONDS", help="for each call (default: 600)")
    add(
        "--param",
        type=_read_param,
        action="append",
        metavar="KEY=VALUE",
        help="a setting of the agent's params, or of the request to a --model",
    )


def add_run_options(parser: ArgumentParser) -> None:
    add_limit_options(parser)
    add = parser.add_argument
    add("--library", type=Path, metavar="DIR", help="for Client.evidence to search")
    add("--python", metavar="PATH", help="the Python of the agent's own environment")
    add_flag = partial(parser.add_mutually_exclusive_group().add_argument, action="store_true")
    add_flag("--resume", default=None, help="keep saved answers though the system has changed")
    add_flag("--fresh", default=None, help="set saved answers aside, and ask about every claim")


def add_endpoint_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--endpoint",
        metavar="URL",
        help="where --model is served (default: $OPENAI_BASE_URL), keyed by $OPENAI_API_KEY",
    )


def given_limits(options: Namespace) -> dict[str, Any]:
    """Read the options of `add_limit_options` that are fields of Limits, and refuse a bad one."""
    values = {field.name: getattr(options, field.name) for field in fields(Limits)}
    given = {name: value for name, value in values.items() if value is not None}
    Limits(**given)
    return given


def run_settings(options: Namespace) -> RunSettings:
    """Read the options of `add_run_options`."""
    reuse = Reuse(resume=bool(options.resume), fresh=bool(options.fresh))
    return RunSettings(
        limits=given_limits(options),
        params=dict(options.param or ()),
        reuse=reuse if reuse.resume or reuse.fresh else None,
        library=options.library,
        python=options.python,
    )


def _read_param(text: str) -> tuple[str, Any]:
    """Read KEY=VALUE. A value that is JSON, such as 0.7 or true, is read so; any other is text."""
    key, equals, value = text.partition("=")
    if not (key.strip() and equals):
        raise ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    try:
        return key.strip(), as_json(json.loads(value))
    except ValueError:
        return key.strip(), value


def connect(model: str, endpoint: str | None, params: Json, limits: Limits) -> ChatClient:
    """Make the client of a model whose calls a runner will time."""
    if not (url := endpoint or os.environ.get("OPENAI_BASE_URL")):
        raise InputError(f"say where {model} is served, with --endpoint.")
    seconds = limits.timeout or DEFAULT_TIMEOUT
    return ChatClient(
        url,
        model,
        api_key=os.environ.get("OPENAI_API_KEY", ""),
        params=params,
        timeout=max(seconds, DEFAULT_TIMEOUT),  # a reply that comes late has been paid for
        patience=seconds,
    )


@dataclass(frozen=True)
class Answered:
    """What came of running a system on a gold file."""

    gold: list[GoldItem]  # the items that it was asked about
    paths: list[Path]  # the predictions of each repeat that covers just those items
    record: Json  # what made the answers, and under `spent` what all the repeats used


def answer_gold(
    gold: list[GoldItem],
    gold_file: Path,
    *,
    agent: Path | None = None,
    model: str | None = None,
    endpoint: str | None = None,
    out: Path | None = None,
    repeat: int | None = None,
    settings: RunSettings,
) -> Answered:
    """Run an `agent` file, or else a `model` at its `endpoint`, on the items of a gold file.

    The answers go to `out`, or to a file named after the system and the gold. With `repeat`, the
    later runs go beside it, as in run.2.jsonl, and all share one budget.
    """
    repeat = 1 if repeat is None else repeat
    if not 1 <= repeat <= MOST_REPEATS:
        raise InputError(f"--repeat takes a number from 1 to {MOST_REPEATS}.")
    if not all(item.id for item in gold):
        gold = [replace(item, id=str(row)) for row, item in enumerate(gold)]
    claims = list(map(_claim, gold))
    labels = sorted({class_name(item.label) for item in gold})
    name = re.sub(r"[^\w.-]+", "-", agent.stem if agent else model or "")
    first = out or Path(f"{name}.{gold_file.stem}.jsonl")
    paths = [first, *(first.with_suffix(f".{n}.jsonl") for n in range(2, repeat + 1))]

    with ExitStack() as stack:
        if agent:
            system = stack.enter_context(open_agent(agent, settings, needs_run=False))
        else:
            system = stack.enter_context(_open_model(model or "", endpoint, labels, settings))
        if not system.check:
            raise InputError(f"{system.record['system']} only votes. A test set needs run(check).")
        record = system.record | {"gold": short_hash(gold_file.read_bytes())}
        runs = [
            stack.enter_context(open_run(path, claims, record, system.reuse, is_named=bool(out)))
            for path in paths
        ]
        chosen = sample(claims, system.limits)
        with Caller(system.limits, may_be_thread_bound=False) as caller:
            for run in runs:
                run.ask(caller, system.check, partial(read_prediction, labels=labels), chosen)

    for run in runs:
        warn_of_failures(run.rows)
    asked = [{row["id"] for row in run.rows} for run in runs]
    whole = [path for path, ids in zip(paths, asked, strict=True) if ids == asked[0]]
    if len(whole) < repeat:
        logger.warning(
            "Only %s of %s repeats cover the same claims. Run it again to go on.",
            len(whole),
            repeat,
        )
    return Answered(
        gold=[item for item in gold if item.id in asked[0]],
        paths=whole,
        record=runs[0].record
        | {"repeat": repeat, "spent": spending([row for run in runs for row in run.paid_rows])},
    )


@contextmanager
def _open_model(
    model: str, endpoint: str | None, labels: Collection[str], settings: RunSettings
) -> Iterator[System]:
    if settings.python or settings.library:
        raise InputError("--python and --library go with --agent.")
    limits = Limits(**settings.limits)
    with connect(model, endpoint, dict(settings.params), limits) as chat:
        check = ChatBaseline(chat, labels, outage_stops=True)
        record = make_record(
            model,
            model=model,
            endpoint=chat.public_url,
            prompt=short_hash(check.instructions),
            params=dict(settings.params),
        )
        reuse = settings.reuse or Reuse()
        yield System(check=check, vote=None, limits=limits, reuse=reuse, record=record)


def _claim(item: GoldItem) -> Claim:
    asked = {"id": item.id, "text": item.claim, "claimed_on": item.claimed_on, "reach": item.reach}
    return Claim.described({**item.context, **asked})
