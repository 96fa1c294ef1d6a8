"""What a scorecard is estimated from: the agents' answers and the referees' weighted sample."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from scoring.arrays import Flags, Floats, Ints
from scoring.scorecard.classes import FOUR_CLASSES, NO_VERDICT, Classes, classify

JUDGED_FOR_A_CLASS = 5  # one rare verdict would otherwise move every macro figure by a third
MOST_PERIODS = 12
SAMPLED_FOR_A_PERIOD = 15  # on average; shorter periods would make the weights noisy
FEWEST_IN_A_PERIOD = 3


@dataclass(frozen=True)
class Answers:
    """At most one entry for each claim and agent, in any order. Both are numbered from 0.

    A claim with no entry was skipped. So was one whose verdict is `NO_VERDICT`, but that entry can
    still carry `scores`: each answer's own numbers by name, NaN where one does not apply.
    """

    claim: Ints
    agent: Ints
    verdict: Ints  # the index of a class
    rating: Floats  # truthiness, or NaN
    agent_count: int
    scores: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        *,
        claim: Ints,
        agent: Ints,
        rating: Floats,
        agent_count: int,
        scores: Mapping[str, Floats] | None = None,
    ) -> Self:
        """Answers in the four classes, from ratings in which NaN stands for unverifiable."""
        return cls(
            claim=claim,
            agent=agent,
            verdict=classify(rating),
            rating=rating,
            agent_count=agent_count,
            scores=scores or {},
        )

    def __len__(self) -> int:
        return len(self.claim)

    def take(self, which: Flags) -> Self:
        if which.all():
            return self
        rows = np.flatnonzero(which)
        return replace(
            self,
            claim=self.claim[rows],
            agent=self.agent[rows],
            verdict=self.verdict[rows],
            rating=self.rating[rows],
            scores={name: values[rows] for name, values in self.scores.items()},
        )

    def of_agents(self, agents: Ints) -> Self:
        """The answers of these agents alone, who are numbered afresh in the order given."""
        number = np.full(self.agent_count, -1)
        number[agents] = np.arange(len(agents))
        renumbered = replace(self, agent=number[self.agent], agent_count=len(agents))
        return renumbered.take(renumbered.agent >= 0)

    def sum_by_agent(self, values: Floats | Flags) -> Floats:
        return np.bincount(self.agent, values, self.agent_count).astype(float)


class Forecast(NamedTuple):
    """What a predictor expects of each claim's reference, without having seen that reference."""

    classes: Floats  # claims × classes: the chance of each
    ratings: Floats  # claims × GRID: the chance of each, if the claim can be verified
    # Claims × 2: a 90% interval for the mean reference of claims like it. No figure needs it.
    bounds: Floats | None = None


@dataclass(frozen=True)
class References:
    """The claims that count, and what the referees said of a random sample. One entry a claim."""

    classes: Classes
    counted: Flags
    verdict: Ints  # the index of a class, or NO_VERDICT
    rating: Floats  # NaN if unjudged or unverifiable
    weight: Floats  # how many claims it stands for, itself included; 0 outside the sample
    agreement: Floats  # the share of its pairs of referees that agree; NaN with fewer than two
    forecast: Forecast | None = None

    @classmethod
    def complete(cls, classes: Classes, verdict: Ints, rating: Floats) -> Self:
        """Build the references of a test set, in which every claim is judged and has weight 1."""
        count = len(verdict)
        return cls(
            classes=classes,
            counted=np.ones(count, dtype=bool),
            verdict=verdict,
            rating=rating,
            weight=np.ones(count),
            agreement=np.full(count, np.nan),
        )

    @classmethod
    def of(
        cls,
        *,
        counted: Flags,
        claim: Ints,
        rating: Floats,
        passed_over: Flags | None = None,
        arrived_at: Ints | None = None,
        stratum: Ints | None = None,
    ) -> Self:
        """An audit's sample in the four classes.

        Args:
            counted: for each claim, whether the scorecard is about it.
            claim: for each referee's verdict, earliest first, the claim that it is on.
            rating: for each verdict, its truthiness, or NaN for unverifiable.
            passed_over: for each claim, whether its turn came and the referees left it unjudged.
            arrived_at: for each claim, when it joined the benchmark. Each period then counts by
                its claims, and not by how much of it was judged.
            stratum: each claim's group, if groups were drawn or judged at their own rates.
        """
        claim, rating = claim[counted[claim]], rating[counted[claim]]
        verdict, standing_rating, agreement = _standing_verdicts(claim, rating, len(counted))
        sampled = verdict != NO_VERDICT
        if passed_over is not None:
            sampled |= passed_over & counted
        if stratum is None:
            stratum = np.zeros(len(counted), dtype=np.int64)
        if arrived_at is not None:
            period = np.zeros_like(stratum)
            for group in np.unique(stratum):
                own = stratum == group
                period[own] = _periods(arrived_at[own], counted[own], sampled[own])
            stratum = stratum * MOST_PERIODS + period
        weight = _weights(stratum, counted, sampled)
        return cls(
            classes=FOUR_CLASSES,
            counted=counted,
            verdict=verdict,
            rating=standing_rating,
            weight=weight,
            agreement=agreement,
        )

    @cached_property
    def judged(self) -> Flags:
        return self.verdict != NO_VERDICT

    @cached_property
    def sampled(self) -> Flags:
        """For each claim: whether a referee judged it or passed over it."""
        return self.weight > 0

    @property
    def passed_over(self) -> Flags:
        return self.sampled & ~self.judged

    @cached_property
    def judged_by_class(self) -> Ints:
        return np.bincount(self.verdict[self.judged], minlength=len(self.classes.names))

    @cached_property
    def typical_weight(self) -> float:
        """The weight of the judged claim that stands for a claim taken at random."""
        weight = self.weight[self.judged]
        return float(weight @ weight / weight.sum()) if len(weight) else 1.0

    @property
    def effective_size(self) -> float:
        """The evenly weighted sample that would tell as much as this one (Kish)."""
        return float(self.weight[self.judged].sum()) / self.typical_weight

    def classes_that_count(self) -> Flags:
        """The classes of the macro figures. Where every claim is judged, that is all in use."""
        common = self.judged_by_class >= JUDGED_FOR_A_CLASS
        if common.sum() < 2 or np.array_equal(self.judged, self.counted):
            return self.judged_by_class > 0
        return common

    def within(self, claims: Flags) -> Self:
        """The sample of a slice. Its weights keep their proportions, and add up to its claims."""
        counted, sampled = self.counted & claims, self.sampled & claims
        others = np.where(sampled, self.weight - 1, 0.0)
        if not others.any():
            others = sampled.astype(float)
        unsampled = counted.sum() - sampled.sum()
        return replace(
            self,
            counted=counted,
            verdict=np.where(claims, self.verdict, NO_VERDICT),
            rating=np.where(claims, self.rating, np.nan),
            weight=sampled + others * (unsampled / (others.sum() or 1)),
            agreement=np.where(claims, self.agreement, np.nan),
        )


