"""Score each claim. A result is a flat JSON object, and every metric follows from the results."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import date
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from claims.drafts import EFFORT, REACH
from claims.errors import InputError
from claims.formats.citations import citations_in
from claims.formats.columns import log
from claims.formats.free_text import read_free_verdict
from claims.formats.items import Evidence, GoldItem, Prediction
from claims.formats.problems import quoted
from claims.formats.verdicts import (
    NOT_SUPPORTED,
    REFUTED,
    SUPPORTED,
    TRENDFACT_NUMBERS,
    class_name,
    folded_class,
    truthiness_of,
)
from scoring.metrics import averitec
from scoring.metrics.catalogue import AVERITEC, EV2R, METRICS, RETRIEVAL
from scoring.metrics.hotspot import hotspot_credit, hotspot_weights
from scoring.metrics.judges import Case, Judge
from scoring.metrics.local_models import bert_scores, model_for
from scoring.metrics.lookups import lookup_scores
from scoring.metrics.matching import is_answer
from scoring.metrics.meteor import Meteor
from scoring.metrics.overlap import text_overlap, variants_for
from scoring.metrics.progress import progress
from scoring.metrics.retrieval import proves, retrieval_scores

Result = dict[str, Any]
ClaimMetric = Callable[[GoldItem, Prediction], float | None]

NUMBERED = re.compile(r"(?:label)?_?-?\d+(?:\.\d+)?")
RESULT_NAMES = {
    "run", "index", "gold", "verdict", "status", "correct", "judge", "weight", "credit",
    "reference", "rating", "confidence", "effort", "effort_share", "ev2r_ungraded",
    *EFFORT, *METRICS,
}  # fmt: skip
NO_VERDICTS = "the predictions have no verdicts"
FILE_GRADES = "grades in the file"
SENTENCE_WORDS = 4
FEW_ANSWERS = 3  # so many may all hedge by chance


class Row(NamedTuple):
    result: Result
    item: GoldItem
    answer: Prediction


class Sheet:
    """The per-claim results of one run. Each `add_` fills the columns that it has inputs for."""

    def __init__(self, gold: Sequence[GoldItem], answers: Sequence[Prediction | None]) -> None:
        self.results: list[Result] = [
            {"index": index, "id": item.id, "claim": item.claim, "gold": class_name(item.label)}
            for index, item in enumerate(gold)
        ]
        self.gold = gold
        self.answers = [answer or Prediction() for answer in answers]
        self.rows = [Row(*row) for row in zip(self.results, gold, self.answers, strict=True)]
        self.lacking: dict[str, str] = {}  # why a metric that was asked for has no score

    def add_verdicts(self, labels: Collection[str] = ()) -> None:
        """Read each answer as one of the claims' labels, or of the test set's other `labels`."""
        if all(answer.verdict is None for answer in self.answers):
            return
        classes = {result["gold"] for result in self.results} | set(map(class_name, labels))
        for result, item, answer in self.rows:
            written = (answer.verdict or "").strip()
            verdict = read_verdict(written, classes, item.numbered, item.label_names)
            if verdict:
                status = "answered"
            elif written:
                status = "unreadable"
            else:
                status = "missing"
            result.update(verdict=verdict, status=status, correct=verdict == result["gold"])
        check_classes(
            [answer.verdict for answer in self.answers if answer.verdict],
            [result["verdict"] for result in self.results],
            classes,
        )
        self._add_truthiness("reference", "gold", [item.truthiness for item in self.gold])
        self._add_truthiness("rating", "verdict", [answer.truthiness for answer in self.answers])

    def _add_truthiness(self, key: str, class_key: str, stated: Sequence[float | None]) -> None:
        values = truthiness_of([result[class_key] for result in self.results], stated)
        for result, value in zip(self.results, values, strict=True):
            result[key] = value

    def add_retrieval(self, rankings: Sequence[Prediction | None]) -> None:
        if all(ranking is None or ranking.evidence is None for ranking in rankings):
            return
        wanted = [passage for item in self.gold for passage in item.evidence]
        given = [passage for ranking in rankings if ranking for passage in ranking.evidence or ()]
        if wanted and given and not _can_match(wanted, given):
            reason = "the test set names its evidence by id or address, and the predictions do not"
            self.lacking |= dict.fromkeys([*RETRIEVAL, "fever_score"], reason)
            return
        has_proofs = any(item.proofs for item in self.gold)
        for result, item, ranking in zip(self.results, self.gold, rankings, strict=True):
            ranked = (ranking and ranking.evidence) or ()
            result.update(retrieval_scores(item.evidence, ranked))
            if has_proofs and "correct" in result:
                result["fever_score"] = float(result["correct"] and proves(item.proofs, ranked))

    def add_lookups(self, rankings: Sequence[Prediction | None]) -> None:
        """Score what the answers cite. A run that cites no address or date has no such scores."""
        found = [ranking or Prediction() for ranking in rankings]
        cited = [
            (*answer.citations, *ranking.citations, *citations_in(answer.explanation))
            for answer, ranking in zip(self.answers, found, strict=True)
        ]
        if not any(cited):
            return
        for (result, item, answer), ranking, citations in zip(self.rows, found, cited, strict=True):
            if is_answer(answer) or is_answer(ranking):
                day = date.fromisoformat(item.claimed_on) if item.claimed_on else None
                result |= lookup_scores(citations, review_urls=[item.review_url], claimed_on=day)

    def add_averitec(self) -> None:
        """Score the questions and answers. An answer with none scores 0, as in the task."""
        if not (rows := [row for row in self.rows if row.item.questions]):
            return
        if not (any(answer.questions for answer in self.answers) or self._found_no_evidence()):
            self.lacking |= dict.fromkeys(AVERITEC, "the predictions have no questions and answers")
            return
        self.lacking["averitec_score"] = NO_VERDICTS
        meteor = Meteor()
        for result, item, answer in progress(rows, "AVeriTeC"):
            result.update(averitec.meteor_scores(item.questions, answer.questions, meteor))
            enough = result["question_answer_score"] > averitec.METEOR_THRESHOLD
            if "correct" in result:
                result["averitec_score"] = float(enough and result["correct"])

    def add_ev2r(self, judge: Judge) -> None:
        if not (ask := getattr(judge, "ask", None)):
            raise InputError("Ev2R needs a judge that is a chat model.")
        if not any(map(averitec.evidence_texts, self.gold)):
            return
        if not (any(map(averitec.evidence_texts, self.answers)) or self._found_no_evidence()):
            self.lacking |= dict.fromkeys(EV2R, "the predictions have no evidence in words")
            return
        self.lacking["averitec_ev2r_score"] = NO_VERDICTS
        asked, prompts = [], []
        for result, item, answer in self.rows:
            if reference := averitec.evidence_texts(item):
                result["ev2r_recall"] = 0.0
                if evidence := averitec.evidence_texts(answer):
                    material = {"claim": item.claim, "reference": reference, "evidence": evidence}
                    asked.append(result)
                    prompts.append((averitec.EV2R_TASK, material))
        for result, recall in zip(asked, ask(prompts, averitec.read_recall), strict=True):
            result.update(ev2r_recall=recall or 0.0, ev2r_ungraded=recall is None)
        for result in self.results:
            if "ev2r_recall" in result and "correct" in result:
                enough = result["ev2r_recall"] > averitec.RECALL_THRESHOLD
                result["averitec_ev2r_score"] = float(enough and result["correct"])

    def add_plugin(self, key: str, metric: ClaimMetric) -> None:
        """Score by a plug-in, which sees the label and the verdict under their standard names."""
        for result, item, answer in self.rows:
            gold = replace(item, label=result["gold"])
            score = metric(gold, replace(answer, verdict=result.get("verdict")))
            if score is not None:
                if not isinstance(score, Real | np.bool_) or not 0 <= float(score) <= 1:
                    raise InputError(f"The plug-in {key} must give None or a number from 0 to 1.")
                result[key] = float(score)

    def add_overlap(self) -> list[str]:
        """Score BLEU and ROUGE, and return the variants of them that were used."""
        rows = self._explained()
        variants = variants_for([item.explanation for _, item, _ in rows])
        steps = zip(progress(rows, "Overlap"), variants, strict=True)
        for (result, item, answer), variant in steps:
            result.update(text_overlap(item.explanation, answer.explanation, variant)._asdict())
        return sorted(set(variants))

    def add_bertscore(self, choice: bool | str) -> str | None:
        """Score BERTScore, and return the model that was used, if any was."""
        if not (rows := self._explained()):
            return None
        references = [item.explanation for _, item, _ in rows]
        model = choice if isinstance(choice, str) else model_for(references)
        scores = bert_scores(references, [answer.explanation for *_, answer in rows], model)
        for (result, *_), score in zip(rows, scores, strict=True):
            result["bertscore"] = score.f1
        return model

    def add_file_grades(self) -> None:
        """Take the run's own grades. A missing one earns 0, so leaving it out never helps."""
        if any(answer.grade for answer in self.answers):
            for result, _, answer in self.rows:
                grade = None if result.get("status") == "missing" else answer.grade
                result.update(judge=FILE_GRADES, ecs=(grade or 0) / 5)

    def add_grades(self, judge: Judge) -> None:
        asked: list[tuple[Result, str, Case]] = []
        for result, item, answer in self._explained():
            result["ecs"] = 0.0
            if answer.explanation.strip():
                case = Case(
                    against="gold",
                    claim=item.claim,
                    reference=item.explanation,
                    explanation=answer.explanation,
                    verdict=result.get("verdict") or "",
                    gold_verdict=result["gold"],
                    reasoning=answer.reasoning,
                )
                asked.append((result, "ecs", case))
        reasons = any(answer.reasoning and answer.explanation for answer in self.answers)
        for result, item, answer in self.rows:
            result["judge"] = judge.name
            if reasons:
                result["ecs_reasoning"] = 0.0
            if answer.reasoning.strip() and answer.explanation.strip():
                case = Case(
                    against="reasoning",
                    claim=item.claim,
                    reference=answer.reasoning,
                    explanation=answer.explanation,
                )
                asked.append((result, "ecs_reasoning", case))
        grades = judge.grade([case for *_, case in asked]) if asked else []
        for (result, key, _), grade in zip(asked, grades, strict=True):
            result[key] = (grade or 0) / 5

    def add_hotspot(self) -> None:
        """Weigh each claim by its reach, and credit it for HCPI. Add verdicts and grades first."""
        if not any(item.reach for item in self.gold):
            return
        reach = np.array([[item.reach.get(name) for name in REACH] for item in self.gold], float)
        weights = hotspot_weights(counts=reach[:, :-1], influence=reach[:, -1])
        for result, weight in zip(self.results, weights.tolist(), strict=True):
            result["weight"] = weight
            if "ecs" in result and "correct" in result:
                result["credit"] = hotspot_credit(result["gold"], result["verdict"], result["ecs"])

    def add_effort(self) -> None:
        for result, _, answer in self.rows:
            stated = {name: getattr(answer, name) for name in ("confidence", *EFFORT)}
            result.update({name: value for name, value in stated.items() if value is not None})
        efforts = np.array([answer.effort or 0.0 for answer in self.answers], dtype=float)
        if efforts.any():
            scaled = efforts / efforts.max()
            shares = scaled / scaled.sum()
            for result, effort, share in zip(self.results, efforts, shares, strict=True):
                result.update(effort=float(effort), effort_share=float(share))

    def _found_no_evidence(self) -> bool:
        """Whether the run has a column of evidence, and the system left it empty."""
        given = [answer.evidence for answer in self.answers if answer.evidence is not None]
        return bool(given) and not any(given)

    def _explained(self) -> list[Row]:
        """The claims that have a gold explanation, if the run offers any of its own."""
        if not any(answer.explanation.strip() for answer in self.answers):
            return []
        return [row for row in self.rows if row.item.explanation.strip()]


