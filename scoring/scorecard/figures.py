"""Every figure, in the order of reports. One added here is in every command, board and export.

A `TableFigure` is a function of the confusion table. A `MeanFigure` is the mean of a score that
each answer earns. Neither says anything of samples or intervals, which the core supplies.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from importlib.metadata import entry_points

import numpy as np

from claims.formats.verdicts import SUPPORTED
from scoring.arrays import GRID, Floats
from scoring.scorecard.classes import FALSE, NO_VERDICT, TRUE, UNVERIFIABLE
from scoring.scorecard.confusion import Confusion, share
from scoring.scorecard.sample import Answers, References

DEFAULT_HEADLINE = "f1_macro"
DEPTHS = (1, 2, 3, 5)  # of ranked evidence
VERDICTS, AVERITEC, EVIDENCE, EXPLANATIONS = "Verdicts", "AVeriTeC", "Evidence", "Explanations"
HOTSPOTS, CALIBRATION, EFFORT, PLUG_INS = "Hotspots", "Calibration", "Effort", "Plug-ins"
LOOKING_UP, SPEED = "Looking up", "Speed"
# Each is loaded only when a run is scored, since it may import `factbench.metrics` itself.
PLUGINS = {entry.name: entry for entry in entry_points(group="factbench.metrics")}

# For each answer, its score and how much that counts. A score that does not apply is NaN.
Scorer = Callable[[Answers, References], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    group: str
    _: KW_ONLY
    meaning: str = ""
    higher_is_better: bool = True
    least: float = 0.0
    most: float = 1.0
    form: str = "{:.3f}"
    prominent: bool = False  # whether a table with little room shows it
    beside_rank: bool = False  # whether no board may show a rank without it
    graded: bool = False  # whether it depends on which judge graded the answers
    ranks: bool = True  # whether it may be a headline, if higher is better

    def text(self, value: float | None) -> str:
        if value is None or np.isnan(value):
            return "–"
        return self.form.format(value).replace("-", "−")


@dataclass(frozen=True, kw_only=True)
class TableFigure(Figure):
    formula: Callable[[Confusion], Floats]


@dataclass(frozen=True, kw_only=True)
class MeanFigure(Figure):
    scorer: Scorer | None = None  # if it is not the answers' own score of the same name
    needs: tuple[str, ...] = ()  # the answers' own scores that `scorer` reads
    expected: Scorer | None = None  # what to expect of an answer before its claim is judged
    needs_reference: bool = True  # if not, every answer has its score, and none is estimated

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.needs if self.scorer else (self.name,)

    def applies_to(self, answers: Answers) -> bool:
        return all(name in answers.scores for name in self.inputs)

    def scores(self, answers: Answers, references: References) -> tuple[Floats, Floats]:
        if self.scorer:
            return self.scorer(answers, references)
        return answers.scores[self.name], np.ones(len(answers))


@dataclass(frozen=True, kw_only=True)
class HeadlineFigure(Figure):
    """The scorecard's headline, on the claims where an answer has none of some faults.

    Each agent is then left with claims of its own, so two agents cannot be compared on it.
    """

    without: tuple[str, ...]  # the answers' own scores that are 1 for a fault


def _f1_of_true(table: Confusion) -> Floats:
    return table.mean_over_classes(table.f1, among=np.isin(table.classes.names, [TRUE, SUPPORTED]))


def _closeness(answers: Answers, references: References) -> tuple[Floats, Floats]:
    return 1 - np.abs(answers.rating - references.rating[answers.claim]), np.ones(len(answers))


def _expected_closeness(answers: Answers, references: References) -> tuple[Floats, Floats]:
    """Return each answer's closeness under the forecast, and the chance that it has one at all.

    Closeness is linear in the rating between two points of the grid, so it is worked out at those
    points and interpolated. An unverifiable claim has no closeness.
    """
    assert references.forecast
    at_grid = (references.forecast.ratings @ (1 - np.abs(GRID[:, None] - GRID))).ravel()
    position = answers.rating * (len(GRID) - 1)
    cell = np.fmin(position, len(GRID) - 2).astype(np.int64)
    below = answers.claim * len(GRID) + cell
    expected = at_grid[below] + (position - cell) * (at_grid[below + 1] - at_grid[below])
    verifiable = 1 - references.forecast.classes @ references.classes.of_kind(UNVERIFIABLE)
    return expected, verifiable[answers.claim]


def _is_right(answers: Answers, references: References) -> Floats:
    return (answers.verdict == references.verdict[answers.claim]).astype(float)


def _brier(answers: Answers, references: References) -> tuple[Floats, Floats]:
    error = answers.scores["confidence"] - _is_right(answers, references)
    return error**2, (answers.verdict != NO_VERDICT).astype(float)


def _hcpi(answers: Answers, references: References) -> tuple[Floats, Floats]:
    return answers.scores["credit"], answers.scores["weight"]


def _hcpi_effort(answers: Answers, references: References) -> tuple[Floats, Floats]:
    """Weighted accuracy × (1 − ½ Σ |share of effort − share of weight|)."""

    def shares(amounts: Floats) -> Floats:
        return share(amounts, answers.sum_by_agent(np.nan_to_num(amounts))[answers.agent])

    weight = answers.scores["weight"]
    gaps = np.abs(shares(answers.scores["effort"]) - shares(weight))
    alignment = 1 - answers.sum_by_agent(gaps) / 2
    return _is_right(answers, references) * alignment[answers.agent], weight


def _effort(name: str, title: str, form: str) -> MeanFigure:
    return MeanFigure(
        name,
        title,
        EFFORT,
        meaning="The mean over the answers that state it.",
        higher_is_better=False,
        most=np.inf,
        form=form,
        prominent=True,
        needs_reference=False,
    )


def _citing(name: str, title: str, what: str, *, beside_rank: bool = False) -> MeanFigure:
    meaning = f"The share of its answers that cite {what}."
    return MeanFigure(
        name,
        title,
        LOOKING_UP,
        meaning=meaning,
        higher_is_better=False,
        form="{:.1%}",
        beside_rank=beside_rank,
    )


LOOKUPS = ("looked_up", "cites_publisher", "cites_later")
_BUILT_IN = (
    TableFigure(
        "f1_macro",
        "Macro F1",
        VERDICTS,
        meaning="The mean F1 of the classes that the references use. A skipped claim is missed.",
        prominent=True,
        formula=lambda table: table.mean_over_classes(table.f1),
    ),
    TableFigure(
        "accuracy",
        "Accuracy",
        VERDICTS,
        meaning="Right verdicts, as a share of all the claims.",
        prominent=True,
        formula=lambda table: share(table.right.sum(axis=-1), table.real.sum(axis=-1)),
    ),
    TableFigure(
        "accuracy_answered",
        "Accuracy if answered",
        VERDICTS,
        meaning="Right verdicts, as a share of the claims that it answered.",
        formula=lambda table: share(table.right.sum(axis=-1), table.called.sum(axis=-1)),
    ),
    TableFigure(
        "precision_macro",
        "Macro precision",
        VERDICTS,
        meaning="How often a verdict is right when it is given, averaged over the classes.",
        formula=lambda table: table.mean_over_classes(table.precision),
    ),
    TableFigure(
        "recall_macro",
        "Macro recall",
        VERDICTS,
        meaning="The share of a class's claims that it gets right, averaged over the classes.",
        formula=lambda table: table.mean_over_classes(table.recall),
    ),
    TableFigure(
        "f1_true",
        "F1 of true claims",
        VERDICTS,
        meaning="The F1 of the true claims alone.",
        formula=_f1_of_true,
    ),
    TableFigure(
        "false_alarm",
        "False alarms",
        VERDICTS,
        meaning="The share of true claims that it called false.",
        higher_is_better=False,
        prominent=True,
        formula=lambda table: table.share_called(reference=TRUE, answer=FALSE),
    ),
    TableFigure(
        "false_pass",
        "False passes",
        VERDICTS,
        meaning="The share of false claims that it called true.",
        higher_is_better=False,
        prominent=True,
        formula=lambda table: table.share_called(reference=FALSE, answer=TRUE),
    ),
    MeanFigure(
        "closeness",
        "Closeness",
        VERDICTS,
        meaning="The mean of 1 − |rating − reference|, over the claims that both rated.",
        scorer=_closeness,
        expected=_expected_closeness,
    ),
    MeanFigure("fever_score", "FEVER score", VERDICTS, prominent=True),
    MeanFigure("averitec_score", "AVeriTeC score", AVERITEC, prominent=True),
    MeanFigure("question_score", "Q only", AVERITEC),
    MeanFigure("question_answer_score", "Q + A", AVERITEC),
    MeanFigure("averitec_ev2r_score", "AVeriTeC (Ev2R)", AVERITEC, prominent=True, graded=True),
    MeanFigure("ev2r_recall", "Ev2R recall", AVERITEC, graded=True),
    *(MeanFigure(f"recall_at_{k}", f"R@{k}", EVIDENCE, prominent=k == DEPTHS[-1]) for k in DEPTHS),
    *(MeanFigure(f"hit_at_{k}", f"Hit@{k}", EVIDENCE) for k in DEPTHS),
    MeanFigure("bleu_4", "BLEU-4", EXPLANATIONS),
    MeanFigure("rouge_1", "ROUGE-1", EXPLANATIONS),
    MeanFigure("rouge_2", "ROUGE-2", EXPLANATIONS),
    MeanFigure("rouge_l", "ROUGE-L", EXPLANATIONS, prominent=True),
    MeanFigure("bertscore", "BERTScore", EXPLANATIONS, prominent=True),
    MeanFigure("ecs", "ECS", EXPLANATIONS, prominent=True, graded=True),
    MeanFigure("ecs_reasoning", "ECS (reasoning)", EXPLANATIONS, graded=True),
    MeanFigure(
        "hcpi",
        "HCPI",
        HOTSPOTS,
        least=-2.0,
        prominent=True,
        graded=True,
        scorer=_hcpi,
        needs=("credit", "weight"),
    ),
    MeanFigure(
        "hcpi_effort", "HCPI (effort)", HOTSPOTS, scorer=_hcpi_effort, needs=("effort", "weight")
    ),
    MeanFigure(
        "brier",
        "Brier score",
        CALIBRATION,
        meaning="The mean of (confidence − right)², over the answers that state a confidence.",
        higher_is_better=False,
        prominent=True,
        scorer=_brier,
        needs=("confidence",),
    ),
    _citing("looked_up", "Looked up", "the claim's own fact-check", beside_rank=True),
    _citing("cites_publisher", "Cites the publisher", "any page of that fact-check's publisher"),
    _citing("cites_later", "Cites later evidence", "evidence dated after the claim"),
    HeadlineFigure(
        "without_lookups",
        "Headline without those",
        LOOKING_UP,
        meaning="The headline, less the claims on which its answer cites any of those.",
        ranks=False,
        without=LOOKUPS,
    ),
    MeanFigure(
        "hours_ahead",
        "Hours ahead",
        SPEED,
        meaning="The mean time from its answer to the fact-check's publication.",
        most=np.inf,
        form="{:,.1f}",
        needs_reference=False,
        beside_rank=True,
        ranks=False,
    ),
    _effort("cost", "$ a claim", "{:,.4f}"),
    _effort("tokens", "Tokens a claim", "{:,.0f}"),
    _effort("seconds", "Seconds a claim", "{:,.2f}"),
)
BUILT_IN = {figure.name: figure for figure in _BUILT_IN}
FIGURES: dict[str, Figure] = BUILT_IN | {
    name: MeanFigure(name, name.replace("_", " ").capitalize(), PLUG_INS)
    for name in sorted(PLUGINS.keys() - BUILT_IN.keys())
}


def headlines() -> dict[str, str]:
    """The titles of the figures that can rank a board, by name."""
    ranking = (figure for figure in FIGURES.values() if figure.ranks and figure.higher_is_better)
    return {figure.name: figure.title for figure in ranking}
