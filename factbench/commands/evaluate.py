"""Score runs against a test set, with no database."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from claims.errors import InputError
from claims.formats.gold import GOLD_COLUMNS, read_gold
from claims.formats.items import GoldItem, Prediction
from claims.formats.outputs import check_outputs, write_rows, write_text
from claims.formats.predictions import PREDICTION_COLUMNS, read_predictions
from claims.formats.verdicts import class_name
from factbench.client.journal import cache_folder
from factbench.commands.agent_runs import (
    RUN_OPTIONS,
    add_endpoint_option,
    add_run_options,
    answer_gold,
    run_settings,
)
from factbench.commands.file_options import add_column_option, add_label_options, labels_of
from scoring.metrics.claim_results import RESULT_NAMES, Result
from scoring.metrics.comparing import compare_all
from scoring.metrics.evaluation import Evaluation, columns_of, evaluate, group
from scoring.metrics.judges import EndpointJudge, Judge, LocalJudge
from scoring.metrics.matching import doubts, fold_gold, fold_run, match
from scoring.reports.evaluation import report_page, report_text
from scoring.reports.provenance import spread


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_file = partial(add, type=Path, metavar="FILE")
    add_file("--gold", required=True, help="the test set")
    add_file(
        "--predictions",
        nargs="+",
        action="extend",
        default=[],
        help="a system's answers; give several files to compare them",
    )
    add_file("--retrieval", help="ranked evidence, if it is in a file of its own")
    add(
        "--bertscore",
        nargs="?",
        const=True,
        default=False,
        metavar="MODEL",
        help="add BERTScore (needs the ml extra)",
    )
    add("--averitec", action="store_true", help="add AVeriTeC's scores (needs the averitec extra)")
    add("--ev2r", action="store_true", help="add Ev2R, AVeriTeC's judged score (needs --judge)")

    add = parser.add_argument_group("running a system, in place of --predictions").add_argument
    add("--agent", type=Path, metavar="FILE.py", help="a file that calls run(check)")
    add("--model", metavar="NAME", help="a chat model, asked as the llm baseline asks")
    add("--out", type=Path, metavar="FILE.jsonl", help="the predictions, from which a run resumes")
    add("--repeat", type=int, metavar="N", help="run each claim N times, and report the spread")
    add_endpoint_option(parser)
    add_run_options(parser)

    add = parser.add_argument_group("judging explanations, for ECS and HCPI").add_argument
    add(
        "--judge",
        metavar="NAME",
        help="a model at --judge-url; or `local` or `local:MODEL` (needs the ml extra)",
    )
    add(
        "--judge-url",
        metavar="URL",
        help="an OpenAI-compatible endpoint (default: $OPENAI_BASE_URL), keyed by $OPENAI_API_KEY",
    )
    add(
        "--judge-concurrency",
        type=int,
        default=4,
        metavar="N",
        help="requests at once (default: 4)",
    )

    add_column_option(parser, "--gold-column", GOLD_COLUMNS)
    add_column_option(parser, "--prediction-column", PREDICTION_COLUMNS)
    add_label_options(parser)
    parser.add_argument(
        "--fold", action="store_true", help="compare as true, false, partial and unverifiable"
    )

    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print one JSON object")
    add(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="split by a gold column, or at a date such as 2024-06-01",
    )
    add("--per-claim", type=Path, metavar="FILE", help="each claim's scores, as .csv or JSON Lines")
    add("--report", type=Path, metavar="FILE.html", help="a self-contained page")


def run(options: Namespace) -> None:
    inputs = [options.gold, *options.predictions, options.retrieval, options.agent, options.labels]
    check_outputs([options.per_claim, options.report, options.out], inputs)
    _check_sources(options)
    judge = _judge(options.judge, url=options.judge_url, concurrency=options.judge_concurrency)
    labels = labels_of(options)
    whole = read_gold(options.gold, columns=dict(options.gold_column), labels=labels)
    gold = fold_gold(whole) if options.fold else whole
    classes = {class_name(item.label) for item in gold}  # a partial run's claims may lack some
    for column in options.by:
        group(gold, column)  # before any call is paid for

    paths, record = options.predictions or [options.retrieval], None
    if options.agent or options.model:
        # It answers in the gold's own labels, so that --fold rescores a run and pays for nothing.
        answered = answer_gold(
            whole,
            options.gold,
            agent=options.agent,
            model=options.model,
            endpoint=options.endpoint,
            out=options.out,
            repeat=options.repeat,
            settings=run_settings(options),
        )
        gold = fold_gold(answered.gold) if options.fold else answered.gold
        paths, record = answered.paths, answered.record
    answers = _read_runs(
        paths, gold, columns=dict(options.prediction_column), labels=labels, fold=options.fold
    )
    has_own_retrieval = options.predictions and options.retrieval
    score = partial(
        evaluate,
        retrieval=read_predictions(options.retrieval) if has_own_retrieval else None,
        judge=judge,
        bertscore=options.bertscore,
        averitec=options.averitec,
        ev2r=options.ev2r,
        by=options.by,
        labels=classes,
    )
    results = [score(gold, predictions) for predictions in answers]
    if record:
        results, paths = [_as_one_run(results, record, of=len(whole))], paths[:1]

    runs = dict(zip(_run_names(paths), results, strict=True))
    for name, result in runs.items():
        found = doubts(result.claims, labels=classes, folded=options.fold, from_a_file=not record)
        for doubt in found:
            print(f"{name}: {doubt}", file=sys.stderr)
    pairs = compare_all({name: result.claims for name, result in runs.items()})
    if options.per_claim:
        write_rows(options.per_claim, _per_claim_rows(runs, gold))
    if options.report:
        write_text(options.report, report_page(options.gold.name, runs, pairs))
    print(_as_json(runs, pairs) if options.json else report_text(runs, pairs))


def _read_runs(
    paths: list[Path],
    gold: list[GoldItem],
    *,
    columns: dict[str, str],
    labels: dict[str, str],
    fold: bool,
) -> list[Sequence[Prediction]]:
    runs: list[Sequence[Prediction]] = []
    for path in paths:
        run = read_predictions(path, columns=columns, labels=labels, gold_columns=gold[0].columns)
        runs.append(fold_run(run) if fold else run)
    for predictions in runs[1:]:
        match(gold, predictions)  # before the judge is paid for the first run
    return runs


def _as_one_run(repeats: list[Evaluation], record: Mapping[str, Any], *, of: int) -> Evaluation:
    """The first of a system's runs, with what made it. The test set has `of` claims."""
    first = repeats[0]
    first.report["record"] = record
    if len(repeats) > 1:
        first.report["repeats"] = spread(repeats)
    if len(first.claims) < of:
        first.report["partial"] = {"asked": len(first.claims), "of": of}
    return first


