"""Importing a file of claims: everything is checked first, then written in one transaction."""

import math
import secrets
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from benchmarks.models import Benchmark
from benchmarks.services.submission import submit_prepared
from claims import bulk
from claims.errors import InputError
from claims.formats.claim_files import ClaimFile
from claims.formats.problems import Problem, quoted, summarise
from claims.giveaways import Giveaways
from claims.locks import exclusive, take_turn, writing
from claims.models import Agent
from claims.services.claims import prepare_claims
from factbench.desk import ranking, references, schedules
from factbench.desk.import_entries import (
    Entry,
    entries_of,
    find_rater,
    held_back,
    licence_notes,
    new_verdicts,
    nominated,
    rate,
    refuse_an_answer_key,
    unknown_words,
    voted_against,
)
from factbench.desk.models import HeldVerdict
from factbench.desk.secrecy import exposed, has_answers, without_giveaways
from factbench.desk.wording import is_in_the_future

MOST_A_DAY = 100_000
BATCH = 2_000

Progress = Callable[[int], object]  # called with the number of records just done


@dataclass(frozen=True)
class Options:
    agent: Agent
    benchmark: Benchmark | None = None
    per_day: int | None = None
    ratings_as: str = ""
    references: bool = False  # the file's verdicts become the house agent's
    # A feed's new claims need no votes. It passes over any that the ledger has and the benchmark
    # has not.
    from_feed: bool = False

    def check(self) -> None:
        if not self.agent.active:
            raise InputError(f"The agent {self.agent} is inactive.")
        if self.benchmark and self.benchmark.closes_at <= timezone.now():
            raise InputError(f"The benchmark {self.benchmark.slug} has closed.")
        if self.per_day is not None and not self.benchmark:
            raise InputError("A number of claims a day needs a benchmark to send them to.")
        if self.per_day is not None and not 1 <= self.per_day <= MOST_A_DAY:
            raise InputError(f"The number of claims a day must be from 1 to {MOST_A_DAY:,}.")
        if self.references:
            references.check_takes_references(self.benchmark)


@dataclass
class Outcome:
    """What an import did. `read` is `created + duplicates`, unless a record was refused."""

    format: str
    read: int
    created: int = 0
    duplicates: int = 0
    refused: int = 0
    passed_over: int = 0  # a feed's bad records, which are not among those read
    left_out: int = 0  # of the duplicates, those that staff have redacted, dropped or scheduled
    scheduled: int = 0  # held as leads, the first day's included
    ratings: int = 0
    references: int = 0
    unknown_verdicts: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        extras = [
            (self.left_out, "left out"),
            (self.passed_over, "passed over"),
            (self.scheduled, "scheduled"),
            (self.ratings, "rated"),
            (self.references, "with a reference"),
        ]
        repeats = self.duplicates - self.left_out
        counts = [(self.created, "new"), (repeats, "repeated or already there")]
        counts += [(count, what) for count, what in extras if count]
        told = ", ".join(f"{count:,} {what}" for count, what in counts)
        return f"{self.read:,} read ({self.format}): {told}."


def import_claims(
    file: ClaimFile,
    name: str,
    options: Options,
    *,
    dry_run: bool = False,
    entered_by: User | None = None,
    progress: Progress = lambda count: None,
) -> Outcome:
    """Import a file's claims, all or none.

    Args:
        file: The claims, as `read_claims` gives them.
        name: The file's name, which leads and notes show.
        options: Whose claims they become, where they go, and what becomes of their verdicts.
        dry_run: Whether to work out the outcome and write nothing.
        entered_by: The member of staff who did it.
        progress: Called with the number of records in each batch that is written.

    Returns:
        What was done. If the file has bad records nothing is, and `refused` counts them.

    Raises:
        InputError: The import is refused for any other reason.
    """
    options.check()
    outcome = Outcome(file.format, read=len(file.claims) + len(file.problems))
    if file.passed_over:
        outcome.passed_over = len(file.passed_over)
        outcome.notes.append(f"Passed over: {summarise(file.passed_over, most=5)}")
    if file.problems:
        outcome.refused = len(file.problems)
        return outcome
    file, giveaways = as_published(file, options)
    outcome.notes += giveaways.notes()
    job = Job(
        file=file,
        name=name,
        options=options,
        outcome=outcome,
        entered_by=entered_by,
        progress=progress,
    )
    if dry_run:
        job.run(write=False)
    else:
        with exclusive("imports", wait=True):  # so that two of one file cannot both find it new
            job.run(write=True)
    outcome.duplicates = outcome.read - outcome.created
    return outcome


