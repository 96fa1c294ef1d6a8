import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("claims", "0011_clear_free_pages"),
    ]

    operations = [
        migrations.CreateModel(
            name="Baseline",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("model", models.CharField(help_text="Its name at the endpoint.", max_length=200)),
                (
                    "provider",
                    models.CharField(
                        default="OPENAI",
                        help_text="With OPENAI, the worker calls its OPENAI_BASE_URL with its OPENAI_API_KEY. Any other name stands for its own pair of environment variables.",
                        max_length=40,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Z][A-Z0-9_]*\\Z", "Use capitals, digits and underscores."
                            )
                        ],
                    ),
                ),
                (
                    "daily_budget",
                    models.CharField(
                        default="calls=100",
                        help_text="For each UTC day, such as calls=100, tokens=200000 or cost=0.50 in US dollars. Separate several with commas.",
                        max_length=100,
                    ),
                ),
                (
                    "params",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text='More fields for each request, as JSON, such as {"max_tokens": 2000}.',
                        verbose_name="request fields",
                    ),
                ),
                (
                    "active",
                    models.BooleanField(default=True, help_text="Only active models are asked."),
                ),
                ("error", models.TextField(blank=True, editable=False)),
                ("rests_until", models.DateTimeField(editable=False, null=True)),
                (
                    "agent",
                    models.OneToOneField(
                        editable=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="claims.agent",
                    ),
                ),
            ],
            options={
                "verbose_name": "baseline model",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("answered", models.BooleanField(default=False)),
                ("tokens", models.BigIntegerField(null=True)),
                ("cost", models.FloatField(null=True)),
                (
                    "baseline",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="calls",
                        to="baselines.baseline",
                    ),
                ),
                (
                    "claim",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="claims.claim",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "indexes": [
                    models.Index(
                        fields=["baseline", "made_at"], name="baselines_c_baselin_7cf735_idx"
                    )
                ],
            },
        ),
    ]
