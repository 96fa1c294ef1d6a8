"""What an agent last said of a claim, as the values that a form starts from."""

from collections.abc import Iterable
from typing import Any

from benchmarks.models import Reference
from claims.models import Agent, Annotation, Claim, Response
from factbench.forms.judging import EVIDENCE, RATING, VOTE


def earlier_answer(agent: Agent, claim: Claim) -> dict[str, Any]:
    """Give the agent's latest vote, rating and link, which may each come from another row."""
    responses = Response.objects.visible_to(agent).filter(agent=agent, claim=claim)
    notes = Annotation.objects.visible_to(agent).filter(agent=agent, claim=claim)
    links = notes.filter(category="veracity", data__has_key="url")
    answer: dict[str, Any] = {}
    if vote := responses.exclude(check_worthy="").order_by("created_at").last():
        answer |= _values(vote, VOTE)
    if rating := responses.exclude(verdict="").order_by("created_at").last():
        answer |= _rating(rating)
    if link := links.order_by("created_at").last():
        answer |= _link(link.data)
    return answer


def earlier_verdict(reference: Reference | None) -> dict[str, Any]:
    """Give a referee's verdict, with the first piece of its evidence."""
    if reference is None:
        return {}
    return _rating(reference) | _link(reference.evidence[0] if reference.evidence else {})


def _rating(row: Response | Reference) -> dict[str, Any]:
    rating = _values(row, RATING)
    if row.verdict != "partial":
        rating["truthiness"] = None  # the verdict implies it
    return rating


def _values(row: Response | Reference, names: Iterable[str]) -> dict[str, Any]:
    return {name: row.serializable_value(name) for name in names if hasattr(row, name)}


def _link(data: dict[str, Any]) -> dict[str, Any]:
    """Keep the parts of a piece of evidence that the form can show. The API takes any JSON."""
    return {name: data[name] for name in EVIDENCE if isinstance(data.get(name), str)}
