"""Taking in runs: their files, each organisation's quota, and what a team may do with its own.

Nothing here sees the gold.
"""

import hashlib
import json
import math
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import IO, Any

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone

from benchmarks.testsets.models import ClaimResults, Run, TestSet, UploadPart
from claims import limits
from claims.errors import InputError
from claims.formats.items import GoldItem, Prediction
from claims.formats.predictions import read_predictions
from claims.formats.verdicts import class_name
from claims.locks import take_turn
from claims.models import Agent
from claims.text import is_web_address
from claims.times import midnight_before
from scoring.metrics.claim_results import Result, check_classes, read_verdict
from scoring.metrics.matching import is_answer, match

LARGEST_UPLOAD = 200 * 2**20
CHECKED_AT_ONCE = 10 * 2**20  # bytes; reading a larger upload is left to the worker
_PART = 2**20

Checks = dict[str, Any]
Choices = dict[str, Any]  # how to read a file: any `columns` and `labels` of `read_predictions`


@dataclass(frozen=True)
class Upload:
    parts: list[bytes]
    size: int
    digest: str
    suffix: str
    choices: Choices = field(default_factory=dict)

    def content(self) -> bytes:
        return b"".join(map(zlib.decompress, self.parts))


def pack_upload(file: IO[bytes], name: str = "") -> Upload:
    """Compress a file in parts. Do it before any transaction opens, so that the write is brief."""
    parts, size, digest = [], 0, hashlib.sha256()
    for chunk in iter(lambda: file.read(_PART), b""):
        size += len(chunk)
        digest.update(chunk)
        parts.append(zlib.compress(chunk, 1))
    suffix = re.search(r"\.[a-z]{1,9}\Z", name.lower())
    return Upload(parts, size, digest.hexdigest(), suffix[0] if suffix else "")


def stored_upload(run: Run) -> bytes:
    parts = run.upload.order_by("number").values_list("data", flat=True)
    return b"".join(map(zlib.decompress, parts))


def pack_results(results: list[Result]) -> bytes:
    """Compress a run's results, without the claims' words, which a redaction could not reach."""
    return zlib.compress(json.dumps([result | {"claim": ""} for result in results]).encode())


def stored_results(run: Run) -> list[Result]:
    data = ClaimResults.objects.filter(run=run).values_list("data", flat=True).first()
    return json.loads(zlib.decompress(data)) if data else []


def check_upload(test_set: TestSet, upload: Upload, *, partial: bool) -> Checks | None:
    """Refuse a file that is malformed, nearly empty, or for another test set."""
    if upload.size > CHECKED_AT_ONCE:
        return None
    try:
        answers, checks = read_answers(
            test_set, upload.content(), upload.suffix, upload.choices, partial=partial
        )
        written = [answer.verdict for answer in answers if answer.verdict]
        check_classes(written, _verdicts(test_set, written), set(map(class_name, test_set.labels)))
    except InputError as error:
        message = str(error).removeprefix(f"upload{upload.suffix}: ")
        raise InputError(storable(message), field="predictions") from None
    return checks


def read_answers(
    test_set: TestSet, content: bytes, suffix: str, choices: Choices, *, partial: bool
) -> tuple[list[Prediction], Checks]:
    """The file's answers and counts of what they hold. A file with too few is refused."""
    answers, method = matched_answers(test_set, content, suffix, choices)
    verdicts = [verdict for one in answers if (verdict := (one.verdict or "").strip())]
    unreadable = _verdicts(test_set, verdicts).count(None)
    answered, asked = sum(map(is_answer, answers)), test_set.item_count
    if verdicts and unreadable == len(verdicts):
        raise InputError(
            f"None of its verdicts can be read. The labels are: {', '.join(test_set.labels)}."
        )
    if 2 * (answered - unreadable) < asked and not partial:
        raise InputError(
            f"It gives a readable answer to {answered - unreadable:,} of the {asked:,} claims, and "
            "the rest would count as wrong. If that is meant, send it as partial."
        )
    return answers, {
        "claims": asked,
        "answered": answered,
        "matched_by": method,
        "verdicts": len(verdicts),
        "unreadable": unreadable,
        "evidence": sum(bool(one.evidence or one.questions) for one in answers),
        "explanations": sum(bool(one.explanation.strip()) for one in answers),
    }


def matched_answers(
    test_set: TestSet, content: bytes, suffix: str, choices: Choices
) -> tuple[list[Prediction], str]:
    """The file's answers, each under its item's id, and how they were matched to the items."""
    predictions = read_predictions(content, name=f"upload{suffix}", **choices)
    items = test_set.items.with_words().defer("gold", "reach", "context")
    asked = [GoldItem(id=item.key, claim=item.claim, label="") for item in items]
    matched, method = match(asked, _without_row_numbers(predictions, asked))
    pairs = zip(asked, matched, strict=True)
    answers = [replace(one, id=item.id, prompt="", columns={}) for item, one in pairs if one]
    return answers, method


