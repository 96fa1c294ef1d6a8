"""The files that `factbench score` writes."""

import csv
import io
import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from claims.formats.cells import escape_cell
from claims.formats.ratings import RatingTable
from scoring.arrays import GRID, Floats
from scoring.engine.results import STATUSES, Consensus
from scoring.scorecard.classes import NAMES, NO_VERDICT, UNVERIFIABLE, classify
from scoring.trial.findings import Trial

Table = dict[str, Iterable[object]]  # columns, by name

CONSENSUS, AGENTS, SAMPLE = "consensus.csv", "agents.csv", "sample.csv"


def claims_table(table: RatingTable, consensus: Consensus, trial: Trial | None) -> Table:
    figures = "truthiness", "truthiness_low", "truthiness_high", "p_true"
    columns: Table = {
        "claim": map(escape_cell, table.claims),
        "rating_count": consensus.rating_count.tolist(),
        **{name: _figures(getattr(consensus, name)) for name in figures},
        "status": (STATUSES[status] for status in consensus.status),
    }
    chances = consensus.posterior @ np.eye(len(NAMES))[classify(GRID)]
    verdict = np.where(consensus.rating_count > 0, chances.argmax(axis=1), NO_VERDICT)
    confidence = chances.max(axis=1)
    if trial:
        references, judged = trial.references, trial.references.judged
        is_unverifiable = judged & np.isnan(references.rating)
        columns["reference"] = np.where(is_unverifiable, UNVERIFIABLE, _figures(references.rating))
        if judged.any():
            verdict = np.where(judged, references.verdict, trial.panel.verdict)
            confidence = np.where(judged, 1.0, trial.panel.confidence)
    columns["verdict"] = np.where(verdict == NO_VERDICT, "", np.array(NAMES)[verdict])
    columns["confidence"] = _figures(np.where(verdict == NO_VERDICT, np.nan, confidence))
    if trial and trial.max_error is not None:
        is_settled = trial.references.judged | trial.panel_triage.automatic
        columns["review"] = np.where(is_settled, "false", "true")
    return columns


def agents_table(
    table: RatingTable, consensus: Consensus, points: Floats | None, trial: Trial | None
) -> Table:
    figures = "skill", "skill_low", "skill_high", "bias"
    columns: Table = {
        "agent": map(escape_cell, table.agents),
        "rating_count": consensus.agent_rating_count.tolist(),
        **{name: _figures(getattr(consensus, name)) for name in figures},
    }
    if points is not None:
        columns["points"] = _figures(points)
    if trial:
        rows = {row.pop("agent"): row for row in trial.card.rows()}
        unlisted = {"claims": 0, "judged": 0, "coverage": 0.0, "provisional": True}
        in_order = [rows.get(agent, unlisted) for agent in range(len(table.agents))]
        for name in trial.card.columns:
            if name != "agent":
                columns[name] = [_cell(row.get(name)) for row in in_order]
        if trial.max_error is not None:
            shares = trial.automatic_shares()
            columns["automatic_share"] = [_cell(shares.get(n)) for n in range(len(table.agents))]
    return columns


def write_tables(folder: Path, tables: Mapping[str, Mapping[str, Iterable[object]]]) -> None:
    """Write the files aside, then move them in, so that none is ever half-written."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".score-") as aside:
        for name, table in tables.items():
            text = io.StringIO()
            writer = csv.writer(text)
            writer.writerow(table)
            writer.writerows(zip(*table.values(), strict=True))
            # An expert's Excel shows claims in any language only after a byte order mark.
            has_mark = name == SAMPLE and not text.getvalue().isascii()
            with Path(aside, name).open("wb") as file:
                file.write(text.getvalue().encode("utf-8-sig" if has_mark else "utf-8"))
                file.flush()
                os.fsync(file.fileno())
        for name in tables:
            Path(aside, name).replace(folder / name)


def _figures(values: Floats) -> list[str]:
    return ["" if math.isnan(value) else f"{value:z.6f}" for value in values.tolist()]


def _cell(value: float | None) -> str:
    if isinstance(value, float):
        return f"{value:z.6f}"
    return "" if value is None else str(value).lower()
