"""An audited benchmark's decision report: which agent to choose, and what to expect of it.

Its findings take about half as long as a refit, so the slow worker makes them and no board waits.
"""

from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from benchmarks.models import AccuracyBoard, Board, DecisionReport
from benchmarks.snapshot import Database
from claims.languages import language_name
from claims.locks import exclusive
from claims.models import Claim
from scoring.arrays import Ints
from scoring.engine.outcome import score_benchmark
from scoring.engine.results import MODEL_VERSION
from scoring.engine.snapshot import read_snapshot
from scoring.trial.findings import Trial

MAX_ERROR = 0.1  # the rate of error that the report allows where no person looks
REST = 20  # times as long as a report took, before the next


def renew_reports() -> None:
    """Bring each audited benchmark's report up to its published board."""
    reports = DecisionReport.objects.filter(benchmark=OuterRef("benchmark"))
    is_resting = Q(Exists(reports.filter(rests_until__gt=timezone.now())), final=False)
    due = Board.objects.published().filter(
        Exists(AccuracyBoard.objects.filter(board=OuterRef("pk"))),
        ~Exists(reports.filter(inputs=OuterRef("inputs"))),
        ~is_resting,
        model_version=MODEL_VERSION,
    )
    if not due.exists():
        return
    with exclusive("decision-reports"):
        for board in due.select_related("benchmark"):
            started = timezone.now()
            findings = _findings(board)
            DecisionReport(
                benchmark=board.benchmark,
                inputs=board.inputs,
                as_of=board.as_of,
                rests_until=started + REST * (timezone.now() - started),
                findings=findings,
            ).save()


def _findings(board: Board) -> dict[str, Any] | None:
    database = Database.of_board(board)
    snapshot = read_snapshot(database)
    outcome = score_benchmark(snapshot.ledger, snapshot.contests[board.benchmark.slug])
    audited, record = outcome.audit, outcome.sample_record
    if not (audited and record and audited.card.columns["rank"].any()):
        return None
    labels, counted = database.labels(snapshot.claims_numbered), audited.sample.references.counted
    main_languages = {tag: claims for tag, claims in labels.languages.items() if "-" not in tag}
    languages = [list(map(language_name, tags)) for tags in _by_claim(main_languages, len(counted))]
    return Trial(
        answers=audited.sample.answers,
        references=audited.sample.references,
        card=audited.card,
        names=snapshot.agents,
        claim_ids=snapshot.claim_ids,
        columns={
            "language": languages,
            "tag": _by_claim(labels.tags, len(counted)),
        },
        months=np.where(counted, record.months(counted).astype(str), "").tolist(),
        max_error=MAX_ERROR,
    ).findings()


def example_texts(findings: dict[str, Any]) -> dict[str, str]:
    """Fetch the text of each claim that the findings quote, unless it is now hidden or redacted."""
    examples = (one for checker in findings["checkers"] for one in checker["examples"].values())
    ids = [claim for example in examples for claim in example["claims"]]
    shown = Claim.objects.public().listed().filter(id__in=ids, redacted=False)
    return {claim.hex: text for claim, text in shown.values_list("id", "text")}


def _by_claim(members: dict[str, Ints], claim_count: int) -> list[list[str]]:
    cells: list[list[str]] = [[] for _ in range(claim_count)]
    for label, claims in members.items():
        for claim in claims.tolist():
            cells[claim].append(label)
    return cells