def on_claims(answers: Answers, references: References, keep: Flags) -> tuple[Answers, References]:
    """Some claims alone, numbered afresh, and the answers to them. Weights do not change.

    With `references.sampled` as `keep`, this is all that a comparison needs.
    """
    if keep.all():
        return answers, references
    claims, forecast = np.flatnonzero(keep), references.forecast
    answers = answers.take(keep[answers.claim])
    return replace(answers, claim=(np.cumsum(keep) - 1)[answers.claim]), References(
        classes=references.classes,
        counted=references.counted[claims],
        verdict=references.verdict[claims],
        rating=references.rating[claims],
        weight=references.weight[claims],
        agreement=references.agreement[claims],
        forecast=forecast and Forecast(forecast.classes[claims], forecast.ratings[claims]),
    )


def _standing_verdicts(claim: Ints, rating: Floats, count: int) -> tuple[Ints, Floats, Floats]:
    """Each claim's commonest class, the mean rating in that class, and its referees' agreement.

    In a tie the earliest verdict stands, which is that of a referee taken at random.
    """
    given, shape = classify(rating), (count, len(FOUR_CLASSES.names))
    judged, place = np.unique(claim, return_inverse=True)
    votes = np.zeros((len(judged), shape[1]))
    np.add.at(votes, (place, given), 1)
    among_commonest = np.flatnonzero(votes[place, given] == votes.max(axis=1)[place])
    _, earliest = np.unique(place[among_commonest], return_index=True)
    standing = given[among_commonest[earliest]]
    stands = given == standing[place]

    verdict = np.full(count, NO_VERDICT)
    mean, agreement = np.full((2, count), np.nan)
    verdict[judged] = standing
    mean[judged] = np.bincount(place[stands], rating[stands]) / np.bincount(place[stands])
    referees = votes.sum(axis=1)
    pairs = np.where(referees > 1, referees * (referees - 1), np.nan)
    agreement[judged] = np.sum(votes * (votes - 1), axis=1) / pairs
    return verdict, mean.round(12), agreement


def _periods(arrived_at: Ints, counted: Flags, sampled: Flags) -> Ints:
    """Spans of time with about as many claims each. One with too few judged joins the next."""
    count = min(MOST_PERIODS, int(sampled.sum()) // SAMPLED_FOR_A_PERIOD)
    if count < 2:
        return np.zeros(len(counted), dtype=np.int64)
    times, sampled_times = np.sort(arrived_at[counted]), np.sort(arrived_at[sampled])
    starts, before = [], 0
    for start in times[np.arange(1, count) * len(times) // count]:
        earlier = int(np.searchsorted(sampled_times, start))
        if min(earlier - before, len(sampled_times) - earlier) >= FEWEST_IN_A_PERIOD:
            starts.append(start)
            before = earlier
    return np.searchsorted(np.array(starts, dtype=np.int64), arrived_at, side="right")


def _weights(stratum: Ints, counted: Flags, sampled: Flags) -> Floats:
    """A stratum's claims over its sampled claims. Strata with no sample are shared by the rest."""
    size = stratum.max(initial=0) + 1
    claims = np.bincount(stratum[counted], minlength=size)
    drawn = np.bincount(stratum[sampled], minlength=size)
    covered = claims[drawn > 0].sum()
    weight = claims / np.maximum(drawn, 1) * (claims.sum() / max(covered, 1))
    return np.where(sampled, weight[stratum], 0.0)
