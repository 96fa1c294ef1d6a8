"""The verdicts of a labelled file or a fact-checker's feed, as the house agent's references."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from benchmarks.models import Benchmark, Reference, WaitingReference
from benchmarks.services.references import ReferenceDraft, supply_references
from claims import bulk
from claims.errors import InputError
from claims.formats.citations import REVIEW
from claims.formats.claim_files import ClaimFile
from claims.formats.found import FoundClaim
from claims.formats.verdicts import Verdict
from claims.locks import take_turn, writing
from claims.models import Agent, Claim
from claims.text import fold, is_web_address
from factbench.desk.discovery import key_of
from factbench.desk.import_entries import Entry, mean_verdict
from factbench.desk.models import NAME, HeldVerdict, Lead, Wording


def check_takes_references(benchmark: Benchmark | None) -> None:
    if benchmark is None:
        raise InputError("References need a benchmark to belong to.")
    if not benchmark.is_audited:
        raise InputError(f"{benchmark.slug} has no audit rate, so it takes no references.")
    if not benchmark.has_referee(house := Agent.objects.house()):
        raise InputError(f"These would be references by {house}, no referee of {benchmark.slug}.")


def read_verdicts(
    file: ClaimFile, name: str, entries: Iterable[Entry], benchmark: Benchmark
) -> list[tuple[Entry, HeldVerdict]]:
    """Read each entry's verdict, or its wording if a curator must explain it. None is saved."""
    wordings = Wording.objects.in_bulk(field_name="key")

    def wording_of(record: FoundClaim) -> Wording:
        publisher = (record.publisher or name)[:NAME]
        key = key_of(publisher, fold(record.verdict))
        if key not in wordings:
            wordings[key] = Wording(key=key, publisher=publisher, text=record.verdict)
        return wordings[key]

    found = []
    for entry in entries:
        urls = dict.fromkeys(r.review_url for r in entry.records if is_web_address(r.review_url))
        held = HeldVerdict(benchmark=benchmark, claim_id=entry.existing, reviews=list(urls))
        held.publisher = min(record.publisher for record in entry.records)[:NAME]
        if verdict := mean_verdict(file, entry):
            held.verdict, held.truthiness = verdict
        elif worded := [record for record in entry.standing() if record.verdict]:
            held.wording = wording_of(worded[0])
        else:
            continue
        found.append((entry, held))
    return found


def news(verdicts: Sequence[HeldVerdict], benchmark: Benchmark) -> list[bool]:
    """For each verdict: whether it differs from what its publisher last said of the claim.

    A repeat adds nothing, and so undoes no later word from staff or from another publisher.
    """
    stored = HeldVerdict.objects.filter(benchmark=benchmark).select_related("wording")
    earlier = list(stored.order_by("id"))
    last_said = dict(zip(_subjects(earlier), (held.said for held in earlier), strict=True))
    # Of a publisher's first word, all that can be asked is whether the house has given it already.
    given: set[tuple[Any, ...]] = set()
    for rows in (Reference.objects.filter(agent=Agent.objects.house()), WaitingReference.objects):
        own = rows.filter(benchmark=benchmark)
        given.update(own.values_list("claim__first_version", "verdict", "truthiness"))

    def is_news(subject: Subject, held: HeldVerdict) -> bool:
        if subject in last_said:
            return last_said[subject] != held.said
        return (subject.claim, *held.said) not in given

    return [is_news(*pair) for pair in zip(_subjects(verdicts), verdicts, strict=True)]


class Subject(NamedTuple):
    """What a verdict is about, and whose it is."""

    benchmark: int
    claim: UUID | str  # its first version, or the key of its lead
    publisher: str


def _subjects(verdicts: Sequence[HeldVerdict]) -> list[Subject]:
    claims = {held.claim_id for held in verdicts if held.claim_id}
    first = dict(bulk.among(Claim.objects.values_list("id", "first_version"), "id", claims))
    return [
        Subject(
            held.benchmark_id,
            first[held.claim_id] if held.claim_id else held.lead_key,
            held.publisher,
        )
        for held in verdicts
    ]


