import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("claims", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="AgentSkill",
            fields=[
                (
                    "agent",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="general_skill",
                        serialize=False,
                        to="claims.agent",
                    ),
                ),
                ("rating_count", models.IntegerField()),
                ("skill", models.FloatField(null=True)),
                ("skill_low", models.FloatField(null=True)),
                ("skill_high", models.FloatField(null=True)),
                ("bias", models.FloatField(null=True)),
                ("vote_skill", models.FloatField(null=True)),
                ("clone_group", models.IntegerField(null=True)),
                ("agreement", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="Publication",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("as_of", models.DateTimeField()),
                ("published_at", models.DateTimeField()),
                ("model_version", models.CharField(max_length=32)),
            ],
        ),
        migrations.CreateModel(
            name="ClaimConsensus",
            fields=[
                (
                    "claim",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="consensus",
                        serialize=False,
                        to="claims.claim",
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("not_yet_evaluated", "not_yet_evaluated"),
                            ("not_check_worthy", "not_check_worthy"),
                            ("true", "true"),
                            ("false", "false"),
                            ("partially_true", "partially_true"),
                            ("indeterminate", "indeterminate"),
                        ],
                        max_length=20,
                    ),
                ),
                ("truthiness", models.FloatField(null=True)),
                ("truthiness_low", models.FloatField(null=True)),
                ("truthiness_high", models.FloatField(null=True)),
                ("p_true", models.FloatField(null=True)),
                ("rating_count", models.IntegerField(default=0)),
                ("organisation_count", models.IntegerField(default=0)),
                ("disagreement", models.FloatField(null=True)),
                ("last_released_at", models.DateTimeField(null=True)),
                ("check_worthiness", models.FloatField(null=True)),
                ("importance", models.FloatField(null=True)),
                ("packed_posterior", models.BinaryField(default=b"")),
                ("packed_history", models.BinaryField(default=b"")),
                (
                    "duplicate_of",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="claims.claim",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["last_released_at"], name="scoring_cla_last_re_237008_idx"
                    ),
                    models.Index(fields=["disagreement"], name="scoring_cla_disagre_7c041f_idx"),
                    models.Index(
                        condition=models.Q(("duplicate_of__isnull", False)),
                        fields=["duplicate_of"],
                        name="consensus_duplicates",
                    ),
                ],
            },
        ),
    ]
