"""Accuracy boards become named columns. Those of release 1.1.0 keep every figure and rank."""

import io
import json
from typing import Any

import numpy as np
from django.db import migrations, models

ENDS = ("", "_low", "_high")
STANDINGS = np.dtype(
    [
        *((name, "<i4") for name in ("agent", "organisation", "rank")),
        *((name + end, "<f8") for name in ("overall", "accuracy") for end in ENDS),
        ("claims", "<i4"),
        ("judged", "<i4"),
        ("coverage", "<f8"),
        ("provisional", "?"),
    ]
)
ABOUT = ("judged", "unverifiable", "constant", *(f"constant_accuracy{end}" for end in ENDS))


def name_the_columns(apps: Any, schema_editor: Any) -> None:
    """Write format 1 of `scoring.scorecard.board`. What was called accuracy is now closeness."""
    database = schema_editor.connection.alias
    boards = apps.get_model("benchmarks", "AccuracyBoard").objects.using(database)
    for pk in list(boards.values_list("pk", flat=True)):
        board = boards.get(pk=pk)
        standings = np.frombuffer(board.packed_standings, STANDINGS)
        columns = {name: standings[name] for name in STANDINGS.names or ()}
        columns |= {f"closeness{end}": standings[f"accuracy{end}"] for end in ENDS}
        about = {name: getattr(board, name) for name in ("claims", *ABOUT)}
        about |= {"format": 1, "headline": "closeness"}
        if board.constant is not None:
            about["constant_verdict"] = {0: "false", 1: "true"}.get(board.constant, "partial")
        fields = np.dtype([(name, column.dtype) for name, column in columns.items()])
        np.savez(
            stored := io.BytesIO(),
            about=np.frombuffer(json.dumps(about).encode(), np.uint8),
            rows=np.rec.fromarrays(list(columns.values()), dtype=fields),
            confusion=np.zeros((len(standings), 0, 1)),
        )
        boards.filter(pk=pk).update(scorecard=stored.getvalue())


class Migration(migrations.Migration):
    dependencies = [("benchmarks", "0005_shared_refereeing")]

    operations = [
        migrations.RemoveConstraint("accuracyboard", "one_board_a_filter"),
        migrations.AddField("accuracyboard", "month", models.CharField(blank=True, max_length=7)),
        migrations.AddField(
            "accuracyboard", "scorecard", models.BinaryField(default=b""), preserve_default=False
        ),
        migrations.AddConstraint(
            "accuracyboard",
            models.UniqueConstraint(
                *map(models.F, ("board", "tag", "language", "month")), name="one_board_a_slice"
            ),
        ),
        migrations.RunPython(name_the_columns),
    ]
