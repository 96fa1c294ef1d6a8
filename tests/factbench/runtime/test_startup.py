"""A command starts with little loaded, and its new database is what the migrations make."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests import stack

CREATE_AGENT = """
import sys
from factbench.cli import main
assert main(["create_agent", "ada"]) == 0
print(*sys.modules)
"""
SLOW_TO_LOAD = {"scipy.sparse", "scipy.special", "redis", "celery", "factbench.admin.claims"}


@pytest.fixture(scope="module")
def first_command(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    output = subprocess.check_output(
        [sys.executable, "-c", CREATE_AGENT], env=stack.environment(home), text=True
    )
    return home / "factbench.sqlite3", set(output.split())


def test_create_agent_loads_nothing_slow(first_command):
    _, modules = first_command
    assert modules & SLOW_TO_LOAD == set()


def contents(database):
    """Describe a database's tables, triggers and first rows, whatever the order of its columns."""

    def rows(sql):
        return set(database.execute(sql).fetchall())

    tables = "sqlite_master AS t"
    facts = rows("SELECT name, sql FROM sqlite_master WHERE type IN ('trigger', 'index', 'view')")
    facts = {(name, sql) for name, sql in facts if sql}
    facts |= rows(f"""SELECT t.name, c.name, c.type, c."notnull", c.dflt_value, c.pk
        FROM {tables}, pragma_table_info(t.name) AS c""")
    facts |= rows(f"""SELECT t.name, k."from", k."table", k."to"
        FROM {tables}, pragma_foreign_key_list(t.name) AS k""")
    facts |= rows(f"""SELECT t.name, (SELECT group_concat(name) FROM pragma_index_info(i.name))
        FROM {tables}, pragma_index_list(t.name) AS i WHERE i."unique" """)
    for table, sql in rows("SELECT name, sql FROM sqlite_master WHERE type = 'table'"):
        facts.add((table, "checks", sql.count("CHECK (")))
    facts |= rows("SELECT app, name FROM django_migrations")
    facts |= rows("SELECT name FROM claims_agent WHERE kind = 'house'")
    facts |= rows("""SELECT g.name, p.codename FROM auth_group_permissions
        JOIN auth_group AS g ON g.id = group_id
        JOIN auth_permission AS p ON p.id = permission_id""")
    return facts


def test_a_new_database_is_what_the_migrations_make(first_command, tmp_path):
    path, _ = first_command
    stack.factbench("migrate", "--skip-checks", env=stack.environment(tmp_path))
    with (
        closing(sqlite3.connect(path)) as new,
        closing(sqlite3.connect(tmp_path / "factbench.sqlite3")) as migrated,
    ):
        assert contents(new) == contents(migrated)
