"""What an agent practises on: the demo, a labelled claim file, or an export."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from uuid import UUID

import numpy as np

from claims.drafts import ClaimDraft
from claims.errors import InputError
from claims.formats.claim_files import read_claims
from claims.text import fingerprint
from factbench.client.answers import Claim, Json
from factbench.practice.simulated import Actor, actors, seed_claims
from scoring.arrays import Flags
from scoring.engine.corrections import first_versions, merged_versions
from scoring.engine.ledger import REPORTED, Contest, Details, Ledger
from scoring.engine.ratings import NEVER, SECOND
from scoring.engine.simulation.simulator import Player, Simulation
from scoring.engine.snapshot import Snapshot

TRUTH, CHECK_WORTHINESS = "truth", "check-worthiness"
SEED = 1

NOTICED = 0.7  # the share of unverifiable claims that an honest simulated rival calls so

Labelled = Sequence[tuple[ClaimDraft, float]]  # NaN stands for unverifiable


@dataclass(frozen=True)
class Race:
    """One leaderboard as it stood without the agent."""

    ledger: Ledger
    contest: Contest
    agents: list[str]
    claims: dict[int, Claim]  # those to ask about, by number: no label and no consensus
    labels: dict[int, float] = field(default_factory=dict)
    stand_in: int | None = None  # submits a simulation's claims, and is no rival


class Labels:
    """Claims of known value, which the demo's simulated agents answer with their usual errors."""

    def __init__(self, title: str, truth: Labelled, worth: Labelled, left_out: int = 0) -> None:
        self.title, self.left_out = title, left_out
        self._labelled = {TRUTH: truth, CHECK_WORTHINESS: worth}

    def race(self, board: str, limit: int | None) -> Race | None:
        labelled = self._labelled[board]
        if not labelled:
            return None
        # Shuffled, since a file's order can give its labels away.
        chosen = [labelled[number] for number in _sample(len(labelled), limit)]
        # The labels are references for every claim.
        simulation, rivals = Simulation(len(chosen), SEED, audit_rate=1), actors()
        labels = np.array([label for _, label in chosen])
        simulation.truth = np.nan_to_num(labels, nan=0.5)
        organisations = [actor.organisation for actor in rivals]
        for actor in rivals:
            organisation = organisations.index(actor.organisation)
            delay = round(actor.delay.total_seconds() * SECOND)
            if board == TRUTH:
                player = Player(
                    strategy=actor.strategy,
                    noise=actor.noise,
                    delay=delay,
                    coverage=actor.coverage,
                    organisation=organisation,
                )
                simulation.play(player)
            else:
                agent = simulation.join(organisation)
                simulation.answer(agent, _votes(actor, simulation), delay // 2)
        ledger, contest = simulation.benchmark(as_votes=board == CHECK_WORTHINESS)
        if board == TRUTH:
            ledger, contest = _with_unverifiable(ledger, contest, np.isnan(labels), rivals)
        return Race(
            ledger,
            contest,
            agents=[*(actor.name for actor in rivals), "factbenchmark"],
            claims={number: _claim(draft) for number, (draft, _) in enumerate(chosen)},
            labels={n: label for n, label in enumerate(labels.tolist()) if not np.isnan(label)},
            stand_in=len(rivals),
        )


class Export:
    """A real benchmark's claims, against the ratings that its agents really gave."""

    left_out = 0

    def __init__(self, snapshot: Snapshot, claims: list[Json], slug: str | None) -> None:
        """`claims` are by number, with the API's fields."""
        self._snapshot, self._claims = snapshot, claims
        slugs = list(snapshot.contests)
        if not slugs:
            raise InputError("the export has no benchmark.")
        if slug is None and len(slugs) == 1:
            [slug] = slugs
        if slug not in slugs:
            raise InputError(f"choose a benchmark with --benchmark: {', '.join(slugs)}.")
        self._ledger, self._contest = merged_versions(snapshot.ledger, snapshot.contests[slug])
        self.title = f"the benchmark {slug}, against its agents' own responses"

    def race(self, board: str, limit: int | None) -> Race | None:
        contest = self._contest
        opens_at = contest.accepted_at if board == TRUTH else contest.nominated_at
        readable = np.array([bool(row["text"]) for row in self._claims], dtype=bool)
        numbers = np.flatnonzero((opens_at < NEVER) & ~contest.void_claims & readable)
        if not len(numbers):
            return None
        numbers = numbers[_sample(len(numbers), limit)]
        # Its rivals are scored on the same claims, and on no others.
        first = first_versions(self._ledger.replaces)
        void = ~np.isin(first, first[numbers])
        return Race(
            self._ledger,
            replace(contest, void_claims=void),
            self._snapshot.agents,
            {number: _exported_claim(self._claims[number]) for number in numbers.tolist()},
        )


def is_an_export(path: Path) -> bool:
    if path.is_file() and zipfile.is_zipfile(path):  # a workbook is a ZIP file too
        try:
            with zipfile.ZipFile(path) as archive:
                return any(name.endswith("datapackage.json") for name in archive.namelist())
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            return False
    return path.is_dir() or path.name == "datapackage.json"


def demo() -> Labels:
    claims = seed_claims()
    return Labels(
        "the demo's made-up claims, against simulated agents",
        [(claim.draft, claim.truthiness) for claim in claims if claim.truthiness is not None],
        [(claim.draft, float(claim.truthiness is not None)) for claim in claims],
    )


def labelled_file(path: Path, columns: dict[str, str], labels: dict[str, str]) -> Labels:
    try:
        file = read_claims(path, columns=columns, labels=labels)
        file.check()
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    truth, worth, seen = [], [], set()
    for claim in file.claims:
        verdict = file.verdict_of(claim)
        identity = fingerprint(claim.text), claim.claimed_on
        if identity in seen or (verdict is None and claim.check_worthy is None):
            continue
        seen.add(identity)
        if verdict is not None:
            truthiness = np.nan if verdict.truthiness is None else verdict.truthiness
            truth.append((claim.draft(), truthiness))
        if claim.check_worthy is not None:
            worth.append((claim.draft(), float(claim.check_worthy)))
    if not seen:
        raise InputError(
            f"{path.name} labels no claim as true, false or in between. Give it a verdict column."
        )
    title = f"{path.name}, against simulated agents that see its labels through noise"
    return Labels(title, truth, worth, left_out=len(file.claims) - len(seen))


def _with_unverifiable(
    ledger: Ledger, contest: Contest, is_unverifiable: Flags, rivals: Sequence[Actor]
) -> tuple[Ledger, Contest]:
    """Mark the unverifiable claims' references and answers, as a simulation knows only numbers."""
    assert contest.audit
    references, ratings = contest.audit.references, ledger.truth
    value = np.where(is_unverifiable[references.claim], np.nan, references.value)
    audit = replace(contest.audit, references=replace(references, value=value))
    is_honest = np.array([actor.strategy == "honest" for actor in rivals])[ratings.agent]
    notices = is_honest & (np.random.default_rng(SEED).random(len(ratings)) < NOTICED)
    noticed = ratings.take(notices & is_unverifiable[ratings.claim])
    nothing = np.full(len(noticed), np.nan)
    details = Details(replace(noticed, value=nothing), dict.fromkeys(REPORTED, nothing))
    return replace(ledger, details=details), replace(contest, audit=audit)


def _sample(count: int, limit: int | None) -> list[int]:
    return np.random.default_rng(SEED).permutation(count)[:limit].tolist()


def _votes(actor: Actor, simulation: Simulation) -> np.ndarray:
    rng, votes = simulation.rng, np.full(len(simulation.truth), np.nan)
    for number, worthy in enumerate(simulation.truth):
        if rng.random() < actor.coverage and (vote := actor.vote(bool(worthy), rng)):
            votes[number] = vote == "yes"
    return votes


def _claim(draft: ClaimDraft) -> Claim:
    # An id follows from the text, so that an agent's own cache stays right from file to file.
    plain = {
        "id": str(UUID(fingerprint(f"{draft.claimed_on} {draft.text}"))),
        "claimed_on": draft.claimed_on and draft.claimed_on.isoformat(),
        "sources": [source.as_json() for source in draft.sources],
        "media": [link.as_json() for link in draft.media],
    }
    return Claim.described(vars(draft) | plain)


def _exported_claim(row: Json) -> Claim:
    try:
        return Claim.described(row)
    except ValueError:
        raise InputError(f"claims.csv: claimed_on is no date for claim {row['id']}.") from None
