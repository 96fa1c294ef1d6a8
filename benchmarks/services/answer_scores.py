"""Scores each judged answer's evidence and explanation, once. The slow worker runs this.

The published board says which answers count and which reference stands, so that those rules are
written only in the engine. The next refit takes the new scores into the board.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

import numpy as np
from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.lookups import GreaterThan
from django.utils import timezone

from benchmarks import accuracy
from benchmarks.judges import judge_named
from benchmarks.models import AnswerScore, Benchmark, Board, Reference, ScoringProgress
from claims import bulk
from claims.errors import InputError
from claims.formats.citations import citations_in, cited_evidence, review_urls
from claims.formats.items import Evidence
from claims.formats.verdicts import class_name
from claims.locks import exclusive, watermark, writing
from claims.models import Agent, Annotation, Claim, Response
from claims.models.ledger import stamp
from scoring.engine.audit.own_scores import GRADED
from scoring.engine.ledger import REPORTED
from scoring.engine.results import MODEL_VERSION
from scoring.metrics.judges import Case
from scoring.metrics.lookups import lookup_scores
from scoring.metrics.overlap import Overlap, text_overlap
from scoring.metrics.retrieval import retrieval_scores
from scoring.scorecard.classes import class_of
from scoring.scorecard.figures import FIGURES, MeanFigure, headlines
from scoring.scorecard.sample import Answers

AT_ONCE = 200  # answers, so that a stopped worker loses little
PAUSE = timedelta(minutes=10)  # after the judge has failed
GRACE = timedelta(days=1)  # how long past the referees' time a final board waits for scores
BEST_GRADE = 5
WITH_WORDS = ~Q(explanation="") | ~Q(evidence=[])

logger = logging.getLogger(__name__)

Scores = dict[str, float]


@dataclass(frozen=True)
class Answer:
    """An answer to score. One with no response stands for all who skipped the claim."""

    claim: UUID
    reference: UUID
    agent: int | None = None
    response: UUID | None = None
    evidence: tuple[UUID, ...] = ()  # its annotations, best first

    def version(self, judge: str) -> tuple[UUID, UUID | None, int]:
        """What this answer's scores depend on, so that it is scored again only when that changes.

        A judge does not read the evidence, so more evidence does not ask the judge again.
        """
        return self.reference, self.response, 0 if judge else len(self.evidence)


def score_answers() -> None:
    """Score what awaits it in every audited benchmark that is not final."""
    wanted = Benchmark.objects.unfinished().filter(_has_words_to_score())
    if not wanted.exists():
        return
    with exclusive("answer-scores", wait=False):
        for benchmark in wanted:
            _catch_up(benchmark)


def live_headlines() -> dict[str, str]:
    """The titles, by name, of the headlines that a live answer has the inputs for."""
    passages = [Evidence(id="any")]
    given = {*retrieval_scores(passages, passages), *Overlap._fields, *GRADED, *REPORTED}
    nobody = np.zeros(0, dtype=np.int64)
    scores = dict.fromkeys(given, np.zeros(0))
    answers = Answers.of(
        claim=nobody, agent=nobody, rating=np.zeros(0), agent_count=0, scores=scores
    )
    return {
        name: title
        for name, title in headlines().items()
        if not isinstance(figure := FIGURES[name], MeanFigure) or figure.applies_to(answers)
    }


def awaits_answer_scores(now: datetime) -> Q:
    """Build a filter for the closed benchmarks whose final board waits for the slow worker."""
    board = Board.objects.published().filter(
        kind=Board.Kind.TRUTH,
        benchmark=OuterRef("pk"),
        inputs=F("benchmark__scoring_progress__inputs"),
        benchmark__scoring_progress__as_of__gte=OuterRef("closes_at") + settings.FACTBENCH_ESCROW,
    )
    in_time = GreaterThan(F("closes_at") + F("judging"), now - settings.FACTBENCH_ESCROW - GRACE)
    return Q(_has_words_to_score()) & ~Exists(board) & Q(in_time)


def _has_words_to_score() -> Exists:
    references = Reference.objects.public().filter(benchmark=OuterRef("pk"))
    may_count = Q(drawn=True) | Q(published_at__isnull=False)  # its claim may be drawn too
    return Exists(references.filter(may_count, WITH_WORDS))


def _catch_up(benchmark: Benchmark) -> None:
    now = watermark()
    board = benchmark.boards.published().filter(kind=Board.Kind.TRUTH).first()
    if board is None or board.model_version != MODEL_VERSION:
        return
    progress, _ = ScoringProgress.objects.get_or_create(benchmark=benchmark)
    if _has_news(progress, board, now):
        answers = _judged_answers(board, now)
        waiting = _unscored(benchmark, answers, judge="")
        for some in bulk.batches(waiting, AT_ONCE):
            _store(benchmark, some, _plain_scores(benchmark, some), judge="")
        ungraded = _unscored(benchmark, answers, benchmark.judge) if benchmark.judge else []
        if ungraded:
            _grade(benchmark, ungraded, progress)
        if waiting or ungraded:
            return  # the board that holds these scores is still to come
    progress.inputs, progress.as_of = board.inputs, now
    progress.failed_at, progress.failure = None, ""
    progress.save()


def _has_news(progress: ScoringProgress, board: Board, now: datetime) -> bool:
    if progress.inputs != board.inputs:
        return True
    evidence = Annotation.objects.public(now).filter(category="veracity")
    return evidence.filter(released_at__gt=progress.as_of).exists()


def _judged_answers(board: Board, now: datetime) -> list[Answer]:
    """The answers that the board counts on claims for which a referee has given words."""
    references = board.benchmark.references.public(now)
    judged = accuracy.judged_claims(board)
    # A row may be about any version of its claim, and the board names the one that stands.
    firsts = Claim.objects.values_list("id", "first_version")
    first = dict(bulk.among(firsts, "id", [one.claim for one in judged]))
    about = "claim__first_version"
    worded = set(references.filter(WITH_WORDS).values_list(about, flat=True))
    reference_ids = {
        (claim, at): id_ for id_, claim, at in references.values_list("id", about, "created_at")
    }

    def rows_of(rows: QuerySet[Any]) -> Iterator[tuple[UUID, UUID, int, datetime]]:
        columns = rows.order_by("created_at", "id").values_list("id", about, "agent", "created_at")
        return bulk.among(columns, about, worded)

    responses = rows_of(Response.objects.public(now).exclude(verdict=""))
    response_ids = {(claim, agent, at): id_ for id_, claim, agent, at in responses}
    annotations = rows_of(Annotation.objects.public(now).filter(category="veracity"))
    evidence = defaultdict(list)
    for id_, claim, agent, at in annotations:
        evidence[claim, agent].append((at, id_))

    answers = []
    for one in judged:
        if (claim := first[one.claim]) not in worded:
            continue
        reference = reference_ids[claim, one.judged_at]
        answers.append(Answer(one.claim, reference))
        for agent, made_at in one.answered_at.items():
            in_time = tuple(id_ for at, id_ in evidence[claim, agent] if at < one.answer_by)
            response = response_ids[claim, agent, made_at]
            answers.append(
                Answer(one.claim, reference, agent=agent, response=response, evidence=in_time)
            )
    return answers


def _unscored(benchmark: Benchmark, answers: Sequence[Answer], judge: str) -> list[Answer]:
    """Keep the answers that have no up-to-date scores from this judge, or from none if it is blank.

    Skipped claims come last, since a board takes up a claim's scores with that row.
    """
    rows = benchmark.answer_scores.filter(judge=judge).order_by("created_at")
    if not judge:  # any referee's later evidence may name a fact-check that an answer cites
        later = benchmark.references.public().filter(
            claim__first_version=OuterRef("claim__first_version"),
            released_at__gt=OuterRef("created_at"),
        )
        rows = rows.exclude(Exists(later.exclude(evidence=[])))
    standing: dict[tuple[UUID, int | None], tuple[object, ...]] = {
        (claim, agent): tuple(version)
        for claim, agent, *version in rows.values_list(
            "claim", "answered_by", "reference", "response", "evidence_count"
        )
    }
    waiting = [one for one in answers if standing.get((one.claim, one.agent)) != one.version(judge)]
    return sorted(waiting, key=lambda answer: answer.agent is None)


def _plain_scores(benchmark: Benchmark, answers: Sequence[Answer]) -> list[Scores]:
    """Work out the scores that need no judge.

    An answer has only the scores of what it gave. A skipped claim has all that apply, at 0.
    """
    references = Reference.objects.select_related("claim").in_bulk(
        {answer.reference for answer in answers}
    )
    reviews = _review_urls(benchmark, {answer.claim for answer in answers})
    explanations = _explanations(answers)
    annotations = Annotation.objects.in_bulk([id_ for one in answers for id_ in one.evidence])
    results = []
    for answer, explanation in zip(answers, explanations, strict=True):
        reference, is_skip = references[answer.reference], answer.response is None
        pieces = [annotations[id_].data for id_ in answer.evidence]
        cited, citations = cited_evidence(pieces), citations_in([*pieces, explanation])
        scores: Scores = {}
        if cited or is_skip:
            scores |= retrieval_scores(cited_evidence(reference.evidence), cited)
        if reference.explanation.strip() and (explanation or is_skip):
            scores |= text_overlap(reference.explanation, explanation)._asdict()
        if citations or is_skip:
            claim = reference.claim
            urls = reviews[claim.first_version_id]
            scores |= lookup_scores(citations, review_urls=urls, claimed_on=claim.claimed_on)
        results.append(scores)
    return results


def _review_urls(benchmark: Benchmark, claims: set[UUID]) -> defaultdict[UUID, list[str]]:
    """The fact-checks that any of a claim's references name, by its first version."""
    references = benchmark.references.public().filter(claim__in=Claim.objects.versions_of(claims))
    urls = defaultdict[UUID, list[str]](list)
    for claim, evidence in references.values_list("claim__first_version", "evidence"):
        urls[claim] += review_urls(evidence)
    return urls


