"""A real Celery worker and beat, in threads of the web process."""

import threading

from celery.beat import Scheduler, Service
from celery.worker import WorkController

from factbench.celery import SWEEPS, app


def start_worker_and_beat() -> None:
    """They end with the process: every task is safe to stop at any point."""
    app.conf.worker_prefetch_multiplier = 0  # the in-memory broker stalls on a prefetch limit
    app.loader.import_default_modules()
    # No sweep overlaps itself, so with a thread for each a long fit or export delays no other.
    worker = WorkController(
        app=app,
        hostname="embedded",
        pool_cls="threads",
        concurrency=len(SWEEPS) + 1,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
    threading.Thread(target=worker.start, name="worker", daemon=True).start()
    beat = Service(app, scheduler_cls=Scheduler)
    threading.Thread(target=beat.start, name="beat", daemon=True).start()
