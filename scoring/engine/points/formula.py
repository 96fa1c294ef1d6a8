"""Points: how much likelier each rating looks now than it did when it was made.

    bits = log2 P(rating | now) − log2 P(rating | then)
    P(rating | state) = Σ over t of posterior(t | state) × KERNEL[rating, t]

docs/points.md gives each rule and the hole that it closes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scoring.arrays import Flags, Floats, Ints
from scoring.engine.consensus.calibration import FLAT, tally
from scoring.engine.consensus.clones import clone_blocs
from scoring.engine.consensus.timeline import Timeline, blocks
from scoring.engine.consensus.voices import Organisations
from scoring.engine.points.states import KERNEL, States, Waits
from scoring.engine.ratings import Ratings
from scoring.engine.results import Consensus, Points, concatenated
from scoring.engine.sorted_runs import first_of_run, least_to_end_of_run, run_ends, run_starts

ORGANISATIONS_TO_SCORE = 3
DECIMALS = 10  # of a bit; below that is rounding error


@dataclass(frozen=True)
class Award:
    points: Points
    added: Floats  # for each entry: the bits that it added to public knowledge

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        points = concatenated([part.points for part in parts])
        return cls(points, np.concatenate([part.added for part in parts]))


@dataclass(frozen=True)
class Rules:
    """How one board scores. The arrays have an entry for each claim."""

    tick: int
    opens_at: Ints  # ticks are counted from here
    scored: Flags  # enough organisations have answered
    barred: Ints  # an organisation that earns nothing on the claim, or -1
    waits: Waits | None = None
    now: Floats | None = None  # claims × GRID: P(rating | now), where an audit decides it


def award_points(ratings: Ratings, consensus: Consensus, rules: Rules) -> Award:
    """Work out each agent's points on each claim that it rated.

    Args:
        ratings: Every rating, revisions included.
        consensus: The model that was fitted to them.
        rules: Which claims score, and from when.
    """
    blocs = clone_blocs(ratings, consensus.clone_group)
    states = (States(Timeline(block), consensus, blocs) for block in blocks(ratings))
    return Award.joined([_award_block(block, rules) for block in states])


def settled(bits: Floats, scored: Flags) -> Floats:
    return np.where(scored, np.round(bits, DECIMALS), 0.0) + 0.0  # adding 0 turns -0.0 into 0.0


def _award_block(states: States, rules: Rules) -> Award:
    """Score one block of whole claims. An entry covers all of one agent's ratings of one claim."""
    timeline = states.timeline
    ratings, rows = timeline.ratings, timeline.by_pair
    public_at = least_to_end_of_run(ratings.released_at, timeline.starts_claim)
    public = _public_state(timeline, public_at)
    before = np.maximum(public, _tick_state(timeline, rules))[rows]  # each rating's "then"
    firsts = np.flatnonzero(timeline.starts_pair)
    is_last = run_ends(timeline.starts_pair)
    then = states.chance(rows, before)
    if rules.now is None:
        now = states.chance(rows, timeline.claim_end[rows])
    else:
        now = rules.now[ratings.claim[rows], timeline.cell[rows]]
    until = now.copy()  # a revised rating earns until the next one's "then"
    revised = np.flatnonzero(~is_last)
    until[revised] = states.chance(rows[revised], before[revised + 1])
    summed = np.add.reduceat(np.log2(until / then), firsts)
    best_alone = np.maximum.reduceat(np.log2(now / then), firsts)
    bits = np.minimum(summed, best_alone)

    first, last = rows[firsts], rows[is_last]
    # What a first rating adds to public knowledge is measured from the best that it could copy.
    shown = run_ends(run_starts(ratings.claim, public_at))
    known = states.best_chance(first, public[first], shown)
    claim, made_at = ratings.claim[first], ratings.made_at[first]
    if rules.waits is not None:
        known = np.maximum(known, rules.waits.chance(claim, made_at, timeline.cell[first]))

    scored = rules.scored[claim] & (timeline.organisation[first] != rules.barred[claim])
    points = Points(
        claim=claim,
        agent=ratings.agent[first],
        rating=ratings.value[last],
        made_at=made_at,
        then=then[is_last],
        now=now[is_last],
        bits=settled(bits, scored),
        scored=scored,
        revised=first != last,
        finding=np.zeros(len(first), dtype=bool),
    )
    return Award(points, settled(np.log2(now[firsts] / known), scored))


