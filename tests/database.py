"""The suite's database: made once in each process, and put back after a test that commits."""

import sqlite3
from contextlib import closing, contextmanager
from copy import deepcopy
from unittest.mock import patch

from django.apps import apps
from django.db import connection, transaction
from django.test import TransactionTestCase
from django.utils import timezone

from claims import triggers
from factbench.runtime import startup
from tests.seeding import seeded

_built = {}  # by builder: the rows that it added, when it ended, its clock, and its result


@contextmanager
def embedded():
    """A new SQLite database, made as a first command makes it, which is far quicker than migrating.

    `test_startup.py` checks that the two give the same.
    """
    with closing(sqlite3.connect(":memory:")) as new:
        with startup.database():
            connection.connection.backup(new)

        def restore(_test):
            connection.ensure_connection()
            new.backup(connection.connection)

        with patch.object(TransactionTestCase, "_fixture_teardown", restore):
            yield


@contextmanager
def flushing_past_the_triggers():
    """The triggers forbid emptying the tables between tests. `flush` lays them again."""
    flush = TransactionTestCase._fixture_teardown

    def drop_then_flush(test):
        triggers.drop(connection)
        flush(test)

    with patch.object(TransactionTestCase, "_fixture_teardown", drop_then_flush):
        yield


def built_once(build, clock):
    """Give what `build(clock)` gives, with the same rows in the database and the clock moved on.

    Only the first test to ask runs it, and later ones get a copy. So it must start from an empty
    site, only add rows, and depend on no setting that differs between the tests that use it.
    """
    if connection.vendor != "sqlite":
        return build(clock)  # the ids of the first rows change there with each flush
    if build not in _built:
        before = _rows()
        with seeded(f"{build.__module__}.{build.__name__}"):  # whichever test asks first
            result = build(clock)
        after = _rows()
        assert all(before[table] <= after[table] for table in before), "It changed a first row."
        added = {table: after[table] - before[table] for table in after}
        _built[build] = added, timezone.now(), clock, deepcopy(result, {id(clock): clock})
        return result
    added, ended_at, first_clock, result = _built[build]
    _insert(added)
    clock.traveller.move_to(ended_at)
    return deepcopy(result, {id(first_clock): clock})


def _rows():
    """Each table's rows. Each starts with its rowid, so that a copy can keep their order."""
    tables = (model._meta.db_table for model in apps.get_models(include_auto_created=True))
    with connection.cursor() as cursor:
        return {
            table: set(cursor.execute(f"SELECT rowid, * FROM {table}").fetchall())
            for table in tables
        }


def _insert(rows_by_table):
    with transaction.atomic(), connection.cursor() as cursor:
        for table, rows in rows_by_table.items():
            for _rowid, *values in sorted(rows):
                slots = ", ".join(["%s"] * len(values))
                cursor.execute(f"INSERT INTO {table} VALUES ({slots})", values)
