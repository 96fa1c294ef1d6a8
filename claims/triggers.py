"""Database triggers that refuse to change or delete a ledger row.

Two changes are allowed: a redaction, and an embargo's delay of a row that is still sealed.

They are laid after every `migrate` rather than in a migration, because SQLite drops a table's
triggers whenever a later migration rebuilds it, and because they list the table's columns.
"""

import json
from typing import Any

from django.apps import apps
from django.db import connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor

from claims.models import AppendOnly, Embargo, LedgerRow, Redaction

REFUSAL = "the ledger is append-only"


def before_migrating(using: str, plan: list[Any] | None = None, **_: Any) -> None:
    if plan:
        drop(connections[using])


def after_migrating(using: str, **_: Any) -> None:
    if not pending_migrations(connections[using]):
        install(connections[using])


def pending_migrations(connection: BaseDatabaseWrapper) -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def install(connection: BaseDatabaseWrapper) -> None:
    create = _sqlite_triggers if connection.vendor == "sqlite" else _postgresql_triggers
    with transaction.atomic(using=connection.alias), connection.cursor() as cursor:
        drop(connection)
        if connection.vendor == "postgresql":
            cursor.execute(
                "CREATE FUNCTION ledger_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
                f"RAISE integrity_constraint_violation USING MESSAGE = '{REFUSAL}'; END $$"
            )
        for model in _protected_models():
            for statement in create(model):
                cursor.execute(statement)


def drop(connection: BaseDatabaseWrapper) -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("DROP FUNCTION IF EXISTS ledger_refuse() CASCADE")
            return
        for model in _protected_models():
            for event in ("update", "delete"):
                cursor.execute(f"DROP TRIGGER IF EXISTS {model._meta.db_table}_no_{event}")


def _protected_models() -> list[type[AppendOnly]]:
    return [model for model in apps.get_models() if issubclass(model, AppendOnly)]


def _sqlite_triggers(model: type[AppendOnly]) -> list[str]:
    table = model._meta.db_table
    refuse = f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
    return [
        f"CREATE TRIGGER {table}_no_delete BEFORE DELETE ON {table} {refuse}",
        f"CREATE TRIGGER {table}_no_update BEFORE UPDATE ON {table} "
        f"WHEN NOT ({_is_allowed(model, same='IS')}) {refuse}",
    ]


def _postgresql_triggers(model: type[AppendOnly]) -> list[str]:
    table = model._meta.db_table
    # A trigger's WHEN may hold no subquery here, so the test goes in a function for each table.
    return [
        f"CREATE TRIGGER {table}_no_delete BEFORE DELETE OR TRUNCATE ON {table} "
        "FOR EACH STATEMENT EXECUTE FUNCTION ledger_refuse()",
        f"CREATE OR REPLACE FUNCTION {table}_is_allowed(old record, new record) "
        "RETURNS boolean LANGUAGE plpgsql AS "
        f"$$ BEGIN RETURN {_is_allowed(model, same='IS NOT DISTINCT FROM')}; END $$",
        f"CREATE TRIGGER {table}_no_update BEFORE UPDATE ON {table} FOR EACH ROW "
        f"WHEN (NOT {table}_is_allowed(OLD, NEW)) EXECUTE FUNCTION ledger_refuse()",
    ]


def _is_allowed(model: type[AppendOnly], *, same: str) -> str:
    return f"({_is_redaction(model, same=same)}) OR ({_is_delay(model, same=same)})"


def _is_delay(model: type[AppendOnly], *, same: str) -> str:
    """SQL that holds when an update only keeps a sealed row sealed until an embargo ends."""
    if not issubclass(model, LedgerRow):
        return "1 = 0"
    tests = [
        "NEW.released_at > OLD.released_at",
        f"EXISTS (SELECT 1 FROM {Embargo._meta.db_table} WHERE until = NEW.released_at "
        "AND since >= OLD.created_at AND since < OLD.released_at)",
    ]
    for field in model._meta.fields:
        if field.name != "released_at":
            tests.append(f'NEW."{field.column}" {same} OLD."{field.column}"')
    return " AND ".join(tests)


def _is_redaction(model: type[AppendOnly], *, same: str) -> str:
    """SQL that holds when an update only blanks the words of a row with a redaction on record."""
    if not model.WORDS:
        return "1 = 0"
    tests = [
        "NEW.redacted",
        f"EXISTS (SELECT 1 FROM {Redaction._meta.db_table} WHERE target = OLD.id)",
    ]
    for field in model._meta.fields:
        if field.name in model.WORDS:
            blank = json.dumps(model.WORDS[field.name]).strip('"')
            tests.append(f"NEW.\"{field.column}\" {same} '{blank}'")
        elif field.name != "redacted":
            tests.append(f'NEW."{field.column}" {same} OLD."{field.column}"')
    return " AND ".join(tests)


def installed(connection: BaseDatabaseWrapper) -> bool:
    """Whether the triggers are there. They are laid in one transaction, so one stands for all."""
    catalogue = {"sqlite": "sqlite_master WHERE name", "postgresql": "pg_trigger WHERE tgname"}
    with connection.cursor() as cursor:
        name = f"{Redaction._meta.db_table}_no_delete"
        cursor.execute(f"SELECT 1 FROM {catalogue[connection.vendor]} = %s", [name])
        return cursor.fetchone() is not None
