"""Registering webhooks, and sending them events signed to the Standard Webhooks specification."""

import base64
import hmac
import json
import secrets
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from claims import bulk, limits
from claims.errors import InputError
from claims.locks import exclusive, take_turn
from claims.models import Agent
from factbench.notifications.events import as_json
from factbench.notifications.models import Delivery, Event, Webhook
from factbench.runtime import outbound

MOST_WEBHOOKS = 5
SECRET_PREFIX = "whsec_"
AFRESH: dict[str, object] = {"failures": 0, "failing_since": None, "next_attempt_at": None}


def check_url(url: str) -> None:
    """Refuse an address that cannot be a webhook. This may be slow: call it in no transaction."""
    limits.check_text(url, "url", limits.URL, required=True)
    try:
        outbound.check_address(url)
    except outbound.FetchError as error:
        raise InputError(error.message, field="url", code=error.code) from error


def subscribe(*, agent: Agent, url: str, types: Sequence[str] = ()) -> Webhook:
    """Send new events to an address. One that was given before gets a new secret, and resumes.

    Args:
        agent: The webhook's owner.
        url: An address that `check_url` has accepted.
        types: The types of event to send. With none, all are sent.
    """
    with transaction.atomic():
        take_turn(f"webhooks {agent.pk}")
        webhook = agent.webhooks.filter(url=url).first()
        if webhook is None:
            if agent.webhooks.count() >= MOST_WEBHOOKS:
                raise InputError(f"An agent has at most {MOST_WEBHOOKS} webhooks.", field="url")
            webhook = Webhook(agent=agent, url=url, delivered_to=Event.last_number())
        webhook.secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
        webhook.types = list(dict.fromkeys(types or Event.Type.values))
        webhook.active, webhook.failures = True, 0
        webhook.failing_since = webhook.next_attempt_at = None
        webhook.save()
    return webhook


def set_active(webhooks: QuerySet[Webhook], *, active: bool) -> int:
    """Pause webhooks, or have them carry on at once from the first event that they missed."""
    return webhooks.update(active=active, **(AFRESH if active else {}))


def unsubscribe(webhook: Webhook) -> None:
    with transaction.atomic():
        take_turn(f"webhooks {webhook.agent_id}")
        webhook.delete()


SENDERS = 16
EVENTS_A_TURN = 200
TURN_SECONDS = 2  # after this a webhook starts no further event, so that others get their turn
TIMEOUT_SECONDS = 10
FIRST_WAIT = timedelta(seconds=5)
LONGEST_WAIT = timedelta(hours=6)
GIVE_UP_AFTER = timedelta(days=3)
LOG_KEPT_FOR = timedelta(days=14)
GONE = 410


def deliver(*, failing: bool) -> None:
    """Give each webhook that is due one turn. Failing and slow ones run apart from the rest."""
    with exclusive("failing webhooks" if failing else "webhooks"):
        now, last = timezone.now(), Event.last_number()
        due = Q(next_attempt_at__lte=now) if failing else Q(next_attempt_at=None)
        webhooks = Webhook.objects.filter(
            due, delivered_to__lt=last, active=True, agent__active=True
        )
        work = [(webhook, _waiting(webhook, last)) for webhook in webhooks]
        with ThreadPoolExecutor(SENDERS) as senders:
            turns = {senders.submit(_send_in_order, *job): job for job in work}
            for turn in as_completed(turns):
                webhook, events = turns[turn]
                # With no event of its types waiting, a webhook has nothing left up to the last.
                done_up_to = webhook.delivered_to if events else last
                _record(webhook, turn.result(), done_up_to=done_up_to)


def forget_old_deliveries() -> None:
    Delivery.objects.filter(created_at__lt=timezone.now() - LOG_KEPT_FOR).delete()


def _waiting(webhook: Webhook, last: int) -> list[Event]:
    events = Event.objects.filter(
        type__in=webhook.types, number__gt=webhook.delivered_to, number__lte=last
    )
    return list(events.select_related("benchmark").order_by("number")[:EVENTS_A_TURN])


def _send_in_order(webhook: Webhook, events: list[Event]) -> list[Delivery]:
    deadline = time.monotonic() + TURN_SECONDS
    deliveries: list[Delivery] = []
    for event in events:
        deliveries.append(_send(webhook, event, attempt=1 if deliveries else webhook.failures + 1))
        if not deliveries[-1].succeeded or time.monotonic() > deadline:
            break
    return deliveries


def _send(webhook: Webhook, event: Event, attempt: int) -> Delivery:
    delivery = Delivery(webhook=webhook, event=event, attempt=attempt, created_at=timezone.now())
    data = as_json(event)
    body = json.dumps({"type": data["type"], "timestamp": data["at"], "data": data})
    message_id = f"msg_{webhook.id.hex}_{event.number}"
    sent_at = int(delivery.created_at.timestamp())
    key = base64.b64decode(webhook.secret.removeprefix(SECRET_PREFIX))
    signature = hmac.digest(key, f"{message_id}.{sent_at}.{body}".encode(), "sha256")
    try:
        delivery.status = outbound.fetch(
            webhook.url,
            method="POST",
            headers={
                "Content-Type": "application/json",
                "webhook-id": message_id,
                "webhook-timestamp": str(sent_at),
                "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
            },
            body=body.encode(),
            follow_redirects=False,
            seconds=TIMEOUT_SECONDS,
            max_bytes=1_024,
            truncate=True,
        ).status
    except outbound.FetchError as error:
        delivery.error = error.message
    else:
        delivery.error = "" if 200 <= delivery.status < 300 else f"It answered {delivery.status}."
    return delivery


def _record(webhook: Webhook, deliveries: list[Delivery], *, done_up_to: int) -> None:
    taken = [delivery.event_id for delivery in deliveries if delivery.succeeded]
    now = timezone.now()
    if not deliveries:
        state: dict[str, object] = {"failures": webhook.failures}
    elif (last := deliveries[-1]).succeeded:
        slow = (now - last.created_at).total_seconds() > TURN_SECONDS
        state = AFRESH | {"next_attempt_at": now if slow else None}
    else:
        since = now if taken else webhook.failing_since or now
        wait = min(FIRST_WAIT * 3 ** min(last.attempt - 1, 10), LONGEST_WAIT)
        state = {
            "failures": last.attempt,
            "failing_since": since,
            "next_attempt_at": now + wait,
            "active": last.status != GONE and now - since < GIVE_UP_AFTER,
        }
    with transaction.atomic():
        take_turn(f"webhooks {webhook.agent_id}")
        # Its agent may have deleted it, or registered it afresh, while we were sending.
        if Webhook.objects.filter(pk=webhook.pk).update(delivered_to=max([done_up_to, *taken])):
            Webhook.objects.filter(pk=webhook.pk, secret=webhook.secret).update(**state)
            bulk.insert(deliveries)
