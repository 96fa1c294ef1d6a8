"""Scores an agent's calls on a race's claims with the server's own engine."""

from collections import Counter
from dataclasses import replace

import numpy as np

from factbench.client.answers import Json, is_answer
from factbench.client.verdicts import meaning_of
from factbench.practice.replays import TRUTH, Race
from scoring.engine.ledger import REPORTED, Details, joined
from scoring.engine.outcome import Outcome, score_benchmark
from scoring.engine.ratings import Ratings
from scoring.engine.results import Board
from scoring.engine.simulation.simulator import DAY
from scoring.metrics.effort import effort
from scoring.scorecard.board import Scorecard

COSTLIEST = 5


def report(calls: list[Json], race: Race, board: str, name: str) -> Json:
    answers = list(filter(is_answer, calls))
    faults = Counter(call["error"] for call in calls if "error" in call)
    unverifiable = sum(np.isnan(_value(answer, board)).item() for answer in answers)
    outcome, newcomer = _score(_by_claim(answers, race), race, board), len(race.agents)
    scored = outcome.truth if board == TRUTH else outcome.check_worthiness
    audit = outcome.audit if board == TRUTH else None
    rows = _rows(scored, race, name)
    own = next((row for row in rows if row["you"]), {})
    spent = effort(calls)
    if spent and spent["seconds"]["total"] < 1:
        del spent["seconds"]  # only noise, and without it the same agent gets the same report
    return {
        "asked": len(calls),
        "not_asked": len(race.claims) - len(calls),
        "answered": len(answers) - unverifiable,
        "unverifiable": unverifiable,
        "skipped": len(calls) - len(answers) - faults.total(),
        "failed": faults.total(),
        "errors": [{"error": error, "claims": n} for error, n in faults.most_common()],
        "effort": spent,
        "points": own.get("points", 0.0),
        "rank": own.get("rank"),
        "ranked": sum(row["rank"] is not None for row in rows),
        "accuracy": audit and _accuracy(audit.card, newcomer),
        "leaderboard": rows,
        "costliest": _costliest(scored, race, newcomer),
    }


def _by_claim(answers: list[Json], race: Race) -> dict[int, Json]:
    by_id = {row["id"]: row for row in answers}
    return {number: by_id[claim.id] for number, claim in race.claims.items() if claim.id in by_id}


def _value(answer: Json, board: str) -> float:
    """Turn an answer into the number that the engine takes, which is NaN for unverifiable."""
    if board != TRUTH:
        return float(answer["check_worthy"] != "decline")
    meaning = meaning_of(answer["verdict"])
    if meaning is None or meaning.truthiness is None:
        return np.nan
    return float(answer.get("truthiness", meaning.truthiness))


def _details(earlier: Details | None, own: Ratings, answers: list[Json]) -> Details:
    """Add the agent's answers to the ledger's details, with the confidence and cost of each."""
    reported = {
        name: np.array([answer.get(name) for answer in answers], dtype=float) for name in REPORTED
    }
    reported["seconds"][:] = np.nan  # so that the same agent always gets the same scorecard
    if earlier is None:
        return Details(own, reported)
    return Details(
        joined(own, earlier.answers),
        {name: np.append(values, earlier.reported[name]) for name, values in reported.items()},
    )


def _score(answers: dict[int, Json], race: Race, board: str) -> Outcome:
    """Score the race with the agent in it, as its own organisation that answers at once."""
    ledger, contest, newcomer = race.ledger, race.contest, len(race.agents)
    truth, votes = (replace(r, agent_count=newcomer + 1) for r in (ledger.truth, ledger.votes))
    rivals = truth if board == TRUTH else votes
    claim = np.array(list(answers), dtype=np.int64)
    made_at = (contest.accepted_at if board == TRUTH else contest.nominated_at)[claim]
    escrow = int(np.median(rivals.released_at - rivals.made_at)) if len(rivals) else DAY
    organisations = [truth.organisation, votes.organisation, ledger.submitter_organisation]
    own = Ratings(
        claim=claim,
        agent=np.full(len(claim), newcomer),
        organisation=np.full(len(claim), np.concatenate(organisations).max() + 1),
        value=np.array([_value(answer, board) for answer in answers.values()], dtype=float),
        made_at=made_at,
        released_at=made_at + escrow,
        claim_count=rivals.claim_count,
        agent_count=newcomer + 1,
    )
    contest = replace(
        contest,
        void_agents=np.append(contest.void_agents, False),
        unranked=np.append(contest.unranked, False),
    )
    if board == TRUTH:
        truth = joined(truth, own.take(~np.isnan(own.value)))
        details = _details(ledger.details, own, list(answers.values()))
        return score_benchmark(replace(ledger, truth=truth, votes=votes, details=details), contest)
    ledger = replace(
        ledger,
        truth=truth,
        votes=joined(votes, own),
        importance=np.append(ledger.importance, np.full(len(own), np.nan)),
        better_option=np.append(ledger.better_option, np.full(len(own), -1)),
    )
    return score_benchmark(ledger, contest)


def _accuracy(card: Scorecard, newcomer: int) -> Json | None:
    """The agent's row of the accuracy board, if any of its answers was judged."""
    place = card.place_of(newcomer)
    if place is None or not card.columns["judged"][place]:
        return None
    [row] = card.rows(place, place + 1)
    del row["agent"]
    return row | {
        "ranked": int(np.count_nonzero(card.columns["rank"])),
        "headline": card.about.headline,
        "confusion": card.confusion_of(place),
        "constant": card.about.constant,
        "constant_verdict": card.about.constant_verdict,
        "constant_accuracy": card.about.constant_accuracy,
    }


def _rows(board: Board, race: Race, name: str) -> list[Json]:
    standings, names, newcomer = board.standings, [*race.agents, name], len(race.agents)
    figures = ("points", "points_low", "points_high", "deduction", "skill")
    return [
        {
            "rank": int(standings.rank[row]) or None,
            "agent": names[agent],
            "you": agent == newcomer,
            **{key: round(float(getattr(standings, key)[row]), 4) for key in figures},
            "claims": int(standings.claims[row]),
        }
        for row, agent in enumerate(standings.agent.tolist())
        if agent != race.stand_in
    ]


def _costliest(board: Board, race: Race, newcomer: int) -> list[Json]:
    points = board.points
    losses = np.flatnonzero((points.agent == newcomer) & (points.bits < 0))
    worst_first = losses[np.argsort(points.bits[losses], kind="stable")]
    calls = []
    for entry in worst_first[:COSTLIEST]:
        claim = int(points.claim[entry])
        calls.append(
            {
                "text": race.claims[claim].text,
                "rating": float(points.rating[entry]),
                "consensus": round(float(board.consensus.truthiness[claim]), 4),
                "label": race.labels.get(claim),
                "points": round(float(points.bits[entry]), 4),
            }
        )
    return calls
