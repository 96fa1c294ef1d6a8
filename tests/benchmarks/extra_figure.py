"""A pytest plug-in that adds a figure before anything else loads, as an edit of its file would."""

from scoring.scorecard.classes import FALSE
from scoring.scorecard.figures import FIGURES, VERDICTS, TableFigure

FIGURES["hit_rate"] = TableFigure(
    "hit_rate",
    "Made-up hit rate",
    VERDICTS,
    formula=lambda table: table.share_called(reference=FALSE, answer=FALSE),
)
