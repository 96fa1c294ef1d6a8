"""Reading and writing many rows, several times faster than the ORM does."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from types import NoneType
from typing import Any, TypeAlias, TypeVar
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections, models

Item = TypeVar("Item")
Field: TypeAlias = "models.Field[Any, Any]"

PARAMETERS = 999  # the most that every SQLite takes in one statement
COPY_FROM = 20  # rows; below this, COPY's round trips cost more than it saves
READ_AT_ONCE = 500  # rows; so few are freed before they wake the garbage collector


def insert(rows: Sequence[models.Model]) -> None:
    """Insert new instances of one model. Automatic ids are not read back."""
    if not rows:
        return
    connection = connections[DEFAULT_DB_ALIAS]
    meta = rows[0]._meta
    fields = [field for field in meta.fields if field is not meta.auto_field]
    values = list(zip(*(_column(rows, field, connection) for field in fields), strict=True))
    insert_values(meta.db_table, [str(field.column) for field in fields], values)
    for row in rows:
        row._state.adding = False
        row._state.db = DEFAULT_DB_ALIAS


def _column(rows: Sequence[models.Model], field: Field, connection: Any) -> list[Any]:
    """Get one field's values in the database's form. A repeated object is converted once."""
    values = list(map(attrgetter(field.attname), rows))
    ready_types = _ready_types(field)
    previous = prepared = object()
    for position, value in enumerate(values):
        if type(value) in ready_types:
            continue
        if value is not previous:
            previous, prepared = value, field.get_db_prep_save(value, connection)
        values[position] = prepared
    return values


def _ready_types(field: Field) -> tuple[type, ...]:
    """The types that the field would hand to the database as they are."""
    if isinstance(field, models.JSONField):
        return ()
    if isinstance(field, models.CharField | models.TextField):
        return (str, NoneType)
    return (int, float, bool, NoneType)


def insert_values(
    table: str,
    columns: Sequence[str],
    values: Sequence[Sequence[Any]],
    using: str = DEFAULT_DB_ALIAS,
) -> None:
    """Insert rows whose values are already in the database's own form."""
    connection = connections[using]
    target = f"{table} ({', '.join(map(connection.ops.quote_name, columns))})"
    marks = f"({', '.join(['%s'] * len(columns))})"
    with connection.cursor() as cursor:
        if connection.vendor != "postgresql" or len(values) < COPY_FROM:
            # Many rows a statement, since SQLite writes out its full-text index after each.
            for rows in batches(values, PARAMETERS // len(columns)):
                statement = f"INSERT INTO {target} VALUES {', '.join([marks] * len(rows))}"
                cursor.execute(statement, list(chain.from_iterable(rows)))
        else:
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in values:
                    copy.write_row(row)


def existing(model: type[models.Model], ids: Iterable[UUID], column: str = "id") -> Iterator[UUID]:
    """Yield those of the ids that the table has. Building a query set would take longer."""
    connection = connections[DEFAULT_DB_ALIAS]
    query = f"SELECT {column} FROM {model._meta.db_table} WHERE {column}"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # one parameter is far quicker to bind than many
            array = "{" + ",".join(id_.hex for id_ in ids) + "}"
            cursor.execute(f"{query} = ANY(%s::uuid[])", [array])
            yield from (id_ for (id_,) in cursor.fetchall())
            return
        for batch in batches(id_.hex for id_ in ids):
            cursor.execute(f"{query} IN ({', '.join(['%s'] * len(batch))})", batch)
            yield from (UUID(id_) for (id_,) in cursor.fetchall())


class Hex(models.Func):
    """A UUID as 32 hex digits. Building a million UUID objects would take longer than the fit."""

    template = "%(expressions)s"
    output_field = models.TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **_: Any) -> Any:
        template = "encode(uuid_send(%(expressions)s), 'hex')"
        return self.as_sql(compiler, connection, template=template)


class Instant(models.Func):
    """A time in a form that NumPy reads in bulk: microseconds, or SQLite's ISO text."""

    template = "CAST(%(expressions)s AS TEXT)"
    output_field = models.TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **_: Any) -> Any:
        template = "round(date_part('epoch', %(expressions)s) * 1e6)::bigint"
        return self.as_sql(compiler, connection, template=template)


def raw_batches(query: models.QuerySet[Any, Any]) -> Iterator[list[Any]]:
    """A `values_list` query's rows as the driver gives them, without the ORM's conversions."""
    connection = connections[query.db]
    with connection.cursor() as cursor, suppress(EmptyResultSet):
        cursor.execute(*query.query.get_compiler(connection=connection).as_sql())
        while rows := cursor.fetchmany(READ_AT_ONCE):
            yield rows


def among(rows: "models.QuerySet[Any, Item]", field: str, values: Iterable[Any]) -> Iterator[Item]:
    """The rows whose field is one of the values, however many those are."""
    for batch in batches(values):
        yield from rows.filter(**{f"{field}__in": batch})


def batches(items: Iterable[Item], size: int = 900) -> Iterator[list[Item]]:
    """Split the items into lists that are short enough for any database's `IN (…)`."""
    everything = list(items)
    for start in range(0, len(everything), size):
        yield everything[start : start + size]
