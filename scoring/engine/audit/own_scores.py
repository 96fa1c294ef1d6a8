"""Joins the scores of evidence and explanations to the answers, as `evaluate` would have them."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from claims.formats.verdicts import class_name
from scoring.arrays import Floats
from scoring.engine.ledger import OwnScores
from scoring.metrics.hotspot import hotspot_credit, hotspot_weights
from scoring.scorecard.classes import NO_VERDICT
from scoring.scorecard.figures import LOOKUPS
from scoring.scorecard.sample import Answers, References

SKIPPED = -1  # in place of an agent
GRADED = ("ecs", "credit", "weight")  # the scores that an answer has once a judge has graded it


def with_own_scores(
    answers: Answers, references: References, stored: OwnScores, reach: Floats
) -> Answers:
    """The answers with their own scores, then an entry for each judged claim that was skipped.

    An agent that gives explanations or evidence scores 0 wherever it leaves them out, so that
    leaving out never helps. One that never gives them has no such figure.

    Args:
        answers: The answers that count.
        references: The sample.
        stored: What the slow worker has scored so far.
        reach: Claims × `claims.drafts.REACH`, for HCPI's weights.
    """
    # By claim, agent and whether a judge gave them. The rows come oldest first.
    standing = {
        (claim, agent, is_graded): scores
        for claim, agent, is_graded, scores in zip(*(part.tolist() for part in stored), strict=True)
        if references.judged[claim]
    }
    on_judged = np.flatnonzero(references.judged[answers.claim])
    pairs = zip(answers.claim[on_judged].tolist(), answers.agent[on_judged].tolist(), strict=True)
    places = dict(zip(pairs, on_judged.tolist(), strict=True))
    if_left_out, offered = {}, defaultdict(set)
    for (claim, agent, is_graded), scores in standing.items():
        if agent == SKIPPED:
            if_left_out[claim, is_graded] = scores
        elif scores and (claim, agent) in places:
            offered[agent].update(scores)

    skips: dict[tuple[int, int], int] = {}
    found: dict[str, dict[int, float]] = defaultdict(dict)
    for (claim, is_graded), zeros in if_left_out.items():
        for agent, names in offered.items():
            applying = names & zeros.keys()
            if (claim, agent) not in places:
                applying -= set(LOOKUPS)  # which are shares of the answers given
                if not applying:
                    continue
                place, own = skips.setdefault((claim, agent), len(answers) + len(skips)), {}
            elif (claim, agent, is_graded) in standing:
                place, own = places[claim, agent], standing[claim, agent, is_graded]
            else:
                continue  # it is still to be scored
            for name in applying:
                found[name][place] = own.get(name, zeros[name])

    answers = _with_skips(answers, list(skips))
    columns = dict(answers.scores)
    for name, by_place in found.items():
        columns[name] = np.full(len(answers), np.nan)
        columns[name][list(by_place)] = list(by_place.values())
    if "ecs" in columns:
        columns |= _for_hcpi(answers, references, columns["ecs"], reach)
    return replace(answers, scores=columns)


def _with_skips(answers: Answers, skips: list[tuple[int, int]]) -> Answers:
    claim, agent = np.array(skips, dtype=np.int64).reshape(-1, 2).T
    nothing = np.full(len(skips), np.nan)
    return Answers(
        claim=np.append(answers.claim, claim),
        agent=np.append(answers.agent, agent),
        verdict=np.append(answers.verdict, np.full(len(skips), NO_VERDICT)),
        rating=np.append(answers.rating, nothing),
        agent_count=answers.agent_count,
        scores={name: np.append(values, nothing) for name, values in answers.scores.items()},
    )


def _for_hcpi(
    answers: Answers, references: References, ecs: Floats, reach: Floats
) -> dict[str, Floats]:
    counted = references.counted
    weight = np.zeros(len(counted))
    weight[counted] = hotspot_weights(reach[counted, :4], reach[counted, 4])
    names = [*map(class_name, references.classes.names), None]  # the last is for no verdict
    credit = np.full(len(answers), np.nan)
    for place in np.flatnonzero(~np.isnan(ecs)):
        gold = names[references.verdict[answers.claim[place]]]
        credit[place] = hotspot_credit(gold, names[answers.verdict[place]], ecs[place])
    return {"credit": credit, "weight": weight[answers.claim]}
