"""A seeded benchmark played by simulated agents, for tests, speed figures and the demo."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from claims.drafts import REACH
from claims.errors import InputError
from scoring.arrays import Floats, Ints
from scoring.engine.consensus.fit import fit
from scoring.engine.ledger import Audit, Contest, Ledger, joined
from scoring.engine.ratings import NEVER, SECOND, Ratings
from scoring.engine.sorted_runs import run_starts, sums_within_runs

MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
ESCROW = DAY
START = 20_000 * DAY
BLIND = ("random", "coin", "always_true", "always_false", "always_half", "base_rate")
WATCHING = ("copy", "contrarian")  # these wait for a public consensus
STRATEGIES = ("honest", "true_or_false", "round", "exaggerate", "hedge", *BLIND, *WATCHING)


@dataclass(frozen=True)
class Player:
    strategy: str = "honest"
    noise: float = 0.15
    delay: int = 10 * MINUTE  # from a claim's opening to the answer, give or take a tenth
    coverage: float = 1.0  # the share of claims that it answers
    organisation: int | None = None  # an earlier agent's number, to join that agent's


class Simulation:
    """Claims of known value, and the answers so far. Agents are numbered as they join."""

    def __init__(
        self,
        claim_count: int,
        seed: int,
        *,
        true_share: float = 0.3,
        partial_share: float = 0.25,
        audit_rate: float = 0.0,
    ) -> None:
        self.rng = np.random.default_rng(seed)
        kind, degree = self.rng.random((2, claim_count))
        is_partial, is_true = kind < partial_share, kind > 1 - true_share
        self.truth: Floats = np.where(is_partial, 0.2 + 0.6 * degree, is_true)
        self.opens_at: Ints = START + MINUTE * np.arange(claim_count)
        # With an audit, the house judges the drawn claims, and is always right.
        self.answer_window = DAY if audit_rate else 0
        self.drawn = np.random.default_rng([seed, 1]).random(claim_count) < audit_rate
        self.organisations: list[int] = []
        none = np.zeros(0, dtype=np.int64)
        self._answers = [
            Ratings(
                claim=none,
                agent=none,
                organisation=none,
                value=np.zeros(0),
                made_at=none,
                released_at=none,
                claim_count=claim_count,
                agent_count=0,
            )
        ]

    def join(self, organisation: int | None = None) -> int:
        agent = len(self.organisations)
        self.organisations.append(agent if organisation is None else organisation)
        return agent

    def answer(self, agent: int, values: Floats, delay: int | Ints) -> None:
        """Record an agent's value for each claim, so long after it opened; NaN skips one."""
        claim = np.flatnonzero(~np.isnan(values))
        made_at = (self.opens_at + delay)[claim]
        released_at = np.maximum(made_at + ESCROW, self.opens_at[claim] + self.answer_window)
        answers = Ratings(
            claim=claim,
            agent=np.full(len(claim), agent),
            organisation=np.full(len(claim), self.organisations[agent]),
            value=values[claim],
            made_at=made_at,
            released_at=released_at,
            claim_count=len(self.truth),
            agent_count=0,
        )
        self._answers.append(answers)

    def play(self, player: Player) -> int:
        """Add an agent that answers by its strategy. One that watches sees earlier players only."""
        agent, count = self.join(player.organisation), len(self.truth)
        delay = (player.delay * self.rng.uniform(0.9, 1.1, count)).astype(np.int64)
        watching = player.strategy in WATCHING
        public = self.public_consensus(delay) if watching else np.full(count, np.nan)
        values = rate_all(
            player.strategy, player.noise, truth=self.truth, consensus=public, rng=self.rng
        )
        skipped = self.rng.random(count) >= player.coverage
        self.answer(agent, np.where(skipped, np.nan, values), delay)
        return agent

    def ratings(self) -> Ratings:
        return replace(joined(*self._answers), agent_count=len(self.organisations))

    def public_ratings(self, delay: int | Ints) -> Ratings:
        """The ratings that were public `delay` after their claim opened."""
        ratings = self.ratings()
        return ratings.take(ratings.released_at <= (self.opens_at + delay)[ratings.claim])

    def public_consensus(self, delay: int | Ints) -> Floats:
        """Each claim's published truthiness `delay` after it opened, or NaN if it had none."""
        consensus = fit(self.public_ratings(delay))
        return np.where(consensus.rating_count > 0, consensus.truthiness, np.nan)

    def benchmark(self, *, as_votes: bool = False) -> tuple[Ledger, Contest]:
        """The answers as truth ratings of accepted claims, or as votes on candidates.

        A further agent, the house, submits every claim.
        """
        count, house = len(self.truth), len(self.organisations)
        answers = replace(self.ratings(), agent_count=house + 1)
        nothing = answers.take(np.zeros(0, dtype=np.int64))
        votes = answers if as_votes else nothing
        ledger = Ledger(
            truth=nothing if as_votes else answers,
            votes=votes,
            importance=np.full(len(votes), np.nan),
            better_option=np.full(len(votes), -1),
            submitter=np.full(count, house),
            submitter_organisation=np.full(count, house),
            submitted_at=self.opens_at,
            replaces=np.full(count, -1),
            reach=np.full((count, len(REACH)), np.nan),
            rulings=np.zeros((0, 3), dtype=np.int64),
        )
        contest = Contest(
            closes_at=NEVER,
            tick=HOUR,
            nominated_at=self.opens_at,
            accepted_at=self.accepted_at() if as_votes else self.opens_at,
            void_claims=np.zeros(count, dtype=bool),
            void_agents=np.zeros(house + 1, dtype=bool),
            unranked=np.arange(house + 1) == house,
            audit=self._audit(house) if self.answer_window else None,
        )
        return ledger, contest

    def _audit(self, house: int) -> Audit:
        claim = np.flatnonzero(self.drawn)
        referee, at = np.full(len(claim), house), self.opens_at + self.answer_window
        return Audit(
            references=Ratings(
                claim=claim,
                agent=referee,
                organisation=referee,
                value=self.truth[claim],
                made_at=at[claim],
                released_at=at[claim],
                claim_count=len(at),
                agent_count=house + 1,
            ),
            drawn=self.drawn,
            revealed_at=np.where(self.drawn, at, NEVER),
            answer_window=self.answer_window,
            referee_organisations=np.array([house]),
            as_of=NEVER,
        )

    def accepted_at(self) -> Ints:
        """Taking the answers as votes, accept each claim a second after `yes` first leads."""
        votes = self.ratings()
        votes = votes.take(np.lexsort((votes.made_at, votes.claim)))
        lead = sums_within_runs(2 * votes.value - 1, run_starts(votes.claim))
        accepted_at = np.full(len(self.truth), NEVER)
        np.minimum.at(accepted_at, votes.claim[lead > 0], votes.made_at[lead > 0] + SECOND)
        return accepted_at


