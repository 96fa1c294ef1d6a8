from typing import Any

from django.db import migrations


def clear_free_pages(apps: Any, schema_editor: Any) -> None:
    """Earlier releases left deleted words in SQLite's free pages, out of a redaction's reach."""
    if schema_editor.connection.vendor == "sqlite":
        schema_editor.execute("VACUUM")


class Migration(migrations.Migration):
    atomic = False  # SQLite cannot vacuum inside a transaction
    dependencies = [("claims", "0010_first_version")]

    operations = [migrations.RunPython(clear_free_pages, migrations.RunPython.noop)]
