"""Refits what has been released since the last run, and publishes it all at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from benchmarks.audits import awaits_referees
from benchmarks.escrow import escrow_kept
from benchmarks.models import (
    Acceptance,
    Benchmark,
    Board,
    Bulletin,
    Heartbeat,
    Nomination,
    PackedLedger,
    Void,
)
from benchmarks.services.acceptance import vote_skills
from benchmarks.services.answer_scores import awaits_answer_scores
from benchmarks.services.boards import discard_old_boards, store_boards
from benchmarks.services.submission import locked
from benchmarks.services.verdicts import store_verdicts
from benchmarks.snapshot import INPUTS, Database, claims_with_news, digest_inputs, pairs_of
from claims.bulk import among
from claims.locks import exclusive, watermark
from claims.models import DuplicateRuling, LedgerRow, Response, ledger_models
from claims.models.ledger import any_released
from claims.times import to_datetime, to_microseconds
from scoring.engine.learning import last_midnight, milestone
from scoring.engine.outcome import score_benchmark
from scoring.engine.results import MODEL_VERSION
from scoring.engine.snapshot import read_snapshot
from scoring.models import ClaimConsensus, Learning, Publication
from scoring.services import Relearned, Updated


def rescore(*, wait: bool = False, rebuild: bool = False) -> bool:
    """Bring the published scores up to date, and say whether there was anything to do.

    Args:
        wait: Whether to wait for a run that is under way elsewhere, rather than raise Busy.
        rebuild: Whether to refit all that is not final, even if its inputs have not changed.
    """
    if not (rebuild or _pending(timezone.now())):
        return False
    with exclusive("scoring", wait=wait):
        as_of = watermark()
        if not (rebuild or _pending(as_of)):
            return False
        _refit(as_of, rebuild=rebuild)
    return True


@contextmanager
def scores_held() -> Iterator[datetime]:
    """Keep the published scores still, and up to date with the ledger at the instant given."""
    with exclusive("scoring", wait=True):
        as_of = watermark()
        if _pending(as_of, ledger_models()):
            _refit(as_of)
        yield Publication.objects.get().as_of


def _pending(now: datetime, inputs: list[type[LedgerRow]] = INPUTS) -> bool:
    """Say whether anything that the scores depend on has happened since they were published."""
    published = Publication.objects.filter(model_version=MODEL_VERSION)
    since = published.values_list("as_of", flat=True).first()
    if since is None:
        return True
    return (
        any_released(inputs, since, now)
        or Benchmark.objects.filter(changed_at__gt=since).exists()
        or Acceptance.objects.filter(answer_by__gt=since, answer_by__lte=now).exists()
        or (_past_escrow(now).exists() and _due_to_be_final(now).exists())
    )


def _past_escrow(now: datetime) -> QuerySet[Benchmark]:
    """List the benchmarks that closed at least an escrow ago, and are not yet final."""
    return Benchmark.objects.unfinished().filter(closes_at__lte=now - settings.FACTBENCH_ESCROW)


def _due_to_be_final(now: datetime) -> QuerySet[Benchmark]:
    still_sealed = Response.objects.filter(
        released_at__gt=now,
        created_at__lt=OuterRef("closes_at"),
        claim__nominations__benchmark=OuterRef("pk"),
    )
    swept_to = Heartbeat.objects.filter(job=Heartbeat.ACCEPTANCE).values("at")
    waits = Exists(still_sealed) | awaits_referees(now) | awaits_answer_scores(now)
    return _past_escrow(now).filter(~waits, closes_at__lte=swept_to)


def _refit(as_of: datetime, *, rebuild: bool = False) -> None:
    last = Publication.objects.filter(model_version=MODEL_VERSION).first()
    unfinished, due = list(Benchmark.objects.unfinished()), list(_due_to_be_final(as_of))
    # A benchmark bears on the general consensus only through the agents that it has voided.
    voiding = list(Benchmark.objects.filter(voids__void_agent__isnull=False).distinct())
    if rebuild:
        PackedLedger.objects.all().delete()
    general: Relearned | Updated
    if rebuild or last is None or _must_relearn(last, as_of):
        general = Relearned(read_snapshot(Database.whole(as_of, voiding)), as_of)
    else:
        duplicates = ClaimConsensus.objects.filter(duplicate_of__isnull=False)
        links = pairs_of(duplicates, "claim", "duplicate_of")
        news = Database.of_claims(as_of, voiding, claims_with_news(last.as_of, as_of), links)
        general = Updated(read_snapshot(news), last)
        concerned = _concerned(general.claim_ids, last.as_of, as_of)
        unfinished = [
            benchmark for benchmark in unfinished if benchmark.pk in concerned or benchmark in due
        ]
    boards = []
    for benchmark in unfinished:
        boards += _new_boards(benchmark, as_of, always=rebuild or benchmark in due)

    with transaction.atomic():
        skills = vote_skills()
        general.store()
        store_verdicts(as_of=as_of, since=last.as_of if last and not rebuild else None)
        if vote_skills() != skills:
            Benchmark.objects.unfinished().filter(curated=False).update(swept=False)
        last_published = Publication.objects.values("as_of")
        if DuplicateRuling.objects.filter(released_at__gt=last_published).exists():
            # A group of duplicates may have split, and made room for a claim.
            Benchmark.objects.unfinished().update(swept=False)
        for board in boards:
            old = Board.objects.published().filter(benchmark=board.benchmark, kind=board.kind)
            old.update(current=False, superseded_at=timezone.now())
            Board.objects.filter(pk=board.pk).update(current=True)
        _record_publication(as_of, general.responses)
        for benchmark in dict.fromkeys(board.benchmark for board in boards):
            Bulletin.objects.create(benchmark=benchmark, at=as_of, final=False)
        for benchmark in due:
            _finalise(benchmark, as_of)
    discard_old_boards()


def _must_relearn(last: Publication, as_of: datetime) -> bool:
    """Whether `learning_instant` may have moved, without reading the ledger to ask it."""
    if milestone(last.responses) is None or not (learning := Learning.objects.first()):
        return True
    new = Response.objects.released_between(last.as_of, as_of)
    ratings, votes = Count("truthiness"), Count("id", filter=~Q(check_worthy=""))
    added = new.aggregate(total=ratings + votes)["total"]
    midnight = to_datetime(last_midnight(to_microseconds(as_of)))
    yesterdays = Response.objects.released_between(learning.until, midnight)
    voids = Void.objects.released_between(last.as_of, as_of)
    return (
        milestone(last.responses + added) != milestone(last.responses)
        or yesterdays.exclude(truthiness=None, check_worthy="").exists()
        or voids.exclude(void_agent=None).exists()
    )


def _concerned(claims: list[str], since: datetime, as_of: datetime) -> set[int]:
    """The benchmarks that have one of the claims, new rules, or an answer window just ended."""
    changed = Benchmark.objects.filter(Q(changed_at__gt=since) | Q(boards=None))
    ended = Acceptance.objects.filter(answer_by__gt=since, answer_by__lte=as_of)
    return {
        *changed.values_list("pk", flat=True),
        *ended.values_list("benchmark", flat=True),
        *among(Nomination.objects.values_list("benchmark", flat=True), "claim", claims),
    }


def _new_boards(benchmark: Benchmark, as_of: datetime, *, always: bool) -> list[Board]:
    database = Database.of_benchmark(as_of, benchmark)
    snapshot = read_snapshot(database)
    contest = snapshot.contests[benchmark.slug]
    inputs = digest_inputs(snapshot.ledger, contest)
    if not always and benchmark.boards.published().filter(inputs=inputs).exists():
        return []
    outcome = score_benchmark(snapshot.ledger, contest)
    labels = database.labels(snapshot.claims_numbered)
    return store_boards(benchmark, outcome, snapshot, labels=labels, as_of=as_of, inputs=inputs)


def _record_publication(as_of: datetime, responses: int) -> None:
    Board.objects.published().filter(final=False).update(as_of=as_of)
    Publication.objects.all().delete()
    Publication.objects.create(
        as_of=as_of, published_at=timezone.now(), model_version=MODEL_VERSION, responses=responses
    )


def _finalise(benchmark: Benchmark, as_of: datetime) -> None:
    changed = locked(benchmark).changed_at != benchmark.changed_at
    # What arrived during the fit belongs in the outcome, so the next run finishes the job.
    inputs = (benchmark.voids, benchmark.acceptances, benchmark.references)
    late = (rows.filter(released_at__gt=as_of) for rows in inputs)
    unscored = Benchmark.objects.filter(awaits_answer_scores(as_of), pk=benchmark.pk)
    if not changed and not any(rows.exists() for rows in (*late, unscored)):
        escrow = escrow_kept(benchmark)
        Benchmark.objects.filter(pk=benchmark.pk).update(finalised_at=as_of, final_escrow=escrow)
        Board.objects.published().filter(benchmark=benchmark).update(final=True)
        PackedLedger.objects.filter(benchmark=benchmark).delete()
        Bulletin.objects.create(benchmark=benchmark, at=as_of, final=True)
