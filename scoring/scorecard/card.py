"""The one evaluation core: from answers and references to every agent's scorecard."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoring.arrays import Flags, Floats
from scoring.scorecard.board import PROVISIONAL_BELOW, RANKS, About, Scorecard
from scoring.scorecard.classes import FOUR_CLASSES, NO_VERDICT, UNVERIFIABLE, classify
from scoring.scorecard.comparisons import open_ranks
from scoring.scorecard.estimates import Estimator
from scoring.scorecard.figures import DEFAULT_HEADLINE, FIGURES, Figure, HeadlineFigure, MeanFigure
from scoring.scorecard.intervals import rounded
from scoring.scorecard.sample import Answers, References

PLAIN_RATINGS = np.array([1.0, 0.0, 0.5, np.nan])  # one for each of the four classes


def scorecard(
    answers: Answers,
    references: References,
    *,
    headline: str = DEFAULT_HEADLINE,
    unranked: Flags | None = None,
    within: Flags | None = None,
) -> Scorecard:
    """Estimate each agent's figures on claims like these, with 95% intervals.

    Args:
        answers: every agent's answers.
        references: the referees' sample, or a test set's gold.
        headline: the name of the figure that ranks the agents.
        unranked: for each agent, whether it is listed with no rank.
        within: for each claim, whether it is in the slice wanted, such as one language.

    >>> verdicts = np.array([1.0, 1.0, 0.0, 0.0])
    >>> claims, agent = np.arange(4), np.zeros(4, dtype=int)
    >>> answers = Answers.of(claim=claims, agent=agent, rating=np.zeros(4), agent_count=1)
    >>> references = References.of(counted=claims >= 0, claim=claims, rating=verdicts)
    >>> row = scorecard(answers, references).rows()[0]
    >>> row["accuracy"], round(row["f1_macro"], 3), row["false_alarm"]
    (0.5, 0.333, 1.0)
    """
    macro = None
    if within is not None:
        references = references.within(within)
        macro = slice_classes(references)
    answers = answers.take(references.counted[answers.claim])
    agents = np.flatnonzero(np.bincount(answers.agent, minlength=answers.agent_count))
    estimator = Estimator(answers.of_agents(agents), references, macro)

    figures = _figures(estimator, FIGURES[headline])
    if within is None:
        figures |= _headline_figures(estimator, FIGURES[headline], figures)
    overall = figures[headline], figures[f"{headline}_low"], figures[f"{headline}_high"]
    is_ranked = ~np.isnan(overall[0])
    if unranked is not None:
        is_ranked &= ~unranked[agents]
    order = np.lexsort((~is_ranked, -rounded(overall[0])))
    columns = {
        "agent": agents,
        **_ranks(estimator, FIGURES[headline], order[is_ranked[order]], overall),
        **dict(zip(("overall", "overall_low", "overall_high"), overall, strict=True)),
        **figures,
        **_counts(estimator),
    }
    return Scorecard(
        about=_about(estimator, FIGURES[headline]),
        columns={name: column[order] for name, column in columns.items()},
        confusion=estimator.tables.estimated.cells[order].round(9) + 0.0,
    )


def slice_classes(references: References) -> Flags:
    """Choose the classes of a slice's macro figures.

    A slice with only one class gets none. No claim in it could wrongly be given that class, so its
    F1 would flatter.
    """
    classes = references.classes_that_count()
    return classes if classes.sum() > 1 else np.zeros_like(classes)


def _figures(estimator: Estimator, headline: Figure) -> dict[str, Floats]:
    columns = {}
    for figure in estimator.figures():
        estimate = estimator.estimate(figure)
        columns[figure.name] = estimate.value
        columns[f"{figure.name}_low"], columns[f"{figure.name}_high"] = estimate.interval()
    for end in ("", "_low", "_high"):  # no answer may have the headline's inputs yet
        columns.setdefault(headline.name + end, np.full(estimator.answers.agent_count, np.nan))
    return columns


def _headline_figures(
    estimator: Estimator, headline: Figure, figures: dict[str, Floats]
) -> dict[str, Floats]:
    """Work out each `HeadlineFigure`, such as `without_lookups`, for every agent.

    That is the headline on the claims where the agent's answer has no fault. A fault is known only
    on a judged claim, so the forecast of the other claims is not used.
    """
    answers, references = estimator.answers, replace(estimator.references, forecast=None)
    ends = "", "_low", "_high"
    columns: dict[str, Floats] = {}
    for figure in FIGURES.values():
        if not isinstance(figure, HeadlineFigure):
            continue
        if not (faults := [name for name in figure.without if name in figures]):
            continue
        is_known = np.any([~np.isnan(figures[name]) for name in faults], axis=0)
        found = np.where(is_known, [figures[headline.name + end] for end in ends], np.nan)
        is_faulty = np.any([answers.scores[name] == 1 for name in faults], axis=0)
        for agent in np.unique(answers.agent[is_faulty & ~np.isnan(found[0])[answers.agent]]):
            others = np.ones_like(references.counted)
            others[answers.claim[is_faulty & (answers.agent == agent)]] = False
            own, rest = answers.of_agents(np.array([agent])), references.within(others)
            found[:, agent] = np.nan
            if rest.judged.any():
                found[:, agent] = Estimator(own, rest, slice_classes(rest)).estimate(headline).of(0)
        columns |= {figure.name + end: column for end, column in zip(ends, found, strict=True)}
    return columns


def _ranks(
    estimator: Estimator, headline: Figure, ranked: NDArray[Any], overall: tuple[Floats, ...]
) -> dict[str, NDArray[Any]]:
    """Give each agent its rank, and the best and worst left open. Equals share a rank."""
    value, low, high = map(rounded, overall)
    rank, best, worst = np.zeros((3, len(value)), dtype=np.int64)
    rank[ranked] = np.searchsorted(-value[ranked], -value[ranked]) + 1
    best[ranked], worst[ranked] = open_ranks(
        estimator, headline, ranked=ranked, value=value, low=low, high=high
    )
    return dict(zip(RANKS, (rank, best, worst), strict=True))


def _counts(estimator: Estimator) -> dict[str, NDArray[Any]]:
    answers, references = estimator.answers, estimator.references
    answered = answers.take(answers.verdict != NO_VERDICT)
    claims = np.bincount(answered.agent, minlength=answers.agent_count)
    judged = answered.sum_by_agent(references.judged[answered.claim]).astype(np.int64)
    return {
        "claims": claims,
        "judged": judged,
        "coverage": claims / max(len(references.counted), 1),
        "provisional": judged < PROVISIONAL_BELOW,
    }


def _about(estimator: Estimator, headline: Figure) -> About:
    references = estimator.references
    classes, in_use = references.classes, references.judged_by_class > 0
    agreement = references.agreement[~np.isnan(references.agreement)]
    about = About(
        headline=headline.name,
        claims=len(references.counted),
        judged=int(references.judged.sum()),
        unverifiable=int(references.judged_by_class @ classes.of_kind(UNVERIFIABLE)),
        passed_over=int(references.passed_over.sum()),
        classes=list(classes.names),
        classes_counted=classes.named(estimator.macro),
        classes_left_out=classes.named(in_use & ~estimator.macro),
        judged_twice=len(agreement),
        agreement=float(agreement.mean()) if len(agreement) else None,
    )
    return _with_constant(about, estimator, headline) if about.judged else about


def _with_constant(about: About, estimator: Estimator, headline: Figure) -> About:
    """Score agents that never read a claim: one for each common class, and one at the median."""
    references = estimator.references
    verdicts = np.argsort(-references.judged_by_class, stable=True)[: len(PLAIN_RATINGS)]
    verdicts = verdicts[references.judged_by_class[verdicts] > 0]
    ratings = np.full(len(verdicts), np.nan)
    if references.classes == FOUR_CLASSES:
        ratings, rated = PLAIN_RATINGS[verdicts], ~np.isnan(references.rating)
        if isinstance(headline, MeanFigure) and rated.any():
            values, weights = references.rating[rated], references.weight[rated]
            median = np.quantile(values, [0.5], weights=weights, method="inverted_cdf")
            ratings, verdicts = median, classify(median)
    agent, claim = np.divmod(np.arange(len(verdicts) * about.claims), about.claims)
    idle = Answers(claim, agent, verdicts[agent], ratings[agent], agent_count=len(verdicts))
    idle_estimator = Estimator(idle, references, estimator.macro)
    if headline not in idle_estimator.figures():
        return about
    estimate = idle_estimator.estimate(headline)
    if np.isnan(estimate.value).all():
        return about
    best = int(np.nanargmax(rounded(estimate.value)))
    value, low, high = estimate.of(best)
    return replace(
        about,
        constant_verdict=references.classes.names[verdicts[best]],
        constant=None if np.isnan(ratings[best]) else float(ratings[best]),
        constant_accuracy=value,
        constant_accuracy_low=low,
        constant_accuracy_high=high,
    )
