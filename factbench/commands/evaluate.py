"""Score runs against a test set, with no database."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

from claims.errors import InputError
from claims.formats.gold import GOLD_COLUMNS, read_gold
from claims.formats.items import GoldItem
from claims.formats.outputs import check_outputs, write_rows, write_text
from claims.formats.predictions import PREDICTION_COLUMNS, read_predictions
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
from scoring.metrics.evaluation import Evaluation, columns_of, evaluate, group
from scoring.metrics.judges import EndpointJudge, Judge, LocalJudge
from scoring.metrics.matching import doubts, fold_gold, fold_run, match
from scoring.metrics.provenance import spread
from scoring.metrics.reports import comparison_table, report_page, report_table, summary
from scoring.metrics.statistics import compare, compare_all
from scoring.metrics.tables import field_tables, group_tables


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
    add("--by", action="append", default=[], metavar="COLUMN", help="split by a gold column")
    add("--per-claim", type=Path, metavar="FILE", help="each claim's scores, as .csv or JSON Lines")
    add("--report", type=Path, metavar="FILE.html", help="a self-contained page")


def run(options: Namespace) -> None:
    inputs = [options.gold, *options.predictions, options.retrieval, options.agent, options.labels]
    check_outputs([options.per_claim, options.report, options.out], inputs)
    _check_sources(options)
    judge, labels = _judge(options), labels_of(options)
    gold = read_gold(options.gold, columns=dict(options.gold_column), labels=labels)
    gold, runs = _evaluate(options, fold_gold(gold) if options.fold else gold, judge, labels)
    _publish(options, gold, runs)


def _evaluate(
    options: Namespace, whole: list[GoldItem], judge: Judge | None, labels: dict[str, str]
) -> tuple[list[GoldItem], dict[str, Evaluation]]:
    """The items that were scored, and each run by name."""
    gold = whole
    for column in options.by:
        group(gold, column)  # before any call is paid for
    paths = options.predictions or [options.retrieval]
    answered = None
    if options.agent or options.model:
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
        gold, paths = answered.gold, answered.paths
    columns = dict(options.prediction_column)
    reading: dict[str, Any] = {"labels": labels, "gold_columns": gold[0].columns}
    runs = [read_predictions(path, columns=columns, **reading) for path in paths]
    runs = list(map(fold_run, runs)) if options.fold else runs
    apart = options.predictions and options.retrieval
    retrieval = read_predictions(options.retrieval) if apart else None
    for predictions in runs[1:]:
        match(gold, predictions)  # before the judge is paid for the first run
    asked = {name: getattr(options, name) for name in ("bertscore", "averitec", "ev2r", "by")}
    results = [evaluate(gold, run, retrieval=retrieval, judge=judge, **asked) for run in runs]
    if answered:
        results[0].report["record"] = answered.record
        if len(results) > 1:
            results[0].report["repeats"] = spread(results)
        results, paths = results[:1], paths[:1]
    if len(gold) < len(whole):
        results[0].report["partial"] = {"asked": len(gold), "of": len(whole)}
    named = dict(zip(_run_names(paths), results, strict=True))
    for name, result in named.items():
        for doubt in doubts(result.claims, folded=options.fold):
            print(f"{name}: {doubt}", file=sys.stderr)
    return gold, named


def _publish(options: Namespace, gold: list[GoldItem], runs: dict[str, Evaluation]) -> None:
    reports = {name: run.report for name, run in runs.items()}
    first, *others = runs.values()
    comparison = compare(first.claims, others[0].claims) if len(runs) == 2 else None
    pairs = compare_all({name: run.claims for name, run in runs.items()}) if len(runs) > 2 else []
    field = field_tables(reports, pairs) if pairs else []

    if options.per_claim:
        rows = [
            ({"run": name} if others else {}) | _with_columns(row, item)
            for name, run in runs.items()
            for row, item in zip(run.claims, gold, strict=True)
        ]
        write_rows(options.per_claim, rows)
    if options.report:
        write_text(options.report, report_page(options.gold.name, runs, comparison, field))

    if options.json:
        second = {"second": others[0].report, "comparison": comparison} if comparison else {}
        several = {"runs": reports, "comparisons": pairs} if pairs else {}
        print(json.dumps(first.report | second | several, indent=2, allow_nan=False))
    elif field:
        parts = [
            table._replace(title=f"{table.title}: {name}")
            for name, report in reports.items()
            for table in group_tables(report)
        ]
        lines = [f"{name}: {summary(report)}" for name, report in reports.items()]
        print(*(table.text() for table in field + parts), "\n".join(lines), sep="\n\n")
    else:
        sections = [f"{name}\n{report_table(report)}" for name, report in reports.items()]
        print(*sections, *[comparison_table(comparison, *runs)] if comparison else [], sep="\n\n")


def _with_columns(result: Result, item: GoldItem) -> Result:
    """A gold column that has a result's name is told apart by `gold_`."""
    columns = {name: cell for name, cell in columns_of(item).items() if name not in ("id", "claim")}
    return result | {
        f"{'gold_' * (name in RESULT_NAMES)}{name}": cell for name, cell in columns.items()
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
    repeats = [paths[:place].count(path) for place, path in enumerate(paths)]
    return [f"{path}{' (again)' * count}" for path, count in zip(paths, repeats, strict=True)]


def _judge(options: Namespace) -> Judge | None:
    if not options.judge:
        if options.judge_url:
            raise InputError("--judge-url needs --judge, with the model's name.")
        return None
    cache = cache_folder() / "grades.txt"
    kind, _, model = options.judge.partition(":")
    if kind == "local" and not options.judge_url:
        return LocalJudge(model, cache=cache) if model else LocalJudge(cache=cache)
    if not (url := options.judge_url or os.environ.get("OPENAI_BASE_URL")):
        raise InputError(
            f"Say where {options.judge} is served with --judge-url, or use --judge local."
        )
    key, concurrency = os.environ.get("OPENAI_API_KEY", ""), options.judge_concurrency
    return EndpointJudge(options.judge, url, api_key=key, concurrency=concurrency, cache=cache)
