"""Creating a benchmark, changing its rules, and voiding a claim or an agent in it."""

import re
import secrets
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone

from benchmarks.models import Benchmark, Extension, Referee, Void
from benchmarks.services.answer_scores import live_headlines
from benchmarks.services.submission import locked, nominate_earlier_claims
from claims import limits
from claims.drafts import clean_tags
from claims.errors import InputError
from claims.locks import take_turn, writing
from claims.models import Agent, Claim, Organisation
from claims.models.ledger import stamp
from scoring.scorecard.figures import FIGURES

DEFAULT_LENGTH = timedelta(days=30)
SHORTEST_SEASON = timedelta(seconds=10)
WHY_THEY_STAY = {
    "referees": "A referee has seen the draw, and so stays. Void one to discard its verdicts.",
    "invited": "Once a claim is accepted an invitation stays. Void an agent to take it out.",
}


def save_benchmark(
    benchmark: Benchmark,
    *,
    referees: Sequence[Agent] | None = None,
    invited: Collection[Organisation] | None = None,
    at: datetime | None = None,
) -> Benchmark:
    """Create a benchmark, or store changes to one.

    Args:
        benchmark: A new instance, or a stored one with some fields changed.
        referees: Its referees, if they change. An audit with none has the house agent.
        invited: The organisations that may take part, if they change.
        at: When it was saved, if not now.
    """
    with writing(at) as now:
        take_turn("claim texts")  # so that each claim is nominated either here or as it arrives
        if benchmark.pk:
            stored = locked(benchmark)
            benchmark.finalised_at = stored.finalised_at
            benchmark.final_escrow = stored.final_escrow
        else:
            benchmark.created_at = now
        check_benchmark(benchmark, referees, invited)
        if benchmark.is_audited:
            benchmark.seed = benchmark.seed or secrets.token_hex(32)
        benchmark.changed_at = now
        benchmark.swept = False
        benchmark.save()
        _name_referees(benchmark, referees)
        if invited is not None:
            benchmark.invited.set(invited)
        if not rules_are_fixed(benchmark):
            nominate_earlier_claims(benchmark, now)
    return benchmark


def agents_named(names: Sequence[str]) -> list[Agent]:
    agents = []
    for name in names:
        if (agent := Agent.objects.filter(name__iexact=name).first()) is None:
            raise InputError(f"There is no agent called {name!r}.", field="referees")
        agents.append(agent)
    return agents


def check_benchmark(
    benchmark: Benchmark,
    referees: Sequence[Agent] | None = None,
    invited: Collection[Organisation] | None = None,
) -> None:
    benchmark.tags = clean_tags(benchmark.tags)
    limits.check_text(benchmark.title, "title", 200, required=True)
    limits.check_text(benchmark.description, "description", 5_000)
    limits.check_fraction(benchmark.threshold, "threshold")
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", benchmark.slug):
        raise InputError("Use up to 64 lower-case letters, digits and hyphens.", field="slug")
    if Benchmark.objects.filter(slug=benchmark.slug).exclude(pk=benchmark.pk).exists():
        raise InputError(f"A benchmark called {benchmark.slug} already exists.", field="slug")
    if benchmark.closes_at <= benchmark.opens_at:
        raise InputError("It must close after it opens.", field="closes_at")
    if benchmark.closes_at.year > 9000 or benchmark.opens_at.year < 1971:
        raise InputError("It must run between the years 1971 and 9000.", field="closes_at")
    if benchmark.tick < timedelta(milliseconds=1):
        raise InputError("A tick must last a millisecond or more.", field="tick")
    for name in ("votes", "daily_candidates"):
        if not 1 <= getattr(benchmark, name) <= 1_000_000:
            raise InputError("This must be a whole number from 1 to 1,000,000.", field=name)
    _check_audit(benchmark, referees)
    _check_seasons(benchmark)
    if invited and not benchmark.by_invitation:
        raise InputError("Entry is open, so invitations would mean nothing.", field="invited")
    if benchmark.pk and rules_are_fixed(stored := Benchmark.objects.get(pk=benchmark.pk)):
        for name in ("slug", *Benchmark.RULES, *Benchmark.AUDIT_RULES):
            if getattr(benchmark, name) != getattr(stored, name):
                raise InputError(
                    "The rules are fixed once a claim is accepted; only an extension is allowed.",
                    field=name,
                )
        named = {referee.agent for referee in stored.referees.all()}
        if referees is not None:
            _check_all_stay(stored, "referees", named, set(_or_the_house(stored, referees)))
        if invited is not None:
            _check_all_stay(stored, "invited", set(stored.invited.all()), set(invited))


def _check_audit(benchmark: Benchmark, referees: Sequence[Agent] | None) -> None:
    limits.check_fraction(benchmark.audit_rate, "audit_rate")
    limits.check_fraction(benchmark.referee_overlap, "referee_overlap")
    if benchmark.judging <= timedelta(0):
        raise InputError("The referees need some time after the close.", field="judging")
    _check_measure(benchmark)
    if not benchmark.is_audited:
        if referees or benchmark.answer_window is not None or benchmark.judge:
            message = "Referees, an answer window and a judge need an audit rate above 0."
            raise InputError(message, field="audit_rate")
        return
    if benchmark.answer_window is None:
        benchmark.answer_window = settings.FACTBENCH_ESCROW
    if benchmark.answer_window <= timedelta(0):
        message = "Agents need some time to answer. Unless set, the window is the escrow."
        raise InputError(message, field="answer_window")


