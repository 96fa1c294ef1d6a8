from typing import Any

from django.db import migrations, models


def keep_final_measures(apps: Any, schema_editor: Any) -> None:
    """A final benchmark was ranked by closeness, and stays so."""
    database = schema_editor.connection.alias
    benchmarks = apps.get_model("benchmarks", "Benchmark").objects.using(database)
    benchmarks.exclude(finalised_at=None).update(headline="closeness")


class Migration(migrations.Migration):
    dependencies = [
        ("benchmarks", "0003_incremental_scoring"),
    ]

    operations = [
        migrations.AddField(
            model_name="benchmark",
            name="headline",
            field=models.CharField(
                default="f1_macro",
                help_text="The figure that ranks the accuracy board.",
                max_length=64,
            ),
        ),
        migrations.AddField(
            model_name="benchmark",
            name="judge",
            field=models.CharField(
                blank=True,
                help_text="A model that grades each answer's explanation and evidence against the referee's, for ECS and HCPI: its name at the worker's OPENAI_BASE_URL, or “local”.",
                max_length=200,
            ),
        ),
        migrations.RunPython(keep_final_measures, migrations.RunPython.noop),
    ]
