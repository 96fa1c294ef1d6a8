"""`factbench score`: consensus, points and scorecards from files, with no database."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from claims.errors import InputError
from claims.formats.cells import read_number
from claims.formats.outputs import check_outputs, write_text
from claims.formats.problems import naming, quoted
from claims.formats.ratings import RATING_COLUMNS, RatingTable, read_ratings
from claims.formats.references import REFERENCE_COLUMNS, ReferenceTable, read_references
from claims.times import MICROSECOND, parse_span
from factbench.commands.file_options import add_column_option, add_label_options, labels_of
from factbench.commands.score_files import (
    AGENTS,
    CONSENSUS,
    SAMPLE,
    agents_table,
    claims_table,
    write_tables,
)
from scoring.arrays import Floats
from scoring.engine.audit.draw import expected_margin
from scoring.engine.audit.predictor import with_forecast
from scoring.engine.audit.sample import Sample
from scoring.engine.audit.truth import audited_consensus
from scoring.engine.consensus.fit import fit
from scoring.engine.outcome import score_ratings
from scoring.engine.ratings import Ratings
from scoring.engine.results import Consensus
from scoring.reports.decision import decision_page, decision_text
from scoring.scorecard.board import Scorecard
from scoring.scorecard.card import scorecard
from scoring.scorecard.sample import References
from scoring.trial import sample_file
from scoring.trial.findings import Trial
from scoring.trial.ratings import months, ratings_and_answers, values

SKIPPED_ROWS = (
    "Some rows of the sample were skipped or deleted. Sort it by `turn`, and fill in the gaps from "
    "the top. To get deleted rows back, add to the sample with --plan."
)


class Audit(NamedTuple):
    references: References  # the sample, with its forecast
    card: Scorecard


class Scores(NamedTuple):
    consensus: Consensus
    points: Floats | None  # for each agent, if the ratings have times
    audit: Audit | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "ratings",
        type=Path,
        nargs="+",
        metavar="RATINGS",
        help="a table (CSV, TSV, JSON Lines, JSON or xlsx) with a column for each checker, or a "
        "file for each, or a table of claim, agent and value; a value is 0 to 1 or a verdict word",
    )
    add("--out", type=Path, required=True, metavar="DIR", help="for consensus.csv and agents.csv")
    add(
        "--plan",
        type=int,
        metavar="N",
        help="write sample.csv, with N claims drawn at random for an expert to judge; with "
        "--references, N more",
    )
    add(
        "--references",
        type=Path,
        metavar="FILE",
        help="experts' verdicts on a random sample of the claims, such as sample.csv filled in, "
        "from which each checker's scorecard on all of them is estimated",
    )
    add(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="compare the groups of a column, such as language; with --plan, give small groups "
        "their share of the sample",
    )
    add(
        "--max-error",
        type=share,
        metavar="X",
        help="find the claims that need no person, if this share of them may be wrong, as in 0.1",
    )
    add("--report", type=Path, metavar="FILE.html", help="a self-contained page of the findings")
    add(
        "--scale",
        nargs=2,
        default=("0", "1"),
        metavar=("LOW", "HIGH"),
        help="the numbers that mean wholly false and wholly true (default: 0 1)",
    )
    add_column_option(parser, "--column", RATING_COLUMNS)
    add_column_option(parser, "--reference-column", REFERENCE_COLUMNS)
    add_label_options(parser)
    add(
        "--tick",
        default="1h",
        metavar="SPAN",
        help="for points: ratings in the same tick count as simultaneous (default: 1h)",
    )
    add(
        "--escrow",
        default="24h",
        metavar="SPAN",
        help="for points: how long a rating stayed sealed from other agents (default: 24h)",
    )


def share(text: str) -> float:
    """Read 0.1, 0,1 or 10%. argparse names this function in its message."""
    return read_number(text)


def run(options: argparse.Namespace) -> None:
    _check_options(options)
    scale, labels = _scale(*options.scale), labels_of(options)
    escrow = parse_span(options.escrow, field="--escrow") // MICROSECOND
    tick = parse_span(options.tick, field="--tick") // MICROSECOND
    if not tick:
        raise InputError("must be longer than zero", field="--tick")

    with tqdm(
        desc="Reading", total=3, bar_format="{desc} {bar} {elapsed}", disable=None, leave=False
    ) as bar:
        table = read_ratings(
            *options.ratings, columns=dict(options.column), scale=scale, labels=labels
        )
        read_sheet = partial(read_references, ratings=table, scale=scale, labels=labels)
        sheet = sample = None
        if options.references:
            with naming("--references"):
                sheet = read_sheet(options.references, columns=dict(options.reference_column))
            table = table.with_skipped(sheet.skipped)
        ratings, answers = ratings_and_answers(table, escrow=escrow)
        with naming("--by"):
            columns = {name: values(table, name) for name in options.by}
        if sheet:
            with naming("--references"):
                references = sample_file.references_of(table, answers, sheet, by=options.by)
                sample = Sample(answers, references)
        if options.plan:
            _protect_work(options.out / SAMPLE, options.references, read_sheet)
        bar.update()

        bar.set_description_str("Fitting")
        consensus, points, audit = _score(
            ratings, sample, None if table.created_at is None else tick
        )
        trial = (
            None
            if audit is None
            else Trial(
                answers=answers,
                references=audit.references,
                card=audit.card,
                names=table.agents,
                claim_ids=table.claims,
                columns=columns,
                months=months(table),
                max_error=options.max_error,
                currency=table.currency,
            )
        )
        findings = trial and trial.findings()
        bar.update()

        bar.set_description_str("Writing")
        tables = {
            CONSENSUS: claims_table(table, consensus, trial),
            AGENTS: agents_table(table, consensus, points, trial),
        }
        if options.plan:
            planned = sample_file.extended(table, answers, sheet, count=options.plan, by=options.by)
            tables[SAMPLE] = dict(planned.sheet)
        write_tables(options.out, tables)
        if options.report and findings:
            title = f"The checkers of {', '.join(path.name for path in options.ratings)}"
            texts = {
                name: text or name for name, text in zip(table.claims, table.texts, strict=True)
            }
            write_text(options.report, decision_page(findings, title=title, texts=texts))

    _print_notes(table, ratings, sheet)
    if sample and sample.references.passed_over.any():
        print(SKIPPED_ROWS, file=sys.stderr)
    *others, last = tables
    print(
        f"Ratings: {len(ratings):,}. Claims: {len(table.claims):,}. Agents: {len(table.agents):,}. "
        f"Wrote {', '.join(others)} and {last} in {options.out}."
    )
    if findings:
        print(decision_text(findings))
    if options.report:
        print(f"\nThe whole report is {options.report}.")
    if options.plan:
        print(_instructions(planned, options.out / SAMPLE))


def _check_options(options: argparse.Namespace) -> None:
    if options.plan is not None and options.plan < 1:
        raise InputError("must be at least 1", field="--plan")
    if options.max_error is not None and not 0 < options.max_error < 1:
        raise InputError("must be between 0 and 1, as in 0.1 for 10%", field="--max-error")
    if not options.references:
        for name, given in ("--max-error", options.max_error), ("--report", options.report):
            if given:
                raise InputError("needs --references; draw a sample with --plan first", field=name)
        if options.by and not options.plan:
            raise InputError("goes with --plan or --references", field="--by")
    if options.out.exists() and not options.out.is_dir():
        raise InputError(f"{options.out} is a file, not a folder", field="--out")
    results = [options.out / CONSENSUS, options.out / AGENTS]
    inputs = [*options.ratings, options.labels]
    _check_free(results, [*inputs, options.references])
    if options.plan:
        _check_free([options.out / SAMPLE], inputs)  # it may be the references, and then grows
    with naming("--report"):
        check_outputs(
            [options.report], [*inputs, options.references, *results, options.out / SAMPLE]
        )


def _check_free(outputs: list[Path], inputs: list[Path | None]) -> None:
    taken = [path.resolve() for path in inputs if path]
    for path in outputs:
        if path.is_dir() or path.resolve() in taken:
            raise InputError(f"{path} is in the way; choose another folder", field="--out")


def _scale(low: str, high: str) -> tuple[float, float]:
    with naming("--scale"):
        scale = read_number(low), read_number(high)
    if scale[0] == scale[1]:
        raise InputError("LOW and HIGH must differ", field="--scale")
    return scale


def _protect_work(path: Path, references: Path | None, read: Callable[..., ReferenceTable]) -> None:
    """Write over a sample only if it is being added to, or if nobody has begun to judge it."""
    if not path.exists() or (references and path.samefile(references)):
        return
    try:
        sheet = read(path)
    except InputError:
        sheet = None
    if sheet is None or len(sheet.claim):
        raise InputError(
            f"{path} may hold verdicts. To add to it, give it as --references; or else move it, or "
            "choose another folder",
            field="--out",
        )


def _score(ratings: Ratings, sample: Sample | None, tick: int | None) -> Scores:
    if tick:
        board, audit = score_ratings(ratings, tick, sample)
        has_no_figure = sample and not sample.references.judged.any()
        points = np.full(ratings.agent_count, np.nan if has_no_figure else 0.0)
        points[board.standings.agent] += board.standings.points
        return Scores(
            board.consensus, points, Audit(audit.sample.references, audit.card) if audit else None
        )
    consensus = fit(ratings)
    if not sample:
        return Scores(consensus, None, None)
    references = with_forecast(sample.answers, sample.references, consensus)
    card = scorecard(sample.answers, references)
    return Scores(audited_consensus(consensus, references), None, Audit(references, card))


def _print_notes(table: RatingTable, ratings: Ratings, sheet: ReferenceTable | None) -> None:
    notes = []
    unverifiable = int(np.isnan(table.value).sum())
    if unverifiable:
        notes.append(f"Answered as unverifiable, which has no truthiness: {unverifiable:,}.")
    if repeats := len(table.value) - unverifiable - len(ratings):
        notes.append(f"Averaged with the same agent's other rating of the claim: {repeats:,}.")
    if sheet and sheet.pending:
        notes.append(f"References left out as not yet judged: {len(sheet.pending):,}.")
    if sheet and (unrated := sheet.unrated):
        example = quoted(unrated[0])
        notes.append(f"References left out as unrated: {len(unrated):,}, such as {example}.")
    if sheet and (skipped := sheet.skipped):
        example = quoted(min(skipped))
        notes.append(f"Skipped by every agent, and so missed: {len(skipped):,}, such as {example}.")
    for note in notes:
        print(note, file=sys.stderr)


def _instructions(planned: sample_file.Plan, path: Path) -> str:
    if not planned.added:
        return "\nEvery claim is in the sample already."
    margin = 100 * expected_margin(planned.size)
    return (
        f"\nHave an expert judge the {planned.added:,} new claims of {path}, in the order of "
        "`turn`, as true, false, partial or unverifiable. Then give it as --references. Expect "
        f"each accuracy to within about {margin:.0f} points, or better."
    )
