"""A benchmark's leaderboards, from the released ledger."""

from dataclasses import dataclass, replace

import numpy as np

from scoring.arrays import Flags, Floats, Ints
from scoring.engine.audit.before_fact_checkers import before_fact_checkers
from scoring.engine.audit.predictor import with_forecast
from scoring.engine.audit.sample import Sample, SampleRecord, select
from scoring.engine.audit.truth import Audited, audited_board
from scoring.engine.consensus.fit import fit
from scoring.engine.corrections import first_versions, merged_versions
from scoring.engine.duplicates import duplicate_links
from scoring.engine.ledger import Contest, Ledger, submissions, unseconded
from scoring.engine.points.formula import (
    ORGANISATIONS_TO_SCORE,
    Rules,
    award_finding_points,
    award_points,
    merged,
)
from scoring.engine.points.standings import rank_agents
from scoring.engine.points.states import Waits
from scoring.engine.ratings import NEVER, Ratings, by_claim, latest
from scoring.engine.results import Board
from scoring.engine.rings import find_rings
from scoring.metrics.hotspot import hotspot_weights
from scoring.scorecard.board import Scorecard
from scoring.scorecard.card import scorecard
from scoring.scorecard.figures import DEFAULT_HEADLINE


@dataclass(frozen=True)
class Outcome:
    truth: Board
    check_worthiness: Board
    rings: list[Ints]  # each: the agents of organisations that rate only each other's claims
    audit: Audited | None
    sample_record: SampleRecord | None
    before_fact_checkers: Scorecard | None


def score_benchmark(ledger: Ledger, contest: Contest) -> Outcome:
    """Score one benchmark: its truth and check-worthiness boards, and its audit if it has one.

    Args:
        ledger: The released rows. Those that play no part in the benchmark change nothing.
        contest: The benchmark's claims, voids and rules.

    Example:
        snapshot = read_snapshot(source)
        outcome = score_benchmark(snapshot.ledger, snapshot.contests["my-benchmark"])
        leader = snapshot.agents[outcome.truth.standings.agent[0]]
    """
    ledger, contest = merged_versions(ledger, contest)
    accepted = (contest.accepted_at < NEVER) & ~contest.void_claims
    nominated = (contest.nominated_at < NEVER) & ~contest.void_claims
    candidates = accepted | nominated
    ratings = ledger.truth.take(_counts(ledger.truth, contest, accepted))
    counted = _counts(ledger.votes, contest, candidates)
    opens_at = np.where(accepted, contest.accepted_at, NEVER)
    weights = _hotspot_weights(ledger, accepted)
    responses = [ratings, ledger.votes.take(counted)]
    sample, record, headline = None, None, DEFAULT_HEADLINE
    if contest.audit:
        ratings, sample, record = select(ledger, contest)
        headline = contest.audit.headline
    truth, audit = _truth_board(
        ratings,
        sample,
        headline=headline,
        opens_at=opens_at,
        tick=contest.tick,
        unranked=contest.unranked,
        weights=weights,
    )
    return Outcome(
        truth=truth,
        audit=audit,
        sample_record=record,
        before_fact_checkers=before_fact_checkers(ledger, contest),
        check_worthiness=_check_worthiness_board(ledger, contest, candidates, counted),
        rings=find_rings(ledger, responses, candidates, contest.unranked),
    )


def score_ratings(
    ratings: Ratings, tick: int, sample: Sample | None = None, *, headline: str = DEFAULT_HEADLINE
) -> tuple[Board, Audited | None]:
    """A truth board with no ledger: a claim opens at its first rating, and has no answer window.

    Args:
        ratings: Every rating, revisions included.
        tick: The span within which ratings are equally early.
        sample: Each agent's last answers and the referees' verdicts, if there is an audit.
        headline: The figure that then ranks the scorecard.
    """
    first_rated_at = np.full(ratings.claim_count, NEVER)
    np.minimum.at(first_rated_at, ratings.claim, ratings.made_at)
    return _truth_board(
        ratings,
        sample,
        headline=headline,
        opens_at=first_rated_at,
        tick=tick,
        unranked=np.zeros(ratings.agent_count, dtype=bool),
        weights=np.ones(ratings.claim_count),
    )


