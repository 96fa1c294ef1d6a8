from typing import Any

from django.db import migrations

from claims.giveaways import find_giveaways


def keep_hidden_gold_secret(apps: Any, schema_editor: Any) -> None:
    """Hold back the scores that nobody has seen, and withhold the details that tell the gold."""
    alias = schema_editor.connection.alias
    hidden = apps.get_model("testsets", "TestSet").objects.using(alias).filter(hidden_gold=True)
    hidden.filter(hold_scores=False, runs=None).update(hold_scores=None)
    for test_set in hidden:
        items = list(test_set.items.all())
        labels = [item.gold["label"] for item in items]
        giveaways = find_giveaways([item.context for item in items], labels)
        for item in items:
            if giveaways.withheld_from(item.context):
                item.gold["context"] = item.context
                item.context = giveaways.public(item.context)
                item.save(update_fields=["gold", "context"])


class Migration(migrations.Migration):
    dependencies = [("testsets", "0004_secret_by_default")]

    operations = [migrations.RunPython(keep_hidden_gold_secret, migrations.RunPython.noop)]
