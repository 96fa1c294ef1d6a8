import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from tqdm import tqdm

from claims import bulk, triggers
from claims.errors import InputError
from factbench.runtime import environment

TARGET = "target"
ROWS_AT_ONCE = 2_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "url", metavar="URL", help="an empty PostgreSQL database; stop `serve` first"
    )


def run(options: argparse.Namespace) -> None:
    """Copy every row, all or none, and say how many. The embedded database is left as it is."""
    if connections[DEFAULT_DB_ALIAS].vendor != "sqlite":
        raise InputError(
            "DATABASE_URL is set. Unset it, so that the embedded database is the source."
        )
    tables = apps.get_models(include_auto_created=True)
    # The source's transaction holds its write lock, so no row can arrive and be left behind.
    with _connected(options.url), transaction.atomic():
        target = connections[TARGET]
        if target.introspection.table_names():
            raise InputError("That database already has tables. Give an empty one.", field="URL")
        with transaction.atomic(using=TARGET), target.cursor() as cursor:
            call_command(
                "migrate", database=TARGET, verbosity=0, interactive=False, skip_checks=True
            )
            target.check_constraints()
            triggers.drop(target)
            # Migrating made the house agent, groups and permissions, under ids of its own.
            cursor.execute(f"TRUNCATE {', '.join(model._meta.db_table for model in tables)}")
            total = sum(model._base_manager.count() for model in tables)
            with tqdm(total=total, unit=" rows", disable=None, leave=False) as progress:
                for model in tables:
                    _copy(model, progress.update)
            if sum(model._base_manager.using(TARGET).count() for model in tables) != total:
                raise InputError("The copy came out incomplete, so nothing was kept.")
            for statement in target.ops.sequence_reset_sql(no_style(), tables):
                cursor.execute(statement)
            target.check_constraints()
            triggers.install(target)
            cursor.execute("ANALYZE")
    print(
        f"Copied {total:,} rows. Set DATABASE_URL to that address, and keep the same home folder."
    )


@contextmanager
def _connected(url: str) -> Iterator[None]:
    config = environment.database(url, "URL")
    if "postgresql" not in config["ENGINE"]:
        raise InputError("This must be a PostgreSQL database.", field="URL")
    with_defaults = connections.configure_settings({DEFAULT_DB_ALIAS: config})
    connections.settings[TARGET] = with_defaults[DEFAULT_DB_ALIAS]
    try:
        yield
    finally:
        connections[TARGET].close()
        del connections[TARGET], connections.settings[TARGET]


def _copy(model: type[models.Model], progress: Callable[[int], object]) -> None:
    fields, target = model._meta.local_concrete_fields, connections[TARGET]
    # A few at a time where a row may hold a whole upload or a board's packed points.
    size = 50 if any(isinstance(field, models.BinaryField) for field in fields) else ROWS_AT_ONCE
    rows = model._base_manager.order_by().values_list(*(f.attname for f in fields)).iterator(size)
    while batch := list(islice(rows, size)):
        values = [
            [f.get_db_prep_save(value, target) for f, value in zip(fields, row, strict=True)]
            for row in batch
        ]
        bulk.insert_values(model._meta.db_table, [str(f.column) for f in fields], values, TARGET)
        progress(len(batch))
