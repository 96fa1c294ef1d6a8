"""Stores the general consensus and skills: all of them, or what some claims' news has changed."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import astuple, fields
from datetime import datetime
from typing import Any

import numpy as np
from django.db.models import Q
from numpy.typing import NDArray

from claims import bulk
from claims.times import to_datetime, to_microseconds
from scoring.arrays import GRID, Flags, Floats, Ints
from scoring.engine.assessment import assess
from scoring.engine.consensus.calibration import Calibration
from scoring.engine.consensus.fit import Parameters
from scoring.engine.consensus.voices import sum_by_claim
from scoring.engine.learning import Learned, contests_until, learn_until, learning_instant, not_void
from scoring.engine.ledger import Contest, Ledger
from scoring.engine.ratings import Ratings, grid_cell, latest
from scoring.engine.results import STATUSES, Agents, Assessment
from scoring.engine.snapshot import Snapshot
from scoring.models import HISTORY, POSTERIOR, AgentSkill, ClaimConsensus, Learning, Publication


class Relearned:
    """The whole general consensus as table rows: slow to build, so made before the transaction."""

    def __init__(self, snapshot: Snapshot, as_of: datetime) -> None:
        ledger, contests = snapshot.ledger, list(snapshot.contests.values())
        until = learning_instant(ledger, contests, to_microseconds(as_of))
        learned = learn_until(ledger, contests, until)
        assessment, standing = assess(ledger, contests, learned), latest(ledger.truth)
        self.responses = len(ledger.truth) + len(ledger.votes)
        self.learning = Learning(until=to_datetime(until), parameters=_packed(learned, snapshot))
        self.claims = _claim_columns(snapshot, assessment, standing)
        self.skills = _skills(snapshot, assessment, _agreement(ledger, contests, assessment))

    def store(self) -> None:
        for model in (ClaimConsensus, AgentSkill, Learning):
            model.objects.all().delete()
        self.learning.save()
        _insert(self.claims, self.skills)


class Updated:
    """The rows for a snapshot of only the claims with news, assessed by what was last learned."""

    def __init__(self, snapshot: Snapshot, last: Publication) -> None:
        ledger, contests = snapshot.ledger, list(snapshot.contests.values())
        learned = _unpacked(Learning.objects.get().parameters, snapshot)
        assessment = assess(ledger, contests, learned)
        self.claim_ids = snapshot.claim_ids
        self.claims = _claim_columns(snapshot, assessment, latest(ledger.truth))

        moment = to_microseconds(last.as_of)
        new_ratings = np.count_nonzero(ledger.truth.released_at > moment)
        new_votes = np.count_nonzero(ledger.votes.released_at > moment)
        self.responses = last.responses + int(new_ratings + new_votes)

        # The stored counts of agreement move by what these claims give now, less what they gave.
        old_ledger, old_contests = snapshot.until(moment).ledger, contests_until(contests, moment)
        old_assessment = assess(old_ledger, old_contests, learned)
        agreement = _agreement(ledger, contests, assessment)
        agreement -= _agreement(old_ledger, old_contests, old_assessment)
        changed = agreement.any(axis=(1, 2)) | (assessment.votes.agent_rating_count > 0)
        self.agent_ids = snapshot.agent_ids[changed].tolist()
        stored = AgentSkill.objects.in_bulk(self.agent_ids)
        for agent, id_ in zip(np.flatnonzero(changed), self.agent_ids, strict=True):
            agreement[agent] += stored[id_].agreement if id_ in stored else 0
        wanted = set(self.agent_ids)
        skills = _skills(snapshot, assessment, agreement)
        self.skills = [skill for skill in skills if skill.pk in wanted]
        for skill in self.skills:
            if old := stored.get(skill.pk):
                skill.clone_group = old.clone_group
                if skill.vote_skill is None:
                    skill.vote_skill = old.vote_skill

    def store(self) -> None:
        for model, keys in ((ClaimConsensus, self.claim_ids), (AgentSkill, self.agent_ids)):
            for batch in bulk.batches(keys):
                model.objects.filter(Q(pk__in=batch)).delete()
        _insert(self.claims, self.skills)


def _insert(claims: dict[str, Sequence[Any]], skills: list[AgentSkill]) -> None:
    rows = list(zip(*claims.values(), strict=True))
    bulk.insert_values(ClaimConsensus._meta.db_table, list(claims), rows)
    bulk.insert(skills)


def _packed(learned: Learned, snapshot: Snapshot) -> bytes:
    file = io.BytesIO()
    np.save(file, snapshot.agent_ids)
    for parameters in learned:
        for array in (*astuple(parameters.agents), *astuple(parameters.calibration)):
            np.save(file, array)
    return file.getvalue()


def _unpacked(data: bytes | memoryview, snapshot: Snapshot) -> Learned:
    """Read what `_packed` wrote, for the snapshot's agents. Any that joined since is a newcomer."""
    file = io.BytesIO(data)
    numbers = {id_: number for number, id_ in enumerate(np.load(file).tolist())}
    newcomer = -1  # the last entry of each stored array, as it must be of the new ones
    agents = [numbers.get(id_, newcomer) for id_ in snapshot.agent_ids.tolist()]

    def read(record: Any) -> Any:
        # Indexing by () turns an array of no dimensions back into a number.
        return record(*(np.load(file)[()] for _ in fields(record)))

    def read_parameters() -> Parameters:
        return Parameters(read(Agents).take(np.array([*agents, newcomer])), read(Calibration))

    return Learned(truth=read_parameters(), votes=read_parameters())


