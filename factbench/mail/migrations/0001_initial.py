import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("claims", "0011_clear_free_pages"),
    ]

    operations = [
        migrations.CreateModel(
            name="Letter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("topic", models.CharField(max_length=64)),
                ("address", models.EmailField(max_length=254)),
                ("tried_at", models.DateTimeField(verbose_name="tried")),
                ("error", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["-tried_at", "id"],
                "default_permissions": ("view",),
                "constraints": [
                    models.UniqueConstraint(
                        models.F("topic"), models.F("address"), name="one_letter_a_topic"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="RefereeAddress",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "email",
                    models.EmailField(
                        blank=True,
                        help_text="Gets a daily note while drawn claims await this referee. Without a row here, the note goes to the address on its application. Leave it blank to send none.",
                        max_length=254,
                    ),
                ),
                (
                    "agent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="claims.agent",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "referee addresses",
                "ordering": ["id"],
            },
        ),
    ]
