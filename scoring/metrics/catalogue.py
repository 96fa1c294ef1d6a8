"""The scorecard's figures by what they need of a test set and a run."""

from scoring.scorecard import figures
from scoring.scorecard.figures import FIGURES, TableFigure


def _in_group(group: str) -> list[str]:
    return [name for name, figure in FIGURES.items() if figure.group == group]


METRICS = tuple(FIGURES)
TITLES = {name: figure.title for name, figure in FIGURES.items()}
GROUPS = {
    figure.group: {name: TITLES[name] for name in _in_group(figure.group)}
    for figure in FIGURES.values()
}
VERDICTS = [name for name, figure in FIGURES.items() if isinstance(figure, TableFigure)]
JUDGED = [name for name, figure in FIGURES.items() if figure.graded]
AVERITEC = [name for name in _in_group(figures.AVERITEC) if name not in JUDGED]
EV2R = [name for name in _in_group(figures.AVERITEC) if name in JUDGED]
RETRIEVAL = _in_group(figures.EVIDENCE)
OVERLAP = ["bleu_4", "rouge_1", "rouge_2", "rouge_l"]
HOTSPOTS = _in_group(figures.HOTSPOTS)
