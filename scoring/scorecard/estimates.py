"""Prediction-powered estimates of each agent's figures, from a weighted random sample.

Every figure is a function of totals over the claims, and each total is estimated as

    the judged claims' real scores + the other claims' expected scores + the correction
    correction = Σ over judged claims of (weight − 1) × (real score − expected score)

This is the difference estimator of survey sampling, and the estimator of Angelopoulos and others,
"Prediction-powered inference" (Science, 2023). A figure is linearised for its variance, which has
one part for the choice of claims and one for the sample. docs/scorecard.md gives the reasons.
"""

from scoring.arrays import Flags
from scoring.scorecard.figures import FIGURES, Figure, MeanFigure, TableFigure
from scoring.scorecard.intervals import Estimate, Influence
from scoring.scorecard.means import Means
from scoring.scorecard.sample import Answers, References, on_claims
from scoring.scorecard.tables import Tables


class Estimator:
    """Estimates any figure from one set of answers, and does the shared work once.

    Args:
        answers: every agent's answers. Those to claims that do not count are left out.
        references: the sample, with a forecast if there is a predictor.
        macro: the classes that macro figures average over, if not the usual ones.
    """

    def __init__(
        self, answers: Answers, references: References, macro: Flags | None = None
    ) -> None:
        self.answers, self.references = on_claims(answers, references, references.counted)
        self.macro = references.classes_that_count() if macro is None else macro
        self.tables = Tables(self.answers, self.references, self.macro)

    def figures(self) -> list[Figure]:
        """List the figures that can be estimated from these answers."""
        return [
            figure
            for figure in FIGURES.values()
            if isinstance(figure, TableFigure)
            or (isinstance(figure, MeanFigure) and figure.applies_to(self.answers))
        ]

    def estimate(self, figure: Figure) -> Estimate:
        if isinstance(figure, TableFigure):
            return self.tables.estimate(figure)
        assert isinstance(figure, MeanFigure)
        return Means(self.answers, self.references, figure).estimate()

    def influence(self, figure: Figure) -> Influence:
        """Work out how far each sampled claim moves the figure, for each agent.

        The result has an entry for every agent and sampled claim, so use it on a few agents only.
        """
        answers, references = on_claims(self.answers, self.references, self.references.sampled)
        if isinstance(figure, TableFigure):
            return Tables(answers, references, self.macro).influence(figure)
        assert isinstance(figure, MeanFigure)
        return Means(answers, references, figure).influence()
