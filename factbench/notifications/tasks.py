from celery import shared_task

from factbench.notifications import events, webhooks


@shared_task
def publish_events() -> None:
    events.publish_events()


@shared_task
def deliver_webhooks() -> None:
    webhooks.deliver(failing=False)


@shared_task
def retry_webhooks() -> None:
    webhooks.deliver(failing=True)


@shared_task
def forget_old_deliveries() -> None:
    webhooks.forget_old_deliveries()
