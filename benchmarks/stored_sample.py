"""An audit's sample as a truth board stores it, so that a page can compare any two agents.

One part holds the sampled claims, and one for each agent holds its answers to them. Each is a
NumPy file of records, which names its own fields, so a new score never makes one unreadable.
"""

import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.models import Board, BoardPart
from benchmarks.packed import Records
from claims import bulk
from scoring.arrays import Ints
from scoring.engine.audit.sample import Sample, SampleRecord
from scoring.scorecard.classes import FOUR_CLASSES
from scoring.scorecard.sample import Answers, Forecast, References, on_claims

CLAIMS_KEY = "sample"
SCORE = "score "  # comes before the name of each of an answer's own scores


class StoredSample(NamedTuple):
    claims: Records  # has each one's `claim` id, `judged_at` and `answer_by`
    references: References
    answers: Answers  # the agents are numbered in the order asked for
    answered_at: Ints


def parts(
    board: Board, sample: Sample, record: SampleRecord, *, claim_ids: Records, agent_ids: Ints
) -> Iterator[BoardPart]:
    """Yield the rows that store a sample. The ids are indexed by the engine's numbers."""
    sampled = sample.references.sampled
    answers, references = on_claims(sample.answers, sample.references, sampled)
    claims = {
        "claim": claim_ids[sampled],
        "judged_at": record.judged_at[sampled],
        "answer_by": record.answer_by[sampled],
        "verdict": references.verdict,
        "rating": references.rating,
        "weight": references.weight,
        "agreement": references.agreement,
    }
    if references.forecast:
        claims["forecast_classes"] = references.forecast.classes
        claims["forecast_ratings"] = references.forecast.ratings
    yield BoardPart(board=board, key=CLAIMS_KEY, data=_saved(_records(claims)))

    records = _records(
        {
            "claim": answers.claim.astype(np.int32),
            "verdict": answers.verdict.astype(np.int8),
            "rating": answers.rating,
            "answered_at": record.answered_at[sampled[sample.answers.claim]],
            **{SCORE + name: values for name, values in answers.scores.items()},
        }
    )
    by_agent = np.argsort(answers.agent, stable=True)
    agents, starts = np.unique(answers.agent[by_agent], return_index=True)
    for agent, own in zip(agents, np.split(by_agent, starts)[1:], strict=True):
        yield BoardPart(board=board, key=_key(agent_ids[agent]), data=_saved(records[own]))


def read(board: Board, agent_ids: Sequence[int]) -> StoredSample:
    """The sampled claims, and these agents' answers to them."""
    keys = [_key(agent) for agent in agent_ids]
    stored = bulk.among(board.parts.values_list("key", "data"), "key", [CLAIMS_KEY, *keys])
    loaded = {key: np.load(io.BytesIO(data)) for key, data in stored}
    claims = loaded[CLAIMS_KEY]
    forecast = None
    if "forecast_classes" in claims.dtype.names:
        forecast = Forecast(claims["forecast_classes"], claims["forecast_ratings"])
    references = References(
        classes=FOUR_CLASSES,
        counted=np.ones(len(claims), dtype=bool),
        verdict=claims["verdict"],
        rating=claims["rating"],
        weight=claims["weight"],
        agreement=claims["agreement"],
        forecast=forecast,
    )

    own = {number: loaded[key] for number, key in enumerate(keys) if key in loaded}

    def column(name: str, dtype: type) -> NDArray[Any]:
        return np.concatenate([np.zeros(0, dtype), *(records[name] for records in own.values())])

    names = {name for records in own.values() for name in records.dtype.names}
    answers = Answers(
        claim=column("claim", np.int64),
        agent=np.repeat(np.array(list(own), np.int64), [len(records) for records in own.values()]),
        verdict=column("verdict", np.int64),
        rating=column("rating", float),
        agent_count=len(keys),
        scores={
            name.removeprefix(SCORE): column(name, float)
            for name in names
            if name.startswith(SCORE)
        },
    )
    return StoredSample(claims, references, answers, column("answered_at", np.int64))


def _key(agent_id: int) -> str:
    return f"answers {agent_id}"


def _records(columns: Mapping[str, NDArray[Any]]) -> Records:
    fields = [(name, column.dtype, column.shape[1:]) for name, column in columns.items()]
    records = np.zeros(len(columns["claim"]), fields)
    for name, column in columns.items():
        records[name] = column
    return records


def _saved(records: Records) -> bytes:
    file = io.BytesIO()
    np.save(file, records, allow_pickle=False)
    return file.getvalue()
