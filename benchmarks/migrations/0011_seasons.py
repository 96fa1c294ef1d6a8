import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("benchmarks", "0010_decision_report"),
    ]

    operations = [
        migrations.AddField(
            model_name="benchmark",
            name="first_season",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="benchmarks.benchmark",
            ),
        ),
        migrations.AddField(
            model_name="benchmark",
            name="previous_season",
            field=models.OneToOneField(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="next_season",
                to="benchmarks.benchmark",
            ),
        ),
        migrations.AddField(
            model_name="benchmark",
            name="repeats",
            field=models.BooleanField(
                default=False,
                help_text="As it closes, the next season opens with the same length, rules, referees, invitations, feeds and schedules. Untick this to make it the last.",
            ),
        ),
        migrations.AddField(
            model_name="benchmark",
            name="season",
            field=models.PositiveIntegerField(default=1, editable=False),
        ),
    ]