def simulate(players: Sequence[Player], claim_count: int, seed: int) -> Simulation:
    simulation = Simulation(claim_count, seed)
    for player in players:
        simulation.play(player)
    return simulation


def rate(
    strategy: str, noise: float, truth: float, consensus: float | None, rng: np.random.Generator
) -> float | None:
    """One agent's rating of one claim, or None while its strategy has nothing to say."""
    public = np.array([np.nan if consensus is None else consensus])
    rating = rate_all(strategy, noise, truth=np.array([truth]), consensus=public, rng=rng)[0]
    return None if np.isnan(rating) else float(rating)


def rate_all(
    strategy: str, noise: float, truth: Floats, consensus: Floats, rng: np.random.Generator
) -> Floats:
    """Rate many claims as one simulated agent would, with NaN where it gives no rating.

    Args:
        strategy: One of `STRATEGIES`.
        noise: The standard deviation of the error in the agent's private estimate.
        truth: Each claim's real truthiness.
        consensus: Each claim's published truthiness, or NaN if it has none yet.
        rng: The source of the agent's luck.
    """
    count = len(truth)
    estimate = np.clip(truth + noise * rng.standard_normal(count), 0, 1)
    strategies: dict[str, Callable[[], Floats]] = {
        "honest": lambda: estimate,
        "true_or_false": lambda: np.rint(estimate),
        "round": lambda: np.rint(2 * estimate) / 2,
        "exaggerate": lambda: 0.5 + 1.5 * (estimate - 0.5),
        "hedge": lambda: 0.5 + 0.6 * (estimate - 0.5),
        "random": lambda: rng.random(count),
        "coin": lambda: np.rint(rng.random(count)),
        "always_true": lambda: np.ones(count),
        "always_false": lambda: np.zeros(count),
        "always_half": lambda: np.full(count, 0.5),
        # The mean of the claims given; of one alone, that would be its truth.
        "base_rate": lambda: np.full(count, truth.mean() if count > 1 else 0.5),
        "copy": lambda: consensus,
        "contrarian": lambda: 1 - np.rint(consensus),
    }
    if strategy not in strategies:
        raise InputError(f"strategy: {strategy!r} is not one of {', '.join(STRATEGIES)}")
    return strategies[strategy]().clip(0, 1).round(2)