def _check_seasons(benchmark: Benchmark) -> None:
    if benchmark.repeats and benchmark.closes_at - benchmark.opens_at < SHORTEST_SEASON:
        raise InputError("A season must last ten seconds or more.", field="closes_at")
    has_next = benchmark.pk and Benchmark.objects.filter(previous_season=benchmark.pk).exists()
    if has_next and not benchmark.repeats:
        message = "Its next season has opened. To end the series, untick this on the latest."
        raise InputError(message, field="repeats")


def _check_measure(benchmark: Benchmark) -> None:
    """Check the headline and the judge. The close fixes both, so results cannot pick them."""
    if benchmark.headline not in (choices := live_headlines()):
        raise InputError(f"This must be one of: {', '.join(choices)}.", field="headline")
    limits.check_text(benchmark.judge, "judge", 200)
    if FIGURES[benchmark.headline].graded and not benchmark.judge:
        raise InputError(f"{choices[benchmark.headline]} needs a judge.", field="judge")
    stored = Benchmark.objects.filter(pk=benchmark.pk).first()
    if stored and stored.closes_at <= timezone.now() and rules_are_fixed(stored):
        for name in ("headline", "judge"):
            if getattr(benchmark, name) != getattr(stored, name):
                raise InputError("This is fixed once the benchmark has closed.", field=name)


def _check_all_stay(stored: Benchmark, field: str, earlier: set[Any], wanted: set[Any]) -> None:
    if stored.finalised_at and wanted != earlier:
        raise InputError(f"{stored.slug} is final, and cannot change.", field=field)
    if not earlier <= wanted:
        raise InputError(WHY_THEY_STAY[field], field=field)


def _name_referees(benchmark: Benchmark, referees: Sequence[Agent] | None) -> None:
    if referees is None:
        referees = [referee.agent for referee in benchmark.referees.all()]
    agents = _or_the_house(benchmark, referees)
    benchmark.referees.exclude(agent__in=agents).delete()
    for agent in agents:
        Referee.objects.get_or_create(
            benchmark=benchmark, agent=agent, defaults={"organisation": agent.organisation}
        )


def _or_the_house(benchmark: Benchmark, referees: Sequence[Agent]) -> Sequence[Agent]:
    if not benchmark.is_audited:
        return []
    return referees or [Agent.objects.house()]


def rules_are_fixed(benchmark: Benchmark) -> bool:
    return benchmark.finalised_at is not None or benchmark.acceptances.exists()


def extend(
    *, benchmark: Benchmark, closes_at: datetime, reason: str, entered_by: User | None = None
) -> Extension:
    """Move an open benchmark's close later.

    Args:
        benchmark: The benchmark, whose `closes_at` is updated too.
        closes_at: The new close.
        reason: Why, for the public record.
        entered_by: The member of staff who did it.
    """
    limits.check_text(reason, "reason", limits.EXPLANATION, required=True)
    with writing() as now:
        stored = locked(benchmark)
        if (state := stored.state_at(now)) != Benchmark.State.OPEN:
            raise InputError(f"Only an open benchmark can be extended, and this one is {state}.")
        if closes_at <= stored.closes_at or closes_at.year > 9000:
            raise InputError("The new end must be later than the present one.", field="closes_at")
        Benchmark.objects.filter(pk=stored.pk).update(
            closes_at=closes_at, changed_at=now, swept=False
        )
        benchmark.closes_at = closes_at
        return Extension.objects.create(
            **stamp(Agent.objects.house(), now, entered_by),
            benchmark=stored,
            previous_closes_at=stored.closes_at,
            closes_at=closes_at,
            reason=reason,
        )


def void(
    *, benchmark: Benchmark, target: Claim | Agent, reason: str, entered_by: User | None = None
) -> Void:
    """Take a claim or an agent out of a benchmark's scores.

    Args:
        benchmark: A benchmark that is not final.
        target: A claim, which goes in every version, or an agent, all of whose responses go.
        reason: Why, for the public record.
        entered_by: The member of staff who did it.
    """
    limits.check_text(reason, "reason", limits.EXPLANATION, required=True)
    with writing() as now:
        if locked(benchmark).finalised_at:
            raise InputError(f"{benchmark.slug} is final, and cannot change.", field="benchmark")
        row = Void(
            **stamp(Agent.objects.house(), now, entered_by), benchmark=benchmark, reason=reason
        )
        if isinstance(target, Claim):
            versions = Claim.objects.versions_of([target.pk])
            nominations = benchmark.nominations.filter(claim__in=versions).order_by("created_at")
            if not (nomination := nominations.last()):
                raise InputError(f"That claim is not in {benchmark.slug}.", field="benchmark")
            row.claim_id = nomination.claim_id
            earlier = benchmark.voids.filter(claim__in=versions)
        else:
            row.void_agent = target
            earlier = benchmark.voids.filter(void_agent=target)
        if earlier.exists():
            raise InputError(f"That is already void in {benchmark.slug}.", field="benchmark")
        row.save(force_insert=True)
        return row


def void_agents(
    *, benchmark: Benchmark, agents: Sequence[Agent], reason: str, entered_by: User
) -> None:
    """Void several agents, all or none. Those that are void already are skipped."""
    with writing():
        done = set(benchmark.voids.values_list("void_agent", flat=True))
        for agent in agents:
            if agent.pk not in done:
                void(benchmark=benchmark, target=agent, reason=reason, entered_by=entered_by)