def as_published(file: ClaimFile, options: Options) -> tuple[ClaimFile, Giveaways]:
    """The file's claims as agents will get them, and what is withheld to keep verdicts secret."""
    competed_on = options.benchmark or Benchmark.objects.unfinished().exists()
    audited = options.benchmark and options.benchmark.is_audited
    if audited or (competed_on and has_answers(file) and not options.ratings_as):
        return without_giveaways(file)
    return file, Giveaways()


@dataclass
class Job:
    file: ClaimFile
    name: str
    options: Options
    outcome: Outcome
    entered_by: User | None
    progress: Progress
    verdicts: list[tuple[Entry, HeldVerdict]] = field(default_factory=list)  # to be references

    def run(self, *, write: bool) -> None:
        options, entries = self.options, entries_of(self.file)
        if options.ratings_as:
            refuse_an_answer_key(entries, options.benchmark)
        if has_answers(self.file) or (options.benchmark and options.benchmark.is_audited):
            # Files are often sorted by verdict, and ids and queues follow the order of entry.
            secrets.SystemRandom().shuffle(entries)
        if options.benchmark and options.from_feed:
            candidates = nominated(entries, [options.benchmark])
            entries = [one for one in entries if not one.existing or one.existing in candidates]
        entries = self._without_held_back(entries)
        if options.benchmark and options.references:
            self._read_references(entries, options.benchmark)
        self.outcome.created = sum(entry.existing is None for entry in entries)
        self.outcome.notes += licence_notes(entries)
        if early := sum(is_in_the_future(entry.claimed_on) for entry in entries):
            self.outcome.notes.append(f"Dated in the future: {early:,}. Check the file's dates.")
        if options.benchmark and options.benchmark.curated and not options.agent.is_house:
            self.outcome.notes.append("A curated benchmark accepts these only once staff vote yes.")
        if options.benchmark and not options.benchmark.curated and options.benchmark.votes > 1:
            self.outcome.notes.append(
                f"{options.benchmark.slug} is not curated, so a claim reaches agents' queues only "
                f"once {options.benchmark.votes} organisations have voted, yours included."
            )
        if options.benchmark and options.per_day:
            self._schedule(entries, options.benchmark, options.per_day, write)
        else:
            self._submit(entries, write)

    def _without_held_back(self, entries: list[Entry]) -> list[Entry]:
        reasons = held_back(entries, self.options.benchmark, scheduling=bool(self.options.per_day))
        if benchmark := self.options.benchmark:
            told = exposed(entries, benchmark)
            reasons |= told
            if told and len(reasons) == len(entries) and not self.options.from_feed:
                raise InputError(
                    f"The site gives these claims away ({'; '.join(sorted(set(told.values())))}), "
                    f"so nobody could score fairly on them in {benchmark.slug}. Use other claims.",
                    code="answer_key",
                )
        self.outcome.left_out = len(reasons)
        for reason, count in Counter(reasons.values()).items():
            self.outcome.notes.append(f"Left out {count:,}: {reason}.")
        return [entry for position, entry in enumerate(entries) if position not in reasons]

    def _read_references(self, entries: list[Entry], benchmark: Benchmark) -> None:
        found = references.read_verdicts(self.file, self.name, entries, benchmark)
        if entries and not found and not self.options.from_feed:
            raise InputError("The file has no verdicts to keep as references.")
        if unlabelled := len(entries) - len(found):
            self.outcome.notes.append(
                f"No verdict: {unlabelled:,}. Referees must judge any that are drawn."
            )
        for entry, held in found:
            if self.options.per_day and not entry.existing:
                held.lead_key = schedules.scheduled_lead(entry.merged(), self.name, benchmark).key
        news = references.news([held for _, held in found], benchmark)
        self.verdicts = [pair for pair, is_news in zip(found, news, strict=True) if is_news]
        waiting = [
            held.wording for _, held in self.verdicts if held.wording and not held.wording.verdict
        ]
        self.outcome.references = len(self.verdicts) - len(waiting)
        if waiting:
            self.outcome.notes.append(
                f"Verdicts not understood: {len(waiting):,}, such as {quoted(waiting[0].text)}. "
                "They wait for a curator, under Wordings on the desk."
            )

    def _record_references(self) -> None:
        for entry, held in self.verdicts:
            held.claim_id = entry.existing
        references.record([held for _, held in self.verdicts], self.entered_by)

    def _submit(self, entries: list[Entry], write: bool) -> None:
        options, user = self.options, self.entered_by
        verdicts = {}
        if options.ratings_as:
            rater = find_rater(options.ratings_as)
            verdicts = new_verdicts(self.file, entries, rater)
            self.outcome.ratings = len(verdicts)
            self.outcome.unknown_verdicts = unknown_words(self.file)
            if not any(one.verdict or one.truthiness is not None for one in self.file.claims):
                self.outcome.notes.append("The file has no verdicts, so there are no ratings.")
        if not write:
            return
        declined = voted_against(options.agent)
        wanted = [entry for entry in entries if entry.existing not in declined]
        claims = prepare_claims([entry.merged().draft() for entry in wanted])
        with writing():
            for batch in bulk.batches(zip(wanted, claims, strict=True), BATCH):
                submissions = submit_prepared(
                    agent=options.agent,
                    claims=[claim for _, claim in batch],
                    only_for=options.benchmark,
                    fact_checked=options.from_feed,
                    as_corrected=True,
                    entered_by=user,
                )
                for (entry, _), (claim, _) in zip(batch, submissions, strict=True):
                    entry.existing = claim.id
                self.progress(sum(len(entry.records) for entry, _ in batch))
            self._record_references()
            if verdicts:
                refuse_an_answer_key(entries, options.benchmark)  # one may have opened meanwhile
                rated = [
                    (claim_id, verdict)
                    for position, verdict in verdicts.items()
                    if (claim_id := entries[position].existing)
                ]
                rate(options.ratings_as, rated, user)

    def _schedule(self, entries: list[Entry], benchmark: Benchmark, rate: int, write: bool) -> None:
        agent = self.options.agent
        skipped = {*nominated(entries, [benchmark]), *voted_against(agent)}
        made = [
            (entry, schedules.scheduled_lead(entry.merged(), self.name, benchmark))
            for entry in entries
            if entry.existing not in skipped
        ]
        leads = schedules.unqueued([lead for _, lead in made])
        keys = {lead.key for lead in leads}
        self.outcome.created = sum(not one.existing and lead.key in keys for one, lead in made)
        self.outcome.scheduled = len(leads)
        self.outcome.notes += schedules.notes(benchmark, agent, rate, adding=bool(leads))
        time_left = benchmark.closes_at - max(timezone.now(), benchmark.opens_at)
        days = math.ceil(time_left / timedelta(days=1))
        if len(leads) > days * rate and not benchmark.repeats:
            self.outcome.notes.append(
                f"At {rate:,} a day, only {days * rate:,} go out before {benchmark.slug} closes. "
                "The rest then go to the inbox."
            )
        if write and (leads or self.verdicts):
            ranking.rank(leads)
            with writing():
                take_turn("claim texts")  # before the schedule's row, as a release does
                self._record_references()
                if leads:
                    schedules.hold(leads, benchmark, agent, rate, self.entered_by)
