"""A file's distinct claims and their verdicts, matched with what the ledger already holds."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from statistics import fmean
from typing import NamedTuple
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from benchmarks.models import Benchmark, Nomination, Void
from claims import bulk, limits
from claims.drafts import Judgement, clean_tags
from claims.errors import InputError
from claims.formats.claim_files import ClaimFile
from claims.formats.found import FoundClaim
from claims.formats.problems import Problem, quoted, summarise
from claims.formats.verdicts import Verdict, verdict_at
from claims.models import HOUSE, Agent, Claim, RedactedText, Redaction, Response
from claims.models.claims import any_version, hidden_by_staff
from claims.services.agents import check_agent_name, create_agent
from claims.services.claims import days_agree
from claims.services.responses import respond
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

    def standing(self) -> list[FoundClaim]:
        """Its records, without the reviews that their publisher has followed with a later one."""
        dated = [(one.reviewed_at, one.publisher) for one in self.records if one.reviewed_at]
        latest = {publisher: at for at, publisher in sorted(dated)}
        return [one for one in self.records if one.reviewed_at in (None, latest.get(one.publisher))]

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
    fingerprints = [fingerprint(record.text) for record in file.claims]
    known = _in_the_ledger(set(fingerprints))
    entries = []
    for record, text in zip(file.claims, fingerprints, strict=True):
        day = record.claimed_on
        twins = (one for one in known[text] if days_agree(one.claimed_on, day))
        entry = next(twins, None)
        if entry is None:
            entry = Entry(records=[], fingerprint=text, claimed_on=day)
            known[text].append(entry)
        if not entry.records:
            entries.append(entry)
        entry.records.append(record)
    return entries


def mean_verdict(file: ClaimFile, entry: Entry) -> Verdict | None:
    """Give the file's verdict on a claim, or the mean if it rates the claim more than once."""
    verdicts = list(filter(None, map(file.verdict_of, entry.standing())))
    values = [verdict.truthiness for verdict in verdicts if verdict.truthiness is not None]
    return verdict_at(round(fmean(values), 6)) if values else next(iter(verdicts), None)


def licence_notes(entries: list[Entry]) -> list[str]:
    """Tell of the claims that the ledger holds under another licence, which cannot change."""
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
    slugs: dict[UUID, str] = {}
    for ids in bulk.batches(entry.existing for entry in entries if entry.existing):
        rows = Nomination.objects.filter(
            benchmark__in=benchmarks, claim__first_version__versions__in=ids
        )
        slugs.update(rows.values_list("claim__first_version__versions", "benchmark__slug"))
    return slugs


def voted_against(agent: Agent) -> set[UUID]:
    """Find the claims that the agent has voted against. Submitting one would count as a `yes`."""
    own = Response.objects.visible_to(agent).filter(agent=agent)
    declined = own.exclude(check_worthy__in=["", "yes"]).values("claim")
    return set(Claim.objects.versions_of(declined).values_list("id", flat=True))


def held_back(entries: list[Entry], named: Benchmark | None, *, scheduling: bool) -> dict[int, str]:
    """By position, the entries that staff have decided otherwise about, each with the reason."""
    leads = _leads_by_text()
    redacted = set(
        Claim.objects.filter(id__in=Redaction.objects.values("target")).values_list("id", flat=True)
    )
    erased = RedactedText.among(entry.fingerprint for entry in entries)
    withdrawn = _withdrawn_texts(entries, named)
    reasons = {}
    for position, entry in enumerate(entries):
        twins = leads.get(fold(entry.records[0].text), []) if leads else []
        if entry.existing in redacted or entry.fingerprint in erased:
            reasons[position] = "redacted"
        elif not entry.existing and entry.fingerprint in withdrawn:
            reasons[position] = "corrected, hidden or voided under another date"
        elif reason := _decided(entry, twins, scheduling=scheduling):
            reasons[position] = reason
    return reasons


def _withdrawn_texts(entries: list[Entry], named: Benchmark | None) -> set[str]:
    """Give the new entries' fingerprints that staff have corrected, hidden or voided before."""
    voids = Void.objects.filter(benchmark__in=[named] if named else Benchmark.objects.unfinished())
    withdrawn = Claim.objects.filter(
        Q(replaced_by__agent__name=HOUSE) | Q(hidden_by_staff()) | Q(any_version(voids))
    )
    new = [entry.fingerprint for entry in entries if not entry.existing]
    return set(bulk.among(withdrawn.values_list("fingerprint", flat=True), "fingerprint", new))


class Decided(NamedTuple):
    """A lead that is no longer waiting."""

    claimed_on: date | None
    kind: str
    state: str
    submitted_as: str | None  # the fingerprint of its claim


def _leads_by_text() -> dict[str, list[Decided]]:
    """Find the leads that staff have decided on or scheduled, however they reached the desk."""
    leads = Lead.objects.exclude(state=Lead.State.WAITING)
    # A feed marks the headline of each fact-check that it has read as dismissed, by nobody.
    leads = leads.exclude(kind=Lead.Kind.FEED, decided_at=None)
    found = defaultdict(list)
    columns = ("claimed_on", "kind", "state", "claim__fingerprint")
    for folded, *decided in leads.values_list("folded", *columns):
        found[folded].append(Decided(*decided))
    return found


