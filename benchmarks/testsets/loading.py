"""Making a test set, from a gold file or a final benchmark, and changing one."""

import secrets
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from benchmarks.eligibility import reference_is_public
from benchmarks.models import Benchmark, Board
from benchmarks.packed import board_consensus
from benchmarks.testsets.models import Item, TestSet
from benchmarks.testsets.runs import score_again, take_turn_on
from claims import bulk, limits
from claims.errors import InputError
from claims.formats.items import GoldItem, text_key
from claims.formats.verdicts import REFUTED, SUPPORTED
from claims.giveaways import Giveaways, find_giveaways
from claims.models import HOUSE, Claim
from claims.text import fingerprint
from scoring.engine.results import STATUSES
from scoring.metrics import catalogue
from scoring.scorecard.figures import headlines

# A claim on which the agents did not agree has no right answer, so it is left out.
SETTLED = {"true": SUPPORTED, "false": REFUTED, "partially_true": "partially_true"}
GOLD_FIELDS = (
    "label",
    "explanation",
    "evidence",
    "proofs",
    "numbered",
    "label_names",
    "questions",
    "review_url",
)
SCORING = ("judge", "bertscore", "averitec", "ev2r")


def create_test_set(test_set: TestSet, gold: Sequence[GoldItem]) -> TestSet:
    """Save a new test set with its items.

    Args:
        test_set: An unsaved test set.
        gold: Its claims and their answers: from a gold file or, for a test set that names a
            `benchmark`, from `consensus_gold`.
    """
    check_gold(test_set, gold)
    check_settings(test_set, gold)
    test_set.item_count, test_set.labels = len(gold), sorted({item.label for item in gold})
    test_set.full_clean()
    items = _items(test_set, gold)
    with transaction.atomic():
        test_set.save()
        for item in items:
            item.test_set = test_set  # which now has its id
        bulk.insert(items)
    return test_set


def _items(test_set: TestSet, gold: Sequence[GoldItem]) -> list[Item]:
    served = _disguised(gold) if test_set.hidden_gold else enumerate(_identified(gold))
    items = [
        _item(test_set, item, position=position, file_position=file_position)
        for position, (file_position, item) in enumerate(served)
    ]
    if test_set.hidden_gold:
        _withhold(items, giveaways_in(gold))
    return items


def hide_gold(test_set: TestSet) -> list[str]:
    """Load a draft's items again as hidden gold, and say what is withheld from teams."""
    with transaction.atomic():
        take_turn_on(test_set)
        test_set.refresh_from_db()
        if not test_set.may_hide_gold:
            raise InputError("Only a draft that has never been public can hide its gold.")
        if test_set.runs.exists():
            raise InputError("Its claims get new ids, so delete its trial runs first.")
        gold = test_set.gold()
        test_set.hidden_gold = True
        check_gold(test_set, gold)
        test_set.save()
        test_set.items.all().delete()
        bulk.insert(_items(test_set, gold))
    return list(giveaways_in(gold).notes())


def change_test_set(test_set: TestSet) -> None:
    """Store changes to a test set.

    A new way of scoring sends every run back to the queue, so a leaderboard never mixes two.
    """
    with transaction.atomic():
        take_turn_on(test_set)
        before = check_change(test_set)
        entered = before.runs.exclude(agent__name=HOUSE).exists()  # if so, it has been open
        if before.hidden_gold and not test_set.hidden_gold and (entered or not before.draft):
            test_set.revealed_at = timezone.now()
            if test_set.hold_scores is None:  # so that its close stays fixed
                test_set.hold_scores = before.holds_scores
        test_set.was_public = before.was_public or not before.draft
        test_set.save()
        if _differ(test_set, before, *SCORING):
            score_again(test_set.runs.all())


def reveal_gold(test_set: TestSet) -> None:
    """Make hidden gold public. Held-back scores appear, and later runs have no rank."""
    test_set.hidden_gold = False
    change_test_set(test_set)


