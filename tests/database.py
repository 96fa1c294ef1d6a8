"""The suite's database: made once in each process, and put back after a test that commits."""

import sqlite3
from contextlib import closing, contextmanager
from unittest.mock import patch

from django.db import connection
from django.test import TransactionTestCase

from claims import triggers
from factbench.runtime import startup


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
