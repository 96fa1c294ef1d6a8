"""From a test set and a system's answers to every metric."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import date
from typing import Any, NamedTuple

from claims.drafts import EFFORT
from claims.errors import InputError
from claims.formats.cells import cell_values
from claims.formats.dates import find_order, read_date
from claims.formats.items import GoldItem, Prediction
from claims.formats.problems import naming
from claims.formats.verdicts import class_name
from scoring.metrics.averitec import evidence_texts
from scoring.metrics.catalogue import AVERITEC, EV2R, METRICS, OVERLAP, RETRIEVAL, VERDICTS
from scoring.metrics.claim_results import Result, Sheet
from scoring.metrics.hotspot import by_influence
from scoring.metrics.judges import Judge
from scoring.metrics.matching import match
from scoring.metrics.runs import has_verdicts, summarise, summarise_slices
from scoring.scorecard.figures import BUILT_IN, DEFAULT_HEADLINE, LOOKUPS, PLUGINS
from scoring.scorecard.slices import BLANK, members

MOST_GROUPS = 500
_AT_A_DATE = re.compile(r"(?:(?P<column>.+)[:=])?(?P<day>\d{4}-\d\d-\d\d)")
_FROM_CONTEXT = ("language", "speaker", "place", "tags")


class Evaluation(NamedTuple):
    """What `evaluate` returns. Both parts are plain JSON.

    Attributes:
        report: Every metric and its interval, as `factbench evaluate --json` prints them.
        claims: The result on each claim. Unlike the report, it holds the gold labels.
    """

    report: dict[str, Any]
    claims: list[Result]


def evaluate(
    gold: Sequence[GoldItem],
    predictions: Sequence[Prediction],
    *,
    retrieval: Sequence[Prediction] | None = None,
    judge: Judge | None = None,
    trust_grades: bool = True,
    bertscore: bool | str = False,
    averitec: bool = False,
    ev2r: bool = False,
    by: Sequence[str] = (),
    headline: str = DEFAULT_HEADLINE,
    labels: Collection[str] = (),
) -> Evaluation:
    """Score a system's answers against a test set. A missing or unreadable answer is wrong.

    Args:
        gold: The test set, from `read_gold` or built by hand.
        predictions: The answers, which are matched to the gold by id, by text or by position.
        retrieval: A separate run whose evidence is scored in place of the predictions' own.
        judge: An `EndpointJudge` or a `LocalJudge` to grade explanations, for ECS and HCPI.
        trust_grades: Whether, with no judge, to use the grades that came with the predictions.
        bertscore: True to add BERTScore, or the name of its model. It needs the `ml` extra.
        averitec: Whether to add AVeriTeC's scores, which need the `averitec` extra.
        ev2r: Whether to add Ev2R, which needs an `EndpointJudge`.
        by: Gold columns, or dates such as "2024-06-01", by which to split the figures too.
        headline: The figure that `without_lookups` gives.
        labels: All of the test set's labels, if `gold` is only a part of it.

    Raises:
        InputError: The answers do not belong to this test set, or hold nothing to score.

    Example:
        report, claims = evaluate(read_gold("gold.csv"), read_predictions("run.jsonl"))
        print(report["f1_macro"], report["intervals"]["f1_macro"])
    """
    if not gold:
        raise InputError("The test set has no claims.")
    if ev2r and not judge:
        raise InputError("Ev2R needs a judge.")
    groups = {column: group(gold, column) for column in ([by] if isinstance(by, str) else by)}
    answers, method = match(gold, predictions)
    if retrieval is not None and all(ranking.evidence is None for ranking in retrieval):
        raise InputError("The retrieval run has no evidence in it.")
    sheet = Sheet(gold, answers)
    sheet.add_verdicts(labels)
    rankings = answers if retrieval is None else match(gold, retrieval)[0]
    sheet.add_retrieval(rankings)
    sheet.add_lookups(rankings)
    if averitec:
        sheet.add_averitec()
    if ev2r and judge:
        sheet.add_ev2r(judge)
    variants = sheet.add_overlap()
    bert_model = sheet.add_bertscore(bertscore) if bertscore else None
    if judge:
        sheet.add_grades(judge)
    elif trust_grades:
        sheet.add_file_grades()
    sheet.add_hotspot()
    sheet.add_effort()
    for key, plugin in PLUGINS.items():
        if key in sheet.results[0] or key in BUILT_IN:
            raise InputError(f"A plug-in is called {key}, which reports use already.")
        sheet.add_plugin(key, plugin.load())

    results, summary = sheet.results, summarise(sheet.results, headline=headline)
    why = _why_skipped(sheet, bool(judge)) | sheet.lacking
    reasons = {key: why[key] for key in METRICS if summary[key] is None}
    if summary["intervals"].keys() <= {*EFFORT, *LOOKUPS}:
        raise InputError(
            f"There is nothing to score: {reasons['accuracy']}, and no evidence or "
            "explanation that the test set also has."
        )
    statuses = Counter(result.get("status") for result in results)
    has_bands = has_verdicts(results) and "weight" in results[0]
    report = {
        **summary,
        "skipped": reasons,
        "missing": statuses["missing"] if has_verdicts(results) else answers.count(None),
        "unreadable": statuses["unreadable"],
        "ungraded": sum(result.get("ecs") == 0 for result in results),
        "ev2r_ungraded": sum(result.get("ev2r_ungraded", False) for result in results),
        "matched_by": method,
        "judge": results[0].get("judge"),
        "text_variant": "+".join(variants) or None,
        "bertscore_model": bert_model,
        "by_influence": list(by_influence(results)) if has_bands else [],
        "by": {column: summarise_slices(results, slices) for column, slices in groups.items()},
    }
    return Evaluation(report, results)


def _why_skipped(sheet: Sheet, has_judge: bool) -> dict[str, str]:
    """Give the reason to show for each metric if it has no score: the first input that it lacks."""
    gold, answers, first = sheet.gold, sheet.answers, sheet.results[0]
    no_evidence = "the test set has no evidence"
    unranked = "the predictions have no evidence"
    unexplained = "the predictions have no explanations"
    unasked = "it runs only when asked for"
    unjudged = "it needs a judge"
    # Each of these is empty if its input is there.
    no_verdicts = "" if "correct" in first else "the predictions have no verdicts"
    no_reach = "" if "weight" in first else "the test set has no reach or influence"
    no_proofs = "" if any(item.proofs for item in gold) else "it is for FEVER files"
    no_questions = "" if any(item.questions for item in gold) else "it is for AVeriTeC files"
    no_explanations = "" if any(one.explanation.strip() for one in answers) else unexplained
    has_references = any(item.explanation.strip() for item in gold)
    no_texts = no_explanations if has_references else "the test set has no explanations"
    no_judge = unjudged if not has_judge and any(one.reasoning for one in answers) else ""
    no_reviews = "" if any(item.review_url for item in gold) else "it is for gold with a review_url"
    no_dates = "" if any(item.claimed_on for item in gold) else "it is for gold with dates"
    nothing_to_look_up = no_reviews if no_dates else ""  # either kind of gold will do
    too_few = "too few answers are left"
    uncited = "the predictions cite no address"
    unknown_lookups = "" if any(key in row for row in sheet.results for key in LOOKUPS) else uncited
    return {
        **dict.fromkeys(METRICS, "it applies to no claim"),
        **dict.fromkeys(VERDICTS, no_verdicts or "the test set lacks the classes that it needs"),
        **dict.fromkeys(EFFORT, "the predictions do not state it"),
        **dict.fromkeys(
            RETRIEVAL, unranked if any(item.evidence for item in gold) else no_evidence
        ),
        **dict.fromkeys(OVERLAP, no_texts or unexplained),
        **dict.fromkeys(AVERITEC, no_questions or unasked),
        **dict.fromkeys(EV2R, unasked if any(map(evidence_texts, gold)) else no_evidence),
        **dict.fromkeys(("looked_up", "cites_publisher"), no_reviews or uncited),
        "cites_later": no_dates or uncited,
        "without_lookups": nothing_to_look_up or unknown_lookups or no_verdicts or too_few,
        "hours_ahead": "it is for live benchmarks",
        "accuracy_answered": no_verdicts or "no verdict could be read",
        "closeness": no_verdicts or "no claim has a truthiness on both sides",
        "brier": no_verdicts or "the predictions do not state it",
        "fever_score": no_proofs or no_verdicts or unranked,
        "bertscore": no_texts or unasked,
        "ecs": no_texts or unjudged,
        "ecs_reasoning": no_explanations or no_judge or "the predictions have no reasoning",
        "hcpi": no_reach or no_verdicts or no_texts or unjudged,
        "hcpi_effort": no_reach or no_verdicts or "the predictions have no effort",
    }


def columns_of(item: GoldItem) -> dict[str, Any]:
    """The gold file's own columns, and the usual names for what it calls otherwise."""
    usual = {name: item.context[name] for name in _FROM_CONTEXT if item.context.get(name)}
    return {**item.columns, **usual}