def _decided(entry: Entry, twins: list[Decided], *, scheduling: bool) -> str:
    """Say why leads with the entry's words keep it out, if they do.

    A lead of the same date has the last word. Failing that any lead counts, since a file often
    comes back with its dates mended.
    """
    same_day = [lead for lead in twins if lead.claimed_on == entry.records[0].claimed_on]
    for lead in same_day or twins:
        if lead.state == Lead.State.DISMISSED:
            # Curators also dismiss a speech's or a feed's lead because it is a claim already.
            if lead.kind == Lead.Kind.FILE or not entry.existing:
                return "dismissed, or dropped from a schedule (restore them in the inbox)"
        elif lead.state == Lead.State.SCHEDULED:
            if not scheduling:
                return "waiting on a schedule (stop it to send them now)"
            if not same_day:
                return "waiting on a schedule with another date"
        elif not entry.existing and lead.submitted_as != entry.fingerprint:
            return "already submitted in other words"
        elif not entry.existing and same_day:
            return "already submitted with another date"
    return ""


def _in_the_ledger(fingerprints: set[str]) -> defaultdict[str, list[Entry]]:
    """For each text, its claims as entries: current before replaced, then oldest first."""
    corrections = dict(Claim.objects.exclude(replaces=None).values_list("replaces", "id"))
    rows = Claim.objects.values_list(
        "id", "created_at", "fingerprint", "claimed_on", "licence", named=True
    )
    claims = bulk.among(rows, "fingerprint", fingerprints)
    known = defaultdict(list)
    for claim in sorted(claims, key=lambda claim: (claim.id in corrections, claim.created_at)):
        latest = claim.id
        while latest in corrections:
            latest = corrections[latest]
        entry = Entry(
            records=[],
            fingerprint=claim.fingerprint,
            claimed_on=claim.claimed_on,
            existing=latest,
            licence=claim.licence,
        )
        known[claim.fingerprint].append(entry)
    return known


def find_rater(name: str) -> Agent | None:
    """The imported agent of that name, or None if one can be created."""
    rater = Agent.objects.filter(name__iexact=name).first()
    if rater is None:
        check_agent_name(name)
    elif rater.kind != Agent.Kind.IMPORTED:
        raise InputError(f"{rater} is not an imported agent. Give the ratings a new name.")
    return rater


def refuse_an_answer_key(entries: list[Entry], named: Benchmark | None) -> None:
    """Refuse ratings of a claim that is, or will be, competed on, since they would be public."""
    unfinished = list(Benchmark.objects.unfinished())
    taking = [benchmark for benchmark in unfinished if benchmark.closes_at > timezone.now()]
    taken = nominated(entries, unfinished)
    scheduled = dict(Lead.objects.scheduled().values_list("folded", "schedule__benchmark__slug"))
    problems = []
    for entry in entries:
        record = entry.merged()
        slugs = [
            named and named.slug,
            entry.existing and taken.get(entry.existing),
            scheduled and scheduled.get(fold(record.text)),
            *(one.slug for one in taking if one.takes(clean_tags(record.tags))),
        ]
        if slug := next(filter(None, slugs), None):
            problems.append(Problem(record.where, f"the benchmark {slug} takes this claim"))
    if problems:
        raise InputError(
            "These ratings would publish an answer key. Import the claims without them, or wait "
            f"until the benchmark is final. {summarise(problems, most=5)}",
            code="answer_key",
        )


def unknown_words(file: ClaimFile) -> list[Problem]:
    return [
        Problem(record.where, f"{quoted(record.verdict)} is not in the table of verdict words")
        for record in file.claims
        if record.verdict and file.verdict_of(record) is None
    ]


def new_verdicts(file: ClaimFile, entries: list[Entry], rater: Agent | None) -> dict[int, Verdict]:
    """By each entry's position, the verdicts that the rater has not already given."""
    given: set[tuple[UUID, str, float | None]] = set()
    if rater:
        own = Response.objects.visible_to(rater).filter(agent=rater)
        given.update(own.values_list("claim", "verdict", "truthiness"))
    return {
        position: verdict
        for position, entry in enumerate(entries)
        if (verdict := mean_verdict(file, entry)) and (entry.existing, *verdict) not in given
    }


def rate(name: str, verdicts: Sequence[tuple[UUID, Verdict]], entered_by: User | None) -> None:
    rater = find_rater(name) or create_agent(
        name=name, kind=Agent.Kind.IMPORTED, description="The verdicts of an imported file."
    )
    judgements = [
        Judgement(claim, verdict=verdict, truthiness=truthiness if verdict == "partial" else None)
        for claim, (verdict, truthiness) in verdicts
    ]
    respond(agent=rater, judgements=judgements, entered_by=entered_by)
