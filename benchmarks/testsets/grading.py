"""Scoring the runs that wait. The database is the queue."""

import logging
import re
import traceback
from functools import cache
from typing import Any

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F, Q, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.utils import timezone

from benchmarks.judges import judge_named
from benchmarks.testsets.models import ClaimResults, Run
from benchmarks.testsets.runs import (
    WAITING,
    pack_results,
    read_answers,
    storable,
    stored_results,
    stored_upload,
)
from claims.errors import InputError
from claims.formats.advice import without_options
from claims.locks import exclusive
from scoring.metrics.chat import ChatError
from scoring.metrics.evaluation import Evaluation, evaluate
from scoring.metrics.runs import summarise
from scoring.scorecard.figures import FIGURES

ATTEMPTS = 3
_QUOTATION = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")

logger = logging.getLogger(__name__)


def score_runs(*, wait: bool = False) -> None:
    """Score every run that waits.

    The lock dies with its holder, so a run that is `running` once we hold it was abandoned. Such
    a run goes behind the others, in case it was what killed the worker.

    Args:
        wait: Whether to wait for a worker that is scoring already, rather than raise Busy.
    """
    _refresh_reports_once()
    waiting = Run.objects.filter(status__in=WAITING).order_by("attempts", "created_at")
    if not waiting.exists():
        return
    with exclusive("test-set-runs", wait=wait):
        waiting.filter(status=Run.Status.RUNNING).update(status=Run.Status.QUEUED)
        while run := waiting.first():
            if run.attempts >= ATTEMPTS:
                _fail(run, f"The worker stopped while scoring this run, {ATTEMPTS} times.")
            elif started := _start(run):
                _score(started)


def refresh_reports() -> None:
    """Bring reports up to date with a new figure or headline, from their stored results."""
    scored = Run.objects.filter(status=Run.Status.DONE)
    stale = ~Q(full_report__has_keys=[*FIGURES, "headline"])
    stale |= Q(test_set__headline__in=list(FIGURES)) & ~Q(reported=F("test_set__headline"))
    reports = scored.alias(reported=Cast(KT("full_report__headline"), TextField()))
    for run in reports.filter(stale).select_related("test_set"):
        if results := stored_results(run):
            same = scored.filter(pk=run.pk, finished_at=run.finished_at)
            fresh = summarise(results, headline=run.test_set.headline)
            stored = run.full_report or {}
            stored["intervals"].pop("without_lookups", None)
            fresh["intervals"] = stored["intervals"] | fresh["intervals"]
            same.update(full_report=stored | fresh)


_refresh_reports_once = cache(refresh_reports)  # figures change only when the process restarts


def _start(run: Run) -> Run | None:
    same = Run.objects.filter(pk=run.pk)
    same.update(status=Run.Status.RUNNING, started_at=timezone.now(), attempts=F("attempts") + 1)
    # Only now is the judge read: a later change of it takes the run back.
    return same.filter(status=Run.Status.RUNNING).select_related("test_set").first()


def _score(run: Run) -> None:
    try:
        report, results = _evaluate(run)
    except (OperationalError, InterfaceError):
        raise  # the next periodic task takes the run up again
    except ChatError as error:
        # It may name a claim, and which claim stumps a judge can depend on the gold.
        _fail(run, f"The judge failed, and staff can score the run again. {_unquoted(error)}")
    except InputError as error:
        _fail(run, without_options(_unquoted(error)))
    except Exception as error:
        frames = "".join(traceback.format_tb(error.__traceback__))  # the message may hold gold
        logger.error("Run %s raised %s:\n%s", run.pk, type(error).__name__, frames)
        _fail(run, "The server could not score this run. The fault is in its log.")
    else:
        _finish(run, pack_results(results), status=Run.Status.DONE, full_report=report)


def _evaluate(run: Run) -> Evaluation:
    test_set = run.test_set
    answers, checks = read_answers(
        test_set, stored_upload(run), run.suffix, run.choices, partial=run.partial
    )
    Run.objects.filter(pk=run.pk).update(checks=checks)
    report, results = evaluate(
        test_set.gold(),
        answers,
        judge=judge_named(test_set.judge) if test_set.judge else None,
        trust_grades=False,
        bertscore=test_set.bertscore,
        averitec=test_set.averitec,
        ev2r=test_set.ev2r,
        headline=test_set.headline,
    )
    return Evaluation(report | {"matched_by": checks["matched_by"]}, results)


def _fail(run: Run, reason: str) -> None:
    _finish(run, None, status=Run.Status.FAILED, reason=reason)


@transaction.atomic
def _finish(run: Run, results: bytes | None, **outcome: Any) -> None:
    ours = Run.objects.filter(pk=run.pk, status=run.status, started_at=run.started_at)
    if not ours.update(finished_at=timezone.now(), **outcome):
        return  # it was deleted or queued afresh meanwhile
    if run.test_set.benchmark_id:
        run.upload.all().delete()  # it may repeat words that are later redacted
    if results:
        ClaimResults.objects.update_or_create(run=run, defaults={"data": results})


def _unquoted(error: InputError) -> str:
    """Give an error's message without what it quotes, since a reason is public and uploads not."""
    return storable(_QUOTATION.sub("[…]", str(error)))
