"""Starts Django for a command, with its database ready."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module

import django
from django.apps import apps
from django.core.management import call_command, execute_from_command_line, get_commands
from django.core.management.sql import emit_post_migrate_signal
from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from claims.errors import InputError
from claims.locks import exclusive


def start_django() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "factbench.settings")
    django.setup()


@contextmanager
def database(*, migrate: bool = True) -> Iterator[None]:
    start_django()
    try:
        if migrate:
            _migrate()
        yield
    except DatabaseError as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"the database failed: {cause}") from error


def run_django_command(name: str, arguments: list[str], product_commands: list[str]) -> int:
    start_django()
    if name not in ("help", *get_commands()):
        near = get_close_matches(name, [*product_commands, *get_commands()], n=1)
        advice = f"Did you mean {near[0]}?" if near else "See factbench --help."
        raise InputError(f"there is no such command. {advice}")
    with database(migrate=name in ("createsuperuser", "changepassword", "shell")):
        execute_from_command_line(["factbench", name, *arguments])
    return 0


def _migrate() -> None:
    """Bring the database up to date, if it is the embedded one or is empty.

    Any other is refused while it needs an upgrade, so that its operator can back it up first.
    """
    from claims import triggers
    from claims.models import HOUSE, Agent

    # Under the lock even to look, so as not to see another command's migration half done.
    with exclusive("migrations", wait=True):
        is_empty = not connection.introspection.table_names()
        if is_empty and connection.vendor == "sqlite":
            _create_tables()
            return
        if triggers.pending_migrations(connection):
            if connection.vendor != "sqlite" and not is_empty:
                raise InputError(
                    "the database needs upgrading. Back it up, then run factbench migrate."
                )
        elif triggers.installed(connection) and Agent.objects.filter(name=HOUSE).exists():
            return  # else an earlier run was stopped just before it added these
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _create_tables() -> None:
    """Make an empty SQLite database what its migrations would, in a tenth of their time.

    SQLite copies a table for nearly every step of a migration. A test compares the two results,
    and fails if a migration makes anything that the models do not declare and that is not here.
    """
    search_index = import_module("claims.migrations.0007_search_index")
    recorder = MigrationRecorder(connection)
    with connection.schema_editor() as editor:  # one transaction
        editor.create_model(recorder.migration_qs.model)
        for model in apps.get_models():
            editor.create_model(model)
        search_index.index_claims(apps, editor)
        migrations = sorted(MigrationLoader(None).graph.nodes)
        recorder.migration_qs.bulk_create(
            recorder.Migration(app=app, name=name) for app, name in migrations
        )
    emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)
