"""A file's distinct claims, each matched with what the ledger already holds."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import date
from statistics import fmean
from uuid import UUID

from benchmarks.models import Benchmark, Nomination
from claims import bulk, limits
from claims.formats.claim_files import ClaimFile
from claims.formats.found import FoundClaim
from claims.formats.verdicts import Verdict, verdict_at
from claims.models import Agent, Claim, RedactedText, Redaction, Response
from claims.services.claims import days_agree
from claims.text import fingerprint, fold
from factbench.desk.models import Lead


@dataclass(slots=True)
class Entry:
    """One claim, and every record of the file that gives it."""

    records: list[FoundClaim]
    fingerprint: str
    claimed_on: date | None
    existing: UUID | None = None  # its latest wording, if it is in the ledger already
    licence: str = ""  # the one that it has there

    def merged(self) -> FoundClaim:
        first = self.records[0]
        if len(self.records) == 1:
            return first
        sources = dict.fromkeys(source for record in self.records for source in record.sources)
        tags = dict.fromkeys(tag for record in self.records for tag in record.tags)
        media = {link["url"]: link for record in self.records for link in record.media}
        return replace(
            first,
            sources=tuple(sources)[: limits.SOURCES],
            tags=tuple(tags)[: limits.TAGS],
            media=tuple(media.values())[: limits.MEDIA],
        )


def entries_of(file: ClaimFile) -> list[Entry]:
    """The file's distinct claims, in order, by the ledger's rule: same text, and no other day."""
    prints = [fingerprint(record.text) for record in file.claims]
    known = _in_the_ledger(set(prints))
    entries = []
    for record, text in zip(file.claims, prints, strict=True):
        day = record.claimed_on
        twins = (one for one in known[text] if days_agree(one.claimed_on, day))
        if (entry := next(twins, None)) is None:
            known[text].append(entry := Entry([], text, day))
        if not entry.records:
            entries.append(entry)
        entry.records.append(record)
    return entries


def mean_verdict(file: ClaimFile, entry: Entry) -> Verdict | None:
    """Where the file rates one claim more than once, the mean."""
    verdicts = list(filter(None, map(file.verdict_of, entry.records)))
    values = [verdict.truthiness for verdict in verdicts if verdict.truthiness is not None]
    return verdict_at(round(fmean(values), 6)) if values else next(iter(verdicts), None)


def licence_notes(entries: list[Entry]) -> list[str]:
    """The ledger never changes, so a claim that it holds cannot take the file's licence."""
    kept = Counter(
        (entry.licence or "the site's licence", stated)
        for entry in entries
        if entry.existing and (stated := entry.records[0].licence) not in ("", entry.licence)
    )
    return [
        f"Already there under {held}, which they keep in place of {stated}: {count:,}."
        for (held, stated), count in kept.items()
    ]


def nominated(entries: list[Entry], benchmarks: list[Benchmark]) -> dict[UUID, str]:
    """The entries' claims that are candidates of any of the benchmarks, each with its slug."""
    rows = Nomination.objects.filter(benchmark__in=benchmarks)
    ids = [entry.existing for entry in entries if entry.existing]
    return dict(bulk.among(rows.values_list("claim", "benchmark__slug"), "claim", ids))


def voted_against(agent: Agent) -> set[UUID]:
    """Submitting one of these again would count as a `yes`, and undo the agent's later word."""
    own = Response.objects.visible_to(agent).filter(agent=agent)
    return set(own.exclude(check_worthy__in=["", "yes"]).values_list("claim", flat=True))


def held_back(entries: list[Entry], *, scheduling: bool) -> dict[int, str]:
    """By position, the entries that staff have decided otherwise about, each with the reason."""
    leads = Lead.objects.filter(kind=Lead.Kind.FILE).exclude(state=Lead.State.WAITING)
    states = defaultdict(set)
    for folded, day, state in leads.values_list("folded", "claimed_on", "state"):
        states[folded, day].add(state)
    redacted = set(
        Claim.objects.filter(id__in=Redaction.objects.values("target")).values_list("id", flat=True)
    )
    erased = RedactedText.among(entry.fingerprint for entry in entries)
    reasons = {}
    for position, entry in enumerate(entries):
        first = entry.records[0]
        decided = states.get((fold(first.text), first.claimed_on), ()) if states else ()
        if entry.existing in redacted or entry.fingerprint in erased:
            reasons[position] = "redacted"
        elif Lead.State.DISMISSED in decided:
            reasons[position] = "dismissed, or dropped from a schedule (restore them in the inbox)"
        elif Lead.State.SUBMITTED in decided and not entry.existing:
            reasons[position] = "already submitted in other words"
        elif Lead.State.SCHEDULED in decided and not (scheduling or entry.existing):
            reasons[position] = "waiting on a schedule (stop it to send them now)"
    return reasons


def _in_the_ledger(prints: set[str]) -> defaultdict[str, list[Entry]]:
    known = defaultdict(list)
    corrections = dict(Claim.objects.exclude(replaces=None).values_list("replaces", "id"))
    columns = ("replaced_by", "created_at", "fingerprint", "claimed_on", "id", "licence")
    rows = bulk.among(Claim.objects.values_list(*columns), "fingerprint", prints)
    for *_, text, day, id_, licence in sorted(rows, key=lambda row: (bool(row[0]), row[1])):
        while id_ in corrections:
            id_ = corrections[id_]
        known[text].append(Entry([], text, day, id_, licence))
    return known
