"""Score a system against a test set, with no Django. docs/evaluation.md defines each metric.

>>> gold = [GoldItem(claim="Water is wet.", label="supported")]
>>> evaluate(gold, [Prediction(verdict="The claim is true.")]).report["accuracy"]
1.0
"""

from claims.errors import InputError
from claims.formats.gold import read_gold
from claims.formats.items import Evidence, GoldItem, Prediction
from claims.formats.predictions import read_predictions
from scoring.metrics.comparing import compare
from scoring.metrics.evaluation import Evaluation, evaluate
from scoring.metrics.hotspot import hotspot_weights
from scoring.metrics.judges import EndpointJudge, LocalJudge
from scoring.metrics.overlap import text_overlap

__all__ = [
    "EndpointJudge",
    "Evaluation",
    "Evidence",
    "GoldItem",
    "InputError",
    "LocalJudge",
    "Prediction",
    "compare",
    "evaluate",
    "hotspot_weights",
    "read_gold",
    "read_predictions",
    "text_overlap",
]