def group(gold: Sequence[GoldItem], column: str) -> dict[str, list[int]]:
    """The places of each value's claims, commonest first. A claim is under each of its tags.

    In place of a column, `2024-06-01` splits the claims at that day, and `COLUMN:2024-06-01` does
    so by another column of dates.
    """
    if split := _AT_A_DATE.fullmatch(column):
        return _split_at(read_date(split["day"]), _days(gold, split["column"]))
    cells = _cells(gold, column)
    places = members(cell_values(cell) if isinstance(cell, str) else cell for cell in cells)
    if len(places) > MOST_GROUPS:
        raise InputError(f"{column} has {len(places):,} values; the most is {MOST_GROUPS}.")
    return places


def _split_at(cut_off: date, days: Sequence[date | None]) -> dict[str, list[int]]:
    before, after = f"before {cut_off}", f"from {cut_off}"

    def side_of(day: date | None) -> str | None:
        if day is None:
            return None
        return before if day < cut_off else after

    places = members(side_of(day) for day in days)
    return {side: places[side] for side in (before, after, BLANK) if side in places}


def _days(gold: Sequence[GoldItem], column: str | None) -> list[date | None]:
    if column and column != "claimed_on":
        cells = _cells(gold, column)
        with naming(f"The test set's {column}"):
            order = find_order(cells)
            return [read_date(cell, order=order) if cell else None for cell in cells]
    if not any(item.claimed_on for item in gold):
        raise InputError("The test set has no dates. Name them: --gold-column claimed_on=COLUMN.")
    return [date.fromisoformat(item.claimed_on) if item.claimed_on else None for item in gold]


def _cells(gold: Sequence[GoldItem], column: str) -> list[Any]:
    rows = [{"label": class_name(item.label)} | columns_of(item) for item in gold]
    names = list(dict.fromkeys(name for row in rows for name in row))
    matching = [name for name in names if name.casefold() == column.casefold()]
    if not matching:
        raise InputError(f"The test set has no column {column!r}. It has: {', '.join(names)}.")
    name = column if column in matching else matching[0]
    return [row.get(name) or "" for row in rows]
