from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("joining", "0001_initial"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="application",
            name="collected_with",
        ),
    ]