def record(verdicts: Sequence[HeldVerdict], entered_by: User | None) -> None:
    """Keep each verdict as its publisher's last word, and make references of the ready ones.

    Call this inside a transaction.
    """
    take_turn("claim texts")  # as `explain` does, or a curator's answer could miss these
    wordings = {held.wording.key: held.wording for held in verdicts if held.wording}
    Wording.objects.bulk_create([w for w in wordings.values() if not w.pk], ignore_conflicts=True)
    stored = Wording.objects.in_bulk(wordings, field_name="key")
    for held in verdicts:
        held.wording = held.wording and stored[held.wording.key]
    _forget_earlier(verdicts)
    _pass_on(verdicts, entered_by)
    for held in verdicts:
        if held.claim_id and not held.wording:
            held.reviews = []  # they are on the reference now, where a redaction reaches them
    bulk.insert(verdicts)


def _forget_earlier(verdicts: Sequence[HeldVerdict]) -> None:
    """Drop the words that these replace, so that explaining an old wording cannot restore one."""
    subjects = set(_subjects(verdicts))
    claims = [subject.claim for subject in subjects if isinstance(subject.claim, UUID)]
    keys = [subject.claim for subject in subjects if isinstance(subject.claim, str)]
    rows = HeldVerdict.objects.all()
    earlier = [
        *bulk.among(rows, "claim__first_version", claims),
        *bulk.among(rows, "lead_key", keys),
    ]
    pairs = zip(earlier, _subjects(earlier), strict=True)
    for ids in bulk.batches(held.pk for held, subject in pairs if subject in subjects):
        rows.filter(pk__in=ids).delete()


def release(leads: Sequence[Lead], entered_by: User | None) -> None:
    """Record the verdicts of leads that a schedule has just made claims of, in its transaction."""
    claims = {lead.key: lead.claim_id for lead in leads}
    for keys in bulk.batches(claims):
        rows = HeldVerdict.objects.filter(lead_key__in=keys)
        verdicts = _in_order(rows)
        for held in verdicts:
            held.claim_id, held.lead_key = claims[held.lead_key], ""
        rows.delete()
        record(verdicts, entered_by)


def explain(wording: Wording, verdict: Verdict, entered_by: User) -> int:
    """Remember what a publisher means by a wording, and say how many references that made.

    A changed answer corrects the references that the last one made.
    """
    with writing():
        take_turn("claim texts")
        changed = Wording.objects.filter(pk=wording.pk).exclude(**verdict._asdict())
        if not changed.update(**verdict._asdict()):
            return 0
        return _pass_on(_in_order(wording.verdicts.all()), entered_by)


def _in_order(rows: QuerySet[HeldVerdict]) -> list[HeldVerdict]:
    return list(rows.select_related("benchmark", "wording").order_by("benchmark", "id"))


def _pass_on(verdicts: Iterable[HeldVerdict], entered_by: User | None) -> int:
    house, count = Agent.objects.house(), 0
    for benchmark, some in groupby(verdicts, lambda held: held.benchmark):
        drafts = [draft for held in some if (draft := _draft(held))]
        judging = not benchmark.finalised_at and timezone.now() < benchmark.judging_ends_at
        if drafts and judging and benchmark.has_referee(house):
            supply_references(benchmark=benchmark, drafts=drafts, entered_by=entered_by)
            count += len(drafts)
    return count


def _draft(held: HeldVerdict) -> ReferenceDraft | None:
    meaning = held.wording or held
    if not (held.claim_id and meaning.verdict):
        return None
    truthiness = meaning.truthiness if meaning.verdict == "partial" else None
    evidence = [{"url": url, "type": REVIEW} for url in held.reviews]
    return ReferenceDraft(held.claim_id, meaning.verdict, truthiness, evidence=evidence)
