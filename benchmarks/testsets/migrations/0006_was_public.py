from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("testsets", "0005_keep_hidden_gold_secret"),
    ]

    operations = [
        migrations.AddField(
            model_name="testset",
            name="was_public",
            field=models.BooleanField(default=False, editable=False),
        ),
    ]
