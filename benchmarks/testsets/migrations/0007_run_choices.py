from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("testsets", "0006_was_public"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="choices",
            field=models.JSONField(blank=True, default=dict),
        ),
    ]
