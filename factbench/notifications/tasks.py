from contextlib import suppress

from celery import shared_task

from claims.errors import Busy
from factbench.notifications import deliveries, events


@shared_task
def publish_events() -> None:
    with suppress(Busy):
        events.publish_events()


@shared_task
def deliver_webhooks() -> None:
    with suppress(Busy):
        deliveries.deliver(failing=False)


@shared_task
def retry_webhooks() -> None:
    with suppress(Busy):
        deliveries.deliver(failing=True)


@shared_task
def forget_old_deliveries() -> None:
    deliveries.forget_old_deliveries()
