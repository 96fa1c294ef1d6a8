"""How periodic tasks are sent and run, so that an outage shows and piles nothing up."""

import logging
import time
from contextlib import suppress
from typing import Any

import celery
from celery import beat
from django.db import InterfaceError, OperationalError, close_old_connections
from django.utils import timezone
from redis import RedisError

from claims.errors import Busy

LONGEST_QUEUE = 50  # messages
HEARTBEAT_SECONDS = 10

logger = logging.getLogger(__name__)
_next_heartbeat: dict[str, float] = {}


class Task(celery.Task):
    """Work that cannot be done just now is left in the database for the task's next run."""

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        if self.request.called_directly:
            with suppress(Busy):
                self.run(*args, **kwargs)
        else:
            run_once(self, queue=(self.request.delivery_info or {}).get("routing_key"))


def run_once(task: celery.Task, *, queue: str | None) -> None:
    """Run a task, and record that its queue is being worked on."""
    try:
        task.run()
        if queue:
            _record_heartbeat(queue)
    except Busy:
        pass
    except (OperationalError, InterfaceError) as error:
        logger.warning("The database failed in %s: %s", task.name, str(error).partition("\n")[0])


def run_for_ever(task: celery.Task, *, seconds: float, queue: str) -> None:
    """Be beat and a worker to one task: start it every so many `seconds`, or once it has ended."""
    while True:
        next_run = time.monotonic() + seconds
        try:
            close_old_connections()
            run_once(task, queue=queue)
        except Exception:
            logger.exception("%s failed.", task.name)
        time.sleep(max(0, next_run - time.monotonic()))


def _record_heartbeat(queue: str) -> None:
    from benchmarks.models import Heartbeat  # late, since Celery loads this before Django's apps

    if time.monotonic() >= _next_heartbeat.get(queue, 0):
        _next_heartbeat[queue] = time.monotonic() + HEARTBEAT_SECONDS
        Heartbeat.record(f"{queue} worker", timezone.now())


class Scheduler(beat.Scheduler):
    """Sends nothing to a queue that nobody is reading. It keeps no file that could be corrupted."""

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        queue = self.app.conf.task_routes[entry.task]["queue"]
        try:
            waiting = producer.channel.queue_declare(queue).message_count
        except RedisError as error:
            logger.warning("The broker is out of reach: %s", error)
        else:
            if waiting < LONGEST_QUEUE:
                super().apply_entry(entry, producer)
