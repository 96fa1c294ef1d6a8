import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("desk", "0007_lead_visitor"),
    ]

    operations = [
        migrations.AddField(
            model_name="feed",
            name="age_limit",
            field=models.PositiveIntegerField(
                default=30,
                help_text="In days. Items that were published longer ago are passed over.",
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(36500),
                ],
            ),
        ),
        migrations.AddField(
            model_name="feed",
            name="asked_to_wait_until",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="feed",
            name="language",
            field=models.CharField(
                blank=True,
                help_text="Such as en or pt-BR, for items that state none.",
                max_length=35,
            ),
        ),
        migrations.AddField(
            model_name="feed",
            name="licence",
            field=models.CharField(
                blank=True,
                help_text="What the publisher allows, such as CC-BY-4.0, for items that state no licence. Left blank, its rights are marked as reserved.",
                max_length=200,
            ),
        ),
    ]
