from typing import Any

from django.db import migrations


def keep_cited_exports(apps: Any, schema_editor: Any) -> None:
    """Release 1.1.0 offered a citation on every export's page."""
    exports = apps.get_model("opendata", "Export").objects.using(schema_editor.connection.alias)
    exports.filter(retired=False).update(permanent=True)


class Migration(migrations.Migration):
    dependencies = [("opendata", "0002_retention")]

    operations = [migrations.RunPython(keep_cited_exports, migrations.RunPython.noop)]
