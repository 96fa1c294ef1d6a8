"""Answers a test set that a server hosts, and uploads the run."""

import json
import logging
from dataclasses import fields
from functools import partial
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from factbench.client.answers import EFFORT, Checker, Claim, Json, is_answer
from factbench.client.api import Client
from factbench.client.calls import Caller
from factbench.client.journal import cached_path
from factbench.client.limits import Limits
from factbench.client.predictions import read_prediction
from factbench.client.records import short_hash, source_of
from factbench.client.saved_runs import Reuse, open_run, sample, spending, warn_of_failures

MOST_LISTED = 100  # files, or params, in a published record
LONGEST_PARAM = 200  # characters

logger = logging.getLogger("factbench.client")


def answer_hosted(
    client: Client,
    slug: str,
    check: Checker,
    *,
    record: Json,
    limits: Limits,
    reuse: Reuse,
    name: str,
    out: Path | None,
    dry_run: bool,
) -> Json | None:
    """Answer the test set `slug`, and return the uploaded run, or None if the budget ran out.

    The answers are kept in `out`, or else in the cache.
    """
    route = f"test-sets/{quote(slug, safe='')}/"
    agent_name = client.me()["name"]
    test_set = client.get(route)
    items = list(client.each(f"{route}items/"))
    claims = [_claim(item, slug) for item in items]
    record = record | {"gold": short_hash(json.dumps(items, sort_keys=True))}
    identity = client.url, agent_name, slug, test_set["created_at"], name
    path = out or cached_path(*identity, formerly=(*identity, source_of(check)))
    chosen = sample(claims, limits)
    with open_run(path, claims, record, reuse, is_named=out is not None) as saved:
        with Caller(limits) as caller:
            saved.ask(caller, check, partial(read_prediction, labels=test_set["labels"]), chosen)
        rows = saved.rows
        warn_of_failures(rows)
        if len(rows) < len(chosen):
            logger.warning(
                "The budget is spent after %s of %s claims, so nothing was uploaded. Run it again "
                "to go on.",
                f"{len(rows):,}",
                f"{len(claims):,}",
            )
            return None
        is_partial = len(rows) < len(claims)
        run = client.submit_run(
            slug,
            map(_for_upload, rows),
            name=name,
            partial=is_partial,
            record=_public(saved.record) | {"spent": spending(saved.paid_rows)},
            dry_run=dry_run,
        )
    answered = sum(map(is_answer, rows))
    done = "Checked, and did not store," if dry_run else "Uploaded"
    sent = f"{answered:,} of {len(claims):,} answers"
    if is_partial:
        sent = f"a partial run of {sent}"
    logger.info("%s %s.", done, sent)
    if (score := (run.get("report") or {}).get("f1_macro")) is not None:
        logger.info("Macro F1 %.3f. See %s/test-sets/%s/.", score, client.url, slug)
    return run


def _claim(item: Json, slug: str) -> Claim:
    """Take only a claim's own fields, since a set whose gold is public serves that too."""
    shown = {field.name: item[field.name] for field in fields(Claim) if field.name in item}
    return Claim.from_json({"text": item["claim"], "test_set": slug} | shown)


def _for_upload(row: Json) -> Json:
    """Send only the effort of a failure, whose error may quote the agent's own code and keys."""
    if is_answer(row):
        return row
    return {name: row[name] for name in ("id", "claim", "verdict", *EFFORT) if name in row}


def _public(record: Json) -> Json:
    """Make a record fit to publish, and small enough that the server will take it.

    Settings go by name alone, since a short value could be guessed from its hash.
    """
    params = {key: json.dumps(value) for key, value in record.get("params", {}).items()}
    parts = {
        "settings": list(record.get("settings", ())),
        "code": dict(islice(record.get("code", {}).items(), MOST_LISTED)),
        "params": {
            key: json.loads(text) if len(text) <= LONGEST_PARAM else f"hash {short_hash(text)}"
            for key, text in islice(params.items(), MOST_LISTED)
        },
    }
    return record | {name: part for name, part in parts.items() if part}