def _public_state(timeline: Timeline, public_at: Ints) -> Ints:
    """For each rating, the state that holds the earlier ones that were public when it was made."""
    number, made_at = timeline.claim_number, timeline.ratings.made_at
    # Complex numbers sort by their real part, then by their imaginary part.
    public = np.searchsorted(number + 1j * public_at, number + 1j * made_at, side="right")
    return np.minimum(public, first_of_run(run_starts(number, made_at)))


def _tick_state(timeline: Timeline, rules: Rules) -> Ints:
    """For each rating, the state that holds those made before its tick began."""
    ratings = timeline.ratings
    tick = np.maximum(ratings.made_at - rules.opens_at[ratings.claim], 0) // rules.tick
    return first_of_run(run_starts(ratings.claim, tick))


# Finding points: what a submitter earns or loses by the others' votes on its claim.


def award_finding_points(
    submissions: Ratings, votes: Ratings, consensus: Consensus, *, scored: Flags, may_gain: Flags
) -> Award:
    """Work out the points of each submission's `yes`, with a flat prior in both states.

    Args:
        submissions: Each candidate's submission, as a vote.
        votes: Each agent's latest vote on each candidate.
        consensus: The model that was fitted to the votes.
        scored: For each claim, whether enough organisations have voted.
        may_gain: For each claim, whether its points may be above 0.
    """
    claim = submissions.claim
    flat = replace(consensus.calibration, average=0.5, prior=FLAT)
    now = flat.posterior(_others_tally(submissions, votes, consensus)[:, claim]) @ KERNEL[-1]
    then = np.full(len(claim), KERNEL[-1].mean())
    bits = np.minimum(np.log2(now / then), np.where(may_gain[claim], np.inf, 0.0))
    bits = settled(bits, scored[claim])
    points = Points(
        claim=claim,
        agent=submissions.agent,
        rating=submissions.value,
        made_at=submissions.made_at,
        then=then,
        now=now,
        bits=bits,
        scored=scored[claim],
        revised=np.zeros(len(claim), dtype=bool),
        finding=np.ones(len(claim), dtype=bool),
    )
    return Award(points, added=bits)


def merged(voting: Award, finding: Award, agent_count: int) -> Award:
    """Join the points for voting and for finding claims, one entry for each claim and agent.

    A submitter's entry is its finding, however it voted afterwards.
    """
    both = Award.joined([finding, voting])
    _, rows = np.unique(both.points.claim * agent_count + both.points.agent, return_index=True)
    return Award(both.points.take(rows), both.added[rows])


def _others_tally(submissions: Ratings, votes: Ratings, consensus: Consensus) -> Floats:
    """For each claim, the tally of the votes without its submitter's organisation and clones."""
    blocs = clone_blocs(votes, consensus.clone_group, submissions.organisation.max(initial=0) + 1)
    organisation = np.full(votes.claim_count, -1)
    organisation[submissions.claim] = submissions.organisation
    submitter = np.full(votes.claim_count, -1)
    submitter[submissions.claim] = submissions.agent
    votes = votes.take(
        (votes.organisation != organisation[votes.claim]) & (votes.agent != submitter[votes.claim])
    )
    in_bloc = blocs[votes.organisation] == blocs[organisation[votes.claim]]
    cloned = np.where(in_bloc, consensus.clone_strength[votes.agent], 0.0)
    share = Organisations(votes).share * (1 - cloned)
    return tally(votes, share, consensus.weight)