def _verdicts(test_set: TestSet, written: list[str]) -> list[str | None]:
    classes = set(map(class_name, test_set.labels))
    gold = test_set.items.values_list("gold", flat=True)[0]  # all number their labels alike
    numbered, names = gold["numbered"], gold.get("label_names", ())
    return [read_verdict(answer.strip(), classes, numbered, names) for answer in written]


def storable(message: str) -> str:
    return limits.UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", message[:1_000])


def _without_row_numbers(predictions: list[Prediction], asked: list[GoldItem]) -> list[Prediction]:
    """Drop ids that are only row numbers, if the items have other ids, so that texts decide.

    Many systems number their answers, as AVeriTeC asks.
    """
    numbered = all(one.claim and re.fullmatch("[0-9]{1,11}", one.id) for one in predictions)
    if not numbered or any(item.id.isdecimal() for item in asked):
        return predictions
    if all(int(one.id) <= len(asked) for one in predictions):
        predictions = sorted(predictions, key=lambda one: int(one.id))
    return [replace(one, id="") for one in predictions]


# What a team says of its system, and the most characters of each.
ABOUT = {"name": 100, "description": 2_000, "paper_url": 500, "code_url": 500}
MOST_WAITING = 20  # runs of one organisation on one test set
WAITING = (Run.Status.QUEUED, Run.Status.RUNNING)


class TooManyRuns(InputError):
    def __init__(self, message: str, wait: timedelta) -> None:
        super().__init__(message)
        self.seconds = math.ceil(wait.total_seconds())


@dataclass(frozen=True)
class Quota:
    left: int
    renews_at: datetime


def check_entry(test_set: TestSet, agent: Agent) -> None:
    if not test_set.admits(agent):
        message = "This test set is by invitation, and your organisation has none."
        raise InputError(message, code="not_invited")
    check_opened(test_set, agent)


def check_opened(test_set: TestSet, agent: Agent | None) -> None:
    if not test_set.has_opened and not (agent and agent.is_house):
        when = f"at {test_set.opens_at:%Y-%m-%d %H:%M} UTC" if test_set.opens_at else "later"
        raise InputError(f"This test set opens {when}.", code="not_open")


def quota(test_set: TestSet, agent: Agent) -> Quota | None:
    """Say how many more runs the agent's organisation may send today, if there is a limit.

    Failed and withdrawn runs count too: either may have told something of the gold.
    """
    if not test_set.hidden_gold:
        return None
    midnight = midnight_before(timezone.now())
    sent = test_set.runs.filter(organisation=agent.organisation, created_at__gte=midnight).count()
    return Quota(max(0, test_set.daily_runs - sent), midnight + timedelta(days=1))


def submit_run(
    *,
    test_set: TestSet,
    agent: Agent,
    upload: Upload,
    checks: Checks | None = None,
    partial: bool = False,
    record: dict[str, Any] | None = None,
    **about: str,
) -> Run:
    """Queue a run to be scored.

    Args:
        test_set: The test set that it answers.
        agent: Its sender.
        upload: Its file, from `pack_upload`.
        checks: What `check_upload` found in the file.
        partial: Whether it may answer under half of the claims.
        record: What made its answers, by its team's own account.
        **about: Any of the descriptions in `ABOUT`.

    Raises:
        TooManyRuns: The agent's organisation must wait before it sends another.
    """
    run = Run(test_set=test_set, agent=agent, organisation=agent.organisation)
    run.suffix, run.choices = upload.suffix, upload.choices
    run.checks, run.partial = checks, partial
    if record is not None:
        limits.check_data(record, "record")
        run.record = record
    _describe(run, about)
    with transaction.atomic():
        take_turn_on(test_set)
        check_entry(test_set, agent)
        run.created_at = timezone.now()
        _check_quota(run)
        run.number = test_set.runs.aggregate(last=Max("number", default=0))["last"] + 1
        run.save(force_insert=True)
        for number, data in enumerate(upload.parts):
            UploadPart.objects.create(run=run, number=number, data=data)
    return run


