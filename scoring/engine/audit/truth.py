"""An audited benchmark's sample, consensus and points. See docs/audits.md."""

from dataclasses import dataclass, replace

import numpy as np

from scoring.engine.audit.accuracy import (
    PROVISIONAL_BELOW,
    AccuracyBoard,
    Answers,
    Sample,
    rank_by_accuracy,
)
from scoring.engine.audit.predictor import predict
from scoring.engine.consensus.calibration import TRUE_SIDE
from scoring.engine.consensus.fit import first_status
from scoring.engine.ledger import Audit, Contest
from scoring.engine.points.formula import Award, Rules, award_points
from scoring.engine.points.standings import rank_agents
from scoring.engine.points.states import KERNEL
from scoring.engine.ratings import GRID, NEVER, Flags, Floats, Ints, Ratings, grid_cell, latest
from scoring.engine.results import STATUSES, Board, Consensus, Points


@dataclass(frozen=True)
class Audited:
    """What an audit adds to the truth board, whose own points leave the correction out."""

    accuracy: AccuracyBoard
    answers: Answers  # for the accuracy board of a tag or a language
    correction: Floats  # for each agent: its bits + this − its deduction = its points
    corrected: Points  # with the correction spread over the sample, for totals by tag or by time


def select(ratings: Ratings, contest: Contest, audit: Audit) -> tuple[Ratings, Sample]:
    """The ratings that count, and the sample. A claim counts once its answer window has ended."""
    accepted = (contest.accepted_at < NEVER) & ~contest.void_claims
    answer_by = np.minimum(contest.accepted_at + audit.answer_window, contest.closes_at)
    counted = accepted & (answer_by <= audit.as_of)
    in_time = ratings.made_at < np.minimum(answer_by, audit.revealed_at)[ratings.claim]
    competing = ~np.isin(ratings.organisation, audit.referee_organisations)
    ratings = ratings.take(counted[ratings.claim] & in_time & competing)

    references = audit.references
    valid = (counted & audit.drawn)[references.claim] & ~contest.void_agents[references.agent]
    references = latest(references.take(valid))
    return ratings, Sample.of(counted, references.claim, references.value)


def predict_references(ratings: Ratings, consensus: Consensus, sample: Sample) -> Answers:
    """The predictor sees only the claims that count, so that no other can change a figure."""
    ratings, counted = latest(ratings), sample.counted
    chances = np.full((len(counted), len(GRID)), 1 / len(GRID))
    if sample.judged.any():
        number = np.cumsum(counted) - 1
        chances[counted] = predict(
            replace(ratings, claim=number[ratings.claim], claim_count=int(counted.sum())),
            consensus.truthiness[counted],
            number[sample.judged],
            sample.reference[sample.judged],
        ).chances
    return Answers(ratings, sample, chances)


def audited_consensus(consensus: Consensus, answers: Answers) -> Consensus:
    """The reference where there is one, and elsewhere the predictor, once it has any to go by."""
    sample, judged = answers.sample, answers.sample.judged
    status = consensus.status
    if judged.any():
        posterior = _with_references(answers)
        truthiness = np.where(judged, sample.reference, posterior @ GRID)
        at_most = posterior.cumsum(axis=1)
        low, high = (GRID[np.argmax(at_most > tail, axis=1)] for tail in (0.05, 0.95))
        p_true = posterior @ TRUE_SIDE
        status = first_status(
            p_true,
            not_yet_evaluated=(consensus.rating_count == 0) & ~judged,
            partially_true=posterior[:, 1:-1].sum(axis=1) > 0.5,
        )
        consensus = replace(
            consensus,
            posterior=posterior,
            truthiness=truthiness,
            truthiness_low=np.where(judged, truthiness, np.minimum(low, truthiness)),
            truthiness_high=np.where(judged, truthiness, np.maximum(high, truthiness)),
            p_true=p_true,
        )
    status = np.where(sample.unverifiable, STATUSES.index("indeterminate"), status)
    return replace(consensus, status=status)


def audited_board(
    ratings: Ratings,
    consensus: Consensus,
    sample: Sample,
    opens_at: Ints,
    tick: int,
    unranked: Flags,
    weights: Floats,
) -> tuple[Board, Audited]:
    """The truth board with the reference as "now", and the accuracy board.

    A judged claim earns its real bits and any other its expected bits. Each sampled claim's
    residual then stands for its share of the claims outside the sample: that is the correction.
    """
    answers = predict_references(ratings, consensus, sample)
    accuracy = rank_by_accuracy(answers, unranked)
    # The base rate comes from the references, so that a crowd that has it wrong cannot make the
    # commonest answer look like news.
    cells = np.bincount(grid_cell(sample.reference[sample.judged]), minlength=len(GRID))
    prior = (cells + 1 / len(GRID)) / (cells.sum() + 1)
    model = replace(consensus, calibration=replace(consensus.calibration, prior=prior))
    scored = sample.counted & sample.judged.any()

    def award(ratings: Ratings, scored: Flags, chances: Floats) -> Award:
        now = np.exp(chances @ np.log(KERNEL).T)  # so that its bits are the expected bits
        rules = Rules(tick, opens_at, scored, barred=np.full(len(scored), -1), now=now)
        return award_points(ratings, model, rules)

    lines = award(ratings, scored & ~sample.unverifiable, _with_references(answers))
    expected = award(ratings.take(sample.sampled[ratings.claim]), scored, answers.chances)
    sampled = sample.sampled[lines.points.claim]
    stands_for = sample.counted.sum() / max(sample.sampled.sum(), 1) - 1
    bits, added = lines.points.bits.copy(), lines.added.copy()
    bits[sampled] += stands_for * (bits[sampled] - expected.points.bits)
    added[sampled] += stands_for * (added[sampled] - expected.added)
    corrected = replace(lines.points, bits=bits, scored=scored[lines.points.claim])

    opens_at = np.where(sample.counted & ~sample.unverifiable, opens_at, NEVER)
    standings = rank_agents(Award(corrected, added), opens_at, consensus.skill, unranked, weights)
    claims, judged = np.zeros((2, len(unranked)), dtype=np.int64)
    claims[accuracy.standings.agent] = accuracy.standings.claims
    judged[accuracy.standings.agent] = accuracy.standings.judged
    standings = replace(
        standings,
        claims=np.minimum(standings.claims, claims[standings.agent]),
        coverage=claims[standings.agent] / max(int(np.sum(opens_at < NEVER)), 1),
        provisional=judged[standings.agent] < PROVISIONAL_BELOW,
    )
    correction = np.bincount(corrected.agent, bits - lines.points.bits, len(unranked))
    board = Board(audited_consensus(consensus, answers), lines.points, standings)
    return board, Audited(accuracy, answers, correction.astype(float), corrected)


def _with_references(answers: Answers) -> Floats:
    """The predictor's chances, with certainty in their place on each judged claim."""
    judged, chances = answers.sample.judged, answers.chances.copy()
    chances[judged] = np.eye(len(GRID))[grid_cell(answers.sample.reference[judged])]
    return chances
