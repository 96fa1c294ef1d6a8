from collections import Counter
from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def record_escrows(apps: Any, schema_editor: Any) -> None:
    """A final benchmark's escrow is the commonest time for which its responses were sealed."""
    database = schema_editor.connection.alias
    responses = apps.get_model("claims", "Response").objects.using(database)
    benchmarks = apps.get_model("benchmarks", "Benchmark").objects.using(database)
    for benchmark in benchmarks.exclude(finalised_at=None):
        made = responses.filter(
            claim__nominations__benchmark=benchmark,
            created_at__range=(benchmark.opens_at, benchmark.closes_at),
        )
        windows = benchmark.acceptances.exclude(answer_by=None).values("answer_by")
        times = made.exclude(released_at__in=windows).values_list("created_at", "released_at")
        spans = Counter(released - created for created, released in times.order_by()[:1_000])
        if spans:
            benchmarks.filter(pk=benchmark.pk).update(final_escrow=spans.most_common(1)[0][0])


class Migration(migrations.Migration):
    dependencies = [
        ("benchmarks", "0008_references_by_claim"),
        ("claims", "0011_clear_free_pages"),
    ]

    operations = [
        migrations.CreateModel(
            name="RefereesVerdict",
            fields=[
                (
                    "claim",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="referees_verdict",
                        serialize=False,
                        to="claims.claim",
                    ),
                ),
                ("status", models.CharField(db_index=True, max_length=20)),
                ("truthiness", models.FloatField(null=True)),
                ("referee_count", models.IntegerField()),
                ("released_at", models.DateTimeField(db_index=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="benchmark",
            name="final_escrow",
            field=models.DurationField(editable=False, null=True),
        ),
        migrations.RunPython(record_escrows, migrations.RunPython.noop),
    ]
