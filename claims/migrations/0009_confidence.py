from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("claims", "0008_origin_and_licence"),
    ]

    operations = [
        migrations.AddField(
            model_name="response",
            name="confidence",
            field=models.FloatField(blank=True, null=True),
        ),
    ]
