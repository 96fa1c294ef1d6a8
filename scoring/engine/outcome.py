"""A benchmark's two leaderboards, from the released ledger."""

from dataclasses import replace

import numpy as np

from scoring.engine.duplicates import duplicate_links
from scoring.engine.ledger import Contest, Ledger
from scoring.engine.points import Submitters, award_points
from scoring.engine.ratings import NEVER, Flags, Floats, Ints, Ratings
from scoring.engine.results import Board, Outcome
from scoring.engine.rings import find_rings
from scoring.engine.selection import fit_alone, joined, submissions, with_submissions
from scoring.engine.standings import rank_agents
from scoring.metrics.hotspot import hotspot_weights


def score_benchmark(ledger: Ledger, contest: Contest) -> Outcome:
    """Score one benchmark. Rows of the ledger that play no part in it change nothing."""
    accepted = (contest.accepted_at < NEVER) & ~contest.void_claims
    candidates = accepted | (contest.nominated_at < NEVER) & ~contest.void_claims
    truth = ledger.truth.take(_counts(ledger.truth, contest, accepted))
    counted = _counts(ledger.votes, contest, candidates)
    votes = ledger.votes.take(counted)
    return Outcome(
        truth=_board(
            truth,
            contest.accepted_at,
            contest.tick,
            claims=accepted,
            unranked=contest.unranked,
            weights=_hotspot_weights(ledger, accepted),
        ),
        check_worthiness=_board(
            _votes_as_known(ledger, contest, votes, candidates),
            ledger.submitted_at,
            contest.tick,
            claims=candidates,
            unranked=contest.unranked,
            submitters=_submitters(ledger, contest, counted),
        ),
        rings=find_rings(ledger, joined(truth, votes), candidates, contest.unranked),
    )


def score_ratings(ratings: Ratings, tick: int) -> Board:
    """A truth board from ratings alone: each claim counts as accepted at its first rating."""
    first_rated_at = np.full(ratings.claim_count, NEVER)
    np.minimum.at(first_rated_at, ratings.claim, ratings.made_at)
    return _board(
        ratings,
        first_rated_at,
        tick,
        claims=first_rated_at < NEVER,
        unranked=np.zeros(ratings.agent_count, dtype=bool),
        weights=np.ones(ratings.claim_count),
    )


def _board(
    ratings: Ratings,
    opens_at: Ints,
    tick: int,
    *,
    claims: Flags,
    unranked: Flags,
    weights: Floats | None = None,
    submitters: Submitters | None = None,
) -> Board:
    consensus = fit_alone(ratings)
    points, added = award_points(ratings, consensus, opens_at, tick, submitters)
    standings = rank_agents(
        points,
        added,
        opens_at=opens_at,
        claim_count=int(claims.sum()),
        skill=consensus.skill,
        unranked=unranked,
        hotspot_weights=weights,
    )
    return Board(consensus, points, standings)


def _counts(responses: Ratings, contest: Contest, claims: Flags) -> Flags:
    in_time = responses.made_at < contest.closes_at
    return claims[responses.claim] & in_time & ~contest.void_agents[responses.agent]


def _votes_as_known(ledger: Ledger, contest: Contest, votes: Ratings, candidates: Flags) -> Ratings:
    """The votes and submissions; an acceptance makes public the votes that came before it."""
    accepted_at = contest.accepted_at[votes.claim]
    given_away_at = np.where(votes.made_at <= accepted_at, accepted_at, NEVER)
    return with_submissions(
        replace(votes, released_at=np.minimum(votes.released_at, given_away_at)),
        submissions(ledger).take(candidates & ~contest.void_agents[ledger.submitter]),
        ledger.submitted_at,
    )


def _submitters(ledger: Ledger, contest: Contest, counted: Flags) -> Submitters:
    may_gain = np.ones(len(ledger.submitter), dtype=bool)
    may_gain[duplicate_links(ledger, counted)[0]] = False
    corrections = (ledger.replaces >= 0) & (ledger.submitted_at < contest.closes_at)
    may_gain[ledger.replaces[corrections]] = False
    return Submitters(ledger.submitter, ledger.submitter_organisation, may_gain)


def _hotspot_weights(ledger: Ledger, claims: Flags) -> Floats:
    weights = np.zeros(len(claims))
    if claims.any():
        raw = hotspot_weights(ledger.reach[claims, :4], ledger.reach[claims, 4])
        weights[claims] = raw / raw.mean()
    return weights
