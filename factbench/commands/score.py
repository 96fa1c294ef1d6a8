"""`factbench score`: consensus, points and accuracy from files, with no database."""

import argparse
import csv
import hashlib
import math
import os
import sys
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from claims.errors import InputError
from claims.formats.cells import escape_cell, read_number
from claims.formats.problems import naming, quoted
from claims.formats.ratings import RATING_COLUMNS, RatingTable, read_ratings
from claims.formats.references import REFERENCE_COLUMNS, read_references
from claims.times import MICROSECOND, parse_span
from factbench.commands.file_options import add_column_option, add_label_options, labels_of
from scoring.engine.audit.draw import expected_margin
from scoring.engine.audit.predictor import with_forecast
from scoring.engine.audit.sample import Sample
from scoring.engine.audit.truth import audited_consensus
from scoring.engine.consensus.fit import fit
from scoring.engine.outcome import score_ratings
from scoring.engine.ratings import Floats, Ints, Ratings, latest
from scoring.engine.results import STATUSES, Consensus
from scoring.scorecard.board import Scorecard
from scoring.scorecard.card import scorecard
from scoring.scorecard.sample import Answers, References

Table = dict[str, Iterable[object]]  # columns, by name
CONSENSUS, AGENTS, SAMPLE = "consensus.csv", "agents.csv", "sample.csv"


class Scores(NamedTuple):
    consensus: Consensus
    points: Floats | None  # for each agent, if the ratings have times
    accuracy: Scorecard | None  # if there are references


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
        "--references",
        type=Path,
        metavar="FILE",
        help="a table of claim and value: experts' verdicts on a random sample of the claims, "
        "from which each agent's accuracy on all of them is estimated",
    )
    add(
        "--plan",
        type=int,
        metavar="N",
        help="write sample.csv: N claims drawn at random, to be judged",
    )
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


def run(options: argparse.Namespace) -> None:
    scale = _scale(*options.scale)
    escrow = parse_span(options.escrow, field="--escrow")
    tick = parse_span(options.tick, field="--tick")
    if not tick:
        raise InputError("must be longer than zero", field="--tick")
    if options.plan is not None and options.plan < 1:
        raise InputError("must be at least 1", field="--plan")
    outputs = [CONSENSUS, AGENTS, *([SAMPLE] if options.plan else [])]
    _check_folder(options.out, outputs, [*options.ratings, options.references])

    with tqdm(
        desc="Reading", total=3, bar_format="{desc} {bar} {elapsed}", disable=None, leave=False
    ) as bar:
        reading: dict[str, Any] = {"scale": scale, "labels": labels_of(options)}
        table = read_ratings(*options.ratings, columns=dict(options.column), **reading)
        reading["columns"] = dict(options.reference_column)
        ratings = _ratings(table, escrow)
        sample = _sample(options.references, table, reading) if options.references else None
        if options.plan:
            _protect_verdicts(options.out / SAMPLE)
        bar.update()
        bar.set_description_str("Fitting")
        scores = _score(ratings, sample, tick if table.created_at is not None else None)
        bar.update()
        bar.set_description_str("Writing")
        tables = {CONSENSUS: _claims(table, scores, sample), AGENTS: _agents(table, scores)}
        if options.plan:
            drawn = _draw(ratings, sample)[: options.plan]
            names = [escape_cell(table.claims[claim]) for claim in drawn]
            tables[SAMPLE] = {"claim": names, "value": [""] * len(names)}
        _write(options.out, tables)

    unverifiable = int(np.isnan(table.value).sum())
    if unverifiable:
        _note(f"Left out as unverifiable: {unverifiable:,}.")
    if repeats := len(table.value) - unverifiable - len(ratings):
        _note(f"Averaged with the same agent's other rating of the claim: {repeats:,}.")
    print(
        f"Ratings: {len(ratings):,}. Claims: {len(table.claims):,}. Agents: {len(table.agents):,}. "
        f"Wrote {', '.join(outputs[:-1])} and {outputs[-1]} in {options.out}."
    )
    if scores.accuracy:
        print(_summary(table, scores.accuracy))
    if options.plan:
        judged = len(drawn) + (int(sample.judged.sum()) if sample else 0)
        print(
            f"Judge the {len(drawn):,} claims of {SAMPLE} from the top, then pass it as "
            f"--references{', with your earlier verdicts added' if sample else ''}. Expect each "
            f"accuracy to within about {expected_margin(judged):.0%}, or better."
        )


def _note(text: str) -> None:
    tqdm.write(text, file=sys.stderr)


def _scale(low: str, high: str) -> tuple[float, float]:
    with naming("--scale"):
        scale = read_number(low), read_number(high)
    if scale[0] == scale[1]:
        raise InputError("LOW and HIGH must differ", field="--scale")
    return scale


def _check_folder(folder: Path, outputs: list[str], inputs: list[Path | None]) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder", field="--out")
    for path in (folder / name for name in outputs):
        if path.is_dir() or path.resolve() in [source.resolve() for source in inputs if source]:
            raise InputError(f"{path} is in the way; choose another folder", field="--out")


