"""Audits replayed on real systems that all answered the same claims, each with a gold verdict."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

from scoring.engine.audit.sample import Sample
from scoring.engine.ledger import joined
from scoring.engine.outcome import score_ratings
from scoring.engine.ratings import Ratings, latest
from scoring.scorecard.sample import Answers, References
from tests.scoring.engine.rating_sets import RatingSet, rating_sets

MOST_CLAIMS = 1000


class Figures(NamedTuple):
    order: float  # Spearman's correlation of `closeness` with that on all the gold
    by_hand: float  # the same for the sample alone
    wins: float  # whether an added agent, with half the best one's error, comes first
    on_points: float  # and the most points
    covered: float  # the share of 95% intervals that hold the closeness on all the gold
    width: float  # over that of intervals from the sample alone
    consensus: float  # squared error on the claims outside the sample, over the plain mean's


def sample_of(ratings, drawn, verdicts):
    last, counted = latest(ratings), np.ones(ratings.claim_count, bool)
    answers = Answers.of(
        claim=last.claim, agent=last.agent, rating=last.value, agent_count=last.agent_count
    )
    return Sample(answers, References.of(counted=counted, claim=drawn, rating=verdicts))


def fields(folder):
    for field in rating_sets(folder):
        known = np.flatnonzero(~np.isnan(field.gold))
        kept = np.sort(np.random.default_rng(0).permutation(known)[:MOST_CLAIMS])
        ratings = field.ratings.take(np.isin(field.ratings.claim, kept))
        claim = np.searchsorted(kept, ratings.claim)
        ratings = replace(ratings, claim=claim, claim_count=len(kept))
        yield RatingSet(field.name, ratings, field.gold[kept])


def with_better_agent(field, error, rng):
    """It gives the gold, except on random claims, where it gives another claim's."""
    claim = rng.permutation(len(field.gold))
    gold, other = field.gold[claim], rng.choice(field.gold, len(claim))
    value = np.where(np.abs(other - gold).cumsum() <= error * len(claim), other, gold)
    agent, no_time = np.full(len(claim), field.ratings.agent_count), 0 * claim
    added = Ratings(claim, agent, agent, value, no_time, no_time, 0, 0)
    return replace(joined(field.ratings, added), agent_count=agent[0] + 1)


def accuracy_of(ratings, gold):
    """Each agent's mean score, its variance, and its number of ratings."""
    score, count = 1 - abs(ratings.value - gold[ratings.claim]), np.bincount(ratings.agent)
    mean, square = (np.bincount(ratings.agent, score**power) / count for power in (1, 2))
    return mean, square - mean**2, count


def audit(field, references, seed):
    """At most half of the claims are judged."""
    rng, ratings, gold = np.random.default_rng(seed), field.ratings, field.gold
    drawn = rng.permutation(len(gold))[: min(references, len(gold) // 2)]
    sample = sample_of(ratings, drawn, gold[drawn])
    sampled = sample.references.sampled
    exact, _, _ = accuracy_of(ratings, gold)
    by_hand, variance, judged = accuracy_of(ratings.take(sampled[ratings.claim]), gold)
    hand_width = 2 * 1.96 * np.sqrt(variance / (judged - 1))

    board, audited = score_ratings(ratings, 1, sample, headline="closeness")
    rows = audited.card.columns
    order = np.argsort(rows["agent"])
    low, high = rows["overall_low"][order], rows["overall_high"][order]
    unjudged = replace(field, gold=np.where(sampled, np.nan, gold))
    consensus = board.consensus.p_true if field.is_binary else board.consensus.truthiness
    joined_by = with_better_agent(field, (1 - exact.max()) / 2, rng)
    rivals, audited = score_ratings(
        joined_by, 1, sample_of(joined_by, drawn, gold[drawn]), headline="closeness"
    )
    return Figures(
        order=spearmanr(rows["overall"][order], exact).statistic,
        by_hand=spearmanr(by_hand, exact).statistic,
        wins=audited.card.columns["agent"][0] == ratings.agent_count,
        on_points=rivals.standings.agent[0] == ratings.agent_count,
        covered=np.mean((low <= exact) & (exact <= high)),
        width=np.mean(high - low) / hand_width.mean(),
        consensus=unjudged.ratio(consensus),
    )


def mean_figures(field, references, draws):
    return Figures(*np.mean([audit(field, references, seed) for seed in range(draws)], axis=0))
