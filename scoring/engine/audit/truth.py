"""An audited benchmark's consensus and points. See docs/audits.md."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from scoring.arrays import GRID, Flags, Floats, Ints
from scoring.engine.audit.sample import Sample
from scoring.engine.consensus.calibration import TRUE_SIDE
from scoring.engine.consensus.fit import first_status
from scoring.engine.points.formula import Award, Rules, award_points
from scoring.engine.points.standings import rank_agents
from scoring.engine.points.states import KERNEL
from scoring.engine.ratings import NEVER, Ratings, grid_cell
from scoring.engine.results import STATUSES, Board, Consensus, Points
from scoring.scorecard.board import PROVISIONAL_BELOW, Scorecard
from scoring.scorecard.classes import NAMES, PARTIAL, UNVERIFIABLE, classify
from scoring.scorecard.sample import References


@dataclass(frozen=True)
class Correction:
    """What the sample adds to a truth board, whose own points leave it out."""

    by_agent: Floats  # an agent's bits + this − its deduction = its points
    points: Points  # with the correction spread over the sample, for totals by tag or by time
    # For each entry of `points`: how far a verdict on its claim, if passed over, could move it.
    could_lose: Floats
    could_gain: Floats


@dataclass(frozen=True)
class Audited:
    """What an audit adds to a benchmark's outcome."""

    card: Scorecard
    sample: Sample  # with the predictor's forecast, for the scorecards of slices
    correction: Correction


def audited_consensus(consensus: Consensus, references: References) -> Consensus:
    """Put the reference in the consensus' place where there is one, and elsewhere the forecast.

    Until a claim has a reference, the consensus comes back as it is.

    Args:
        consensus: The fit to the agents' ratings alone.
        references: The sample, with its forecast.
    """
    rated, status = ~np.isnan(references.rating), consensus.status
    forecast = references.forecast
    if forecast and forecast.bounds is not None and rated.any():
        posterior = _with_references(references)
        truthiness = np.where(rated, references.rating, posterior @ GRID)
        low, high = forecast.bounds.T
        p_true = posterior @ TRUE_SIDE
        # A split between true and false has a middling mean, and is not partly true.
        is_likely_partial = rated | (posterior @ _is_partial(GRID) > 0.5)
        status = first_status(
            p_true,
            not_yet_evaluated=(consensus.rating_count == 0) & ~rated,
            partially_true=_is_partial(truthiness) & is_likely_partial,
        )
        # A truthiness supposes that the claim can be verified.
        is_unverifiable = forecast.classes.argmax(axis=1) == NAMES.index(UNVERIFIABLE)
        is_open = is_unverifiable & ~rated & (consensus.rating_count > 0)
        status = np.where(is_open, STATUSES.index("indeterminate"), status)
        consensus = replace(
            consensus,
            posterior=posterior,
            truthiness=truthiness,
            truthiness_low=np.where(rated, truthiness, np.minimum(low, truthiness)),
            truthiness_high=np.where(rated, truthiness, np.maximum(high, truthiness)),
            p_true=p_true,
        )
    status = np.where(references.judged & ~rated, STATUSES.index("indeterminate"), status)
    return replace(consensus, status=status)


