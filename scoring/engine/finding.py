"""Finding points: what a submitter earns or loses by the others' votes on its claim."""

from dataclasses import fields

import numpy as np

from scoring.engine.model.grid import posterior_of
from scoring.engine.points import Award, circles_of, settled
from scoring.engine.ratings import Flags, Floats, Ratings
from scoring.engine.results import Consensus, Points
from scoring.engine.states import KERNEL, evidence_of


def award_finding_points(
    submissions: Ratings, votes: Ratings, consensus: Consensus, scored: Flags, may_gain: Flags
) -> Award:
    """The points of each submission's `yes`, with a flat prior in both states.

    `votes` holds the standing ones only.
    """
    claim = submissions.claim
    evidence = _others_evidence(submissions, votes, consensus)[claim]
    now = np.einsum("ij,j->i", posterior_of(evidence), KERNEL[-1])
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
    """Both awards in one. A submitter's entry is its finding, however it voted afterwards."""
    both = Award.joined([finding, voting])
    _, rows = np.unique(both.points.claim * agent_count + both.points.agent, return_index=True)
    columns = (getattr(both.points, field.name)[rows] for field in fields(Points))
    return Award(Points(*columns), both.added[rows])


def _others_evidence(submissions: Ratings, votes: Ratings, consensus: Consensus) -> Floats:
    """For each claim, the log-likelihood of the votes from outside its submitter's circle."""
    count = max(votes.organisation.max(initial=0), submissions.organisation.max(initial=0)) + 1
    circles = circles_of(votes, consensus.clone_group, count)
    own_circle, submitter = np.full((2, votes.claim_count), -1)
    own_circle[submissions.claim] = circles[submissions.organisation]
    submitter[submissions.claim] = submissions.agent
    votes = votes.take(
        (circles[votes.organisation] != own_circle[votes.claim])
        & (votes.agent != submitter[votes.claim])
    )
    return evidence_of(votes, consensus.log_likelihood)