def _truth_board(
    ratings: Ratings,
    sample: Sample | None,
    *,
    headline: str,
    opens_at: Ints,
    tick: int,
    unranked: Flags,
    weights: Floats,
) -> tuple[Board, Audited | None]:
    ratings = by_claim(ratings)
    consensus = fit(ratings)
    if sample is None:
        scored = consensus.organisation_count >= ORGANISATIONS_TO_SCORE
        rules = Rules(tick, opens_at, scored, barred=np.full(len(scored), -1))
        award = award_points(ratings, consensus, rules)
        standings = rank_agents(
            award,
            opens_at=opens_at,
            skill=consensus.skill,
            unranked=unranked,
            hotspot_weights=weights,
        )
        return Board(consensus, award.points, standings), None
    references = with_forecast(sample.answers, sample.references, consensus)
    card = scorecard(sample.answers, references, headline=headline, unranked=unranked)
    board, correction = audited_board(
        ratings,
        consensus,
        references,
        opens_at=opens_at,
        tick=tick,
        unranked=unranked,
        weights=weights,
    )
    return board, Audited(card, Sample(sample.answers, references), correction)


def _check_worthiness_board(
    ledger: Ledger, contest: Contest, candidates: Flags, counted: Flags
) -> Board:
    votes = _given_away(by_claim(ledger.votes.take(counted)), contest.accepted_at)
    submitted = submissions(ledger)
    submitted = submitted.take(candidates & _take_part(submitted, contest))
    # Every candidate has its submitter's `yes`, so the learned prior already allows for it.
    standing = latest(votes)
    consensus = fit(standing)
    organisations = consensus.organisation_count + unseconded(submitted, standing)
    scored = organisations >= ORGANISATIONS_TO_SCORE
    opens_at = np.where(candidates, ledger.submitted_at, NEVER)
    waits = Waits(consensus, ledger.submitted_at, contest.accepted_at)
    # An organisation could otherwise submit junk in order to be the first to decline it.
    rules = Rules(contest.tick, opens_at, scored, barred=ledger.submitter_organisation, waits=waits)
    may_gain = _may_gain(ledger, counted)
    finding = award_finding_points(submitted, standing, consensus, scored=scored, may_gain=may_gain)
    award = merged(award_points(votes, consensus, rules), finding, votes.agent_count)
    standings = rank_agents(
        award,
        opens_at=opens_at,
        skill=consensus.skill,
        unranked=contest.unranked,
        hotspot_weights=None,
    )
    return Board(consensus, award.points, standings)


def _counts(responses: Ratings, contest: Contest, claims: Flags) -> Flags:
    in_time = responses.made_at < contest.closes_at
    return claims[responses.claim] & in_time & _take_part(responses, contest)


def _take_part(rows: Ratings, contest: Contest) -> Flags:
    return ~contest.void_agents[rows.agent] & ~np.isin(rows.organisation, contest.uninvited)


def _given_away(votes: Ratings, accepted_at: Ints) -> Ratings:
    """Bring each vote's release forward to its claim's acceptance, which gave the vote away."""
    at = accepted_at[votes.claim]
    given_away_at = np.where(votes.made_at <= at, at, NEVER)
    return replace(votes, released_at=np.minimum(votes.released_at, given_away_at))


def _may_gain(ledger: Ledger, counted: Flags) -> Flags:
    """For each claim: whether its submitter can gain points, which it cannot for a duplicate."""
    duplicates, _ = duplicate_links(ledger, counted)
    return ~np.isin(first_versions(ledger.replaces), duplicates)


def _hotspot_weights(ledger: Ledger, claims: Flags) -> Floats:
    weights = np.zeros(len(claims))
    if claims.any():
        counts, influence = ledger.reach[claims, :-1], ledger.reach[claims, -1]
        raw = hotspot_weights(counts, influence)
        weights[claims] = raw / raw.mean()
    return weights