def audited_board(
    ratings: Ratings,
    consensus: Consensus,
    references: References,
    *,
    opens_at: Ints,
    tick: int,
    unranked: Flags,
    weights: Floats,
) -> tuple[Board, Correction]:
    """The truth board with the reference as "now".

    A judged claim earns its real bits and any other its expected bits. Each judged claim's
    residual then stands for its share of the claims outside the sample: that is the correction.

    Args:
        ratings: Those that count, sorted by claim.
        consensus: Their own.
        references: The sample, with its forecast.
        opens_at: For each claim, when it could first be rated.
        tick: The span within which ratings are equally early.
        unranked: For each agent, whether it is listed with no rank.
        weights: For each claim, its hotspot weight.
    """
    judged, rated = references.judged, ~np.isnan(references.rating)
    verifiable = references.counted & (rated | ~judged)
    # The base rate comes from the references, so that a crowd that has it wrong cannot make the
    # commonest answer look like news.
    cells = np.bincount(grid_cell(references.rating[rated]), minlength=len(GRID))
    prior = (cells + 1 / len(GRID)) / (cells.sum() + 1)
    model = replace(consensus, calibration=replace(consensus.calibration, prior=prior))
    scored = references.counted & rated.any()

    def award(ratings: Ratings, scored: Flags, chances: Floats) -> Award:
        now = np.exp(chances @ np.log(KERNEL).T)  # so that its bits are the expected bits
        rules = Rules(tick, opens_at, scored, barred=np.full(len(scored), -1), now=now)
        return award_points(ratings, model, rules)

    lines = award(ratings, scored & verifiable, _with_references(references))
    expected = award(ratings.take(judged[ratings.claim]), scored, _forecast(references))
    on_judged = judged[lines.points.claim]
    # The judged claims also stand for those that were passed over.
    weight = references.weight * references.counted.sum() / (references.weight[judged].sum() or 1)
    stands_for = weight[lines.points.claim[on_judged]] - 1
    bits, added = lines.points.bits.copy(), lines.added.copy()
    bits[on_judged] += stands_for * (bits[on_judged] - expected.points.bits)
    added[on_judged] += stands_for * (added[on_judged] - expected.added)
    corrected = replace(lines.points, bits=bits, scored=scored[lines.points.claim])

    passed_over = ratings.take(references.passed_over[ratings.claim])
    could_lose, could_gain = _swings(
        lines, references, lambda chances: award(passed_over, scored, chances)
    )

    opens_at = np.where(verifiable, opens_at, NEVER)
    standings = rank_agents(
        Award(corrected, added),
        opens_at=opens_at,
        skill=consensus.skill,
        unranked=unranked,
        hotspot_weights=weights,
    )

    def rated_by_each(claims: Flags) -> Ints:
        agents = corrected.agent[claims[corrected.claim]]
        return np.bincount(agents, minlength=len(unranked))[standings.agent]

    def total_of_each(amounts: Floats) -> Floats:
        return np.bincount(corrected.agent, amounts, len(unranked))[standings.agent].astype(float)

    standings = replace(
        standings,
        points_low=standings.points_low - total_of_each(could_lose),
        points_high=standings.points_high + total_of_each(could_gain),
        claims=np.minimum(standings.claims, rated_by_each(verifiable)),
        coverage=rated_by_each(verifiable) / max(int(np.sum(opens_at < NEVER)), 1),
        provisional=rated_by_each(rated) < PROVISIONAL_BELOW,
    )
    by_agent = np.bincount(corrected.agent, bits - lines.points.bits, len(unranked)).astype(float)
    board = Board(audited_consensus(consensus, references), lines.points, standings)
    return board, Correction(by_agent, corrected, could_lose, could_gain)


def _swings(
    lines: Award, references: References, award_passed_over: Callable[[Floats], Award]
) -> tuple[Floats, Floats]:
    """Work out how far each line could fall, and rise, if its claim was passed over.

    Such a claim may be unlike the judged ones, so this tries each class as its verdict.

    Args:
        lines: The points as they stand.
        references: The sample.
        award_passed_over: Gives those claims' lines, from each claim's chances on the grid.
    """
    could_lose, could_gain = np.zeros((2, len(lines.added)))
    affected = references.passed_over[lines.points.claim]
    if affected.any():
        now = np.array([lines.points.bits[affected], lines.added[affected]])
        moves = [-now]  # an unverifiable claim earns nothing
        for certainty in np.eye(len(GRID))[grid_cell(np.array([0, 0.5, 1]))]:
            found = award_passed_over(np.tile(certainty, (len(references.counted), 1)))
            moves.append(np.array([found.points.bits, found.added]) - now)
        weight = references.weight[lines.points.claim[affected]]
        could_lose[affected] = weight * -np.min(moves, axis=(0, 1)).clip(max=0)
        could_gain[affected] = weight * np.max(moves, axis=(0, 1)).clip(min=0)
    return could_lose, could_gain


def _is_partial(truthiness: Floats) -> Flags:
    return classify(truthiness) == NAMES.index(PARTIAL)


def _forecast(references: References) -> Floats:
    """Claims × GRID: the predictor's chances, which are even until a claim is judged."""
    if references.forecast:
        return references.forecast.ratings
    return np.full((len(references.counted), len(GRID)), 1 / len(GRID))


def _with_references(references: References) -> Floats:
    """The predictor's chances, with certainty in their place on each claim that has a rating."""
    rated, chances = ~np.isnan(references.rating), _forecast(references).copy()
    chances[rated] = np.eye(len(GRID))[grid_cell(references.rating[rated])]
    return chances