def _can_match(wanted: Sequence[Evidence], given: Sequence[Evidence]) -> bool:
    """Whether the gold has texts, or the run has ids like the gold's.

    A bare value is held as both an id and a text, but a sentence is no id where ids have no spaces.
    """
    if any(passage.text for passage in wanted):
        return True
    ids = [passage.id for passage in given if passage.id]
    ids_have_spaces = any(" " in passage.id for passage in wanted)
    return any(ids_have_spaces or len(id_.split()) < SENTENCE_WORDS for id_ in ids)


def read_verdict(
    written: str, classes: Collection[str], numbered: bool, label_names: Sequence[str] = ()
) -> str | None:
    """Return an answer's class. `numbered` and `label_names` are as in `GoldItem`."""
    codes = TRENDFACT_NUMBERS if numbered else {str(n): name for n, name in enumerate(label_names)}
    code = class_name(written).removeprefix("label_") if len(written) < 10 else ""
    return codes.get(code) or read_free_verdict(written, classes)


def check_classes(
    written: Sequence[str], verdicts: Sequence[str | None], classes: Collection[str]
) -> None:
    """Refuse or warn of answers that could never be right, whatever the claim.

    Args:
        written: The answers as the system gave them.
        verdicts: The class that each was read as, if any.
        classes: The gold's labels.
    """
    said = Counter(filter(None, verdicts))
    numbered = any(all(map(NUMBERED.fullmatch, map(class_name, x))) for x in (written, classes))
    if written and numbered and said.keys().isdisjoint(classes):
        raise InputError(
            "The verdicts or labels are numbers whose meaning is not known. Write them as "
            "words, or say what they mean, as in --label 1=supported --label 0=refuted."
        )
    if len(written) > FEW_ANSWERS and not said:
        raise InputError(
            f"None of the {len(written):,} answers can be read as a verdict, such as "
            f"{quoted(written[0])}. Say what they mean with --label LABEL=VERDICT, or name the "
            "right column with --prediction-column verdict=COLUMN."
        )
    strays = {verdict: count for verdict, count in said.most_common() if verdict not in classes}
    unsaid = sorted(set(classes) - said.keys() - {NOT_SUPPORTED})
    unknown = [name for name in unsaid if not folded_class(name)]
    if unknown and (plain := [name for name in (SUPPORTED, REFUTED) if name in strays]):
        raise InputError(
            f"The run answers {plain[0]}, which is none of the test set's labels, and never "
            f"{unknown[0]}. If they are the same, add --label {plain[0]}={unknown[0]}"
        )
    if strays:
        log.warning(
            "These answers are none of the test set's labels (%s), so they count as wrong: %s. "
            "To say which label one means, add --label %s=LABEL.",
            ", ".join(sorted(classes)),
            ", ".join(f"{count:,} {verdict}" for verdict, count in strays.items()),
            next(iter(strays)),
        )
