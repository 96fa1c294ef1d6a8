"""A repeated request gets its first answer and writes nothing."""

from collections.abc import Callable
from datetime import timedelta

from celery import shared_task
from django.db import transaction
from django.utils import timezone

from claims import limits
from claims.errors import InputError
from claims.locks import take_turn
from claims.models import Agent, IdempotencyKey

KEPT_FOR = timedelta(days=30)


def once(
    *, agent: Agent, key: str, request_digest: str, write: Callable[[], tuple[int, str]]
) -> tuple[int, str]:
    """Do a request's write, unless it has been done, and return its HTTP status and body.

    Args:
        agent: The sender. Each agent's keys are its own.
        key: The request's Idempotency-Key header.
        request_digest: A hash of the request. The same key on another request is refused.
        write: Does the work and returns the status and body, which are stored in its transaction.
    """
    with transaction.atomic():
        take_turn(f"key {agent.pk} {key!a}")
        if first := stored_answer(agent, key, request_digest):
            return first
        status, answer = write()
        IdempotencyKey.objects.create(
            agent=agent, key=key, request_digest=request_digest, status=status, answer=answer
        )
    return status, answer


def stored_answer(agent: Agent, key: str, request_digest: str) -> tuple[int, str] | None:
    limits.check_text(key, "Idempotency-Key", 255, required=True)
    stored = IdempotencyKey.objects.filter(agent=agent, key=key).first()
    if stored and stored.request_digest != request_digest:
        message = "You have used this key for a different request."
        raise InputError(message, field="Idempotency-Key", code="conflict")
    return (stored.status, stored.answer) if stored else None


@shared_task
def forget_old_keys() -> None:
    IdempotencyKey.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
