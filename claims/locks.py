"""Locks that put the ledger in order across processes.

Commit order is not time order: a row stamped at noon may commit after one stamped later. So a
writer takes the ledger's lock, shared, before it reads the clock, and a reader takes it alone for
an instant. Every row stamped up to the reader's watermark has then committed.
"""

import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import OperationalError, connection, transaction
from django.utils import timezone
from filelock import FileLock, Timeout

from claims.errors import Busy

INSTANT = timedelta(microseconds=1)
LOCK_NOT_AVAILABLE = "55P03"  # PostgreSQL's error code

_idle_holders: list[Any] = []  # connections to PostgreSQL, kept to hold the next lock


@contextmanager
def writing(at: datetime | None = None) -> Iterator[datetime]:
    """A transaction that appends to the ledger, and the time to stamp its rows with.

    `at` backdates them, for the demo and for tests. On SQLite, opening the transaction takes the
    database's write lock, which serves as the ledger's.
    """
    with transaction.atomic():
        _advisory("pg_advisory_xact_lock_shared", "ledger")
        yield at or timezone.now()


def take_turn(name: str) -> None:
    """Wait until every other transaction that has taken this name has ended.

    Call it inside a transaction. SQLite needs no such lock, as it has one writer at a time.
    """
    _advisory("pg_advisory_xact_lock", name)


def watermark() -> datetime:
    """An instant up to which the ledger is complete. Raises Busy during a long write."""
    try:
        with transaction.atomic():
            if connection.vendor == "postgresql":
                # Writers queue behind a waiting reader, so the reader is the one to give up.
                with connection.cursor() as cursor:
                    cursor.execute("SET LOCAL lock_timeout = '500ms'")
                take_turn("ledger")
            return timezone.now() - INSTANT
    except OperationalError as error:
        if is_lock_timeout(error):
            raise Busy("The ledger is busy with a long write. Try again shortly.") from error
        raise


def is_lock_timeout(error: Exception) -> bool:
    on_postgresql = getattr(error.__cause__, "sqlstate", "") == LOCK_NOT_AVAILABLE
    on_sqlite = "is locked" in str(error)
    return on_postgresql or on_sqlite


def exclusive(name: str, *, wait: bool = False) -> AbstractContextManager[None]:
    """Be the only one doing `name`, in any process; the lock dies with its holder.

    Unless told to wait, raises Busy while another holds it.
    """
    hold = _hold_advisory_lock if connection.vendor == "postgresql" else _hold_file_lock
    return hold(name, wait)


@contextmanager
def _hold_advisory_lock(name: str, wait: bool) -> Iterator[None]:
    """Hold the lock in a transaction on its own connection: a pooler would leak a session lock."""
    holder = None
    with suppress(IndexError):
        holder = _idle_holders.pop()
    try:
        with connection.wrap_database_errors:
            holder = holder or connection.get_new_connection(connection.get_connection_params())
            holder.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            function = "pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock"
            [taken] = holder.execute(f"SELECT {function}({_key(name)})").fetchone()
        if not (wait or taken):
            raise Busy(f"Another process is busy with {name}.")
        yield
    finally:
        if holder:
            _release(holder)


def _release(holder: Any) -> None:
    with suppress(holder.Error):
        holder.rollback()
    if holder.closed or not connection.settings_dict["CONN_MAX_AGE"]:
        holder.close()
    else:
        _idle_holders.append(holder)


@contextmanager
def _hold_file_lock(name: str, wait: bool) -> Iterator[None]:
    lock = FileLock(settings.FACTBENCH_HOME / "locks" / f"{name}.lock")
    try:
        held = lock.acquire(timeout=-1 if wait else 0)
    except Timeout as error:
        raise Busy(f"Another process is busy with {name}.") from error
    with held:
        yield


def _advisory(function: str, name: str) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {function}({_key(name)})")


def _key(name: str) -> int:
    return zlib.crc32(f"factbench {name}".encode())
