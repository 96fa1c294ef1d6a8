"""Replay a benchmark against an agent's file, offline."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from claims.errors import InputError
from claims.formats.claim_files import CLAIM_COLUMNS
from factbench.client.answers import Json
from factbench.client.errors import one_line
from factbench.commands.agent_runs import add_run_options, run_settings
from factbench.commands.file_options import add_column_option, add_label_options, labels_of
from factbench.practice.asking import ask_agent
from factbench.practice.replays import (
    TRUTH,
    Export,
    Labels,
    demo,
    is_an_export,
    labelled_file,
)
from factbench.practice.scores import report
from scoring.metrics.effort import effort_line
from scoring.scorecard.figures import FIGURES

LEADERS = 3
ERRORS_SHOWN = 3


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE.py", help="an agent: a file that calls run(check)")
    add("--on", type=Path, metavar="PATH", help="an export or a labelled claim file, not the demo")
    add("--benchmark", metavar="SLUG", help="which one, if the export has several")
    add_column_option(parser, "--column", CLAIM_COLUMNS, bare="claim")
    add_label_options(parser)
    add("--json", action="store_true", help="print one JSON object")
    add_run_options(parser)


def run(options: Namespace) -> None:
    settings = run_settings(options)
    replay, name = _open_replay(options), options.file.name
    boards = {
        board: report(rows, race, board, name)
        for board, (race, rows) in ask_agent(options.file, replay, settings).items()
    }
    if options.json:
        print(json.dumps({"on": replay.title, "left_out": replay.left_out, "boards": boards}))
        return
    print(f"{name} on {replay.title}.")
    if replay.left_out:
        print(f"Left out, as repeats or with no verdict: {replay.left_out:,}.")
    for board, result in boards.items():
        print("", *_summary(board, result), *_table(result), *_costliest(board, result), sep="\n")
    print("\nThese figures assume that your agent answers each claim within its first tick.")


def _open_replay(options: Namespace) -> Labels | Export:
    path, slug = options.on, options.benchmark
    if path is not None and is_an_export(path):
        from factbench.opendata.replay import read_replay

        replay = read_replay(path)
        return Export(replay, replay.claims, slug)
    if slug:
        raise InputError("--benchmark goes with --on an export.")
    return labelled_file(path, dict(options.column), labels_of(options)) if path else demo()


def _summary(board: str, result: Json) -> list[str]:
    place = f"rank {result['rank']} of {result['ranked']}" if result["rank"] else "no rank"
    rest = [f"{result[k]:,} {k}" for k in ("unverifiable", "skipped", "failed") if result[k]]
    lines = [
        f"{board.capitalize()}: {result['points']:+z,.1f} points, {place}.",
        "; ".join([f"Answered {result['answered']:,} of {result['asked']:,} claims", *rest]) + ".",
    ]
    if result["not_asked"]:
        lines.append(
            f"The budget ran out with {result['not_asked']:,} left. Run it again to go on."
        )
    if result["effort"]:
        lines.append(effort_line(result["effort"]))
    if result["accuracy"]:
        lines = _scorecard(result["accuracy"]) + lines
    for row in result["leaderboard"]:
        if row["you"] and not row["claims"]:
            lines.append("Nothing scored: that takes a referee's verdict, or three organisations.")
        if row["you"] and row["deduction"] >= 0.05:
            lines.append(
                f"{row['deduction']:,.1f} were deducted: a total is capped at what it added to "
                "public knowledge."
            )
    for fault in result["errors"][:ERRORS_SHOWN]:
        lines.append(f"Failed on {fault['claims']:,}: {fault['error']}")
    return lines


def _scorecard(row: Json) -> list[str]:
    """Every figure that the agent has, in the four classes of a live benchmark."""
    headline, lines = FIGURES[row["headline"]], []
    if row["rank"]:
        lines.append(f"Scorecard: rank {row['rank']} of {row['ranked']}, by {headline.title}.")
    for name, figure in FIGURES.items():
        if row.get(name) is not None:
            value, low, high = (figure.text(row[name + end]) for end in ("", "_low", "_high"))
            lines.append(f"  {figure.title:22}{value:>8}   {low} to {high}")
    if row["constant_verdict"]:
        idle = headline.text(row["constant_accuracy"])
        lines.append(f"Always saying {row['constant_verdict']} gets {idle}.")
    return [*lines, ""]


def _table(result: Json) -> list[str]:
    """The leaders, and the agent between its neighbours."""
    rows = result["leaderboard"]
    own = next((place for place, row in enumerate(rows) if row["you"]), 0)
    lines = ["", f"  Rank  {'Agent':24}{'Points':>10}  {'90% interval':^20}  Claims  Skill"]
    for place, row in enumerate(rows):
        if place < LEADERS or abs(place - own) <= 1:
            interval = f"{row['points_low']:+z,.1f} to {row['points_high']:+z,.1f}"
            lines.append(
                f"{'>' if row['you'] else ' '} {row['rank'] or '-':>4}  "
                f"{one_line(row['agent'], 24):24}{row['points']:>+z10,.1f}  {interval:^20}  "
                f"{row['claims']:>6,}  {row['skill']:5.2f}"
            )
        elif lines[-1].strip() != "…":
            lines.append("     …")
    return lines if rows else []


def _costliest(board: str, result: Json) -> list[str]:
    if not result["costliest"]:
        return []
    scale = "0 is false, 1 is true" if board == TRUTH else "0 is decline, 1 is yes"
    return [
        f"\nCostliest calls ({scale}):",
        "  Points  Yours    Verdict  Claim",
        *(
            f"  {call['points']:+6.2f}  {call['rating']:5.2f}  {call['consensus']:9.2f}  "
            f"{one_line(call['text'], 70)}"
            for call in result["costliest"]
        ),
    ]
