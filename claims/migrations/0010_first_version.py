from typing import Any

from django.db import migrations, models


def name_first_versions(apps: Any, schema_editor: Any) -> None:
    claims = apps.get_model("claims", "Claim").objects.using(schema_editor.connection.alias)
    claims.update(first_version=models.F("id"))
    replaced = dict(claims.exclude(replaces=None).values_list("id", "replaces"))
    for correction in replaced:
        first = correction
        while first in replaced:
            first = replaced[first]
        claims.filter(id=correction).update(first_version=first)
    if schema_editor.connection.vendor == "postgresql":  # or the table could not be altered next
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


def first_version(**options: Any) -> Any:
    return models.ForeignKey(
        "claims.claim", models.PROTECT, editable=False, related_name="versions", **options
    )


class Migration(migrations.Migration):
    dependencies = [("claims", "0009_confidence")]

    operations = [
        migrations.AddField("claim", "first_version", first_version(null=True)),
        migrations.RunPython(name_first_versions, migrations.RunPython.noop),
        migrations.AlterField("claim", "first_version", first_version()),
        migrations.AddField("embargo", "since", models.DateTimeField(null=True)),
        migrations.AlterField("embargo", "until", models.DateTimeField(db_index=True)),
    ]
