"""Runs' per-claim results as the scorecard reads them: a test set is an audit of every claim."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from claims.errors import InputError
from claims.formats.verdicts import NOT_ENOUGH_INFO, PARTIAL, REFUTED, SUPPORTED, folded_class
from scoring.arrays import Flags, Floats
from scoring.metrics.catalogue import VERDICTS
from scoring.metrics.effort import calibration, effort
from scoring.scorecard.board import Scorecard
from scoring.scorecard.card import scorecard
from scoring.scorecard.classes import NAMES, NO_VERDICT, Classes
from scoring.scorecard.figures import DEFAULT_HEADLINE, FIGURES, MeanFigure
from scoring.scorecard.sample import Answers, References
from scoring.scorecard.slices import flags_of, gap

ClaimResult = Mapping[str, Any]
Json = dict[str, Any]

MOST_CLASSES = 200
KINDS = dict(zip((SUPPORTED, REFUTED, PARTIAL, NOT_ENOUGH_INFO), NAMES, strict=True))
_FIRST = (SUPPORTED, REFUTED, NOT_ENOUGH_INFO)


def scorecard_inputs(runs: Sequence[Sequence[ClaimResult]]) -> tuple[Answers, References]:
    """Turn runs into the scorecard's answers and references, with each run as one agent.

    The runs must hold results for the same claims, in the same order.
    """
    results = [result for run in runs for result in run]
    classes = _classes(results)
    index: dict[str | None, int] = {name: place for place, name in enumerate(classes.names)}
    given = {key for result in results for key in result}
    read = {key for f in FIGURES.values() if isinstance(f, MeanFigure) for key in f.inputs}
    agent, claim = np.divmod(np.arange(len(results)), len(runs[0]))
    answers = Answers(
        claim=claim,
        agent=agent,
        verdict=np.array([index.get(result.get("verdict"), NO_VERDICT) for result in results]),
        rating=_column(results, "rating"),
        agent_count=len(runs),
        scores={key: _column(results, key) for key in given & read},
    )
    gold = np.array([index[result["gold"]] for result in runs[0]])
    return answers, References.complete(classes, gold, _column(runs[0], "reference"))


def has_verdicts(results: Sequence[ClaimResult]) -> bool:
    """Whether the run gives verdicts. One of evidence alone has no verdict figures, and not 0s."""
    return "correct" in results[0]


def summarise(results: Sequence[ClaimResult], *, headline: str = DEFAULT_HEADLINE) -> Json:
    """The part of a report that follows from a run's results. A figure with no input is None.

    `headline` is the figure that `without_lookups` gives.
    """
    inputs = scorecard_inputs([results])
    card = ranked = scorecard(*inputs)  # its line to beat is in macro F1, whatever the headline
    if headline != DEFAULT_HEADLINE and headline in FIGURES:  # a plug-in may have been removed
        ranked = scorecard(*inputs, headline=headline)
    summary = dict.fromkeys(FIGURES) | _figures(ranked, results)
    summary["headline"] = ranked.about.headline
    if not has_verdicts(results):
        return summary | {"per_class": {}, "confusion": {}}
    return summary | {
        "per_class": card.per_class(0),
        "confusion": {
            gold: {called: round(count) for called, count in row.items()}
            for gold, row in card.confusion_of(0).items()
        },
        "constant_verdict": card.about.constant_verdict,
        "constant_accuracy": card.about.constant_accuracy,
    }


def summarise_slices(results: Sequence[ClaimResult], slices: Mapping[str, list[int]]) -> Json:
    """The figures of each slice, whose claims are given by their places in `results`.

    `gap` is its macro F1 less that of the other claims, with an interval that is corrected for the
    number of slices. Hotspot weights stay those of the whole test set.
    """
    answers, references = scorecard_inputs([results])

    def gap_of(claims: Flags) -> Json | None:
        found = gap(
            answers,
            references,
            first=claims,
            second=~claims,
            figure=DEFAULT_HEADLINE,
            comparisons=len(slices) if len(slices) > 2 else 1,
        )
        if np.isnan(found.value[0]) or not has_verdicts(results):
            return None
        ends = [float(found.low[0]), float(found.high[0])]
        clear = bool(found.is_clear[0])
        return {"difference": float(found.value[0]), "interval": ends, "significant": clear}

    summaries = {}
    for value, places in slices.items():
        claims = flags_of(places, len(results))
        card = scorecard(answers, references, within=claims)
        summaries[value] = _figures(card, [results[place] for place in places]) | {
            "classes": card.about.classes_counted,
            "gap": gap_of(claims),
        }
    return summaries


def _figures(card: Scorecard, results: Sequence[ClaimResult]) -> Json:
    lacking = [] if has_verdicts(results) else VERDICTS
    if card.about.headline in lacking:
        lacking = [*lacking, "without_lookups"]
    names = [figure.name for figure in card.figures if figure.name not in lacking]
    found = {name: interval for name in names if (interval := card.interval(0, name))}
    return {
        "claims": len(results),
        **{name: interval.value for name, interval in found.items()},
        "intervals": {name: [interval.low, interval.high] for name, interval in found.items()},
        "effort": effort(results),
        "calibration": calibration(results),
    }


def _classes(results: Sequence[ClaimResult]) -> Classes:
    names = {result["gold"] for result in results}
    if len(names) > MOST_CLASSES:
        raise InputError(
            f"The test set has {len(names):,} different labels, and the most is {MOST_CLASSES}. "
            "If that column is not the verdict, name the one that is: --gold-column label=COLUMN."
        )
    if names <= KINDS.keys():
        names |= KINDS.keys()
    names |= {result["verdict"] for result in results if result.get("verdict")}
    ordered = [name for name in _FIRST if name in names] + sorted(names.difference(_FIRST))
    kinds = [KINDS.get(folded_class(name) or "") for name in ordered]
    return Classes(tuple(ordered), tuple(kinds))


def _column(results: Sequence[ClaimResult], key: str) -> Floats:
    return np.array([result.get(key) for result in results], dtype=float)
