"""The Celery app: `celery -A factbench.celery worker`, and `beat`.

Every task is periodic, and finds its work in the database. Messages carry nothing, so a
broker that loses them, or is down, loses no work.
"""

import os

from celery import Celery
from kombu import Queue

from factbench.runtime import environment

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "factbench.settings")

REDIS_URL = environment.variable("REDIS_URL")
QUEUES = ("quick", "scoring", "slow")
# Task, seconds between runs, queue. Quick work never waits behind a fit or an export.
SCHEDULE = [
    ("factbench.desk.tasks.open_seasons", 1, "quick"),
    ("benchmarks.tasks.accept_claims", 1, "quick"),
    ("factbench.notifications.tasks.publish_events", 1, "quick"),
    ("factbench.notifications.tasks.deliver_webhooks", 1, "quick"),
    ("factbench.notifications.tasks.retry_webhooks", 2, "slow"),
    ("benchmarks.tasks.rescore", 0.5, "scoring"),
    ("benchmarks.tasks.score_runs", 2, "slow"),
    ("benchmarks.tasks.score_answers", 10, "slow"),
    ("benchmarks.tasks.renew_reports", 10, "slow"),
    ("factbench.desk.tasks.poll_feeds", 30, "slow"),
    ("factbench.desk.tasks.tend_leads", 10, "slow"),
    ("factbench.baselines.tasks.ask_baselines", 10, "slow"),
    ("factbench.mail.tasks.send_mail", 60, "slow"),
    ("factbench.opendata.services.keep_exports", 10, "slow"),
    ("claims.services.idempotency.forget_old_keys", 3_600, "slow"),
    ("factbench.notifications.tasks.forget_old_deliveries", 3_600, "slow"),
]

app = Celery("factbench", task_cls="factbench.runtime.periodic:Task")
app.conf.update(
    broker_url=REDIS_URL or "memory://localhost",
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    imports={task.rpartition(".")[0] for task, _, _ in SCHEDULE},
    task_ignore_result=True,
    task_default_queue="quick",
    task_queues=[Queue(name) for name in QUEUES],
    task_routes={task: {"queue": queue} for task, _, queue in SCHEDULE},
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
    beat_scheduler="factbench.runtime.periodic:Scheduler",
    beat_schedule={
        task: {"task": task, "schedule": seconds, "options": {"expires": max(10, seconds)}}
        for task, seconds, _ in SCHEDULE
    },
)
