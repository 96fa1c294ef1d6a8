"""Each run finds its work in the database, so a lost message or a busy lock only delays it."""

from contextlib import suppress

from celery import shared_task

from benchmarks.services import acceptance
from benchmarks.services import rescore as scoring
from claims.errors import Busy


@shared_task
def accept_claims() -> None:
    with suppress(Busy):
        acceptance.accept_claims()


@shared_task
def rescore() -> None:
    with suppress(Busy):
        scoring.rescore()