def nullable(values: Floats, known: Flags | bool = True) -> list[float | None]:
    """Turn an array into a list, with None for NaN and wherever `known` is false."""
    return np.where(known & ~np.isnan(values), values, None).tolist()  # type: ignore[call-overload]


def pack(layout: np.dtype[Any], columns: Mapping[str, Any]) -> NDArray[Any]:
    """Records of the columns that the layout names."""
    return np.rec.fromarrays([columns[name] for name in layout.names or ()], dtype=layout)


def split_packed(packed: NDArray[Any], sorted_keys: Ints, keys: Ints) -> list[bytes]:
    """The bytes of each key's run of records."""
    data = packed.tobytes()
    starts = np.searchsorted(sorted_keys, keys) * packed.itemsize
    ends = np.searchsorted(sorted_keys, keys, side="right") * packed.itemsize
    return [data[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def _claim_columns(
    snapshot: Snapshot, assessment: Assessment, standing: Ratings
) -> dict[str, Sequence[Any]]:
    truth, history = assessment.truth, assessment.history
    voted = ~np.isnan(assessment.check_worthiness) | ~np.isnan(assessment.importance)
    kept = np.flatnonzero((truth.rating_count > 0) | voted | (assessment.duplicate_of >= 0))
    rated = truth.rating_count[kept] > 0
    released = np.zeros(standing.claim_count, np.int64)
    released[history.claim] = history.at
    ids = snapshot.claim_ids
    return {
        "claim_id": [ids[claim] for claim in kept.tolist()],
        "status": [STATUSES[status] for status in assessment.status[kept].tolist()],
        "truthiness": nullable(truth.truthiness[kept], rated),
        "truthiness_low": nullable(truth.truthiness_low[kept], rated),
        "truthiness_high": nullable(truth.truthiness_high[kept], rated),
        "p_true": nullable(truth.p_true[kept], rated),
        "rating_count": truth.rating_count[kept].tolist(),
        "organisation_count": truth.organisation_count[kept].tolist(),
        "disagreement": nullable(_spread(standing, truth.skill)[kept], rated),
        "last_released_at": _stored_times(released[kept]),
        "check_worthiness": nullable(assessment.check_worthiness[kept]),
        "importance": nullable(assessment.importance[kept]),
        "duplicate_of_id": [
            ids[claim] if claim >= 0 else None for claim in assessment.duplicate_of[kept].tolist()
        ],
        "packed_posterior": [
            row.tobytes() if known else b""
            for row, known in zip(truth.posterior[kept].astype(POSTERIOR), rated, strict=True)
        ],
        "packed_history": split_packed(pack(HISTORY, vars(history)), history.claim, kept),
    }


def _stored_times(instants: Ints) -> list[str | None]:
    """Spell times as Django does for SQLite, which PostgreSQL reads too. Zero stands for none."""
    texts = np.datetime_as_string(instants.astype("datetime64[us]")).tolist()
    return [
        text.replace("T", " ").removesuffix(".000000") if at else None
        for text, at in zip(texts, instants.tolist(), strict=True)
    ]


def _spread(ratings: Ratings, skill: Floats) -> Floats:
    """Give the standard deviation of each claim's ratings.

    It is weighted by skill, so that an agent that guesses does not make a fact look contested.
    """
    weight = skill[ratings.agent] ** 2 + 1e-6
    whole = np.maximum(sum_by_claim(ratings, weight), 1e-9)
    mean = sum_by_claim(ratings, weight * ratings.value) / whole
    square = sum_by_claim(ratings, weight * ratings.value**2) / whole
    return np.sqrt(np.maximum(square - mean**2, 0))


def _agreement(ledger: Ledger, contests: list[Contest], assessment: Assessment) -> Ints:
    """Agents × GRID × GRID: counts of their standing ratings against the consensus."""
    standing = latest(ledger.truth.take(not_void(ledger.truth, contests)))
    size = len(GRID)
    consensus = assessment.truth.truthiness[standing.claim]
    cells = (standing.agent * size + grid_cell(standing.value)) * size + grid_cell(consensus)
    return np.bincount(cells, minlength=standing.agent_count * size**2).reshape(-1, size, size)


def _skills(snapshot: Snapshot, assessment: Assessment, agreement: Ints) -> list[AgentSkill]:
    truth, votes = assessment.truth, assessment.votes
    rating_count = agreement.sum(axis=(1, 2))
    rated, voted = rating_count > 0, votes.agent_rating_count > 0
    columns = {
        "agent_id": snapshot.agent_ids.tolist(),
        "rating_count": rating_count.tolist(),
        "skill": nullable(truth.skill, rated),
        "skill_low": nullable(truth.skill_low, rated),
        "skill_high": nullable(truth.skill_high, rated),
        "bias": nullable(truth.bias, rated),
        "vote_skill": nullable(votes.skill, voted),
        "clone_group": [group if group >= 0 else None for group in truth.clone_group.tolist()],
        "agreement": agreement.tolist(),
    }
    return [
        AgentSkill(**{name: column[agent] for name, column in columns.items()})
        for agent in np.flatnonzero(rated | voted).tolist()
    ]