def check_change(test_set: TestSet) -> TestSet:
    """Refuse a change that is not allowed, and return the test set as it is stored."""
    before = TestSet.objects.get(pk=test_set.pk)
    if test_set.hidden_gold and not before.hidden_gold:
        raise InputError("Gold that has been public cannot be hidden.", field="hidden_gold")
    if before.has_opened and not before.scores_held and before.runs.exists():
        if test_set.scores_held:
            field = "closes_at" if before.holds_scores else "hold_scores"
            raise InputError("Scores have been shown, so they cannot be held back.", field=field)
        if before.holds_scores and test_set.closes_at != before.closes_at:
            raise InputError("Scores have been shown, so the close is fixed.", field="closes_at")
    scoring_changes = _differ(test_set, before, "headline", *SCORING)
    check_settings(test_set, before.gold() if scoring_changes else ())
    return before


def check_settings(test_set: TestSet, gold: Sequence[GoldItem]) -> None:
    if test_set.opens_at and test_set.closes_at and test_set.closes_at <= test_set.opens_at:
        raise InputError("This must be after the opening.", field="closes_at")
    if test_set.hold_scores and not test_set.closes_at:
        raise InputError("Scores are held back until the close, so give one.", field="closes_at")
    earlier = test_set.development_set
    is_a_development_set = hasattr(test_set, "test_phase")
    if earlier and (earlier == test_set or earlier.development_set_id or is_a_development_set):
        raise InputError("A task has two phases, each its own set.", field="development_set")
    if test_set.ev2r and test_set.judge.partition(":")[0] in ("", "local"):
        raise InputError("Ev2R needs a judge that is a chat model.", field="judge")
    if gold:
        _check_metrics(test_set, gold)


def _check_metrics(test_set: TestSet, gold: Sequence[GoldItem]) -> None:
    """Refuse a headline that no run could have."""
    if test_set.averitec and not any(item.questions for item in gold):
        raise InputError("This gold has no questions and answers.", field="averitec")
    explained = any(item.explanation for item in gold)
    needs = [
        (catalogue.AVERITEC, test_set.averitec, "“AVeriTeC score” ticked"),
        (catalogue.EV2R, test_set.ev2r, "“Ev2R” ticked"),
        (["bertscore"], test_set.bertscore, "“BERTScore” ticked"),
        (catalogue.JUDGED, test_set.judge, "a judge"),
        ([*catalogue.OVERLAP, "bertscore", "ecs", "hcpi"], explained, "gold explanations"),
        (catalogue.RETRIEVAL, any(item.evidence for item in gold), "gold evidence"),
        (catalogue.HOTSPOTS, any(item.reach for item in gold), "each claim's reach"),
        (["fever_score"], any(item.proofs for item in gold), "a FEVER file"),
    ]
    if test_set.headline not in headlines():
        raise InputError("There is no such metric to rank by.", field="headline")
    for keys, met, what in needs:
        if test_set.headline in keys and not met:
            raise InputError(f"This metric needs {what}.", field="headline")


def _differ(one: TestSet, other: TestSet, *names: str) -> bool:
    return any(getattr(one, name) != getattr(other, name) for name in names)


def consensus_gold(benchmark: Benchmark) -> list[GoldItem]:
    """A final benchmark's claims, labelled with its own consensus."""
    boards = benchmark.boards.published().filter(kind=Board.Kind.TRUTH, final=True)
    if not (board := boards.first()):
        raise InputError("This benchmark is not final yet.", field="benchmark")
    statuses = board_consensus(board)[["claim", "status"]].tolist()
    labels = {UUID(bytes=claim): SETTLED.get(STATUSES[status]) for claim, status in statuses}
    claims = Claim.objects.public().filter(acceptances__benchmark=benchmark, redacted=False)
    return [
        GoldItem(
            id=str(claim.id),
            claim=claim.text,
            label=label,
            reach={name: value for name, value in claim.reach.items() if value is not None},
            claimed_on=claim.claimed_on.isoformat() if claim.claimed_on else "",
        )
        for claim in claims.listed().order_by("created_at", "id")
        if (label := labels.get(claim.id))
    ]