def change_run(
    run: Run,
    *,
    agent: Agent,
    official: bool | None = None,
    withdrawn: bool | None = None,
    **about: str,
) -> Run:
    """Change a run, and return it as it is now stored.

    Args:
        run: The run.
        agent: An agent of the run's organisation.
        official: Whether it is the team's official run. This is fixed at the close.
        withdrawn: Whether it is withdrawn. This too is fixed at the close.
        **about: Any of the descriptions in `ABOUT`, which can change at any time.
    """
    if run.organisation_id != agent.organisation_id:
        raise InputError("Only its own organisation can change a run.", code="not_author")
    with transaction.atomic():
        take_turn_on(run.test_set)
        run = Run.objects.select_related("test_set").get(pk=run.pk)
        before = run.chosen, run.withdrawn
        if withdrawn is not None:
            run.withdrawn = withdrawn
        if official and not may_be_official(run):
            raise InputError(
                "A late, failed or withdrawn run cannot be official.", field="official"
            )
        if official is not None:
            run.chosen = official  # a withdrawal leaves it, so that restoring the run undoes all
        closed = run.test_set.state == TestSet.State.CLOSED
        if closed and not run.late and (run.chosen, run.withdrawn) != before:
            raise InputError("The test set has closed, so its entries are fixed.")
        _describe(run, about)
        if official:
            rivals = run.test_set.runs.filter(organisation=run.organisation_id, chosen=True)
            for rival in rivals.exclude(pk=run.pk):
                if _team(rival) == _team(run):
                    rival.chosen = False
                    rival.save(update_fields=["chosen"])
        run.save(update_fields=["chosen", "withdrawn", *about])
    return run


def may_be_official(run: Run) -> bool:
    return not (run.late or run.withdrawn or run.status == Run.Status.FAILED)


def official_among(runs: Iterable[Run]) -> set[Run]:
    """Pick each team's official run on each test set: the one that it chose, or else its latest."""
    return _one_each(filter(may_be_official, runs))


def awaiting_staff(test_set: TestSet) -> list[Run]:
    """The runs that would have a rank, had the server or its judge not failed to score them."""
    runs = test_set.runs.filter(withdrawn=False).select_related("agent")
    entries = [
        run for run in runs if not run.late and (run.is_valid or run.status != Run.Status.FAILED)
    ]
    ranked = entries if test_set.rank_every_run else _one_each(entries)
    return [run for run in ranked if run.status == Run.Status.FAILED]


def _one_each(runs: Iterable[Run]) -> set[Run]:
    """One run for each team, and for each agent, which may have moved between teams."""
    taken: set[tuple[int, str, int | str]] = set()
    official = set()
    for run in sorted(runs, key=_precedence, reverse=True):
        holders = {(run.test_set_id, "team", _team(run)), (run.test_set_id, "agent", run.agent_id)}
        if holders.isdisjoint(taken):
            taken |= holders
            official.add(run)
    return official


def _precedence(run: Run) -> tuple[bool, bool, int]:
    """Rank a team's runs: a chosen one first, then one that the headline can score, then by age."""
    checks, report = run.checks or {}, run.full_report
    verdicts = checks.get("verdicts", 0)
    unreadable = verdicts > 0 and checks.get("unreadable", 0) >= verdicts
    unscored = report is not None and report.get(run.test_set.headline) is None
    return run.chosen, not (unreadable or unscored), run.number


def score_again(runs: QuerySet[Run]) -> int:
    """Queue those whose uploads are kept. A worker that has one in hand will drop its result."""
    kept = runs.filter(Exists(UploadPart.objects.filter(run=OuterRef("pk"))))
    return kept.update(
        status=Run.Status.QUEUED,
        reason="",
        attempts=0,
        full_report=None,
        started_at=None,
        finished_at=None,
    )


def take_turn_on(test_set: TestSet) -> None:
    take_turn(f"test set {test_set.pk}")


def _team(run: Run) -> int | str:
    """Identify a run's team: its organisation, unless it is a baseline, which stands alone."""
    return run.agent.name if run.agent.kind in Agent.UNRANKED else run.organisation_id


def _describe(run: Run, about: dict[str, str]) -> None:
    for name, text in about.items():
        limits.check_text(text, name, ABOUT[name])
        if name.endswith("_url") and text.strip() and not is_web_address(text.strip()):
            raise InputError("This must be an http or https address.", field=name)
        setattr(run, name, text.strip())
    run.name = run.name or run.agent.name


def _check_quota(run: Run) -> None:
    test_set = run.test_set
    if (today := quota(test_set, run.agent)) and not today.left:
        raise TooManyRuns(
            f"An organisation's limit of runs on this test set is {test_set.daily_runs} a UTC day.",
            today.renews_at - run.created_at,
        )
    waiting = test_set.runs.filter(organisation=run.organisation, status__in=WAITING)
    if waiting.count() >= MOST_WAITING:
        raise TooManyRuns(
            f"An organisation may have {MOST_WAITING} runs waiting to be scored.",
            timedelta(minutes=1),
        )
