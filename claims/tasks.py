from celery import shared_task

from claims.services import idempotency


@shared_task
def forget_idempotency_keys() -> None:
    idempotency.forget_old_keys()