def check_gold(test_set: TestSet, gold: Sequence[GoldItem]) -> None:
    source = "benchmark" if test_set.benchmark_id else "gold_file"
    if not gold:
        raise InputError("It has no claim with a settled verdict.", field=source)
    if test_set.benchmark_id:
        if test_set.hidden_gold:
            raise InputError("A benchmark's consensus is public already.", field="hidden_gold")
        if test_set.judge or test_set.bertscore:
            field = "judge" if test_set.judge else "bertscore"
            raise InputError("A consensus has no explanations to compare with.", field=field)
    if test_set.hidden_gold and len({item.label for item in gold}) < 2:
        message = "Every claim has the same label, and the list of labels is public."
        raise InputError(message, field="hidden_gold")
    for number, item in enumerate(gold, 1):
        if not item.claim.strip():
            raise InputError(f"Record {number} has no claim for agents to read.", field=source)
        passages = [part for passage in item.evidence for part in (passage.id, passage.text)]
        asked = [part for one in item.questions for part in (one.question, *one.answers)]
        texts = item.id, item.claim, item.label, item.explanation, *passages, *asked
        if any(map(limits.UNSTORABLE.search, texts)):
            raise InputError(f"Record {number} holds a NUL or a lone surrogate.", field=source)
    if test_set.hidden_gold:
        _refuse_public_answers(gold)


def _refuse_public_answers(gold: Sequence[GoldItem]) -> None:
    """Refuse gold that this site mostly gives away. A task's two phases may share a few claims."""
    texts = {fingerprint(item.claim) for item in gold}
    judged = Claim.objects.filter(reference_is_public()).values_list("fingerprint", flat=True)
    public = texts & {*judged, *Item.objects.public_fingerprints()}
    if len(public) > len(texts) / 2:
        raise InputError(
            f"Answers to {len(public):,} of these claims are public here already, as references "
            "or as another test set's gold, so teams could copy them.",
            field="hidden_gold",
        )


def giveaways_in(gold: Sequence[GoldItem]) -> Giveaways:
    """What must be kept from agents, beside the gold itself, if the gold is hidden."""
    details = [{**item.context, "review_url": item.review_url} for item in gold]
    return find_giveaways(details, [item.label for item in gold])


def _withhold(items: Sequence[Item], giveaways: Giveaways) -> None:
    for item in items:
        if giveaways.withheld_from(item.context):
            item.gold["context"] = item.context
            item.context = giveaways.public(item.context)


def _identified(gold: Sequence[GoldItem]) -> Sequence[GoldItem]:
    """Number the items from 0 unless all have ids, as AVeriTeC's predictions expect."""
    if all(item.id for item in gold):
        return gold
    return [replace(item, id=str(number)) for number, item in enumerate(gold)]


def _disguised(gold: Sequence[GoldItem]) -> list[tuple[int, GoldItem]]:
    """Shuffle the items and give them new ids, as a file's order and ids often follow its labels.

    Items with one text stay in their order, because answers by text are matched in that order.
    Each comes with its place in the file.
    """
    texts = [text_key(item.claim) for item in gold]
    places = defaultdict[str, deque[int]](deque)
    for place, text in enumerate(texts):
        places[text].append(place)
    secrets.SystemRandom().shuffle(texts)
    order = [places[text].popleft() for text in texts]
    # A letter first, or a spreadsheet would take some for numbers.
    return [(place, replace(gold[place], id=f"i{secrets.token_hex(8)}")) for place in order]


def _item(test_set: TestSet, item: GoldItem, *, position: int, file_position: int) -> Item:
    stored, in_ledger = item.to_json(), bool(test_set.benchmark_id)
    return Item(
        test_set=test_set,
        position=position,
        file_position=file_position,
        key=item.id,
        text="" if in_ledger else item.claim,
        ledger_claim_id=UUID(item.id) if in_ledger else None,
        claimed_on=date.fromisoformat(item.claimed_on) if item.claimed_on else None,
        reach=dict(item.reach),
        context=dict(item.context),
        gold={name: stored[name] for name in GOLD_FIELDS},
    )
