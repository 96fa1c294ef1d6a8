import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("benchmarks", "0009_one_verdict"),
    ]

    operations = [
        migrations.CreateModel(
            name="DecisionReport",
            fields=[
                (
                    "benchmark",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="decision_report",
                        serialize=False,
                        to="benchmarks.benchmark",
                    ),
                ),
                ("inputs", models.CharField(max_length=64)),
                ("as_of", models.DateTimeField()),
                ("rests_until", models.DateTimeField()),
                ("findings", models.JSONField(null=True)),
            ],
        ),
    ]
