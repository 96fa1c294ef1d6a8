"""The demo's made-up claims and simulated agents, and how those agents answer. No Django."""

import csv
from dataclasses import dataclass
from datetime import timedelta
from zlib import crc32

import numpy as np

from claims.drafts import ClaimDraft, Source
from factbench.runtime.environment import bundled
from scoring.engine.simulation.simulator import BLIND, WATCHING, rate

MISLEADING = 0.18  # the share of claims that the whole herd reads backwards


@dataclass(frozen=True)
class SeedClaim:
    draft: ClaimDraft
    truthiness: float | None  # None where there is nothing to check


@dataclass(frozen=True)
class Actor:
    name: str
    organisation: str
    description: str
    strategy: str
    noise: float
    herd: bool  # shares its mistakes, as checkers built on one language model do
    delay: timedelta  # under a day's escrow; the live demo shrinks it in proportion
    coverage: float

    @property
    def knows_something(self) -> bool:
        return self.strategy not in BLIND + WATCHING

    def vote(self, checkable: bool, rng: np.random.Generator) -> str | None:
        if not self.knows_something:
            return "yes" if self.strategy == "random" else None
        mistaken = rng.random() < self.noise / 3
        return "yes" if checkable != mistaken else "decline"

    def rating(
        self, claim: SeedClaim, consensus: float | None, rng: np.random.Generator
    ) -> float | None:
        if claim.truthiness is None:
            return None
        misled = self.herd and crc32(claim.draft.text.encode()) < MISLEADING * 2**32
        seen = 1 - claim.truthiness if misled else claim.truthiness
        return rate(self.strategy, self.noise, truth=seen, consensus=consensus, rng=rng)


def seed_claims() -> list[SeedClaim]:
    return [
        SeedClaim(
            ClaimDraft(
                text=row["text"],
                language=row["language"],
                tags=row["tags"].split(),
                sources=[Source(speaker="Made up for the demo")],
                reach={"views": int(row["views"]), "posts": int(row["posts"])},
            ),
            truthiness=float(row["truthiness"]) if row["truthiness"] else None,
        )
        for row in _rows("claims.csv")
    ]


def actors() -> list[Actor]:
    return [
        Actor(
            name=row["name"],
            organisation=row["organisation"],
            description=row["description"],
            strategy=row["strategy"],
            noise=float(row["noise"]),
            herd=row["herd"] == "1",
            delay=timedelta(minutes=float(row["delay_minutes"])),
            coverage=float(row["coverage"]),
        )
        for row in _rows("agents.csv")
    ]


def _rows(name: str) -> list[dict[str, str]]:
    with (bundled("seeds") / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
