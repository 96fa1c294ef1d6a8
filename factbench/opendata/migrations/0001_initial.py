import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("benchmarks", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Export",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("as_of", models.DateTimeField()),
                ("created_at", models.DateTimeField()),
                ("model_version", models.CharField(max_length=32)),
                ("release", models.CharField(blank=True, max_length=32)),
                ("licence", models.CharField(max_length=100)),
                ("revision", models.PositiveIntegerField(default=1)),
                ("reissued_at", models.DateTimeField(blank=True, null=True)),
                ("redacted_through", models.DateTimeField()),
                ("files", models.JSONField(default=list)),
                (
                    "benchmark",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="export",
                        to="benchmarks.benchmark",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at", "-id"],
            },
        ),
    ]
