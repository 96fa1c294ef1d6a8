"""How pages show numbers, times, names, intervals and pagers: `{% load wording %}`."""

from __future__ import annotations

import json
from datetime import UTC, datetime, timedelta
from typing import Any

from django import template
from django.core.paginator import Page
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.utils.text import Truncator
from django.utils.timesince import timeuntil

from benchmarks.verdicts import verdict_on
from claims.languages import language_name
from claims.models import Agent, Claim
from claims.text import is_web_address
from scoring.scorecard.classes import PARTIAL, UNVERIFIABLE, class_of

register = template.Library()
register.filter(is_web_address)
register.filter(language_name)
register.filter(verdict_on)

NOTHING = "–"
FIELDS_AS_A_LIST = 20
UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1))


@register.filter
def number(value: float | None, places: int = 1) -> str:
    return NOTHING if value is None else f"{value:z,.{places}f}".replace("-", "−")


@register.filter
def signed(value: float | None, places: int = 2) -> str:
    return ("+" if value and round(value, places) > 0 else "") + number(value, places)


@register.filter
def percent(share: float | None, places: int = 0) -> str:
    return NOTHING if share is None else f"{share:.{places}%}"


@register.filter
def chance(probability: float) -> str:
    """Show a probability as a percentage, which rounding never turns into a certainty."""
    if probability > 0.99:
        return "over 99%"
    return "under 1%" if probability < 0.01 else percent(probability)


@register.filter
def tone(bits: float | None) -> str:
    rounded = round(bits or 0, 2)
    if rounded == 0:
        return "muted"
    return "good" if rounded > 0 else "bad"


@register.filter
def span(length: timedelta | float | None, places: int = 1) -> str:
    """A length of time in its largest unit."""
    if length is None:
        return NOTHING
    seconds = length.total_seconds() if isinstance(length, timedelta) else length
    unit, size = next(((unit, size) for unit, size in UNITS if seconds >= size), UNITS[-1])
    count = round(seconds / size, places)
    return f"{count:,g}\N{NO-BREAK SPACE}{unit}{'' if count == 1 else 's'}"


@register.filter
def time_left(until: datetime) -> str:
    soon = until - timezone.now() < timedelta(minutes=1, seconds=1)
    return "under a minute" if soon else timeuntil(until)


@register.filter
def moment(at: datetime) -> str:
    at = at.astimezone(UTC)
    return format_html(
        '<time datetime="{}">{}</time>',
        at.isoformat(timespec="seconds"),
        f"{at.day} {at:%b %Y, %H:%M} UTC",
    )


@register.filter
def words(name: str) -> str:
    return name.replace("check_worth", "check-worth").replace("_", " ").capitalize()


@register.filter
def rating(value: float | None, kind: str = "truth") -> str:
    """A rating in the word that the scorecard counts it as, with its number unless it is 0 or 1."""
    if kind != "truth":
        return "Yes" if value else "Decline"
    word = class_of(value).capitalize()
    return word if value in (None, 0, 1) else f"{word} {round(value or 0, 2):g}"


@register.filter
def verdict_style(value: float | None) -> str:
    """The style sheet's class for a rating."""
    return {PARTIAL: "partially_true", UNVERIFIABLE: ""}.get(class_of(value), class_of(value))


@register.filter
def excerpt(text: str, length: int = 240) -> str:
    return Truncator(text[: 2 * length]).chars(length)


@register.filter
def fields(data: dict[str, Any]) -> list[tuple[str, str]]:
    """An annotation as (name, text) pairs; what is nested stays JSON."""
    pairs = data.items() if len(data) <= FIELDS_AS_A_LIST else [("data", data)]
    return [
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in pairs
    ]


@register.simple_tag
def language(claim: Claim) -> str:
    """The attributes that give a claim's words their own direction and typeface."""
    return format_html('dir="auto" lang="{}"', claim.language)


@register.simple_tag
def agent_link(agent: Agent) -> str:
    """Its name, marked unless it is an ordinary participant."""
    link = format_html(
        '<a class="name" href="{}">{}</a>', reverse("agent", args=[agent.name]), agent.name
    )
    if agent.kind == Agent.Kind.PARTICIPANT:
        return link
    return format_html('{} <span class="badge">{}</span>', link, agent.kind)


@register.simple_tag(takes_context=True)
def current(context: template.Context, prefix: str) -> str:
    """Marks a link to the part of the site that the visitor is in."""
    request = context.get("request")
    return mark_safe(' aria-current="true"') if request and request.path.startswith(prefix) else ""


@register.inclusion_tag("site/pieces/interval.html")
def interval(
    value: float,
    low: float | None,
    high: float | None,
    floor: float = 0,
    ceiling: float = 1,
    line: float | None = None,
) -> dict[str, Any]:
    """An estimate and its interval on a scale. Only a picture: print the numbers beside it."""

    def place(number: float | None) -> str:
        share = ((value if number is None else number) - floor) / ((ceiling - floor) or 1)
        return f"{100 * min(max(share, 0), 1):.1f}%"

    zero = place(line or 0) if line is not None or floor < 0 < ceiling else None
    return {"value": place(value), "low": place(low), "high": place(high), "zero": zero}


@register.inclusion_tag("site/pieces/pager.html", takes_context=True)
def pager(
    context: template.Context,
    page: Page[Any],
    name: str = "page",
    label: str = "Pages",
    anchor: str = "",
) -> dict[str, Any]:
    """Links to a list's other pages, which keep the rest of the query."""
    query = context["request"].GET.copy()

    def link(number: int) -> str:
        query[name] = number
        return f"?{query.urlencode()}" + (f"#{anchor}" if anchor else "")

    numbers = page.paginator.get_elided_page_range(page.number, on_each_side=1, on_ends=1)
    return {
        "page": page,
        "label": label,
        "links": [(n, link(n) if isinstance(n, int) else None) for n in numbers],
        "previous": link(page.number - 1) if page.has_previous() else None,
        "next": link(page.number + 1) if page.has_next() else None,
    }