def _as_json(runs: dict[str, Evaluation], pairs: list[dict[str, Any]]) -> str:
    reports = {name: run.report for name, run in runs.items()}
    several = {"runs": reports, "comparisons": pairs} if pairs else {}
    return json.dumps(next(iter(reports.values())) | several, indent=2, allow_nan=False)


def _per_claim_rows(runs: dict[str, Evaluation], gold: list[GoldItem]) -> list[Result]:
    return [
        ({"run": name} if len(runs) > 1 else {}) | _with_columns(row, item)
        for name, run in runs.items()
        for row, item in zip(run.claims, gold, strict=True)
    ]


def _with_columns(result: Result, item: GoldItem) -> Result:
    """Add the item's columns to its result. One that has a result's name is prefixed `gold_`."""
    columns = {name: cell for name, cell in columns_of(item).items() if name not in ("id", "claim")}
    return result | {
        f"gold_{name}" if name in RESULT_NAMES else name: cell for name, cell in columns.items()
    }


def _check_sources(options: Namespace) -> None:
    files = options.predictions or options.retrieval
    if sum(map(bool, (files, options.agent, options.model))) != 1:
        raise InputError("Give --predictions or --retrieval files, an --agent or a --model.")
    if options.ev2r and not options.judge:
        raise InputError("--ev2r needs --judge.")
    for name in RUN_OPTIONS:
        if files and getattr(options, name) is not None:
            raise InputError(f"--{name} goes with --agent or --model.")


def _run_names(paths: list[Path]) -> list[str]:
    for names in ([path.name for path in paths], [str(path) for path in paths]):
        if len(set(names)) == len(paths):
            return names
    # The same file was given twice.
    repeats = [paths[:place].count(path) for place, path in enumerate(paths)]
    return [f"{path}{' (again)' * count}" for path, count in zip(paths, repeats, strict=True)]


def _judge(name: str | None, *, url: str | None, concurrency: int) -> Judge | None:
    if not name:
        if url:
            raise InputError("--judge-url needs --judge, with the model's name.")
        return None
    cache = cache_folder() / "grades.txt"
    kind, _, model = name.partition(":")
    if kind == "local" and not url:
        return LocalJudge(model, cache=cache) if model else LocalJudge(cache=cache)
    if not (url := url or os.environ.get("OPENAI_BASE_URL")):
        raise InputError(f"Say where {name} is served with --judge-url, or use --judge local.")
    key = os.environ.get("OPENAI_API_KEY", "")
    return EndpointJudge(name, url, api_key=key, concurrency=concurrency, cache=cache)
