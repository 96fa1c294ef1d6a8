"""Each run finds its work in the database, so a lost message or a busy lock only delays it."""

from celery import shared_task

from benchmarks import decisions
from benchmarks.services import acceptance, answer_scores
from benchmarks.services import rescore as scoring
from benchmarks.testsets import grading


@shared_task
def accept_claims() -> None:
    acceptance.accept_claims()


@shared_task
def rescore() -> None:
    scoring.rescore()


@shared_task
def score_answers() -> None:
    answer_scores.score_answers()


@shared_task
def renew_reports() -> None:
    decisions.renew_reports()


@shared_task
def score_runs() -> None:
    grading.score_runs()