def _ratings(table: RatingTable, escrow: timedelta) -> Ratings:
    """The engine's input. Where no time says which of an agent's ratings is later, their mean."""
    timed = table.created_at is not None
    made_at = np.zeros_like(table.claim) if table.created_at is None else table.created_at
    rows = np.lexsort((table.value, table.organisation, made_at, table.agent, table.claim))
    rows = rows[~np.isnan(table.value[rows])]
    if not len(rows):
        raise InputError("every rating is unverifiable, so there is nothing to score")
    keys = np.stack([table.claim[rows], table.agent[rows], made_at[rows]])
    starts = np.flatnonzero(np.r_[True, np.diff(keys).any(axis=0)])
    first = rows[starts]
    return Ratings(
        claim=table.claim[first],
        agent=table.agent[first],
        organisation=table.organisation[first],
        value=np.add.reduceat(table.value[rows], starts) / np.diff(starts, append=len(rows)),
        made_at=made_at[first],
        released_at=made_at[first] + (escrow // MICROSECOND if timed else 0),
        claim_count=len(table.claims),
        agent_count=len(table.agents),
    )


def _sample(path: Path, table: RatingTable, reading: dict[str, Any]) -> References:
    with naming("--references"):
        references = read_references(path, table, **reading)
    if references.pending:
        _note(f"References left out as not yet judged: {len(references.pending):,}.")
    if unrated := references.unrated:
        _note(f"References left out as unrated: {len(unrated):,}, such as {quoted(unrated[0])}.")
    counted = np.ones(len(table.claims), dtype=bool)
    return References.of(counted=counted, claim=references.claim, rating=references.value)


def _protect_verdicts(path: Path) -> None:
    """Only an earlier plan, with nothing after each line's last comma, may be written over."""
    if path.exists() and not all(
        line.endswith(b",") for line in path.read_bytes().splitlines()[1:]
    ):
        raise InputError(
            f"{path} may hold verdicts; move it, or choose another folder", field="--out"
        )


def _draw(ratings: Ratings, sample: References | None) -> Ints:
    """The claims not yet judged, shuffled.

    The ratings are the seed, so nobody knows the draw until all are in, and a rerun repeats it.
    """
    seed = hashlib.sha256(np.stack([ratings.claim, ratings.agent, ratings.value]).tobytes())
    keys = np.random.PCG64(int.from_bytes(seed.digest())).random_raw(ratings.claim_count)
    order = np.argsort(keys)
    return order[~sample.sampled[order]] if sample else order


def _score(ratings: Ratings, sample: References | None, tick: timedelta | None) -> Scores:
    last = latest(ratings)
    answers = Answers.of(
        claim=last.claim, agent=last.agent, rating=last.value, agent_count=last.agent_count
    )
    if tick:
        board, audit = score_ratings(
            ratings, tick // MICROSECOND, sample and Sample(answers, sample)
        )
        no_figure = sample and not sample.judged.any()
        points = np.full(ratings.agent_count, np.nan if no_figure else 0.0)
        points[board.standings.agent] += board.standings.points
        return Scores(board.consensus, points, audit.card if audit else None)
    consensus = fit(ratings)
    if not sample:
        return Scores(consensus, None, None)
    sample = with_forecast(answers, sample, consensus)
    return Scores(audited_consensus(consensus, sample), None, scorecard(answers, sample))


def _claims(table: RatingTable, scores: Scores, sample: References | None) -> Table:
    consensus = scores.consensus
    figures = "truthiness", "truthiness_low", "truthiness_high", "p_true"
    columns: Table = {
        "claim": map(escape_cell, table.claims),
        "rating_count": consensus.rating_count.tolist(),
        **{name: _figures(getattr(consensus, name)) for name in figures},
        "status": (STATUSES[status] for status in consensus.status),
    }
    if sample:
        columns["reference"] = np.where(
            sample.judged & np.isnan(sample.rating), "unverifiable", _figures(sample.rating)
        )
    return columns


def _agents(table: RatingTable, scores: Scores) -> Table:
    consensus, figures = scores.consensus, ("skill", "skill_low", "skill_high", "bias")
    columns: Table = {
        "agent": map(escape_cell, table.agents),
        "rating_count": consensus.agent_rating_count.tolist(),
        **{name: _figures(getattr(consensus, name)) for name in figures},
    }
    if scores.points is not None:
        columns["points"] = _figures(scores.points)
    if scores.accuracy:
        standings = scores.accuracy.columns

        def by_agent(name: str, missing: float) -> Any:
            column = np.full(len(table.agents), missing)
            column[standings["agent"]] = standings[name]
            return column

        for name in ("overall", *(figure.name for figure in scores.accuracy.figures)):
            columns |= {
                name + end: _figures(by_agent(name + end, np.nan)) for end in ("", "_low", "_high")
            }
        columns["judged"] = by_agent("judged", 0).tolist()
        columns["provisional"] = np.where(by_agent("provisional", True), "true", "false")
    return columns


def _figures(values: Floats) -> list[str]:
    return ["" if math.isnan(value) else f"{value:z.6f}" for value in values.tolist()]


def _summary(table: RatingTable, board: Scorecard) -> str:
    if not board.columns["judged"].any():
        return "No rated claim is judged, so there is no accuracy yet."
    first, about = board.rows(stop=1)[0], board.about
    return (
        f"Judged: {about.judged:,}. First on macro F1: {table.agents[first['agent']]}, with "
        f"{first['overall']:.0%} ({first['overall_low']:.0%} to "
        f"{first['overall_high']:.0%}{', provisional' if first['provisional'] else ''}). "
        f"Always saying {about.constant_verdict} gets {about.constant_accuracy:.0%}."
    )


def _write(folder: Path, tables: dict[str, Table]) -> None:
    """Write the files aside, then move them in, so that none is ever half-written."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".score-") as aside:
        for name, table in tables.items():
            with Path(aside, name).open("w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file)
                writer.writerow(table)
                writer.writerows(zip(*table.values(), strict=True))
                file.flush()
                os.fsync(file.fileno())
        for name in tables:
            Path(aside, name).replace(folder / name)
