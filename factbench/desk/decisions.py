"""What staff do with leads. Submitting is the one step that reaches the ledger."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Case, Q, Value, When
from django.utils import timezone

from benchmarks.models import Benchmark
from benchmarks.services.submission import nominate, submit_prepared
from claims.drafts import AnnotationDraft, ClaimDraft, Source
from claims.errors import InputError
from claims.locks import writing
from claims.models import Agent, Claim, Redaction
from claims.services.claims import Submission, prepare_claims
from claims.services.moderation import overwrite_old_pages, rule_on_duplicate
from claims.services.responses import annotate
from factbench.desk.models import Lead, LeadQuerySet

HOLD = timedelta(minutes=10)


@dataclass(frozen=True)
class Phrasing:
    lead: Lead
    draft: ClaimDraft
    checklist: Sequence[str] = ()
    benchmarks: Sequence[Benchmark] = ()
    rulings: Mapping[Claim, bool] = field(default_factory=dict)  # whether each is a duplicate
    insists: bool = False  # the curator has been told that a colleague decided first

    @classmethod
    def unchanged(cls, lead: Lead) -> "Phrasing":
        draft = lead.draft()
        return cls(lead, replace(draft, sources=draft.sources or [Source(quote=lead.text)]))

    def note_on(self, claim: Claim) -> AnnotationDraft:
        """Draft the curator's note. It has none of the lead's words, so no redaction needs it."""
        data = {
            "checklist": list(self.checklist),
            "model_score": round(self.lead.worthiness, 2),
            "outlets": self.lead.outlets,
        }
        return AnnotationDraft(claim.id, "check_worthiness", data)


def submit_leads(phrasings: Sequence[Phrasing], user: User) -> list[Submission]:
    """Submit leads as the house agent's claims, all or none.

    Args:
        phrasings: Each lead as a curator worded it. If one is no longer waiting, all are refused.
        user: The curator.
    """
    house = Agent.objects.house()
    with writing() as now:
        for phrasing in sorted(phrasings, key=lambda one: one.lead.pk):
            _take(phrasing, user, now)
        claims = prepare_claims([phrasing.draft for phrasing in phrasings])
        submissions = submit_prepared(
            agent=house, claims=claims, as_corrected=True, entered_by=user
        )
        notes_on_new, notes_on_known = [], []
        for phrasing, (claim, created) in zip(phrasings, submissions, strict=True):
            Lead.objects.filter(pk=phrasing.lead.pk, claim=None).update(claim=claim)
            if created:
                notes_on_new.append(phrasing.note_on(claim))
            else:
                notes_on_known.append(phrasing.note_on(claim))
            for benchmark in phrasing.benchmarks:
                nominate(benchmark=benchmark, claims=[claim], entered_by=user)
            for other, duplicate in phrasing.rulings.items():
                if other != claim:
                    rule_on_duplicate(claims=(claim, other), duplicate=duplicate, entered_by=user)
        annotate(agent=house, drafts=notes_on_new, entered_by=user)
        # On a claim that was already there, a public note would give the sealed `yes` away.
        annotate(agent=house, drafts=notes_on_known, entered_by=user, sealed=True)
    return submissions


def dismiss(leads: LeadQuerySet, user: User) -> int:
    undecided = leads.filter(state__in=[Lead.State.WAITING, Lead.State.SCHEDULED])
    return undecided.update(state=Lead.State.DISMISSED, decided_by=user, decided_at=timezone.now())


def restore(leads: LeadQuerySet) -> int:
    """Undo a dismissal. A lead that was dropped from a schedule takes its old place there."""
    unscheduled = When(schedule=None, then=Value(Lead.State.WAITING))
    state = Case(unscheduled, default=Value(Lead.State.SCHEDULED))
    dismissed = leads.filter(state=Lead.State.DISMISSED)
    return dismissed.update(state=state, decided_by=None, decided_at=None)


def hand_next(leads: LeadQuerySet, user: User) -> Lead | None:
    """The first waiting lead that is nobody else's, which is then this user's for a while."""
    Lead.objects.filter(held_by=user).update(held_by=None, held_until=None)
    Lead.objects.filter(visited_by=user).update(visited_by=None, visited_until=None)
    free = leads.waiting().filter(_unheld(), Q(assignee=None) | Q(assignee=user))
    return next((lead for lead in free[:10] if hold(lead, user)), None)


def hold(lead: Lead, user: User) -> bool:
    """Make a waiting lead the user's for a while, unless a colleague holds it."""
    free = Lead.objects.waiting().filter(_unheld() | Q(held_by=user), pk=lead.pk)
    return bool(free.update(held_by=user, held_until=timezone.now() + HOLD))


def work_on(lead: Lead, user: User) -> None:
    """Note that the user has opened a lead or is typing on its page, which renews their hold."""
    if not hold(lead, user):
        held_by_another = Lead.objects.waiting().filter(pk=lead.pk)
        held_by_another.update(visited_by=user, visited_until=timezone.now() + HOLD)


def _unheld() -> Q:
    return Q(held_by=None) | Q(held_until__lte=timezone.now())


def forget_redacted() -> None:
    """Erase the leads that redacted claims came from. Their keys stay, to keep them out."""
    redacted = Redaction.objects.filter(target_type="claim").values("target")
    leads = Lead.objects.filter(claim__in=redacted).exclude(text="")
    if leads.exists():  # even an update of no rows would wait for SQLite's write lock
        erase(leads)


def erase(leads: LeadQuerySet, **changes: Any) -> None:
    words = ("text", "folded", "before", "after", "review_url", "origin", "outlet")
    leads.update(**dict.fromkeys(words, ""), sources=[], media=[], credit={}, **changes)
    transaction.on_commit(overwrite_old_pages, robust=True)


def _take(phrasing: Phrasing, user: User, now: datetime) -> None:
    """Mark a lead as submitted in one update, so that of two who try at once only one succeeds."""
    lead = Lead.objects.filter(pk=phrasing.lead.pk)
    free = lead.exclude(state=Lead.State.SUBMITTED) if phrasing.insists else lead.waiting()
    taken = free.update(state=Lead.State.SUBMITTED, decided_by=user, decided_at=now)
    if not (taken or phrasing.insists):
        message = f"{phrasing.lead} is no longer waiting, so nothing was submitted."
        raise InputError(message, code="decided")
