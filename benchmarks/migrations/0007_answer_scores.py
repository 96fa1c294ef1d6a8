import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("benchmarks", "0006_scorecards"),
        ("claims", "0010_first_version"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ScoringProgress",
            fields=[
                (
                    "benchmark",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="scoring_progress",
                        serialize=False,
                        to="benchmarks.benchmark",
                    ),
                ),
                ("inputs", models.CharField(blank=True, max_length=64)),
                ("as_of", models.DateTimeField(null=True)),
                ("failed_at", models.DateTimeField(null=True)),
                ("failure", models.TextField(blank=True)),
            ],
        ),
        migrations.RemoveField(
            model_name="accuracyboard",
            name="constant",
        ),
        migrations.RemoveField(
            model_name="accuracyboard",
            name="constant_accuracy",
        ),
        migrations.RemoveField(
            model_name="accuracyboard",
            name="constant_accuracy_high",
        ),
        migrations.RemoveField(
            model_name="accuracyboard",
            name="constant_accuracy_low",
        ),
        migrations.RemoveField(
            model_name="accuracyboard",
            name="judged",
        ),
        migrations.RemoveField(
            model_name="accuracyboard",
            name="packed_standings",
        ),
        migrations.RemoveField(
            model_name="accuracyboard",
            name="unverifiable",
        ),
        migrations.CreateModel(
            name="AnswerScore",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField()),
                ("released_at", models.DateTimeField(db_index=True)),
                ("redacted", models.BooleanField(default=False)),
                ("evidence_count", models.IntegerField(default=0)),
                ("judge", models.CharField(blank=True, max_length=200)),
                ("scores", models.JSONField()),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="claims.agent",
                    ),
                ),
                (
                    "answered_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="claims.agent",
                    ),
                ),
                (
                    "benchmark",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="answer_scores",
                        to="benchmarks.benchmark",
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
                (
                    "entered_by",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "organisation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="claims.organisation",
                    ),
                ),
                (
                    "reference",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="benchmarks.reference",
                    ),
                ),
                (
                    "response",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="claims.response",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