def _grade(benchmark: Benchmark, answers: Sequence[Answer], progress: ScoringProgress) -> None:
    """Have the judge grade the answers, and store the grades.

    It goes agent by agent, so that one whose words make the judge refuse holds up no other.
    """
    # After a failure it pauses, unless the benchmark, and so perhaps its judge, has changed.
    failed_at = progress.failed_at
    if failed_at and failed_at > benchmark.changed_at and timezone.now() < failed_at + PAUSE:
        return
    by_agent = defaultdict(list)
    for answer in answers:
        by_agent[answer.agent].append(answer)
    skips = by_agent.pop(None, [])
    for own in by_agent.values():
        try:
            for some in bulk.batches(own, AT_ONCE):
                _store(benchmark, some, _grades(some, benchmark.judge), benchmark.judge)
        except InputError as error:
            logger.warning("The judge of %s failed: %s", benchmark.slug, error)
            progress.failed_at, progress.failure = timezone.now(), str(error)
            progress.save()
    _store(benchmark, skips, _grades(skips, benchmark.judge), benchmark.judge)


def _grades(answers: Sequence[Answer], judge: str) -> list[Scores]:
    references = Reference.objects.select_related("claim").in_bulk(
        {answer.reference for answer in answers}
    )
    responses = Response.objects.in_bulk([one.response for one in answers if one.response])
    results: list[Scores] = [{} for _ in answers]
    asked, cases = [], []
    for scores, answer in zip(results, answers, strict=True):
        reference, response = references[answer.reference], responses.get(answer.response)
        if not reference.explanation.strip():
            continue
        if response is None:
            scores["ecs"] = 0.0
        elif response.explanation.strip():
            asked.append(scores)
            cases.append(_case(reference, response))
    grades = judge_named(judge).grade(cases) if cases else []
    for scores, grade in zip(asked, grades, strict=True):
        scores["ecs"] = (grade or 0) / BEST_GRADE
    return results


def _case(reference: Reference, response: Response) -> Case:
    return Case(
        against="gold",
        claim=reference.claim.text,
        reference=reference.explanation,
        explanation=response.explanation,
        verdict=class_name(class_of(response.truthiness)),
        gold_verdict=class_name(class_of(reference.truthiness)),
    )


def _explanations(answers: Sequence[Answer]) -> list[str]:
    responses = Response.objects.filter(id__in=[one.response for one in answers if one.response])
    given: dict[UUID | None, str] = dict(responses.values_list("id", "explanation"))
    return [given.get(answer.response, "").strip() for answer in answers]


def _store(
    benchmark: Benchmark, answers: Sequence[Answer], results: Sequence[Scores], judge: str
) -> None:
    house = Agent.objects.house()
    with writing() as now:
        AnswerScore.objects.bulk_create(
            AnswerScore(
                **stamp(house, now),
                benchmark=benchmark,
                claim_id=answer.claim,
                reference_id=answer.reference,
                answered_by_id=answer.agent,
                response_id=answer.response,
                evidence_count=0 if judge else len(answer.evidence),
                judge=judge,
                scores=scores,
            )
            for answer, scores in zip(answers, results, strict=True)
        )
